/** A list of texts that grows with a sequence, and shrinks when the search goes back. */

import type { Stateful, StateWatch } from "../../runtime/state.ts";
import { versionWatch } from "./version-watch.ts";

export class Journal implements Stateful {
  readonly entries: string[] = [];
  /** Changes whenever `entries` does. */
  version = 0;
  /** Whoever reads the state that the entries stand for counts that here. */
  reads = 0;
  #setUpLength = 0;

  add(entry: string): void {
    this.entries.push(entry);
    this.version++;
  }

  seal(): void {
    this.#setUpLength = this.entries.length;
  }

  mark(): number {
    return this.entries.length;
  }

  rewind(mark: number): void {
    if (this.entries.length <= mark) return;
    this.entries.length = mark;
    this.version++;
  }

  viewAt<Value>(mark: number, view: () => Value): Value {
    const later = this.entries.slice(mark);
    this.rewind(mark);
    try {
      return view();
    } finally {
      for (const entry of later) this.add(entry);
    }
  }

  save(): Uint8Array {
    return Buffer.from(JSON.stringify(this.entries.slice(this.#setUpLength)));
  }

  reset(saved?: Uint8Array): void {
    this.rewind(this.#setUpLength);
    if (saved) for (const entry of JSON.parse(new TextDecoder().decode(saved))) this.add(entry);
  }

  watch(): StateWatch {
    return versionWatch(this);
  }
}
