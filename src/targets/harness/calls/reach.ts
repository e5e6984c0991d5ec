/**
 * What a function's bytecode could do, without running it. Every jump target that reachable code pushes counts as
 * reachable, so the answer errs toward "it could".
 */

const OP = {
  STOP: 0x00,
  EQ: 0x14,
  MSTORE: 0x52,
  JUMP: 0x56,
  JUMPI: 0x57,
  JUMPDEST: 0x5b,
  PUSH0: 0x5f,
  PUSH1: 0x60,
  PUSH4: 0x63,
  PUSH32: 0x7f,
  DUP2: 0x81,
  CALL: 0xf1,
  RETURN: 0xf3,
  DELEGATECALL: 0xf4,
  STATICCALL: 0xfa,
  REVERT: 0xfd,
  INVALID: 0xfe,
  SELFDESTRUCT: 0xff,
} as const;

const ENDINGS: readonly number[] = [OP.STOP, OP.JUMP, OP.RETURN, OP.REVERT, OP.INVALID, OP.SELFDESTRUCT];

export interface Reach {
  /** The codes of the panics that it can raise itself. `INVALID` counts as a failed assertion. */
  panics: Set<number>;
  calls: boolean;
  delegates: boolean;
}

function pushSize(opcode: number): number {
  return opcode > OP.PUSH0 && opcode <= OP.PUSH32 ? opcode - OP.PUSH0 : 0;
}

export class CodeMap {
  private readonly code: Uint8Array;
  private readonly isTarget: Uint8Array;
  /** solc pushes every jump target with as many bytes, so shorter pushes are plain numbers. */
  private readonly targetSize: number = 0;
  private readonly entries = new Map<number, number>();

  constructor(code: Uint8Array) {
    this.code = code;
    this.isTarget = new Uint8Array(code.length);
    for (let pc = 0; pc < code.length; pc += 1 + pushSize(code[pc])) {
      if (code[pc] === OP.JUMPDEST) this.isTarget[pc] = 1;
      if (code[pc + 1 + pushSize(code[pc])] === OP.JUMPI) this.targetSize ||= pushSize(code[pc]);
      if (code[pc] < OP.PUSH1 || code[pc] > OP.PUSH4) continue;
      // A dispatcher's case reads: PUSH selector, perhaps DUP2, EQ, PUSH entry, JUMPI.
      let next = pc + 1 + pushSize(code[pc]);
      if (code[next] === OP.DUP2) next++;
      const isCase = code[next] === OP.EQ && code[next + 2 + pushSize(code[next + 1])] === OP.JUMPI;
      if (isCase && !this.entries.has(this.operand(pc))) this.entries.set(this.operand(pc), this.operand(next + 1));
    }
  }

  private operand(pc: number): number {
    let value = 0;
    for (let index = 1; index <= pushSize(this.code[pc]); index++) value = value * 256 + this.code[pc + index];
    return value;
  }

  /** Of one function; of the whole contract when there is no selector or its entry cannot be found. */
  reach(selector?: number): Reach {
    const { code } = this;
    const reach: Reach = { panics: new Set(), calls: false, delegates: false };
    const pending = [(selector !== undefined && this.entries.get(selector)) || 0];
    const seen = new Set(pending);
    const visit = (pc: number): void => {
      if (this.isTarget[pc] && !seen.has(pc)) pending.push(pc);
      seen.add(pc);
    };
    for (let start = pending.pop(); start !== undefined; start = pending.pop()) {
      for (let pc = start; pc < code.length; pc += 1 + pushSize(code[pc])) {
        const opcode = code[pc];
        const size = pushSize(opcode);
        if (opcode === OP.JUMPDEST && pc !== start) {
          visit(pc);
          break;
        }
        if (size > 0 && size >= this.targetSize && size <= 3) visit(this.operand(pc));
        // A panic stores its code after the selector: PUSH code, PUSH1 4, MSTORE.
        const after = pc + 1 + size;
        const storesCode = code[after] === OP.PUSH1 && code[after + 1] === 4 && code[after + 2] === OP.MSTORE;
        if (storesCode && (opcode === OP.PUSH0 || opcode === OP.PUSH1)) reach.panics.add(this.operand(pc));
        if (opcode === OP.INVALID) reach.panics.add(1);
        if (opcode === OP.CALL || opcode === OP.STATICCALL || opcode === OP.DELEGATECALL) reach.calls = true;
        if (opcode === OP.DELEGATECALL) reach.delegates = true;
        if (ENDINGS.includes(opcode)) break;
      }
    }
    return reach;
  }
}
