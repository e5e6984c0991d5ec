/**
 * The form that repeats a run exactly: each contract at the address that it had, and each call made by its sender
 * itself. It is long, so it serves only where the plain form does not reproduce the bug.
 */

import type { Address } from "../../evm/index.ts";
import { constructorInputs } from "../../project/artifacts.ts";
import { solidityComment, solidityString } from "../../support/printable.ts";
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
import { Form, type TestBody } from "./form.ts";
import { COPY } from "./helpers.ts";
import type { Lines } from "./lines.ts";
import { Inexpressible } from "./scope.ts";

const KEEP_OWN_CODE = `vm.etch(${COPY}, codeOf(address(this)));`;

/** Forge refuses some of a harness's pranks while the test has one open, so a call that pranks is sent by its sender. */
function senderOf({ cheatcodes }: CallStatement | DeployStatement): "send" | "sendItself" {
  return ["prank", "startPrank", "broadcast", "startBroadcast"].some((name) => cheatcodes.has(name))
    ? "sendItself"
    : "send";
}

export class ExactForm extends Form {
  readonly isTyped = false;
  /** A test cannot import what needs an older compiler than its own, so it then asks forge for the bytecode. */
  readonly #loadsByName: boolean;
  /** The moving contracts that the test names, in the order of its array `created`. */
  readonly #looked: Address[] = [];
  /** What stands before each transaction that only runs if the one before it succeeded. */
  #guard = "";

  constructor(script: TestScript, message: string, loadsByName: boolean) {
    super(script, message);
    this.#loadsByName = loadsByName;
  }

  write(): TestBody {
    const { forkBlock, standIns = [], body } = this.script;
    const onFork = forkBlock === undefined ? [] : [this.forkLines(), KEEP_OWN_CODE, this.#allowCheatcodes()];
    const setUp = this.statements(this.setUpStatements());
    this.isSetUp = false;
    const steps = this.statements(body);
    const created =
      this.#looked.length === 0
        ? []
        : [
            "// These addresses change with the bytecode, so they are read as the contracts are created.",
            `address[${this.#looked.length}] memory created;`,
          ];
    const reentrant = standIns.map((account) => `reenter(${this.address(account)});`);
    return {
      scope: this.scope,
      companions: [],
      declarations: this.constants,
      // A Foundry harness takes the test's own address, so nothing may run between its deployment and the test's end.
      lastOfSetUp: [],
      test: ["bool ok;", "bytes memory output;", created, KEEP_OWN_CODE, onFork, setUp, reentrant, "", steps],
      functions: [],
    };
  }

  readonly as = (): string => {
    throw new Inexpressible();
  };

  /**
   * An address made by CREATE2 follows from the bytecode, so any edit moves it, and with it all that its contract
   * creates. A test that wrote it down would then call nothing and pass.
   */
  protected needsLookUp(address: Address): boolean {
    const birth = this.births.get(address);
    return birth !== undefined && (birth.nonce === undefined || this.needsLookUp(birth.creator));
  }

  protected lookUp(address: Address): string | undefined {
    const birth = this.births.get(address);
    if (!birth || !this.needsLookUp(address)) return undefined;
    if (this.#looked.includes(address)) return `created[${this.#looked.indexOf(address)}]`;
    const place = `created[${this.#looked.push(address) - 1}]`;
    if (birth.before.length === 0) {
      birth.before.push("vm.startStateDiffRecording();");
      birth.after.push('output = ask(address(vm), abi.encodeWithSignature("stopAndReturnStateDiff()"));');
    }
    const turn = birth.statement.creations.findIndex((creation) => creation.address === address);
    birth.after.push(`${place} = createdIn(output, ${turn});`);
    return place;
  }

  protected reads(): boolean {
    return true;
  }

  protected deploy(statement: DeployStatement): Lines {
    const { artifact, address, from, value, data } = statement;
    let code = this.literals.hex(data);
    if (artifact) {
      const compiled = this.#loadsByName
        ? `vm.getCode(${solidityString(artifact.id)})`
        : `type(${this.scope.contract(artifact)}).creationCode`;
      const args = this.literals.encoded(constructorInputs(artifact), data);
      code = data.length > 0 ? `abi.encodePacked(${compiled}, ${args})` : compiled;
    }
    const line = `${this.#guard}(ok, output) = deployAt(${this.address(address)}, ${this.address(from)}, ${value}, ${code}, ${senderOf(statement)});`;
    return [line, this.isSetUp ? 'require(ok, "A constructor reverted.");' : []];
  }

  protected call(statement: CallStatement): Lines {
    const { from, to, value, data, gas, must, answers } = statement;
    const [callback] = answers.flatMap((answer) => answer.statements);
    const held = this.isSetUp ? [] : (this.script.standIns ?? []).map((account) => this.#hold(account, callback));
    const calldata = this.literals.calldata(to, data);
    const limit = this.isSetUp ? "gasleft()" : gasLimit(gas);
    const send = `${this.#guard}(ok, output) = ${senderOf(statement)}(${this.address(from)}, ${this.address(to)}, ${value}, ${calldata}, ${limit});`;
    const shown = calldata.startsWith("hex") ? solidityComment(this.chain.decoder.describeCall(to, data)) : [];
    if (this.isSetUp) return [shown, send, 'require(ok, "A call of set-up reverted.");'];
    const { before, after } = must ? this.checks.ofLowLevelCall(must, statement) : { before: [], after: [] };
    return [held, shown, before, send, after];
  }

  protected atomic(statements: Statement[], must: Expectation | undefined): Lines {
    const last = statements.findLast(isTransaction) as CallStatement | DeployStatement;
    const { before, after } = must ? this.checks.ofLowLevelCall(must, last) : { before: [], after: [] };
    const snapshot = this.scope.fresh("snapshot");
    this.#guard = "if (ok) ";
    const inner = this.statements(statements);
    this.#guard = "";
    const undo = `if (!ok) vm.revertToState(${snapshot});`;
    return [`uint256 ${snapshot} = vm.snapshotState();`, "ok = true;", before, inner, undo, after];
  }

  protected view({ to, data }: ScriptView): string {
    return `wordFrom(${this.address(to)}, ${this.literals.calldata(to, data)})`;
  }

  protected answers({ from, to, data }: ScriptView, succeeded: boolean, output: Uint8Array): string {
    const outputs = this.chain.decoder.call(to, data)?.coder.item.outputs;
    const answer = succeeded ? this.literals.encoded(outputs, output) : this.literals.revertData(output);
    const rest = `${this.address(to)}, ${this.literals.calldata(to, data)}, ${succeeded}, ${answer}`;
    return from ? `answersTo(${this.address(from)}, ${rest})` : `answers(${rest})`;
  }

  #hold(account: Address, callback: CallStatement | DeployStatement | undefined): string {
    const held =
      callback?.kind === "call"
        ? `${this.address(callback.to)}, ${callback.value}, ${this.literals.calldata(callback.to, callback.data)}`
        : 'address(0), 0, ""';
    return `holdCallback(${this.address(account)}, ${held});`;
  }

  /** On a fork only listed accounts may use cheatcodes, and the test's helpers run at every account that sends. */
  #allowCheatcodes(): string[] {
    const transactions = flatten([...this.script.setUp, ...this.script.body]).filter(isTransaction);
    const accounts = transactions.flatMap((one) => (one.kind === "deploy" ? [one.from, one.address] : one.from));
    return [COPY, ...[...new Set(accounts)].map(this.address)].map((account) => `vm.allowCheatcodes(${account});`);
  }
}
