/** The objects through which a spec calls contracts. */

import type { AbiFunction } from "abitype";
import { type FunctionCoder, functionCoder } from "../../../chain/abi/coders.ts";
import { fromHex, toHex } from "../../../chain/bytes.ts";
import type { Address } from "../../../evm/index.ts";
import type { Artifact } from "../../../project/build.ts";
import { SpecError } from "../core/errors.ts";
import { type WordWriter, wordWritersOf } from "./call-codec.ts";
import { type Enums, enumConverter } from "./enums.ts";
import { storageOf } from "./locations.ts";

/** A function as a spec calls it. */
export interface Method {
  readonly coder: FunctionCoder;
  readonly isView: boolean;
  readonly wordWriters: readonly WordWriter[] | undefined;
  readonly toAbi: ((args: unknown) => unknown) | undefined;
  readonly fromAbi: ((results: unknown) => unknown) | undefined;
}

/** Where a call goes, and what `as` and `payable` have said of it. */
export interface Route {
  readonly address: Address;
  readonly sender?: Address;
  readonly value?: bigint;
}

export interface Binding extends Route {
  readonly artifact: Artifact;
}

export type Invoke = (route: Route, method: Method, args: unknown[]) => unknown;

const BINDING = Symbol("binding");
const functions = new WeakMap<object, { binding: Binding; overloads: readonly Method[] }>();

interface Handle {
  readonly address: Address;
  readonly [BINDING]: Binding;
}

/** What `token.transfer` stands for. */
export function functionOf(value: unknown): { binding: Binding; overloads: readonly Method[] } | undefined {
  return functions.get(value as object);
}

export function requireAddress(value: unknown, what: string): Address {
  if (typeof value === "string" && /^0x[0-9a-fA-F]{40}$/.test(value)) return value.toLowerCase() as Address;
  const hint = typeof value === "object" && value !== null && BINDING in value ? " Use the contract's .address." : "";
  throw new SpecError(`${what} must be an address, but is ${hint ? "a contract" : String(value)}.${hint}`);
}

export function hexBytes(value: unknown): Uint8Array {
  if (typeof value === "string" && value.length % 2 === 0 && /^0x[0-9a-fA-F]*$/.test(value)) return fromHex(value);
  throw new SpecError(`Expected bytes in hex, as in "0x1234", but got ${String(value)}.`);
}

/** Takes calldata as it is, and gives the output as it is. */
export const RAW_CALL: Method = {
  coder: {
    ...functionCoder("call(bytes) returns (bytes)"),
    signature: "",
    input: { encode: ([data]) => hexBytes(data), decode: (data) => [toHex(data)] },
    output: { encode: ([data]) => hexBytes(data), decode: (data) => [toHex(data)] },
  },
  isView: false,
  wordWriters: undefined,
  toAbi: undefined,
  fromAbi: undefined,
};

export class Contracts {
  readonly #prototypes = new Map<Artifact, object>();
  readonly #invoke: Invoke;
  readonly #enums: Enums;

  constructor(invoke: Invoke, enums: Enums) {
    this.#invoke = invoke;
    this.#enums = enums;
  }

  bind(binding: Binding): Handle {
    const { artifact, address } = binding;
    const prototype = this.#prototypes.get(artifact) ?? this.#prototypeOf(artifact);
    this.#prototypes.set(artifact, prototype);
    const handle = Object.create(prototype);
    handle.address = address;
    handle[BINDING] = binding;
    return handle;
  }

  /** Members are made when they are first used, and bound, so that they can be passed around. */
  #prototypeOf(artifact: Artifact): object {
    const prototype = Object.create(Object.prototype);
    const lazy = (name: string, make: (binding: Binding) => unknown): void => {
      Object.defineProperty(prototype, name, {
        get(this: Handle): unknown {
          const value = make(this[BINDING]);
          Object.defineProperty(this, name, { value });
          return value;
        },
      });
    };
    const enums = { ...this.#enums, ...artifact.enums };
    const members = new Map<string, Method[]>();
    for (const item of artifact.abi) {
      if (item.type !== "function") continue;
      const method = methodOf(item, enums);
      members.set(method.coder.signature, [method]);
      members.set(item.name, [...(members.get(item.name) ?? []), method]);
    }
    for (const [name, overloads] of members) {
      if (!RESERVED.includes(name)) lazy(name, (binding) => this.#callable(binding, overloads));
    }
    lazy("storage", ({ address }) => storageOf(address, artifact.name, artifact.storageLayout, enums));
    lazy("payable", (binding) => (value: bigint) => {
      if (typeof value !== "bigint" || BigInt.asUintN(256, value) !== value) {
        throw new SpecError(`payable() takes wei as a bigint, but got ${value}.`);
      }
      return this.bind({ ...binding, value });
    });
    lazy("as", (binding) => {
      let last: Handle | undefined;
      return (sender: Address) => {
        if (!last || last[BINDING].sender !== sender)
          last = this.bind({ ...binding, sender: requireAddress(sender, "A sender") });
        return last;
      };
    });
    return prototype;
  }

  #callable(binding: Binding, overloads: readonly Method[]): (...args: unknown[]) => unknown {
    const invoke = this.#invoke;
    const call = (...args: unknown[]): unknown => invoke(binding, chooseOverload(overloads, args.length), args);
    functions.set(call, { binding, overloads });
    return call;
  }
}

/** Solidity has no functions of these names. One from elsewhere is called by its signature. */
const RESERVED = ["address", "storage", "as", "payable"];

export function methodOf(item: AbiFunction, enums: Enums): Method {
  return {
    coder: functionCoder(item),
    isView: item.stateMutability === "view" || item.stateMutability === "pure",
    wordWriters: wordWritersOf(item.inputs),
    toAbi: enumConverter(item.inputs, enums, "number"),
    fromAbi: enumConverter(item.outputs, enums, "name"),
  };
}

export function chooseOverload(overloads: readonly Method[], count: number): Method {
  if (overloads.length === 1) return overloads[0];
  const fitting = overloads.filter(({ coder }) => coder.item.inputs.length === count);
  if (fitting.length === 1) return fitting[0];
  const choices = overloads.map(({ coder }) => `["${coder.signature}"]`).join(" or ");
  throw new SpecError(`${count} arguments do not tell which ${overloads[0].coder.name} is meant. Call ${choices}.`);
}
