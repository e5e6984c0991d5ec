/** The engine's vocabulary. */

import type { Hardfork } from "./hardforks.ts";

export type Hex = `0x${string}`;
/** Twenty bytes. The engine accepts any case and always answers in lower case. */
export type Address = Hex;

/** How a frame ended. Every status from `OutOfGas` upward consumes all of the frame's gas. */
export const Status = {
  Success: 0,
  Revert: 1,
  OutOfGas: 2,
  /** The designated `INVALID` opcode, 0xfe, which old Solidity uses for a failed `assert`. */
  Invalid: 3,
  UndefinedOpcode: 4,
  /** A bad jump, stack bounds, a write in a static call, a failed creation or precompile. */
  Fault: 5,
} as const;
export type Status = (typeof Status)[keyof typeof Status];

/** Block and transaction values. They are journalled like storage. Before Paris, `prevrandao` is the difficulty.
 * `partition` is the id, below 2^63, of the partition in which addresses are looked up: see `State.enablePartitions`. */
export type EnvironmentKey =
  | "coinbase"
  | "timestamp"
  | "number"
  | "prevrandao"
  | "gasLimit"
  | "chainId"
  | "baseFee"
  | "blobBaseFee"
  | "gasPrice"
  | "partition";

/** Answers for state that the engine has not seen yet. What it throws leaves `Evm.call` unchanged. */
export interface StateSource {
  account(address: Address): { balance: bigint; nonce: bigint; code: Uint8Array };
  storage(address: Address, slot: bigint): bigint;
}

export interface EvmOptions {
  /** Default: Osaka. */
  hardfork?: Hardfork;
  /** Whether each CALL and CREATE of a transaction's own frame runs as a transaction, as Foundry's `isolate` has it. */
  isolate?: boolean;
  /** Default `auto`: interpret cold code and compile hot code. No result depends on it. */
  tier?: "auto" | "interpreter" | "compiled";
  /** The longest runtime code; creation code may be twice that. Default: no limit. */
  codeSizeLimit?: number;
  /** Whether an address that only has storage blocks a creation, as on mainnet. Default: no. */
  storageBlocksCreation?: boolean;
}

interface Request {
  from: Address;
  value?: bigint;
  /** Gas for execution; no intrinsic cost is taken from it. */
  gas: number | bigint;
  /** Default: `from`, or for a nested request the running transaction's origin. */
  origin?: Address;
  accessList?: readonly { address: Address; slots: readonly bigint[] }[];
  /** For a nested request: its own warm set and transient storage, as if it were a transaction. */
  isolated?: boolean;
}

export interface CallRequest extends Request {
  to: Address;
  data: Uint8Array;
  static?: boolean;
}

export interface CreateRequest extends Request {
  code: Uint8Array;
  /** Forces the new address. Otherwise it follows from `salt` or the creator's nonce. */
  at?: Address;
  salt?: bigint;
}

export interface Outcome {
  status: Status;
  output: Uint8Array;
  gasUsed: number;
  /** The refund counter, before any cap. */
  gasRefund: number;
  /** Set by a creation that succeeded. */
  created?: Address;
}

export interface Log {
  address: Address;
  topics: Hex[];
  data: Uint8Array;
  /** Its frame, or one above it, did not succeed. */
  reverted: boolean;
}

export type FrameKind = "call" | "callcode" | "delegatecall" | "staticcall" | "create" | "create2";

/** A call or creation as it begins, after any prank has been applied. */
export interface Message {
  readonly kind: FrameKind;
  /** 0 for the transaction itself. */
  readonly depth: number;
  readonly caller: Address;
  /** Whose storage is used. */
  readonly address: Address;
  /** Whose code runs. */
  readonly codeAddress: Address;
  readonly value: bigint;
  /** Calldata, or creation code. */
  readonly input: Uint8Array;
  readonly gas: number;
  readonly isStatic: boolean;
  /** Of a CREATE2, as an observer's `enter` sees it. */
  readonly salt?: bigint;
}

/** A finished frame. `Evm.frames` lists them in order of entry. */
export interface Frame extends Message {
  /** The index of the calling frame, or -1. */
  readonly parent: number;
  /** The first four bytes of `input` as a number; 0 when it is shorter. */
  readonly selector: number;
  readonly status: Status;
  /** This frame, or one above it, did not succeed. */
  readonly reverted: boolean;
  readonly output: Uint8Array;
  readonly gasUsed: number;
  /** Journal positions before its value moved and after it ended. Meaningless when `reverted`. */
  readonly before: Snapshot;
  readonly after: Snapshot;
  /** Its logs, children included, are `logs.slice(firstLog, endLog)`. */
  readonly firstLog: number;
  readonly endLog: number;
}

/** A position in the journal. */
export type Snapshot = number;

/** An account's `partition` is left out for partition 0. */
export type Write =
  | { kind: "storage"; address: Address; partition?: bigint; slot: bigint; before: bigint; after: bigint }
  | { kind: "balance" | "nonce"; address: Address; partition?: bigint; before: bigint; after: bigint }
  | { kind: "code"; address: Address; partition?: bigint; before: Uint8Array; after: Uint8Array }
  | { kind: "environment"; key: EnvironmentKey; before: bigint; after: bigint };

/** The running frame, just before an instruction. It is valid only during the hook. */
export interface InstructionView {
  readonly opcode: number;
  readonly depth: number;
  /** Whose storage is used. */
  readonly address: Address;
  /** In bytes, as MSIZE gives it. */
  readonly memorySize: number;
  /** The word at this distance from the top; 0 if the stack is shorter. */
  stack(depth: number): bigint;
  memory(offset: number, size: number): Uint8Array;
}

export interface Reply {
  status: Status;
  output: Uint8Array;
  /** Default 0. More than the frame has is out of gas. */
  gasUsed?: number;
}

/** A contract written in TypeScript. It may read and write state and make nested requests. */
export type HostContract = (message: Message) => Reply;

/**
 * Reads its calldata in place, back to front, and writes its output likewise below `RETURN_END`. Returns the size of
 * the output, or -1 to leave the call to the ordinary host contract.
 */
export type RawHostContract = (inputEnd: number, inputSize: number) => number;

/**
 * What the engine does for a selector of a host contract without leaving WebAssembly.
 * When the condition does not hold or the calldata is short, the host contract is called after all.
 */
export type Shortcut =
  /** The call succeeds with no output. */
  | "ignore"
  /** Succeed when the first word, or the first two, satisfy the relation. */
  | "true"
  | "false"
  | "eq"
  | "ne"
  | "lt"
  | "le"
  | "gt"
  | "ge"
  | "slt"
  | "sle"
  | "sgt"
  | "sge"
  /** The first two words are no further apart than the third. */
  | "near"
  | "signedNear"
  /** The first two arguments are equal strings, or equal arrays of words. */
  | "sameBytes"
  | "sameWords"
  /** `(address sender)` and `(address sender, address origin)`; the host is called if a prank is already set. */
  | "prank"
  | "prankWithOrigin"
  | "startPrank"
  | "startPrankWithOrigin"
  | "stopPrank"
  /** `(uint256)`, `(uint256)` and `(address, uint256)`. */
  | "warp"
  | "roll"
  | "deal";

export interface Prank {
  sender: Address;
  origin?: Address;
  /** Covers every call until it is cleared, rather than the next one. */
  lasting: boolean;
  /** Applies to delegate calls as well. */
  delegate?: boolean;
  /** The prank has been applied at least once. */
  used?: boolean;
}

/** Hooks cost nothing while no observer has them. They may be added and removed during a transaction. */
export interface Observer {
  /** The first reply stands in for running the frame. A redirect runs another address's code in it; for a
   * creation it gives another address, and `caller` another creator. */
  enter?(message: Message): Reply | { redirect: Address; caller?: Address } | undefined;
  /**
   * A reply replaces what later observers and the caller are told. The frame's writes stay only if both succeeded.
   * A failed creation that is made a success yields the word in the reply's output.
   */
  exit?(message: Message, result: Reply): Reply | undefined;
  log?(log: Log): void;
  storage?(access: "read" | "write", address: Address, slot: bigint): void;
  /**
   * Every JUMP and JUMPI of the running frame, with the next pc; and with `to` of -1, the pc at which the frame
   * calls, creates or ends. Forces interpretation.
   */
  jump?(from: number, to: number): void;
  /** Comes before every instruction. Forces interpretation, and is far slower still. */
  instruction?(view: InstructionView): void;
}

/** What a transaction keeps for reading afterwards. Logs are always kept. */
export interface RecordingOptions {
  frames?: boolean;
  preimages?: boolean;
  comparisons?: boolean;
}
