/** Prints an expression with no more brackets than it needs. */

import type { Expression } from "../../targets/runtime/script.ts";

export type ScriptOperand = Exclude<Expression, { kind: "not" | "binary" }>;

/** From the loosest to the tightest. */
const LEVELS = [["||"], ["&&"], ["==", "!="], ["<", "<=", ">", ">="], ["+", "-"], ["*", "/"], ["!"]];

function precedence(operator: string): number {
  return LEVELS.findIndex((level) => level.includes(operator));
}

/** `outer` is the operator that the expression stands under. */
export function printExpression(
  expression: Expression,
  print: (operand: ScriptOperand) => string,
  outer?: string,
): string {
  if (expression.kind === "not") return `!${printExpression(expression.operand, print, "!")}`;
  if (expression.kind !== "binary") {
    // An operand may itself be written as a comparison, or as `type(uint256).max - 1`.
    const text = print(expression);
    const inner = / == /.test(text) ? "==" : / (-|\*\*) /.test(text) ? "-" : undefined;
    return inner && outer && precedence(outer) >= precedence(inner) ? `(${text})` : text;
  }
  const { left, operator, right } = expression;
  const isLogical = operator === "&&" || operator === "||";
  const [first, second] = [left, right].map((side) => printExpression(side, print, operator));
  const text = `${first}${isLogical ? "\n    " : " "}${operator} ${second}`;
  const isAssociative = outer === operator && (isLogical || operator === "+");
  return outer === undefined || isAssociative || precedence(operator) > precedence(outer) ? text : `(${text})`;
}
