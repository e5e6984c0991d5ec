/** What a cheatcode is made of. */

import { type Message, type Reply, type Shortcut, Status } from "../../evm/index.ts";
import { encodeCheatError } from "../abi/coders.ts";
import type { Chain } from "../chain.ts";

/** Thrown by a cheatcode to revert with `CheatcodeError(message)`. */
export class CheatError extends Error {}

/** Thrown by a cheatcode to revert with exactly these bytes. */
export class CheatRevert {
  readonly output: Uint8Array;

  constructor(output: Uint8Array) {
    this.output = output;
  }
}

export interface CheatCall {
  chain: Chain;
  /** The call to the cheatcode address: `depth` is one more than that of the frame that made it. */
  message: Message;
}

/** Gets the decoded arguments. Returns the result, or an array when the signature has several. */
export type CheatHandler = (call: CheatCall, ...args: never[]) => unknown;

/** Gets its arguments as raw words. Returns one word, true for no result, or false to leave the call to the form. */
export type WordHandler = (word: (index: number) => bigint, chain: Chain) => bigint | boolean;

/** Cheatcodes that share a row of the reference. */
export interface Family {
  about: string;
  /** By signature, as in `load(address account, bytes32 slot) returns (bytes32)`. */
  forms: Record<string, CheatHandler>;
  /** What the engine does for a form by itself, by canonical signature. */
  shortcuts?: Record<string, Shortcut>;
  /** The common case of a form without the ABI coder, by canonical signature. */
  direct?: Record<string, WordHandler>;
  /** Its results follow from the arguments alone, so they may be remembered. */
  pure?: boolean;
  /** Stands for the forms in the reference, where there are too many to list. */
  summary?: string;
}

export function canonical(signature: string): string {
  return signature
    .replace(/ returns .*/, "")
    .replace(/(?<!,) \w+(?=[,)])/g, "")
    .replaceAll(" ", "");
}

/** One form for each signature. */
export function sameFor(signatures: readonly string[], handler: CheatHandler): Family["forms"] {
  return Object.fromEntries(signatures.map((signature) => [signature, handler]));
}

/** The same, for a handler that takes its arguments by the names that the signatures give them. */
export function byName<Args>(
  signatures: readonly string[],
  handler: (call: CheatCall, args: Args) => unknown,
): Family["forms"] {
  const form = (signature: string): [string, CheatHandler] => {
    const names = signature.replace(/ returns .*/, "").match(/(?<= )\w+(?=[,)])/g) ?? [];
    return [
      signature,
      (call, ...values) => handler(call, Object.fromEntries(names.map((name, index) => [name, values[index]])) as Args),
    ];
  };
  return Object.fromEntries(signatures.map(form));
}

export function ensure(condition: boolean, message: string): asserts condition {
  if (!condition) throw new CheatError(message);
}

export function doNothing(): void {}

/** What the caller is told when an expectation is not met. */
export function unmet(message: string): Reply {
  return { status: Status.Revert, output: encodeCheatError(message) };
}
