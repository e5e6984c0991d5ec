/** The sequence that the target has run so far, which follows the target's state back and forth. */

import { LIMBS } from "../support/words.ts";
import type { CorpusEntry } from "./batch.ts";
import { NO_CALLS, type Packed, pack, Step } from "./sequence.ts";
import type { Target } from "./target.ts";
import { Waits } from "./waits.ts";

const NO_KEYS: readonly string[] = [];

interface Mark {
  state: number;
  length: number;
  idleCalls: number;
  failed: readonly string[];
  rarest: number;
}

export class CurrentSequence {
  /** The kept state from which the sequence goes on, if any. */
  origin: CorpusEntry | undefined;
  /** The first `length` steps are those since `origin` that changed the state. A reverted last step follows them. */
  readonly path: Step[] = [];
  length = 0;
  protected readonly target: Target;
  protected readonly waits: Waits;
  /** These two are as in a `CorpusEntry`. */
  protected failed = NO_KEYS;
  protected rarest = -1;
  /** The idle calls that long waits since `origin` stand for. */
  private idleCalls = 0;
  private readonly scratch: Step[] = [];
  /** The objects are reused, so that a mark allocates nothing. */
  private readonly marks: Mark[] = [];
  private markCount = 0;

  constructor(target: Target) {
    this.target = target;
    this.waits = new Waits(target.actions);
  }

  /** How many more calls the sequence may have. */
  get room(): number {
    return Math.max(0, this.target.sequenceLength - this.length - this.idleCalls - (this.origin?.span ?? 0));
  }

  /** The calls of the sequence so far, from set-up. */
  protected get sequenceLength(): number {
    return this.length + (this.origin?.length ?? 0);
  }

  /** Goes to the state after an entry, or after set-up. */
  start(entry: CorpusEntry | undefined): void {
    if (this.markCount > 0 && entry === this.origin) this.rewind(0);
    else {
      this.target.reset(entry?.state);
      this.origin = entry;
      this.length = this.idleCalls = this.markCount = 0;
      this.failed = entry?.failed ?? NO_KEYS;
      this.rarest = entry?.rarest ?? -1;
      this.mark();
    }
  }

  /** Puts the target in the state after set-up, whatever else has moved it. */
  protected resetTarget(): void {
    this.markCount = 0;
    this.target.reset();
  }

  mark(): number {
    this.marks[this.markCount] ??= { state: 0, length: 0, idleCalls: 0, failed: NO_KEYS, rarest: -1 };
    const mark = this.marks[this.markCount];
    mark.state = this.target.mark();
    mark.length = this.length;
    mark.idleCalls = this.idleCalls;
    mark.failed = this.failed;
    mark.rarest = this.rarest;
    return this.markCount++;
  }

  rewind(mark: number): void {
    const { state, length, idleCalls, failed, rarest } = this.marks[mark];
    this.target.rewind(state);
    this.length = length;
    this.idleCalls = idleCalls;
    this.failed = failed;
    this.rarest = rarest;
    this.markCount = mark + 1;
  }

  /** A step to write the next call into. It stays as it is while it is on the path. */
  nextScratch(): Step {
    while (this.scratch.length <= this.length) this.scratch.push(new Step(0, new Uint32Array(8 * LIMBS), 0));
    return this.scratch[this.length];
  }

  /** The sequence so far, from set-up. */
  packed(): Packed {
    return pack(this.origin?.calls ?? NO_CALLS, this.path, this.length);
  }

  /** Returns the step with no longer a wait than there is room for, and takes that room. */
  protected makeRoomFor(wanted: Step): Step {
    const idleCalls = this.waits.idleCallsIn(wanted);
    if (idleCalls + this.idleCalls === 0) return wanted;
    const step = idleCalls < this.room ? wanted : this.waits.within(wanted, this.room);
    this.idleCalls += this.waits.idleCallsIn(step);
    return step;
  }
}
