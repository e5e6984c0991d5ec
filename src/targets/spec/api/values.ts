/** The types of pools. */

import type { Address, Hex } from "./contracts.ts";

declare const member: unique symbol;

/** Values that are not listed one by one. */
export interface Domain<Value> {
  readonly [member]: Value;
}

export type Pool<Value> = readonly Value[] | Domain<Value>;

/** How a spec holds a value of a Solidity type. A struct is `unknown` here, and fits any struct. */
export type ValueOf<Type extends string> = Type extends `${infer Element}[${number | ""}]`
  ? Type extends `(${string}` | `${string}]${string}]`
    ? never
    : ValueOf<Element>[]
  : Type extends `${"u" | ""}int${string}`
    ? bigint
    : Type extends "address"
      ? Address
      : Type extends `bytes${string}`
        ? Hex
        : Type extends "bool"
          ? boolean
          : Type extends "string"
            ? string
            : never;
