/** One chain in one WebAssembly memory. Making one takes some milliseconds: reuse it with `state.restore`. */

import { Accesses } from "./accesses.ts";
import { returnAddressDepth } from "./compiler/lookahead.ts";
import { Tiers } from "./compiler/tiers.ts";
import type { CompiledTraces } from "./compiler/trace-module.ts";
import { Coverage } from "./coverage.ts";
import { FrameRecords } from "./frame-records.ts";
import { changeBitsOf, type Hardfork, LATEST_HARDFORK } from "./hardforks.ts";
import { Heap } from "./heap.ts";
import { Hosts, messageAt, SHORTCUT_CODES } from "./hosts.ts";
import { instantiateKernel, type Kernel, type KernelHost } from "./kernel-instance.ts";
import { Lane } from "./lane.ts";
import * as layout from "./layout.ts";
import { FRAME, HOST_REQUEST, OPERANDS } from "./layout.ts";
import { EngineLimitError, KERNEL_LIMITS } from "./limits.ts";
import { precompilesFor } from "./precompiles/index.ts";
import { readFrames, readLogs, readPreimages } from "./recordings.ts";
import { State } from "./state.ts";
import { Switches } from "./switches.ts";
import type * as types from "./types.ts";
import { type Address, Status } from "./types.ts";
import { type Watch, Watches } from "./watches.ts";

const IDENTITY: Address = "0x0000000000000000000000000000000000000004";
/** Solidity refuses to call an address without code. */
const PLACEHOLDER_CODE = Uint8Array.of(0);
const MAX_GAS = 2n ** 63n - 1n;
/** Stands for no limit on code: the kernel doubles it, and it is more than a frame can hold. */
const UNLIMITED_CODE_SIZE = 2 ** 29;

export class Evm {
  readonly hardfork: Hardfork;
  readonly isolates: boolean;
  readonly state: State;
  readonly lane: Lane;
  readonly frameRecords: FrameRecords;
  readonly coverage: Coverage;
  readonly accesses: Accesses;
  readonly switches: Switches;
  blobHashes = (): readonly bigint[] => [];
  /** Default: Keccak of the number in decimal. Asked only for the 256 blocks before the current one. */
  blockHash = (number: bigint): bigint => {
    const text = Buffer.from(number.toString());
    return this.#heap.word(this.#kernel.keccak(this.#heap.stage(text), text.length));
  };
  readonly #heap = new Heap();
  readonly #hosts = new Hosts(this.#heap);
  readonly #kernel: Kernel;
  readonly #tiers: Tiers;
  readonly #watches: Watches;
  #accessList: NonNullable<types.CallRequest["accessList"]> = [];
  #isStepping = false;

  constructor(options: types.EvmOptions = {}) {
    const { hardfork = LATEST_HARDFORK, tier, codeSizeLimit, storageBlocksCreation = false, isolate = false } = options;
    this.hardfork = hardfork;
    this.isolates = isolate;
    const heap = this.#heap;
    const kernel = instantiateKernel(heap.memory, this.#kernelHost());
    const functions = {
      ...kernel,
      onJump: (from: number, to: number): void => this.#hosts.jump(from, to),
      onInstruction: (pc: number, stackTop: number): void => this.#hosts.instruction(pc, stackTop),
    };
    this.#kernel = kernel;
    this.#tiers = new Tiers({ heap, entries: kernel.table, functions }, hardfork, tier);
    this.#watches = new Watches(heap, kernel);
    this.state = new State(heap, kernel, storageBlocksCreation);
    this.accesses = new Accesses(heap, this.state);
    this.frameRecords = new FrameRecords(heap);
    this.lane = new Lane(heap, kernel);
    this.coverage = new Coverage(heap, kernel);
    this.switches = new Switches(heap);
    heap.setInt(layout.CODE_SIZE_LIMIT, Math.min(codeSizeLimit ?? Number.POSITIVE_INFINITY, UNLIMITED_CODE_SIZE));
    heap.setInt(layout.HARDFORK_CHANGES, changeBitsOf(hardfork));
    heap.setOption(layout.ISOLATE_CALLS, isolate);
    this.#host(IDENTITY, layout.ACCOUNT_PRECOMPILE | layout.ACCOUNT_IDENTITY);
    for (const [address, run] of precompilesFor(hardfork)) {
      this.#hosts.contracts.set(this.#host(address, layout.ACCOUNT_PRECOMPILE), ({ input, gas }) => run(input, gas));
    }
  }

  #kernelHost(): KernelHost {
    const heap = this.#heap;
    const hosts = this.#hosts;
    return {
      serve: () => hosts.serve(),
      onEnter: () => hosts.enter((address) => this.state.accountCell(address)),
      onExit: (status) => hosts.exit(status),
      onLog: (log) => hosts.log(log),
      onStorage: (cell, isWrite) => hosts.storage(cell, isWrite !== 0),
      fetchCell: (cell) => this.state.fetch(cell),
      warmAccessList: () => {
        for (const { address, slots } of this.#accessList) {
          this.#kernel.warm(this.state.accountCell(address));
          for (const slot of slots) this.#kernel.warm(this.state.slotCell(address, slot));
        }
      },
      lookUpBlockHash: () => heap.setWord(OPERANDS, this.blockHash(heap.word(OPERANDS))),
      lookUpBlobHash: () => heap.setWord(OPERANDS, this.blobHashes()[Number(heap.word(OPERANDS))] ?? 0n),
      compileHotCode: () => this.#tiers.compile(),
      dropCompiledCode: () => this.#tiers.forget(),
      growMemory: (pages) => heap.grow(pages),
      passLimit: (limit) => {
        throw new EngineLimitError(KERNEL_LIMITS[limit]);
      },
    };
  }

  #host(address: Address, flags: number): number {
    const account = this.state.accountCell(address);
    this.#heap.setBits(account + layout.ACCOUNT_FLAGS, layout.ACCOUNT_HOSTED | flags, true);
    this.#heap.setInt(layout.VIEWS_ARE_DUE, 1);
    this.#kernel.pinCells();
    return account;
  }

  get #depth(): number {
    return this.#heap.int(FRAME + layout.FRAME_DEPTH);
  }

  #execute(
    request: types.CallRequest | types.CreateRequest,
    kind: number,
    ownFlags: number,
    input: Uint8Array,
  ): types.Outcome {
    const heap = this.#heap;
    const { gas, origin, accessList } = request;
    let flags = ownFlags | (request.isolated ? layout.REQUEST_ISOLATED : 0);
    heap.setAddress(HOST_REQUEST + layout.REQUEST_SENDER, request.from);
    heap.setWord(HOST_REQUEST + layout.REQUEST_VALUE, request.value ?? 0n);
    if (gas <= Number.MAX_SAFE_INTEGER) heap.setLong(HOST_REQUEST + layout.REQUEST_GAS, Number(gas));
    else heap.view.setBigInt64(HOST_REQUEST + layout.REQUEST_GAS, gas < MAX_GAS ? BigInt(gas) : MAX_GAS, true);
    if (origin !== undefined) {
      heap.setAddress(HOST_REQUEST + layout.REQUEST_ORIGIN_ADDRESS, origin);
      flags |= layout.REQUEST_ORIGIN;
    }
    if (accessList !== undefined) {
      this.#accessList = accessList;
      flags |= layout.REQUEST_ACCESS_LIST;
    }
    const { inputTop } = heap;
    const depth = this.#depth;
    heap.inputTop = heap.stage(input);
    try {
      const status = this.#kernel.execute(HOST_REQUEST, kind, flags, heap.inputTop, input.length) as Status;
      return { status, output: this.lane.output(), gasUsed: this.lane.gasUsed, gasRefund: heap.long(layout.REFUND) };
    } catch (error) {
      this.#kernel.abandonFrames(depth);
      throw error;
    } finally {
      heap.inputTop = inputTop;
    }
  }

  /** A transaction; from inside a host contract or observer, a nested frame. It does not raise the sender's nonce. */
  call(request: types.CallRequest): types.Outcome {
    this.#heap.setAddress(HOST_REQUEST + layout.REQUEST_TARGET, request.to);
    return this.#execute(request, layout.CALL, request.static ? layout.REQUEST_STATIC : 0, request.data);
  }

  create(request: types.CreateRequest): types.Outcome {
    const heap = this.#heap;
    const { at, salt } = request;
    if (at !== undefined) heap.setAddress(HOST_REQUEST + layout.REQUEST_TARGET, at);
    heap.setWord(HOST_REQUEST + layout.REQUEST_SALT, salt ?? 0n);
    const kind = salt === undefined ? layout.CREATE : layout.CREATE2;
    const outcome = this.#execute(request, kind, at === undefined ? 0 : layout.REQUEST_FORCED_ADDRESS, request.code);
    if (outcome.status === Status.Success) outcome.created = heap.address(heap.int(layout.CREATED_ACCOUNT));
    return outcome;
  }

  /** These, `frames` and `preimages` describe the last or the running transaction. Ask before restoring an older state. */
  logs(first = 0): types.Log[] {
    return readLogs(this.#heap, first);
  }

  frames(): types.Frame[] {
    return readFrames(this.#heap);
  }

  /** Frames and preimages that do not fit are left out. Whoever draws a verdict from them calls this first. */
  requireWholeRecording(): void {
    if (!this.#heap.hasBits(layout.SIGNALS, layout.DROPPED_RECORDS)) return;
    throw new EngineLimitError("48 MiB of recorded calls or 16 MiB of recorded hashes in one transaction");
  }

  /** Keccak inputs of up to 1,024 bytes, by hash. */
  preimages(): Map<bigint, Uint8Array> {
    return readPreimages(this.#heap);
  }

  preimage(hash: bigint): Uint8Array | undefined {
    return readPreimages(this.#heap, hash).get(hash);
  }

  #selectVariant(): void {
    const isComparing = this.#heap.hasBits(layout.OPTIONS, layout.RECORD_COMPARISONS);
    this.#tiers.select(
      this.#isStepping ? layout.VARIANT_STEPPING : isComparing ? layout.VARIANT_COMPARING : layout.VARIANT_PLAIN,
    );
  }

  get recording(): Required<types.RecordingOptions> {
    const isOn = (option: number): boolean => this.#heap.hasBits(layout.OPTIONS, option);
    return {
      frames: isOn(layout.RECORD_FRAMES),
      preimages: isOn(layout.RECORD_PREIMAGES),
      comparisons: isOn(layout.RECORD_COMPARISONS),
    };
  }

  /** Switches the given recordings on or off. All start off. */
  record({ frames, preimages, comparisons }: types.RecordingOptions): void {
    if (frames !== undefined) this.#heap.setOption(layout.RECORD_FRAMES, frames);
    if (preimages !== undefined) this.#heap.setOption(layout.RECORD_PREIMAGES, preimages);
    if (comparisons === undefined) return;
    this.#heap.setOption(layout.RECORD_COMPARISONS, comparisons);
    this.#selectVariant();
  }

  /** Runs calls that are not the search's: they add no feature and log no comparison. */
  quietly<Value>(run: () => Value): Value {
    const heap = this.#heap;
    if (heap.hasBits(layout.OPTIONS, layout.QUIET)) return run();
    const comparisons = heap.hasBits(layout.OPTIONS, layout.RECORD_COMPARISONS);
    if (comparisons) this.record({ comparisons: false });
    heap.setOption(layout.QUIET, true);
    try {
      return run();
    } finally {
      heap.setOption(layout.QUIET, false);
      if (comparisons) this.record({ comparisons });
    }
  }

  /** Serves an address from TypeScript. It gets one byte of code. With `transparent`, calls to it use up no prank. */
  serve(address: Address, contract: types.HostContract, { transparent = false } = {}): void {
    this.#hosts.contracts.set(this.#host(address, transparent ? layout.ACCOUNT_TRANSPARENT : 0), contract);
    this.state.setCode(address, PLACEHOLDER_CODE);
  }

  /** Adds a fast path to an address that is served. */
  serveRaw(address: Address, contract: types.RawHostContract): void {
    this.#hosts.rawContracts.set(this.#host(address, 0), contract);
  }

  /** `undefined` removes it. A selector of `"*"` stands for every selector that has no shortcut of its own. */
  shortcut(address: Address, selector: number | "*", shortcut: types.Shortcut | undefined): void {
    const account = this.#host(address, 0);
    const code = shortcut === undefined ? 0 : SHORTCUT_CODES[shortcut];
    if (selector === "*") this.#heap.setInt(account + layout.ACCOUNT_SHORTCUT, code);
    else this.#kernel.setShortcut(account, selector, code);
  }

  #setObservers(observers: readonly types.Observer[]): void {
    const has = (hook: keyof types.Observer): boolean => observers.some((observer) => observer[hook] !== undefined);
    this.#hosts.observers = observers;
    this.#heap.setOption(layout.OBSERVE_ENTER, has("enter"));
    this.#heap.setOption(layout.OBSERVE_EXIT, has("exit"));
    this.#heap.setOption(layout.OBSERVE_LOG, has("log"));
    this.#heap.setOption(layout.OBSERVE_STORAGE, has("storage"));
    this.#heap.setOption(layout.OBSERVE_INSTRUCTIONS, has("instruction"));
    this.#isStepping = has("jump") || has("instruction");
    this.#selectVariant();
  }

  /** Returns the function that removes the observer. */
  observe(observer: types.Observer): () => void {
    this.#setObservers([...this.#hosts.observers, observer]);
    return () => this.#setObservers(this.#hosts.observers.filter((other) => other !== observer));
  }

  /** The frames that are open, the transaction's first. */
  running(): types.Message[] {
    const depth = this.#depth;
    const frameAt = (index: number): number => (index === depth ? FRAME : this.#kernel.savedFrame(index));
    return Array.from({ length: depth + 1 }, (_, index) => messageAt(this.#heap, frameAt(index)));
  }

  /** From inside a host contract: the journal position at which the transaction began. */
  get transactionStart(): types.Snapshot {
    return this.#heap.int((this.#depth === 0 ? FRAME : this.#kernel.savedFrame(0)) + layout.FRAME_JOURNAL);
  }

  /** From inside a host contract: the gas that its own frame has left. */
  get hostGas(): number {
    return this.#heap.long(FRAME + layout.FRAME_GAS);
  }

  set hostGas(gas: number) {
    this.#heap.setLong(FRAME + layout.FRAME_GAS, gas);
  }

  /** From inside a host contract: how much gas the frame that called it has used. */
  get callerGasUsed(): number {
    const [heap, frame] = [this.#heap, this.#kernel.savedFrame(this.#depth - 1)];
    const left = heap.view.getBigInt64(frame + layout.FRAME_GAS, true);
    return Number(heap.view.getBigInt64(frame + layout.FRAME_GAS_LIMIT, true) - left);
  }

  /** The running frame's `tx.origin`. */
  get origin(): Address {
    return this.#heap.address(this.#heap.int(FRAME + layout.FRAME_ORIGIN));
  }

  /** From inside a host contract: changes `msg.sender` for the rest of the frame that called it. */
  replaceCaller(address: Address): void {
    this.#heap.setInt(this.#kernel.savedFrame(this.#depth - 1) + layout.FRAME_CALLER, this.state.accountCell(address));
  }

  /** From inside a host contract: where the internal function that made a static call to it returns to; 0 if unknown. */
  get returnAddress(): number {
    const heap = this.#heap;
    const frame = this.#kernel.savedFrame(this.#depth - 1);
    const isStaticCall = this.#depth > 0 && heap.int(FRAME + layout.FRAME_KIND) === layout.STATICCALL;
    if (!isStaticCall || heap.int(frame + layout.FRAME_CODE) === 0) return 0;
    const template = this.#tiers.templateOf(frame);
    const depth = returnAddressDepth(template, heap.int(frame + layout.FRAME_PC));
    if (depth === undefined) return 0;
    const slot = heap.int(frame + layout.FRAME_STACK_TOP) - layout.WORD * (depth + 1);
    if (slot < heap.int(frame + layout.FRAME_STACK_BASE)) return 0;
    return template.destination(heap.word(slot)) ?? 0;
  }

  /** From inside a host contract: the prank of the frame that called it. */
  get prank(): types.Prank | undefined {
    const heap = this.#heap;
    const frame = this.#kernel.savedFrame(this.#depth - 1);
    const flags = heap.int(frame + layout.FRAME_PRANK_FLAGS);
    if (flags === 0) return undefined;
    const origin = heap.int(frame + layout.FRAME_PRANK_ORIGIN);
    return {
      sender: heap.address(heap.int(frame + layout.FRAME_PRANK_SENDER)),
      origin: origin === 0 ? undefined : heap.address(origin),
      lasting: (flags & layout.PRANK_LASTING) !== 0,
      delegate: (flags & layout.PRANK_DELEGATE) !== 0,
      used: (flags & layout.PRANK_USED) !== 0,
    };
  }

  set prank(prank: types.Prank | undefined) {
    const cell = (address: Address | undefined): number =>
      address === undefined ? 0 : this.state.accountCell(address);
    const flags =
      (prank ? layout.PRANK_SET : 0) |
      (prank?.lasting ? layout.PRANK_LASTING : 0) |
      (prank?.delegate ? layout.PRANK_DELEGATE : 0) |
      (prank?.used ? layout.PRANK_USED : 0);
    this.#kernel.setPrank(this.#kernel.savedFrame(this.#depth - 1), flags, cell(prank?.sender), cell(prank?.origin));
  }

  /** Whether a lasting prank outlives its frame, for the same contract at the same depth. Default: no. */
  set pranksOutliveFrames(on: boolean) {
    this.#heap.setOption(layout.PRANKS_OUTLIVE_FRAMES, on);
  }

  /** Whether the value of a pranked call comes from the contract that makes it. Default: from the pranked account. */
  set pranksterPays(on: boolean) {
    this.#heap.setOption(layout.PRANKSTER_PAYS, on);
  }

  /** While it is paused, no frame's gas falls. The pause is part of the state, like a block value. */
  set gasPaused(paused: boolean) {
    this.#kernel.setGasPaused(paused);
  }

  /** From inside a host contract: the frame that called it gets back all the gas that it has used. */
  refillGas(): void {
    this.#kernel.refillGas();
  }

  /** Which reverts leave changed block values in place: none (the default), those of inner frames, or all. */
  set environmentSurvives(scope: "nothing" | "frames" | "transactions") {
    this.#heap.setOption(layout.ENVIRONMENT_OUTLIVES_FRAMES, scope !== "nothing");
    this.#heap.setOption(layout.ENVIRONMENT_OUTLIVES_TRANSACTIONS, scope === "transactions");
  }

  /** From inside a host contract: once it replies, every frame of the transaction reverts with that output. */
  abortTransaction(): void {
    this.#heap.setBits(layout.SIGNALS, layout.ABORTING, true);
  }

  /** A log with this first topic sets `lane.sawFlaggedLog`. */
  flagTopic(topic: types.Hex): void {
    const count = this.#heap.int(layout.FLAGGED_TOPIC_COUNT);
    if (count === layout.FLAGGED_TOPIC_LIMIT) throw new RangeError(`At most ${count} topics can be flagged.`);
    this.#heap.setWord(layout.FLAGGED_TOPICS + count * layout.WORD, BigInt(topic));
    this.#heap.setInt(layout.FLAGGED_TOPIC_COUNT, count + 1);
  }

  /** A revert with this selector, at any depth, sets `lane.sawFlaggedRevert`. It replaces the one before. */
  flagRevert(selector: number): void {
    this.#heap.setInt(layout.FLAGGED_REVERT, selector);
  }

  watch(): Watch {
    return this.#watches.create();
  }

  /** Whether a watch has begun and not ended. */
  get isWatched(): boolean {
    return this.#heap.int(layout.ACTIVE_WATCHES) !== 0;
  }

  /** For a host contract whose answer depends on more than the cells that it reads: the open watches go stale. */
  expireOpenWatches(): void {
    this.#heap.setBits(layout.STALE_WATCHES, this.#heap.int(layout.ACTIVE_WATCHES), true);
  }

  /** Makes every watch stale. */
  expireWatches(): void {
    this.#watches.expire();
  }

  /** Interprets this many more runs of hot blocks before it compiles, for an engine that will not live long. */
  deferCompiling(blocks: number): void {
    this.#tiers.defer(blocks);
  }

  /** Takes traces that an engine with this hardfork compiled, to use instead of compiling the same code again. */
  offerTraces(modules: readonly CompiledTraces[]): void {
    this.#tiers.offer(modules);
  }

  /** They hold the code's constants, immutables included. */
  tracesInUse(): CompiledTraces[] {
    return this.#tiers.inUse();
  }

  get statistics(): Readonly<Tiers["statistics"]> {
    return this.#tiers.statistics;
  }
}
