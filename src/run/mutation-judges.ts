/** Collects all that can judge a project's mutants. */

import { loadCorpus } from "../campaign/corpus-store.ts";
import type { Setup } from "../findings/record.ts";
import { readCases } from "../findings/regressions.ts";
import type { FlagValues } from "../flags/flag.ts";
import type { MUTATE_FLAGS } from "../flags/mutate.ts";
import type { Judge } from "../mutation/judge.ts";
import { CompileError, listContracts, type Project } from "../project/index.ts";
import { InputError } from "../support/errors.ts";
import { findHarnesses } from "../targets/harness/compat/find-harnesses.ts";
import type { Plan } from "../targets/plan.ts";
import { listOf } from "../targets/runtime/warnings.ts";
import { findSpecs } from "../targets/spec/find.ts";
import { filtersOf } from "../unit-tests/discover.ts";
import { planUnitTests } from "../unit-tests/index.ts";
import { type FuzzOptions, regressionsFolder } from "./options.ts";
import { messageOf } from "./problems.ts";
import { type Planned, Workspace } from "./workspace.ts";

export interface MutateOptions extends FuzzOptions, FlagValues<typeof MUTATE_FLAGS> {}

export interface FoundJudges {
  judges: Judge[];
  /** Why some specs, harnesses or cases cannot run. The others judge all the same. */
  errors: unknown[];
  warnings: string[];
}

/** The search that learns what a harness or a spec reaches has this many calls, unless its own budget is lower. */
const BASELINE_CALLS = 50_000;
/** A mutant that loops for ever must run out of gas soon, whatever limit the project has chosen. */
const MAX_TEST_GAS = 2 ** 31;
const MAX_HANDLER_GAS = 2 ** 27;
const INVARIANT = /^(invariant|statefulFuzz)/;

function withGasLimit<Limited extends Plan>(plan: Limited, limit: number): Limited {
  if (!("rules" in plan)) return plan;
  const rules = plan.rules as { callGas: number; checkGas: number; deployGas: number };
  const deployGas = Math.min(rules.deployGas, 16 * MAX_TEST_GAS);
  return {
    ...plan,
    rules: { ...rules, callGas: Math.min(rules.callGas, limit), checkGas: Math.min(rules.checkGas, limit), deployGas },
  };
}

/** Tests with parameters are unit tests here, and their contracts need not be compiled a second time. */
async function planProperties(
  workspace: Workspace,
  setup: Setup,
  options: MutateOptions,
  hasTests: boolean,
): Promise<Planned[]> {
  const { project } = workspace;
  const specs = findSpecs(project);
  const parts: Planned[] = [];
  for (const path of specs) parts.push(await workspace.plan({ ...setup, path }, undefined));
  const passes = filtersOf(project.configs, options);
  const { candidates } = await findHarnesses(project, [], hasTests || specs.length > 0);
  const stateful = candidates.filter(({ dialect, outline: { name, path, functions } }) => {
    const hasInvariant = functions.some((item) => INVARIANT.test(item.name) && passes.test(`${item.name}()`));
    return passes.contract(name) && passes.path(path) && (dialect !== "foundry" || hasInvariant || options.assertion);
  });
  if (stateful.length === 0) return parts;
  const isAll = stateful.length === candidates.length && specs.length === 0;
  const contracts = isAll ? undefined : stateful.map(({ outline }) => outline.id);
  return [...parts, await workspace.plan({ ...setup, contracts }, undefined)];
}

async function caseJudges(workspace: Workspace, errors: unknown[], warnings: string[]): Promise<Judge[]> {
  const groups = new Map<Plan, Map<string, Judge & { kind: "cases" }>>();
  const unused: string[] = [];
  for (const file of await readCases(workspace.root, regressionsFolder(workspace.project))) {
    try {
      if ("damage" in file) throw new InputError(file.damage);
      const { record } = file;
      // An audit's plan holds recorded code, and a comparison's another revision, so no mutant can be put into them.
      if (record.setup.setups !== undefined || record.setup.against !== undefined) {
        unused.push(record.id ?? file.file);
        continue;
      }
      const { plan } = await workspace.targetOf(record);
      const bySeed = groups.get(plan) ?? new Map();
      const replaying = withGasLimit({ ...plan, seed: BigInt(record.seed), replaying: true }, MAX_TEST_GAS);
      if (!bySeed.has(record.seed)) bySeed.set(record.seed, { kind: "cases", plan: replaying, cases: [] });
      groups
        .set(plan, bySeed)
        .get(plan)
        ?.get(record.seed)
        ?.cases.push({ id: record.id ?? file.file, sequence: record.sequence });
    } catch (error) {
      errors.push(
        error instanceof CompileError ? error : new InputError(`${file.file} cannot be replayed: ${messageOf(error)}`),
      );
    }
  }
  if (unused.length > 0)
    warnings.push(
      `Cases of an audit or a diff judge no mutant until cupel export makes tests of them: ${listOf(unused)}.`,
    );
  return [...groups.values()].flatMap((bySeed) => [...bySeed.values()]);
}

/** Throws `CompileError` if anything fails to compile, since a switch may be the cause. */
export async function findJudges(
  project: Project,
  setup: Setup,
  options: MutateOptions,
  seed: bigint,
): Promise<FoundJudges> {
  const workspace = new Workspace(project, options);
  const progress = (message: string): void => workspace.listener.say(message);
  const fork = { url: options.fork, block: options.forkBlock };
  const tests = await planUnitTests(project, await listContracts(project), { ...options, seed, fork, progress });
  const judges = tests.map((plan): Judge => ({ kind: "tests", plan: withGasLimit(plan, MAX_TEST_GAS) }));

  const parts = await planProperties(workspace, setup, options, tests.length > 0);
  const errors = parts.flatMap((part) => part.errors);
  const targets = parts
    .flatMap((part) => part.targets)
    .filter(({ plan }) => !("tests" in plan && plan.tests && tests.length > 0));
  for (const { plan, budget } of targets) {
    const corpus = options.corpus ? await loadCorpus(options.corpus, plan.name) : [];
    const share = options.calls === undefined ? BASELINE_CALLS : Math.ceil(options.calls / 4 / targets.length);
    const calls = Math.min(share, BASELINE_CALLS, budget.calls ?? BASELINE_CALLS);
    judges.push({ kind: "properties", plan: withGasLimit({ ...plan, seed }, MAX_HANDLER_GAS), corpus, calls });
  }
  const warnings: string[] = [];
  judges.push(...(await caseJudges(workspace, errors, warnings)));
  const refusal = errors.find((error) => error instanceof CompileError);
  if (refusal) throw refusal;
  return { judges, errors, warnings };
}
