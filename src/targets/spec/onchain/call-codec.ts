/**
 * Carries a call into the engine and its answer back. A spec makes dozens of small calls in a step, mostly with values
 * that it has used before, so what the ABI coders made of a value is remembered, word for word.
 */

import type { AbiParameter } from "abitype";
import { coderOf } from "../../../chain/abi/coders.ts";
import { readWord } from "../../../chain/bytes.ts";
import type { Address, Lane } from "../../../evm/index.ts";
import { copyWord, LIMBS, toWords, writeSmall, writeWord } from "../../../support/words.ts";
import type { Method, Route } from "./contracts.ts";

/** Writes one argument, or returns false if the ABI coder must be asked. */
export type WordWriter = (words: Uint32Array, at: number, value: unknown) => boolean;

const MAX_REMEMBERED_WORDS = 4096;
const ANSWER_SLOTS = 4096;
const LONGEST_REMEMBERED_ANSWER = 4 + 4 * 32;

const writers = new Map<string, WordWriter>();

/** Undefined unless every parameter is one word. */
export function wordWritersOf(parameters: readonly AbiParameter[]): WordWriter[] | undefined {
  if (!parameters.every(({ type }) => /^(u?int\d+|bytes\d+|address|bool)$/.test(type))) return undefined;
  return parameters.map(({ type }) => {
    const writer = writers.get(type) ?? (type.includes("int") ? integerWriter(type) : rememberingWriter(type));
    writers.set(type, writer);
    return writer;
  });
}

function integerWriter(type: string): WordWriter {
  const bits = BigInt(type.replace(/\D/g, ""));
  const [min, end] = type.startsWith("u") ? [0n, 1n << bits] : [-(1n << (bits - 1n)), 1n << (bits - 1n)];
  return (words, at, value) => {
    if (typeof value !== "bigint" || value < min || value >= end) return false;
    const small = Number(value);
    if (small >>> 0 === small) writeSmall(words, at, small);
    else writeWord(words, at, value);
    return true;
  };
}

function rememberingWriter(type: string): WordWriter {
  const known = new Map<unknown, Uint32Array>();
  let last: unknown = known;
  let word: Uint32Array | undefined;
  return (words, at, value) => {
    if (value !== last) word = known.get(value);
    last = value;
    if (!word) {
      if (typeof value !== "string" && typeof value !== "boolean") return false;
      if (known.size === MAX_REMEMBERED_WORDS) known.clear();
      word = toWords([readWord(coderOf(type).encode([value]))]);
      known.set(value, word);
    }
    copyWord(word, 0, words, at);
    return true;
  };
}

interface Answer {
  /** The method whose result it is, or the status of the failure. */
  source: unknown;
  limbs: Uint32Array;
  value: unknown;
}

export class CallCodec {
  readonly #lane: Lane;
  readonly #writeSender = rememberingWriter("address");
  readonly #writeTarget = rememberingWriter("address");
  readonly #answers = new Array<Answer | undefined>(ANSWER_SLOTS).fill(undefined);

  constructor(lane: Lane) {
    this.#lane = lane;
  }

  /** Returns the size of the calldata. Throws `AbiValueError`. */
  write(from: Address, { address: to, value = 0n }: Route, method: Method, args: unknown[]): number {
    const lane = this.#lane;
    const { words } = lane;
    this.#writeSender(words, lane.sender, from);
    this.#writeTarget(words, lane.target, to);
    if (value === 0n) writeSmall(words, lane.value, 0);
    else writeWord(words, lane.value, value);
    const values = (method.toAbi?.(args) ?? args) as unknown[];
    const { wordWriters, coder } = method;
    if (wordWriters?.length === values.length) {
      const selectorAt = (lane.inputEnd >> 2) - 1;
      words[selectorAt] = coder.selector;
      let count = 0;
      while (count < values.length && wordWriters[count](words, selectorAt - LIMBS * (count + 1), values[count]))
        count++;
      if (count === values.length) return 4 + 32 * count;
    }
    const data = coder.input.encode(values);
    lane.setInput(data);
    return data.length;
  }

  /** The last call's output as `decode` gives it. What may be shared is remembered. */
  read<Source>(source: Source, salt: number, decode: (source: Source, output: Uint8Array) => unknown): unknown {
    const lane = this.#lane;
    const { words, outputSize } = lane;
    if (outputSize > LONGEST_REMEMBERED_ANSWER || outputSize % 4 !== 0) return decode(source, lane.output());
    const count = outputSize >> 2;
    const start = (lane.outputEnd >> 2) - count;
    let hash = salt;
    for (let limb = 0; limb < count; limb++) hash = Math.imul(hash ^ words[start + limb], 0x9e3779b1) ^ (hash >>> 15);
    const slot = (hash >>> 16) & (ANSWER_SLOTS - 1);
    const known = this.#answers[slot];
    if (known !== undefined && known.source === source && known.limbs.length === count) {
      let limb = 0;
      while (limb < count && known.limbs[limb] === words[start + limb]) limb++;
      if (limb === count) return known.value;
    }
    const value = decode(source, lane.output());
    if (Object.isFrozen(value)) this.#answers[slot] = { source, limbs: words.slice(start, start + count), value };
    return value;
  }
}
