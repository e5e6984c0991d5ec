/** Why the last transaction did not succeed. Each distinct reason is decoded once. */

import {
  CHEAT_ERROR_SELECTOR,
  type Chain,
  classifyRevert,
  ERROR_SELECTOR,
  functionCoder,
  PANIC_SELECTOR,
  toHex,
} from "../../../chain/index.ts";
import type { Status } from "../../../evm/index.ts";
import type { HarnessRules } from "../dialects.ts";
import { type Labels, mix } from "./labels.ts";

export const CLAMP_FAIL = functionCoder("ClampFail(string)").selector;
const ASSERTION_TEXT = "assertion failed";

/** The selector, an offset and a length. */
const TEXT_START = 68;
const MAX_TEXT_BYTES = 1024;
const MAX_NAME_LENGTH = 120;
const MAX_REMEMBERED = 4096;

export interface Reason {
  /** Without the values of any one hit. */
  name: string;
  hash: number;
  kind: "skip" | "panic" | "assertion" | "other";
  /** The code of a panic; `INVALID` has that of a failed assertion. Otherwise -1. */
  panic: number;
}

export class Reasons {
  readonly #chain: Chain;
  readonly #rules: HarnessRules;
  readonly #labels: Labels;
  readonly #known = new Map<number, Reason>();
  readonly #text = new Uint8Array(MAX_TEXT_BYTES);

  constructor(chain: Chain, rules: HarnessRules, labels: Labels) {
    this.#chain = chain;
    this.#rules = rules;
    this.#labels = labels;
  }

  read(status: Status): Reason {
    const { lane } = this.#chain.evm;
    const { outputSelector: selector, outputSize: size } = lane;
    const hasText = (selector === ERROR_SELECTOR || selector === CHEAT_ERROR_SELECTOR) && size >= TEXT_START;
    let detail = 0;
    if (hasText) detail = this.#readText(size);
    else if (selector === PANIC_SELECTOR && size === 36) detail = lane.bytes[lane.outputEnd - 36];
    else if (size < 4) detail = size;
    const hash = mix(mix(status + 1, selector), detail);
    // The same text is a failed assertion only if a cheatcode made it.
    const key = hasText && lane.calledHost ? mix(hash, 1) : hash;
    let reason = this.#known.get(key);
    if (reason === undefined) {
      if (this.#known.size >= MAX_REMEMBERED) this.#known.clear();
      reason = { hash, ...this.#decode(status) };
      this.#known.set(key, reason);
    }
    return reason;
  }

  #readText(size: number): number {
    const { bytes, outputEnd } = this.#chain.evm.lane;
    const first = outputEnd - 1 - TEXT_START;
    const length = Math.min(bytes[first + 1] | (bytes[first + 2] << 8), size - TEXT_START, MAX_TEXT_BYTES);
    for (let index = 0; index < length; index++) this.#text[index] = bytes[first - index];
    return this.#labels.read(this.#text, length);
  }

  #decode(status: Status): Omit<Reason, "hash"> {
    const chain = this.#chain;
    const rules = this.#rules;
    const { lane } = chain.evm;
    const output = lane.output();
    const revert = classifyRevert({ status, output });
    if (revert.kind === "error" || revert.kind === "cheatcode") {
      const text = this.#labels.text();
      const isAssertion =
        (lane.calledHost && chain.cheats.failedAssertion(output) !== undefined) ||
        (rules.targets === "listed" ? text.includes(ASSERTION_TEXT) : text.startsWith(ASSERTION_TEXT));
      const name = `${revert.kind === "error" ? "Error" : "CheatcodeError"}(${JSON.stringify(text.slice(0, MAX_NAME_LENGTH))})`;
      return { name, kind: isAssertion ? "assertion" : "other", panic: -1 };
    }
    if (revert.kind === "rejected" || revert.kind === "skipped" || lane.outputSelector === CLAMP_FAIL) {
      return { name: "skipped", kind: "skip", panic: -1 };
    }
    if (revert.kind !== "custom") {
      const name = chain.decoder.describeFailure({ status, output });
      return revert.kind === "panic" ? { name, kind: "panic", panic: revert.code } : { name, kind: "other", panic: -1 };
    }
    const unknown = output.length < 4 ? `${output.length} bytes of revert data` : `error ${toHex(output, 0, 4)}`;
    return { name: chain.decoder.error(output)?.name ?? unknown, kind: "other", panic: -1 };
  }
}
