/** Expectations about which parts of its memory a frame touches. */

import { type InstructionView, type Message, type Observer, type Reply, Status } from "../../evm/index.ts";
import { CHEATCODE_ADDRESS } from "../addresses.ts";
import { fromText, keccak, selectorOf } from "../bytes.ts";
import { type DisassembledName, opcodeOf } from "../code/disassemble.ts";
import { type CheatCall, ensure, type Family } from "./cheat.ts";

type Range = [start: bigint, end: bigint];

/** Scratch space and the free memory pointer. */
const RESERVED: Range = [0n, 0x60n];
const STOP_SELECTOR = BigInt(selectorOf(keccak("stopExpectSafeMemory()")));

interface MemoryUse {
  /** Distances from the top of the stack. A size that is a bigint is fixed. */
  offset: number;
  size: number | bigint;
  /** A read counts only where it makes the memory grow. */
  writes: boolean;
}

export const MEMORY_USES: Partial<Record<DisassembledName, MemoryUse>> = {
  MSTORE: { offset: 0, size: 32n, writes: true },
  MSTORE8: { offset: 0, size: 1n, writes: true },
  MCOPY: { offset: 0, size: 2, writes: true },
  CALLDATACOPY: { offset: 0, size: 2, writes: true },
  CODECOPY: { offset: 0, size: 2, writes: true },
  RETURNDATACOPY: { offset: 0, size: 2, writes: true },
  EXTCODECOPY: { offset: 1, size: 3, writes: true },
  CALL: { offset: 5, size: 6, writes: true },
  CALLCODE: { offset: 5, size: 6, writes: true },
  STATICCALL: { offset: 4, size: 5, writes: true },
  DELEGATECALL: { offset: 4, size: 5, writes: true },
  MLOAD: { offset: 0, size: 32n, writes: false },
  KECCAK256: { offset: 0, size: 1, writes: false },
  LOG: { offset: 0, size: 1, writes: false },
  RETURN: { offset: 0, size: 1, writes: false },
  REVERT: { offset: 0, size: 1, writes: false },
  CREATE: { offset: 1, size: 2, writes: false },
  CREATE2: { offset: 1, size: 2, writes: false },
};

export function spanOf(view: InstructionView, { offset, size }: MemoryUse): [offset: bigint, size: bigint] {
  return [view.stack(offset), typeof size === "bigint" ? size : view.stack(size)];
}

function hex(value: bigint): string {
  return `0x${value.toString(16).toUpperCase().padStart(2, "0")}`;
}

/** The call to `stopExpectSafeMemory` needs memory of its own. */
function isStopping(view: InstructionView, name: DisassembledName): boolean {
  if (name === "MSTORE") return view.stack(1) >> 224n === STOP_SELECTOR;
  if (name !== "CALL" || view.stack(1) !== BigInt(CHEATCODE_ADDRESS)) return false;
  return BigInt(selectorOf(view.memory(Number(view.stack(3)), 4))) === STOP_SELECTOR;
}

class SafeMemory implements Observer {
  /** By the depth of the frames that they bind. */
  readonly ranges = new Map<number, Range[]>();
  readonly #faults = new Map<number, string>();

  instruction(view: InstructionView): void {
    const ranges = this.ranges.get(view.depth);
    const { name } = opcodeOf(view.opcode);
    const use = MEMORY_USES[name];
    if (!ranges || !use || this.#faults.has(view.depth)) return;
    const [offset, size] = spanOf(view, use);
    const last = offset + (size > 0n ? size - 1n : 0n);
    if (ranges.some(([start, end]) => start <= offset && last < end) || isStopping(view, name)) return;
    if (!use.writes && (name === "MLOAD" ? offset : last) < view.memorySize) return;
    const safe = ranges.map(([start, end]) => `[${hex(start)}, ${hex(end)})`).join(" U ");
    const fault = `memory write at offset ${hex(offset)} of size ${hex(size)} not allowed; safe range: ${safe}`;
    this.#faults.set(view.depth, fault);
  }

  exit({ depth }: Message): Reply | undefined {
    const fault = this.#faults.get(depth);
    this.#faults.delete(depth);
    return fault === undefined ? undefined : { status: Status.Revert, output: fromText(fault) };
  }
}

function allow({ chain }: CheatCall, depth: number, start: bigint, end: bigint): void {
  ensure(start < end, `memory range start (${start}) is greater than end (${end})`);
  const { ranges } = chain.cheats.arm(SafeMemory);
  ranges.set(depth, [...(ranges.get(depth) ?? [RESERVED]), [start, end]]);
}

export const SAFE_MEMORY: Family[] = [
  {
    about:
      "The running frame, or the calls that it makes, may write only to this range and below 0x60. One that writes elsewhere reverts when it ends.",
    forms: {
      "expectSafeMemory(uint64 min, uint64 max)": (call, start: bigint, end: bigint) =>
        allow(call, call.message.depth - 1, start, end),
      "expectSafeMemoryCall(uint64 min, uint64 max)": (call, start: bigint, end: bigint) =>
        allow(call, call.message.depth, start, end),
      "stopExpectSafeMemory()": ({ chain, message }) =>
        void chain.cheats.armed(SafeMemory)?.ranges.delete(message.depth - 1),
    },
  },
];
