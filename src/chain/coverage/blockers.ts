/** Puts what decided a branch in the terms of its source. */

import type { SourceRange } from "../../project/source-map.ts";
import { selectorToHex } from "../bytes.ts";
import type { Chain } from "../chain.ts";
import { bareCode } from "../source/outline.ts";
import { contains, Opcode } from "../source/survey.ts";
import { findOutsideBrackets, oneLine } from "./branches.ts";
import { type Cause, distanceOf } from "./path.ts";
import type { Blocker } from "./types.ts";

const RELATION = /[=!]=|(?<![<>])[<>](?![<>])=?/;
const JOINT = /&&|\|\||\?/;
const ASSIGNMENT = /(?<![=!<>])=(?!=)/;
const STATEMENT = /^(?:if|for|while|return|function)\b|[;{]/;
const ASSEMBLY_TEST = /^(?:s?[lg]t|eq|iszero)\(/;
const VARIABLE = /^(?!(?:true|false)$)[A-Za-z_$][\w$]*(?:\.[\w$]+|\[[^\]]*\])*$/;
const EQUALITY = /[=!]=|\beq\(/;
const ZERO = /[=!]=\s*(?:\w+\()?0\b|\b0\)?\s*[=!]=/;
const DIFFERENCES = [Opcode.Add, Opcode.Subtract, Opcode.Xor];
const SELECTOR_SHIFT = 224n;

/** The operator, if this is one comparison and nothing more. */
function relationOf(written: string): string | undefined {
  const code = bareCode(written);
  if (STATEMENT.test(code) || ASSIGNMENT.test(code) || findOutsideBrackets(code, JOINT) !== undefined) return undefined;
  const at = findOutsideBrackets(code, RELATION);
  return (at === undefined ? ASSEMBLY_TEST.exec(code) : RELATION.exec(code.slice(at)))?.[0];
}

/** The operand of `&&`, `||` or `?` that holds an offset. */
function clauseAt(code: string, offset: number): string {
  return `${code.slice(0, offset).split(JOINT).at(-1)}${code.slice(offset).split(JOINT)[0]}`;
}

export function toBlocker(cause: Cause, condition: SourceRange, { build, decoder }: Chain): Blocker | undefined {
  const { kind, left, right, held } = cause.comparison;
  const distance = `${distanceOf(cause)}`;
  if (cause.origin === "call") return { kind: "call", needed: held, distance };
  const textOf = ({ path, start, end }: SourceRange): string => build.sources[path].slice(start, end);
  const trail = cause.trail.flatMap(({ step: { range }, truth }) =>
    range ? { range, truth, text: textOf(range) } : [],
  );
  const written = trail.find(({ text }) => relationOf(text));
  const code = bareCode(textOf(condition));
  // A condition made of comparisons is decided by one of its own. Otherwise the optimizer has shared the jump.
  const isForeign = written && !contains(condition, written.range);
  if (isForeign && code.split(JOINT).every((clause) => RELATION.test(clause))) return undefined;

  if (cause.origin === "value" && left <= 1n && !written) {
    const inside = trail.filter(({ range }) => contains(condition, range));
    const variable = inside.find(({ text, truth }) => truth !== undefined && VARIABLE.test(text));
    const clause =
      inside[0] && !JOINT.test(inside[0].text) ? clauseAt(code, inside[0].range.start - condition.start) : code;
    // In assembly, whose `if` has no brackets, any number is a condition.
    if (!RELATION.test(clause) && !/^(?:if\s+[^(\s]|case|switch)/.test(code)) {
      return { kind: "flag", needed: variable ? !variable.truth : held, source: variable?.text, distance };
    }
  }

  const source = written && oneLine(written.text);
  // The optimizer turns `x == C` into a test of `x + -C` for zero.
  const isSum = cause.origin === "value" && DIFFERENCES.includes(cause.trail[0]?.step.opcode);
  if (isSum && left !== 0n && EQUALITY.test(source ?? textOf(condition)) && !ZERO.test(source ?? textOf(condition))) {
    return { kind: "gap", source, distance };
  }
  const found = { kind: "comparison", source, distance } as const;
  if (kind === "equal") {
    const show = (word: bigint): string =>
      word > 0n &&
      word % (1n << SELECTOR_SHIFT) === 0n &&
      /selector|bytes4|\.sig\b/i.test(written?.text ?? textOf(condition))
        ? selectorToHex(Number(word >> SELECTOR_SHIFT))
        : decoder.describeWord(word);
    return { ...found, operator: held ? "!=" : "==", left: show(left), right: show(right) };
  }
  // The engine logs every ordering as `<`, which is `a > b` and `a <= b` with their operands turned round.
  return /^(?:>|<=|s?gt\()$/.test((written && relationOf(written.text)) ?? "")
    ? { ...found, operator: held ? "<=" : ">", left: `${right}`, right: `${left}` }
    : { ...found, operator: held ? ">=" : "<", left: `${left}`, right: `${right}` };
}
