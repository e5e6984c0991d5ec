/** TypeScript's part in a running transaction: host contracts and observers. */

import type { Heap } from "./heap.ts";
import * as layout from "./layout.ts";
import { FRAME, RETURN_END, RETURN_SIZE } from "./layout.ts";
import { FRAME_KINDS, logAt } from "./recordings.ts";
import {
  type Address,
  type HostContract,
  type InstructionView,
  type Message,
  type Observer,
  type RawHostContract,
  type Reply,
  type Shortcut,
  Status,
} from "./types.ts";

const { SHORTCUT_ORDER, SHORTCUT_PRANK, ORDER_LESS, ORDER_EQUAL, ORDER_GREATER, PRANK_LASTING } = layout;
const SIGNED_ORDER = SHORTCUT_ORDER + layout.ORDER_SIGNED;

export const SHORTCUT_CODES: Record<Shortcut, number> = {
  ignore: layout.SHORTCUT_IGNORE,
  true: layout.SHORTCUT_TRUE,
  false: layout.SHORTCUT_FALSE,
  eq: SHORTCUT_ORDER + ORDER_EQUAL,
  ne: SHORTCUT_ORDER + ORDER_LESS + ORDER_GREATER,
  lt: SHORTCUT_ORDER + ORDER_LESS,
  le: SHORTCUT_ORDER + ORDER_LESS + ORDER_EQUAL,
  gt: SHORTCUT_ORDER + ORDER_GREATER,
  ge: SHORTCUT_ORDER + ORDER_GREATER + ORDER_EQUAL,
  slt: SIGNED_ORDER + ORDER_LESS,
  sle: SIGNED_ORDER + ORDER_LESS + ORDER_EQUAL,
  sgt: SIGNED_ORDER + ORDER_GREATER,
  sge: SIGNED_ORDER + ORDER_GREATER + ORDER_EQUAL,
  near: layout.SHORTCUT_NEAR,
  signedNear: layout.SHORTCUT_SIGNED_NEAR,
  sameBytes: layout.SHORTCUT_SAME_BYTES,
  sameWords: layout.SHORTCUT_SAME_WORDS,
  prank: SHORTCUT_PRANK,
  prankWithOrigin: SHORTCUT_PRANK + 1,
  startPrank: SHORTCUT_PRANK + PRANK_LASTING,
  startPrankWithOrigin: SHORTCUT_PRANK + PRANK_LASTING + 1,
  stopPrank: layout.SHORTCUT_STOP_PRANK,
  warp: layout.SHORTCUT_WARP,
  roll: layout.SHORTCUT_ROLL,
  deal: layout.SHORTCUT_DEAL,
};

/** What the kernel takes for "no reply". */
const RUNNING = -1;

export function messageAt(heap: Heap, frame: number): Message {
  const kind = FRAME_KINDS[heap.int(frame + layout.FRAME_KIND)];
  const code = heap.int(frame + layout.FRAME_CODE);
  const runsInput = code !== 0 && (kind === "create" || kind === "create2");
  const inputSize = heap.int(frame + layout.FRAME_INPUT_SIZE);
  return {
    kind,
    depth: heap.int(frame + layout.FRAME_DEPTH),
    caller: heap.address(heap.int(frame + layout.FRAME_CALLER)),
    address: heap.address(heap.int(frame + layout.FRAME_ACCOUNT)),
    codeAddress: heap.address(heap.int(frame + layout.FRAME_CODE_ACCOUNT)),
    value: heap.word(frame + layout.FRAME_VALUE),
    input: runsInput ? heap.code(code) : heap.string(heap.int(frame + layout.FRAME_INPUT_END), inputSize),
    gas: heap.long(frame + layout.FRAME_GAS_LIMIT),
    isStatic: heap.int(frame + layout.FRAME_STATIC) !== 0,
    salt: kind === "create2" && code === 0 ? heap.word(layout.CALL_SALT) : undefined,
  };
}

export class Hosts {
  /** By the account's cell. */
  readonly contracts = new Map<number, HostContract>();
  readonly rawContracts = new Map<number, RawHostContract>();
  /** Replaced rather than changed, so that a hook may add and remove observers. */
  observers: readonly Observer[] = [];
  readonly #heap: Heap;

  constructor(heap: Heap) {
    this.#heap = heap;
  }

  #setOutput(output: Uint8Array): void {
    this.#heap.setString(RETURN_END, output);
    this.#heap.setInt(RETURN_SIZE, output.length);
  }

  #answer({ status, output, gasUsed = 0 }: Reply): number {
    const { view } = this.#heap;
    this.#setOutput(output);
    if (gasUsed === 0) return status;
    const left = view.getBigInt64(FRAME + layout.FRAME_GAS, true) - BigInt(gasUsed);
    if (left < 0n) return Status.OutOfGas;
    view.setBigInt64(FRAME + layout.FRAME_GAS, left, true);
    return status;
  }

  serve(): number {
    const heap = this.#heap;
    const account = heap.int(FRAME + layout.FRAME_CODE_ACCOUNT);
    const raw = this.rawContracts.get(account);
    const size = raw?.(heap.int(FRAME + layout.FRAME_INPUT_END), heap.int(FRAME + layout.FRAME_INPUT_SIZE)) ?? -1;
    if (size < 0) return this.#answer((this.contracts.get(account) as HostContract)(messageAt(heap, FRAME)));
    heap.setInt(RETURN_SIZE, size);
    return Status.Success;
  }

  enter(accountCell: (address: Address) => number): number {
    const message = messageAt(this.#heap, FRAME);
    const reply = this.observers.map((observer) => observer.enter?.(message)).find(Boolean);
    if (reply === undefined) return RUNNING;
    if (!("redirect" in reply)) return this.#answer(reply);
    this.#heap.setInt(FRAME + layout.FRAME_CODE_ACCOUNT, accountCell(reply.redirect));
    if (message.kind.startsWith("create")) this.#heap.setInt(FRAME + layout.FRAME_ACCOUNT, accountCell(reply.redirect));
    if (reply.caller) this.#heap.setInt(FRAME + layout.FRAME_CALLER, accountCell(reply.caller));
    return RUNNING;
  }

  exit(status: number): number {
    const heap = this.#heap;
    const message = messageAt(heap, FRAME);
    const gasUsed = message.gas - heap.long(FRAME + layout.FRAME_GAS);
    let result: Reply = { status: status as Status, output: heap.string(RETURN_END, heap.int(RETURN_SIZE)), gasUsed };
    for (const observer of this.observers) result = observer.exit?.(message, result) ?? result;
    // Written even if unchanged: a nested request in a hook overwrites the return data.
    this.#setOutput(result.output);
    return result.status;
  }

  log(address: number): void {
    const log = logAt(this.#heap, address);
    for (const observer of this.observers) observer.log?.(log);
  }

  storage(cell: number, isWrite: boolean): void {
    const address = this.#heap.address(this.#heap.int(cell + layout.CELL_OWNER));
    const slot = this.#heap.word(cell);
    for (const observer of this.observers) observer.storage?.(isWrite ? "write" : "read", address, slot);
  }

  instruction(pc: number, stackTop: number): void {
    const heap = this.#heap;
    const field = (offset: number): number => heap.int(FRAME + offset);
    const memorySize = Math.ceil(field(layout.FRAME_MEMORY_SIZE) / layout.WORD) * layout.WORD;
    const view: InstructionView = {
      opcode: heap.bytes[field(layout.FRAME_CODE_END) - pc - 1],
      depth: field(layout.FRAME_DEPTH),
      address: heap.address(field(layout.FRAME_ACCOUNT)),
      memorySize,
      stack(depth) {
        const at = stackTop - layout.WORD * (depth + 1);
        return at < field(layout.FRAME_STACK_BASE) ? 0n : heap.word(at);
      },
      memory: (offset, size) =>
        heap.string(field(layout.FRAME_MEMORY_END) - offset, Math.max(0, Math.min(size, memorySize - offset))),
    };
    // An observer may make a nested request, which puts its frame above this stack and replaces the return data.
    heap.setInt(FRAME + layout.FRAME_STACK_TOP, stackTop);
    const returned = heap.string(RETURN_END, heap.int(RETURN_SIZE));
    for (const observer of this.observers) observer.instruction?.(view);
    this.#setOutput(returned);
  }

  jump(from: number, to: number): void {
    for (const observer of this.observers) observer.jump?.(from, to);
  }
}
