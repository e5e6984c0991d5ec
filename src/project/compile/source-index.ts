/** Reduces a file's syntax tree, which is a hundred times its size, to the `SourceIndex` that a build keeps. */

import type { BranchEntry, FunctionEntry, SourceIndex, TextSpan } from "../build.ts";
import type { AstNode } from "../solc/standard-json.ts";
import { makeLocator } from "../source-map.ts";
import { kindOf, nodesUnder } from "./ast.ts";
import type { Unimplemented } from "./slim.ts";

const BRANCHES: Record<string, BranchEntry["kind"]> = {
  IfStatement: "if",
  WhileStatement: "while",
  DoWhileStatement: "do",
  ForStatement: "for",
  Conditional: "?",
  TryStatement: "try",
  YulIf: "assembly if",
  YulForLoop: "assembly for",
  YulSwitch: "assembly switch",
};
const TYPES: Record<string, SourceIndex["types"][number]["kind"]> = {
  StructDefinition: "struct",
  EnumDefinition: "enum",
  UserDefinedValueTypeDefinition: "value type",
};
const COMPARISONS = new Set(["==", "!=", "<", "<=", ">", ">=", "eq", "lt", "gt", "slt", "sgt", "iszero"]);
const VARIABLES = new Set(["Identifier", "MemberAccess", "IndexAccess"]);

export function indexSource(tree: AstNode, text: string): SourceIndex {
  const locate = makeLocator("", text);
  const spanOf = ({ src }: AstNode): TextSpan => {
    const [offset, length] = src.split(":").map(Number);
    const { start, end } = locate(offset, length);
    return { start, end };
  };
  const lineOf = ({ src }: AstNode): number => locate(Number.parseInt(src, 10), 0).line;
  const index: SourceIndex = {
    contracts: [],
    types: [],
    functions: [],
    branches: [],
    comparisons: [],
    flags: [],
    calls: [],
    reverts: [],
    assembly: [],
    members: [],
  };

  const addDeclaration = (node: AstNode, contract?: AstNode): void => {
    if (node.nodeType in TYPES)
      index.types.push({ name: node.name, kind: TYPES[node.nodeType], contract: contract?.name });
    if (!node.body) return;
    const kind = functionKindOf(node);
    index.functions.push({
      ...spanOf(node),
      name: kind === "function" || kind === "modifier" ? node.name : kind,
      contract: contract?.name,
      kind,
      line: lineOf(node),
      bodyStart: spanOf(node.body).start,
      lines: [...new Set(statementsOf(node.body).map(lineOf))].sort((a, b) => a - b),
      visibility: node.visibility ?? "internal",
      selector: node.functionSelector,
      modifiers: (node.modifiers ?? []).flatMap(({ modifierName }) => modifierName?.name ?? []),
    });
  };
  for (const node of tree.nodes ?? []) {
    if (node.nodeType !== "ContractDefinition") {
      addDeclaration(node);
      continue;
    }
    index.contracts.push({ ...spanOf(node), name: node.name, kind: kindOf(node), line: lineOf(node) });
    for (const member of node.nodes ?? []) addDeclaration(member, node);
  }

  const addBranch = (kind: BranchEntry["kind"], node: AstNode, condition?: AstNode | null): void => {
    if (condition) index.branches.push({ ...spanOf(node), kind, condition: spanOf(condition) });
  };
  const addComparison = (node: AstNode, operator: string, operands: (AstNode | undefined)[]): void => {
    if (!COMPARISONS.has(operator)) return;
    const spans = operands.flatMap((operand) => (operand ? spanOf(operand) : []));
    index.comparisons.push({ ...spanOf(node), operator, operands: spans, type: node.commonType?.typeString });
  };
  const members = new Set<string>();
  for (const node of nodesUnder([tree])) {
    const { nodeType, operator = "", expression, arguments: given } = node;
    if (nodeType in BRANCHES) addBranch(BRANCHES[nodeType], node, node.condition ?? node.externalCall ?? expression);
    if (VARIABLES.has(nodeType) && node.typeDescriptions?.typeString === "bool") index.flags.push(spanOf(node));
    if (node.memberName) members.add(node.memberName);
    if (nodeType === "InlineAssembly") index.assembly.push(spanOf(node));
    else if (nodeType === "RevertStatement" || nodeType === "Throw") index.reverts.push(spanOf(node));
    else if (nodeType === "BinaryOperation") {
      if (operator === "&&" || operator === "||") addBranch(operator, node, node.leftExpression);
      addComparison(node, operator, [node.leftExpression, node.rightExpression]);
    } else if (nodeType === "YulFunctionCall") {
      const name = node.functionName?.name ?? "";
      if (name === "revert" || name === "invalid") index.reverts.push(spanOf(node));
      addComparison(node, name, given ?? []);
    } else if (nodeType === "FunctionCall" && expression?.nodeType === "Identifier") {
      const { name, typeDescriptions } = expression;
      index.calls.push({ ...spanOf(node), name });
      // The type tells a built-in function from a user's of the same name.
      if (!typeDescriptions?.typeIdentifier?.startsWith(`t_function_${name}_`)) continue;
      if (name === "require" || name === "assert") addBranch(name, node, given?.[0]);
      else if (name === "revert") index.reverts.push(spanOf(node));
    }
  }
  index.members = [...members].sort();
  for (const spans of [index.branches, index.comparisons, index.flags, index.calls, index.reverts, index.assembly]) {
    spans.sort((a, b) => a.start - b.start || b.end - a.end);
  }
  return index;
}

export function unimplementedIn(tree: AstNode, text: string): Unimplemented[] {
  const locate = makeLocator("", text);
  const members = (tree.nodes ?? []).flatMap(({ nodes = [] }) => nodes);
  return members.flatMap(({ nodeType, kind, body, src, name, visibility = "external" }): Unimplemented | [] => {
    if (nodeType !== "FunctionDefinition" || kind !== "function" || body) return [];
    const [offset, length] = src.split(":").map(Number);
    const { start, end } = locate(offset, length);
    return { kind: "unimplemented", name, visibility, start, end };
  });
}

function statementsOf(body: AstNode): AstNode[] {
  return [...nodesUnder([body])].filter(({ nodeType }) => /Statement$|^(?:Return|InlineAssembly)$/.test(nodeType));
}

/** Before solc 0.5 a function had no `kind`. */
function functionKindOf({ nodeType, kind, isConstructor, name }: AstNode): FunctionEntry["kind"] {
  if (nodeType === "ModifierDefinition") return "modifier";
  if (kind === "constructor" || isConstructor) return "constructor";
  if (kind === "receive") return kind;
  return name === "" ? "fallback" : "function";
}
