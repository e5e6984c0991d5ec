/** The edits that mutation tries, by the kind of node. Each one alone should give a source that compiles. */

import {
  type ByteSpan,
  type Compilation,
  constantValue,
  isInteger,
  isRational,
  type SourceFile,
  type SyntaxNode,
  spanOf,
  typeOf,
} from "./syntax.ts";

export type OperatorName =
  | "arithmetic"
  | "comparison"
  | "boundary"
  | "logic"
  | "assignment"
  | "literal"
  | "statement"
  | "require"
  | "revert"
  | "event"
  | "modifier"
  | "sender"
  | "arguments"
  | "return";

export interface SourceEdit extends ByteSpan {
  operator: OperatorName;
  /** The smallest node that holds the edit. */
  node: SyntaxNode;
  replacement: string;
}

interface Scene {
  file: SourceFile;
  compilation: Compilation;
  parent: SyntaxNode;
}

type Operator = (node: SyntaxNode, scene: Scene) => SourceEdit[];

const ARITHMETIC: Record<string, string> = {
  "+": "-",
  "-": "+",
  "*": "/",
  "/": "*",
  "%": "/",
  "**": "*",
  "<<": ">>",
  ">>": "<<",
  "&": "|",
  "|": "&",
  "^": "|",
};
const NEGATIONS: Record<string, string> = { "<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "==" };
const BOUNDARIES: Record<string, string> = { "<": "<=", "<=": "<", ">": ">=", ">=": ">" };
const CONNECTIVES: Record<string, string> = { "&&": "||", "||": "&&" };
/** Replacing one of these changes how tightly the operator binds. */
const REGROUPING = ["**", "&", "|", "^", "&&", "||"];

/** Each of these takes two words and gives one. */
const ASSEMBLY_SWAPS: Record<string, [name: string, operator: OperatorName]> = {
  add: ["sub", "arithmetic"],
  sub: ["add", "arithmetic"],
  mul: ["div", "arithmetic"],
  div: ["mul", "arithmetic"],
  sdiv: ["div", "arithmetic"],
  mod: ["div", "arithmetic"],
  shl: ["shr", "arithmetic"],
  shr: ["shl", "arithmetic"],
  and: ["or", "logic"],
  or: ["and", "logic"],
  xor: ["or", "logic"],
  lt: ["gt", "comparison"],
  gt: ["lt", "comparison"],
  slt: ["sgt", "comparison"],
  sgt: ["slt", "comparison"],
  eq: ["xor", "comparison"],
};

function edit(
  operator: OperatorName,
  node: SyntaxNode,
  replacement: string,
  span: ByteSpan = spanOf(node),
): SourceEdit {
  return { operator, node, replacement, ...span };
}

function isOperand({ parent }: Scene): boolean {
  return ["BinaryOperation", "UnaryOperation", "MemberAccess"].includes(parent.nodeType);
}

export function calleeName({ nodeType, expression }: SyntaxNode): string | undefined {
  return nodeType === "FunctionCall" && expression.nodeType === "Identifier" ? expression.name : undefined;
}

const binary: Operator = (node, scene) => {
  const { operator, leftExpression: left, rightExpression: right } = node;
  const type = node.commonType?.typeString ?? "";
  // An operator on a user-defined type is a function, and the others may not be defined.
  if (!/^(u?int\d+|bytes\d+|bool|address.*|enum .*|contract .*)$/.test(type)) return [];
  const regroups = REGROUPING.includes(operator);
  const grouped = (operand: SyntaxNode): string =>
    regroups && operand.nodeType === "BinaryOperation" ? `(${scene.file.textOf(operand)})` : scene.file.textOf(operand);
  const swap = (name: OperatorName, other: string | undefined): SourceEdit[] => {
    const text = `${grouped(left)} ${other} ${grouped(right)}`;
    return other === undefined ? [] : [edit(name, node, regroups && isOperand(scene) ? `(${text})` : text)];
  };
  const isNeutral = ["*", "/"].includes(operator) && constantValue(right) === 1n;
  // No unsigned number is below zero, so there `== 0` and `<= 0` are one test.
  const hasBothSides = isInteger(type) && ![left, right].some((operand) => constantValue(operand) === 0n);
  return [
    ...swap("arithmetic", isNeutral ? undefined : ARITHMETIC[operator]),
    ...swap("boundary", BOUNDARIES[operator]),
    ...swap("comparison", NEGATIONS[operator]),
    ...swap("boundary", operator === "==" && hasBothSides && !isOperand(scene) ? ">=" : undefined),
    ...swap("logic", CONNECTIVES[operator]),
  ];
};

const unary: Operator = (node, { file, parent }) => {
  const { operator, prefix } = node;
  const operand = file.textOf(node.subExpression);
  if (operator === "!") return [edit("logic", node, operand)];
  if (!isInteger(typeOf(node))) return [];
  if (operator === "-" || operator === "~") return [edit("arithmetic", node, operand)];
  const written = (sign: string, before: boolean | undefined): string => (before ? sign + operand : operand + sign);
  const edits = [edit("arithmetic", node, written(operator === "++" ? "--" : "++", prefix))];
  if (parent.nodeType !== "ExpressionStatement") edits.push(edit("arithmetic", node, written(operator, !prefix)));
  return edits;
};

const assignment: Operator = (node, { file }) => {
  const other = ARITHMETIC[node.operator.slice(0, -1)];
  if (other === undefined) return [];
  const operators = [`${other}=`, ...(["+=", "-=", "|="].includes(node.operator) ? ["="] : [])];
  const [left, right] = [file.textOf(node.leftHandSide), file.textOf(node.rightHandSide)];
  return operators.map((operator) => edit("assignment", node, `${left} ${operator} ${right}`));
};

/** Zero also stands for a `bytes32`, where no other number can. */
function takesIntegers(node: SyntaxNode, { parent, compilation }: Scene): boolean {
  const { nodeType } = parent;
  if (nodeType === "BinaryOperation") return isInteger(parent.commonType?.typeString ?? "");
  if (nodeType === "Assignment" || nodeType === "VariableDeclaration") return isInteger(typeOf(parent));
  if (nodeType === "VariableDeclarationStatement") return isInteger(typeOf(parent.declarations[0] ?? node));
  if (nodeType === "Return") {
    const returned = compilation.ancestorsOf(node).find(({ returnParameters }) => returnParameters)?.returnParameters;
    return isInteger(typeOf(returned?.parameters[0] ?? node));
  }
  // One more unit of gas is no behaviour.
  if (parent.options) return parent.names?.[parent.options.indexOf(node)] !== "gas";
  if (parent.kind === "typeConversion") return /^(u?int\d+|address)/.test(typeOf(parent));
  // The first element decides the type of an inline array.
  return !parent.isInlineArray;
}

/** A neighbour that fits every type that the value fits. */
export function neighbourOf(value: bigint): bigint {
  const isLargestOfType = value >= 127n && (value & (value + 1n)) === 0n;
  return value === 1n || isLargestOfType ? value - 1n : value + 1n;
}

/** An expression of literals alone, such as `10 ** 18`, is mutated as one number. */
const number: Operator = (node, scene) => {
  const value = constantValue(node);
  if (value === undefined || !takesIntegers(node, scene)) return [];
  const text = scene.file.textOf(node);
  const neighbour = neighbourOf(value);
  if (/^[\d_]+$/.test(text)) return [edit("literal", node, String(neighbour))];
  const isAtom = ["Literal", "TupleExpression"].includes(node.nodeType);
  const sum = `${isAtom ? text : `(${text})`} ${neighbour > value ? "+" : "-"} 1`;
  return [edit("literal", node, isOperand(scene) ? `(${sum})` : sum)];
};

const boolean: Operator = (node, { file }) =>
  node.kind === "bool" ? [edit("literal", node, String(file.textOf(node) === "false"))] : [];

const sender: Operator = (node, { file }) => {
  const other = { "msg.sender": "tx.origin", "tx.origin": "msg.sender" }[file.textOf(node)];
  return other ? [edit("sender", node, other)] : [];
};

/** Swaps each two neighbours of one type. */
function swaps(
  operator: OperatorName,
  node: SyntaxNode,
  items: readonly (SyntaxNode | null)[],
  file: SourceFile,
): SourceEdit[] {
  const kindOf = (item: SyntaxNode): string => typeOf(item).replace(/^address payable$/, "address");
  return items.slice(1).flatMap((second, index) => {
    const first = items[index];
    if (!first || !second || isRational(first) || kindOf(first) !== kindOf(second)) return [];
    if (file.textOf(first) === file.textOf(second)) return [];
    const between = file.slice({ start: spanOf(first).end, end: spanOf(second).start });
    const span = { start: spanOf(first).start, end: spanOf(second).end };
    return [edit(operator, node, file.textOf(second) + between + file.textOf(first), span)];
  });
}

const call: Operator = (node, { file }) =>
  // The order of their first two arguments does not matter.
  ["addmod", "mulmod"].includes(calleeName(node) ?? "") ? [] : swaps("arguments", node, node.arguments, file);

function isInForHeader(statement: SyntaxNode, { parent }: Scene): boolean {
  return parent.nodeType === "ForStatement" && parent.body !== statement;
}

/** The compiler insists that immutables and storage pointers are assigned. */
export function assignsFixed({ expression }: SyntaxNode, compilation: Compilation): boolean {
  if (expression?.nodeType !== "Assignment") return false;
  const { leftHandSide: left } = expression;
  return (left.components ?? [left]).some((target) => {
    const variable = target?.nodeType === "Identifier" && compilation.declaration(target.referencedDeclaration)?.node;
    return variable && (variable.mutability === "immutable" || /storage|calldata/.test(variable.storageLocation ?? ""));
  });
}

function dropOperator(statement: SyntaxNode): OperatorName {
  if (statement.nodeType === "EmitStatement") return "event";
  const callee = statement.nodeType === "ExpressionStatement" ? calleeName(statement.expression) : undefined;
  if (statement.nodeType === "RevertStatement" || callee === "revert") return "revert";
  return callee === "require" ? "require" : "statement";
}

const drop: Operator = (node, scene) => {
  if (isInForHeader(node, scene) || assignsFixed(node, scene.compilation)) return [];
  const hasEffect =
    node.nodeType !== "ExpressionStatement" || /^(Assignment|FunctionCall|Unary)/.test(node.expression.nodeType);
  const replacement = scene.parent.statements ? "" : "{}";
  return hasEffect ? [edit(dropOperator(node), node, replacement, scene.file.statementSpan(node))] : [];
};

const returned: Operator = (node, scene) => {
  const { file } = scene;
  const { expression: value } = node;
  if (!value) return scene.compilation.parentOf(scene.parent).body === scene.parent ? [] : drop(node, scene);
  if (value.nodeType === "TupleExpression" && value.components.length > 1) {
    return swaps("return", value, value.components, file);
  }
  // Literals and comparisons have mutants of their own that do the same.
  if (value.nodeType === "Literal" || NEGATIONS[value.operator] || value.operator === "!") return [];
  const type = typeOf(value);
  const text = file.textOf(value);
  const zero = isInteger(type) ? "0" : /^(address|bytes\d+)$/.test(type) ? `${type}(0)` : undefined;
  const other = type === "bool" ? `!(${text})` : zero;
  return other === undefined || other === text ? [] : [edit("return", node, other, spanOf(value))];
};

const branch: Operator = (node) => {
  const [only, ...more] = node.trueBody ? (node.trueBody.statements ?? [node.trueBody]) : [];
  const isDroppable = only && more.length === 0 && /^(Expression|Emit|Revert)Statement$/.test(only.nodeType);
  const isLone = isDroppable && !node.falseBody;
  // Never taking a lone statement is the same as dropping it, and always reverting fails any test.
  const values = isLone ? (dropOperator(only) === "revert" ? [] : ["true"]) : ["true", "false"];
  return node.condition.nodeType === "Literal" ? [] : values.map((value) => edit("logic", node.condition, value));
};

const modifier: Operator = (node, { compilation }) => {
  const definition = compilation.declaration(node.modifierName.referencedDeclaration)?.node;
  return definition?.nodeType === "ModifierDefinition" ? [edit("modifier", node, "")] : [];
};

const assemblyCall: Operator = (node, { file }) => {
  const { functionName } = node;
  const isBuiltIn = Object.hasOwn(ASSEMBLY_SWAPS, functionName.name) && file.textOf(functionName) === functionName.name;
  if (!isBuiltIn) return [];
  const [name, operator] = ASSEMBLY_SWAPS[functionName.name];
  return [edit(operator, node, name, spanOf(functionName))];
};

const OPERATORS: Record<string, Operator> = {
  Assignment: assignment,
  BinaryOperation: binary,
  Break: drop,
  Conditional: branch,
  Continue: drop,
  EmitStatement: drop,
  ExpressionStatement: drop,
  FunctionCall: call,
  IfStatement: branch,
  Literal: boolean,
  MemberAccess: sender,
  ModifierInvocation: modifier,
  Return: returned,
  RevertStatement: drop,
  UnaryOperation: unary,
  YulFunctionCall: assemblyCall,
};

export function editsOf(node: SyntaxNode, file: SourceFile, compilation: Compilation): SourceEdit[] {
  const scene = { file, compilation, parent: compilation.parentOf(node) };
  if (isRational(node)) return isRational(scene.parent) ? [] : number(node, scene);
  return OPERATORS[node.nodeType]?.(node, scene) ?? [];
}
