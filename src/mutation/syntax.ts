/** Walks solc's syntax trees beside the text that they came from. */

import type { SyntaxTrees } from "../project/index.ts";

/** The fields that mutation reads. Which of them a node has depends on its `nodeType`. */
export interface SyntaxNode {
  id: number;
  nodeType: string;
  src: string;
  name: string;
  kind?: string;
  operator: string;
  prefix?: boolean;
  absolutePath?: string;
  constant?: boolean;
  mutability?: string;
  stateVariable?: boolean;
  storageLocation?: string;
  virtual?: boolean;
  overrides?: unknown;
  isConstructor?: boolean;
  isInlineArray?: boolean;
  referencedDeclaration?: number;
  typeDescriptions?: { typeIdentifier?: string; typeString?: string };
  commonType?: { typeString: string };
  externalReferences?: { declaration: number; src: string }[];
  names?: string[];
  options?: SyntaxNode[];
  arguments: SyntaxNode[];
  components: (SyntaxNode | null)[];
  declarations: (SyntaxNode | null)[];
  statements?: SyntaxNode[];
  body?: SyntaxNode | null;
  value?: SyntaxNode | null;
  length?: SyntaxNode | null;
  falseBody?: SyntaxNode | null;
  falseExpression?: SyntaxNode;
  returnParameters?: { parameters: SyntaxNode[] };
  AST?: SyntaxNode;
  condition: SyntaxNode;
  expression: SyntaxNode;
  functionName: SyntaxNode;
  leftExpression: SyntaxNode;
  leftHandSide: SyntaxNode;
  modifierName: SyntaxNode;
  parameters: SyntaxNode;
  rightExpression: SyntaxNode;
  rightHandSide: SyntaxNode;
  subExpression: SyntaxNode;
  trueBody: SyntaxNode;
  trueExpression?: SyntaxNode;
}

/** In bytes; `end` is exclusive. */
export interface ByteSpan {
  start: number;
  end: number;
}

export function spanOf({ src }: { src: string }): ByteSpan {
  const [start, length] = src.split(":").map(Number);
  return { start, end: start + length };
}

export function holds(outer: ByteSpan, inner: ByteSpan): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}

export function typeOf(node: SyntaxNode): string {
  return node.typeDescriptions?.typeString ?? "";
}

/** The value of an expression of literals alone, if that is a whole number. */
export function constantValue(node: SyntaxNode): bigint | undefined {
  const [, minus, digits] = /^t_rational_(minus_)?(\d+)_by_1$/.exec(node.typeDescriptions?.typeIdentifier ?? "") ?? [];
  return digits === undefined ? undefined : BigInt(minus ? `-${digits}` : digits);
}

export function isRational(node: SyntaxNode): boolean {
  return node.typeDescriptions?.typeIdentifier?.startsWith("t_rational") === true;
}

export function isInteger(type: string): boolean {
  return /^u?int\d+$/.test(type);
}

export function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const isNode = (value: unknown): value is SyntaxNode =>
    typeof value === "object" && value !== null && "nodeType" in value;
  return Object.values(node).flat().filter(isNode);
}

export function descendantsOf(node: SyntaxNode): SyntaxNode[] {
  const all = [node];
  for (let index = 0; index < all.length; index++) all.push(...childrenOf(all[index]));
  return all;
}

/** solc counts bytes, so mutation works on text that has one character for each byte. */
export function toByteText(text: string): string {
  return Buffer.from(text).toString("latin1");
}

export function fromByteText(text: string): string {
  return Buffer.from(text, "latin1").toString();
}

export class SourceFile {
  readonly path: string;
  /** As `toByteText` gives it. */
  readonly text: string;
  readonly nodes: readonly SyntaxNode[];

  constructor({ path, text, tree }: SyntaxTrees["files"][number]) {
    this.path = path;
    this.text = toByteText(text);
    this.nodes = descendantsOf(tree as unknown as SyntaxNode);
  }

  slice({ start, end }: ByteSpan): string {
    return this.text.slice(start, end);
  }

  textOf(node: SyntaxNode): string {
    return this.slice(spanOf(node));
  }

  /** solc leaves most statements' semicolons out of their spans. */
  statementSpan(statement: SyntaxNode): ByteSpan {
    const { start, end } = spanOf(statement);
    const semicolon = /(?:\s|\/\/[^\n]*\n|\/\*(?:(?!\*\/).)*\*\/)*;/sy;
    semicolon.lastIndex = end;
    return { start, end: this.text[end - 1] !== ";" && semicolon.test(this.text) ? semicolon.lastIndex : end };
  }
}

/** The files of one run of solc. Node ids mean something only among them. */
export class Compilation {
  readonly files: readonly SourceFile[];
  readonly #declarations = new Map<number, { node: SyntaxNode; file: SourceFile }>();
  readonly #parents = new Map<SyntaxNode, SyntaxNode>();

  constructor(trees: SyntaxTrees) {
    this.files = trees.files.map((file) => new SourceFile(file));
    for (const file of this.files) {
      for (const node of file.nodes) {
        if (/Definition$|^VariableDeclaration$/.test(node.nodeType)) this.#declarations.set(node.id, { node, file });
        for (const child of childrenOf(node)) this.#parents.set(child, node);
      }
    }
  }

  declaration(id: number | undefined): { node: SyntaxNode; file: SourceFile } | undefined {
    return id === undefined ? undefined : this.#declarations.get(id);
  }

  /** Only a file's root has none. */
  parentOf(node: SyntaxNode): SyntaxNode {
    return this.#parents.get(node) as SyntaxNode;
  }

  /** The nearest first. */
  ancestorsOf(node: SyntaxNode): SyntaxNode[] {
    const ancestors: SyntaxNode[] = [];
    for (let parent = this.parentOf(node); parent; parent = this.parentOf(parent)) ancestors.push(parent);
    return ancestors;
  }
}
