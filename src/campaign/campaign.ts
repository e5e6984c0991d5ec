/**
 * Runs one target's search from start to end. This thread merges results, shrinks findings and, unless a queue takes
 * them, runs batches too. Its subject does one of those things at a time.
 */

import type { RawFinding, RawVariant } from "../search/batch.ts";
import { Corpus } from "../search/corpus/corpus.ts";
import { Step, unpack } from "../search/sequence.ts";
import { shrink } from "../search/shrink/shrinker.ts";
import { BatchWorker } from "../search/worker.ts";
import { InputError } from "../support/errors.ts";
import type { StoredCall } from "../targets/subject.ts";
import { BatchMerger, type Ticket } from "./batch-merger.ts";
import type { BatchRunner } from "./runner.ts";
import { restoreCorpus } from "./starting-corpus.ts";
import { ThreadRunner } from "./threads.ts";
import type { BestScore, CampaignFinding, CampaignOptions, CampaignResult } from "./types.ts";
import { shrinkVariant } from "./variants.ts";

const THREAD_DELAY_MS = 100;
const TICK_MS = 50;
const PROGRESS_MS = 100;
const SAVE_MS = 30_000;
/** A corpus file keeps this many sequences that no longer fit. The oldest are last in it, and are dropped first. */
const MAX_UNFIT_SEQUENCES = 5000;

export async function runCampaign(options: CampaignOptions): Promise<CampaignResult> {
  const { threads } = options;
  const helpers = threads && threads.count > 1 ? threads : undefined;
  const runner =
    options.runner ?? (helpers && new ThreadRunner(helpers.plan, helpers.count - 1, { delay: THREAD_DELAY_MS }));
  return new Campaign(options, runner, options.runner === undefined).run();
}

class Campaign {
  private readonly options: CampaignOptions;
  private readonly runner: BatchRunner | undefined;
  private readonly searchesHere: boolean;
  private readonly corpus: Corpus;
  private readonly merger: BatchMerger;
  private readonly findings: CampaignFinding[] = [];
  /** How many of the merger's findings have been shrunk. Two of them may turn out to be one. */
  private shrunk = 0;
  private shrunkVariants = 0;
  private started = performance.now();
  private lastProgress = 0;
  private nextSave = 0;
  private unfit: StoredCall[][] = [];
  private outstanding = 0;
  private failed: { error: unknown } | undefined;
  private wake: () => void = () => {};

  constructor(options: CampaignOptions, runner: BatchRunner | undefined, searchesHere: boolean) {
    this.options = options;
    this.runner = runner;
    this.searchesHere = searchesHere;
    this.corpus = new Corpus(options.subject, options.knownFailures ?? []);
    this.merger = new BatchMerger(this.corpus, options, (update, oldestNeeded) =>
      runner?.publish(update, oldestNeeded),
    );
  }

  async run(): Promise<CampaignResult> {
    const { options, merger, corpus } = this;
    const ticker = setInterval(() => this.tick(), TICK_MS);
    let start = { staleCalls: 0, whole: false };
    try {
      const worker = new BatchWorker(options.subject);
      const { sequences, unfit, staleCalls } = restoreCorpus(options.subject, options.corpus ?? []);
      this.unfit = unfit;
      merger.open(await worker.admit(sequences, () => options.signal?.aborted === true));
      start = { staleCalls, whole: !options.signal?.aborted };
      this.started = performance.now();
      this.nextSave = this.started + SAVE_MS;
      await this.search(worker);
    } catch (error) {
      if (error instanceof InputError && start.whole) await this.salvage();
      throw error;
    } finally {
      merger.ended ??= "aborted";
      clearInterval(ticker);
      await this.runner?.close();
    }
    await this.reportFindings();
    // Saving a corpus that was only partly loaded would lose the rest.
    if (start.whole) await this.saveCorpus();
    const { calls, iterations, ended } = merger;
    return {
      calls,
      iterations,
      ended,
      counters: merger.counters,
      findings: this.findings,
      best: await this.bestScores(),
      coverage: [...merger.coverage.filter((point) => point.calls < calls), { calls, edges: corpus.edgeCount }],
      corpus: () => corpus.evidence().map(unpack),
      staleCalls: start.staleCalls,
    };
  }

  /** The error that ended the search is the one to report, even if the target can no longer store its calls. */
  private async salvage(): Promise<void> {
    const { calls, iterations } = this.merger;
    this.options.onBreak?.({ calls, iterations, edges: this.corpus.edgeCount });
    await this.saveCorpus().catch(() => {});
  }

  private async search(worker: BatchWorker): Promise<void> {
    const { merger } = this;
    const stopped = (): boolean => merger.ended !== undefined || this.interruption() !== undefined;
    for (;;) {
      if (this.failed) throw this.failed.error;
      merger.ended ??= this.interruption();
      if (merger.ended) return;
      const hasNews = this.shrunk < merger.findings.length || this.shrunkVariants < merger.variants.length;
      if (hasNews || performance.now() > this.nextSave) {
        this.dispatch();
        await this.reportFindings();
        if (performance.now() > this.nextSave) await this.saveCorpus();
        worker.disturb();
        continue;
      }
      const ticket = this.searchesHere ? merger.take() : undefined;
      this.dispatch();
      if (ticket === undefined) {
        await new Promise<void>((resolve) => {
          this.wake = resolve;
        });
        continue;
      }
      for (const update of merger.updatesFor(worker.version, ticket.batch)) worker.apply(update);
      const result = await worker.run(ticket.batch, stopped);
      merger.deliver(ticket, result, this.interruption());
    }
  }

  private interruption(): "time" | "aborted" | undefined {
    const { signal, budget } = this.options;
    if (signal?.aborted) return "aborted";
    return budget.seconds !== undefined && performance.now() - this.started >= 1000 * budget.seconds
      ? "time"
      : undefined;
  }

  private dispatch(): void {
    while (this.runner && !this.failed && this.outstanding < this.runner.capacity) {
      const ticket = this.merger.take();
      if (ticket === undefined) return;
      void this.runElsewhere(this.runner, ticket);
    }
  }

  private async runElsewhere(runner: BatchRunner, ticket: Ticket): Promise<void> {
    this.outstanding++;
    try {
      this.merger.deliver(ticket, await runner.run(ticket.batch));
    } catch (error) {
      this.failed ??= { error };
    }
    this.outstanding--;
    this.dispatch();
    this.wake();
  }

  private tick(): void {
    this.dispatch();
    this.wake();
    const now = performance.now();
    if (now - this.lastProgress < PROGRESS_MS) return;
    this.lastProgress = now;
    const { calls, iterations } = this.merger;
    const seconds = (now - this.started) / 1000;
    this.options.onProgress?.({ calls, iterations, seconds, edges: this.corpus.edgeCount });
  }

  private async reportFindings(): Promise<void> {
    const { findings, variants } = this.merger;
    // More may be merged meanwhile, and a variant's finding is always shrunk before it.
    while (this.shrunk < findings.length || this.shrunkVariants < variants.length) {
      if (this.shrunk < findings.length) await this.reportFinding(findings[this.shrunk++]);
      else await this.reportVariant(variants[this.shrunkVariants++]);
    }
  }

  private async reportFinding(raw: RawFinding): Promise<void> {
    const finding = await this.shrinkFinding(raw);
    const { key } = finding.failure;
    if (this.options.knownFailures?.includes(key) || this.findings.some(({ failure }) => failure.key === key)) return;
    this.findings.push(finding);
    await this.options.onFinding?.(finding);
  }

  private async reportVariant(raw: RawVariant): Promise<void> {
    const { subject, stopOnFinding, signal, onVariant } = this.options;
    const finding = this.findings.find(({ failure }) => failure.key === raw.key);
    // A target that refines its findings tells them apart by itself, under keys that the search does not know.
    if (finding === undefined || stopOnFinding || signal?.aborted || subject.refine) return;
    const known = [finding, ...finding.variants].map(({ calls }) =>
      calls.map((call) => Step.from(subject.actions, call)),
    );
    const muted = [...this.failuresBefore(raw.key), raw.key];
    const steps = await shrinkVariant(subject, raw, known, { ...this.shrinkLimits(), muted });
    if (steps === undefined) return;
    const variant = { calls: [...steps], sequence: subject.storeCalls(steps) };
    finding.variants.push(variant);
    await onVariant?.(finding, variant);
  }

  /** A shrinker mutes only these, since which later failures are known depends on the budget and on timing. */
  private failuresBefore(key: string): string[] {
    const { knownFailures } = this.corpus;
    return knownFailures.slice(0, Math.max(0, knownFailures.indexOf(key)));
  }

  private async shrinkFinding({ failure, calls, atEnd, iteration, call }: RawFinding): Promise<CampaignFinding> {
    const { subject } = this.options;
    const original = unpack(calls);
    let wanted = failure.key;
    const { steps, evidence } = await shrink(subject, original, {
      ...this.shrinkLimits(),
      atEnd,
      muted: this.failuresBefore(failure.key).filter((key) => key !== failure.plainKey),
      evidenceIn: ({ failures }) => {
        const same = failures.find(({ key }) => key === wanted || key === failure.plainKey);
        wanted = same?.key ?? wanted;
        return same && { key: same.key, name: same.name, message: same.message };
      },
    });
    return {
      failure: evidence ?? failure,
      iteration,
      foundAtCall: call,
      calls: [...steps],
      sequence: subject.storeCalls(steps),
      variants: [],
    };
  }

  private async bestScores(): Promise<BestScore[]> {
    const { subject } = this.options;
    const scores: BestScore[] = [];
    for (const [index, best] of this.corpus.best.entries()) {
      if (best === undefined) continue;
      let score = best.score;
      const { steps } = await shrink(subject, unpack(best.calls), {
        ...this.shrinkLimits(),
        atEnd: false,
        muted: this.corpus.knownFailures,
        evidenceIn: (result) => {
          const reached = result.scores?.[index];
          if (reached === undefined || reached < score) return undefined;
          score = reached;
          return true;
        },
      });
      scores.push({ name: subject.objectives[index], score, calls: [...steps], sequence: subject.storeCalls(steps) });
    }
    return scores;
  }

  private shrinkLimits(): { maxCandidates: number; stopped(): boolean } {
    const { shrinkLimit = Number.POSITIVE_INFINITY, signal } = this.options;
    return { maxCandidates: shrinkLimit, stopped: () => signal?.aborted === true };
  }

  private async saveCorpus(): Promise<void> {
    const { subject, onCorpus } = this.options;
    const began = performance.now();
    if (onCorpus) {
      const live = this.corpus.sequences().map((packed) => subject.storeCalls(unpack(packed)));
      const unfit = new Map(this.unfit.map((sequence) => [JSON.stringify(sequence), sequence]));
      await onCorpus([...live, ...[...unfit.values()].slice(0, MAX_UNFIT_SEQUENCES)]);
    }
    const now = performance.now();
    this.nextSave = now + Math.max(SAVE_MS, 50 * (now - began));
  }
}
