/** The types of a spec's transaction assertions. */

import type { Address, ConstructorArguments, ContractName, Events, Hex, Location } from "../api/contracts.ts";
import type { Label } from "../api/handler.ts";

/** A contract, as in `token`, or one of its functions, as in `token.transfer`. */
export type Watched = { readonly address: Address } | ((...args: never[]) => unknown);

/** A transaction, or one call in it. */
export interface Span {
  /**
   * Runs `view` on the chain as it was at the start. For a call, that is before its ether moved.
   *
   * @example
   * tx.before(() => vault.total());
   */
  before<Value>(view: () => Value): Value;
  /**
   * The same, at the end.
   *
   * @example
   * call.after(() => vault.total());
   */
  after<Value>(view: () => Value): Value;
  /**
   * `after(view) - before(view)`.
   *
   * @example
   * tx.delta(() => token.totalSupply()) === 0n;
   */
  delta(view: () => bigint): bigint;
  /**
   * The arguments of each event of that name, in order, from any depth below.
   *
   * @example
   * tx.events("Transfer", token).length;
   */
  events<Name extends keyof Events & string>(name: Name, emitter?: { readonly address: Address }): Events[Name][];
}

export interface SeenCall<Args = readonly unknown[], Result = unknown> extends Span {
  /** Its place in `SeenTransaction.calls`. */
  readonly id: number;
  readonly parent: SeenCall | undefined;
  readonly kind: "call" | "staticcall" | "delegatecall" | "callcode";
  readonly caller: Address;
  /** Whose storage is used: under a delegate call, the proxy. */
  readonly to: Address;
  readonly value: bigint;
  readonly data: Hex;
  /** The function's name. Where no ABI fits the call, it is undefined and `args` is empty. */
  readonly name: string | undefined;
  readonly args: Args;
  readonly result: Result;
}

/** One value that differs after the transaction. Values that share a slot are listed one by one. */
export interface SeenChange {
  readonly address: Address;
  readonly slot: bigint;
  /** Undefined for a slot that no layout explains. */
  readonly variable: string | undefined;
  /** Mapping keys, indices and field names, outermost first. */
  readonly path: readonly unknown[];
  readonly before: unknown;
  readonly after: unknown;
}

/** Views that an assertion calls directly see the state after the transaction. */
export interface SeenTransaction extends Span {
  readonly sender: Address;
  /** Every call that was not reverted, to any contract, in order of entry. */
  readonly calls: readonly SeenCall[];
  /**
   * The calls of one function of one contract. A call through a proxy counts once.
   *
   * @example
   * tx.callsTo(token.transfer).every(({ args: [to] }) => to !== ZERO_ADDRESS);
   */
  callsTo<Args extends unknown[], Result>(fn: (...args: Args) => Result): SeenCall<Args, Result>[];
  readonly changes: readonly SeenChange[];
  /**
   * The changes at or under a location, as in `token.storage.balanceOf`.
   *
   * @example
   * tx.changesTo(vault.storage.owner).length === 0;
   */
  changesTo(location: Location): SeenChange[];
}

export interface AttachOptions<Name extends ContractName> {
  /** Default: none, or the adopter if the constructor takes one address. */
  args?: ConstructorArguments<Name>;
  /** For each run of an assertion function. Default: 3,000,000. */
  gas?: number;
  /** Under `early`, `getCallInputs` lists calls of every kind. Default: that of the project's credible-std. */
  dialect?: "early" | "current";
}

/** With either of these, the search also joins the calls of several handlers into one transaction. */
export interface Assertions {
  /**
   * Holds after each successful transaction of a handler, or with `on`, after those that call one of them.
   *
   * @example
   * s.assertion("V-1: The owner stays", (tx) => tx.before(() => vault.owner()) === vault.owner());
   */
  assertion(label: Label, holds: (tx: SeenTransaction) => boolean, options?: { on?: readonly Watched[] }): void;
  /**
   * Attaches a Solidity assertion to a contract.
   *
   * @example
   * s.attach("OwnerAssertion", vault);
   */
  attach<Name extends ContractName>(
    name: Name,
    adopter: { readonly address: Address } | Address,
    options?: AttachOptions<Name>,
  ): void;
}
