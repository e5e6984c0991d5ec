/** Coders for parameter lists and functions, made once for each. */

import { type AbiFunction, type AbiParameter, parseAbiItem, parseAbiParameters } from "abitype";
import { keccak, selectorOf } from "../bytes.ts";
import { Reader, Writer } from "./buffers.ts";
import { componentsOf, listCodec } from "./codecs.ts";

/**
 * Decoding gives bigint for every integer, lower-case addresses, hex for bytes, and an object for a tuple whose
 * fields all have names. Encoding also takes numbers, Uint8Array, and arrays for tuples. Both throw `AbiValueError`.
 */
export interface Coder {
  encode(values: readonly unknown[]): Uint8Array;
  decode(data: Uint8Array): unknown[];
}

export interface FunctionCoder {
  readonly item: AbiFunction;
  readonly name: string;
  /** Canonical, as in `transfer(address,uint256)`. */
  readonly signature: string;
  readonly selector: number;
  /** With the selector in front. */
  readonly input: Coder;
  readonly output: Coder;
}

const writer = new Writer();

function makeCoder(parameters: readonly AbiParameter[], selector?: number): Coder {
  const codec = listCodec(parameters, true);
  return {
    encode(values) {
      writer.clear();
      if (selector !== undefined) writer.uint32(writer.reserve(4), selector);
      codec.write(writer, 0, values);
      return writer.take();
    },
    decode: (data) => codec.read(new Reader(data), selector === undefined ? 0 : 4) as unknown[],
  };
}

/** Remembers results by text, or by object for as long as that lives. */
function cached<Key extends object, Value>(make: (key: Key | string) => Value): (key: Key | string) => Value {
  const byText = new Map<string, Value>();
  const byObject = new WeakMap<Key, Value>();
  return (key) => {
    const known = typeof key === "string" ? byText.get(key) : byObject.get(key);
    if (known) return known;
    const value = make(key);
    if (typeof key === "string") byText.set(key, value);
    else byObject.set(key, value);
    return value;
  };
}

/** From ABI parameters, or text such as `"uint256, (address who, bytes data)[]"`. */
export const coderOf = cached<readonly AbiParameter[], Coder>((parameters) => {
  if (typeof parameters !== "string") return makeCoder(parameters);
  return makeCoder(parameters === "" ? [] : parseAbiParameters(parameters));
});

/** From an ABI item, or text such as `"balanceOf(address) returns (uint256)"`. */
export const functionCoder = cached<AbiFunction, FunctionCoder>((source) => {
  const item = typeof source === "string" ? (parseAbiItem(`function ${source}` as string) as AbiFunction) : source;
  const signature = signatureOf(item);
  const selector = selectorOf(keccak(signature));
  const input = makeCoder(item.inputs, selector);
  return { item, name: item.name, signature, selector, input, output: makeCoder(item.outputs) };
});

function canonicalType(parameter: AbiParameter): string {
  if (!parameter.type.startsWith("tuple")) return parameter.type;
  return `(${componentsOf(parameter).map(canonicalType).join(",")})${parameter.type.slice("tuple".length)}`;
}

export function signatureOf(item: { name: string; inputs: readonly AbiParameter[] }): string {
  return `${item.name}(${item.inputs.map(canonicalType).join(",")})`;
}

export function encodeError(message: string): Uint8Array {
  return functionCoder("Error(string)").input.encode([message]);
}

export const ERROR_SELECTOR = 0x08c379a0;
export const PANIC_SELECTOR = 0x4e487b71;
export const CHEAT_ERROR_SELECTOR = 0xeeaa9e6f;

export function encodePanic(code: number): Uint8Array {
  return functionCoder("Panic(uint256)").input.encode([code]);
}

export function encodeCheatError(message: string): Uint8Array {
  return functionCoder("CheatcodeError(string)").input.encode([message]);
}
