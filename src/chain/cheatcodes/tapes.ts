/** What a recording took in earlier transactions. It lies in the stash, so it rolls back and travels with the state. */

import type { Hex, Message, Observer } from "../../evm/index.ts";
import { sourceIndexOf } from "../../project/source-map.ts";
import { coderOf } from "../abi/coders.ts";
import { fromHex, toHex } from "../bytes.ts";
import type { CheatChain, PartClass } from "./cheat.ts";

export interface RecordingKind<Item> {
  name: string;
  /** The ABI type of an item. */
  type: string;
  /** The names of the cheatcode that starts it, and of those that read it. */
  starter: string;
  readers: readonly string[];
  /** Collects the items of one transaction. */
  Recorder: PartClass<Observer & { readonly items: readonly Item[] }>;
}

/** Whether some function reads a recording that it has not started itself. */
function isReadLater({ build }: CheatChain, { starter, readers }: RecordingKind<unknown>): boolean {
  const reading = new RegExp(`[."'](?:${readers.join("|")})\\s*\\(`);
  const starting = new RegExp(`[."']${starter}\\s*\\(`);
  return Object.entries(build.sources).some(
    ([path, source]) =>
      reading.test(source) &&
      sourceIndexOf(build, path).functions.some(({ start, end }) => {
        const text = source.slice(start, end);
        return reading.test(text) && !starting.test(text.slice(0, text.search(reading)));
      }),
  );
}

/**
 * A recording goes on in later transactions until it is stopped, as under forge. That slows every call, and most
 * recordings are read right where they are started and never stopped. So it lasts only where the sources need that.
 */
export abstract class CheatRecording<Item> implements Observer {
  readonly #chain: CheatChain;
  readonly #kind: RecordingKind<Item>;
  readonly lasts: boolean;

  constructor(chain: CheatChain, kind: RecordingKind<Item>) {
    this.#chain = chain;
    this.#kind = kind;
    this.lasts = isReadLater(chain, kind);
  }

  get isOn(): boolean {
    return this.#chain.cheats.armed(this.#kind.Recorder) !== undefined;
  }

  /** Forgets what was recorded before. */
  start(): void {
    this.discard();
    this.#chain.cheats.arm(this.#kind.Recorder);
    this.#setLasting(true);
  }

  /** What was recorded stays. */
  stop(): void {
    this.#save();
    this.#chain.cheats.disarm(this.#kind.Recorder);
    this.#setLasting(false);
  }

  discard(): void {
    const { cheats, stash } = this.#chain;
    cheats.disarm(this.#kind.Recorder);
    if (stash.word(this.#key("length")) !== 0n) stash.setWord(this.#key("length"), 0n);
    this.#setLasting(false);
  }

  read(): Item[] {
    const { cheats, stash } = this.#chain;
    const earlier = Array.from({ length: Number(stash.word(this.#key("length"))) }, (_, index) => {
      const [items] = coderOf(`${this.#kind.type}[]`).decode(fromHex(stash.get<Hex>(this.#key(index)) ?? ""));
      return items as Item[];
    });
    return [...earlier.flat(), ...(cheats.armed(this.#kind.Recorder)?.items ?? [])];
  }

  enter({ depth }: Message): undefined {
    const { cheats, stash } = this.#chain;
    if (depth > 0 || stash.word(this.#key("on")) === 0n) return;
    cheats.disarm(this.#kind.Recorder);
    cheats.arm(this.#kind.Recorder);
  }

  exit({ depth }: Message): undefined {
    if (depth === 0 && this.#chain.stash.word(this.#key("on")) !== 0n) this.#save();
  }

  #key(field: string | number): string {
    return `${this.#kind.name} ${field}`;
  }

  #setLasting(isOn: boolean): void {
    const { cheats, stash } = this.#chain;
    if (!this.lasts || stash.word(this.#key("on")) === BigInt(isOn)) return;
    stash.setWord(this.#key("on"), BigInt(isOn));
    cheats.keep(this.constructor as PartClass<Observer>, isOn);
  }

  #save(): void {
    const { cheats, stash } = this.#chain;
    const items = cheats.armed(this.#kind.Recorder)?.items ?? [];
    if (items.length === 0) return;
    const length = stash.word(this.#key("length"));
    stash.set(this.#key(Number(length)), toHex(coderOf(`${this.#kind.type}[]`).encode([items])));
    stash.setWord(this.#key("length"), length + 1n);
  }
}
