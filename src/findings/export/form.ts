/** What both forms of an exported test write alike: cheatcodes for the state, expressions, and the names of accounts. */

import { type Chain, checksum, concatBytes, keccakWord, toAddress, wordToBytes } from "../../chain/index.ts";
import type { Address, EnvironmentKey, Log } from "../../evm/index.ts";
import { solidityString } from "../../support/printable.ts";
import {
  type CallStatement,
  type Creation,
  type DeployStatement,
  type Expectation,
  type Expression,
  flatten,
  isTransaction,
  type Statement,
  type TestScript,
  type View,
} from "../../targets/runtime/script.ts";
import type { Secrets } from "../../targets/secrets/secrets.ts";
import { HELPER_NAMES } from "./helpers.ts";
import type { Lines } from "./lines.ts";
import { type LiteralContext, Literals } from "./literals.ts";
import { durationLiteral } from "./numbers.ts";
import { Scope } from "./scope.ts";
import { STAND_IN_NAMES } from "./stand-ins.ts";

/** Forge's own limit is 2^30, and the test needs some for itself. */
const MAX_GAS = 1_000_000_000;
const MAX_MAPPING_SLOT = 16n;
const ACTOR_NAMES = ["alice", "bob", "carol", "dave", "erin", "frank", "grace", "heidi"];

/** The cheatcode that sets each value, and the value that forge starts with. */
const ENVIRONMENT: Partial<Record<EnvironmentKey, { cheatcode: string; initial: bigint; getter?: string }>> = {
  timestamp: { cheatcode: "warp", initial: 1n, getter: "getBlockTimestamp" },
  number: { cheatcode: "roll", initial: 1n, getter: "getBlockNumber" },
  chainId: { cheatcode: "chainId", initial: 31337n },
  baseFee: { cheatcode: "fee", initial: 0n },
  coinbase: { cheatcode: "coinbase", initial: 0n },
  prevrandao: { cheatcode: "prevrandao", initial: 0n },
  gasPrice: { cheatcode: "txGasPrice", initial: 0n },
};

export const FORK_VARIABLE = "ETH_RPC_URL";

/** Whether the project's own set-up chooses the chain. */
export function selectsFork({ setUp }: TestScript): boolean {
  return setUp
    .filter(isTransaction)
    .some(({ cheatcodes }) => cheatcodes.has("createSelectFork") || cheatcodes.has("selectFork"));
}

/** The parts of a test contract. */
export interface TestBody {
  scope: Scope;
  /** Contracts that stand before the test's own. */
  companions: Lines;
  /** What brings the contracts up, with all that it needs. It is the same for every finding of a target. */
  setUp?: { declarations: Lines; lines: Lines; functions: Lines; imports: Scope["imports"] };
  /** Constants and variables. */
  declarations: Lines;
  lastOfSetUp: Lines;
  test: Lines;
  functions: Lines;
}

/** A contract that a statement created from inside. */
export interface Birth extends Creation {
  statement: CallStatement | DeployStatement;
  /** The lines around that statement. */
  before: string[];
  after: string[];
}

export abstract class Form implements LiteralContext {
  abstract readonly isTyped: boolean;
  readonly chain: Chain;
  readonly scope: Scope;
  readonly secrets: Secrets | undefined;
  protected readonly script: TestScript;
  protected readonly literals: Literals;
  /** The failure, as a string literal. */
  protected readonly message: string;
  protected readonly constants: string[] = [];
  /** Of the statements that have been written so far. */
  protected readonly births = new Map<Address, Birth>();
  protected isSetUp = true;
  readonly #actors = new Map<Address, string>();
  readonly #senders: Set<Address>;
  readonly #deployers: Set<Address>;
  readonly #variables = new Map<string, string>();
  readonly #environment = new Map<EnvironmentKey, bigint>();
  #preparation: string[] = [];

  constructor(script: TestScript, message: string) {
    this.script = script;
    this.chain = script.chain;
    this.secrets = script.secrets;
    this.message = solidityString(message);
    this.scope = new Scope(script.chain.build, [...HELPER_NAMES, ...STAND_IN_NAMES]);
    this.literals = new Literals(this);
    const sendersOf = (statements: Statement[]): Set<Address> =>
      new Set(flatten(statements).flatMap((statement) => (isTransaction(statement) ? statement.from : [])));
    this.#deployers = sendersOf(script.setUp.filter(({ kind }) => kind === "deploy"));
    this.#senders = sendersOf([...script.setUp, ...script.body]);
  }

  abstract write(): TestBody;
  abstract as(type: string, address: Address): string;
  /** The expression for a contract that the test cannot write as a number. */
  protected abstract lookUp(address: Address): string | undefined;
  protected abstract needsLookUp(address: Address): boolean;
  protected abstract deploy(statement: DeployStatement): Lines;
  protected abstract call(statement: CallStatement): Lines;
  protected abstract atomic(statements: Statement[], must: Expectation | undefined): Lines;
  /** The first word that a view returns, as a `uint256`. */
  protected abstract view(view: View): string;
  /** Whether a view ends in exactly this way. */
  protected abstract answers(view: View, succeeded: boolean, output: Uint8Array): string;
  /** Whether any code can tell this value of the block. */
  protected abstract reads(key: EnvironmentKey): boolean;

  readonly address = (address: Address): string => this.lookUp(address) ?? this.#actor(address);

  readonly isNamed = (address: Address): boolean =>
    this.needsLookUp(address) || this.#senders.has(address) || this.chain.labelOf(address) !== undefined;

  readonly prepare = (line: string): void => void this.#preparation.push(line);

  protected statements(statements: readonly Statement[]): Lines {
    return statements.map((statement) => {
      const outer = this.#preparation;
      const preparation: string[] = [];
      this.#preparation = preparation;
      const lines = this.#statement(statement);
      this.#preparation = outer;
      const around = { before: [], after: [] };
      if (isTransaction(statement)) {
        for (const creation of statement.creations)
          this.births.set(creation.address, { ...creation, statement, ...around });
      }
      return this.assemble(preparation, [around.before, lines, around.after], statement);
    });
  }

  protected assemble(preparation: readonly string[], lines: Lines, _statement: Statement): Lines {
    return [preparation, lines];
  }

  /** Set-up without values that are replaced before any code can see them, nor a fork's own block. */
  protected setUpStatements(): Statement[] {
    const { setUp, forkBlock } = this.script;
    const firstTransaction = setUp.findIndex(isTransaction) >>> 0;
    const subjectOf = (statement: Statement): string | undefined =>
      statement.kind === "environment" ? statement.key : statement.kind === "deal" ? statement.account : undefined;
    return setUp.filter((statement, index) => {
      if (statement.kind === "environment" && forkBlock !== undefined && index < firstTransaction) return false;
      const subject = subjectOf(statement);
      if (subject === undefined) return true;
      const next = setUp.slice(index + 1).find((later) => isTransaction(later) || subjectOf(later) === subject);
      return next === undefined || isTransaction(next);
    });
  }

  protected forkLines(): string[] {
    const { forkBlock } = this.script;
    if (forkBlock === undefined || selectsFork(this.script)) return [];
    return [`vm.createSelectFork(vm.envString("${FORK_VARIABLE}"), ${forkBlock});`];
  }

  protected require(condition: string): string {
    return `require(${condition}, ${this.message});`;
  }

  protected gasLimit(gas: number): number {
    return Math.min(gas, MAX_GAS);
  }

  /** The lines around a low-level call that leaves its outcome in `ok` and `output`. */
  protected checkOutcome(must: Expectation, call: CallStatement | DeployStatement): { before: string[]; after: Lines } {
    const { literals } = this;
    const only = (condition: string): { before: string[]; after: Lines } => ({
      before: [],
      after: [this.require(condition)],
    });
    switch (must.kind) {
      case "succeed":
        return only(must.orSkip ? "ok || skipped(output)" : "ok");
      case "revert": {
        if (!must.data) return only("!ok");
        const data = literals.revertData(must.data);
        return only(`!ok && ${must.isWhole ? `keccak256(output) == keccak256(${data})` : `holds(output, ${data}, 0)`}`);
      }
      case "return": {
        const item = call.kind === "call" ? this.chain.decoder.call(call.to, call.data)?.coder.item : undefined;
        return only(`ok && keccak256(output) == keccak256(${literals.encoded(item?.outputs, must.data)})`);
      }
      case "notAssert":
        return only(`ok || ${this.notAsserted(must, "output")}`);
      case "notInvalid":
        // INVALID leaves no revert data, and burns the gas that a revert returns.
        return {
          before: ["uint256 gasBefore = gasleft();"],
          after: [this.require(`ok || gasBefore - gasleft() < ${this.gasLimit(call.gas)}`)],
        };
      case "emit":
        return { before: ["vm.recordLogs();"], after: [this.require("ok"), this.emitted(must.logs)] };
      case "emitOne":
        return { before: ["vm.recordLogs();"], after: [this.emittedOne(must.signatures)] };
      case "notEmit":
        return { before: ["vm.recordLogs();"], after: [this.notEmitted(must.signatures)] };
    }
  }

  protected notAsserted({ panics, messages }: Expectation & { kind: "notAssert" }, data: string): string {
    const tests = [
      ...panics.map((code) => `panicked(${data}, ${code})`),
      ...(messages ? [`failedAssertion(${data})`] : []),
    ];
    return `!(${tests.join(" || ")})`;
  }

  /** The check that follows a call whose logs were recorded. */
  protected emitted(logs: readonly Pick<Log, "address" | "topics" | "data">[]): string[] {
    const conditions = logs.flatMap((log, index) => {
      const event = this.chain.decoder.event(log);
      const topics = log.topics.map((topic, at) => {
        const isSignature = at === 0 && event && !event.item.anonymous;
        return `logs[${index}].topics[${at}] == ${isSignature ? `keccak256("${event.signature}")` : this.literals.word(BigInt(topic))}`;
      });
      const unindexed = event?.item.inputs.filter(({ indexed }) => !indexed);
      const data = `keccak256(logs[${index}].data) == keccak256(${this.literals.encoded(unindexed, log.data)})`;
      return [`logs[${index}].emitter == ${this.address(log.address)}`, ...topics, data].join(" && ");
    });
    const condition = [`logs.length == ${logs.length}`, ...conditions].join("\n    && ");
    return ["CupelVm.Log[] memory logs = vm.getRecordedLogs();", this.require(condition)];
  }

  protected emittedOne(signatures: readonly string[]): string {
    const topics = signatures.map((signature) => `keccak256("${signature}")`);
    return this.require(`emitted(${topics[0]}, ${topics[1] ?? 0})`);
  }

  protected notEmitted(signatures: readonly string[]): string {
    const conditions = signatures.map((signature) => `logs[i].topics[0] != keccak256("${signature}")`);
    return [
      "CupelVm.Log[] memory logs = vm.getRecordedLogs();",
      "for (uint256 i = 0; i < logs.length; i++) {",
      `    if (logs[i].topics.length > 0) ${this.require(conditions.join(" && "))}`,
      "}",
    ].join("\n");
  }

  #actor(address: Address): string {
    const known = this.#actors.get(address);
    if (known) return known;
    const secret = this.literals.secretWord(BigInt(address));
    if (secret) return `address(uint160(${secret}))`;
    const literal = BigInt(address) >> 64n === 0n ? `address(0x${BigInt(address).toString(16)})` : checksum(address);
    const label = this.chain.labelOf(address) ?? this.chain.identify(address)?.name;
    if (label === undefined && !this.#senders.has(address)) return literal.replace("0x0)", "0)");
    const role = this.#deployers.has(address) ? "deployer" : ACTOR_NAMES.find((name) => !this.scope.isTaken(name));
    const name = this.scope.variable(label ?? role ?? "user");
    this.#actors.set(address, name);
    this.constants.push(`address constant ${name} = ${literal};`);
    return name;
  }

  #statement(statement: Statement): Lines {
    const { literals } = this;
    switch (statement.kind) {
      case "deploy":
        return this.deploy(statement);
      case "call":
        return this.call(statement);
      case "atomic":
        return this.atomic(statement.statements, statement.must);
      case "undone": {
        const snapshot = this.scope.fresh("snapshot");
        const inner = this.statements(statement.statements);
        return [`uint256 ${snapshot} = vm.snapshotState();`, inner, `vm.revertToState(${snapshot});`];
      }
      case "deal": {
        const account = this.address(statement.account);
        const gain = statement.after - statement.before;
        const isTopUp = !this.isSetUp && gain > 0n;
        const balance = isTopUp ? `${account}.balance + ${literals.number(gain)}` : literals.number(statement.after);
        return [`vm.deal(${account}, ${balance});`];
      }
      case "environment":
        return this.#setEnvironment(statement);
      case "store": {
        const { address, slot, value } = statement;
        return [`vm.store(${this.address(address)}, ${this.#slot(slot)}, ${literals.word(value)});`];
      }
      case "etch":
        return [`vm.etch(${this.address(statement.address)}, ${literals.hex(statement.code)});`];
      case "let": {
        const value = this.#expression(statement.value);
        const known = this.#variables.get(statement.name);
        const name = known ?? this.scope.variable(statement.name);
        this.#variables.set(statement.name, name);
        return [`${known ? "" : statement.isBoolean ? "bool " : "uint256 "}${name} = ${value};`];
      }
      case "require":
        return [this.require(this.#expression(statement.condition))];
      case "skip": {
        const { reason, unless } = statement;
        const condition = unless ? this.#expression({ kind: "not", operand: unless }) : "true";
        return [`vm.skip(${condition}, ${solidityString(reason)});`];
      }
    }
  }

  /** The slot of a balance follows from its holder's address, which the test may have to look up. */
  #slot(slot: bigint): string {
    const deployed = flatten(this.script.setUp).flatMap((one) => (one.kind === "deploy" ? one.address : []));
    for (const holder of slot >> 64n === 0n ? [] : [...this.#senders, ...deployed, ...this.births.keys()]) {
      for (let mapping = 0n; mapping < MAX_MAPPING_SLOT; mapping++) {
        const hash = keccakWord(concatBytes(wordToBytes(BigInt(holder)), wordToBytes(mapping)));
        if (hash === slot) return `keccak256(abi.encode(${this.address(holder)}, ${mapping}))`;
      }
    }
    return this.literals.word(slot);
  }

  #setEnvironment({ key, before, after }: Statement & { kind: "environment" }): Lines {
    const setting = ENVIRONMENT[key];
    if (!setting) return [];
    const { cheatcode, getter, initial } = setting;
    // Code may move the clock too, so a delay is added to whatever the time is by then.
    if (getter && !this.isSetUp && after > before) {
      const delay = key === "timestamp" ? durationLiteral(after - before) : this.literals.number(after - before);
      return this.reads(key) ? [`vm.${cheatcode}(vm.${getter}() + ${delay});`] : [];
    }
    const current = this.#environment.get(key) ?? (this.script.forkBlock === undefined ? initial : undefined);
    if (!this.reads(key) || (this.isSetUp && after === current)) return [];
    this.#environment.set(key, after);
    const value = key === "coinbase" ? this.address(toAddress(after)) : this.literals.number(after);
    return [`vm.${cheatcode}(${value});`];
  }

  #expression(expression: Expression, outer?: string): string {
    switch (expression.kind) {
      case "number":
        return this.#grouped(this.literals.number(expression.value), outer);
      case "variable":
        return this.#variables.get(expression.name) as string;
      case "ether":
        return `${this.address(expression.account)}.balance`;
      case "slot": {
        const { address, slot, mask } = expression;
        const word = `uint256(vm.load(${this.address(address)}, ${this.#slot(slot)}))`;
        return mask === undefined || mask === 2n ** 256n - 1n
          ? word
          : `(${word} & uint256(${this.literals.word(mask)}))`;
      }
      case "view":
        return this.view(expression);
      case "answers":
        return this.#grouped(this.answers(expression, expression.succeeded, expression.output), outer);
      case "not":
        return `!${this.#expression(expression.operand, "!")}`;
      case "binary": {
        const { left, operator, right } = expression;
        const isChain = operator === "&&" || operator === "||";
        const text = `${this.#expression(left, operator)}${isChain ? "\n    " : " "}${operator} ${this.#expression(right, operator)}`;
        const isLoose = outer === undefined || ((outer === operator || outer === "+") && (isChain || operator === "+"));
        const isTighter = outer !== undefined && precedence(operator) > precedence(outer);
        return isLoose || isTighter ? text : `(${text})`;
      }
    }
  }

  /** A number such as `type(uint256).max - 1`, or a comparison, needs brackets under an operator that binds as tightly. */
  #grouped(text: string, outer: string | undefined): string {
    const inner = / == /.test(text) ? "==" : / (-|\*\*) /.test(text) ? "-" : undefined;
    return inner && outer && precedence(outer) >= precedence(inner) ? `(${text})` : text;
  }
}

function precedence(operator: string): number {
  return [["||"], ["&&"], ["==", "!="], ["<", "<=", ">", ">="], ["+", "-"], ["*", "/"], ["!"]].findIndex((level) =>
    level.includes(operator),
  );
}
