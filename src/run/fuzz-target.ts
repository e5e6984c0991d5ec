/** One target's campaign, from opening it to its part of the report. */

import { loadCorpus, saveCorpus } from "../campaign/corpus-store.ts";
import type { BatchRunner } from "../campaign/runner.ts";
import type { CampaignFinding, CampaignResult } from "../campaign/types.ts";
import { type FindingRecord, rewriteCase } from "../findings/record.ts";
import { needsOf, replayRecord } from "../findings/replay.ts";
import { discardFinding, saveFinding } from "../findings/store.ts";
import type { Finding, Optimum, Report, Run, TargetReport } from "../report/model.ts";
import { commandLine, counted } from "../report/text.ts";
import type { Failure } from "../search/target.ts";
import { describeBlockChoice } from "../support/block-choice.ts";
import { InputError } from "../support/errors.ts";
import { onFirstUse } from "../support/lazy.ts";
import { type AuditReach, mergeReach } from "../targets/audit/reach.ts";
import { openSubject, type Plan } from "../targets/plan.ts";
import type { FailureDetails } from "../targets/runtime/failures.ts";
import { redactedError, redactedFailure } from "../targets/secrets/guard.ts";
import type { Subject, Summary } from "../targets/subject.ts";
import { saveTraces } from "../targets/trace-cache.ts";
import type { Pins } from "./cases.ts";
import { describeFinding, sequenceEntries } from "./describe.ts";
import { evaluate } from "./evaluate.ts";
import { impactOf } from "./impact.ts";
import { budgetOf, DEFAULT_SEED, type FuzzOptions } from "./options.ts";
import { addError, messageOf, withoutRoot } from "./problems.ts";
import type { PlannedTarget, Workspace } from "./workspace.ts";

export interface FuzzContext {
  run: Run;
  workspace: Workspace;
  options: FuzzOptions;
  /** As in `cupel fuzz`. */
  command: string;
  pins: Pins;
  /** The keys of the failures that targets have refined so far. */
  refinedKeys: Set<string>;
  /** The flags that chose and shaped the targets, for the command that repeats a finding. */
  flagsFor(target: PlannedTarget, forkBlock: string | undefined): string[];
  /** The queue could not be opened, so later targets are skipped and do not each wait for it. */
  queueFailed?: boolean;
}

export interface FuzzedTarget {
  subject: Subject;
  result: CampaignResult;
  summary: Summary;
}

interface Kept {
  found: CampaignFinding;
  record: FindingRecord;
  file?: string;
  regression?: string;
  /** The file of the case, if this run wrote it. */
  newCase?: string;
  isLead?: boolean;
}

export function seedOf(options: FuzzOptions, target: PlannedTarget): bigint {
  return options.seed ?? target.seed ?? DEFAULT_SEED;
}

function setCounts(entry: TargetReport, counts: Pick<TargetReport, "calls" | "iterations" | "edges">): void {
  entry.iterations = counts.iterations;
  entry.calls = counts.calls;
  entry.edges = counts.edges;
}

function skip(entry: TargetReport, reason: string): void {
  entry.status = "skipped";
  entry.reason = reason;
}

/** Saves at once, since the run may be killed. A project that cannot be written to still gets its report. */
async function keep(
  context: FuzzContext,
  target: PlannedTarget,
  subject: Subject,
  found: CampaignFinding & { failure: Failure & FailureDetails },
  replayer: () => Promise<Subject>,
): Promise<Kept> {
  const { run, workspace, options, pins } = context;
  const { name, message, key } = redactedFailure(subject, found.failure);
  const record: FindingRecord = {
    target: target.plan.name,
    name,
    message,
    key,
    kind: subject.declares(name) ? "property" : "call",
    setup: { ...target.setup, forkBlock: subject.chain.forks.forkBlock },
    needs: needsOf(subject),
    seed: String(seedOf(options, target)),
    iteration: found.iteration,
    sequence: found.sequence,
  };
  if (found.failure.isLead) return { found, record, isLead: true };
  const kept: Kept = { found, record, regression: pins.caseOf(record, record)?.id };
  try {
    kept.file = await saveFinding(run.root, record);
  } catch (error) {
    workspace.listener.warn(`${name} could not be saved: ${messageOf(error)}`);
  }
  workspace.listener.found(name, found.sequence.length);
  if (!options.pin || kept.regression) return kept;
  try {
    const { failure } = replayRecord(await replayer(), record);
    if (!failure) throw new InputError("its calls did not fail when they were replayed.");
    const { id, file, isNew } = await pins.pin(record, failure, options.prefix ?? target.prefix);
    kept.regression = id;
    if (isNew) kept.newCase = file;
    workspace.listener.say(isNew ? `Pinned ${name} as ${file}` : `${name} is already ${file}`);
  } catch (error) {
    addError(run, new InputError(`${name} could not be pinned: ${messageOf(error)}`));
  }
  return kept;
}

/** Adds the finding's newest variant to the files that this run wrote for it. */
async function keepVariants({ run, workspace }: FuzzContext, kept: Kept): Promise<void> {
  const { found, record, file, newCase, regression } = kept;
  record.variants = found.variants.map(({ sequence }) => ({ sequence }));
  try {
    if (file) await saveFinding(run.root, record);
    if (newCase) await rewriteCase(run.root, newCase, { ...record, id: regression });
  } catch (error) {
    workspace.listener.warn(`A variant of ${record.name} could not be saved: ${messageOf(error)}`);
  }
}

function reportFinding(
  context: FuzzContext,
  target: PlannedTarget,
  kept: Kept,
  subject: Subject | undefined,
  repeats: boolean,
): Finding {
  const { run } = context;
  const { found, record } = kept;
  const explanation = subject?.explain(found.calls);
  const failure = explanation?.failures.find(({ key }) => key === record.key);
  if (explanation && !failure) {
    // `cupel pin` would take the file for a bug that has been fixed.
    if (kept.file) discardFinding(run.root, kept.file);
    throw new InputError(
      `${record.target} does not repeat: the calls that broke ${record.name} did not break it a second time.\n` +
        "Something in it depends on the clock, on random numbers, or on state that is not rolled back.",
    );
  }
  if (subject && explanation && failure) failure.impact ??= impactOf(subject.chain, explanation.steps);
  const variants = found.variants.flatMap(({ calls, sequence }) => {
    const explained = subject?.explain(calls);
    const same = explained?.failures.find(({ key }) => key === record.key);
    return explained && same ? { sequence, explanation: explained, failure: same } : [];
  });
  const finding = describeFinding(
    run,
    record,
    explanation && { sequence: record.sequence, explanation, failure, variants },
  );
  finding.regression = kept.regression;
  finding.file = kept.file;
  if (repeats) {
    const flags = [
      ...context.flagsFor(target, record.setup.forkBlock),
      "--seed",
      record.seed,
      "--calls",
      String(found.foundAtCall || 1),
    ];
    const { path, profile, variables: settings } = target.setup;
    const assigned = Object.entries({ ...(profile && { FOUNDRY_PROFILE: profile }), ...settings });
    const variables = assigned.map(([name, value]) => `${name}=${value}`);
    run.repeats.set(finding, { variables, command: context.command, path, flags });
    finding.repeat = commandLine([...variables, "cupel", context.command, path, ...flags]);
  }
  return finding;
}

function reportResult(
  { run, options }: FuzzContext,
  entry: TargetReport,
  { subject, result, summary }: FuzzedTarget,
): void {
  const { report } = run;
  const target = entry.name;
  setCounts(entry, { ...result, edges: result.coverage.at(-1)?.edges ?? 0 });
  run.growth.set(target, result.coverage);
  for (const { name, ...counts } of summary.handlers) report.handlers.push({ name, target, ...counts });
  for (const { name, checks, description } of summary.properties) {
    report.properties.push({ name, target, status: checks > 0 ? "held" : "unreached", checks, description });
  }
  // With no budget, every handler would be reported as never called.
  const warnings = options.calls === 0 && result.iterations === 0 ? [] : summary.warnings;
  for (const { message } of warnings) report.warnings.push({ message: withoutRoot(message, run.root), target });
  if (result.staleCalls > 0) {
    const message = `${result.staleCalls} of the starting corpus's calls do not fit the contracts now, and were not replayed.`;
    report.warnings.push({ message, target });
  }
  for (const { name, score, calls, sequence } of result.best) {
    const explanation = subject.explain(calls);
    const value = subject.secrets?.().redact(String(score)) ?? String(score);
    const optimum: Optimum = { name, target, value, sequence: sequenceEntries(sequence, explanation) };
    report.optima.push(optimum);
    run.evidence.set(optimum, { steps: explanation.steps, target });
  }
}

function addReach(report: Report, added: AuditReach): void {
  const { access = [], unreached = [], leads = [] } = report;
  const merged = mergeReach({ access, unreached }, added);
  report.leads = leads;
  report.access = merged.access;
  report.unreached = merged.unreached;
}

async function queueRunner(context: FuzzContext, url: string, plan: Plan, subject: Subject): Promise<BatchRunner> {
  const { queueWait: waitSeconds, signal } = context.options;
  const { openQueue } = await import("../queue/coordinator.ts");
  const say = (message: string): void => context.workspace.listener.say(message);
  return openQueue({
    url,
    plan: { ...plan, fork: subject.chain.forks.pinnedPlan },
    subject,
    waitSeconds,
    say,
    signal,
  }).catch((error) => {
    context.queueFailed = true;
    throw error;
  });
}

/** A handler may fork too, so this is asked again after the search. */
function noteFork({ run, workspace }: FuzzContext, { chain }: Subject): void {
  const { forkBlock } = chain.forks;
  if (forkBlock === undefined || forkBlock === run.report.forkBlock) return;
  workspace.listener.say(`Forked at ${describeBlockChoice(forkBlock)}.`);
  if (!run.report.forkBlock?.includes("=")) run.report.forkBlock = forkBlock;
}

/** What the search started from. */
interface Start {
  /** It resumed a saved corpus, so no command repeats its findings. */
  resumed: boolean;
  corpusCalls: number;
  subject?: Subject;
}

/** Returns the reason if the target is skipped. */
async function search(
  context: FuzzContext,
  target: PlannedTarget,
  entry: TargetReport,
  start: Start,
  kept: Kept[],
): Promise<FuzzedTarget | string> {
  const { run, workspace, options } = context;
  const { listener } = workspace;
  const { plan } = target;
  const { corpus: corpusFolder } = options;
  // A case is tried as `cupel replay` will run it: from its stored form, on a fresh start.
  const replayer = onFirstUse(() => openSubject({ ...plan, replaying: true }));
  let startedAt = 0;
  const { subject, campaign, summary } = await evaluate(plan, {
    seed: seedOf(options, target),
    budget: budgetOf(options, target),
    workers: options.workers,
    shrinkLimit: target.shrinkLimit,
    stopOnFinding: options.failFast ?? target.stopOnFinding,
    signal: options.signal,
    reviews: options.calls !== 0,
    prepare: async (subject) => {
      noteFork(context, subject);
      const own = corpusFolder ? await loadCorpus(corpusFolder, plan.name) : [];
      const brought = await target.startingCorpus?.(subject);
      for (const note of brought?.notes ?? []) listener.say(note);
      const corpus = [...(brought?.sequences ?? []), ...own];
      start.subject = subject;
      start.resumed = own.length > 0;
      start.corpusCalls = corpus.flat().length;
      if (corpus.length > 0) listener.say(`${plan.name}: replaying a corpus of ${counted(corpus.length, "sequence")}`);
      const runner = options.queue ? await queueRunner(context, options.queue, plan, subject) : undefined;
      startedAt = performance.now();
      return { corpus, runner };
    },
    onProgress: (progress) => listener.progressed(progress),
    onBreak: (counts) => setCounts(entry, counts),
    onFinding: async (shrunk, subject) => {
      const refined = subject.refine?.(shrunk.calls, shrunk.failure);
      const found = refined ? { ...shrunk, ...refined, sequence: subject.storeCalls(refined.calls) } : shrunk;
      // Two failures may be refined into one, and the systems of one audit may hold the same flaw.
      if (refined && context.refinedKeys.has(refined.failure.key)) return;
      if (refined) context.refinedKeys.add(refined.failure.key);
      kept.push(await keep(context, target, subject, found, replayer));
    },
    onVariant: (found) => keepVariants(context, kept.find((one) => one.found === found) as Kept),
    onCorpus:
      corpusFolder && options.calls !== 0
        ? (sequences) => saveCorpus(corpusFolder, plan.name, sequences).catch((error) => addError(run, error))
        : undefined,
  });
  if (!subject || !campaign || !summary) return subject?.skipped ?? "";
  noteFork(context, subject);
  const seconds = (performance.now() - startedAt) / 1000;
  listener.finished({ calls: campaign.calls, seconds, cutShort: ["time", "aborted"].includes(campaign.ended) });
  await saveTraces(plan, subject);
  return { subject, result: campaign, summary };
}

/** Whatever goes wrong is an error of this target alone, and what was found before it is still reported. */
export async function fuzzTarget(
  context: FuzzContext,
  target: PlannedTarget,
  entry: TargetReport,
): Promise<FuzzedTarget | undefined> {
  const { run, options } = context;
  const kept: Kept[] = [];
  let fuzzed: FuzzedTarget | undefined;
  let explainer: Subject | undefined;
  const start: Start = { resumed: false, corpusCalls: 0 };
  const attempt = async (step: () => Promise<void> | void): Promise<void> => {
    try {
      await step();
    } catch (error) {
      addError(run, redactedError(start.subject, error), entry.name);
      entry.status = "error";
    }
  };

  await attempt(async () => {
    const searched = await search(context, target, entry, start, kept);
    if (typeof searched === "string") return skip(entry, searched);
    fuzzed = searched;
    const { subject, result } = fuzzed;
    reportResult(context, entry, fuzzed);
    if (target.reach) addReach(run.report, target.reach(fuzzed.summary));
    explainer = subject.keepsOwnState && kept.length > 0 ? await openSubject(target.plan) : subject;
    const cases = run.report.regressions.filter(({ target }) => target === entry.name).map(({ status }) => status);
    if (kept.some(({ isLead }) => !isLead) || cases.includes("failed")) return;
    if (options.calls === 0) {
      // With no budget, replaying is the whole test.
      if (cases.includes("passed") || start.corpusCalls > result.staleCalls) return;
      skip(entry, "--calls 0, and it has no regression case or corpus to replay");
      return;
    }
    if (result.ended === "aborted" && result.calls === 0) {
      skip(entry, "interrupted before its first call");
    } else if (fuzzed.summary.vacuous ?? result.calls === 0) {
      throw new InputError(fuzzed.summary.vacuous ?? `${entry.name} tested nothing: no call was made.`);
    }
  });
  for (const finding of kept) {
    await attempt(() => {
      const reported = reportFinding(context, target, finding, explainer, !start.resumed);
      if (finding.isLead) run.report.leads = [...(run.report.leads ?? []), reported];
      else run.report.findings.push(reported);
    });
  }
  const remarks = kept.length > 0 ? await target.remarksOn?.(kept.map(({ record }) => record)) : [];
  for (const message of remarks ?? []) run.report.warnings.push({ message, target: entry.name });
  return fuzzed;
}
