/** The values that a learned rule can speak of, and conditions on them. Every value is held as one integer. */

import type { AbiFunction, AbiParameter } from "abitype";
import {
  AbiValueError,
  type Chain,
  componentsOf,
  functionCoder,
  readWord,
  type StorageValue,
  toAddress,
  wordToHex,
  ZERO_ADDRESS,
} from "../chain/index.ts";
import { type Address, Status } from "../evm/index.ts";
import { InputError } from "../support/errors.ts";
import type { Enums } from "../targets/spec/onchain/enums.ts";
import type { Input, NamedContract } from "./draft.ts";

/** Only terms of one sort are compared. An enum's sort is its type, as in `enum Side`. */
export type Sort = "address" | "number" | "signed" | "bool" | "bytes32" | `enum ${string}`;

/** Equal ids mean the same term, within one handler. */
export type DraftTerm = { id: string; sort: Sort } & (
  | { kind: "caller" | "now" }
  | { kind: "constant"; value: bigint }
  /** `path` leads through the arguments and the fields of structs, and `names` spells it. */
  | { kind: "input"; path: readonly number[]; names: readonly string[]; isLength: boolean }
  /** A step of the path is a key, an index, or the name of a field. */
  | { kind: "read"; contract: NamedContract; variable: string; path: readonly (DraftTerm | string)[] }
  | { kind: "view"; contract: NamedContract; item: AbiFunction }
  /** One more than a counter, which is how ids are made. */
  | { kind: "next"; of: DraftTerm }
);

export type Operator = "===" | "!==" | "<" | "<=" | ">" | ">=";

export interface Comparison {
  left: DraftTerm;
  operator: Operator;
  right: DraftTerm;
}

export interface Condition {
  join: "&&" | "||";
  parts: readonly Comparison[];
}

/** A call, as far as terms look at it. */
export interface Invocation {
  caller: Address;
  args: readonly unknown[];
}

export const CALLER: DraftTerm = { kind: "caller", id: "caller", sort: "address" };
export const NOW: DraftTerm = { kind: "now", id: "now", sort: "number" };

const OPPOSITES: Record<Operator, Operator> = {
  "===": "!==",
  "!==": "===",
  "<": ">=",
  "<=": ">",
  ">": "<=",
  ">=": "<",
};
/** A view that needs more is no plain getter. */
const VIEW_GAS = 60_000;

export function constant(sort: Sort, value: bigint): DraftTerm {
  return { kind: "constant", id: `${sort} ${value}`, sort, value };
}

export function read(
  contract: NamedContract,
  variable: string,
  path: readonly (DraftTerm | string)[],
  sort: Sort,
): DraftTerm {
  const steps = path.map((step) => (typeof step === "string" ? `.${step}` : `[${step.id}]`)).join("");
  return { kind: "read", id: `${contract.name}.${variable}${steps}`, sort, contract, variable, path };
}

/** `type` is an ABI type, or a label from a storage layout. A spec sees an enum that no ABI mentions as a number. */
export function sortOf(type: string, enums: Enums): Sort | undefined {
  if (type.endsWith("]")) return undefined;
  if (/^(address|contract )/.test(type)) return "address";
  if (type.startsWith("enum ")) return enums[type] ? (type as Sort) : "number";
  if (/^u?int\d+$/.test(type)) return type.startsWith("u") ? "number" : "signed";
  return type === "bool" || type === "bytes32" ? type : undefined;
}

export function sortOfParameter({ type, internalType = "" }: AbiParameter, enums: Enums): Sort | undefined {
  return sortOf(type === "uint8" && internalType.startsWith("enum ") ? internalType : type, enums);
}

/** The arguments, the fields of those that are structs, and the lengths of those that are arrays. */
export function inputTerms(inputs: readonly Input[], enums: Enums): DraftTerm[] {
  const visit = (parameter: AbiParameter, path: number[], names: string[]): DraftTerm[] => {
    const term = { kind: "input", id: names.join("."), path, names } as const;
    if (parameter.type.endsWith("[]")) return [{ ...term, sort: "number", isLength: true }];
    if (parameter.type === "tuple") {
      return componentsOf(parameter).flatMap((field, index) =>
        field.name ? visit(field, [...path, index], [...names, field.name]) : [],
      );
    }
    const sort = sortOfParameter(parameter, enums);
    return sort ? [{ ...term, sort, isLength: false }] : [];
  };
  return inputs.flatMap(({ name, parameter }, index) => visit(parameter, [index], [name]));
}

/** The term and all that it is made of. */
export function partsOf(term: DraftTerm): DraftTerm[] {
  if (term.kind === "next") return [term, ...partsOf(term.of)];
  if (term.kind !== "read") return [term];
  return [term, ...term.path.flatMap((step) => (typeof step === "string" ? [] : partsOf(step)))];
}

export function termsOf({ parts }: Condition): DraftTerm[] {
  return parts.flatMap(({ left, right }) => [...partsOf(left), ...partsOf(right)]);
}

export function dependsOnState({ kind }: DraftTerm): boolean {
  return kind === "read" || kind === "view" || kind === "next" || kind === "now";
}

export function compare(left: bigint, operator: Operator, right: bigint): boolean {
  if (operator === "===" || operator === "!==") return (left === right) === (operator === "===");
  if (operator === "<" || operator === ">=") return left < right === (operator === "<");
  return left > right === (operator === ">");
}

export function negated({ join, parts }: Condition): Condition {
  const opposite = (part: Comparison): Comparison => ({ ...part, operator: OPPOSITES[part.operator] });
  return { join: join === "&&" ? "||" : "&&", parts: parts.map(opposite) };
}

export function least(values: readonly bigint[]): bigint {
  return values.toSorted((a, b) => (a < b ? -1 : 1))[0];
}

export function greatest(values: readonly bigint[]): bigint {
  return -least(values.map((value) => -value));
}

/** Undefined for what is no single value. */
export function integerOf(value: unknown): bigint | undefined {
  if (typeof value === "bigint") return value;
  if (typeof value === "boolean" || typeof value === "number") return BigInt(value);
  return typeof value === "string" && /^0x[\da-f]{1,64}$/i.test(value) ? BigInt(value) : undefined;
}

/** As the ABI coders take it. */
export function abiValueOf(sort: Sort, integer: bigint): unknown {
  if (sort === "address") return toAddress(integer);
  if (sort === "bytes32") return wordToHex(integer);
  return sort === "bool" ? integer !== 0n : integer;
}

/** Gives the values of terms in the chain's present state. */
export class Evaluator {
  readonly #chain: Chain;
  /** Finding a slot takes a hash for each key. */
  readonly #places = new Map<string, StorageValue | undefined>();

  constructor(chain: Chain) {
    this.#chain = chain;
  }

  /** Undefined where a spec could not ask for it, as with a key that does not fit its type. */
  valueOf(term: DraftTerm, call: Invocation): bigint | undefined {
    switch (term.kind) {
      case "caller":
        return BigInt(call.caller);
      case "now":
        return this.#chain.evm.state.environment("timestamp");
      case "constant":
        return term.value;
      case "input": {
        const value = term.path.reduce<unknown>((values, index) => (values as unknown[])[index], call.args);
        return term.isLength ? BigInt((value as unknown[]).length) : integerOf(value);
      }
      case "next": {
        const value = this.valueOf(term.of, call);
        return value === undefined ? undefined : value + 1n;
      }
      case "view":
        return this.#ask(term);
      case "read":
        return this.at(term, this.placeOf(term, call));
    }
  }

  /** Where a variable lies, by the present values of its keys. */
  placeOf(term: DraftTerm & { kind: "read" }, call: Invocation): StorageValue | undefined {
    const steps: unknown[] = [];
    for (const step of term.path) {
      const key = typeof step === "string" ? step : this.valueOf(step, call);
      if (key === undefined) return undefined;
      steps.push(typeof key === "string" ? key : abiValueOf((step as DraftTerm).sort, key));
    }
    const id = `${term.contract.name} ${term.variable} ${steps.join(" ")}`;
    if (this.#places.has(id)) return this.#places.get(id);
    let place: StorageValue | undefined;
    try {
      place = this.#chain.storage.place(term.contract.address, term.variable, ...steps);
    } catch (error) {
      if (!(error instanceof InputError || error instanceof AbiValueError)) throw error;
    }
    this.#places.set(id, place);
    return place;
  }

  at({ contract, sort }: DraftTerm & { kind: "read" }, place: StorageValue | undefined): bigint | undefined {
    if (!place) return undefined;
    const bits = this.#chain.evm.state.storage(contract.address, place.slot) >> BigInt(8 * place.offset);
    return sort === "signed" ? BigInt.asIntN(8 * place.size, bits) : BigInt.asUintN(8 * place.size, bits);
  }

  #ask({ contract, item, sort }: DraftTerm & { kind: "view" }): bigint | undefined {
    const data = functionCoder(item).input.encode([]);
    const request = { from: ZERO_ADDRESS, to: contract.address, data, gas: VIEW_GAS, static: true };
    const { status, output } = this.#chain.evm.call(request);
    if (status !== Status.Success || output.length !== 32) return undefined;
    return sort === "signed" ? BigInt.asIntN(256, readWord(output)) : readWord(output);
  }
}
