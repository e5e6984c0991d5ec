import { asBuffer } from "../../support/bytes.ts";
import type { Precompile } from "./precompile.ts";

const GENERATION_BYTES = 4 << 20;
/** Roughly what V8 spends on a map entry, a string and a typed array. */
const ENTRY_OVERHEAD = 256;

type Results = Map<string, Uint8Array | null>;

/**
 * Recent results by input: a fuzzer checks the same signature or proof thousands of times.
 * When the young generation fills up, it replaces the old one, so whatever is still in use survives.
 */
export class ResultCache {
  #young: Results = new Map();
  #old: Results = new Map();
  #youngBytes = 0;

  run(address: number, precompile: Precompile, input: Uint8Array): Uint8Array | undefined {
    const key = `${address}:${asBuffer(input).toString("latin1")}`;
    let output = this.#young.get(key);
    if (output === undefined) {
      output = this.#old.get(key);
      if (output === undefined) output = precompile.run(input) ?? null;
      this.#keep(key, output);
    }
    return output ?? undefined;
  }

  #keep(key: string, output: Uint8Array | null): void {
    this.#youngBytes += key.length + (output?.length ?? 0) + ENTRY_OVERHEAD;
    if (this.#youngBytes <= GENERATION_BYTES) {
      this.#young.set(key, output);
      return;
    }
    this.#old = this.#young;
    this.#young = new Map();
    this.#youngBytes = 0;
  }
}
