/** Hands out batches, and merges their results in order, whatever order they come back in. Keeps budgets exact. */

import {
  type Batch,
  type BatchResult,
  type CorpusUpdate,
  firstMissingUpdate,
  type RawFinding,
  type RawVariant,
} from "../search/batch.ts";
import type { Corpus } from "../search/corpus/corpus.ts";
import { addCounters, noCounters } from "../search/counters.ts";
import { Schedule } from "./schedule.ts";
import type { CampaignOptions, CampaignResult } from "./types.ts";

export interface Ticket {
  /** The batch has its limits as they were when it was handed out. */
  batch: Batch;
  readonly endsRound: boolean;
  taken: boolean;
  result?: BatchResult;
}

const MAX_COVERAGE_POINTS = 400;

/** Dropped steps cost no budget, so a target that drops nearly all of them would never spend its own. */
const MAX_DROPPED_PER_CALL = 1000;
const CALLS_OF_GRACE = 50;

export class BatchMerger {
  calls = 0;
  iterations = 0;
  ended: CampaignResult["ended"] | undefined;
  /** Their calls are counted from the start of the run. */
  readonly findings: RawFinding[] = [];
  readonly variants: RawVariant[] = [];
  readonly counters = noCounters();
  coverage: CampaignResult["coverage"] = [];
  private readonly corpus: Corpus;
  private readonly options: CampaignOptions;
  private readonly publish: (update: CorpusUpdate, oldestNeeded: number) => void;
  private readonly schedule: Schedule;
  private readonly tickets: Ticket[] = [];
  private dropped = 0;
  private updates: CorpusUpdate[] = [];

  constructor(corpus: Corpus, options: CampaignOptions, publish: BatchMerger["publish"]) {
    this.corpus = corpus;
    this.options = options;
    this.publish = publish;
    this.schedule = new Schedule(options.seed);
  }

  /** Takes in what set-up and the starting corpus showed, and opens the first two rounds. */
  open(start: BatchResult): void {
    for (const finding of this.corpus.merge(start)) this.findings.push({ ...finding, iteration: 0, call: 0 });
    this.variants.push(...this.corpus.mergeVariants(start));
    this.noteProgress();
    if (this.ended) return;
    this.openRound();
    this.openRound();
  }

  /** The updates that take a worker at version `have` to the batch's version. */
  updatesFor(have: number, batch: Batch): CorpusUpdate[] {
    const first = firstMissingUpdate(have, batch);
    return this.updates.filter(({ version }) => version >= first && version <= batch.version);
  }

  take(): Ticket | undefined {
    const { calls = Number.POSITIVE_INFINITY, iterations = Number.POSITIVE_INFINITY } = this.options.budget;
    const ticket = this.ended ? undefined : this.tickets.find(({ taken }) => !taken);
    if (ticket === undefined || ticket.batch.firstIteration >= iterations) return undefined;
    ticket.taken = true;
    ticket.batch = {
      ...ticket.batch,
      iterations: Math.min(ticket.batch.iterations, iterations - ticket.batch.firstIteration),
      callLimit: calls - this.calls,
    };
    return ticket;
  }

  /** `interruption` says why the batch was stopped, if it may have been. */
  deliver(ticket: Ticket, result: BatchResult, interruption?: "time" | "aborted"): void {
    // What an interrupted batch did is a prefix of the stream only if all before it are in.
    if (result.cut && interruption && ticket !== this.tickets[0]) return;
    ticket.result = result;
    while (!this.ended && this.tickets[0].result) {
      const next = this.tickets[0];
      const merged = next.result as BatchResult;
      const left = (this.options.budget.calls ?? Number.POSITIVE_INFINITY) - this.calls;
      const made = merged.calls - merged.dropped;
      // A batch with just enough calls may have gone on with dropped steps, where the right limit would have ended it.
      if (made > left || (made === left && merged.dropped > 0 && next.batch.callLimit !== left)) {
        // The batch started before its share of the budget was known, so it runs again.
        next.result = undefined;
        next.taken = false;
        return;
      }
      this.merge(merged);
      if (merged.cut) this.ended ??= interruption ?? "no actions";
      if (this.ended) return;
      this.tickets.shift();
      if (next.endsRound) this.openRound();
    }
  }

  private merge(result: BatchResult): void {
    for (const finding of this.corpus.merge(result))
      this.findings.push({ ...finding, call: this.calls + finding.call });
    this.variants.push(...this.corpus.mergeVariants(result));
    this.corpus.scheduler.add(result);
    this.calls += result.calls - result.dropped;
    this.iterations += result.iterations;
    this.dropped += result.dropped;
    addCounters(this.counters, result.counters);
    this.noteProgress();
  }

  private noteProgress(): void {
    const { budget, stopOnFinding } = this.options;
    const edges = this.corpus.edgeCount;
    if (edges !== this.coverage.at(-1)?.edges) this.coverage.push({ calls: this.calls, edges });
    if (this.coverage.length > MAX_COVERAGE_POINTS) this.coverage = this.coverage.filter((_, index) => index % 2 === 0);
    if (this.calls === budget.calls || this.iterations === budget.iterations) this.ended = "budget";
    else if (stopOnFinding && this.findings.some(({ failure }) => !failure.isLead)) this.ended = "finding";
    else if (this.dropped > MAX_DROPPED_PER_CALL * (this.calls + CALLS_OF_GRACE)) this.ended = "no actions";
  }

  private openRound(): void {
    const update = this.corpus.nextUpdate();
    const batches = this.schedule.nextRound(update, this.corpus.scheduler);
    for (const batch of batches) this.tickets.push({ batch, endsRound: batch === batches.at(-1), taken: false });
    const oldestNeeded = this.tickets[0].batch.base;
    this.updates = [...this.updates.filter(({ version }) => version >= oldestNeeded), update];
    this.publish(update, oldestNeeded);
  }
}
