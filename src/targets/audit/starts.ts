/** Where an audit starts: the project's tests and scripts, or without those a deployment that Cupel guesses. */

import { readNodeHistory } from "../../fork/history.ts";
import { planFork } from "../../fork/plan.ts";
import { type Build, buildProject, listContracts, type Outline, type Project } from "../../project/index.ts";
import { InputError } from "../../support/errors.ts";
import { counted } from "../../support/numbers.ts";
import { foundryRules } from "../harness/compat/config-rules.ts";
import { chainSettingsOf } from "../harness/deployment.ts";
import type { HarnessRules } from "../harness/dialects.ts";
import type { PlanAccess } from "../kind.ts";
import { buildWithMocks, contractsToDeploy, recordGuessedSetUp } from "../recording/guessed/index.ts";
import { recordNode } from "../recording/node.ts";
import { type Recording, recordSetUp } from "../recording/recording.ts";
import { findSetUps, listWithScripts, type PlannedSetUp, planSetUp, type SetUpSource } from "../recording/set-ups.ts";
import { type ChainPlan, type ChainSettings, openChain } from "../runtime/open-chain.ts";
import { listOf } from "../runtime/warnings.ts";

export interface Start {
  recording: Recording;
  /** The chain that it was recorded on. */
  chainPlan: ChainPlan;
  settings: ChainSettings;
  /** Those of the test or script. */
  rules?: HarnessRules;
}

export interface Starts {
  build: Build;
  starts: Start[];
  /** What was left out or made up. */
  notes: string[];
}

/** What `--setup` calls the deployment that Cupel guesses. */
export const GUESS = "guess";
/** What it calls the contracts on the development node that `--fork` names. */
const NODE = "node";

function startOf(setUp: PlannedSetUp, notes: string[], isNamed: boolean): Start[] {
  const { name, scene } = setUp;
  try {
    const recording = recordSetUp(setUp);
    if ("skipped" in recording)
      throw new InputError(`It asks to be skipped${recording.skipped && `: ${recording.skipped}`}.`);
    const { failedTests, guesses } = recording;
    if (failedTests.length > 0) notes.push(`${name}: left out, as they fail: ${listOf(failedTests)}.`);
    notes.push(...new Set(guesses.map((guess) => `${name}: ${guess}`)));
    const chainPlan = { build: scene.build, fork: scene.fork, outside: scene.outside };
    return [{ recording, chainPlan, settings: chainSettingsOf(scene.rules), rules: scene.rules }];
  } catch (error) {
    if (!(error instanceof InputError) || isNamed) throw error;
    notes.push(`${name} is left out. ${error.message.split("\n")[0]}`);
    return [];
  }
}

async function recordedStarts(
  project: Project,
  sources: readonly SetUpSource[],
  isNamed: boolean,
  access: PlanAccess,
): Promise<Starts> {
  const build = await buildProject(project, { contracts: sources.map(({ id }) => id), progress: access.progress });
  if (sources.length > 1) access.progress(`Running ${counted(sources.length, "set-up")} and their tests`);
  const notes: string[] = [];
  const starts = sources.flatMap((source) => {
    const setUp = planSetUp(project, build, source, access);
    // The steps of a set-up that forks by itself could not be played again without that fork.
    if (access.fork.url === undefined) setUp.scene.fork = undefined;
    return startOf(setUp, notes, isNamed);
  });
  return { build, starts, notes };
}

async function guessedStart(project: Project, outlines: readonly Outline[], access: PlanAccess): Promise<Starts> {
  const build = await buildWithMocks(project, outlines, access.progress);
  const settings = chainSettingsOf(foundryRules(project.configs.foundry?.values, true));
  const guessed = recordGuessedSetUp(openChain({ build }, settings).chain, contractsToDeploy(build, outlines));
  const recording: Recording = { ...guessed, source: { kind: "guess", id: GUESS, name: GUESS } };
  const notes = ["No test or script deploys these contracts, so Cupel has deployed them itself.", ...guessed.guesses];
  return { build, starts: [{ recording, chainPlan: { build }, settings }], notes };
}

/** Undefined if the fork is no development node, or has none of the project's contracts. */
async function nodeStart(
  project: Project,
  outlines: readonly Outline[],
  access: PlanAccess,
): Promise<Starts | undefined> {
  const fork = planFork(project, access.fork);
  if ((fork.given ?? fork.configured) === undefined) return undefined;
  const isDriver = ({ id }: Outline): boolean => findSetUps(outlines).some((source) => source.id === id);
  const contracts = outlines.filter((outline) => outline.kind === "contract" && !isDriver(outline)).map(({ id }) => id);
  const build = await buildProject(project, { contracts, progress: access.progress });
  const settings = chainSettingsOf(foundryRules(project.configs.foundry?.values, true));
  const { chain } = openChain({ build, fork }, settings);
  const history = readNodeHistory(fork);
  const found = history && recordNode(chain, history);
  if (!found) return undefined;
  const recording: Recording = { ...found, source: { kind: "node", id: NODE, name: NODE } };
  return { build, starts: [{ recording, chainPlan: { build, fork }, settings }], notes: found.guesses };
}

export async function startsOf(
  project: Project,
  names: readonly string[] | undefined,
  access: PlanAccess,
): Promise<Starts> {
  const outlines = await listContracts(project);
  if (names?.length === 1 && names[0] === GUESS) return guessedStart(project, outlines, access);
  const isNode = names?.length === 1 && names[0] === NODE;
  const onNode = !names || isNode ? await nodeStart(project, outlines, access) : undefined;
  if (onNode) return onNode;
  if (isNode)
    throw new InputError("None of the project's contracts is on a node that --fork names, as they compile now.");
  const inScope = names ? [] : findSetUps(await listWithScripts(project));
  const sources = inScope.length > 0 ? inScope : findSetUps(await listWithScripts({ ...project, scope: "" }), names);
  const recorded = sources.length > 0 ? await recordedStarts(project, sources, names !== undefined, access) : undefined;
  const deploys = ({ recording: { setUp, tests } }: Start): boolean =>
    [setUp, ...tests.map(({ steps }) => steps)].some((steps) =>
      steps.some(({ kind }) => kind === "create" || kind === "call"),
    );
  if (recorded && (names || recorded.starts.some(deploys))) return recorded;
  const guessed = await guessedStart(project, outlines, access);
  return { ...guessed, notes: [...(recorded?.notes ?? []), ...guessed.notes] };
}
