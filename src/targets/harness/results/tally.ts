/** Counts what calls did, in typed arrays, and hands the counts over by name. */

import { Verdict } from "../../../search/target.ts";
import type { Reason } from "../failures/reasons.ts";

export const OUTCOMES = ["successes", "reverts", "skips"] as const;
const OUTCOME_OF: Record<Verdict, number> = {
  [Verdict.Success]: 0,
  [Verdict.Revert]: 1,
  [Verdict.OutOfGas]: 1,
  [Verdict.Skip]: 2,
};

/** Calls that failed an assertion, and calls in which a panic was caught. */
const REMARKS = ["failed", "caught"] as const;
export type Remark = (typeof REMARKS)[number];

export const counterNames = {
  outcome: (action: number, sender: number, outcome: (typeof OUTCOMES)[number]): string =>
    `${action} ${outcome} ${sender}`,
  remark: (action: number, remark: Remark): string => `${action} ${remark}`,
  reason: (action: number, reason: string): string => `${action} reason ${reason}`,
  check: (key: string): string => `check ${key}`,
  cheatcode: (name: string): string => `cheatcode ${name}`,
};

export class Tally {
  private readonly senders: number;
  /** For each action: the outcomes of each sender, then the remarks. */
  private readonly counts: Float64Array;
  private readonly stride: number;
  private readonly isUsed: Uint8Array;
  private readonly reasons: Map<Reason, { count: number }>[];

  constructor(actions: number, senders: number) {
    this.senders = senders;
    this.stride = senders * OUTCOMES.length + REMARKS.length;
    this.counts = new Float64Array(actions * this.stride);
    this.isUsed = new Uint8Array(actions);
    this.reasons = Array.from({ length: actions }, () => new Map());
  }

  call(action: number, sender: number, verdict: Verdict): void {
    this.isUsed[action] = 1;
    this.counts[action * this.stride + sender * OUTCOMES.length + OUTCOME_OF[verdict]]++;
  }

  revert(action: number, reason: Reason): void {
    const entry = this.reasons[action].get(reason);
    if (entry) entry.count++;
    else this.reasons[action].set(reason, { count: 1 });
  }

  remark(action: number, remark: Remark): void {
    this.counts[action * this.stride + this.senders * OUTCOMES.length + REMARKS.indexOf(remark)]++;
  }

  drain(): Record<string, number> {
    const counters: Record<string, number> = {};
    const add = (name: string, count: number): void => {
      counters[name] = (counters[name] ?? 0) + count;
    };
    for (let action = 0; action < this.isUsed.length; action++) {
      if (!this.isUsed[action]) continue;
      const row = this.counts.subarray(action * this.stride, (action + 1) * this.stride);
      for (let index = 0; index < row.length; index++) {
        if (row[index] === 0) continue;
        const sender = Math.floor(index / OUTCOMES.length);
        const kind = index % OUTCOMES.length;
        add(
          sender < this.senders
            ? counterNames.outcome(action, sender, OUTCOMES[kind])
            : counterNames.remark(action, REMARKS[kind]),
          row[index],
        );
      }
      for (const [{ name }, { count }] of this.reasons[action]) add(counterNames.reason(action, name), count);
      row.fill(0);
      this.reasons[action].clear();
    }
    this.isUsed.fill(0);
    return counters;
  }
}
