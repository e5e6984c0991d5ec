/**
 * The form that a person would write: the project's own set-up, typed calls under `vm.prank`, and one assertion.
 * Contracts get other addresses than they had in the run, so this form is used only after it has been rehearsed.
 */

import type { AbiFunction } from "abitype";
import { type Address, type EnvironmentKey, Status } from "../../evm/index.ts";
import type { OpcodeName } from "../../evm/opcodes.ts";
import { constructorInputs } from "../../project/artifacts.ts";
import {
  type CallStatement,
  type DeployStatement,
  type Expectation,
  flatten,
  isTransaction,
  type ScriptView,
  type Statement,
  type TestScript,
} from "../../targets/runtime/script.ts";
import { gasLimit } from "./checks.ts";
import { CodeReads } from "./code-reads.ts";
import { ContractVariables, functionIn } from "./contract-variables.ts";
import { Form, selectsFork, type TestBody } from "./form.ts";
import { interfaceOf } from "./getters.ts";
import { block, type Lines } from "./lines.ts";
import { Inexpressible } from "./scope.ts";
import { StandIns } from "./stand-ins.ts";

/** With more arrays than this in one function, each statement's get a block, or the stack would be too deep. */
const MAX_LOOSE_ARRAYS = 4;

export class PlainForm extends Form {
  readonly isTyped = true;
  readonly #reads: CodeReads;
  readonly #standIns: StandIns;
  readonly #contracts: ContractVariables;
  readonly #functions: Lines[] = [];
  /** For a statement of set-up: whether the one before it and the one after it have the same sender. */
  readonly #runs = new Map<Statement, { continues: boolean; isContinued: boolean }>();
  /** The statements are inside a function whose failure the test catches as a whole. */
  #isAtomic = false;
  #arrays = 0;

  constructor(script: TestScript, message: string) {
    super(script, message);
    this.#reads = new CodeReads(script);
    this.#contracts = new ContractVariables(script, this, this.births);
    this.#standIns = new StandIns(script, this, this.literals, this.#reads.has("EXTCODESIZE"));
  }

  /** Whether any of the contracts has this instruction. */
  uses(instruction: OpcodeName): boolean {
    return this.#reads.has(instruction);
  }

  /** With `isSplit`, all calls but the last are made in `setUp`. */
  write(isSplit = false): TestBody {
    const statements = this.setUpStatements().filter((statement) => this.#matters(statement));
    this.#findRuns(statements);
    const lines = [this.forkLines(), this.statements(statements)];
    // What only set-up needs is taken out now, so that tests with the same set-up can share it.
    const setUp = {
      declarations: [this.constants.splice(0), this.#contracts.declarations.splice(0)],
      lines,
      functions: this.#functions.splice(0),
      imports: new Map([...this.scope.imports].map(([path, names]) => [path, new Map(names)])),
    };
    const installation = this.#standIns.install();
    this.isSetUp = false;
    this.#contracts.endSetUp();
    const { body } = this.script;
    const split = isSplit ? Math.max(0, body.findLastIndex(isTransaction)) : 0;
    const [early, test] = [this.statements(body.slice(0, split)), this.statements(body.slice(split))];
    const standIns = this.#standIns.parts;
    return {
      scope: this.scope,
      setUp,
      companions: standIns.contracts,
      declarations: [this.constants, this.#contracts.declarations, standIns.declarations],
      lastOfSetUp: [this.#contracts.lookUps, installation, early],
      test,
      functions: [this.#functions, standIns.functions],
    };
  }

  readonly as = (type: string, address: Address): string => {
    const variable = this.#contracts.of(address);
    if (variable?.artifact && this.scope.contract(variable.artifact) === type) return variable.name;
    return this.#contracts.convert(type, this.address(address));
  };

  protected needsLookUp(address: Address): boolean {
    return this.#contracts.has(address);
  }

  protected lookUp(address: Address): string | undefined {
    const variable = this.#contracts.of(address);
    return variable && (variable.artifact ? `address(${variable.name})` : variable.name);
  }

  protected reads(key: EnvironmentKey): boolean {
    return this.#reads.environment(key);
  }

  protected override assemble(preparation: readonly string[], lines: Lines, statement: Statement): Lines {
    if (isTransaction(statement)) this.#contracts.moment = statement.after ?? this.#contracts.moment;
    const arrays = preparation.filter((line) => line.includes(" memory ")).length;
    this.#arrays += arrays;
    const isScoped = arrays > 0 && this.#arrays > MAX_LOOSE_ARRAYS && statement.kind !== "let";
    return isScoped ? [block("", [preparation, lines])] : [preparation, lines];
  }

  protected deploy(statement: DeployStatement): Lines {
    const { artifact, address, data, value } = statement;
    if (!artifact) {
      const code = this.scope.fresh("code");
      this.prepare(`bytes memory ${code} = ${this.literals.hex(data)};`);
      const { name } = this.#contracts.deployed(address, undefined);
      const create = `assembly { sstore(${name}.slot, create(${value}, add(${code}, 32), mload(${code}))) }`;
      return this.#sent(statement, [create]);
    }
    const args = this.literals.arguments(constructorInputs(artifact), data, artifact).join(", ");
    const creation = `new ${this.scope.contract(artifact)}${this.#options(statement)}(${args})`;
    const shown = this.#contracts.typeAt(address, artifact) ?? artifact;
    const { name } = this.#contracts.deployed(address, shown);
    const typed =
      shown === artifact ? creation : this.#contracts.convert(this.scope.contract(shown), `address(${creation})`);
    // A fork that set-up selects would otherwise leave the harness behind.
    const persists = selectsFork(this.script) ? [`vm.makePersistent(address(${name}));`] : [];
    return [this.#sent(statement, [`${name} = ${typed};`]), persists];
  }

  protected call(statement: CallStatement): Lines {
    const must = statement.must ?? (this.isSetUp || this.#isAtomic ? { kind: "succeed" } : undefined);
    if (!this.isSetUp) this.#standIns.prepare(statement);
    const callbacks = statement.answers.flatMap((answer) => answer.statements);
    if (callbacks.length > 0) this.prepare(`callback = this.${this.#define("callBack", callbacks, false)};`);
    const typed = this.#typed(statement, this.#options(statement));
    const lines = typed
      ? this.checks.ofTypedCall(typed.text, must, statement, typed.item)
      : this.#checkRaw(statement, must);
    return this.#sent(statement, lines);
  }

  protected atomic(statements: Statement[], must: Expectation | undefined): Lines {
    const last = statements.findLast(isTransaction) as CallStatement | DeployStatement;
    return this.checks.ofTypedCall(`this.${this.#define("step", statements, true)}()`, must, last);
  }

  protected view(view: ScriptView): string {
    const typed = this.#typed(view, "");
    const outputs = typed?.item.outputs ?? [];
    if (typed && outputs.length === 1 && /^uint\d+$/.test(outputs[0].internalType ?? "")) return typed.text;
    return `wordFrom(${this.address(view.to)}, ${this.literals.calldata(view.to, view.data)})`;
  }

  protected answers(view: ScriptView, succeeded: boolean, output: Uint8Array): string {
    const typed = succeeded ? this.#typed(view, "") : undefined;
    const compared = typed && this.checks.returns(typed.text, typed.item, output);
    if (compared) return compared;
    const call = this.literals.calldata(view.to, view.data);
    const answer = succeeded ? this.literals.encoded(typed?.item.outputs, output) : this.literals.revertData(output);
    return `answers(${this.address(view.to)}, ${call}, ${succeeded}, ${answer})`;
  }

  /** Most actors are given ether that the calls never use. */
  #matters(statement: Statement): boolean {
    if (statement.kind !== "deal") return true;
    const { account } = statement;
    const all = flatten([...this.script.setUp, ...this.script.body]);
    const spends = all.some((other, index) => {
      const previous = all[index - 1];
      const isPaidFor = previous !== statement && previous?.kind === "deal" && previous.account === account;
      return isTransaction(other) && other.from === account && other.value > 0n && !isPaidFor;
    });
    const isContract = this.chain.evm.state.codeBase(account) >= 0;
    const isForgotten = this.chain.evm.state.balance(account) === statement.after && !this.#reads.ownBalance;
    return spends || (isContract ? !isForgotten : this.#reads.balances);
  }

  #findRuns(statements: readonly Statement[]): void {
    const transactions = statements.filter(isTransaction);
    const joins = (a?: CallStatement | DeployStatement, b?: CallStatement | DeployStatement): boolean =>
      a !== undefined && a.from === b?.from && [a, b].every((one) => this.#prankOf(one) === "either");
    for (const [index, statement] of transactions.entries()) {
      const continues = joins(transactions[index - 1], statement);
      this.#runs.set(statement, { continues, isContinued: joins(statement, transactions[index + 1]) });
    }
  }

  /** While a prank is open, forge lets the code below it start only another of the same kind. */
  #prankOf(statement: CallStatement | DeployStatement): "either" | "prank" | "startPrank" | "none" {
    const { cheatcodes } = statement;
    const isSingle = cheatcodes.has("prank");
    const isLasting = cheatcodes.has("startPrank");
    const broadcasts = cheatcodes.has("broadcast") || cheatcodes.has("startBroadcast");
    // A fix may make a call depend on its sender, so one that has to be refused keeps its prank.
    const isIncidental =
      this.isSetUp || (statement.kind === "call" && statement.isCheck && statement.must?.kind !== "revert");
    if ((isSingle && isLasting) || broadcasts) return "none";
    if (isIncidental && statement.value === 0n && !this.#reads.sender(statement)) return "none";
    return isSingle ? "prank" : isLasting ? "startPrank" : "either";
  }

  #sent(statement: CallStatement | DeployStatement, lines: Lines): Lines {
    const kind = this.#prankOf(statement);
    if (kind === "none") return lines;
    const from = this.address(statement.from);
    const who = this.#reads.origin ? `${from}, ${this.address(statement.origin ?? statement.from)}` : from;
    const { continues = false, isContinued = false } = this.#runs.get(statement) ?? {};
    if (kind !== "startPrank" && !continues && !isContinued) return [`vm.prank(${who});`, lines];
    return [continues ? [] : `vm.startPrank(${who});`, lines, isContinued ? [] : "vm.stopPrank();"];
  }

  #options({ value, gas, status }: CallStatement | DeployStatement): string {
    const burnsGas = status !== Status.Success && status !== Status.Revert;
    const options = [
      ...(value > 0n ? [`value: ${this.literals.number(value)}`] : []),
      ...(burnsGas ? [`gas: ${this.literals.number(BigInt(gasLimit(gas)))}`] : []),
    ];
    return options.length > 0 ? `{${options.join(", ")}}` : "";
  }

  /** Undefined where no function's arguments give this calldata. */
  #typed({ to, data }: ScriptView, options: string): { text: string; item: AbiFunction } | undefined {
    if (data.length < 4) return undefined;
    const { artifacts } = this.chain.build;
    const own = [this.#contracts.of(to)?.artifact, interfaceOf(this.chain, to), this.chain.identify(to)];
    const others = artifacts.filter(({ kind }) => kind === "interface").concat(artifacts);
    const artifact = [...own, ...others].find((one) => one?.kind !== "library" && functionIn(one, data));
    const item = functionIn(artifact, data);
    if (!artifact || !item) return undefined;
    const namesakes = artifact.abi.filter(
      (other) => other.type === "function" && other.name === item.name && other.inputs.length === item.inputs.length,
    );
    try {
      const args = this.literals.arguments(item.inputs, data.subarray(4), artifact, namesakes.length > 1);
      return { text: `${this.as(this.scope.contract(artifact), to)}.${item.name}${options}(${args.join(", ")})`, item };
    } catch (error) {
      if (error instanceof Inexpressible) return undefined;
      throw error;
    }
  }

  /** For ether alone, a fallback function, or calldata that no arguments encode to. */
  #checkRaw(statement: CallStatement, must: Expectation | undefined): Lines {
    const { to, data } = statement;
    const call = `${this.address(to)}.call${this.#options(statement)}(${this.literals.calldata(to, data)})`;
    const ok = this.scope.fresh("succeeded");
    if (!must) return [`(bool ${ok},) = ${call};`, `${ok};`];
    if (must.kind === "succeed" && !statement.must) return [`(bool ${ok},) = ${call};`, `require(${ok});`];
    const { before, after } = this.checks.ofLowLevelCall(must, statement);
    for (const line of before) this.prepare(line);
    return [`(bool ok, bytes memory output) = ${call};`, after];
  }

  /** Puts statements into an external function of the test, and returns its name. */
  #define(stem: string, statements: readonly Statement[], isAtomic: boolean): string {
    const name = this.scope.fresh(stem);
    const outer = this.#isAtomic;
    this.#isAtomic = isAtomic;
    const body = this.statements(statements);
    this.#isAtomic = outer;
    this.#functions.push(["", block(`function ${name}() external`, body)]);
    return name;
  }
}
