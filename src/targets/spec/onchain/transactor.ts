/** Makes the transactions and views that a spec asks for, where it may ask for them. */

import { AbiValueError, type Chain, ZERO_ADDRESS } from "../../../chain/index.ts";
import { type Address, type Evm, type Log, Status } from "../../../evm/index.ts";
import type { Summary } from "../../subject.ts";
import { here, Refusal, SpecError } from "../core/errors.ts";
import type { Names } from "../core/names.ts";
import type { Method, Route } from "./contracts.ts";
import { type Enums, enumsOf } from "./enums.ts";
import { describeCall, type Operation, type Reading, recordCall } from "./operations.ts";
import { Vocabulary } from "./vocabulary.ts";
import { Wire } from "./wire.ts";

/** Sees each transaction of a handler. `check` comes only after a success, and before any view. */
export interface Monitor {
  begin(): void;
  check(): void;
  beginBatch(): void;
  drain(counters: Record<string, number>): void;
  summarize(counters: Record<string, number>): Pick<Summary, "properties" | "warnings">;
}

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
  readonly monitors: Monitor[] = [];
  cost = 0;
  /** Transactions are made in set-up and in a handler's call. All else only looks. */
  phase: "set-up" | "call" | "look" = "set-up";
  /** Calls are only being tried out. */
  isUnseen = false;
  /** Sends what names no sender. */
  sender: Address = ZERO_ADDRESS;
  /** Set while they are being recorded: in set-up, and in a traced call. */
  operations: Operation[] | undefined = [];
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
  /** In this step. If not, the engine's recordings are of whatever this worker ran before. */
  protected hasTransacted = false;
  private readonly wire: Wire;

  constructor(chain: Chain, names: Names) {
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
    let size: number;
    try {
      size = this.wire.write(route.sender ?? this.sender, route.address, route.value ?? 0n, method, args);
    } catch (error) {
      if (!(error instanceof AbiValueError)) throw error;
      throw new SpecError(
        `${describeCall(this, route, method, args)} does not fit ${coder.signature}: ${error.message}.`,
      );
    }
    const gas = this.phase === "set-up" ? SET_UP_GAS : TRANSACTION_GAS;
    // A view leaves the last transaction's logs and hashes to be read later.
    const status = isView ? lane.inspect(size, gas) : lane.call(size, gas);
    const succeeded = status === Status.Success;
    const result = succeeded
      ? this.wire.read(method, coder.selector, decodeResult)
      : this.wire.read(status, status, this.decodeRefusal);
    this.cost += lane.gasUsed + CALL_COST;
    if (this.operations || this.readings) recordCall(this, route, method, args, succeeded, result);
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
    this.hasTransacted = true;
    this.readLastTransaction();
    if (!this.isUnseen) for (const monitor of this.monitors) monitor.begin();
    this.earlierLogs = this.evm.lane.continues ? this.evm.lane.logCount : 0;
  }

  /** Only after a success. */
  afterTransaction(): void {
    if (this.phase !== "call") return;
    this.isUnread = true;
    if (this.monitors.length === 0 || this.isUnseen) return;
    this.readLastTransaction();
    for (const monitor of this.monitors) monitor.check();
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
