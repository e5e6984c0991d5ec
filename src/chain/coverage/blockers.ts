/** Puts what decided a branch in the terms of its source. */

import type { Build, ComparisonEntry } from "../../project/build.ts";
import type { SourceRange } from "../../project/source-map.ts";
import { selectorToHex, toAddress } from "../bytes.ts";
import type { Decoder } from "../decoder.ts";
import { around, contains, exactly, inside, spans, textOf } from "../source/spans.ts";
import { type BranchSite, oneLine } from "./branches.ts";
import { type BranchCause, distanceOf } from "./path.ts";
import type { Blocker } from "./types.ts";

const EQUALITIES = ["==", "!=", "eq"];
/** The engine logs every ordering as `<`. These are that with their operands turned round. */
const TURNED = [">", "<=", "gt", "sgt"];
const DIFFERENCES = ["ADD", "SUB", "XOR"];
/** As in `0` and `address(0)`. */
const ZERO = /^(?:\w+\()?0\)?$/;
const SELECTOR_SHIFT = 224n;

type Written = ComparisonEntry & { path: string };

function outermostComparisons(build: Build, condition: SourceRange): Written[] {
  const all = inside(build, "comparisons", condition);
  return all
    .filter((entry) => !all.some((other) => other !== entry && spans(other, entry)))
    .map((entry) => ({ ...entry, path: condition.path }));
}

/** Whether each operand of a condition's `&&` and `||` is a comparison. */
function isMadeOfComparisons(build: Build, condition: SourceRange, comparisons: readonly Written[]): boolean {
  const joints = inside(build, "branches", condition).filter((joint) => !comparisons.some((one) => spans(one, joint)));
  return comparisons.length > joints.length;
}

function describeOperand(decoder: Decoder, word: bigint, type = ""): string {
  if (type.startsWith("address") || type.startsWith("contract ")) {
    return decoder.describeValue(toAddress(word), { type: "address" });
  }
  return type === "bytes4" && word >> SELECTOR_SHIFT > 0n
    ? selectorToHex(Number(word >> SELECTOR_SHIFT))
    : decoder.describeWord(word);
}

export function toBlocker(cause: BranchCause, site: BranchSite, build: Build, decoder: Decoder): Blocker | undefined {
  const { condition } = site;
  const { kind, left, right, held } = cause.comparison;
  const distance = `${distanceOf(cause)}`;
  if (cause.origin === "call") return { kind: "call", needed: held, distance };
  const trail = cause.trail.flatMap(({ instruction: { range }, truth }) => (range ? { range, truth } : []));
  const [written] = trail.flatMap(({ range }) => {
    const entry = exactly(build, "comparisons", range);
    return entry ? { ...entry, ...range } : [];
  });
  const comparisons = outermostComparisons(build, condition);
  // A condition made of comparisons is decided by one of its own. Otherwise the optimizer has shared the jump.
  if (written && !contains(condition, written) && isMadeOfComparisons(build, condition, comparisons)) return undefined;

  // In assembly any number is a condition.
  if (cause.origin === "value" && left <= 1n && !written && !site.kind.startsWith("assembly")) {
    const parts = trail.filter(({ range }) => contains(condition, range));
    const flag = parts.find(({ range, truth }) => truth !== undefined && exactly(build, "flags", range));
    const compared = parts[0] && !exactly(build, "branches", parts[0].range) ? parts[0].range : undefined;
    if ((compared ? around(build, "comparisons", compared) : comparisons).length === 0) {
      return { kind: "flag", needed: flag ? !flag.truth : held, source: flag && textOf(build, flag.range), distance };
    }
  }

  const source = written && oneLine(textOf(build, written));
  const candidates: Written[] = written ? [written] : comparisons;
  const isZeroTest = ({ operands, path }: Written): boolean =>
    operands.some((operand) => ZERO.test(textOf(build, { ...operand, path })));
  const equalities = candidates.filter(({ operator }) => EQUALITIES.includes(operator));
  // The optimizer turns `x == C` into a test of `x + -C` for zero.
  const isSum = cause.origin === "value" && DIFFERENCES.includes(cause.trail[0]?.instruction.name);
  if (isSum && left !== 0n && equalities.length > 0 && !equalities.some(isZeroTest)) {
    return { kind: "gap", source, distance };
  }
  const found = { kind: "comparison", source, distance } as const;
  const types = new Set(candidates.map(({ type }) => type));
  const show = (word: bigint): string =>
    word < 0n ? `${word}` : describeOperand(decoder, word, types.size === 1 ? [...types][0] : undefined);
  if (kind === "equal") return { ...found, operator: held ? "!=" : "==", left: show(left), right: show(right) };
  const order = written?.type?.startsWith("address") ? show : String;
  return TURNED.includes(written?.operator)
    ? { ...found, operator: held ? "<=" : ">", left: order(right), right: order(left) }
    : { ...found, operator: held ? ">=" : "<", left: order(left), right: order(right) };
}
