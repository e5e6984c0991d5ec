import type {
  Address,
  CallRequest,
  CreateRequest,
  EnvironmentKey,
  EvmOptions,
  Frame,
  Hex,
  HostContract,
  Log,
  Observer,
  Outcome,
  Prank,
  Recording,
  Shortcut,
  Snapshot,
  StateSource,
  Status,
  Write,
} from "./types.ts";

export * from "./types.ts";

/** One chain in one WebAssembly memory. Making one takes some milliseconds: reuse it with `restore`. */
export declare class Evm {
  constructor(options?: EvmOptions);
  readonly state: State;
  readonly lane: Lane;
  readonly coverage: Coverage;
  /** A transaction; from inside a host contract or observer, a nested frame. Calls do not raise the sender's nonce. */
  call(request: CallRequest): Outcome;
  create(request: CreateRequest): Outcome;
  /** Of the last or the running transaction. The results stay valid after later ones. */
  logs(): Log[];
  frames(): Frame[];
  /** Keccak inputs of up to 1,024 bytes, by hash. */
  preimages(): Map<bigint, Uint8Array>;
  /** Switches the given recordings on or off. All start off. */
  record(recording: Recording): void;
  /** Serves an address from TypeScript. It gets one byte of code. With `transparent`, calls to it never use up a prank. */
  serve(address: Address, contract: HostContract, options?: { transparent?: boolean }): void;
  /** `undefined` removes it. A selector of `"*"` stands for every selector that has no shortcut of its own. */
  shortcut(address: Address, selector: number | "*", shortcut: Shortcut | undefined): void;
  /** Returns the function that removes the observer. */
  observe(observer: Observer): () => void;
  /** From inside a host contract: the prank of the frame that called it. */
  prank: Prank | undefined;
  /** Whether a lasting prank outlives its frame, for the same contract at the same depth. Default: no. */
  pranksOutliveFrames: boolean;
  /** From inside a host contract: once it replies, every frame of the transaction reverts with that output. */
  abortTransaction(): void;
  blobHashes: readonly bigint[];
  /** Default: Keccak of the number in decimal. Asked only for the 256 blocks before the current one. */
  blockHash: (number: bigint) => bigint;
  /** A log with this first topic sets `lane.sawFlaggedLog`. */
  flagTopic(topic: Hex): void;
  /** Tracks what a read-only check depends on. */
  watch(): Watch;
  /** Makes every watch stale. */
  expireWatches(): void;
  readonly statistics: { compiledTraces: number };
}

export declare class State {
  balance(address: Address): bigint;
  setBalance(address: Address, value: bigint): void;
  nonce(address: Address): bigint;
  setNonce(address: Address, value: bigint): void;
  code(address: Address): Uint8Array;
  setCode(address: Address, code: Uint8Array): void;
  /** `Coverage.base` of the account's code, without copying it; -1 when it has none. */
  codeBase(address: Address): number;
  storage(address: Address, slot: bigint): bigint;
  setStorage(address: Address, slot: bigint, value: bigint): void;
  environment(key: EnvironmentKey): bigint;
  setEnvironment(key: EnvironmentKey, value: bigint): void;
  /** Free. Restoring costs the writes since, and ends the life of later snapshots. */
  snapshot(): Snapshot;
  restore(snapshot: Snapshot): void;
  /** Every surviving write between two positions, in order. `to` defaults to now. */
  writes(from: Snapshot, to?: Snapshot): Write[];
  /** Net changes: one entry for each value that differs between the positions. */
  changes(from: Snapshot, to?: Snapshot): Write[];
  /** Writes, as new journal entries, what turns the state at `from` into the state at `to`, in either direction. */
  travel(from: Snapshot, to: Snapshot): void;
  /** The net changes since a snapshot as bytes that any engine in that same state can apply. */
  delta(since: Snapshot): Uint8Array;
  applyDelta(delta: Uint8Array): void;
  /** State that was never written comes from here. */
  setSource(source: StateSource): void;
}

/**
 * Transactions without allocation. A word is eight 32-bit limbs, least significant first, at an index of `words`.
 * Calldata lies back to front: its byte i is `bytes[inputEnd - 1 - i]`. So the selector is the number
 * `words[inputEnd / 4 - 1]`, and ABI word k is the eight limbs from `inputEnd / 4 - 9 - 8 * k`. It holds 1 MiB.
 */
export declare class Lane {
  readonly words: Uint32Array;
  readonly bytes: Uint8Array;
  readonly sender: number;
  readonly target: number;
  readonly value: number;
  readonly inputEnd: number;
  /** Writes calldata given front to back. */
  setInput(data: Uint8Array): void;
  /** A sender who cannot pay gets `Status.Revert`, unless `mint` credits it the value first. */
  call(inputSize: number, gas: number, mint?: boolean): Status;
  /** The same, but its writes are dropped. */
  peek(inputSize: number, gas: number): Status;
  /** Lowers the value word to the sender's balance. */
  clampValue(): void;
  advance(seconds: number, blocks: number): void;
  /** The rest describes the last transaction. Output lies back to front, ending at the byte `outputEnd`. */
  readonly gasUsed: number;
  readonly outputSize: number;
  readonly outputEnd: number;
  /** The first four bytes of the output as a number; 0 when it is shorter. */
  readonly outputSelector: number;
  /** The output is at least a word, and that word is not zero. */
  readonly returnedTrue: boolean;
  output(): Uint8Array;
  readonly sawFlaggedLog: boolean;
  /** Some frame, at any depth, ended in Panic(0x01) or INVALID. */
  readonly sawPanic: boolean;
  /** It created or destroyed a contract. */
  readonly changedCode: boolean;
  readonly calledHost: boolean;
}

/** A feature is a number below 2^24. Its range, `feature >>> 22`, is its kind. */
export declare class Coverage {
  /**
   * An edge of kind 0 (in a transaction that succeeded) or 1 (that did not) is
   * `(kind << 22) + base(code) + 2 * pc + (taken ? 1 : 0)`, for the JUMPI at pc. Kind 2 is a new kind of write.
   * Immutables, constructor arguments and metadata do not change the base.
   */
  base(code: Uint8Array): number;
  /** Features first seen since `clear`: the first `count` entries. */
  readonly fresh: Uint32Array;
  readonly count: number;
  /** Empties `fresh` and the comparison log. They grow over several transactions until then. */
  clear(): void;
  /** Reports a feature of kind 3, for callers with feedback of their own. */
  add(feature: number): void;
  learn(features: ArrayLike<number>): void;
  forget(features: ArrayLike<number>): void;
  forgetAll(): void;
  /** Entries of 18 numbers, in the format of `Comparisons` in the search. At most 8,192. */
  readonly comparisons: Uint32Array;
  readonly comparisonCount: number;
}

export declare class Watch {
  /** Something that was read between the last `begin` and `end` may have changed. Starts true. */
  readonly stale: boolean;
  begin(): void;
  end(): void;
}
