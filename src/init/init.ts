/** `cupel init`: learns what a project's contracts do, checks that with a search, and writes it down as a first spec. */

import { existsSync } from "node:fs";
import { basename, join, posix } from "node:path";
import type { Project } from "../project/index.ts";
import { MOCKS_FILE, MOCKS_PATH, mocksSource } from "../project/mocks.ts";
import { InputError } from "../support/errors.ts";
import { counted } from "../support/numbers.ts";
import { prepareFile, writeIfMissing } from "../support/safe-write.ts";
import { changesState, functionsIn } from "../targets/recording/contracts.ts";
import { listOf } from "../targets/runtime/warnings.ts";
import { DECLARATIONS, TSCONFIG } from "../targets/spec/declarations-file.ts";
import { planSpec } from "../targets/spec/planner.ts";
import { type Checked, checkRules } from "./checking.ts";
import type { Draft } from "./draft.ts";
import { Learner } from "./learning/learner.ts";
import { chooseStart, type StartOptions } from "./start.ts";
import { harnessText } from "./writing/solidity.ts";
import { specText } from "./writing/typescript.ts";

export interface InitOptions extends StartOptions {
  /** Writes a harness in place of a spec. */
  solidity?: boolean;
  progress(message: string): void;
}

export interface InitResult {
  /** The spec or the harness, relative to the project's root like `written`. */
  file: string;
  written: string[];
  notes: string[];
}

/** A file that is already there is left as it is. */
export async function init(project: Project, options: InitOptions): Promise<InitResult> {
  const { root } = project;
  const { progress, solidity } = options;
  prepareFile({ root, path: join(root, DECLARATIONS) });
  const allowProgram = async (): Promise<void> => {};
  const started = await chooseStart(project, options, { fork: {}, progress, allowProgram });
  const { chain, start, notes } = started;
  const { build } = chain;
  const called = start.contracts.filter((one) => one.isUnderTest && functionsIn(one.artifact).some(changesState));
  const tested = [...new Set(called.map(({ artifact }) => artifact.name))];
  const name = tested.length === 1 ? tested[0] : basename(root).replace(/[^\p{L}\p{N}]+/gu, "-");
  const contract = name
    .normalize("NFD")
    .replace(/(?:^|-)(.)/g, (_, first) => first.toUpperCase())
    .replace(/\W/g, "")
    .replace(/^(?![A-Za-z])/, "Project");
  const spec = `${name}.cupel.ts`;
  const file = solidity ? posix.join(project.configs.foundry?.values.test ?? "test", `${contract}Harness.t.sol`) : spec;
  if (solidity && build.units.some(({ compiler }) => /^v?0\.[0-7]\./.test(compiler))) {
    throw new InputError(
      "--solidity writes a harness for Solidity 0.8 or newer, and this project builds with an older one.",
    );
  }

  const written: string[] = [];
  const create = async (path: string, text: string): Promise<void> => {
    if (await writeIfMissing({ root, path: join(root, path) }, () => text)) written.push(path);
  };
  if (existsSync(join(root, file))) {
    if (solidity) return { file, written, notes: [`${file} is already there, so nothing was written.`] };
    // Planning a spec with this set-up and no rules writes the types, and runs none of the user's own.
    await planSpec(project, spec, {
      text: specText({ name, start, callers: start.accounts, handlers: [], ids: [], calls: 1 }, build),
      progress,
    });
    return { file, written: [DECLARATIONS], notes: [`${file} is already there, so only its types were written.`] };
  }
  prepareFile({ root, path: join(root, file) });

  progress(`Learning what ${listOf(tested)} ${tested.length === 1 ? "does" : "do"}`);
  const checked = await checkRules(new Learner(started), { project, build, start, name, path: spec, progress });
  const { draft } = checked;
  if (solidity) {
    if (usesMocks(draft)) await create(posix.join(posix.dirname(file), MOCKS_FILE), mocksSource());
    await create(file, harnessText(draft, build, contract, file));
  } else {
    written.push(DECLARATIONS);
    await create(file, specText(draft, build));
    await create("tsconfig.json", `{ "extends": "./${TSCONFIG}" }\n`);
  }
  return { file, written, notes: [...notes, ...describe(checked, solidity === true)] };
}

function usesMocks({ start }: Draft): boolean {
  return start.deployment.some((action) => action.kind === "deploy" && action.artifact.path === MOCKS_PATH);
}

function describe({ draft: { start, handlers }, summary, asserting }: Checked, isHarness: boolean): string[] {
  const guards = handlers.flatMap(({ rules }) => rules.guards);
  const gates = guards.filter(({ isGate }) => isGate).length;
  const dead = summary.handlers
    .filter(({ successes, mustRevert }) => successes === 0 && !mustRevert)
    .map(({ name }) => name);
  const rules = [
    counted(gates, "gate"),
    counted(guards.length - gates, "guard"),
    counted(handlers.flatMap(({ rules }) => rules.effects).length, "effect"),
    ...(isHarness ? [] : [`${counted(handlers.filter(({ rules }) => rules.changes).length, "list")} of changes`]),
  ];
  return [
    ...(start.source ? [`It starts from ${start.source.name}.`] : []),
    `It has ${counted(handlers.length, "handler")}, with ${rules.join(", ")}.`,
    ...(dead.length > 0
      ? [`These never succeeded, and test nothing until they have better inputs: ${listOf(dead)}.`]
      : []),
    ...(asserting.length > 0 ? [`An assert fails in ${listOf(asserting)}, which the first run will show.`] : []),
    "The rules say what the contracts do today, bugs included. Confirm each one.",
  ];
}
