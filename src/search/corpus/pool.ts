/** The kept states. The pool is bounded: what has been tried most and has given least makes way. */

import type { CorpusEntry } from "../batch.ts";
import { POOL, UNBLOCK } from "../tuning.ts";

const ENTRY_OVERHEAD = 1500;

interface Member {
  entry: CorpusEntry;
  /** What the state is worth before any try. */
  promise: number;
  picks: number;
  children: number;
  shortened: boolean;
}

export class EntryPool {
  private readonly members = new Map<number, Member>();
  private added: CorpusEntry[] = [];
  private nextId = 0;

  entries(): CorpusEntry[] {
    return Array.from(this.members.values(), ({ entry }) => entry);
  }

  add(found: CorpusEntry, promise: number): void {
    const parent = this.members.get(found.parent);
    if (parent) parent.children++;
    this.insert({ entry: found, promise, picks: 0, children: 0, shortened: false });
  }

  /** Puts a shorter way to the same features in the place of its parent. */
  replace(shorter: CorpusEntry): void {
    const member = this.members.get(shorter.parent);
    if (member === undefined) return;
    this.members.delete(shorter.parent);
    this.insert({ ...member, entry: { ...shorter, features: member.entry.features }, picks: 0, shortened: true });
  }

  count(picked: readonly number[], shortened: readonly number[]): void {
    for (const id of picked) {
      const member = this.members.get(id);
      if (member) member.picks++;
    }
    for (const id of shortened) {
      const member = this.members.get(id);
      if (member) member.shortened = true;
    }
  }

  /** Evicts what does not fit, and returns the surviving entries that were added since the last time. */
  settle(): CorpusEntry[] {
    let bytes = 0;
    for (const { entry } of this.members.values()) bytes += sizeOf(entry);
    if (this.members.size > POOL.maxEntries || bytes > POOL.maxBytes) {
      for (const { entry } of [...this.members.values()].sort((a, b) => merit(a) - merit(b))) {
        if (this.members.size <= POOL.maxEntries && bytes <= POOL.maxBytes) break;
        this.members.delete(entry.id);
        bytes -= sizeOf(entry);
      }
    }
    const added = this.added.filter(({ id }) => this.members.has(id));
    this.added = [];
    return added;
  }

  /** The weights for extending, in the order of `entries`. */
  weights(rarityOf: (action: number) => number): number[] {
    return Array.from(this.members.values(), (member) =>
      member.entry.state === undefined ? 0 : worth(member) * rarityOf(member.entry.rarest),
    );
  }

  /**
   * The weights for unblocking, in the order of `entries`. Of one action's reverted calls the deepest count most, and an
   * action that is always refused at once, as by a check of the caller, counts little.
   */
  blockedWeights(usualGas: number): number[] {
    const actions = new Map<number, { deepest: number; count: number }>();
    for (const { entry } of this.members.values()) {
      if (entry.succeeded) continue;
      const { deepest = 1, count = 0 } = actions.get(entry.last[0]) ?? {};
      actions.set(entry.last[0], { deepest: Math.max(deepest, entry.cost), count: count + 1 });
    }
    return Array.from(this.members.values(), ({ entry, promise, picks }) => {
      const action = entry.succeeded ? undefined : actions.get(entry.last[0]);
      if (action === undefined) return 0;
      const relative = entry.cost / action.deepest;
      const depth = relative * relative * relative * Math.min(1, entry.cost / usualGas);
      return (promise * depth) / ((2 + picks) * Math.sqrt((2 + picks) * action.count));
    });
  }

  /** Drops the reverted calls of the actions that have come to work. */
  dropUnblocked(isBlocked: (action: number) => boolean): void {
    for (const [id, { entry }] of this.members)
      if (!entry.succeeded && !isBlocked(entry.last[0])) this.members.delete(id);
  }

  longerThan(length: number): number[] {
    const long = [...this.members.values()].filter(
      ({ entry, shortened }) => !shortened && entry.length > (entry.succeeded ? length : UNBLOCK.maxUnshortened),
    );
    return long.map(({ entry }) => entry.id);
  }

  private insert(member: Member): void {
    member.entry = { ...member.entry, id: this.nextId++ };
    this.members.set(member.entry.id, member);
    this.added.push(member.entry);
  }
}

function worth({ promise, picks, children }: Member): number {
  return (promise * Math.sqrt(1 + Math.min(children, POOL.maxCountedChildren))) / (2 + picks);
}

/** A rare state outlasts newcomers, even though it has been tried more. */
function merit(member: Member): number {
  return worth(member) * Math.sqrt(2 + member.picks);
}

export function sizeOf({ calls, state }: CorpusEntry): number {
  return ENTRY_OVERHEAD + calls.byteLength + (state?.byteLength ?? 0);
}
