/** The types of a contract that a spec knows only by its ABI. They are exact for JSON that is written `as const`. */

import type { Handle } from "./contracts.ts";
import type { ValueOf } from "./values.ts";

// biome-ignore lint/suspicious/noExplicitAny: nothing is known of these values
type Unchecked = any;

/** Its JSON, or declarations such as `"function mint(address to, uint256 amount)"`. */
export type Abi = readonly (string | object)[];

/** An ABI with its creation code, as in the files that Foundry and Hardhat write. Reports use its name. */
export interface AbiArtifact<Items extends Abi = Abi> {
  name?: string;
  abi: Items;
  bytecode?: string | { object: string };
}

type Value<Parameter> = Parameter extends { type: `tuple${string}` }
  ? Unchecked
  : Parameter extends { type: infer Type extends string }
    ? ValueOf<Type>
    : never;
type Values<Parameters> = Extract<{ -readonly [Index in keyof Parameters]: Value<Parameters[Index]> }, unknown[]>;
type Result<Outputs> = Outputs extends readonly []
  ? undefined
  : Outputs extends readonly [infer One]
    ? Value<One>
    : Values<Outputs>;
type FunctionItem = { type: "function"; name: string; inputs: readonly unknown[]; outputs: readonly unknown[] };
type Callable<Item> = Item extends FunctionItem ? (...args: Values<Item["inputs"]>) => Result<Item["outputs"]> : never;
type Overloaded<Union> = (Union extends unknown ? (one: Union) => void : never) extends (all: infer All) => void
  ? All
  : never;

type Functions<Items extends Abi, Item extends FunctionItem = Extract<Items[number], FunctionItem>> = [Item] extends [
  never,
]
  ? Unchecked
  : { [Name in Item["name"]]: Overloaded<Callable<Extract<Item, { name: Name }>>> };

export type AbiContract<Items extends Abi> = Handle<Functions<Items>, unknown>;
