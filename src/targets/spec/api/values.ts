/** The types of pools. */

import type { Address, Hex } from "./contracts.ts";

declare const member: unique symbol;

/** Values that are not listed one by one. */
export interface Domain<Value> {
  readonly [member]: Value;
}

export type Pool<Value> = readonly Value[] | Domain<Value>;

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
