/** The types of pools. */

import type { Address, Hex } from "./contracts.ts";

declare const member: unique symbol;

/** Values that are not listed one by one. */
export interface Domain<Value> {
  readonly [member]: Value;
  /**
   * Changes each value.
   *
   * @example
   * range(1n, 30n).map((days) => days * 86_400n);
   */
  map<Mapped>(change: (value: Value) => Mapped): Domain<Mapped>;
  /**
   * Skips the step when `keep` rejects the value that was drawn.
   *
   * @example
   * tuple({ from: users, to: users }).filter(({ from, to }) => from !== to);
   */
  filter(keep: (value: Value) => boolean): Domain<Value>;
}

export type Pool<Value> = readonly Value[] | Domain<Value>;

/** What a tuple or an array is made of: a pool, or a function that makes one from the current state. */
export type Part = readonly unknown[] | { readonly [member]: unknown } | (() => Part);

/** The values of a pool, or of the pools that a function makes. */
export type MemberOf<From> = From extends (inputs: never) => infer Made
  ? MemberOf<Made>
  : From extends readonly (infer Value)[]
    ? Value
    : From extends { readonly [member]: infer Value }
      ? Value
      : never;

/** How a spec holds a value of a Solidity type. A struct is not spelled out, and fits any parameter. */
export type ValueOf<Type extends string> = Type extends `(${string}`
  ? never
  : Type extends `${infer Element}[${string}]${infer Rest}`
    ? ValueOf<`${Element}${Rest}`>[]
    : Type extends keyof Scalars
      ? Scalars[Type]
      : Type extends `bytes${string}`
        ? Hex
        : bigint;

interface Scalars {
  address: Address;
  bool: boolean;
  string: string;
}
