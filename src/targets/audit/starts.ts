/** Where an audit starts: the project's tests and scripts, or without those a deployment that Cupel guesses. */

import { functionCoder, selectorOf } from "../../chain/index.ts";
import { readNodeHistory } from "../../fork/history.ts";
import { planFork } from "../../fork/plan.ts";
import {
  type Artifact,
  type Build,
  buildProject,
  listContracts,
  type Outline,
  type Project,
} from "../../project/index.ts";
import { InputError } from "../../support/errors.ts";
import { counted } from "../../support/numbers.ts";
import { foundryRules } from "../harness/compat/config-rules.ts";
import { chainSettingsOf } from "../harness/deployment.ts";
import type { PlanAccess } from "../kind.ts";
import { changesState, functionsIn } from "../recording/contracts.ts";
import { buildWithMocks, contractsToDeploy, recordGuessedSetUp } from "../recording/guessed/index.ts";
import { guessNetwork } from "../recording/guessed/network.ts";
import { recordUsers } from "../recording/guessed/users.ts";
import { recordNode } from "../recording/node.ts";
import { type Recording, recordSetUp } from "../recording/recording.ts";
import { findSetUps, listWithScripts, type PlannedSetUp, planSetUp, type SetUpSource } from "../recording/set-ups.ts";
import { playStep } from "../recording/steps.ts";
import { type ChainPlan, type ChainSettings, openChain } from "../runtime/open-chain.ts";
import { listOf } from "../runtime/warnings.ts";
import type { SetUpConditions } from "./plan.ts";

export interface Start {
  recording: Recording;
  /** The chain that it was recorded on. */
  chainPlan: ChainPlan;
  settings: ChainSettings;
  /** Those of the test or script. */
  conditions?: SetUpConditions;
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

/** Throws `InputError` if the set-up fails. */
function startOf(setUp: PlannedSetUp, guessed: readonly string[] = []): Start {
  const { scene } = setUp;
  const recording = recordSetUp(setUp);
  if ("skipped" in recording)
    throw new InputError(`It asks to be skipped${recording.skipped && `: ${recording.skipped}`}.`);
  recording.guesses.push(...guessed);
  const { build, fork, outside, rules, genesis } = scene;
  return {
    recording,
    chainPlan: { build, fork, outside },
    settings: chainSettingsOf(rules),
    conditions: { rules, genesis },
  };
}

/** Gives users to the contracts that no test of the whole project calls, and that hold nothing. */
function addUsers(starts: readonly Start[]): void {
  const selectors = new Set(
    starts.flatMap(({ recording }) =>
      recording.tests.flatMap(({ steps }) =>
        steps.flatMap((step) => (step.kind === "call" ? selectorOf(step.data) : [])),
      ),
    ),
  );
  const isUnused = (artifact: Artifact): boolean =>
    !functionsIn(artifact).some((item) => changesState(item) && selectors.has(functionCoder(item).selector));
  for (const { recording, chainPlan, settings } of starts) {
    const [deployer] = recording.setUp.flatMap((step) => (step.kind === "create" ? step.from : []));
    if (!deployer || recording.tests.some(({ steps }) => steps.some(({ kind }) => kind === "call"))) continue;
    const { chain } = openChain(chainPlan, settings);
    for (const step of recording.setUp) playStep(chain, step);
    const steps = recordUsers(chain, deployer, isUnused);
    if (steps.length === 0) continue;
    recording.tests.push({ name: "users pay in", steps, isInvented: true });
    recording.guesses.push("No test uses its contracts, so two users, alice and bob, were funded and pay in.");
  }
}

async function recordedStarts(
  project: Project,
  sources: readonly SetUpSource[],
  isNamed: boolean,
  access: PlanAccess,
  fillsGaps: boolean,
): Promise<Starts> {
  const contracts = sources.map(({ id }) => ({ id, kind: "contract" as const }));
  const mayGuess = fillsGaps && access.fork.url === undefined && sources.some(({ kind }) => kind === "script");
  const build = await (mayGuess
    ? buildWithMocks(project, contracts, access.progress)
    : buildProject(project, { contracts: contracts.map(({ id }) => id), progress: access.progress }));
  if (sources.length > 1) access.progress(`Running ${counted(sources.length, "set-up")} and their tests`);
  const notes: string[] = [];
  const starts = sources.flatMap((source) => {
    const setUp = planSetUp(project, build, source, access);
    // The steps of a set-up that forks by itself could not be played again without that fork.
    if (access.fork.url === undefined) setUp.scene.fork = undefined;
    try {
      const network = mayGuess && source.kind === "script" ? guessNetwork(setUp) : undefined;
      return [startOf(network?.setUp ?? setUp, network?.guesses)];
    } catch (error) {
      if (!(error instanceof InputError) || isNamed) throw error;
      notes.push(`${source.name} is left out. ${error.message.split("\n")[0]}`);
      return [];
    }
  });
  if (fillsGaps) addUsers(starts);
  for (const { source, failedTests, guesses } of starts.map(({ recording }) => recording)) {
    if (failedTests.length > 0) notes.push(`${source.name}: left out, as they fail: ${listOf(failedTests)}.`);
    notes.push(...new Set(guesses.map((guess) => `${source.name}: ${guess}`)));
  }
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

/** With `fillsGaps`, a script gets the network that it expects, and unused contracts get users. */
export async function startsOf(
  project: Project,
  names: readonly string[] | undefined,
  access: PlanAccess,
  { fillsGaps = false } = {},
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
  const recorded =
    sources.length > 0 ? await recordedStarts(project, sources, names !== undefined, access, fillsGaps) : undefined;
  const deploys = ({ recording: { setUp, tests } }: Start): boolean =>
    [setUp, ...tests.map(({ steps }) => steps)].some((steps) =>
      steps.some(({ kind }) => kind === "create" || kind === "call"),
    );
  if (recorded && (names || recorded.starts.some(deploys))) return recorded;
  const guessed = await guessedStart(project, outlines, access);
  return { ...guessed, notes: [...(recorded?.notes ?? []), ...guessed.notes] };
}
