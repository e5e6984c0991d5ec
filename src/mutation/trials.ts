/** Tries mutants against judges, on one thread. */

import { runCampaign } from "../campaign/campaign.ts";
import { restoreCorpus } from "../campaign/starting-corpus.ts";
import type { CampaignFinding } from "../campaign/types.ts";
import type { Failure } from "../search/target.ts";
import { InputError } from "../support/errors.ts";
import { spread } from "../support/spread.ts";
import type { TestContract, UnitTest } from "../targets/harness/test-contract.ts";
import type { Subject } from "../targets/subject.ts";
import { fuzzTest } from "../unit-tests/fuzz-test.ts";
import { learnBaseline, replay, setUpDigestOf } from "./baseline.ts";
import {
  type Baseline,
  checkName,
  type Judge,
  type KeptRun,
  type MutantBuild,
  openJudge,
  SET_UP,
  type Suite,
} from "./judge.ts";
import { WarmTargets } from "./warm.ts";

export interface MutantTrial extends MutantBuild {
  judge: number;
  baseline: Baseline;
  /** `replay` runs what the baseline kept, `fuzz` the tests with parameters, and `search` a harness or a spec. */
  stage: "replay" | "fuzz" | "search";
  /** The mutant may change what set-up leaves, so the judge has to be deployed anew. */
  changesSetUp: boolean;
  /** For a search. */
  calls?: number;
  round?: number;
}

export interface MutantTrialResult {
  /** The checks that failed first. */
  killers: string[];
  /** Set-up ran the mutant and ended as it always does. */
  hasSameSetUp?: boolean;
  /** Checks that this trial found to fail without the mutant too. */
  unsound?: string[];
}

/** Asks whether checks that have killed nothing yet can kill any of these mutants. */
export interface Retrial {
  judge: number;
  baseline: Baseline;
  checks: string[];
  switches: number[];
}

const WARM_JUDGES = 2;
/** A search starts from this many of the sequences that reach the mutant. More would spread its calls thin. */
const MAX_STARTING_SEQUENCES = 24;
/** A search that keeps finding what the original does too is given up. */
const MAX_UNSOUND_FINDINGS = 4;
const MAX_RETRIAL_SEQUENCES = 16;

/** A sequence was kept for its last call, so the shortest for each handler is the one that tries that handler's checks. */
function sampleOf(runs: readonly KeptRun[]): KeptRun[] {
  const longestFirst = runs.toSorted((a, b) => (b.calls?.length ?? 0) - (a.calls?.length ?? 0));
  const byHandler = new Map(longestFirst.map((run) => [run.calls?.at(-1)?.action, run]));
  return [...new Set([...byHandler.values(), ...spread(runs, MAX_RETRIAL_SEQUENCES)])];
}

export class Trials {
  readonly #suite: Suite;
  readonly warm = new WarmTargets<Subject>(WARM_JUDGES);

  constructor(suite: Suite) {
    this.#suite = suite;
  }

  baseline(judge: number): Promise<Baseline> {
    return learnBaseline(this.#suite.judges[judge], this.#suite.seed, (subject) => this.warm.set(judge, subject));
  }

  async #original(index: number, switchOn = 0): Promise<Subject> {
    const judge = this.#suite.judges[index];
    const subject = await this.warm.get(index, () => openJudge(judge, judge.plan.build, () => {}));
    subject.chain.evm.switches.select(switchOn);
    return subject;
  }

  async try(trial: MutantTrial): Promise<MutantTrialResult> {
    const judge = this.#suite.judges[trial.judge];
    const result: MutantTrialResult = { killers: [] };
    let running = checkName(judge, SET_UP);
    try {
      let subject: Subject | undefined;
      if (trial.changesSetUp) {
        const build = trial.rebuild === undefined ? undefined : this.#suite.rebuilds[trial.rebuild].get(trial.judge);
        subject = await openJudge(judge, build ?? judge.plan.build, ({ evm }) => evm.switches.select(trial.switch));
        // Forge passes a suite whose tests are skipped.
        if (subject.skipped !== undefined) return result;
        result.killers = this.#named(judge, judge.kind === "properties" ? subject.check("start").failures : []);
        if (result.killers.length > 0) return result;
        result.hasSameSetUp = !build && setUpDigestOf(subject) === trial.baseline.setUpDigest;
        if (result.hasSameSetUp) subject = undefined;
      }
      const isAnew = subject !== undefined;
      subject ??= await this.#original(trial.judge, trial.switch);
      const { runs, fuzzed } = trial.baseline;
      const reaching = (trial.stage === "fuzz" ? fuzzed : runs).filter(({ asks }) => isAnew || asks.has(trial.switch));
      running = judge.plan.name;
      if (trial.stage === "search") {
        if (reaching.length > 0) result.killers = await this.#search(trial, subject, reaching, result);
        return result;
      }
      for (const run of reaching) {
        running = run.check ?? running;
        result.killers =
          trial.stage === "fuzz"
            ? await this.#fuzz(trial, subject, run, result)
            : this.#replay(judge, subject, run, isAnew);
        if (result.killers.length > 0) break;
      }
      return result;
    } catch (error) {
      // A set-up that reverts, or a spec that throws at what it is told, fails the suite as a check would.
      if (!(error instanceof InputError)) throw error;
      this.warm.drop(trial.judge);
      return { ...result, killers: [running] };
    }
  }

  /** For each check that kills one of the mutants, the first that it kills. */
  async retry({ judge: index, baseline, checks, switches }: Retrial): Promise<[check: string, id: number][]> {
    const judge = this.#suite.judges[index];
    const kills = new Map<string, number>();
    const isOpen = (check: string | undefined): boolean =>
      check === undefined ? kills.size < checks.length : checks.includes(check) && !kills.has(check);
    for (const stage of ["replay", "fuzz"] as const) {
      for (const id of switches) {
        const reaching = (stage === "fuzz" ? baseline.fuzzed : baseline.runs).filter(
          (run) => run.asks.has(id) && isOpen(run.check),
        );
        for (const run of judge.kind === "properties" ? sampleOf(reaching) : reaching) {
          if (!isOpen(run.check)) continue;
          const only = { ...baseline, runs: [run], fuzzed: [run] };
          const { killers } = await this.try({ judge: index, baseline: only, stage, switch: id, changesSetUp: false });
          for (const check of killers.filter(isOpen)) kills.set(check, id);
        }
      }
    }
    return [...kills];
  }

  #named(judge: Judge, failures: readonly Failure[]): string[] {
    return [...new Set(failures.map(({ name }) => checkName(judge, name)))];
  }

  #replay(judge: Judge, subject: Subject, run: KeptRun, isAnew: boolean): string[] {
    if (!run.calls) {
      const { status } = (subject as TestContract).runPlain((run.test as UnitTest).signature);
      return status === "failed" ? [run.check as string] : [];
    }
    // Another set-up may have other contracts to call.
    const calls = isAnew && run.stored ? restoreCorpus(subject, [run.stored]).sequences[0] : run.calls;
    const { failures } = replay(subject, calls);
    return run.check !== undefined && failures.length > 0 ? [run.check] : this.#named(judge, failures);
  }

  /**
   * A search can come upon a bug that the baseline missed, and that kills no mutant. So `search` is run again, with
   * that failure muted, until it finds nothing or something that the original does not do.
   */
  async #confirmed(
    trial: MutantTrial,
    subject: Subject,
    result: MutantTrialResult,
    search: (knownFailures: string[]) => Promise<CampaignFinding | undefined>,
  ): Promise<Failure | undefined> {
    for (const known: string[] = []; known.length < MAX_UNSOUND_FINDINGS; ) {
      subject.chain.evm.switches.select(trial.switch);
      const finding = await search(known);
      if (!finding) break;
      const original = await this.#original(trial.judge);
      const [calls] = restoreCorpus(original, [finding.sequence]).sequences;
      if (replay(original, calls).failures.length === 0) return finding.failure;
      known.push(finding.failure.key);
      result.unsound = [...(result.unsound ?? []), checkName(this.#suite.judges[trial.judge], finding.failure.name)];
    }
    subject.chain.evm.switches.select(trial.switch);
    return undefined;
  }

  async #fuzz(
    trial: MutantTrial,
    subject: Subject,
    { check, test }: KeptRun,
    result: MutantTrialResult,
  ): Promise<string[]> {
    const { seed } = this.#suite;
    let lacksCases = false;
    const failure = await this.#confirmed(trial, subject, result, async (knownFailures) => {
      const options = { seed, knownFailures, shrinkLimit: 0 };
      const { finding, reason } = await fuzzTest(subject as TestContract, test as Required<UnitTest>, options);
      lacksCases = reason !== undefined && !finding;
      return finding;
    });
    return failure || lacksCases ? [check as string] : [];
  }

  async #search(
    trial: MutantTrial,
    subject: Subject,
    reaching: readonly KeptRun[],
    result: MutantTrialResult,
  ): Promise<string[]> {
    const { calls, round = 0 } = trial;
    const corpus = spread(reaching, MAX_STARTING_SEQUENCES).map(({ stored = [] }) => stored);
    const options = { subject, seed: this.#suite.seed + BigInt(round + 1), budget: { calls }, corpus };
    const failure = await this.#confirmed(trial, subject, result, async (knownFailures) => {
      const { findings } = await runCampaign({ ...options, knownFailures, shrinkLimit: 0, stopOnFinding: true });
      return findings[0];
    });
    return this.#named(this.#suite.judges[trial.judge], failure ? [failure] : []);
  }
}
