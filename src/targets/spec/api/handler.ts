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
  /** Runs `view` on the chain and the model as they were before the call. */
  before<Value>(view: () => Value): Value;
  /** `view() - before(view)`. */
  delta(view: () => bigint): bigint;
  /** The arguments of each event of that name, in order. */
  events<Name extends keyof Events & string>(name: Name): Events[Name][];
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
  /** Draws named values. Sources that depend on these go in a later `inputs`. An empty pool skips the step. */
  inputs<const Sources extends Record<string, Source<unknown, Inputs>>>(
    sources: Sources,
  ): Handler<Inputs & Drawn<Sources>, Result>;
  /** Draws the caller. Without `from` or `only`, it is any actor. */
  from(callers: Role<Inputs>): Handler<Called<Inputs>, Result>;
  /**
   * An access gate: draws the caller from the role, and derives a twin handler in which every other actor must be
   * refused with the error and change nothing. Guards written above it come before it.
   */
  only<Name extends ErrorName>(
    role: Role<Inputs>,
    error: Name,
    ...options: GateOptions<Name, Inputs>
  ): Handler<Called<Inputs>, Result>;
  /** These inputs are secrets: they must not show in public, and reports redact them. */
  secret(...names: (keyof Inputs & string)[]): this;
  skipIf(condition: (inputs: Called<Inputs>) => boolean): this;
  /** Its share of the steps, relative to the default of 1. */
  weight(weight: number): this;
  /** What is tested. Transactions in it come from the caller, and the first revert undoes them all. */
  call<Returned>(run: (inputs: Called<Inputs>) => Returned): Handler<Inputs, Awaited<Returned>>;
  /** `fails` sees the state before the call. It returns `false`, or else the error's arguments (`true` for none). */
  guard<Name extends ErrorName>(error: Name, fails: (inputs: Called<Inputs>) => false | Expected<Name>): this;
  /** A last guard that always fails, for a handler whose every call must be refused. */
  refusedWith<Name extends ErrorName>(error: Name, args?: (inputs: Called<Inputs>) => Expected<Name>): this;
  ids(ids: GuardIds): this;
  /** Lets the call revert although no guard fails. A failed `assert` is still a finding. */
  mayRevert(): this;
  /** All that the call may change, in any contract. Without `allowed`, nothing. */
  changes(label: Label, allowed?: (inputs: Called<Inputs>) => readonly Location[]): this;
  /** Brings the model up to date after a success. Nowhere else may it change. */
  update(apply: (inputs: Called<Inputs>, outcome: Success<Result>) => unknown): this;
  onSuccess(label: Label, check: Check<Inputs, Success<Result>>): this;
  onRevert(label: Label, check: Check<Inputs, Revert>): this;
  always(label: Label, check: Check<Inputs, Success<Result> | Revert>): this;
}
