/** Revert data that is a message to the fuzzer rather than a failure. */

import { fromText, selectorOf, toText } from "./bytes.ts";

export const ASSUME_OUTPUT: Uint8Array = fromText("FOUNDRY::ASSUME");
export const SKIP_PREFIX = "FOUNDRY::SKIP";
/** The first four bytes of both. */
export const REJECTION_SELECTOR: number = selectorOf(ASSUME_OUTPUT);

export function isAssumeRejection(output: Uint8Array): boolean {
  return output.length === ASSUME_OUTPUT.length && ASSUME_OUTPUT.every((byte, index) => output[index] === byte);
}

/** The reason given to `vm.skip`, perhaps empty; undefined for any other output. */
export function skipReason(output: Uint8Array): string | undefined {
  const text = selectorOf(output) === REJECTION_SELECTOR ? toText(output) : "";
  return text.startsWith(SKIP_PREFIX) ? text.slice(SKIP_PREFIX.length) : undefined;
}
