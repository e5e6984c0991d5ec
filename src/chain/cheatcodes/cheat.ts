/** What a cheatcode is made of. */

import type { Address, Evm, Message, Observer, Shortcut, Snapshot } from "../../evm/index.ts";
import type { Artifact, Build } from "../../project/build.ts";
import type { Accounts } from "../accounts.ts";
import type { Decoder } from "../decoder.ts";
import type { Stash } from "../stash.ts";
import type { StorageNames } from "../storage/names.ts";
import type { CheatOptions, CheatRules } from "./options.ts";
import type { Outside } from "./outside.ts";

export { CheatError, CheatRevert, ensure, unmet } from "./errors.ts";

/** What cheatcodes, traces and coverage see of a `Chain`. */
export interface CheatChain {
  readonly evm: Evm;
  readonly build: Build;
  readonly stash: Stash;
  readonly accounts: Accounts;
  readonly decoder: Decoder;
  readonly storage: StorageNames;
  readonly cheats: CheatServices;
  readonly genesis: Snapshot;
  readonly setUp: Snapshot | undefined;
  artifact(name: string): Artifact;
  creationCode(artifact: Artifact): Uint8Array;
  runtimeCode(artifact: Artifact): Uint8Array;
  identify(address: Address): Artifact | undefined;
  label(address: Address, name: string): void;
  labelOf(address: Address): string | undefined;
  nameOf(address: Address): string;
}

export type PartClass<Part> = new (chain: CheatChain) => Part;

/** What `Cheatcodes` does for each cheatcode. */
export interface CheatServices {
  readonly options: CheatOptions;
  readonly rules: CheatRules;
  readonly seed: bigint;
  readonly outside: Outside;
  /** DSTest's flag, set by `fail()` or under `failedAssert: "flag"`. */
  failedFlag: boolean;
  /** Fails an assertion in the way that the rules ask for. */
  fail(message: string): void;
  /** Has the run warn that a call asked for something that is not available. */
  noteUnsupported(name: string): void;
  /** Whether a source has this name after a dot. Cheatcodes that slow every call are prepared for only then. */
  mentions(name: string): boolean;
  /** The chain's one object of this class. Whatever can differ between sequences belongs in the stash, not in it. */
  part<Part>(Class: PartClass<Part>): Part;
  /** The observer of this class for the rest of the transaction, made now if there is none. */
  arm<Watcher extends Observer>(Class: PartClass<Watcher>): Watcher;
  armed<Watcher extends Observer>(Class: PartClass<Watcher>): Watcher | undefined;
  disarm(Class: PartClass<Observer>): void;
  /** Has a part observe this and later transactions, or no longer. It must be one of `LASTING_OBSERVERS`. */
  keep(Class: PartClass<Observer>, isWanted?: boolean): void;
  /** Hides nested requests from expectations and recordings. */
  unobserved<Value>(run: () => Value): Value;
  /** Every cheatcode and console call is a frame of its own while this runs. */
  withoutShortcuts<Value>(run: () => Value): Value;
}

export interface CheatCall {
  chain: CheatChain;
  /** The call to the cheatcode address: `depth` is one more than that of the frame that made it. */
  message: Message;
}

/** Gets the decoded arguments. Returns the result, or an array when the signature has several. */
export type CheatHandler = (call: CheatCall, ...args: never[]) => unknown;

/**
 * Gets its arguments as raw words. Returns one word, a string, true for no result, or false to leave the call to the form.
 */
export type WordHandler = (word: (index: number) => bigint, chain: CheatChain) => bigint | string | boolean;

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

export function doNothing(): void {}
