/**
 * Writes mutants into a source behind switches, so that one build holds them all. An edit is made in a copy of the
 * expression or statement around it, and the switch chooses between the copy and the original:
 *
 *     a + b    becomes    (on(17) ? a - b : a + b)
 *     f(x);    becomes    { if (on(18)) { } else { f(x); } }
 *
 * Neither form keeps anything on the stack while the variables are read, so it gets no deeper for them.
 */

import { switchOffset } from "../evm/index.ts";
import { digest } from "../project/cache.ts";
import { assignsFixed, neighbourOf, type SourceEdit } from "./operators.ts";
import {
  type ByteSpan,
  type Compilation,
  constantValue,
  descendantsOf,
  fromByteText,
  holds,
  isInteger,
  isRational,
  type SourceFile,
  type SyntaxNode,
  spanOf,
  typeOf,
} from "./syntax.ts";

/** A change to one span of a file. The spans of a file's rewrites never overlap, unless one holds the other. */
export interface Rewrite extends ByteSpan {
  file: SourceFile;
  /** `inner` is the span's text with the rewrites inside it. `textOf` gives the same for any other span. */
  apply(inner: string, textOf: (span: ByteSpan) => string): string;
}

/** An operator on a narrower type could widen under an edit, and take the original with it. */
const STABLE_TYPES = /^(bool|u?int256|bytes32|address( payable)?)$/;
const STATEMENTS = /^(Break|Continue|Return|(Expression|Emit|Revert|Try)Statement)$/;
const HOLDERS_OF_VALUES =
  /^(VariableDeclaration(Statement)?|ModifierInvocation|InheritanceSpecifier|ExpressionStatement)$/;

/** Free functions came with Solidity 0.7, so each file gets a library, under a name that no import can clash with. */
function libraryOf(file: SourceFile): string {
  return `CupelSwitches_${digest(file.path).slice(0, 8)}`;
}

function libraryText(file: SourceFile): string {
  const body = `assembly { yes := calldataload(add(${switchOffset(0)}, id)) }`;
  return `\nlibrary ${libraryOf(file)} { function on(uint256 id) internal pure returns (bool yes) { ${body} } }\n`;
}

function asking(id: number, file: SourceFile): string {
  return `${libraryOf(file)}.on(${id})`;
}

/** A constant's initializer may hash, but may call no function. It is worked out again wherever the constant is used. */
function askingByHash(id: number): string {
  return `uint256(keccak256(abi.encode(${switchOffset(id)}, ${switchOffset(id)}, 0, 0, 0))) == 1`;
}

/** The marks tell which mutant a compiler's error is about. */
function markedCopy(id: number, edit: SourceEdit, file: SourceFile, { start, end }: ByteSpan): string {
  const text = file.slice({ start, end: edit.start }) + edit.replacement + file.slice({ start: edit.end, end });
  return `/*cupel<${id}*/${text}/*cupel>*/`;
}

/** The mutant whose copy holds this byte of a switched source. */
export function mutantAt(source: string, offset: number): number | undefined {
  const before = Buffer.from(source).subarray(0, offset).toString();
  const id = /^\/\*cupel<(\d+)/.exec(before.slice(before.lastIndexOf("/*cupel")))?.[1];
  return id === undefined ? undefined : Number(id);
}

export class Switcher {
  readonly #compilation: Compilation;
  /** Constants that the compiler must know the value of, by node id. */
  readonly #fixed = new Set<number>();
  readonly #assemblyUses = new Map<number, { file: SourceFile; block: SyntaxNode; span: ByteSpan }[]>();

  constructor(compilation: Compilation) {
    this.#compilation = compilation;
    const fixReferences = (node: SyntaxNode | null | undefined): void => {
      for (const { referencedDeclaration } of node ? descendantsOf(node) : []) {
        const variable = compilation.declaration(referencedDeclaration)?.node;
        if (!variable?.constant || this.#fixed.has(variable.id)) continue;
        this.#fixed.add(variable.id);
        fixReferences(variable.value);
      }
    };
    for (const file of compilation.files) {
      for (const node of file.nodes) {
        if (node.nodeType === "ArrayTypeName") fixReferences(node.length);
        for (const use of node.externalReferences ?? []) {
          const variable = compilation.declaration(use.declaration)?.node;
          if (!variable?.constant || !variable.value) continue;
          const uses = this.#assemblyUses.get(variable.id) ?? [];
          this.#assemblyUses.set(variable.id, [...uses, { file, block: node, span: spanOf(use) }]);
          if (!isRational(variable.value)) this.#fixed.add(variable.id);
          fixReferences(variable.value);
        }
      }
    }
  }

  /** What puts an edit behind switch `id`; undefined if nothing can. */
  rewritesOf(id: number, edit: SourceEdit, file: SourceFile): Rewrite[] | undefined {
    const { node } = edit;
    const ancestors = this.#compilation.ancestorsOf(node);
    if (node.nodeType === "ModifierInvocation") return this.#modifier(id, node, file);
    if (node.nodeType === "YulFunctionCall") {
      const block = ancestors.find(({ AST }) => AST) as SyntaxNode;
      const choices = [file.slice(edit), edit.replacement].map((name) => `${name}(cupel_a, cupel_b)`);
      return [
        { file, ...edit, apply: () => `cupel_${id}` },
        assemblyChoice(id, file, block, "cupel_a, cupel_b", choices),
      ];
    }
    const constant = ancestors.find((ancestor) => ancestor.nodeType === "VariableDeclaration" && ancestor.constant);
    if (constant) return this.#constant(id, edit, file, constant);

    for (const around of [node, ...ancestors]) {
      const parent = this.#compilation.parentOf(around);
      if (STATEMENTS.test(around.nodeType)) return [statementChoice(id, edit, file, around)];
      if (this.#mustChooseAt(around, parent)) return [expressionChoice(id, edit, file, around, declaredType(parent))];
      const isPlain = STABLE_TYPES.test(typeOf(around)) && !/^(Expression|Try)Statement$/.test(parent.nodeType);
      const isWritten = parent.leftHandSide === around || ["++", "--", "delete"].includes(parent.operator);
      const isInTuple = parent.nodeType === "TupleExpression" && parent.components.length > 1;
      if (isPlain && !isWritten && !isInTuple) return [expressionChoice(id, edit, file, around)];
    }
    return undefined;
  }

  /** Whether an expression is the largest one in something that cannot be written twice. */
  #mustChooseAt(expression: SyntaxNode, parent: SyntaxNode): boolean {
    const holder = this.#compilation.parentOf(parent);
    if (parent.rightHandSide === expression) return assignsFixed(holder, this.#compilation);
    if (parent.nodeType === "ExpressionStatement") return holder.nodeType === "ForStatement" && holder.body !== parent;
    return HOLDERS_OF_VALUES.test(parent.nodeType);
  }

  #constant(id: number, edit: SourceEdit, file: SourceFile, constant: SyntaxNode): Rewrite[] | undefined {
    if (this.#fixed.has(constant.id) || !/^(bool|address|u?int\d+|bytes\d+)$/.test(typeOf(constant))) return undefined;
    const initializer = constant.value as SyntaxNode;
    const choice = expressionChoice(id, edit, file, initializer, typeOf(constant), askingByHash(id));
    const uses = this.#assemblyUses.get(constant.id) ?? [];
    if (uses.length === 0) return [choice];
    // Assembly can name only a constant that is a plain number, so it is given the two numbers themselves.
    const value = constantValue(initializer) as bigint;
    const choices = [value, neighbourOf(value)].map((number) => String(BigInt.asUintN(256, number)));
    const blocks = new Map(uses.map((use) => [use.block, use.file]));
    return [
      choice,
      ...uses.map((use) => ({ file: use.file, ...use.span, apply: () => `cupel_${id}()` })),
      ...[...blocks].map(([block, user]) => assemblyChoice(id, user, block, "", choices)),
    ];
  }

  /** The function is given a copy of the modifier, beside the original, whose body the switch passes over. */
  #modifier(id: number, invocation: SyntaxNode, file: SourceFile): Rewrite[] | undefined {
    const found = this.#compilation.declaration(invocation.modifierName.referencedDeclaration);
    if (!found?.node.body) return undefined;
    const { node: definition, file: home } = found;
    const isOverridden = this.#compilation.files.some(({ nodes }) =>
      nodes.some(
        (other) => other.nodeType === "ModifierDefinition" && other.overrides && other.name === definition.name,
      ),
    );
    if (isOverridden) return undefined;
    const name = `${definition.name}_cupel${id}`;
    const parameters = home.textOf(definition.parameters);
    const body = spanOf(definition.body as SyntaxNode);
    const copy: Rewrite["apply"] = (inner, textOf) =>
      `${inner} modifier ${name}${parameters.startsWith("(") ? parameters : "()"} ` +
      `{ if (${asking(id, home)}) { _; } else ${textOf(body)} }`;
    return [
      { file, ...spanOf(invocation.modifierName), apply: () => name },
      { file: home, ...spanOf(definition), apply: copy },
    ];
  }
}

/** The type that a declaration or an assignment gives to its value. */
function declaredType(holder: SyntaxNode): string {
  return typeOf(holder.declarations?.[0] ?? holder);
}

function expressionChoice(
  id: number,
  edit: SourceEdit,
  file: SourceFile,
  expression: SyntaxNode,
  declared = "",
  question = asking(id, file),
): Rewrite {
  const span = spanOf(expression);
  // Two numbers may have no type in common.
  const cast = isRational(expression) && isInteger(declared) ? declared : "";
  const copy = markedCopy(id, edit, file, span);
  return { file, ...span, apply: (inner) => `(${question} ? ${cast}(${copy}) : ${cast}(${inner}))` };
}

function statementChoice(id: number, edit: SourceEdit, file: SourceFile, statement: SyntaxNode): Rewrite {
  const span = file.statementSpan(statement);
  const copy = markedCopy(id, edit, file, span);
  return { file, ...span, apply: (inner) => `{ if (${asking(id, file)}) { ${copy} } else { ${inner} } }` };
}

/** Adds the function `cupel_ID` to an assembly block. */
function assemblyChoice(
  id: number,
  file: SourceFile,
  block: SyntaxNode,
  parameters: string,
  [off, on]: string[],
): Rewrite {
  const body = `cupel_r := ${off} if calldataload(${switchOffset(id)}) { cupel_r := ${on} }`;
  const end = spanOf(block).end;
  return {
    file,
    start: end - 1,
    end,
    apply: (inner) => `\nfunction cupel_${id}(${parameters}) -> cupel_r { ${body} } ${inner}`,
  };
}

/** The new text of each file that has a rewrite, by path. */
export function switchedSources(rewrites: readonly Rewrite[]): Record<string, string> {
  const paths = new Set(rewrites.map(({ file }) => file.path));
  return Object.fromEntries(
    [...paths].map((path) => {
      const own = rewrites.filter(({ file }) => file.path === path).sort((a, b) => a.start - b.start || b.end - a.end);
      const { file } = own[0];
      const render = (span: ByteSpan, within: readonly Rewrite[]): string => {
        let [text, at] = ["", span.start];
        for (let index = 0; index < within.length; ) {
          const outer = within[index];
          let next = index + 1;
          while (next < within.length && holds(outer, within[next])) next++;
          const inner = render(outer, within.slice(index + 1, next));
          text += file.slice({ start: at, end: outer.start }) + outer.apply(inner, textOf);
          [at, index] = [outer.end, next];
        }
        return text + file.slice({ start: at, end: span.end });
      };
      const textOf = (span: ByteSpan): string =>
        render(
          span,
          own.filter((rewrite) => holds(span, rewrite)),
        );
      return [path, fromByteText(textOf({ start: 0, end: file.text.length })) + libraryText(file)];
    }),
  );
}
