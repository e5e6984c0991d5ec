/** The types of a handler. Each method adds one row to the handler's table and returns the handler. */

import type { Address, Errors, Events, Location } from "./contracts.ts";
import type { MemberOf, Pool } from "./values.ts";

/** `"ID: description"`. Once an id has its description, the id alone is enough. */
export type Label = string;

/** A custom error's name, a revert string as `"Error(too low)"`, a panic as `"Panic(0x11)"`, or `"*"` for any. */
export type ErrorName = (keyof Errors & string) | `Error(${string})` | `Panic(0x${string})` | "*";

declare const anything: unique symbol;
/** The type of `ANY`. */
export type Wildcard = { readonly [anything]: true };
type Pattern<Values> = { readonly [Index in keyof Values]: Values[Index] | Wildcard };

/** What a failing guard returns: the error's arguments, or `true` if it has none. */
export type Expected<Name extends ErrorName> = Name extends keyof Errors
  ? ([] extends Errors[Name] ? true : never) | Pattern<Errors[Name]>
  : true;

export type Called<Inputs> = Inputs & { readonly caller: Address };

/** A pool, or a function that makes one from the current state and the inputs drawn before it. */
export type Source<Value, Inputs> = Pool<Value> | ((inputs: Inputs) => Pool<Value>);
export type Drawn<Sources> = { readonly [Name in keyof Sources]: MemberOf<Sources[Name]> };

/** The ids under which a handler's guards are reported. Those left out fall back on `rightError`. */
export interface GuardIds {
  /** A revert carries the error of the first guard that fails. */
  rightError?: Label;
  /** The call reverts when a guard fails. */
  mustRevert?: Label;
  /** The call succeeds when no guard fails. */
  mustSucceed?: Label;
}

/** The ids under which outsiders' calls are reported. Those left out fall back on `rightError`. */
export interface GateIds {
  rightError?: Label;
  mustRevert?: Label;
  /** An outsider's call changes no storage and moves no ether. */
  noChange?: Label;
}

export type Role<Inputs> = Address | Source<Address, Inputs>;

type GateOptions<Name extends ErrorName, Inputs> =
  true extends Expected<Name>
    ? [options?: GateIds & { args?: (inputs: Called<Inputs>) => Expected<Name> }]
    : [options: GateIds & { args: (inputs: Called<Inputs>) => Expected<Name> }];

/** What a check can ask about the call. Views that it calls directly see the state after the call. */
export interface Outcome {
  /**
   * Runs `view` on the chain and the model as they were before the call.
   *
   * @example
   * handler.always("V-1", (_, { before }) => vault.owner() === before(() => vault.owner()));
   */
  before<Value>(view: () => Value): Value;
  /**
   * `view() - before(view)`.
   *
   * @example
   * handler.onSuccess("V-2", ({ amount }, { delta }) => delta(() => vault.total()) === amount);
   */
  delta(view: () => bigint): bigint;
  /**
   * The arguments of each event of that name, in order.
   *
   * @example
   * handler.onSuccess("V-3", (_, { events }) => events("Transfer").length === 1);
   */
  events<Name extends keyof Events & string>(name: Name): Events[Name][];
  /**
   * Whether the call emitted that event with these arguments. `ANY` matches any argument.
   *
   * @example
   * handler.onSuccess("V-4", ({ caller }, { emitted }) => emitted("Withdrawn", caller, ANY));
   */
  emitted<Name extends keyof Events & string>(
    name: Name,
    ...args: Extract<Pattern<Events[Name]>, readonly unknown[]>
  ): boolean;
}

export interface Success<Result> extends Outcome {
  readonly succeeded: true;
  readonly result: Result;
}

export interface Revert extends Outcome {
  readonly succeeded: false;
  /** In the form of `ErrorName`. */
  readonly error: string;
  readonly errorArgs: readonly unknown[];
}

export type Check<Inputs, Seen> = (inputs: Called<Inputs>, outcome: Seen) => boolean;

export interface Handler<Inputs = unknown, Result = unknown> {
  /**
   * Draws named values. Sources that depend on these go in a later `inputs`. An empty pool skips the step.
   *
   * @example
   * handler.inputs({ to: users }).inputs({ amount: ({ to }) => range(0n, token.balanceOf(to)) });
   */
  inputs<const Sources extends Record<string, Source<unknown, Inputs>>>(
    sources: Sources,
  ): Handler<Inputs & Drawn<Sources>, Result>;
  /**
   * Draws the caller. Without `from` or `only`, it is any actor.
   *
   * @example
   * handler.from([alice, bob]);
   */
  from(callers: Role<Inputs>): Handler<Called<Inputs>, Result>;
  /**
   * An access gate: draws the caller from the role, and derives a twin handler in which every other actor must be
   * refused with the error and change nothing. Guards written above it come before it.
   *
   * @example
   * handler.only(() => [vault.owner()], "NotOwner", { args: ({ caller }) => [caller] });
   */
  only<Name extends ErrorName>(
    role: Role<Inputs>,
    error: Name,
    ...options: GateOptions<Name, Inputs>
  ): Handler<Called<Inputs>, Result>;
  /**
   * These inputs are secrets: they must not show in public, and reports redact them.
   *
   * @example
   * handler.inputs({ salt: arbitrary("bytes32") }).secret("salt");
   */
  secret(...names: (keyof Inputs & string)[]): this;
  /**
   * Leaves the step out when the condition holds. A skipped step makes no call, and costs no budget.
   *
   * @example
   * handler.skipIf(({ caller }) => vault.balanceOf(caller) === 0n);
   */
  skipIf(condition: (inputs: Called<Inputs>) => boolean): this;
  /**
   * Its share of the steps, relative to the default of 1.
   *
   * @example
   * handler.weight(0.25);
   */
  weight(weight: number): this;
  /**
   * What is tested. Transactions in it come from the caller, and the first revert undoes them all.
   *
   * @example
   * handler.call(({ amount }) => vault.withdraw(amount));
   */
  call<Returned>(run: (inputs: Called<Inputs>) => Returned): Handler<Inputs, Awaited<Returned>>;
  /**
   * A reason to revert. `fails` sees the state before the call. It returns `false`, or else the error's arguments
   * (`true` for none).
   *
   * @example
   * handler.guard("TooMuch", ({ amount }) => amount > limit && [amount, limit]);
   */
  guard<Name extends ErrorName>(error: Name, fails: (inputs: Called<Inputs>) => false | Expected<Name>): this;
  /**
   * A last guard that always fails, for a handler whose every call must be refused.
   *
   * @example
   * s.handler("initializeAgain").call(() => vault.initialize(alice)).refusedWith("AlreadyInitialized");
   */
  refusedWith<Name extends ErrorName>(error: Name, args?: (inputs: Called<Inputs>) => Expected<Name>): this;
  /**
   * Names the properties that the guards are reported under. Default: `HANDLER.guards`.
   *
   * @example
   * handler.ids({ rightError: "V-5: Guards fail in order", mustRevert: "V-6: No overdraft succeeds" });
   */
  ids(ids: GuardIds): this;
  /**
   * Lets the call revert although no guard fails. A failed `assert` is still a finding.
   *
   * @example
   * s.handler("swap").call(() => pool.swap()).mayRevert();
   */
  mayRevert(): this;
  /**
   * All that the call may change, in any contract. Without `allowed`, nothing.
   *
   * @example
   * handler.changes("V-7: Only that balance changes", ({ caller }) => [vault.storage.balanceOf(caller)]);
   */
  changes(label: Label, allowed?: (inputs: Called<Inputs>) => readonly Location[]): this;
  /**
   * Brings the model up to date after a success. Nowhere else may it change.
   *
   * @example
   * handler.update(({ amount }) => Object.assign(model, { total: model.total + amount }));
   */
  update(apply: (inputs: Called<Inputs>, outcome: Success<Result>) => unknown): this;
  /**
   * A check after each call that succeeds, once the model has been updated.
   *
   * @example
   * handler.onSuccess("V-8: The total follows the model", () => equal(vault.total(), model.total));
   */
  onSuccess(label: Label, check: Check<Inputs, Success<Result>>): this;
  /**
   * A check after each call that reverts.
   *
   * @example
   * handler.onRevert("V-9: A pause never blocks it", (_, { error }) => error !== "Paused");
   */
  onRevert(label: Label, check: Check<Inputs, Revert>): this;
  /**
   * A check after every call.
   *
   * @example
   * handler.always("V-10: It succeeds unless paused", (_, { succeeded }) => succeeded !== model.paused);
   */
  always(label: Label, check: Check<Inputs, Success<Result> | Revert>): this;
}
