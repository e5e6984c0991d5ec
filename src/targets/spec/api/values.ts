/** Pools of inputs, and comparing values. */

declare const member: unique symbol;

/** Values that are not listed one by one. */
export interface Domain<Value> {
  readonly [member]: Value;
}

export type Pool<Value> = readonly Value[] | Domain<Value>;
