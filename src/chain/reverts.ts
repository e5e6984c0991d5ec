/** The one classifier of how a call failed. */

import { type Reply, Status } from "../evm/index.ts";
import { textArgument } from "./abi/buffers.ts";
import { CHEAT_ERROR_SELECTOR, ERROR_SELECTOR, PANIC_SELECTOR } from "./abi/coders.ts";
import { equalBytes, fromText, readWord, selectorOf, toText } from "./bytes.ts";

/** Revert data that is a message to the fuzzer rather than a failure. */
export const ASSUME_OUTPUT: Uint8Array = fromText("FOUNDRY::ASSUME");
export const SKIP_PREFIX = "FOUNDRY::SKIP";
/** The first four bytes of both. */
export const REJECTION_SELECTOR: number = selectorOf(ASSUME_OUTPUT);
export const ASSERTION_PANIC = 1;

const PANIC_BYTES = 36;
/** A selector, an offset and a length. */
const EMPTY_TEXT_BYTES = 68;

export type ClassifiedRevert =
  /** By `vm.assume`. */
  | { kind: "rejected" }
  /** By `vm.skip`, `Error(string)` or `CheatcodeError(string)`. */
  | { kind: "skipped" | "error" | "cheatcode"; text: string }
  /** `INVALID`, which Solidity before 0.8 uses for it, has the code of a failed assertion. */
  | { kind: "panic"; code: number }
  /** The engine ended the frame, and there is no data. */
  | { kind: "out of gas" | "halted" }
  /** A revert with no data, and one with any other. */
  | { kind: "empty" | "custom" };

/** Of a call that did not succeed. */
export function classifyRevert({ status, output }: Pick<Reply, "status" | "output">): ClassifiedRevert {
  if (status === Status.Invalid) return { kind: "panic", code: ASSERTION_PANIC };
  if (status === Status.OutOfGas) return { kind: "out of gas" };
  if (status > Status.OutOfGas) return { kind: "halted" };
  if (output.length === 0) return { kind: "empty" };
  const selector = selectorOf(output);
  if (selector === PANIC_SELECTOR && output.length === PANIC_BYTES) {
    return { kind: "panic", code: Number(readWord(output, 4)) };
  }
  if ((selector === ERROR_SELECTOR || selector === CHEAT_ERROR_SELECTOR) && output.length >= EMPTY_TEXT_BYTES) {
    const text = toText(textArgument(output.subarray(4), 0));
    return { kind: selector === ERROR_SELECTOR ? "error" : "cheatcode", text };
  }
  if (isAssumeRejection(output)) return { kind: "rejected" };
  const text = skipReason(output);
  return text === undefined ? { kind: "custom" } : { kind: "skipped", text };
}

/** As in `Panic(0x11)`. */
export function panicName(code: number): string {
  return `Panic(0x${code.toString(16).padStart(2, "0")})`;
}

export function isAssumeRejection(output: Uint8Array): boolean {
  return equalBytes(output, ASSUME_OUTPUT);
}

/** The reason given to `vm.skip`, perhaps empty; undefined for any other output. */
export function skipReason(output: Uint8Array): string | undefined {
  const text = selectorOf(output) === REJECTION_SELECTOR ? toText(output) : "";
  return text.startsWith(SKIP_PREFIX) ? text.slice(SKIP_PREFIX.length) : undefined;
}
