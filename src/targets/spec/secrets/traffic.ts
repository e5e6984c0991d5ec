/** What anyone can see of a step on the chain: calldata, return data and logs at every depth, and storage. */

import { fromHex } from "../../../chain/index.ts";
import type { Message, Snapshot } from "../../../evm/index.ts";
import type { ChainSystem } from "../onchain/system.ts";
import { keyOf, type Needle } from "./needle.ts";

interface Sighting {
  data: Buffer;
  /** Worded only for a leak. */
  place(): string;
}

export class Traffic {
  readonly #system: ChainSystem;
  #sightings: Sighting[] = [];
  #start: Snapshot;

  constructor(system: ChainSystem) {
    const { chain, evm } = system;
    this.#system = system;
    this.#start = system.evm.state.snapshot();
    const callee = ({ address, input }: Message): string =>
      [chain.nameOf(address), chain.decoder.call(address, input)?.name].filter(Boolean).join(".");
    evm.observe({
      enter: (message) => {
        if (this.isPublic) this.add(message.input, () => `the calldata of ${callee(message)}`);
        return undefined;
      },
      exit: (message, { output }) => {
        if (this.isPublic) this.add(output, () => `the return data of ${callee(message)}`);
        return undefined;
      },
      log: (log) => {
        if (!this.isPublic) return;
        const place = (): string => `the event ${chain.decoder.event(log)?.name ?? `of ${chain.nameOf(log.address)}`}`;
        this.add(Buffer.concat([...log.topics.map(fromHex), log.data]), place);
      },
    });
  }

  /** What a check reads, and what is only tried out, is sent nowhere. */
  get isPublic(): boolean {
    return this.#system.modes.now.phase !== "look" && !this.#system.modes.now.isUnseen;
  }

  begin(): void {
    this.#sightings = [];
    this.#start = this.#system.evm.state.snapshot();
  }

  add(data: Uint8Array, place: () => string): void {
    if (data.length > 0) this.#sightings.push({ data: Buffer.from(data), place });
  }

  /** Each secret that has shown since `begin`, and where. */
  leaks(needles: readonly Needle[]): { needle: Needle; places: string[] }[] {
    const written = this.#system.evm.state
      .changes(this.#start)
      .flatMap((write) => (write.kind === "storage" ? [write.after.toString(16).padStart(64, "0")] : []));
    const stored = Buffer.from(written.join(""), "hex");
    // Nearly always nothing is there, and one search through all of it says so.
    const everything = Buffer.concat([stored, ...this.#sightings.map(({ data }) => data)]);
    return needles.flatMap((needle) => {
      if (!everything.includes(needle.bytes)) return [];
      const seen = this.#sightings.filter(({ data }) => needle.isIn(data)).map(({ place }) => place());
      const places = [...new Set([...seen, ...this.#variablesWith(needle, stored)])];
      return places.length > 0 ? [{ needle, places }] : [];
    });
  }

  /** Only the layout can tell a short secret in a packed slot from a part of a longer number. */
  #variablesWith(needle: Needle, stored: Buffer): string[] {
    if (!stored.includes(needle.bytes)) return [];
    const { storage } = this.#system.chain;
    storage.learn();
    const holders = storage.changes(this.#start).filter(({ after }) => {
      const key = keyOf(after) ?? "";
      return key === needle.key || needle.isIn(Buffer.from(key.length % 2 === 0 ? key : `0${key}`, "hex"));
    });
    const places = holders.map((change) => storage.describe(change)).map((it) => `${it.contract}.${it.variable}`);
    return places.length === 0 && needle.isIn(stored) ? ["storage"] : places.map((place) => `the storage of ${place}`);
  }
}
