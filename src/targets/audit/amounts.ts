/** Shrinking leaves amounts of one wei, which read as dust. This raises them again, for as long as the harm grows. */

import { childParam, decodeValues, encodeValues, rangeOf, type Value } from "../../search/codec.ts";
import type { Action, Call, Param } from "../../search/target.ts";
import { isMarked, MARKED_BITS, MOST } from "./play/live-values.ts";
import { OUTSIDER } from "./play/outsider.ts";

const FACTORS = [10n ** 12n, 10n ** 6n, 1000n, 10n, 2n];
const MAX_TRIES = 600;

function withValues(
  actions: readonly Action[],
  calls: readonly Call[],
  change: (param: Param, value: Value) => Value,
): Call[] {
  const map = (param: Param, value: Value): Value => {
    const encoding = param.kind === "bytes" ? param.encodings?.recognize(value as Uint8Array) : undefined;
    const inner = encoding?.decode(value as Uint8Array);
    if (encoding && inner) return encoding.encode(inner.map((member, index) => map(encoding.params[index], member)));
    return Array.isArray(value)
      ? value.map((member, index) => map(childParam(param, value, index), member))
      : change(param, value);
  };
  return calls.map(({ action, words }) => {
    const { params } = actions[action];
    const values = decodeValues(params, words).map((value, index) => map(params[index], value));
    return { action, words: encodeValues(params, values) };
  });
}

/** `change` is given each amount and its position among all of them. */
function withAmounts(
  actions: readonly Action[],
  calls: readonly Call[],
  change: (amount: bigint, position: number, bits: number) => bigint,
): Call[] {
  let position = 0;
  return withValues(actions, calls, (param, value) => {
    if (param.kind !== "uint" || param.role === "seconds" || isMarked(value as bigint)) return value;
    const changed = change(value as bigint, position++, param.bits);
    return changed <= rangeOf(param)[1] ? changed : value;
  });
}

/** The roundest number that is no less than this one and begins with the same digit or the next. */
function roundedUp(amount: bigint): bigint {
  const unit = 10n ** BigInt(amount.toString().length - 1);
  return ((amount + unit - 1n) / unit) * unit;
}

/** `sizeOf` is undefined for calls that do not cause the failure. */
export function raiseAmounts(
  actions: readonly Action[],
  start: readonly Call[],
  sizeOf: (calls: readonly Call[]) => bigint | undefined,
): readonly Call[] {
  let [calls, size, tries] = [start, sizeOf(start) ?? 0n, 0];
  // An address that plays no part has been shrunk to zero, where a reader expects the outsider.
  const named = withValues(actions, calls, (param, value) =>
    param.kind === "address" && value === 0n ? BigInt(OUTSIDER) : value,
  );
  if ((sizeOf(named) ?? -1n) >= size) calls = named;
  if (size === 0n) return calls;
  const attempt = (change: Parameters<typeof withAmounts>[2], mayStay = false): boolean => {
    const candidate = withAmounts(actions, calls, change);
    const reached = tries++ < MAX_TRIES ? sizeOf(candidate) : undefined;
    // A hundredth more is not worth an amount that is twice as large.
    if (reached === undefined || reached < (mayStay ? size : size + size / 100n + 1n)) return false;
    [calls, size] = [candidate, reached];
    return true;
  };
  const amounts = (): bigint[] => {
    const found: bigint[] = [];
    withAmounts(actions, calls, (amount) => (found.push(amount) ? amount : 0n));
    return found;
  };
  for (const position of amounts().keys())
    attempt((amount, at) => (at === position ? roundedUp(amount) : amount), true);
  for (let before = 0n; before < size && tries < MAX_TRIES; ) {
    before = size;
    for (const factor of FACTORS) {
      while (attempt((amount) => amount * factor));
      // One amount may have to stay ahead of the others, as a repayment does of a loan.
      for (const position of amounts().keys())
        attempt((amount, at) => amount * factor + (at === position ? (amount * factor) / 10n : 0n));
      for (const value of new Set(amounts())) attempt((amount) => (amount === value ? amount * factor : amount));
      for (const position of amounts().keys())
        while (attempt((amount, at) => (at === position ? amount * factor : amount)));
    }
    for (const position of amounts().keys())
      attempt((amount, at, bits) => (at === position && bits >= MARKED_BITS ? MOST : amount));
  }
  return calls;
}
