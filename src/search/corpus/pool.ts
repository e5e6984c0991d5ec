/** The kept states. The pool is bounded: what has been tried most and has given least makes way. */

import type { Entry } from "../batch.ts";

const MOST_ENTRIES = 2048;
const MOST_BYTES = 24 * 2 ** 20;
const ENTRY_OVERHEAD = 1500;

interface Member {
  entry: Entry;
  /** What it is worth before any try. */
  promise: number;
  picks: number;
  children: number;
  shortened: boolean;
}

export class Pool {
  private readonly members = new Map<number, Member>();
  private added: Entry[] = [];
  private nextId = 0;

  get size(): number {
    return this.members.size;
  }

  entries(): Entry[] {
    return Array.from(this.members.values(), ({ entry }) => entry);
  }

  add(found: Entry, promise: number): void {
    const parent = this.members.get(found.parent);
    if (parent) parent.children++;
    this.insert({ entry: found, promise, picks: 0, children: 0, shortened: false });
  }

  /** Puts a shorter way to the same features in the place of its parent. */
  replace(shorter: Entry): void {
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
  settle(): Entry[] {
    let bytes = 0;
    for (const { entry } of this.members.values()) bytes += sizeOf(entry);
    if (this.members.size > MOST_ENTRIES || bytes > MOST_BYTES) {
      for (const { entry } of [...this.members.values()].sort((a, b) => merit(a) - merit(b))) {
        if (this.members.size <= MOST_ENTRIES && bytes <= MOST_BYTES) break;
        this.members.delete(entry.id);
        bytes -= sizeOf(entry);
      }
    }
    const added = this.added.filter(({ id }) => this.members.has(id));
    this.added = [];
    return added;
  }

  /** In the order of `entries`. */
  weights(): number[] {
    return Array.from(this.members.values(), (member) => (member.entry.state === undefined ? 0 : worth(member)));
  }

  longerThan(length: number): number[] {
    const long = [...this.members.values()].filter(({ entry, shortened }) => !shortened && entry.length > length);
    return long.map(({ entry }) => entry.id);
  }

  private insert(member: Member): void {
    member.entry = { ...member.entry, id: this.nextId++ };
    this.members.set(member.entry.id, member);
    this.added.push(member.entry);
  }
}

function worth({ promise, picks, children }: Member): number {
  return (promise * Math.sqrt(1 + Math.min(children, 8))) / (2 + picks);
}

/** A rare state outlasts newcomers, even though it has been tried more. */
function merit(member: Member): number {
  return worth(member) * Math.sqrt(2 + member.picks);
}

export function sizeOf({ calls, state }: Entry): number {
  return ENTRY_OVERHEAD + calls.byteLength + (state?.byteLength ?? 0);
}
