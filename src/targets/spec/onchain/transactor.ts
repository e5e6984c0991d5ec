/** Makes the transactions and views that a spec asks for, where it may ask for them. */

import { AbiValueError, PANIC_SELECTOR } from "../../../chain/index.ts";
import { type Address, type Lane, type Outcome, type Snapshot, Status } from "../../../evm/index.ts";
import type { Artifact } from "../../../project/build.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { here, Refusal, SpecError } from "../core/errors.ts";
import type { Names } from "../core/names.ts";
import { CallCodec } from "./call-codec.ts";
import type { CallRecord } from "./call-record.ts";
import type { Method, Route } from "./contracts.ts";
import type { ErrorsAndEvents } from "./errors-and-events.ts";
import type { Modes } from "./mode.ts";
import { describeCall, type Readings } from "./readings.ts";
import { ViewTape } from "./view-tape.ts";

const TRANSACTION_GAS = 30_000_000;
const SET_UP_GAS = 2_000_000_000;
/** The work around one call into the engine, in gas. */
const CALL_COST = 10_000;

export interface TransactorParts {
  runtime: Runtime;
  names: Names;
  modes: Modes;
  record: CallRecord;
  readings: Readings;
  errorsAndEvents: ErrorsAndEvents;
}

export class Transactor {
  readonly #parts: TransactorParts;
  readonly #lane: Lane;
  readonly #codec: CallCodec;
  /** What the step's handler has sent, so that the search can have it sent again and read its values. */
  #sent: { before: Snapshot; send(): void }[] = [];
  /** While a bundle is being joined, how many calls it has. */
  #members: number | undefined;
  /** The tape of the check that is running, if it has one. */
  #tape: ViewTape | undefined;

  constructor(parts: TransactorParts) {
    this.#parts = parts;
    this.#lane = parts.runtime.evm.lane;
    this.#codec = new CallCodec(this.#lane);
  }

  /** Calls a contract's function. A revert is thrown as a `Refusal`. */
  readonly invoke = (route: Route, method: Method, args: unknown[]): unknown => {
    const { runtime, modes, readings } = this.#parts;
    const { phase, sender, callback, moment } = modes.now;
    const from = route.sender ?? sender;
    const isPlainView = method.isView && moment === undefined && !route.value && !callback && !readings.isObserving;
    const tape = isPlainView ? this.#tape : undefined;
    const known = tape?.next(from, route.address, method, args);
    if (known !== undefined) {
      runtime.cost += known.cost;
      return known.result;
    }
    const result = this.#send(from, route, method, args);
    if (result instanceof Refusal) {
      // This is the shallowest place to throw from, and each frame that a throw passes costs time.
      if (phase === "call" || callback) throw result;
      this.refuse(result, this.#describe(route, method, args));
    }
    const lane = this.#lane;
    if (tape && !lane.calledHost) tape.keep(from, route.address, method, args, result, lane.gasUsed + CALL_COST);
    return result;
  };

  /** Gives the result or the `Refusal`. */
  #send(from: Address, route: Route, method: Method, args: unknown[]): unknown {
    const { runtime, modes, record, readings } = this.#parts;
    const { phase, isUnseen, callback } = modes.now;
    const lane = this.#lane;
    const { coder, isView } = method;
    const gas = phase === "set-up" ? SET_UP_GAS : TRANSACTION_GAS;
    let status: Status;
    try {
      if (callback) return this.#callBack(from, route, method, args, callback);
      if (!isView) this.#beforeTransaction(coder.name);
      const size = this.#codec.write(from, route, method, args);
      if (phase === "call") this.#remember(this.#sending(from, route, method, args));
      // A view leaves the last transaction's logs and hashes to be read later.
      status = isView ? lane.inspect(size, gas) : lane.call(size, gas);
    } catch (error) {
      if (!(error instanceof AbiValueError)) throw error;
      throw new SpecError(`${this.#describe(route, method, args)} does not fit ${coder.signature}: ${error.message}.`);
    }
    const succeeded = status === Status.Success;
    const result = succeeded
      ? this.#codec.read(method, coder.selector, decodeResult)
      : this.#codec.read(status, status, this.#decodeRefusal);
    runtime.cost += lane.gasUsed + CALL_COST;
    if (!isView && phase === "call" && !isUnseen && lane.sawPanic) {
      record.caughtAssertion ||= succeeded || (status !== Status.Invalid && lane.outputSelector !== PANIC_SELECTOR);
    }
    readings.addCall(route, method, args, succeeded, result);
    if (succeeded && !isView) this.#afterTransaction();
    return result;
  }

  /** It is made here so that a call which is not remembered allocates no closure's scope. */
  #sending(from: Address, route: Route, method: Method, args: unknown[]): () => void {
    return () => this.#lane.call(this.#codec.write(from, route, method, args), TRANSACTION_GAS);
  }

  /** The same check, with a tape of its own. */
  repeatedly<Value>(check: () => Value): () => Value {
    let tape: ViewTape | undefined;
    return () => {
      tape ??= new ViewTape(this.#parts.runtime);
      this.#tape = tape;
      tape.begin();
      try {
        return check();
      } finally {
        tape.end();
        this.#tape = undefined;
      }
    };
  }

  /** The lane holds the calldata of the transaction that is running, so a call inside it goes the general way. */
  #callBack(from: Address, route: Route, method: Method, args: unknown[], callback: { gasLeft: number }): unknown {
    const data = method.coder.input.encode((method.toAbi?.(args) ?? args) as unknown[]);
    const { address: to, value } = route;
    const request = { from, to, data, value, gas: callback.gasLeft, static: method.isView };
    const { status, output, gasUsed } = this.#parts.runtime.evm.call(request);
    callback.gasLeft -= gasUsed;
    return status === Status.Success ? decodeResult(method, output) : this.#decodeRefusal(status, output);
  }

  /** Returns the new contract's address. A revert is thrown as a `Refusal`. */
  create(artifact: Artifact, args: Uint8Array, { sender, value }: Omit<Route, "address">): Address {
    const { runtime, modes } = this.#parts;
    const { phase, callback } = modes.now;
    const from = sender ?? modes.now.sender;
    const gas = callback?.gasLeft ?? (phase === "set-up" ? SET_UP_GAS : TRANSACTION_GAS);
    const send = (): Outcome => runtime.chain.tryDeploy(artifact, { from, args, value, gas });
    if (!callback) {
      this.#beforeTransaction("s.deploy");
      this.#remember(send);
    }
    const { status, output, created, gasUsed } = send();
    if (callback) callback.gasLeft -= gasUsed;
    else runtime.cost += gasUsed + CALL_COST;
    if (!created) return this.refuse(this.#decodeRefusal(status, output), `The constructor of ${artifact.name}`);
    if (!callback) this.#afterTransaction();
    return created;
  }

  requireActing(what: string): void {
    if (this.#parts.modes.now.phase !== "look") return;
    throw new SpecError(`${what}() changes the chain, so it belongs in set-up or in a handler's call().`);
  }

  /** `what` names the call, for where a refusal is a surprise. */
  refuse(refusal: Refusal, what: string): never {
    const isExpected = this.#parts.modes.now.phase === "call";
    throw isExpected ? refusal : new Refusal(refusal.error, refusal.args, { what, site: here() });
  }

  /** Makes one transaction of all that `run` sends. Returns how many calls that was. Nothing is checked. */
  join(run: () => void): number {
    this.#members = 0;
    try {
      run();
      return this.#members;
    } finally {
      this.#members = undefined;
      this.#lane.continues = false;
    }
  }

  /** Has the oracles judge the transaction that has just succeeded. */
  checkTransaction(): void {
    const { modes, runtime } = this.#parts;
    modes.within({ phase: "look" }, () => runtime.afterTransaction());
  }

  beginStep(): void {
    if (this.#sent.length > 0) this.#sent = [];
  }

  /** Sends again what the step sent, each from its own state. Of a step that was undone, only the first is left. */
  repeat(afterEach: (before: Snapshot) => void): void {
    const { chainState } = this.#parts.runtime;
    for (const { before, send } of this.#sent) {
      if (before > chainState.mark()) continue;
      chainState.viewAt(before, () => {
        const start = chainState.mark();
        send();
        afterEach(start);
      });
    }
  }

  #remember(send: () => void): void {
    const { phase, isUnseen } = this.#parts.modes.now;
    if (phase === "call" && !isUnseen) this.#sent.push({ before: this.#parts.runtime.chainState.mark(), send });
  }

  #beforeTransaction(what: string): void {
    const { runtime, modes, record } = this.#parts;
    this.requireActing(what);
    if (modes.now.phase !== "call") return;
    record.keep();
    if (!modes.now.isUnseen) {
      if (!this.#members) runtime.beforeTransaction();
      if (this.#members !== undefined) this.#lane.continues = this.#members++ > 0;
    }
    record.beforeTransaction();
  }

  /** Only after a success. */
  #afterTransaction(): void {
    const { runtime, modes, record } = this.#parts;
    const { phase, isUnseen } = modes.now;
    if (phase === "set-up") for (const input of runtime.evm.preimages().values()) runtime.setUpPreimages.push(input);
    if (phase !== "call") return;
    record.afterTransaction();
    if (!runtime.watchesTransactions || isUnseen) return;
    record.keep();
    if (this.#members === undefined) this.checkTransaction();
  }

  #describe(route: Route, method: Method, args: unknown[]): string {
    return describeCall(this.#parts.runtime.chain, this.#parts.names, route, method, args);
  }

  readonly #decodeRefusal = (status: Status, output: Uint8Array): Refusal =>
    this.#parts.errorsAndEvents.refusal(status, output);
}

/** Nothing, the one result, or a tuple of them. */
function decodeResult({ coder, fromAbi }: Method, output: Uint8Array): unknown {
  try {
    const decoded = coder.output.decode(output);
    const results = (fromAbi?.(decoded) ?? decoded) as unknown[];
    return results.length > 1 ? results : results[0];
  } catch (error) {
    if (!(error instanceof AbiValueError)) throw error;
    return new Refusal("a result that does not fit its ABI");
  }
}
