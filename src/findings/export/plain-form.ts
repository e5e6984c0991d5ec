/**
 * The form that a person would write: the project's own set-up, typed calls under `vm.prank`, and one assertion.
 * Contracts get other addresses than they had in the run, so this form is used only after it has been rehearsed.
 */

import type { AbiFunction } from "abitype";
import { functionCoder, PANIC_SELECTOR, selectorOf, signatureOf } from "../../chain/index.ts";
import { type Address, type EnvironmentKey, type Snapshot, Status } from "../../evm/index.ts";
import type { OpcodeName } from "../../evm/opcodes.ts";
import { constructorInputs } from "../../project/artifacts.ts";
import type { Artifact } from "../../project/index.ts";
import {
  type CallStatement,
  type DeployStatement,
  type Expectation,
  flatten,
  isTransaction,
  type Statement,
  type TestScript,
  type View,
} from "../../targets/runtime/script.ts";
import { CodeReads } from "./code-reads.ts";
import { type Birth, Form, selectsFork, type TestBody } from "./form.ts";
import { findGetters, type Getter, interfaceOf } from "./getters.ts";
import { block, type Lines } from "./lines.ts";
import { Inexpressible } from "./scope.ts";
import { StandIns } from "./stand-ins.ts";

const CHEATCODE_ERROR = functionCoder("CheatcodeError(string)").selector;
/** With more arrays than this in one function, each statement's get a block, or the stack would be too deep. */
const MAX_LOOSE_ARRAYS = 4;

/** A state variable of the test that holds a contract. */
interface Variable {
  name: string;
  /** Without one, it is an `address`. */
  artifact: Artifact | undefined;
}

export class PlainForm extends Form {
  readonly isTyped = true;
  readonly #reads: CodeReads;
  readonly #standIns: StandIns;
  readonly #variables = new Map<Address, Variable>();
  readonly #declarations: string[] = [];
  readonly #functions: Lines[] = [];
  /** What the test deploys itself. Every other contract is reached from these. */
  readonly #roots: Address[] = [];
  /** The last lines of `setUp`, which look up the contracts that the test goes on to use. */
  readonly #lookUps: string[] = [];
  readonly #bornInSetUp = new Set<Address>();
  readonly #getters = new Map<Snapshot, Map<Address, Getter>>();
  readonly #recordings = new Map<Statement, string>();
  /** For a statement of set-up: whether the one before it and the one after it have the same sender. */
  readonly #runs = new Map<Statement, { continues: boolean; isContinued: boolean }>();
  #setUpEnd: Snapshot = 0;
  #moment: Snapshot = 0;
  /** The statements are inside a function whose failure the test catches as a whole. */
  #isAtomic = false;
  #arrays = 0;

  constructor(script: TestScript, message: string) {
    super(script, message);
    this.#reads = new CodeReads(script);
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
      declarations: [this.constants.splice(0), this.#declarations.splice(0)],
      lines,
      functions: this.#functions.splice(0),
      imports: new Map([...this.scope.imports].map(([path, names]) => [path, new Map(names)])),
    };
    const installation = this.#standIns.install();
    this.isSetUp = false;
    this.#setUpEnd = this.#moment;
    for (const address of this.births.keys()) this.#bornInSetUp.add(address);
    const { body } = this.script;
    const split = isSplit ? Math.max(0, body.findLastIndex(isTransaction)) : 0;
    const [early, test] = [this.statements(body.slice(0, split)), this.statements(body.slice(split))];
    const standIns = this.#standIns.parts;
    return {
      scope: this.scope,
      setUp,
      companions: standIns.contracts,
      declarations: [this.constants, this.#declarations, standIns.declarations],
      lastOfSetUp: [this.#lookUps, installation, early],
      test,
      functions: [this.#functions, standIns.functions],
    };
  }

  readonly as = (type: string, address: Address): string => {
    const variable = this.#variableOf(address);
    if (variable?.artifact && this.scope.contract(variable.artifact) === type) return variable.name;
    return this.#convert(type, this.address(address));
  };

  protected needsLookUp(address: Address): boolean {
    return this.#variables.has(address) || this.births.has(address);
  }

  protected lookUp(address: Address): string | undefined {
    const variable = this.#variableOf(address);
    return variable && (variable.artifact ? `address(${variable.name})` : variable.name);
  }

  protected reads(key: EnvironmentKey): boolean {
    return this.#reads.environment(key);
  }

  protected override assemble(preparation: readonly string[], lines: Lines, statement: Statement): Lines {
    if (isTransaction(statement)) this.#moment = statement.after ?? this.#moment;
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
      const { name } = this.#declare(address, undefined);
      const create = `assembly { sstore(${name}.slot, create(${value}, add(${code}, 32), mload(${code}))) }`;
      return this.#sent(statement, [create]);
    }
    const args = this.literals.arguments(constructorInputs(artifact), data, artifact).join(", ");
    const creation = `new ${this.scope.contract(artifact)}${this.#options(statement)}(${args})`;
    const shown = this.#typeAt(address, artifact) ?? artifact;
    const { name } = this.#declare(address, shown);
    this.#roots.push(address);
    const typed = shown === artifact ? creation : this.#convert(this.scope.contract(shown), `address(${creation})`);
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
    const lines = typed ? this.#checkTyped(typed.text, must, statement, typed.item) : this.#checkRaw(statement, must);
    return this.#sent(statement, lines);
  }

  protected atomic(statements: Statement[], must: Expectation | undefined): Lines {
    const last = statements.findLast(isTransaction) as CallStatement | DeployStatement;
    return this.#checkTyped(`this.${this.#define("step", statements, true)}()`, must, last);
  }

  protected view(view: View): string {
    const typed = this.#typed(view, "");
    const outputs = typed?.item.outputs ?? [];
    if (typed && outputs.length === 1 && /^uint\d+$/.test(outputs[0].internalType ?? "")) return typed.text;
    return `wordFrom(${this.address(view.to)}, ${this.literals.calldata(view.to, view.data)})`;
  }

  protected answers(view: View, succeeded: boolean, output: Uint8Array): string {
    const typed = succeeded ? this.#typed(view, "") : undefined;
    const compared = typed && this.#returns(typed.text, typed.item, output);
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
    const isIncidental = this.isSetUp || (statement.kind === "call" && statement.isCheck);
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
      ...(burnsGas ? [`gas: ${this.literals.number(BigInt(this.gasLimit(gas)))}`] : []),
    ];
    return options.length > 0 ? `{${options.join(", ")}}` : "";
  }

  /** Undefined where no function's arguments give this calldata. */
  #typed({ to, data }: View, options: string): { text: string; item: AbiFunction } | undefined {
    if (data.length < 4) return undefined;
    const { artifacts } = this.chain.build;
    const own = [this.#variableOf(to)?.artifact, interfaceOf(this.chain, to), this.chain.identify(to)];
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

  #checkTyped(
    call: string,
    must: Expectation | undefined,
    { output, gas }: CallStatement | DeployStatement,
    item?: AbiFunction,
  ): Lines {
    // A fix may make a call revert, and the test goes on, as a replay does.
    const tolerant = `try ${call} {} catch {}`;
    const onRevert = (condition: string): string =>
      `try ${call} {} catch (bytes memory reason) {\n    ${this.require(condition)}\n}`;
    switch (must?.kind) {
      case undefined:
        return [tolerant];
      case "succeed":
        return [must.orSkip ? onRevert(this.#isRejection()) : `${call};`];
      case "revert":
        return [this.#expectRevert(must), `${call};`];
      case "return": {
        const condition = item && this.#returns(call, item, must.data);
        if (!condition) throw new Inexpressible();
        return [this.require(condition)];
      }
      case "emit":
        return ["vm.recordLogs();", `${call};`, this.emitted(must.logs)];
      case "emitOne":
        return ["vm.recordLogs();", `${call};`, this.emittedOne(must.signatures)];
      case "notEmit":
        return ["vm.recordLogs();", tolerant, this.notEmitted(must.signatures)];
      case "notInvalid":
        this.prepare("uint256 gasBefore = gasleft();");
        return [`try ${call} {} catch {\n    ${this.require(`gasBefore - gasleft() < ${this.gasLimit(gas)}`)}\n}`];
      case "notAssert": {
        if (must.messages && selectorOf(output) === CHEATCODE_ERROR) {
          const errors = ["CheatcodeError(string)"].map((error) => `bytes4(reason) != bytes4(keccak256("${error}"))`);
          const panics = must.panics.map((code) => `keccak256(reason) != keccak256(${panic(code)})`);
          return [onRevert([...errors, ...panics].join("\n        && "))];
        }
        if (must.messages && selectorOf(output) !== PANIC_SELECTOR) return [onRevert(this.notAsserted(must, "reason"))];
        const condition = must.panics.map((code) => `code != 0x${code.toString(16).padStart(2, "0")}`).join(" && ");
        return [`try ${call} {} catch Panic(uint256 code) {\n    ${this.require(condition)}\n} catch {}`];
      }
    }
  }

  /** For ether alone, a fallback function, or calldata that no arguments encode to. */
  #checkRaw(statement: CallStatement, must: Expectation | undefined): Lines {
    const { to, data } = statement;
    const call = `${this.address(to)}.call${this.#options(statement)}(${this.literals.calldata(to, data)})`;
    const ok = this.scope.fresh("succeeded");
    if (!must) return [`(bool ${ok},) = ${call};`, `${ok};`];
    if (must.kind === "succeed" && !statement.must) return [`(bool ${ok},) = ${call};`, `require(${ok});`];
    const { before, after } = this.checkOutcome(must, statement);
    for (const line of before) this.prepare(line);
    return [`(bool ok, bytes memory output) = ${call};`, after];
  }

  #returns(call: string, item: AbiFunction, output: Uint8Array): string | undefined {
    const [result, ...more] = item.outputs;
    if (!result || more.length > 0) return undefined;
    const { type, internalType = type } = result;
    if (!/^(u?int\d+|address|bool|bytes\d+)$/.test(internalType) && !internalType.startsWith("enum ")) {
      return `keccak256(abi.encode(${call})) == keccak256(${this.literals.encoded([result], output)})`;
    }
    if (type.endsWith("]")) return undefined;
    const [value] = this.literals.arguments([result], output, undefined, type.startsWith("bytes"));
    return value === "true" ? call : value === "false" ? `!${call}` : `${call} == ${value}`;
  }

  #expectRevert({ data, isWhole }: Expectation & { kind: "revert" }): string {
    if (!data) return "vm.expectRevert();";
    const error = this.chain.decoder.error(data);
    if (isWhole)
      return `vm.expectRevert(bytes(${this.literals.revertData(data)}));`.replace(/bytes\((abi.*)\)\);$/, "$1);");
    const known = this.chain.build.artifacts
      .flatMap(({ abi }) => abi.filter((item) => item.type === "error"))
      .map(signatureOf)
      .find((signature) => functionCoder(signature).selector === selectorOf(data));
    const signature = error?.signature ?? known;
    if (!signature || data.length > 4) throw new Inexpressible();
    return `vm.expectPartialRevert(bytes4(keccak256("${signature}")));`;
  }

  /** `vm.assume` and `vm.skip` revert with a text that starts so, and fuzzlib's clamps with their own error. */
  #isRejection(): string {
    const clamps = this.chain.build.artifacts.some(({ abi }) =>
      abi.some((item) => item.type === "error" && item.name === "ClampFail"),
    );
    return `bytes9(reason) == "FOUNDRY::"${clamps ? ' || bytes4(reason) == bytes4(keccak256("ClampFail(string)"))' : ""}`;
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

  #convert(type: string, address: string): string {
    const isPayable = this.chain.build.artifacts.some(
      ({ name, abi }) =>
        type.startsWith(name) &&
        abi.some((item) => item.type === "receive" || (item.type === "fallback" && item.stateMutability === "payable")),
    );
    return `${type}(${isPayable ? `payable(${address})` : address})`;
  }

  /** A proxy that names its implementation in no standard way gets the type of a contract that has all that it is asked. */
  #typeAt(address: Address, own: Artifact | undefined): Artifact | undefined {
    const calls = flatten([...this.script.setUp, ...this.script.body]).filter(
      (statement): statement is CallStatement =>
        statement.kind === "call" && statement.to === address && statement.data.length >= 4,
    );
    const answersAll = (artifact: Artifact | undefined): boolean =>
      calls.every(({ data }) => functionIn(artifact, data));
    const likeliest = interfaceOf(this.chain, address) ?? own;
    if (answersAll(likeliest)) return likeliest;
    return this.chain.build.artifacts.find((other) => other.kind === "contract" && answersAll(other)) ?? likeliest;
  }

  #declare(address: Address, artifact: Artifact | undefined, hint?: string): Variable {
    const type = artifact ? this.scope.contract(artifact) : "address";
    const name = this.scope.variable(this.chain.labelOf(address) ?? hint ?? artifact?.name ?? "deployed");
    this.#declarations.push(`${type} ${name};`);
    this.#variables.set(address, { name, artifact });
    return { name, artifact };
  }

  /** The first use of a contract that another created declares a variable for it, and finds it. */
  #variableOf(address: Address): Variable | undefined {
    const birth = this.births.get(address);
    if (this.#variables.has(address) || !birth) return this.#variables.get(address);
    const isFromSetUp = !this.isSetUp && this.#bornInSetUp.has(address);
    const early = isFromSetUp ? this.#getterAt(this.#setUpEnd, address) : undefined;
    const getter = early ?? (isFromSetUp ? undefined : this.#getterAt(this.#moment, address));
    const source = getter ? this.#callGetter(getter) : this.#derive(birth);
    const artifact = this.#typeAt(address, birth.artifact);
    const isNamedByGetter = getter?.argument === undefined && getter?.element === undefined;
    const variable = this.#declare(
      address,
      artifact,
      isNamedByGetter ? getter?.item.name.replace(/^get(?=[A-Z])/, "") : undefined,
    );
    const returned = getter?.item.outputs[0].internalType?.replace("[]", "") ?? "address";
    const plain = returned.startsWith("contract ") ? `address(${source})` : source;
    const converted = artifact ? this.#convert(this.scope.contract(artifact), plain) : plain;
    const line = `${variable.name} = ${returned === `contract ${artifact?.name}` ? source : converted};`;
    if (!getter && source.startsWith("createdIn")) {
      birth.after.push(line);
      this.scope.editsSetUp ||= isFromSetUp;
    } else if (isFromSetUp) this.#lookUps.push(line);
    else this.prepare(line);
    return variable;
  }

  #getterAt(moment: Snapshot, address: Address): Getter | undefined {
    const found = this.#getters.get(moment) ?? findGetters(this.chain, moment, this.#roots, this.births);
    this.#getters.set(moment, found);
    return found.get(address);
  }

  #callGetter({ owner, item, argument, element }: Getter): string {
    const { name } = this.#variableOf(owner) as Variable;
    return `${name}.${item.name}(${argument ?? ""})${element === undefined ? "" : `[${element}]`}`;
  }

  /** With no getter, an address follows from its creator's nonce, or else is read as the contract is created. */
  #derive({ address, creator, nonce, statement, before, after }: Birth): string {
    if (nonce !== undefined && this.needsLookUp(creator)) {
      return `vm.computeCreateAddress(${this.address(creator)}, ${nonce})`;
    }
    let recording = this.#recordings.get(statement);
    if (recording === undefined) {
      recording = this.scope.fresh("recording");
      this.#recordings.set(statement, recording);
      before.push("vm.startStateDiffRecording();");
      after.push(
        `(, bytes memory ${recording}) = address(vm).call(abi.encodeWithSignature("stopAndReturnStateDiff()"));`,
      );
    }
    const turn = statement.creations.findIndex((creation) => creation.address === address);
    return `createdIn(${recording}, ${turn + (statement.kind === "deploy" ? 1 : 0)})`;
  }
}

function functionIn(artifact: Artifact | undefined, data: Uint8Array): AbiFunction | undefined {
  const selector = selectorOf(data);
  return artifact?.abi.find(
    (item): item is AbiFunction => item.type === "function" && functionCoder(item).selector === selector,
  );
}

function panic(code: number): string {
  return `abi.encodeWithSignature("Panic(uint256)", ${code})`;
}
