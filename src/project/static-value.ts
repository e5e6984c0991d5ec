/** The value of a JavaScript expression, as far as it can be told without running anything. */

import type { AnyNode } from "acorn";
import { parseInteger } from "../support/numbers.ts";
import { isTable, type Table } from "./config/schema.ts";

/** Top-level declarations by name. */
export type Scope = Map<string, AnyNode>;

const MAX_STEPS = 1_000_000;
const MAX_DEPTH = 200;

/** Whole numbers are `bigint`. What depends on a call, an import or the environment is `undefined`. */
export function staticValue(root: AnyNode, scope: Scope, onUnknown?: (node: AnyNode) => void): unknown {
  let steps = 0;
  const evaluate = (node: AnyNode | null | undefined, depth: number): unknown => {
    if (!node) return undefined;
    const value = (child: AnyNode | null | undefined): unknown => evaluate(child, depth + 1);
    if (++steps <= MAX_STEPS && depth <= MAX_DEPTH) {
      switch (node.type) {
        case "Literal":
          return typeof node.value === "number" ? (parseInteger(node.raw ?? "") ?? node.value) : node.value;
        case "TemplateLiteral":
          if (node.expressions.length === 0) return node.quasis[0].value.cooked;
          break;
        case "Identifier":
          if (scope.has(node.name)) return value(scope.get(node.name));
          break;
        case "ArrayExpression":
          return node.elements.flatMap((item) =>
            item?.type === "SpreadElement" ? (value(item.argument) ?? []) : [value(item)],
          );
        case "ObjectExpression":
          return Object.fromEntries(
            node.properties.flatMap((property) => {
              if (property.type === "SpreadElement") return Object.entries(asTable(value(property.argument)));
              return [[keyOf(property.key, property.computed, value), value(property.value)]];
            }),
          );
        case "MemberExpression": {
          const [object, key] = [value(node.object), keyOf(node.property, node.computed, value)];
          return object instanceof Object && Object.hasOwn(object, key) ? (object as Table)[key] : undefined;
        }
        case "LogicalExpression": {
          const left = value(node.left);
          if (node.operator === "??") return left ?? value(node.right);
          return node.operator === "||" ? left || value(node.right) : left && value(node.right);
        }
        case "ConditionalExpression":
          return value(value(node.test) ? node.consequent : node.alternate);
        case "BinaryExpression":
          if (node.operator.endsWith("==") || node.operator === "!=") {
            return (value(node.left) === value(node.right)) === node.operator.startsWith("=");
          }
          break;
        case "UnaryExpression": {
          const operand = value(node.argument);
          if (node.operator === "!") return !operand;
          if (node.operator === "-" && (typeof operand === "bigint" || typeof operand === "number")) return -operand;
          break;
        }
        case "ChainExpression":
          return value(node.expression);
        case "CallExpression":
          if (node.callee.type === "Identifier" && /^(defineConfig|Number|parseInt)$/.test(node.callee.name)) {
            return value(node.arguments[0]);
          }
      }
    }
    onUnknown?.(node);
    return undefined;
  };
  return evaluate(root, 0);
}

function keyOf(key: AnyNode, computed: boolean, value: (node: AnyNode) => unknown): string {
  if (key.type === "Identifier" && !computed) return key.name;
  const name = value(key);
  return name instanceof Object ? "" : String(name);
}

export function asTable(value: unknown): Table {
  return isTable(value) ? value : {};
}
