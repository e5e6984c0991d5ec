/** What the contracts of a script can tell about their surroundings. A plain test sets up only that much. */

import type { Address, EnvironmentKey } from "../../evm/index.ts";
import { type OpcodeName, opcodesOf } from "../../evm/opcodes.ts";
import { type Artifact, sourceMapOf } from "../../project/index.ts";
import {
  type CallStatement,
  type DeployStatement,
  type Expression,
  flatten,
  isTransaction,
  type TestScript,
} from "../../targets/runtime/script.ts";

const OPCODES = opcodesOf();

/** The instructions and cheatcodes that read each value of the block. */
const READERS: Partial<Record<EnvironmentKey, string[]>> = {
  timestamp: ["TIMESTAMP", "getBlockTimestamp"],
  number: ["NUMBER", "BLOCKHASH", "getBlockNumber"],
  chainId: ["CHAINID", "getChainId"],
  baseFee: ["BASEFEE"],
  coinbase: ["COINBASE"],
  prevrandao: ["PREVRANDAO"],
  gasPrice: ["GASPRICE"],
};

export class CodeReads {
  readonly #script: TestScript;
  /** The instructions of all the code, and the cheatcodes that it called. */
  readonly #used = new Set<string>();

  constructor(script: TestScript) {
    this.#script = script;
    const statements = flatten([...script.setUp, ...script.body]);
    const transactions = statements.filter(isTransaction);
    const artifacts = transactions.flatMap((one) => [
      one.kind === "deploy" ? one.artifact : script.chain.identify(one.to),
      ...one.creations.map(({ artifact }) => artifact),
    ]);
    for (const artifact of new Set(artifacts)) {
      for (const name of artifact ? this.#instructionsOf(artifact) : []) this.#used.add(name);
    }
    for (const { cheatcodes } of transactions) for (const name of cheatcodes) this.#used.add(name);
    const expressions = statements.flatMap((one) =>
      one.kind === "let" ? one.value : one.kind === "require" ? one.condition : [],
    );
    if (expressions.some(readsEther)) this.#used.add("BALANCE");
  }

  get origin(): boolean {
    return this.#uses("ORIGIN");
  }

  get balances(): boolean {
    return this.#uses("BALANCE");
  }

  /** Unlike the rest, this does not take a fork's code to do everything. */
  has(instruction: OpcodeName): boolean {
    return this.#used.has(instruction);
  }

  get ownBalance(): boolean {
    return this.#uses("SELFBALANCE") || this.balances;
  }

  environment(key: EnvironmentKey): boolean {
    return READERS[key]?.some((name) => this.#uses(name)) ?? false;
  }

  /** Whether the code that a transaction runs first can tell who sent it. */
  sender(statement: CallStatement | DeployStatement): boolean {
    const artifact = this.#script.chain.identify(addressOf(statement));
    if (!artifact || this.origin) return true;
    const part = statement.kind === "deploy" ? "creation" : "runtime";
    return this.#instructionsOf(artifact, [part]).some((name) => name === "CALLER" || name === "DELEGATECALL");
  }

  /** A fork has code that nobody has the source of. */
  #uses(name: string): boolean {
    return this.#used.has(name) || this.#script.forkBlock !== undefined;
  }

  #instructionsOf(
    artifact: Artifact,
    parts: readonly ("creation" | "runtime")[] = ["creation", "runtime"],
  ): OpcodeName[] {
    const instructions = parts.flatMap((part) => sourceMapOf(this.#script.chain.build, artifact, part).instructions);
    return [...new Set(instructions.map(({ opcode }) => opcode))].flatMap((code) => OPCODES[code]?.name ?? []);
  }
}

function addressOf(statement: CallStatement | DeployStatement): Address {
  return statement.kind === "call" ? statement.to : statement.address;
}

function readsEther(expression: Expression): boolean {
  if (expression.kind === "binary") return readsEther(expression.left) || readsEther(expression.right);
  return expression.kind === "not" ? readsEther(expression.operand) : expression.kind === "ether";
}
