/** A recorded transaction in a spec's terms. Methods are bound when they are asked for, so it can be destructured. */

import type { RecordedTransaction, TransactionCall } from "../../../assertions/transaction.ts";
import { AbiValueError, toHex, type VariableChange } from "../../../chain/index.ts";
import type { Address, Hex, Snapshot } from "../../../evm/index.ts";
import { SpecError } from "../core/errors.ts";
import { functionOf, type Method, methodOf } from "../onchain/contracts.ts";
import { enumConverter } from "../onchain/enums.ts";
import { placeOf } from "../onchain/locations.ts";
import type { ChainSystem } from "../onchain/system.ts";
import { covers, stepValue } from "../onchain/write-set.ts";
import type { SeenChange } from "./api.ts";

interface Extent {
  before: Snapshot;
  after: Snapshot;
  firstLog?: number;
  endLog?: number;
}

abstract class SpanView {
  readonly #system: ChainSystem;
  readonly #transaction: RecordedTransaction;
  readonly #extent: Extent;

  constructor(system: ChainSystem, transaction: RecordedTransaction, extent: Extent) {
    this.#system = system;
    this.#transaction = transaction;
    this.#extent = extent;
  }

  /** For messages, as in `call 2`. */
  protected abstract title(): string;

  get before(): <Value>(view: () => Value) => Value {
    return (view) => this.#system.viewAt(this.#extent.before, view, ` before ${this.title()}`);
  }

  get after(): <Value>(view: () => Value) => Value {
    return (view) => this.#system.viewAt(this.#extent.after, view, ` after ${this.title()}`);
  }

  get delta(): (view: () => bigint) => bigint {
    return (view) => -this.before(view) + this.after(view);
  }

  get events(): (name: string, emitter?: { address: Address }) => unknown[][] {
    return (name, emitter) => {
      const logs = this.#transaction.logsBetween(this.#extent.firstLog, this.#extent.endLog);
      return this.#system.errorsAndEvents.events(
        emitter ? logs.filter((log) => log.address === emitter.address) : logs,
        name,
      );
    };
  }
}

class CallView extends SpanView {
  readonly id: number;
  readonly kind: string;
  readonly caller: Address;
  readonly to: Address;
  readonly value: bigint;
  readonly #owner: TransactionView;
  readonly #system: ChainSystem;
  readonly #call: TransactionCall;
  #method: Method | undefined;

  constructor(
    owner: TransactionView,
    system: ChainSystem,
    transaction: RecordedTransaction,
    call: TransactionCall,
    method?: Method,
  ) {
    super(system, transaction, call);
    this.id = call.id;
    this.kind = call.kind;
    this.caller = call.caller;
    this.to = call.address;
    this.value = call.value;
    this.#owner = owner;
    this.#system = system;
    this.#call = call;
    this.#method = method;
  }

  protected title(): string {
    return `call ${this.id}`;
  }

  get parent(): CallView | undefined {
    return this.#owner.calls[this.#call.parentId];
  }

  get data(): Hex {
    return toHex(this.#call.input);
  }

  get name(): string | undefined {
    return this.#findMethod()?.coder.name;
  }

  get args(): readonly unknown[] {
    const coder = this.#findMethod()?.coder;
    const args = coder && decoded(() => coder.input.decode(this.#call.input));
    if (!args) return [];
    return (enumConverter(coder.item.inputs, this.#system.enums, "name")?.(args) ?? args) as unknown[];
  }

  get result(): unknown {
    const method = this.#findMethod();
    const raw = method && decoded(() => method.coder.output.decode(this.#call.output));
    const results = (raw && (method.fromAbi?.(raw) ?? raw)) as unknown[] | undefined;
    return results && results.length > 1 ? results : results?.[0];
  }

  #findMethod(): Method | undefined {
    if (this.#method) return this.#method;
    const found = this.#system.chain.decoder.call(this.#call.codeAddress, this.#call.input);
    this.#method = found && methodOf(found.coder.item, this.#system.enums);
    return this.#method;
  }
}

export class TransactionView extends SpanView {
  readonly #system: ChainSystem;
  readonly #transaction: RecordedTransaction;
  #calls: CallView[] | undefined;
  #changes: VariableChange[] | undefined;

  constructor(system: ChainSystem, transaction: RecordedTransaction) {
    super(system, transaction, transaction);
    this.#system = system;
    this.#transaction = transaction;
  }

  protected title(): string {
    return "the transaction";
  }

  get sender(): Address {
    return this.#transaction.frames[0].caller;
  }

  get calls(): readonly CallView[] {
    this.#calls ??= this.#transaction.calls.map((call) => new CallView(this, this.#system, this.#transaction, call));
    return this.#calls;
  }

  get callsTo(): (fn: unknown) => CallView[] {
    return (fn) => {
      const wanted = functionOf(fn);
      if (!wanted) throw new SpecError("callsTo() takes a contract's function, as in tx.callsTo(token.transfer).");
      const found: CallView[] = [];
      for (const call of this.#transaction.calls) {
        if (call.address !== wanted.binding.address || call.kind === "delegatecall" || call.kind === "callcode")
          continue;
        const method = wanted.overloads.find(({ coder }) => coder.selector === call.selector);
        if (method) found.push(new CallView(this, this.#system, this.#transaction, call, method));
      }
      return found;
    };
  }

  get changes(): SeenChange[] {
    return this.#show(this.#named());
  }

  get changesTo(): (location: unknown) => SeenChange[] {
    return (location) => {
      const place = placeOf(location);
      if (!place?.path) throw new SpecError("changesTo() takes a part of storage, as in token.storage.balanceOf.");
      const isWhole = place.path.length === 0;
      const isInside = (change: VariableChange): boolean =>
        change.address === place.address && (isWhole || covers(place, change));
      return this.#show(this.#named().filter(isInside));
    };
  }

  /** A failure's message lists them among what the assertion read. */
  #show(changes: readonly VariableChange[]): SeenChange[] {
    const { chain, readings } = this.#system;
    for (const change of changes) {
      readings.add(() => {
        const { contract, variable, before, after } = chain.storage.describe(change);
        return { kind: "other", text: `${contract}.${variable}: ${before} → ${after}` };
      });
    }
    return changes.map(seenChange);
  }

  #named(): VariableChange[] {
    const { before, after } = this.#transaction;
    this.#changes ??= this.after(() => this.#system.chain.storage.changes(before, after));
    return this.#changes;
  }
}

function seenChange({ address, slot, variable, path, before, after }: VariableChange): SeenChange {
  return { address, slot, variable, path: path.map(stepValue), before, after };
}

/** A contract with a fallback, or one that is older than its interface, accepts data that the ABI does not. */
function decoded(decode: () => unknown[]): unknown[] | undefined {
  try {
    return decode();
  } catch (error) {
    if (error instanceof AbiValueError) return undefined;
    throw error;
  }
}
