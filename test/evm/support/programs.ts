/** Random programs with the shapes of compiled code. Random bytes would end at their first few opcodes. */

import type { Random } from "../../../src/search/random.ts";
import { type Assembly, assemble, deploying } from "./assemble.ts";
import { BINARY, COMPARISONS, randomWord, TERNARY, UNARY } from "./values.ts";

const ENVIRONMENT = `ADDRESS ORIGIN CALLER CALLVALUE CALLDATASIZE CODESIZE GASPRICE RETURNDATASIZE COINBASE TIMESTAMP
  NUMBER PREVRANDAO GASLIMIT CHAINID SELFBALANCE BASEFEE BLOBBASEFEE PC MSIZE GAS`.split(/\s+/);
const LOCALS = 4;

export interface Surroundings {
  /** Addresses worth calling. */
  accounts: bigint[];
  hasClz: boolean;
}

/** `height` counts the words above the frame's base. The lowest `LOCALS` of them are variables. */
class Writer {
  private labels = 0;
  private readonly functions: string[] = [];
  private readonly appendix: Assembly[] = [];
  private readonly data: Assembly[] = [];
  private readonly random: Random;
  private readonly world: Surroundings;
  private readonly generations: number;

  constructor(random: Random, world: Surroundings, generations: number) {
    this.random = random;
    this.world = world;
    this.generations = generations;
  }

  program(statements: number, ending?: Assembly): Uint8Array {
    const locals = this.times(LOCALS, (height) => this.value(height, 1));
    for (let count = this.random.index(3); count > 0; count--) this.defineFunction();
    const body = this.times(statements, () => this.statement(LOCALS, 3));
    const results = this.times(LOCALS, (index) => [32 * index, "MSTORE"]);
    return assemble(locals, body, results, ending ?? "384 0 RETURN", this.appendix, "INVALID", this.data);
  }

  private times(count: number, make: (index: number) => Assembly): Assembly[] {
    return Array.from({ length: count }, (_, index) => make(index));
  }

  private choose(...options: [weight: number, make: () => Assembly][]): Assembly {
    let left = this.random.fraction() * options.reduce((sum, [weight]) => sum + weight, 0);
    for (const [weight, make] of options) {
      left -= weight;
      if (left < 0) return make();
    }
    return options[0][1]();
  }

  private label(): string {
    return `l${this.labels++}`;
  }

  /** Pushes the operands, deepest first, each knowing how high the stack has grown. */
  private operands(height: number, ...makers: ((height: number) => Assembly)[]): Assembly {
    return makers.map((make, index) => make(height + index));
  }

  private readonly any = (height: number): Assembly => this.value(height, 2);

  /** An offset or a size: mostly affordable, now and then anything at all. */
  private readonly small = (height: number): Assembly =>
    this.choose(
      [50, () => 32 * this.random.index(10)],
      [25, () => this.random.index(200)],
      [25, () => [this.value(height, 1), 255, "AND"]],
      [1, () => this.random.index(100_000)],
      [0.4, () => this.value(height, 0)],
    );

  private readonly slot = (height: number): Assembly =>
    this.choose(
      [4, () => this.random.index(4)],
      [1, () => [this.value(height, 1), 3, "AND"]],
      [1, () => [this.value(height, 0), "0 MSTORE", this.random.index(2), "32 MSTORE 64 0 KECCAK256"]],
    );

  private readonly account = (height: number): Assembly =>
    this.choose(
      [10, () => this.random.pick(this.world.accounts)],
      [1, () => this.random.pick(["ADDRESS", "CALLER", "COINBASE"])],
      [1, () => [this.value(height, 0), 160, "SHL", this.random.pick(this.world.accounts), "OR"]],
    );

  private readonly wei = (): Assembly => this.random.pick([0, 0, 0, 1, 1000, "SELFBALANCE", "SELFBALANCE 1 ADD"]);

  private value(height: number, depth: number): Assembly {
    const { random } = this;
    if (depth === 0) {
      return this.choose(
        [4, () => randomWord(random)],
        [3, () => [random.pick([0, 32, 64, 96, 4, 127]), "CALLDATALOAD"]],
        [height > 0 ? 5 : 0, () => `DUP${1 + random.index(Math.min(height, 16))}`],
        [1, () => random.pick(ENVIRONMENT)],
      );
    }
    const inner = (at: number) => this.value(at, random.index(depth));
    const unary = UNARY.filter((name) => name !== "CLZ" || this.world.hasClz);
    return this.choose(
      [12, () => [this.operands(height, inner, inner), random.pick(BINARY)]],
      [2, () => [inner(height), random.pick(unary)]],
      [1, () => [this.operands(height, inner, inner, inner), random.pick(TERNARY)]],
      [2, () => [inner(height), (1n << BigInt(8 * (1 + random.index(31)))) - 1n, "AND"]],
      [2, () => [inner(height), random.index(260), random.pick(["SHL", "SHR", "SAR"])]],
      [0.5, () => [inner(height), random.index(33), random.pick(["BYTE", "SIGNEXTEND"])]],
      [2, () => [random.index(300), "MLOAD"]],
      [1, () => [random.index(4), random.pick(["SLOAD", "TLOAD", "BLOBHASH"])]],
      [0.3, () => [inner(height), "CALLDATALOAD"]],
      [0.5, () => [random.pick([0, 32, 64, 135, 136, 137]), random.index(64), "KECCAK256"]],
      [0.5, () => [random.pick(this.world.accounts), random.pick(["BALANCE", "EXTCODESIZE", "EXTCODEHASH"])]],
    );
  }

  private condition(height: number): Assembly {
    const side = (at: number) => this.value(at, this.random.index(2));
    return this.choose(
      [4, () => [this.operands(height, side, side), this.random.pick([...COMPARISONS, "SUB", "XOR"])]],
      [2, () => [this.condition(height), "ISZERO"]],
      [1, () => [this.any(height), 1, "AND"]],
      [1, () => this.random.index(2)],
    );
  }

  /** Moves the top of the stack into a variable. */
  private assign(height: number): Assembly {
    return `SWAP${height - this.random.index(LOCALS)} POP`;
  }

  private block(height: number, depth: number): Assembly {
    return this.times(1 + this.random.index(3), () => this.statement(height, depth - 1));
  }

  private statement(height: number, depth: number): Assembly {
    const { random, any, small, slot, account } = this;
    const nested = depth > 0 ? 1 : 0;
    const stored = (at: number) => (random.chance(0.5) ? random.index(3) : any(at));
    const topics = random.index(5);
    return this.choose(
      [10, () => [this.value(height, 3), this.assign(height)]],
      [5, () => [this.operands(height, any, small), random.pick(["MSTORE", "MSTORE", "MSTORE8"])]],
      [3, () => [this.operands(height, stored, slot), random.pick(["SSTORE", "SSTORE", "TSTORE"])]],
      [2, () => [slot(height), random.pick(["SLOAD", "TLOAD"]), this.assign(height)]],
      [1, () => [small(height), "MLOAD", this.assign(height)]],
      [1, () => [this.operands(height, small, small), "KECCAK256", this.assign(height)]],
      [1, () => [this.operands(height, ...Array(topics).fill(any), small, small), `LOG${topics}`]],
      [2, () => [this.operands(height, small, small, small), random.pick(["MCOPY", "CALLDATACOPY", "CODECOPY"])]],
      [0.5, () => [this.operands(height, small, any, small, account), "EXTCODECOPY"]],
      [0.7, () => ["RETURNDATASIZE", random.chance(0.9) ? 0 : 1, small(height + 2), "RETURNDATACOPY"]],
      [2.5, () => [this.call(height, account), this.assign(height)]],
      [this.generations > 0 ? 0.8 : 0, () => this.create(height)],
      [this.functions.length > 0 ? 3 : 0, () => this.callFunction(height)],
      [4 * nested, () => this.branch(height, depth)],
      [2 * nested, () => this.loop(height, depth)],
      [nested, () => this.jumpTable(height, depth)],
      [0.3 * nested, () => this.crowdStack(height)],
      [0.8, () => this.guard(height)],
    );
  }

  private branch(height: number, depth: number): Assembly {
    const [then, end] = [this.label(), this.label()];
    const otherwise = this.random.chance(0.5) ? this.block(height, depth) : [];
    return [
      this.condition(height),
      `@${then} JUMPI`,
      otherwise,
      `@${end} JUMP ${then}:`,
      this.block(height, depth),
      `${end}:`,
    ];
  }

  private loop(height: number, depth: number): Assembly {
    const [top, end] = [this.label(), this.label()];
    const rounds = this.random.chance(0.5) ? this.random.index(12) : [this.any(height), 7, "AND"];
    const body = this.block(height + 1, depth);
    return [rounds, `${top}: DUP1 ISZERO @${end} JUMPI`, body, `1 SWAP1 SUB @${top} JUMP ${end}: POP`];
  }

  /** A destination that only run time knows. Each entry of the table is six bytes long. */
  private jumpTable(height: number, depth: number): Assembly {
    const [table, end, ...cases] = [0, 1, 2, 3].map(() => this.label());
    return [
      [this.any(height), `1 AND 6 MUL @${table} ADD JUMP ${table}=`],
      cases.map((name) => `JUMPDEST @${name} JUMP`),
      cases.map((name) => [`${name}:`, this.block(height, depth), `@${end} JUMP`]),
      `${end}:`,
    ];
  }

  /** Fills the stack to about its limit, computes there, and empties it again. */
  private crowdStack(height: number): Assembly {
    const [fill, drain] = [this.label(), this.label()];
    const count = 1014 - height + this.random.index(9);
    return [
      [count, `${fill}: DUP1 1 SWAP1 SUB DUP1 @${fill} JUMPI`],
      [this.value(height + count, 3), "POP"],
      [`${drain}:`, count, `SUB @${drain} JUMPI`],
    ];
  }

  /** Leaves the frame if a condition holds. Half of the exits lie at the end of the code, as Solidity's do. */
  private guard(height: number): Assembly {
    const { random, small } = this;
    const name = this.label();
    const exit = this.choose(
      [5, () => [this.operands(height, small, small), "REVERT"]],
      [2, () => [this.operands(height, small, small), "RETURN"]],
      [1, () => [0x4e487b71n << 224n, "0 MSTORE 1 4 MSTORE 36 0 REVERT"]],
      [1, () => random.pick(["STOP", "INVALID"])],
      [1, () => [this.account(height), "SELFDESTRUCT"]],
      [0.5, () => Uint8Array.of(random.pick([0x0c, 0x21, 0xef]))],
      [0.5, () => [this.any(height), 2n ** BigInt(random.pick([32, 64, 255])), "OR JUMP"]],
      [0.3, () => [`@${name}${random.pick(["x", "y"])} JUMP ${name}x=`, Uint8Array.of(0x60), `${name}y: STOP`]],
      [
        0.5,
        () => [this.times(height + random.index(2), () => "POP"), random.pick(["ADD", "DUP1", "SWAP1", "0"]), "STOP"],
      ],
    );
    if (random.chance(0.5)) return [this.condition(height), `@${name} JUMPI`, exit, `${name}:`];
    this.appendix.push(`${name}:`, exit);
    return [this.condition(height), `@${name} JUMPI`];
  }

  /** An internal function: the return address lies under its own variables. */
  private defineFunction(): void {
    const name = this.label();
    const body = this.block(LOCALS, 2);
    this.appendix.push(
      `${name}:`,
      body,
      this.times(LOCALS - 1, () => "XOR"),
      "SWAP1 JUMP",
    );
    this.functions.push(name);
  }

  private callFunction(height: number): Assembly {
    const back = this.label();
    const parameters = this.times(LOCALS, (index) => this.value(height + 1 + index, this.random.index(2)));
    return [`@${back}`, parameters, `@${this.random.pick(this.functions)} JUMP ${back}:`, this.assign(height)];
  }

  private call(height: number, target: (height: number) => Assembly): Assembly {
    const { random, small } = this;
    const kind = random.pick(["CALL", "CALL", "CALL", "STATICCALL", "DELEGATECALL", "CALLCODE"]);
    const gas = () => random.pick([0, 2300, random.index(30_000), 100_000, "GAS 2 SHR", "GAS 1 SHR", "GAS", -1n]);
    const value = kind.startsWith("CALL") ? [this.wei] : [];
    return [this.operands(height, small, small, small, small, ...value, target, gas), kind];
  }

  /** Deploys another random program, with one of this frame's values as an immutable, and calls it. */
  private create(height: number): Assembly {
    const { random } = this;
    const child = () => new Writer(random, this.world, this.generations - 1);
    const runtime = assemble(-1n, "0 TSTORE STOP");
    const body = random.chance(0.5) ? runtime : child().program(2);
    const code = random.chance(0.7) ? deploying(body) : child().program(2, [random.index(40), "96 RETURN"]);
    const name = this.label();
    this.data.push(`${name}=`, code);
    const immutable = body === runtime ? [this.any(height), 512 + code.length - runtime.length + 1, "MSTORE"] : [];
    const salt = random.chance(0.5) ? [random.index(2)] : [];
    return [
      [code.length, `@${name} 512 CODECOPY`, immutable],
      [salt, code.length, 512, this.wei(), salt.length > 0 ? "CREATE2" : "CREATE"],
      [this.call(height + 1, (at) => `DUP${at - height}`), "ADD", this.assign(height)],
    ];
  }
}

export function randomProgram(random: Random, world: Surroundings): Uint8Array {
  return new Writer(random, world, 2).program(2 + random.index(12));
}
