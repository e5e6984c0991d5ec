/** Finds the ways in which a project deploys itself, and records how each system is used. */

import type { Chain } from "../../chain/index.ts";
import { type Build, buildProject, listContracts, type Project } from "../../project/index.ts";
import { Corpus } from "../../search/corpus/corpus.ts";
import { unpack } from "../../search/sequence.ts";
import type { Call } from "../../search/target.ts";
import { BatchWorker } from "../../search/worker.ts";
import { InputError } from "../../support/errors.ts";
import { spread } from "../../support/spread.ts";
import { findHarnesses } from "../harness/compat/find-harnesses.ts";
import { harnessKind } from "../harness/kind.ts";
import type { FoundTarget, PlanAccess, TargetChoice, TargetKind } from "../kind.ts";
import { buildWithMocks, contractsToDeploy, recordGuessedSetUp } from "../recording/guessed/index.ts";
import { recordSteps, StepRecorder } from "../recording/recorder.ts";
import { recordSetUp } from "../recording/recording.ts";
import { findSetUps, planSetUp } from "../recording/set-ups.ts";
import type { RecordedStep } from "../recording/steps.ts";
import type { ChainPlan } from "../runtime/open-chain.ts";
import type { TargetPlan } from "../runtime/target-plan.ts";
import { findSpecs } from "../spec/find.ts";
import { specKind } from "../spec/kind.ts";
import type { Subject } from "../subject.ts";
import type { RevisionDeployer, Usage } from "./plan.ts";
import { playPrelude } from "./prelude.ts";
import { deploy } from "./side.ts";
import { fingerprintOf, learnUsage, withArtifact } from "./usage.ts";

export interface RecordedSystem {
  name: string;
  /** Where its set-up is declared. */
  file: string;
  chain: ChainPlan;
  deployer: RevisionDeployer;
  usage: Usage;
}

export type SystemFinder = (
  project: Project,
  choice: TargetChoice,
  access: PlanAccess,
  notes: string[],
) => Promise<RecordedSystem[]>;

interface Recorded extends Omit<RecordedSystem, "usage"> {
  setUp: RecordedStep[];
  tests: RecordedStep[][];
}

/** A harness or a spec shows how it uses the system in a short search. */
const TEACHING_ROUNDS = 20;
const ROUND_CALLS = 1000;
const MAX_TAUGHT_SEQUENCES = 300;

/** Set-ups that do the same are one system, with all their tests. */
async function merged(all: readonly Recorded[]): Promise<RecordedSystem[]> {
  const groups = new Map<string, Recorded>();
  for (const recorded of all) {
    const key = fingerprintOf(recorded.setUp);
    groups.get(key)?.tests.push(...recorded.tests) ?? groups.set(key, recorded);
  }
  const systems: RecordedSystem[] = [];
  for (const { setUp, tests, ...system } of groups.values()) {
    systems.push({ ...system, usage: learnUsage(await deploy(system.deployer, system.chain.build), setUp, tests) });
  }
  return systems;
}

/** A set-up that fails is left out, with a note, since others may do. */
async function unlessUnusable<Value>(name: string, notes: string[], run: () => Promise<Value[]>): Promise<Value[]> {
  try {
    return await run();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    notes.push(`${name} is left out: ${error.message}`);
    return [];
  }
}

const fromTests: SystemFinder = async (project, _, access, notes) => {
  const sources = findSetUps(await listContracts(project));
  if (sources.length === 0) return [];
  const build = await buildProject(project, { contracts: sources.map(({ id }) => id), progress: access.progress });
  const all: Recorded[] = [];
  for (const source of sources) {
    const record = async (): Promise<Recorded[]> => {
      const setUp = planSetUp(project, build, source, access);
      const recording = recordSetUp(setUp);
      if ("skipped" in recording) return [];
      const file = source.id.slice(0, source.id.lastIndexOf(":"));
      const tests = recording.tests.map(({ steps }) => steps);
      return [{ name: source.name, file, chain: setUp.scene, deployer: { setUp }, setUp: recording.setUp, tests }];
    };
    all.push(...(await unlessUnusable(source.name, notes, record)));
  }
  return merged(all);
};

/** Sequences that together take every branch that a short search takes. */
async function taughtBy(subject: Subject): Promise<Call[][]> {
  const [worker, corpus] = [new BatchWorker(subject), new Corpus(subject, [])];
  for (let round = 0; round < TEACHING_ROUNDS; round++) {
    const update = corpus.nextUpdate();
    const { version } = update;
    worker.apply(update);
    const batch = { seed: 0n, firstIteration: round * ROUND_CALLS, iterations: ROUND_CALLS, callLimit: ROUND_CALLS };
    const result = await worker.run({ ...batch, version, base: version, resetsCoverage: false });
    corpus.merge(result);
    corpus.scheduler.add(result);
  }
  return corpus.evidence().map(unpack);
}

async function recordTarget(kind: TargetKind, plan: TargetPlan, file: string): Promise<Recorded[]> {
  let recorder: StepRecorder | undefined;
  const onChain = (chain: Chain): void => {
    recorder = new StepRecorder(chain);
  };
  const subject = await kind.open(plan, { onChain });
  const setUp = recorder?.finish() ?? [];
  if (subject.skipped !== undefined) return [];
  const tests = spread(await taughtBy(subject), MAX_TAUGHT_SEQUENCES).map((calls) => {
    subject.reset();
    const steps = recordSteps(subject.chain, () => {
      for (const call of calls) subject.run(call, false);
    });
    // What was refused on the way changed nothing.
    return steps.filter((step, index) => step.kind !== "call" || step.succeeded || index === steps.length - 1);
  });
  return [{ name: plan.name, file, chain: plan, deployer: { target: plan }, setUp, tests }];
}

const fromProperties: SystemFinder = async (project, choice, access, notes) => {
  const { candidates } = await findHarnesses(project, [], true);
  // Foundry's harnesses are among the tests.
  const contracts = candidates.flatMap(({ dialect, outline }) => (dialect === "foundry" ? [] : outline.id));
  const choices: [TargetKind, TargetChoice][] = findSpecs(project).map((path) => [specKind, { ...choice, path }]);
  if (contracts.length > 0) choices.push([harnessKind, { ...choice, contracts }]);
  const all: Recorded[] = [];
  for (const [kind, own] of choices) {
    // A spec that is not trusted is an error, and one whose set-up fails is only left out.
    if (kind === specKind) await access.allowProgram(own.path);
    const allowed = { ...access, allowProgram: async (): Promise<void> => {} };
    const planned = async (): Promise<FoundTarget[]> => (await kind.plan(project, own, allowed)).targets;
    for (const { plan, file } of await unlessUnusable(own.path, notes, planned)) {
      all.push(...(await unlessUnusable(plan.name, notes, () => recordTarget(kind, plan, file))));
    }
  }
  return merged(all);
};

const byGuessing: SystemFinder = async (project, _, { progress }, notes) => {
  const outlines = await listContracts(project);
  const build: Build = await buildWithMocks(project, outlines, progress);
  const deployer: RevisionDeployer = { nothing: true };
  const chain = await deploy(deployer, build);
  const guessed = recordGuessedSetUp(chain, contractsToDeploy(build, outlines));
  const prelude = guessed.setUp.map((step) => withArtifact(chain, step));
  const fresh = await deploy(deployer, build);
  playPrelude(fresh, prelude);
  const usage = learnUsage(
    fresh,
    guessed.setUp,
    guessed.tests.map(({ steps }) => steps),
  );
  notes.push(
    "No set-up of the project deploys all that has changed, so Cupel has also guessed one.",
    ...guessed.guesses,
  );
  return [
    {
      name: "guess",
      file: "",
      chain: { build },
      deployer,
      usage: { ...usage, prelude: [...prelude, ...usage.prelude] },
    },
  ];
};

/** A later one is asked only for the changed contracts that the earlier ones do not deploy. */
export const SYSTEM_FINDERS: readonly SystemFinder[] = [fromTests, fromProperties, byGuessing];
