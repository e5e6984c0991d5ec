/** Searches for calls on which a mutant behaves differently from the original, on one thread. */

import { deserialize, serialize } from "node:v8";
import { runCampaign } from "../campaign/campaign.ts";
import type { Chain } from "../chain/index.ts";
import type { Build } from "../project/build.ts";
import { Random } from "../search/random.ts";
import type { Call, Failure } from "../search/target.ts";
import { InputError } from "../support/errors.ts";
import { spread } from "../support/spread.ts";
import { fromDetours } from "../targets/diff/detours.ts";
import { fromPremises } from "../targets/diff/from-premises.ts";
import { fromKnownCalls } from "../targets/diff/known-calls.ts";
import type { DiffPlan, RevisionDeployer, Usage } from "../targets/diff/plan.ts";
import { describePremise, type Premise } from "../targets/diff/premises.ts";
import { deploy } from "../targets/diff/side.ts";
import { type DiffSubject, openDiff } from "../targets/diff/subject.ts";
import { beforeFirstUse, learnUsage } from "../targets/diff/usage.ts";
import { fromNeighbours } from "../targets/diff/variations.ts";
import type { TestContract } from "../targets/harness/test-contract.ts";
import { recordSteps, StepRecorder } from "../targets/recording/recorder.ts";
import type { RecordedStep } from "../targets/recording/steps.ts";
import { concealCall, mapText } from "../targets/secrets/by-name.ts";
import { secretsOf } from "../targets/secrets/guard.ts";
import type { ExplainedStep, StoredCall } from "../targets/subject.ts";
import { drainAsks, replay } from "./baseline.ts";
import { type Baseline, type Judge, type KeptRun, type MutantBuild, openJudge, type Suite } from "./judge.ts";
import { WarmTargets } from "./warm.ts";

/** Judges that deploy the same system. The first one's set-up stands for all. */
export interface Exploration {
  members: { judge: number; baseline: Baseline }[];
  calls: number;
  /** The switches of the mutants that are still alive. */
  wanted: Set<number>;
  /** The system is wanted as it is before its set-up first calls it. */
  isEarly: boolean;
}

/** A system with direct calls to it, from the tests and from a search of its own. */
export interface ExploredSystem {
  /** Unique in the run. */
  id: number;
  judge: number;
  isEarly: boolean;
  usage: Usage;
  setUpAsks: Set<number>;
  /** The shortest first. */
  sequences: { calls: Call[]; asks: Set<number> }[];
}

export interface MutantComparison extends MutantBuild {
  system: ExploredSystem;
  /** The mutant swaps `msg.sender` and `tx.origin`. */
  isRelayed: boolean;
  calls: number;
  round: number;
  /** False once set-up is known to end the same with the mutant on. */
  changesSetUp: boolean;
  /** How often the mutant has been compared in this system before. */
  earlierRounds: number;
  /** Calls alone have shown nothing, so premises are tried in their place. */
  isLastResort?: boolean;
}

export interface Witness {
  /** The judge whose set-up the calls follow. */
  judge: number;
  /** They follow only the part of it that deploys. */
  isEarly: boolean;
  failure: Failure;
  sequence: StoredCall[];
  steps: Omit<ExplainedStep, "traces" | "changes">[];
  /** What the last call takes as given. It is `packed` since an interrupted run keeps its witnesses as JSON. */
  premise?: { text: string; packed: string };
}

export interface ComparisonResult {
  /** Some call of the search ran the mutant. */
  reached: boolean;
  witness?: Witness;
}

const WARM_SYSTEMS = 2;
/** Recording is slow, so of a judge's runs this many are taken, and more only where they reach another mutant. */
const MIN_RECORDED_RUNS = 60;
const RUNS_PER_MUTANT = 6;
const MAX_STARTING_SEQUENCES = 12;
const SHRINK_LIMIT = 1500;
/** What is tried before the search of the first rounds, the cheapest first. */
const SHORT_CUTS: readonly (typeof fromKnownCalls | undefined)[] = [fromKnownCalls, fromNeighbours];
/** In later rounds detours come first. They get this many calls for each of the search's. */
const DETOUR_SHARE = 0.75;

export function premiseOf({ premise }: Witness): Premise | undefined {
  return premise && deserialize(Buffer.from(premise.packed, "base64"));
}

export function deployerOf(judge: Judge): RevisionDeployer {
  if (judge.kind !== "tests") return { target: judge.plan };
  return { setUp: { kind: "test", id: judge.plan.contract, name: judge.plan.name, scene: judge.plan } };
}

export function comparisonPlan(judge: Judge, usage: Usage, build: Build, other: Build): DiffPlan {
  const { name, outside, fork, seed } = judge.plan;
  return {
    kind: "diff",
    name,
    outside,
    fork,
    seed,
    build,
    other,
    otherIs: "mutant",
    deployer: deployerOf(judge),
    usage,
  };
}

function worthRecording(runs: readonly KeptRun[], wanted: ReadonlySet<number>): KeptRun[] {
  const chosen = new Set(spread(runs, MIN_RECORDED_RUNS));
  for (const id of wanted) {
    for (const run of spread(
      runs.filter(({ asks }) => asks.has(id)),
      RUNS_PER_MUTANT,
    ))
      chosen.add(run);
  }
  return [...chosen];
}

async function recordJudge(judge: Judge, runs: readonly KeptRun[]): Promise<RecordedStep[][]> {
  const subject = await openJudge(judge, judge.plan.build, () => {});
  return runs.map(({ test, calls = [] }) => {
    subject.reset();
    const play = (): void => {
      if (test && !test.fuzz) (subject as TestContract).play(test.signature);
      for (const call of calls) subject.run(call, false);
    };
    // A spec's invariants would fill a recording with their views.
    return recordSteps(subject.chain, play, { views: judge.kind === "tests" });
  });
}

export class Differences {
  readonly #suite: Suite;
  readonly warm = new WarmTargets<DiffSubject>(WARM_SYSTEMS);

  constructor(suite: Suite) {
    this.#suite = suite;
  }

  /** Undefined if the judges deploy nothing that can be called, as when they test a library's internal functions. */
  async explore({ members, calls, wanted, isEarly }: Exploration): Promise<ExploredSystem | undefined> {
    const { judges, seed } = this.#suite;
    const tests: RecordedStep[][] = [];
    for (const { judge, baseline } of members)
      tests.push(...(await recordJudge(judges[judge], worthRecording(baseline.runs, wanted))));
    const [{ judge: index }] = members;
    const judge = judges[index];
    const { build } = judge.plan;
    let recorder: StepRecorder | undefined;
    const chain = await deploy(deployerOf(judge), build, (empty) => {
      recorder = new StepRecorder(empty);
    });
    const setUp = recorder?.finish() ?? [];
    const whole = learnUsage(chain, setUp, tests);
    const usage = isEarly ? beforeFirstUse(whole, setUp) : whole;
    if (!usage?.contracts.length) return undefined;

    const onChain = ({ evm }: Chain): void => evm.switches.select(0);
    const subject = await openDiff(comparisonPlan(judge, usage, build, build), { onChain }).catch((error) => {
      if (!(error instanceof InputError)) throw error;
    });
    if (!subject) return undefined;
    const setUpAsks = drainAsks(subject);
    subject.selectMutant(0);
    const corpus = subject.examples.map((example) => subject.storeCalls(example));
    const campaign = await runCampaign({ subject, seed, budget: { calls }, corpus });
    const sequences = [...subject.examples, ...campaign.corpus()].map((sequence) => {
      drainAsks(subject);
      replay(subject, sequence);
      return { calls: sequence, asks: drainAsks(subject) };
    });
    const id = 2 * index + Number(isEarly);
    this.warm.set(id, subject);
    return {
      id,
      judge: index,
      isEarly,
      usage,
      setUpAsks,
      sequences: sequences.sort((a, b) => a.calls.length - b.calls.length),
    };
  }

  async #open({ system, switch: id, rebuild, changesSetUp }: MutantComparison): Promise<DiffSubject> {
    const judge = this.#suite.judges[system.judge];
    const { build } = judge.plan;
    const other = rebuild === undefined ? build : (this.#suite.rebuilds[rebuild].get(system.judge) as Build);
    const plan = comparisonPlan(judge, system.usage, build, other);
    if (rebuild !== undefined) return openDiff(plan);
    const hasOwnCalls = system.usage.prelude.some(({ kind }) => kind !== "writes");
    const subject = await (system.setUpAsks.has(id) && (changesSetUp || hasOwnCalls)
      ? openDiff(plan, { mutant: id })
      : this.warm.get(system.id, () => openDiff(plan)));
    subject.selectMutant(id);
    return subject;
  }

  async compare(comparison: MutantComparison): Promise<ComparisonResult> {
    const { system, switch: id, rebuild, calls, round } = comparison;
    const subject = await this.#open(comparison);
    subject.isRelayed = comparison.isRelayed;
    subject.hasHooks = false;
    const asking = system.sequences.filter(({ asks }) => asks.has(id));
    const reaching = (asking.length > 0 ? asking : system.sequences).map((sequence) => sequence.calls);
    const all = system.sequences.map((sequence) => sequence.calls);
    if (comparison.isLastResort) {
      const found = fromPremises(subject, reaching, calls);
      return { reached: false, witness: found && this.#witnessOf(subject, system, found.calls, found.premise) };
    }
    const seed = this.#suite.seed + BigInt(round + 1);
    const shortCut = SHORT_CUTS[comparison.earlierRounds];
    const known = shortCut
      ? shortCut(subject, reaching, all)
      : fromDetours(subject, reaching, all, new Random(seed), calls * DETOUR_SHARE);
    // Each round starts from other sequences.
    const rotated = [...reaching.slice(round % 3), ...reaching.slice(0, round % 3)];
    const { findings } = await runCampaign({
      subject,
      seed,
      budget: { calls: known ? 0 : calls },
      corpus: (known ? [known] : spread(rotated, MAX_STARTING_SEQUENCES)).map((sequence) =>
        subject.storeCalls(sequence),
      ),
      stopOnFinding: true,
      shrinkLimit: SHRINK_LIMIT,
    });
    const reached = rebuild !== undefined || subject.reachedMutant;
    const [shortest] = findings.toSorted((a, b) => a.calls.length - b.calls.length);
    return {
      reached,
      witness: shortest && this.#witnessOf(subject, system, shortest.calls, undefined, shortest.failure.key),
    };
  }

  #witnessOf(
    subject: DiffSubject,
    system: ExploredSystem,
    calls: Call[],
    premise?: Premise,
    wanted?: string,
  ): Witness | undefined {
    const secrets = secretsOf(subject.chain, this.#suite.judges[system.judge].plan.outside?.root);
    const explanation = subject.given(calls.at(-1), premise, () => subject.explain(calls));
    const failure = explanation.failures.find(({ key }) => key === wanted) ?? explanation.failures[0];
    const premiseText = premise && describePremise(subject.chain, premise);
    // A premise is kept as plain values, so one that holds a secret cannot be kept at all.
    if (!failure || (premiseText && secrets.redact(premiseText) !== premiseText)) return undefined;
    const steps = explanation.steps.map(({ traces, changes, ...step }) => step);
    const { key, name, message } = failure;
    return {
      judge: system.judge,
      isEarly: system.usage.undoFrom !== undefined,
      sequence: subject.storeCalls(calls).map((call) => concealCall(secrets, call)),
      ...mapText({ failure: { key, name, message }, steps }, secrets.redact),
      ...(premise && { premise: { text: premiseText as string, packed: serialize(premise).toString("base64") } }),
    };
  }
}
