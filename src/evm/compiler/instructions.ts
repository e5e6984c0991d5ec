/** What each opcode does, written once for both tiers. */

import * as layout from "../layout.ts";
import { FRAME, WORD } from "../layout.ts";
import type { Opcode, OpcodeName } from "../opcodes.ts";
import { COMPUTING, type InstructionWriter, testForZero } from "./computing.ts";
import type { Machine } from "./machine.ts";
import type { MemoryRange } from "./memory.ts";
import { i32, i64, type Node } from "./node.ts";
import { clamp, loadWord, lowBits, narrowWord, storeWord, type Word, ZERO } from "./word.ts";

/** Beyond any calldata, code or return data. */
const FAR_OFFSET = i64(1 << 30);
const COPY_WORD_COST = 3;
const HASH_WORD_COST = 6;
const LOG_BYTE_COST = 8;

function numberWord({ code }: Machine, value: Node): Word {
  return narrowWord(code.extend(value));
}

function frameNumber(field: number): InstructionWriter {
  return (machine) => numberWord(machine, machine.code.load32(FRAME + field));
}

function frameAddress(field: number): InstructionWriter {
  return ({ code }) => lowBits(code, loadWord(code, code.load32(FRAME + field)), 160);
}

/** The static calls that are running depend on more than the state, so they cannot be remembered. */
function spoilViews({ code }: Machine): void {
  code.store(layout.OPEN_VIEWS, i32(0));
}

function cellValue({ code }: Machine, cell: Node): Word {
  return loadWord(code, code.call("read", cell));
}

function environment(cell: number): InstructionWriter {
  return (machine) => cellValue(machine, i32(cell));
}

/** Takes the kernel's answer to an access: an address, plus 1 if it was cold. */
function accessed(machine: Machine, answer: Node, surcharge: number): Node {
  const { code } = machine;
  machine.charge(code.extend(code.multiply(code.and(answer, 1), surcharge)));
  return code.and(answer, -2);
}

function access(machine: Machine, address: Word): Node {
  machine.passOperands([address]);
  return accessed(machine, machine.code.call("accessAccount"), layout.COLD_ACCOUNT_SURCHARGE);
}

function sourceOffset({ code }: Machine, offset: Word): Node {
  return code.wrap(clamp(code, offset, FAR_OFFSET));
}

/** Work in proportion to a size is not begun without the gas for it. */
function chargeWords(machine: Machine, range: MemoryRange, cost: number): MemoryRange {
  const { code } = machine;
  machine.charge(code.multiply(code.extend(code.shiftRight(code.add(range.size, WORD - 1), 5)), cost));
  if (range.size.value === undefined || range.size.value > layout.SMALL_OFFSET) {
    machine.haltIfOverdrawn();
    machine.memory.haltPastLimit();
  }
  return range;
}

function copyTarget(machine: Machine, offset: Word, size: Word): MemoryRange {
  return chargeWords(machine, machine.memory.target(offset, size), COPY_WORD_COST);
}

function copyFromFrame(endField: number, sizeField: number): InstructionWriter {
  return (machine, [to, from, size]) => {
    const { code } = machine;
    const target = copyTarget(machine, to, size);
    const source = [code.load32(FRAME + endField), code.load32(FRAME + sizeField), sourceOffset(machine, from)];
    code.call("copyPadded", target.end, target.size, ...source);
  };
}

function loadInput(machine: Machine, [word]: Word[]): Word {
  const { code } = machine;
  const offset = sourceOffset(machine, word);
  const isInside = code.below(code.add(offset, WORD - 1), code.load32(FRAME + layout.FRAME_INPUT_SIZE));
  const inside = code.add(code.subtract(code.load32(FRAME + layout.FRAME_INPUT_END), offset), -WORD);
  return loadWord(code, code.callUnless(isInside, inside, "loadPaddedInput", offset));
}

function loadSlot(machine: Machine, [key]: Word[]): Word {
  return loadWord(machine.code, accessed(machine, machine.code.call("loadSlot", ...key), layout.COLD_SLOT_SURCHARGE));
}

function remainingGas(machine: Machine): Word {
  const { code } = machine;
  const isObserved = machine.hasSiteFlag(layout.SITE_TEST);
  // A call that takes it at once asks for more than it can get, whatever the number.
  if (isObserved.bits === 0) return narrowWord(i64(-1));
  code.when(isObserved, () => spoilViews(machine));
  const gas = code.call("visibleGas", machine.gas);
  machine.haltIf(code.less(gas, 0));
  gas.bits = 63;
  return narrowWord(gas);
}

/** Names the calldata, creation code or output for the kernel. */
function passBytes({ code }: Machine, range: MemoryRange): void {
  code.store(layout.CALL_INPUT_END, range.end);
  code.store(layout.CALL_INPUT_SIZE, range.size);
}

function call(kind: number): InstructionWriter {
  return (machine, [gas, address, ...rest]) => {
    const { code, memory } = machine;
    const [inputOffset, inputSize, outputOffset, outputSize] = rest.slice(-4);
    passBytes(machine, memory.range(inputOffset, inputSize));
    const output = memory.target(outputOffset, outputSize);
    code.store(FRAME + layout.FRAME_OUTPUT_OFFSET, output.offset);
    code.store(FRAME + layout.FRAME_OUTPUT_SIZE, output.size);
    code.store(layout.CALL_GAS, clamp(code, gas, i64(-1)));
    storeWord(code, layout.CALL_ADDRESS, address);
    if (rest.length > 4) storeWord(code, layout.CALL_VALUE, rest[0]);
    return machine.call(kind);
  };
}

function create(kind: number, wordCost: number): InstructionWriter {
  return (machine, [value, offset, size, salt]) => {
    passBytes(machine, chargeWords(machine, machine.memory.range(offset, size), wordCost));
    storeWord(machine.code, layout.CALL_VALUE, value);
    if (salt !== undefined) storeWord(machine.code, layout.CALL_SALT, salt);
    machine.suspend(kind);
  };
}

const passOutput: InstructionWriter = (machine, [offset, size]) => {
  passBytes(machine, machine.memory.range(offset, size));
};

const nothing: InstructionWriter = () => undefined;

const INSTRUCTIONS: Record<Exclude<OpcodeName, "POP" | "DUP" | "SWAP">, InstructionWriter> = {
  ...COMPUTING,
  KECCAK256: (machine, [offset, size]) => {
    const range = chargeWords(machine, machine.memory.range(offset, size), HASH_WORD_COST);
    return loadWord(machine.code, machine.code.call("hashMemory", range.end, range.size, machine.gas));
  },

  ADDRESS: frameAddress(layout.FRAME_ACCOUNT),
  ORIGIN: (machine) => {
    spoilViews(machine);
    return frameAddress(layout.FRAME_ORIGIN)(machine, [], 0);
  },
  CALLER: frameAddress(layout.FRAME_CALLER),
  CALLVALUE: ({ code }) => loadWord(code, FRAME + layout.FRAME_VALUE),
  CALLDATALOAD: loadInput,
  CALLDATASIZE: frameNumber(layout.FRAME_INPUT_SIZE),
  CALLDATACOPY: copyFromFrame(layout.FRAME_INPUT_END, layout.FRAME_INPUT_SIZE),
  CODESIZE: frameNumber(layout.FRAME_CODE_SIZE),
  CODECOPY: copyFromFrame(layout.FRAME_CODE_END, layout.FRAME_CODE_SIZE),
  RETURNDATASIZE: (machine) => numberWord(machine, machine.code.load32(layout.RETURN_SIZE)),
  RETURNDATACOPY: (machine, [to, from, size]) => {
    const target = copyTarget(machine, to, size);
    machine.spend("copyReturnData", target.end, target.size, sourceOffset(machine, from));
  },

  BALANCE: (machine, [address]) => cellValue(machine, access(machine, address)),
  SELFBALANCE: (machine) => cellValue(machine, machine.code.load32(FRAME + layout.FRAME_ACCOUNT)),
  EXTCODESIZE: (machine, [address]) => {
    machine.passOperands([address]);
    const doubled = accessed(machine, machine.code.call("accountCodeSize"), layout.COLD_ACCOUNT_SURCHARGE);
    return numberWord(machine, machine.code.shiftRight(doubled, 1));
  },
  EXTCODEHASH: (machine, [address]) =>
    loadWord(machine.code, machine.code.call("accountCodeHash", access(machine, address))),
  EXTCODECOPY: (machine, [address, to, from, size]) => {
    const target = copyTarget(machine, to, size);
    machine.code.call(
      "copyAccountCode",
      target.end,
      target.size,
      access(machine, address),
      sourceOffset(machine, from),
    );
  },

  GASPRICE: environment(layout.GAS_PRICE),
  COINBASE: environment(layout.COINBASE),
  TIMESTAMP: environment(layout.TIMESTAMP),
  NUMBER: environment(layout.NUMBER),
  PREVRANDAO: environment(layout.PREVRANDAO),
  GASLIMIT: environment(layout.GAS_LIMIT),
  CHAINID: environment(layout.CHAIN_ID),
  BASEFEE: environment(layout.BASE_FEE),
  BLOBBASEFEE: environment(layout.BLOB_BASE_FEE),
  BLOCKHASH: (machine, operands) => machine.compute("blockHash", ...operands),
  BLOBHASH: (machine, operands) => machine.compute("blobHash", ...operands),

  MLOAD: ({ memory }, [offset]) => memory.load(offset),
  MSTORE: ({ memory }, [offset, value]) => void memory.store(offset, value),
  MSTORE8: ({ memory }, [offset, value]) => void memory.storeByte(offset, value),
  MSIZE: (machine) => numberWord(machine, machine.memory.size()),
  MCOPY: (machine, [to, from, size]) => {
    const source = machine.memory.range(from, size);
    machine.code.call("copyMemory", copyTarget(machine, to, size).end, source.end, source.size);
  },

  SLOAD: loadSlot,
  SSTORE: (machine, operands) => {
    machine.passOperands(operands);
    machine.spend("storeSlot", machine.site(i32(0)));
  },
  TLOAD: ({ code }, [key]) => loadWord(code, code.call("loadTransient", ...key)),
  TSTORE: (machine, operands) => {
    machine.passOperands(operands);
    machine.spend("storeTransient");
  },
  LOG: (machine, [offset, size, ...topics]) => {
    const data = machine.memory.range(offset, size);
    machine.charge(machine.code.multiply(machine.code.extend(data.size), LOG_BYTE_COST));
    machine.passOperands(topics);
    machine.publishLastEdge();
    machine.spend("emitLog", i32(topics.length), data.end, data.size);
  },

  PUSH0: () => narrowWord(ZERO),
  PUSH: (machine, _, size) => machine.immediate(size),
  PC: (machine) => numberWord(machine, machine.pc),
  GAS: remainingGas,
  JUMPDEST: nothing,
  JUMP: (machine, [target]) => {
    machine.lastJump = machine.pc;
    machine.jump(target);
  },
  JUMPI: (machine, [target, condition]) =>
    void machine.branch(target, machine.code.isZero(testForZero(machine, condition))),

  CALL: call(layout.CALL),
  CALLCODE: call(layout.CALLCODE),
  DELEGATECALL: call(layout.DELEGATECALL),
  STATICCALL: call(layout.STATICCALL),
  CREATE: create(layout.CREATE, 0),
  CREATE2: create(layout.CREATE2, HASH_WORD_COST),
  STOP: nothing,
  INVALID: nothing,
  RETURN: passOutput,
  REVERT: passOutput,
  SELFDESTRUCT: ({ code }, [heir]) => void storeWord(code, layout.CALL_ADDRESS, heir),
};

/** The caller has made sure that the stack allows it. */
export function generateInstruction(machine: Machine, opcode: Opcode | undefined): void {
  if (opcode === undefined) {
    machine.finish(layout.ACTION_UNDEFINED);
    return;
  }
  const { stack } = machine;
  stack.require(opcode.pops, opcode.pushes);
  machine.charge(opcode.gas);
  if (opcode.name === "POP") stack.height--;
  else if (opcode.name === "DUP") stack.duplicate(opcode.size);
  else if (opcode.name === "SWAP") stack.swap(opcode.size);
  else {
    const operands: Word[] = [];
    while (operands.length < opcode.pops) operands.push(stack.pop());
    const result = INSTRUCTIONS[opcode.name](machine, operands, opcode.size);
    if (result !== undefined) stack.push(result);
    if (opcode.final) machine.finish(opcode.code);
  }
}
