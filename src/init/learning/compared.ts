/**
 * What the code really compares in a call. Two numbers can be in order by chance, as a time and a rate are, and calls
 * alone seldom tell `<` from `<=`. The operands of the code's own comparison, and their order, settle both.
 */

import type { Coverage } from "../../evm/index.ts";
import { COMPARISON_STRIDE, ComparisonKind } from "../../search/target.ts";
import { LIMBS, wordFromLimbs } from "../../support/words.ts";
import type { Comparison } from "../terms.ts";

/** `a == b` or `a < b`, whatever its outcome. */
export type Compared = readonly [a: bigint, operator: "==" | "<", b: bigint];

export function comparedOf({ comparisons: log, comparisonCount }: Coverage): Compared[] {
  return Array.from({ length: comparisonCount }, (_, index) => index * COMPARISON_STRIDE)
    .filter((at) => log[at + 1] !== ComparisonKind.Branch)
    .map((at) => [
      wordFromLimbs(log, at + 2),
      log[at + 1] === ComparisonKind.Equal ? "==" : "<",
      wordFromLimbs(log, at + 2 + LIMBS),
    ]);
}

/** The ways in which a compiler can make the comparison of these two values. */
function formsOf({ operator, right }: Comparison, a: bigint, b: bigint): Compared[] {
  if (operator === "===" || operator === "!==")
    return [
      [a, "==", b],
      [b, "==", a],
    ];
  const isBelow = operator === "<" || operator === ">=";
  const [low, high] = isBelow ? [a, b] : [b, a];
  // A checked subtraction compares its result, and the optimizer moves a constant by one to turn a comparison round.
  const forms: Compared[] = [
    [low, "<", high],
    [low, "<", low - high],
  ];
  if (right.kind === "constant" || right.kind === "view") forms.push(isBelow ? [b - 1n, "<", a] : [a, "<", b + 1n]);
  return forms;
}

export function isAmong(made: readonly Compared[], comparison: Comparison, left: bigint, right: bigint): boolean {
  return formsOf(comparison, left, right).some(([a, operator, b]) =>
    made.some((one) => one[0] === BigInt.asUintN(256, a) && one[1] === operator && one[2] === BigInt.asUintN(256, b)),
  );
}
