import type { AbiEvent, AbiParameter } from "abitype";
import type { Address, Evm, EvmOptions, Log, Message, Outcome, Reply, Snapshot } from "../evm/index.ts";
import type { Artifact, Build } from "../project/build.ts";
import type { FunctionCoder } from "./abi/coders.ts";
import type { CheatOptions, OutsideAnswers } from "./cheatcodes/options.ts";
import type { FileCoverage } from "./coverage/types.ts";
import type { StorageValue, VariableChange } from "./storage/types.ts";
import type { CallTrace, SourcePlace, StateChange } from "./trace.ts";

export { AbiValueError } from "./abi/buffers.ts";
export { componentsOf, elementOf } from "./abi/codecs.ts";
export * from "./abi/coders.ts";
export * from "./bytes.ts";
export * from "./cheatcodes/options.ts";
export * from "./coverage/types.ts";
export * from "./storage/types.ts";
export * from "./trace.ts";

export declare const CHEATCODE_ADDRESS: Address;
export declare const CONSOLE_ADDRESS: Address;
export declare const CREATE2_FACTORY: Address;
/** Holds the cheatcodes' lasting state. */
export declare const STASH_ADDRESS: Address;
/** The first four bytes of the outputs `FOUNDRY::ASSUME` and `FOUNDRY::SKIP<reason>` are the same: "FOUN". */
export declare const REJECTION_SELECTOR: number;
export declare function isAssumeRejection(output: Uint8Array): boolean;
/** The reason given to `vm.skip`, perhaps empty; undefined for any other output. */
export declare function skipReason(output: Uint8Array): string | undefined;

export interface Decoded {
  name: string;
  signature: string;
  inputs: readonly AbiParameter[];
  args: unknown[];
}

export declare class Decoder {
  /** The contract at the address is asked first, then the whole build. Undefined when nothing fits. */
  call(to: Address, data: Uint8Array): (Decoded & { coder: FunctionCoder }) | undefined;
  event(log: Log): (Decoded & { item: AbiEvent }) | undefined;
  /** `Error`, `Panic`, `CheatcodeError` or a custom error. */
  error(output: Uint8Array): Decoded | undefined;
  /** `Vault.deposit(5, alice)`. */
  describeCall(to: Address, data: Uint8Array): string;
  describeEvent(log: Log): string;
  /** `Error("too low")`, `Panic(0x11): arithmetic overflow or underflow`, `Unauthorized(alice)`, `out of gas`. */
  describeFailure(result: Pick<Reply, "status" | "output">): string;
  /** With addresses by name, enums by member and strings quoted. */
  describeValue(value: unknown, parameter: AbiParameter): string;
}

export declare class StorageNames {
  /**
   * Net storage changes between two positions, one for each value that differs; packed values come apart and a long
   * string is one. Mapping keys need `evm.record({ preimages: true })`; proxies other than ERC-1967, beacons and
   * clones need `frames: true` or `useLayout`. Only the last transaction's are read: call `learn` after earlier ones.
   */
  changes(from: Snapshot, to?: Snapshot): VariableChange[];
  /** The values in a slot; empty when no layout explains it. */
  locate(address: Address, slot: bigint): readonly StorageValue[];
  /** Reads a variable, private or not, by mapping keys, indices and field names (`"length"` for an array's). */
  read(address: Address, variable: string, ...path: unknown[]): unknown;
  /** The names of the variables at an address, through proxies. */
  variables(address: Address): string[];
  useLayout(address: Address, artifact: Artifact): void;
  learn(): void;
  /** Drops all that was learned. Call it for each batch. */
  forget(): void;
  /** `balances[alice]`, `5`, `4`. */
  describe(change: VariableChange): StateChange;
}

/** Thrown by a cheatcode to revert with `CheatcodeError(message)`. */
export declare class CheatError extends Error {}
/** Thrown by a cheatcode to revert with exactly these bytes. */
export declare class CheatRevert extends Error {
  constructor(output: Uint8Array);
}
export interface CheatCall {
  chain: Chain;
  /** The call to the cheatcode address: `depth` is one more than that of the frame that made it. */
  message: Message;
}
/** Returns the result, or an array when the signature has several. */
export type CheatHandler = (call: CheatCall, ...args: never[]) => unknown;

export declare class Cheatcodes {
  /** Adds or replaces one, as in `define("activeFork() returns (uint256)", () => 0n)`. */
  define(signature: string, handler: CheatHandler): void;
  /** Calls to unknown cheatcodes, and to `ffi` without the flag, since the last time: counts by name or selector. */
  drainUnsupported(): Record<string, number>;
  /** The message of the failed `vm.assert*` that made this revert data, whatever its custom text. */
  failedAssertion(output: Uint8Array): string | undefined;
  /** DSTest's flag, set by `fail()` or under `failedAssert: "flag"`. */
  readonly failedFlag: boolean;
  /** The message of the last `vm.assert*` that failed. */
  readonly lastFailure: string | undefined;
  readonly outside: { readonly answers: OutsideAnswers };
}

export interface ChainOptions {
  /** The fork defaults to the build's EVM version where that is one of the engine's. */
  evm?: EvmOptions;
  cheats?: CheatOptions;
  /** Addresses for libraries, by `Name` or `path:Name`. One that has no code there yet is deployed there. */
  libraries?: Record<string, Address>;
}

export interface DeployRequest {
  from: Address;
  /** Values, or bytes that are already encoded. */
  args?: readonly unknown[] | Uint8Array;
  value?: bigint;
  gas?: number | bigint;
  at?: Address;
  salt?: bigint;
  origin?: Address;
}

export interface Traced<T> {
  value: T;
  /** One for each transaction that `run` made. */
  calls: CallTrace[];
  /** Storage and ether balances. */
  changes: StateChange[];
  /** Where the last transaction that failed did so, in the project's own code if that took part. */
  place?: SourcePlace;
  /** `console.log` lines, in order. */
  console: string[];
}

export declare class CoverageRecorder {
  /** Stops recording. Covers the project's own sources. */
  finish(): FileCoverage[];
}

/** An engine with cheatcodes, `console.log` and the CREATE2 factory, that knows a build. */
export declare class Chain {
  constructor(build: Build, options?: ChainOptions);
  readonly evm: Evm;
  readonly build: Build;
  readonly cheats: Cheatcodes;
  readonly decoder: Decoder;
  readonly storage: StorageNames;

  /** By `Name` or `path:Name`. Throws `InputError` when it is unknown or ambiguous. */
  artifact(name: string): Artifact;
  /** Linked. Deploys the libraries that it needs, without touching the nonce of any of the user's accounts. */
  creationCode(artifact: Artifact): Uint8Array;
  runtimeCode(artifact: Artifact): Uint8Array;
  /** Throws `InputError` with the decoded reason and source line when the constructor fails. */
  deploy(artifact: Artifact, request: DeployRequest): Address;
  tryDeploy(artifact: Artifact, request: DeployRequest): Outcome;
  identify(address: Address): Artifact | undefined;
  /** What an ERC-1967, beacon or clone proxy delegates to. */
  implementationOf(address: Address): Address | undefined;

  /** Labels are part of the state, so they roll back with it. */
  label(address: Address, name: string): void;
  labelOf(address: Address): string | undefined;
  /** Its label, else its contract's name, else the address. */
  nameOf(address: Address): string;

  /** Call it once set-up is over, and take the set-up snapshot from it. `vm.label` is then ignored unless traced. */
  finishSetUp(): Snapshot;
  /** Use this in place of `evm.state.applyDelta`: it also arms the mocks that the delta holds. */
  applyDelta(delta: Uint8Array): void;

  /** Runs transactions, by `evm.call`, `evm.create` or the lane, and explains them. Slow. */
  trace<T>(run: () => T): Traced<T>;
  /** The same `place` alone, several times faster. */
  locateFailure(run: () => unknown): SourcePlace | undefined;
  /** Records every transaction from now on. Blockers need comparisons recorded (`probe`). */
  recordCoverage(): CoverageRecorder;
}
