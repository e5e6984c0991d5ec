/** The entry point of a `*.cupel.ts` file. */

import type { Adapters } from "../adapters/api.ts";
import type { Assertions } from "../assertions/api.ts";
import type { Controls } from "../controls/api.ts";
import type { Secrets } from "../secrets/api.ts";
import type { Tamperings } from "../tampering/api.ts";
import type { Address, ConstructorArguments, Contract, ContractName, Hex, Variable } from "./contracts.ts";
import type { Handler, Label } from "./handler.ts";

/** Flags and Cupel's config win over these. */
export interface Budget {
  calls?: number;
  iterations?: number;
  /** The most steps in one iteration. Default: 100. */
  sequenceLength?: number;
}

export interface SpecOptions extends Budget {
  name: string;
  /** The scope, as Markdown, for the coverage document. */
  description?: string;
  /** Contracts to compile besides those whose names the spec writes out. */
  contracts?: readonly string[];
  seed?: number | bigint;
  /** As in `CT-REG`. */
  regressionPrefix?: string;
}

export interface TargetOptions extends Budget {
  /** Handlers, controls and tamperings. Default: all of them. */
  handlers?: readonly { weight(weight: number): unknown }[];
  /** What `s.connect` returned. The target is skipped if one of these is missing. Default: all of them. */
  adapters?: readonly object[];
}

/** The part of a spec that needs no chain. */
export interface Rules {
  /** A named address with plenty of ether. Actors are the default callers, and the outsiders of every gate. */
  actor(name: string): Address;
  actors<const Names extends readonly string[]>(...names: Names): { -readonly [Index in keyof Names]: Address };
  /** Shows the value under that name in reports and stored calls. */
  label<Value extends Hex>(name: string, value: Value): Value;
  /** Keccak-256 of the text, labelled with the text. */
  hash(text: string): Hex;
  /** State of the spec's own, which rolls back with the chain: plain objects, arrays, maps and sets, to any depth. */
  model<State extends object>(initial: State): State;
  /** `"name"`, or `"name: purpose"`. */
  handler(name: string): Handler;
  /** Holds after set-up and after every step. */
  invariant(label: Label, holds: () => boolean): void;
  /** A campaign with its own stream and budget. Without any, the spec is one target. */
  target(name: string, options?: TargetOptions): void;
}

/** The part of a spec that acts on the chain. */
export interface OnChain {
  /** Deploys contracts, and sends set-up transactions that name no other sender. It is an actor. */
  readonly deployer: Address;
  deploy<Name extends ContractName>(name: Name, ...args: ConstructorArguments<Name>): Contract<Name>;
  /** A contract that is already there, such as a proxy with the functions and storage of its implementation. */
  at<Name extends ContractName>(name: Name, address: Address): Contract<Name>;
  /** A plain transfer or a raw call, for `receive` and `fallback`. It returns the output. */
  send(to: Address, wei: bigint, data?: Hex): Hex;
  /** Sets an account's ether. */
  deal(account: Address, wei: bigint): void;
  /** Lets time pass. Default: a block for every twelve seconds. */
  wait(seconds: bigint, blocks?: bigint): void;
  /** The block's timestamp. */
  now(): bigint;
  /** 31337, or that of the fork. */
  chainId(): bigint;
  /** An account's ether, to read or to list in `changes`. */
  etherOf(account: Address): Variable<bigint>;
  /** A variable's value straight from storage, private or not. */
  read<Value>(variable: Variable<Value>): Value;
}

export interface SpecBuilder extends Rules, OnChain, Assertions, Controls, Tamperings, Secrets, Adapters {}

export interface Spec {
  readonly options: SpecOptions;
  readonly define: (s: SpecBuilder) => unknown;
}

/** `define` sets the system up and states its rules. It runs once on each worker, and must do the same every time. */
export function spec(options: string | SpecOptions, define: (s: SpecBuilder) => unknown): Spec {
  return { options: typeof options === "string" ? { name: options } : options, define };
}
