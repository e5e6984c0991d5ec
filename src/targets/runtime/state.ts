/** State that moves back and forth with the search: the chain, and whatever a target or an oracle keeps beside it. */

/** Tracks what a check reads, so that the check need not run again until that changes. */
export interface StateWatch {
  /** It starts true, and errs that way. */
  readonly stale: boolean;
  begin(): void;
  end(): void;
}

export interface Stateful {
  /** Set-up is over: this is the state that `reset` returns to. */
  seal?(): void;
  /** It is called on every step, so it must be cheap. */
  mark(): number;
  rewind(mark: number): void;
  /** Runs `view` in the state at `mark`, then returns to the present. Without it, `view` sees this part's present. */
  viewAt?<Value>(mark: number, view: () => Value): Value;
  /** What `reset` needs to get here from set-up, on any worker. */
  save(): Uint8Array;
  reset(saved?: Uint8Array): void;
  /** A part that checks read must have one, or their cached answers would outlive its changes. */
  watch?(): StateWatch;
}

const LENGTH_BYTES = 4;

/** Several parts, moved as one. */
export class CompositeState implements Stateful {
  readonly #parts: Stateful[] = [];
  /** Each of its marks is one mark of every part. */
  readonly #marks: number[] = [];
  #size = 0;

  /** Only during set-up. */
  add<Part extends Stateful>(part: Part): Part {
    this.#parts.push(part);
    return part;
  }

  seal(): void {
    for (const part of this.#parts) part.seal?.();
  }

  mark(): number {
    const mark = this.#size;
    for (const part of this.#parts) this.#marks[this.#size++] = part.mark();
    return mark;
  }

  /** Ends a mark and all later ones, and keeps the state. */
  release(mark: number): void {
    this.#size = mark;
  }

  rewind(mark: number): void {
    this.#size = mark;
    for (const part of this.#parts) part.rewind(this.#marks[this.#size++]);
  }

  /** Runs something, and then undoes whatever it changed. */
  undoing<Value>(run: () => Value): Value {
    const before = this.mark();
    try {
      return run();
    } finally {
      this.rewind(before);
      this.release(before);
    }
  }

  viewAt<Value>(mark: number, view: () => Value): Value {
    const from = (index: number): Value => {
      if (index === this.#parts.length) return view();
      const part = this.#parts[index];
      return part.viewAt ? part.viewAt(this.#marks[mark + index], () => from(index + 1)) : from(index + 1);
    };
    return from(0);
  }

  /** The bytes of each part follow their length. Most targets have only the chain, whose bytes are not copied. */
  save(): Uint8Array {
    if (this.#parts.length === 1) return this.#parts[0].save();
    const pieces = this.#parts.flatMap((part) => {
      const bytes = part.save();
      return [new Uint8Array(Uint32Array.of(bytes.length).buffer), bytes];
    });
    return new Uint8Array(Buffer.concat(pieces));
  }

  reset(saved?: Uint8Array): void {
    this.#size = 0;
    if (saved === undefined || this.#parts.length === 1) {
      for (const part of this.#parts) part.reset(saved);
      return;
    }
    const view = new DataView(saved.buffer, saved.byteOffset, saved.length);
    let end = 0;
    for (const part of this.#parts) {
      const start = end + LENGTH_BYTES;
      end = start + view.getUint32(end, true);
      part.reset(saved.subarray(start, end));
    }
  }

  /** It covers the parts that have been added so far. */
  watch(): StateWatch {
    const watches = this.#parts.flatMap((part) => part.watch?.() ?? []);
    if (watches.length === 1) return watches[0];
    return {
      get stale(): boolean {
        for (const watch of watches) if (watch.stale) return true;
        return false;
      },
      begin(): void {
        for (const watch of watches) watch.begin();
      },
      end(): void {
        for (const watch of watches) watch.end();
      },
    };
  }
}
