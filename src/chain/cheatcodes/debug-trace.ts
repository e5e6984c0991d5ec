/** A recording of every instruction. */

import {
  type Address,
  type InstructionView,
  type Message,
  type Observer,
  type Reply,
  Status,
} from "../../evm/index.ts";
import { NO_BYTES } from "../bytes.ts";
import { opcodeOf } from "../code/disassemble.ts";
import { ensure, type Family } from "./cheat.ts";
import { MEMORY_USES, spanOf } from "./safe-memory.ts";

interface DebugStep {
  stack: bigint[];
  memoryInput: Uint8Array;
  opcode: number;
  depth: number;
  isOutOfGas: boolean;
  contractAddr: Address;
}

const STEP = "(uint256[] stack, bytes memoryInput, uint8 opcode, uint64 depth, bool isOutOfGas, address contractAddr)";
/** Each takes some hundred bytes of the answer, which the caller must pay to copy. */
const MAX_STEPS = 200_000;

function memoryInputOf(view: InstructionView): Uint8Array {
  const { name, pops } = opcodeOf(view.opcode);
  const use = MEMORY_USES[name];
  if (!use) return NO_BYTES;
  const isCall = name.includes("CALL") && !name.includes("COPY");
  if (!isCall && use.writes) return NO_BYTES;
  const [offset, size] = spanOf(view, isCall ? { ...use, offset: pops - 4, size: pops - 3 } : use);
  return offset < view.memorySize ? view.memory(Number(offset), Number(size)) : NO_BYTES;
}

class DebugTrace implements Observer {
  readonly steps: DebugStep[] = [];

  instruction(view: InstructionView): void {
    if (this.steps.length > MAX_STEPS) return;
    const { opcode, depth, address } = view;
    const stack = Array.from({ length: opcodeOf(opcode).pops }, (_, index) => view.stack(index));
    const memoryInput = memoryInputOf(view);
    this.steps.push({ stack, memoryInput, opcode, depth: depth + 1, isOutOfGas: false, contractAddr: address });
  }

  exit(_: Message, { status }: Reply): undefined {
    const last = this.steps.at(-1);
    if (last && status === Status.OutOfGas) last.isOutOfGas = true;
  }
}

export const DEBUG_TRACES: Family[] = [
  {
    about: "Each instruction of the rest of the transaction, with its operands and the memory that it reads.",
    forms: {
      "startDebugTraceRecording()": ({ chain: { cheats } }) => {
        ensure(!cheats.armed(DebugTrace), "debug trace recording was already started");
        cheats.arm(DebugTrace);
      },
      [`stopAndReturnDebugTraceRecording() returns (${STEP}[])`]: ({ chain: { cheats } }) => {
        const steps = cheats.armed(DebugTrace)?.steps;
        ensure(steps !== undefined, "nothing recorded");
        cheats.disarm(DebugTrace);
        ensure(steps.length <= MAX_STEPS, `more than ${MAX_STEPS} instructions were recorded`);
        return steps;
      },
    },
  },
];
