/** Runs a judge with no mutant on, and notes which switches each of its parts asks. */

import { createHash } from "node:crypto";
import { runCampaign } from "../campaign/campaign.ts";
import { restoreCorpus } from "../campaign/starting-corpus.ts";
import type { Chain } from "../chain/index.ts";
import { Random } from "../search/random.ts";
import { NO_CALLS, Step } from "../search/sequence.ts";
import type { Call, Failure } from "../search/target.ts";
import { CallGenerator } from "../search/values/generator.ts";
import { InputError } from "../support/errors.ts";
import { fingerprintOf } from "../targets/diff/usage.ts";
import type { TestContract, UnitTest } from "../targets/harness/test-contract.ts";
import { StepRecorder } from "../targets/recording/recorder.ts";
import type { Subject } from "../targets/subject.ts";
import { type FuzzedTest, fuzzTest } from "../unit-tests/fuzz-test.ts";
import { TEST_FAIL_REFUSAL } from "../unit-tests/suite.ts";
import { type Baseline, checkName, type Judge, type KeptRun, openJudge, SET_UP } from "./judge.ts";

/** The guided search breaks tests that pass in the project's CI. Such a test still judges if it passes on another seed. */
const SEEDS_OF_FAILING_TEST = 3;
/** It stops the run only if it fails sooner than this on every seed. */
const CASES_BEFORE_RARE_FAILURE = 16;

/** Runs the calls from set-up, and stops at the first step in which something fails. */
export function replay(subject: Subject, calls: readonly Call[]): { failures: Failure[]; cost: number } {
  let cost = 0;
  subject.reset();
  subject.beginBatch([]);
  for (const call of calls) {
    const result = subject.run(call, false);
    cost += result.cost;
    if (result.failures.length > 0) return { failures: [...result.failures], cost };
  }
  return { failures: [...subject.check("end").failures], cost };
}

export function setUpDigestOf(subject: Subject): string {
  const { evm, genesis } = subject.chain;
  subject.reset();
  return createHash("sha256").update(evm.state.delta(genesis)).digest("hex");
}

export function drainAsks({ chain }: Subject): Set<number> {
  return new Set(chain.evm.switches.drainAsked());
}

function runOf(subject: Subject, calls: Call[]): KeptRun & { failures: Failure[] } {
  drainAsks(subject);
  const replayed = replay(subject, calls);
  return { calls, ...replayed, asks: drainAsks(subject) };
}

async function learnTest(
  baseline: Baseline,
  judge: Judge,
  contract: TestContract,
  test: UnitTest,
  seed: bigint,
): Promise<void> {
  const { signature, fuzz } = test;
  const check = checkName(judge, signature);
  if (signature.startsWith("testFail"))
    return void baseline.warnings.push(`${check} judges nothing: ${TEST_FAIL_REFUSAL}.`);
  if (!fuzz) {
    drainAsks(contract);
    const { status, reason = "", gas: cost = 0 } = contract.runPlain(signature);
    if (status === "failed") baseline.failures.push([check, reason]);
    if (status !== "passed") return;
    baseline.runs.push({ check, test, asks: drainAsks(contract), cost });
  } else {
    if (contract.reasonToSkip(signature) !== undefined) return;
    drainAsks(contract);
    const searches: FuzzedTest[] = [];
    do {
      const options = { seed: seed + BigInt(searches.length), shrinkLimit: 0 };
      searches.unshift(await fuzzTest(contract, { signature, fuzz }, options));
    } while (searches[0].finding && searches.length < SEEDS_OF_FAILING_TEST);
    const [{ corpus, reason, finding }] = searches;
    const isRare = searches.some(({ runs }) => runs >= Math.min(fuzz.runs, CASES_BEFORE_RARE_FAILURE));
    if (reason !== undefined && !(finding && isRare)) return void baseline.failures.push([check, reason]);
    if (searches.length > 1) {
      const fate = finding ? ", so it judges nothing" : "";
      baseline.warnings.push(
        `${check} fails on rare inputs without any mutant${fate}. cupel test shows it: ${searches.at(-1)?.reason}`,
      );
    }
    if (finding) return;
    const asks = drainAsks(contract);
    const runs = corpus().map((calls) => ({ ...runOf(contract, calls), check, test }));
    baseline.runs.push(...runs);
    baseline.fuzzed.push({ check, test, asks, cost: fuzz.runs * Math.max(0, ...runs.map(({ cost }) => cost)) });
  }
  baseline.checks.push(check);
}

/** A handler that takes no branch of its own ends no kept sequence, and its checks would seem to kill nothing. */
function callsOfOtherActions(subject: Subject, sequences: readonly Call[][], seed: bigint): Call[] {
  const generator = new CallGenerator(subject.actions, new Random(seed), subject.dictionary());
  const ended = new Set(sequences.map((calls) => calls.at(-1)?.action));
  subject.reset();
  return subject
    .available()
    .filter((action) => !ended.has(action))
    .map((action) => {
      const step = new Step(0, NO_CALLS);
      generator.scalars.beginSequence();
      generator.generate(action, step);
      return step.copy();
    });
}

async function learnProperties(
  baseline: Baseline,
  judge: Judge & { kind: "properties" },
  subject: Subject,
  seed: bigint,
): Promise<void> {
  const { corpus, calls } = judge;
  const campaign = await runCampaign({ subject, seed, budget: { calls }, corpus, shrinkLimit: 0, stopOnFinding: true });
  for (const { failure } of campaign.findings)
    baseline.failures.push([checkName(judge, failure.name), failure.message]);
  if (campaign.findings.length > 0) return;
  const summary = subject.summarize(campaign.counters);
  if (calls > 0 && summary.vacuous) baseline.warnings.push(summary.vacuous);
  // The search keeps only what takes new branches, and a saved sequence may matter for its values.
  const sequences =
    calls > 0
      ? [...campaign.corpus(), ...restoreCorpus(subject, corpus).sequences]
      : restoreCorpus(subject, corpus).sequences;
  for (const sequence of sequences)
    baseline.runs.push({ ...runOf(subject, sequence), stored: subject.storeCalls(sequence) });
  for (const call of calls > 0 ? callsOfOtherActions(subject, sequences, seed) : []) {
    const run = runOf(subject, [call]);
    if (run.failures.length === 0) baseline.runs.push({ ...run, stored: subject.storeCalls([call]) });
  }
  if (sequences.length > 0) baseline.checks.push(...summary.properties.map(({ name }) => checkName(judge, name)));
}

function learnCases(baseline: Baseline, judge: Judge & { kind: "cases" }, subject: Subject): void {
  for (const { id: check, sequence } of judge.cases) {
    try {
      const run = runOf(subject, subject.restoreCalls(sequence));
      if (run.failures.length > 0) baseline.failures.push([check, run.failures[0].message]);
      else {
        baseline.runs.push({ ...run, check, stored: sequence });
        baseline.checks.push(check);
      }
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      baseline.failures.push([check, error.message]);
    }
  }
}

/** `keep` is given the open judge, which is warm by then. */
export async function learnBaseline(judge: Judge, seed: bigint, keep: (subject: Subject) => void): Promise<Baseline> {
  const baseline: Baseline = {
    failures: [],
    checks: [],
    setUpAsks: new Set(),
    setUpDigest: "",
    fingerprint: "",
    runs: [],
    fuzzed: [],
    warnings: [],
  };
  let recorder: StepRecorder | undefined;
  const onChain = (chain: Chain): void => {
    chain.evm.switches.select(0);
    recorder = new StepRecorder(chain);
  };
  try {
    const subject = await openJudge(judge, judge.plan.build, onChain);
    baseline.fingerprint = fingerprintOf(recorder?.finish() ?? []);
    if (subject.skipped !== undefined)
      return { ...baseline, warnings: [`${judge.plan.name} is skipped: ${subject.skipped}`] };
    baseline.setUpAsks = drainAsks(subject);
    baseline.setUpDigest = setUpDigestOf(subject);
    if (judge.kind === "cases") learnCases(baseline, judge, subject);
    else if (judge.kind === "properties") await learnProperties(baseline, judge, subject, seed);
    else for (const test of judge.plan.chosen) await learnTest(baseline, judge, subject as TestContract, test, seed);
    const unknown = Object.keys(subject.chain.cheats.drainUnsupported());
    if (unknown.length > 0)
      baseline.warnings.push(`${judge.plan.name} calls cheatcodes that are not available: ${unknown.join(", ")}.`);
    keep(subject);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    baseline.failures.push([checkName(judge, SET_UP), error.message]);
  }
  for (const runs of [baseline.runs, baseline.fuzzed]) runs.sort((a, b) => a.cost - b.cost);
  return baseline;
}
