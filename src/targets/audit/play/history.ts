/** What has happened since set-up. It moves back and forth with the chain, so that any part of it can be played again. */

import { deserialize, serialize } from "node:v8";
import type { Stateful } from "../../runtime/state.ts";
import type { Move } from "./moves.ts";

export type Event =
  /** Always the first. `world` is an index into the system's worlds. */
  | { kind: "start"; world: number }
  /** The scenario's next honest turn. */
  | { kind: "turn" }
  | { kind: "wait"; seconds: bigint }
  /**
   * `result` is the first word that it returned. With `isDelegated`, a contract ran the outsider's code as its own. With
   * `isExit`, it is one of the calls by which the outsider took out all that it could.
   */
  | { kind: "move"; move: Move; result?: bigint; isDelegated?: boolean; isExit?: boolean };

export class History implements Stateful {
  readonly events: Event[] = [];
  /** The pool's states are restored thousands of times each. */
  readonly #decoded = new WeakMap<ArrayBufferLike, Map<number, Event[]>>();

  mark(): number {
    return this.events.length;
  }

  rewind(mark: number): void {
    if (this.events.length > mark) this.events.length = mark;
  }

  save(): Uint8Array {
    return serialize(this.events);
  }

  reset(saved?: Uint8Array): void {
    this.events.length = 0;
    if (!saved) return;
    const inBuffer = this.#decoded.get(saved.buffer) ?? new Map<number, Event[]>();
    this.#decoded.set(saved.buffer, inBuffer);
    const events = inBuffer.get(saved.byteOffset) ?? (deserialize(saved) as Event[]);
    inBuffer.set(saved.byteOffset, events);
    this.events.push(...events);
  }
}
