/** What both forms of an exported test write alike: cheatcodes for the state, expressions, and the names of accounts. */

import { type Chain, checksum, concatBytes, keccakWord, toAddress, wordToBytes } from "../../chain/index.ts";
import { type Address, type EnvironmentKey, Status } from "../../evm/index.ts";
import { solidityString } from "../../support/printable.ts";
import {
  type CallStatement,
  type DeployStatement,
  type Expectation,
  type Expression,
  flatten,
  type InnerCreation,
  isTransaction,
  type ScriptView,
  type Statement,
  type TestScript,
} from "../../targets/runtime/script.ts";
import type { KnownSecrets } from "../../targets/secrets/secrets.ts";
import { Checks } from "./checks.ts";
import { printExpression, type ScriptOperand } from "./expressions.ts";
import { HELPER_NAMES } from "./helpers.ts";
import type { Lines } from "./lines.ts";
import { type LiteralContext, Literals } from "./literals.ts";
import { durationLiteral } from "./numbers.ts";
import { TestScope } from "./scope.ts";
import { STAND_IN_NAMES } from "./stand-ins.ts";

const WHOLE_WORD = 2n ** 256n - 1n;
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
  scope: TestScope;
  /** Contracts that stand before the test's own. */
  companions: Lines;
  /** What brings the contracts up, with all that it needs. It is the same for every finding of a target. */
  setUp?: { declarations: Lines; lines: Lines; functions: Lines; imports: TestScope["imports"] };
  /** Constants and variables. */
  declarations: Lines;
  lastOfSetUp: Lines;
  test: Lines;
  functions: Lines;
}

/** A contract that a statement created from inside. */
export interface Birth extends InnerCreation {
  statement: CallStatement | DeployStatement;
  /** The lines around that statement. */
  before: string[];
  after: string[];
}

export abstract class Form implements LiteralContext {
  abstract readonly isTyped: boolean;
  readonly chain: Chain;
  readonly scope: TestScope;
  readonly secrets: KnownSecrets | undefined;
  protected readonly script: TestScript;
  protected readonly literals: Literals;
  protected readonly checks: Checks;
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
    this.scope = new TestScope(script.chain.build, [...HELPER_NAMES, ...STAND_IN_NAMES]);
    this.literals = new Literals(this);
    this.checks = new Checks(this, this.literals, message);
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
  protected abstract view(view: ScriptView): string;
  /** Whether a view ends in exactly this way. */
  protected abstract answers(view: ScriptView, succeeded: boolean, output: Uint8Array): string;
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
      case "shift": {
        const place = `${this.address(statement.address)}, ${this.#slot(statement.slot)}`;
        const step = statement.by < 0n ? `- ${literals.number(-statement.by)}` : `+ ${literals.number(statement.by)}`;
        return [`vm.store(${place}, bytes32(uint256(vm.load(${place})) ${step}));`];
      }
      case "etch":
        return [`vm.etch(${this.address(statement.address)}, ${literals.hex(statement.code)});`];
      case "mock": {
        const { to, data, reply } = statement;
        const cheatcode = reply.status === Status.Success ? "mockCall" : "mockCallRevert";
        return [`vm.${cheatcode}(${this.address(to)}, ${literals.hex(data)}, ${literals.hex(reply.output)});`];
      }
      case "let": {
        const value = this.#expression(statement.value);
        const known = this.#variables.get(statement.name);
        const name = known ?? this.scope.variable(statement.name);
        this.#variables.set(statement.name, name);
        return [`${known ? "" : statement.isBoolean ? "bool " : "uint256 "}${name} = ${value};`];
      }
      case "require":
        return [this.checks.require(this.#expression(statement.condition))];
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

  #expression(expression: Expression): string {
    return printExpression(expression, (operand) => this.#operand(operand));
  }

  #operand(operand: ScriptOperand): string {
    switch (operand.kind) {
      case "number":
        return this.literals.number(operand.value);
      case "variable":
        return this.#variables.get(operand.name) as string;
      case "ether":
        return `${this.address(operand.account)}.balance`;
      case "slot": {
        const { address, slot, mask = WHOLE_WORD } = operand;
        const word = `uint256(vm.load(${this.address(address)}, ${this.#slot(slot)}))`;
        return mask === WHOLE_WORD ? word : `(${word} & ${this.literals.number(mask)})`;
      }
      case "view":
        return this.view(operand);
      case "answers":
        return this.answers(operand, operand.succeeded, operand.output);
    }
  }
}
