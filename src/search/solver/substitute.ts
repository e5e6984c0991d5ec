/** Equalities in which one side is part of the input as it stands, or is the hash of it. */

import { fromInteger, toInteger } from "../../support/bytes.ts";
import { rangeOf, type Value } from "../codec.ts";
import type { Step } from "../sequence.ts";
import type { Target } from "../target.ts";
import { placesOf, withValue } from "../variables.ts";
import type { ComparisonReading } from "./reading.ts";

const MAX_CANDIDATES = 8;

/** Sequences in which one operand is replaced by the other. It must be called straight after the logged call. */
export function substitutions(target: Target, steps: readonly Step[], { a, b }: ComparisonReading): Step[][] {
  const pairs = [significantBytes(fromInteger(a, 32), fromInteger(b, 32))];
  const [hashedA, hashedB] = [target.preimage(a), target.preimage(b)];
  if (hashedA && hashedB) pairs.unshift(...preimagePairs(Buffer.from(hashedA), Buffer.from(hashedB)));
  const swaps = pairs.flatMap(([one, other]) => [
    [one, other],
    [other, one],
  ]);
  const candidates: Step[][] = [];
  for (let step = steps.length - 1; step >= Math.max(0, steps.length - 8); step--) {
    for (const [place, value] of placesOf(target.actions, steps, step)) {
      for (const [from, to] of swaps) {
        let replaced: Value | undefined;
        if (value instanceof Uint8Array) {
          replaced = replaceBytes(Buffer.from(value), from, to);
          if (place.param.kind === "fixedBytes" && replaced?.length !== value.length) continue;
        } else if (hashedA && hashedB && typeof value === "bigint" && from.length === 32 && to.length === 32) {
          if (toInteger(from) === value && toInteger(to) <= rangeOf(place.param)[1]) replaced = toInteger(to);
        }
        if (replaced === undefined) continue;
        if (candidates.push(withValue(target.actions, steps, place, replaced)) === MAX_CANDIDATES) return candidates;
      }
    }
  }
  return candidates;
}

function replaceBytes(bytes: Buffer, from: Uint8Array, to: Uint8Array): Uint8Array | undefined {
  const at = from.length > 0 || bytes.length === 0 ? bytes.indexOf(from) : -1;
  return at < 0 ? undefined : Buffer.concat([bytes.subarray(0, at), to, bytes.subarray(at + from.length)]);
}

/** Returns both without the padding that they share at either end. */
function significantBytes(a: Uint8Array, b: Uint8Array): Uint8Array[] {
  const used = (byte: number, index: number): boolean => byte !== 0 || b[index] !== 0;
  return [a, b].map((bytes) => bytes.subarray(a.findIndex(used), a.findLastIndex(used) + 1));
}

/** The whole of both, what lies between their common start and end, and the words in which they differ. */
function preimagePairs(a: Buffer, b: Buffer): Uint8Array[][] {
  const shorter = Math.min(a.length, b.length);
  let start = 0;
  let end = 0;
  while (start < shorter && a[start] === b[start]) start++;
  while (start + end < shorter && a[a.length - 1 - end] === b[b.length - 1 - end]) end++;
  const pairs = [[a, b], [a, b].map((bytes) => bytes.subarray(start, bytes.length - end))];
  for (let at = 0; a.length === b.length && at + 32 <= a.length; at += 32) {
    const words = [a, b].map((bytes) => bytes.subarray(at, at + 32));
    if (!words[0].equals(words[1])) pairs.push(words);
  }
  return pairs;
}
