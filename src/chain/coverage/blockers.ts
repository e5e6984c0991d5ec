/** Which comparison decided a branch, from the engine's log. */

import type { Evm } from "../../evm/index.ts";
import type { SourceRange } from "../../project/source-map.ts";
import type { Decoder } from "../decoder.ts";
import { contains, Opcode, type Survey } from "../source/survey.ts";
import type { Blocker } from "./types.ts";

export interface Approach {
  operator: Blocker["operator"];
  left: bigint;
  right: bigint;
}

const STRIDE = 18;
const Kind = { Branch: 0, Equal: 1, Less: 2, SignedLess: 3 } as const;
/** Entries that may lie between a comparison and its branch, such as those of a message's encoding. */
const LOOK_BACK = 16;

function wordAt(entries: Uint32Array, index: number): bigint {
  return entries.subarray(index, index + 8).reduceRight((word, limb) => (word << 32n) | BigInt(limb), 0n);
}

/** Ask right after the JUMPI at `pc`, whose own entry is then the last. */
export function decidingComparison(
  { comparisons: entries, comparisonCount }: Evm["coverage"],
  survey: Survey,
  pc: number,
  condition: SourceRange,
): Approach | undefined {
  const last = (comparisonCount - 1) * STRIDE;
  if (last < 0 || last + STRIDE === entries.length || entries[last + 1] !== Kind.Branch) return undefined;
  for (let at = last - STRIDE; at >= Math.max(0, last - LOOK_BACK * STRIDE); at -= STRIDE) {
    const [site, kind] = entries.subarray(at, at + 2);
    const sitePc = pc + (site >>> 1) - (entries[last] >>> 1);
    if (sitePc === pc) return undefined;
    const instruction = survey.at.get(sitePc);
    if (kind === Kind.Branch || !contains(condition, instruction?.position.any)) continue;
    const wrap = kind === Kind.SignedLess ? BigInt.asIntN : BigInt.asUintN;
    const [left, right] = [wrap(256, wordAt(entries, at + 2)), wrap(256, wordAt(entries, at + 10))];
    // A truth value that is only being negated.
    if (instruction?.opcode === Opcode.IsZero && left <= 1n) continue;
    const held = (site & 1) === 1;
    if (kind === Kind.Equal) return { operator: held ? "!=" : "==", left, right };
    return { operator: held ? ">=" : "<", left, right };
  }
  return undefined;
}

function distanceOf({ left, right }: Approach): bigint {
  return left < right ? right - left : left - right;
}

export function isCloser(approach: Approach, other: Approach | undefined): boolean {
  return !other || distanceOf(approach) < distanceOf(other);
}

export function toBlocker(approach: Approach, decoder: Decoder): Blocker {
  const { operator } = approach;
  const show = (value: bigint): string =>
    operator === "==" || operator === "!=" ? decoder.describeWord(value) : `${value}`;
  return { operator, left: show(approach.left), right: show(approach.right), distance: `${distanceOf(approach)}` };
}

/** Keeps the engine's log going, and from filling up. Nothing else may rely on it meanwhile. */
export function keepLogging(evm: Evm): void {
  if (!evm.recording.comparisons) evm.record({ comparisons: true });
  if (2 * evm.coverage.comparisonCount * STRIDE > evm.coverage.comparisons.length) evm.coverage.clear();
}
