/** The values in a JavaScript module, as far as they can be told without running anything. */

import type { AnyNode, Function as FunctionNode } from "acorn";
import { parseInteger } from "../../support/numbers.ts";
import { asTable, isTable, type Table } from "./schema.ts";

/** Names with a way to work out their values. */
export type Scope = Map<string, () => unknown>;

const MAX_STEPS = 1_000_000;
const MAX_DEPTH = 200;
const UNKNOWN = Symbol("unknown");
const IDENTITIES = /^(defineConfig|Number|BigInt|parseInt)$/;

/** A function of the config's own. Only its syntax is looked at. */
class Closure {
  readonly node: FunctionNode;
  readonly scope: Scope;

  constructor(node: FunctionNode, scope: Scope) {
    this.node = node;
    this.scope = scope;
  }

  toJSON(): undefined {}
}

/** Whole numbers are `bigint`. Environment variables count as unset. */
export class StaticValues {
  /** The value of what depends on a package or on code with effects. */
  static readonly UNKNOWN: symbol = UNKNOWN;
  #steps = 0;
  #depth = 0;

  /** The module's exports. `load` gives those of another. */
  module(program: readonly AnyNode[], scope: Scope, load: (specifier: string) => unknown): unknown {
    scope.set("process", () => ({ env: {} }));
    scope.set("require", () => load);
    const named = new Map<string, () => unknown>();
    let whole: AnyNode | undefined;
    for (const node of program) {
      if (node.type === "ImportDeclaration") {
        for (const specifier of node.specifiers) {
          scope.set(specifier.local.name, () => {
            const imported = load(String(node.source.value));
            if (specifier.type === "ImportSpecifier")
              return member(imported, this.#key(specifier.imported, false, scope));
            return specifier.type === "ImportDefaultSpecifier" ? (asTable(imported).default ?? imported) : imported;
          });
        }
      } else if (node.type === "ExportDefaultDeclaration") {
        named.set("default", () => this.of(node.declaration, scope));
      } else if (node.type === "ExportNamedDeclaration") {
        for (const name of this.#declare(node.declaration, scope)) named.set(name, () => scope.get(name)?.());
        for (const { local, exported } of node.specifiers) {
          named.set(this.#key(exported, false, scope), () => (node.source ? UNKNOWN : this.of(local, scope)));
        }
      } else if (node.type === "ExpressionStatement" && node.expression.type === "AssignmentExpression") {
        const { left, right } = node.expression;
        const [, isExport, name] = /^((?:module\.)?exports)(?:\.(\w+))?$/.exec(dottedName(left)) ?? [];
        if (name) named.set(name, () => this.of(right, scope));
        else if (isExport) whole = right;
      } else this.#declare(node, scope);
    }
    return whole ? this.of(whole, scope) : Object.fromEntries([...named].map(([name, value]) => [name, value()]));
  }

  of(node: AnyNode | null | undefined, scope: Scope): unknown {
    if (!node) return undefined;
    if (++this.#steps > MAX_STEPS || this.#depth > MAX_DEPTH) return UNKNOWN;
    this.#depth++;
    const value = this.#evaluate(node, scope);
    this.#depth--;
    return value;
  }

  #evaluate(node: AnyNode, scope: Scope): unknown {
    const value = (child: AnyNode | null | undefined): unknown => this.of(child, scope);
    // What is unknown is most often a setting from the environment, so it counts as unset where there is a choice.
    const known = (child: AnyNode): unknown => [value(child)].find((result) => result !== UNKNOWN);
    switch (node.type) {
      case "Literal":
        return typeof node.value === "number" ? (parseInteger(node.raw ?? "") ?? node.value) : node.value;
      case "TemplateLiteral":
        return node.expressions.length === 0 ? node.quasis[0].value.cooked : UNKNOWN;
      case "Identifier":
        return node.name === "undefined" ? undefined : scope.has(node.name) ? scope.get(node.name)?.() : UNKNOWN;
      case "ArrayExpression":
        return node.elements.flatMap((item) => (item?.type === "SpreadElement" ? value(item.argument) : [value(item)]));
      case "ObjectExpression":
        return Object.fromEntries(
          node.properties.flatMap((property) => {
            if (property.type === "SpreadElement") return Object.entries(asTable(value(property.argument)));
            return [[this.#key(property.key, property.computed, scope), value(property.value)]];
          }),
        );
      case "MemberExpression":
        return member(value(node.object), this.#key(node.property, node.computed, scope));
      case "LogicalExpression": {
        const left = known(node.left);
        if (node.operator === "??") return left ?? value(node.right);
        return node.operator === "||" ? left || value(node.right) : left && value(node.right);
      }
      case "ConditionalExpression":
        return value(known(node.test) ? node.consequent : node.alternate);
      case "BinaryExpression":
        return combine(node.operator, known(node.left), known(node.right));
      case "UnaryExpression": {
        const operand = known(node.argument);
        if (node.operator === "!") return !operand;
        return node.operator === "-" && (typeof operand === "bigint" || typeof operand === "number")
          ? -operand
          : UNKNOWN;
      }
      case "ChainExpression":
        return value(node.expression);
      case "ArrowFunctionExpression":
      case "FunctionExpression":
        return new Closure(node, scope);
      case "CallExpression":
        return this.#call(node.callee, node.arguments.map(value), scope);
      default:
        return UNKNOWN;
    }
  }

  #call(callee: AnyNode, given: unknown[], scope: Scope): unknown {
    const [first] = given;
    const name = dottedName(callee);
    if (IDENTITIES.test(name)) return typeof first === "string" ? (parseInteger(first) ?? UNKNOWN) : first;
    // Hardhat 3 looks these up in the environment, as Foundry does with the names in its endpoints.
    if (name === "configVariable" && typeof first === "string") {
      return (typeof given[1] === "string" ? given[1] : "{variable}").replaceAll("{variable}", `\${${first}}`);
    }
    if (callee.type === "MemberExpression" && this.#key(callee.property, callee.computed, scope) === "map") {
      const items = this.of(callee.object, scope);
      return Array.isArray(items) ? items.map((item) => this.#apply(first, [item])) : UNKNOWN;
    }
    const target = this.of(callee, scope);
    return name === "require" && typeof target === "function" ? target(String(first)) : this.#apply(target, given);
  }

  /** A function is followed only if it declares constants and then returns. */
  #apply(target: unknown, given: unknown[]): unknown {
    if (!(target instanceof Closure)) return UNKNOWN;
    const { params, body } = target.node;
    const scope: Scope = new Map(target.scope);
    this.#steps += scope.size;
    for (const [index, parameter] of params.entries()) this.#bind(parameter, () => given[index], scope);
    if (body.type !== "BlockStatement") return this.of(body, scope);
    for (const statement of body.body) {
      if (statement.type === "ReturnStatement") return this.of(statement.argument, scope);
      if (this.#declare(statement, scope).length === 0) break;
    }
    return UNKNOWN;
  }

  /** Returns the names that the statement declares. */
  #declare(node: AnyNode | null | undefined, scope: Scope): string[] {
    if (node?.type === "FunctionDeclaration" && node.id)
      return this.#bind(node.id, () => new Closure(node, scope), scope);
    if (node?.type !== "VariableDeclaration") return [];
    return node.declarations.flatMap(({ id, init }) =>
      this.#bind(id, () => (init ? this.of(init, scope) : UNKNOWN), scope),
    );
  }

  #bind(pattern: AnyNode, value: () => unknown, scope: Scope): string[] {
    if (pattern.type === "AssignmentPattern")
      return this.#bind(pattern.left, () => value() ?? this.of(pattern.right, scope), scope);
    if (pattern.type === "ObjectPattern") {
      return pattern.properties.flatMap((property) =>
        property.type === "Property"
          ? this.#bind(property.value, () => member(value(), this.#key(property.key, property.computed, scope)), scope)
          : [],
      );
    }
    if (pattern.type !== "Identifier") return [];
    scope.set(pattern.name, value);
    return [pattern.name];
  }

  #key(key: AnyNode, computed: boolean, scope: Scope): string {
    if (key.type === "Identifier" && !computed) return key.name;
    const name = this.of(key, scope);
    return name instanceof Object ? "" : String(name);
  }
}

function member(object: unknown, key: string): unknown {
  if (object === UNKNOWN || object instanceof Closure) return UNKNOWN;
  return (isTable(object) || Array.isArray(object)) && Object.hasOwn(object, key) ? (object as Table)[key] : undefined;
}

function dottedName(node: AnyNode): string {
  if (node.type === "MemberExpression" && !node.computed)
    return `${dottedName(node.object)}.${dottedName(node.property)}`;
  return node.type === "Identifier" ? node.name : "?";
}

function combine(operator: string, left: unknown, right: unknown): unknown {
  if (/^[=!]==?$/.test(operator)) return (left === right) === operator.startsWith("=");
  if (typeof left !== "bigint" || typeof right !== "bigint" || left > 2n ** 256n || -left > 2n ** 256n) return UNKNOWN;
  if (operator === "**") return right >= 0n && right <= 256n ? left ** right : UNKNOWN;
  return { "+": left + right, "-": left - right, "*": left * right }[operator] ?? UNKNOWN;
}
