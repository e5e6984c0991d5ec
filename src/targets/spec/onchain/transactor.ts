/** Makes the transactions and views that a spec asks for, where it may ask for them. */

import { AbiValueError, type Chain, PANIC_SELECTOR, ZERO_ADDRESS } from "../../../chain/index.ts";
import { type Address, type Evm, type Log, type Snapshot, Status } from "../../../evm/index.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { here, Refusal, SpecError } from "../core/errors.ts";
import type { Names } from "../core/names.ts";
import type { Method, Route } from "./contracts.ts";
import { type Enums, enumsOf } from "./enums.ts";
import { describeCall, type Reading, recordReading } from "./readings.ts";
import { Vocabulary } from "./vocabulary.ts";
import { Wire } from "./wire.ts";

export const TRANSACTION_GAS = 30_000_000;
export const SET_UP_GAS = 2_000_000_000;
/** The work around one call into the engine, in gas. */
export const CALL_COST = 10_000;

export class Transactor {
  readonly chain: Chain;
  readonly evm: Evm;
  readonly names: Names;
  readonly enums: Enums;
  readonly vocabulary: Vocabulary;
  readonly runtime: Runtime;
  caughtAssertion = false;
  /** Transactions are made in set-up and in a handler's call. All else only looks. */
  phase: "set-up" | "call" | "look" = "set-up";
  /** Calls are only being tried out. */
  isUnseen = false;
  /** Sends what names no sender. */
  sender: Address = ZERO_ADDRESS;
  /** Set while a check is being observed. */
  readings: Reading[] | undefined;
  /** The state before the call is being viewed. */
  earlier = false;
  /** Which earlier state that is, for messages. */
  moment = "";
  protected logs: Log[] = [];
  /** Those of a bundle's earlier calls. */
  private earlierLogs = 0;
  protected needs = { events: false, changes: false };
  /** The engine still holds the logs and hashes of the call's last transaction, and nobody has asked for them. */
  protected isUnread = false;
  /** What the step's handler has sent, so that the search can have it sent again and read its values. */
  protected sent: { before: Snapshot; send(): void }[] = [];
  /** While a bundle is being joined, how many calls it has. */
  private members: number | undefined;
  private readonly wire: Wire;

  constructor(runtime: Runtime, names: Names) {
    const { chain } = runtime;
    this.runtime = runtime;
    this.chain = chain;
    this.evm = chain.evm;
    this.names = names;
    this.enums = enumsOf(chain.build);
    this.vocabulary = new Vocabulary(chain, this.enums);
    this.wire = new Wire(chain.evm.lane);
  }

  /** Calls a contract's function. A revert is thrown as a `Refusal`. */
  readonly invoke = (route: Route, method: Method, args: unknown[]): unknown => {
    const { lane } = this.evm;
    const { coder, isView } = method;
    if (!isView) this.beforeTransaction(coder.name);
    const from = route.sender ?? this.sender;
    let size: number;
    try {
      size = this.wire.write(from, route.address, route.value ?? 0n, method, args);
    } catch (error) {
      if (!(error instanceof AbiValueError)) throw error;
      throw new SpecError(
        `${describeCall(this, route, method, args)} does not fit ${coder.signature}: ${error.message}.`,
      );
    }
    const gas = this.phase === "set-up" ? SET_UP_GAS : TRANSACTION_GAS;
    if (this.phase === "call") {
      this.remember(() => lane.call(this.wire.write(from, route.address, route.value ?? 0n, method, args), gas));
    }
    // A view leaves the last transaction's logs and hashes to be read later.
    const status = isView ? lane.inspect(size, gas) : lane.call(size, gas);
    const succeeded = status === Status.Success;
    const result = succeeded
      ? this.wire.read(method, coder.selector, decodeResult)
      : this.wire.read(status, status, this.decodeRefusal);
    this.runtime.cost += lane.gasUsed + CALL_COST;
    if (!isView && this.phase === "call" && !this.isUnseen && lane.sawPanic) {
      this.caughtAssertion ||= succeeded || (status !== Status.Invalid && lane.outputSelector !== PANIC_SELECTOR);
    }
    if (this.readings) recordReading(this, route, method, args, succeeded, result);
    if (succeeded && !isView) this.afterTransaction();
    if (result instanceof Refusal)
      this.refuse(result, this.phase === "call" ? "" : describeCall(this, route, method, args));
    return result;
  };

  private readonly decodeRefusal = (status: Status, output: Uint8Array): Refusal =>
    this.vocabulary.refusal(status, output);

  requireActing(what: string): void {
    if (this.phase !== "look") return;
    throw new SpecError(`${what}() changes the chain, so it belongs in set-up or in a handler's call().`);
  }

  beforeTransaction(what: string): void {
    this.requireActing(what);
    if (this.phase !== "call") return;
    this.readLastTransaction();
    if (!this.isUnseen) {
      if (!this.members) this.runtime.beforeTransaction();
      if (this.members !== undefined) this.evm.lane.continues = this.members++ > 0;
    }
    this.earlierLogs = this.evm.lane.continues ? this.evm.lane.logCount : 0;
  }

  /** Only after a success. */
  afterTransaction(): void {
    if (this.phase === "set-up")
      for (const input of this.evm.preimages().values()) this.runtime.setUpPreimages.push(input);
    if (this.phase !== "call") return;
    this.isUnread = true;
    if (!this.runtime.watchesTransactions || this.isUnseen) return;
    this.readLastTransaction();
    if (this.members === undefined) this.checkTransaction();
  }

  /** Has the oracles judge the transaction that has just succeeded. */
  checkTransaction(): void {
    const { phase } = this;
    this.phase = "look";
    try {
      this.runtime.afterTransaction();
    } finally {
      this.phase = phase;
    }
  }

  /** Makes one transaction of all that `run` sends. Returns how many calls that was. Nothing is checked. */
  join(run: () => void): number {
    this.members = 0;
    try {
      run();
      return this.members;
    } finally {
      this.members = undefined;
      this.evm.lane.continues = false;
    }
  }

  /** Call it just before sending, with a function that sends the same again. */
  remember(send: () => void): void {
    if (this.phase === "call" && !this.isUnseen) this.sent.push({ before: this.evm.state.snapshot(), send });
  }

  /** `what` names the call, for where a refusal is a surprise. */
  refuse(refusal: Refusal, what: string): never {
    throw this.phase === "call" ? refusal : new Refusal(refusal.error, refusal.args, { what, site: here() });
  }

  protected readLastTransaction(): void {
    if (!this.isUnread) return;
    this.isUnread = false;
    if (this.needs.events) this.logs.push(...this.evm.logs().slice(this.earlierLogs));
    if (this.needs.changes && this.phase === "call") this.chain.storage.learn();
  }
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
