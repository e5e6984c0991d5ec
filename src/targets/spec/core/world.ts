/** The model, the system and any other state, moved as one. */

import type { Stateful, Watch } from "./system.ts";

export class World implements Stateful {
  private readonly parts: Stateful[];
  /** Each of the world's marks is one mark of every part. */
  private readonly marks: number[] = [];
  private size = 0;

  constructor(...parts: Stateful[]) {
    this.parts = parts;
  }

  /** Only during set-up. */
  add(part: Stateful): void {
    this.parts.push(part);
  }

  seal(): void {
    for (const part of this.parts) part.seal();
  }

  mark(): number {
    const mark = this.size;
    for (const part of this.parts) this.marks[this.size++] = part.mark();
    return mark;
  }

  /** Ends a mark and all later ones, and keeps the state. */
  release(mark: number): void {
    this.size = mark;
  }

  rewind(mark: number): void {
    this.size = mark;
    for (const part of this.parts) part.rewind(this.marks[this.size++]);
  }

  viewAt<Value>(mark: number, view: () => Value): Value {
    const from = (index: number): Value =>
      index === this.parts.length ? view() : this.parts[index].viewAt(this.marks[mark + index], () => from(index + 1));
    return from(0);
  }

  /** Each part's bytes, behind their length. */
  save(): Uint8Array {
    const pieces = this.parts.flatMap((part) => {
      const bytes = part.save();
      return [new Uint8Array(Uint32Array.of(bytes.length).buffer), bytes];
    });
    return new Uint8Array(Buffer.concat(pieces));
  }

  reset(saved?: Uint8Array): void {
    this.size = 0;
    const view = saved && new DataView(saved.buffer, saved.byteOffset, saved.length);
    let end = 0;
    for (const part of this.parts) {
      const start = end + 4;
      end = start + (view?.getUint32(end, true) ?? 0);
      part.reset(saved?.subarray(start, end));
    }
  }

  watch(): Watch {
    const watches = this.parts.map((part) => part.watch());
    return {
      get stale(): boolean {
        return watches.some((watch) => watch.stale);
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
