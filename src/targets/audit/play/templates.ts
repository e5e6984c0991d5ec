/** Calldata with known places for its amounts and its caller, so that it can be varied without encoding it again. */

import type { AbiFunction, AbiParameter } from "abitype";
import {
  AbiValueError,
  asBuffer,
  componentsOf,
  elementOf,
  fromHex,
  functionCoder,
  NO_BYTES,
  wordToBytes,
  wordToHex,
} from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import { type ArgumentStyle, sampleArguments } from "../../recording/sample-arguments.ts";
import type { CalleeFunction } from "../system.ts";
import { ACCOMPLICE, BYSTANDER, OUTSIDER } from "./outsider.ts";

export interface CallTemplate {
  data: Uint8Array;
  /** The numbers that may be an amount or an id, each with its byte offset. */
  numbers: { at: number; name: string }[];
}

const LOWER_LIMIT = /(^|_)min(?![a-z])|[mM]inimum|Min(?![a-z])/;
const UPPER_LIMIT = /deadline|expir|^_?max(?![a-z])|Max(?![a-z])|maximum/i;
export const ID_NAME = /ids?_?$|^_?(i|n|idx|nonce|epoch|round)_?$|index$/i;
const MAX_NUMBERS = 4;

/** The value at which a parameter that only limits a call never stops it. Undefined for any other parameter. */
export function slackValue({ name = "", type }: AbiParameter): bigint | undefined {
  if (LOWER_LIMIT.test(name)) return 0n;
  return UPPER_LIMIT.test(name) ? 2n ** BigInt(Number(/\d+/.exec(type)?.[0] ?? 256) - 1) - 1n : undefined;
}

/** Calls `visit` on every value that is not an array or a tuple, and returns the values with its results in their place. */
export function mapLeaves(
  parameters: readonly AbiParameter[],
  values: readonly unknown[],
  visit: (parameter: AbiParameter, value: unknown) => unknown,
): unknown[] {
  const map = (parameter: AbiParameter, value: unknown): unknown => {
    const list = elementOf(parameter);
    if (list) return (value as unknown[]).map((member) => map({ ...list.element, name: parameter.name }, member));
    if (parameter.type !== "tuple") return visit(parameter, value);
    const fields = Array.isArray(value) ? value : Object.values(value as object);
    return componentsOf(parameter).map((component, index) => map(component, fields[index]));
  };
  return parameters.map((parameter, index) => map(parameter, values[index]));
}

/** Undefined for calldata that does not fit the function. */
export function argumentsOf(item: AbiFunction, data: Uint8Array): unknown[] | undefined {
  try {
    return functionCoder(item).input.decode(data);
  } catch (error) {
    if (error instanceof AbiValueError) return undefined;
    throw error;
  }
}

/** Slippage limits and deadlines are set so that they never stop the call. `least` is what it must then pay at least. */
export function templateOf({ item, entry }: CalleeFunction, args: readonly unknown[], least = 0n): CallTemplate {
  if (entry !== "function") return { data: NO_BYTES, numbers: [] };
  let name = "";
  const encode = (flipped: number): Uint8Array => {
    let index = 0;
    const values = mapLeaves(item.inputs, args, (parameter, value) => {
      if (parameter.type === "bytes32" && ID_NAME.test(parameter.name ?? "")) {
        if (index++ !== flipped) return value;
        name = parameter.name ?? "";
        return wordToHex(BigInt(value as string) ^ 1n);
      }
      if (!parameter.type.startsWith("uint") || parameter.internalType?.startsWith("enum ")) return value;
      const slack = slackValue(parameter);
      if (slack !== undefined || index++ !== flipped) return slack === 0n ? least : (slack ?? value);
      name = parameter.name ?? "";
      return BigInt(value as bigint) ^ 1n;
    });
    return functionCoder(item).input.encode(values);
  };
  const data = encode(-1);
  const numbers: CallTemplate["numbers"] = [];
  while (numbers.length < MAX_NUMBERS) {
    const at = encode(numbers.length).findIndex((byte, index) => byte !== data[index]);
    if (at < 0) break;
    numbers.push({ at: at - 31, name });
  }
  return { data, numbers };
}

export function sampleCalldata({ item, entry }: CalleeFunction, style: ArgumentStyle): Uint8Array {
  return entry === "function" ? functionCoder(item).input.encode(sampleArguments(item.inputs, style)) : NO_BYTES;
}

const scratch = new DataView(new ArrayBuffer(8));

/** The copy is cut from Node's pool, since an array of its own would cost more than the call that it is made for. */
export function withNumber(data: Uint8Array, at: number, number: bigint): Uint8Array {
  const copy = Buffer.allocUnsafe(data.length);
  copy.set(data);
  let end = at + 32;
  for (let rest = number; rest !== 0n && end > at; rest >>= 64n) {
    scratch.setBigUint64(0, rest, true);
    for (let byte = 0; byte < 8; byte++) copy[--end] = scratch.getUint8(byte);
  }
  while (end > at) copy[--end] = 0;
  return copy;
}

/** The same calldata with one address in the place of another. It is the same array if the address is not in it. */
export function withAddress(data: Uint8Array, old: Address, fresh: Address): Uint8Array {
  const word = wordToBytes(BigInt(old));
  let at = asBuffer(data).indexOf(word);
  if (at < 0 || old === fresh) return data;
  const copy = new Uint8Array(data);
  for (; at >= 0; at = asBuffer(data).indexOf(word, at + 32)) copy.set(fromHex(fresh), at + 12);
  return copy;
}

/** The outsider's calldata as another stranger would send it, who names itself and never the outsider or its accomplice. */
export function asBystander(data: Uint8Array): Uint8Array {
  return withAddress(withAddress(data, OUTSIDER, BYSTANDER), ACCOMPLICE, BYSTANDER);
}

/** Tests name their users `address(1)` or `address(0xb0b)`, which by its bytes alone is any length or small number. */
export function isShortAddress(address: Address): boolean {
  return BigInt(address) < 2n ** 64n;
}

/** Like `withAddress`, for an account of the tests in a call of a known function. */
export function withAccount(
  called: CalleeFunction | undefined,
  data: Uint8Array,
  old: Address,
  fresh: Address,
): Uint8Array {
  if (!isShortAddress(old)) return withAddress(data, old, fresh);
  const args = called?.entry === "function" && argumentsOf(called.item, data);
  if (!args) return data;
  const values = mapLeaves(called.item.inputs, args, ({ type }, value) =>
    type === "address" && value === old ? fresh : value,
  );
  return functionCoder(called.item).input.encode(values);
}

const LARGEST_AMOUNT = 1n << 112n;

/** The same as `largestThat`, in a few tries where the answer is one of the guesses, as a balance or a limit mostly is. */
export function largestNear(works: (amount: bigint) => boolean, guesses: () => readonly bigint[]): bigint | undefined {
  if (works(LARGEST_AMOUNT - 1n)) return LARGEST_AMOUNT - 1n;
  const sorted = [...new Set(guesses())].filter((guess) => guess > 0n && guess < LARGEST_AMOUNT);
  const from = sorted.sort((a, b) => (a < b ? 1 : -1)).find(works);
  return from !== undefined && !works(from + 1n) ? from : largestThat(works, { from });
}

/**
 * The largest amount at which `works` holds, if it holds for all from some small one up to there. It starts `from` one
 * that is known to work, gives up below `least`, and stops once it has the amount's first `bits`.
 */
export function largestThat(
  works: (amount: bigint) => boolean,
  { from = 0n, least = 1n, bits = 256n } = {},
): bigint | undefined {
  let [low, high] = from > 0n ? [from, 16n * from] : [LARGEST_AMOUNT >> 8n, LARGEST_AMOUNT];
  if (from > 0n) while (high < LARGEST_AMOUNT && works(high)) [low, high] = [high, 16n * high];
  for (; from === 0n && !works(low); low = low >> 8n > least ? low >> 8n : least) {
    if (low <= least) return undefined;
    high = low;
  }
  while (high - low > 1n + (low >> bits)) {
    const middle = (low + high) >> 1n;
    if (works(middle)) low = middle;
    else high = middle;
  }
  return low;
}
