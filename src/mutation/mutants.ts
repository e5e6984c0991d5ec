/** Lists a project's mutants. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { MAX_SWITCHES } from "../evm/index.ts";
import { isWithin } from "../project/files.ts";
import { listContracts, type Outline, type Project, readSyntaxTrees, type SyntaxTrees } from "../project/index.ts";
import { isCheckName, isTestContract, isTestPath } from "../project/production.ts";
import { branchPoint, changedLines, findCommit, sourcesAtCommit } from "../project/revision.ts";
import { InputError } from "../support/errors.ts";
import { calleeName, editsOf, type SourceEdit } from "./operators.ts";
import type { Mutant } from "./results.ts";
import { type Rewrite, Switcher } from "./switching.ts";
import {
  type ByteSpan,
  Compilation,
  childrenOf,
  fromByteText,
  holds,
  type SourceFile,
  type SyntaxNode,
  spanOf,
} from "./syntax.ts";

/** A mutant, with the two ways to build it. */
export interface MutantCandidate {
  /** Its switch. */
  id: number;
  mutant: Mutant;
  /** Missing if no switch can hold it. */
  rewrites: Rewrite[] | undefined;
  /** If it lies in a condition: the branches that this chooses between, in the file as it is saved. */
  branches: ByteSpan[];
  /** The file's text with the edit made. */
  edited(): string;
}

export interface Catalogue {
  candidates: MutantCandidate[];
  /** The project's own compiler settings. */
  settings: SyntaxTrees["settings"];
  /** The text of each file that has mutants. */
  sources: Record<string, string>;
  /** The files that a file imports, directly or not, and itself. */
  closureOf(path: string): Set<string>;
}

export interface CatalogueRequest {
  /** A folder or a file, from the root; "" for everything. */
  within: string;
  /** A git revision. */
  since?: string;
  progress?(message: string): void;
}

/** What is in these is no behaviour of the contract. */
const PASSED_OVER = /(TypeName|^Mapping|^EventDefinition|^ErrorDefinition|^PragmaDirective|^ImportDirective)$/;
const MEMBERS = /^(FunctionDefinition|ModifierDefinition|VariableDeclaration|InheritanceSpecifier)$/;

/** An `if` that returns chooses between its body and the rest of its block. */
function branchesChosenBy(node: SyntaxNode, compilation: Compilation): ByteSpan[] {
  const choice = compilation
    .ancestorsOf(node)
    .find((one) => (one.trueBody ?? one.trueExpression) && holds(spanOf(one.condition), spanOf(node)));
  if (!choice) return [];
  const [taken, other] = [choice.trueBody ?? choice.trueExpression, choice.falseBody ?? choice.falseExpression];
  if (other) return [spanOf(taken), spanOf(other)];
  const returns = (taken.statements?.at(-1) ?? taken).nodeType === "Return";
  const rest = { start: spanOf(choice).end, end: spanOf(compilation.parentOf(choice)).end };
  return returns ? [spanOf(taken), rest] : [spanOf(taken)];
}

/** A file that the user names is mutated even if it holds a harness, as long as other code is there to be judged. */
function chooser(
  project: Project,
  within: string,
  outlines: readonly Outline[],
): (path: string, contract?: string) => boolean {
  const tests = new Set(outlines.filter(isTestContract).map(({ id }) => id));
  const namesTests = isTestPath(project, within);
  return (path, contract) => {
    if (!isWithin(path, within) || (isTestPath(project, path) && !namesTests)) return false;
    const inFile = outlines.filter((outline) => outline.path === path && outline.kind !== "interface");
    const isAlone = path === within && inFile.every(({ id }) => tests.has(id));
    return isAlone || !tests.has(`${path}:${contract}`);
  };
}

function memberName(node: SyntaxNode): string {
  if (node.nodeType === "InheritanceSpecifier" || node.isConstructor) return "constructor";
  return node.name || (node.kind ?? "fallback");
}

/** Each edit of a file, with the contract and the function or variable that it is in. */
function editsIn(
  file: SourceFile,
  compilation: Compilation,
  wants: (contract?: string) => boolean,
): [SourceEdit, string][] {
  const found: [SourceEdit, string][] = [];
  const visit = (node: SyntaxNode, contract?: string, member?: string): void => {
    const isAssertion = calleeName(node.nodeType === "ExpressionStatement" ? node.expression : node) === "assert";
    if (PASSED_OVER.test(node.nodeType) || isAssertion) return;
    const inContract = node.nodeType === "ContractDefinition" ? node.name : contract;
    const inMember = member ?? (MEMBERS.test(node.nodeType) ? memberName(node) : undefined);
    if (inMember !== undefined) {
      if (!wants(inContract) || isCheckName(inMember)) return;
      const name = inContract ? `${inContract}.${inMember}` : inMember;
      for (const edit of editsOf(node, file, compilation)) found.push([edit, name]);
    }
    for (const child of childrenOf(node)) visit(child, inContract, inMember);
  };
  visit(file.nodes[0]);
  const distinct = new Map(found.map((entry) => [`${entry[0].start} ${entry[0].end} ${entry[0].replacement}`, entry]));
  return [...distinct.values()].sort(([a], [b]) => a.start - b.start || b.end - a.end);
}

/**
 * From offsets in the text that solc read to offsets in the file as it is saved, with its BOM, line ends and encoding.
 * An edit begins and ends with an ASCII character, and the two have the same ones in the same order.
 */
function savedSpans(file: SourceFile, root: string): (span: ByteSpan) => ByteSpan {
  const placesIn = (text: string): number[] => [...text.matchAll(/[\t -~]/g)].map(({ index }) => index);
  const saved = placesIn(readFileSync(join(root, file.path), "latin1"));
  const places = new Map(placesIn(file.text).map((place, index) => [place, saved[index]]));
  return ({ start, end }) => ({ start: places.get(start) as number, end: (places.get(end - 1) as number) + 1 });
}

function lineFinder(text: string): (offset: number) => number {
  const lines = new Uint32Array(text.length + 1);
  for (let index = 0; index < text.length; index++) lines[index + 1] = lines[index] + (text[index] === "\n" ? 1 : 0);
  return (offset) => lines[offset] + 1;
}

function linesSince(root: string, since: string, files: readonly SourceFile[]): Map<string, Set<number>> {
  const commit = findCommit(root, since);
  if (!commit) throw new InputError(`--since ${since}: git knows no such revision in this project.`);
  const now = new Map(files.map(({ path, text }) => [path, fromByteText(text)]));
  return changedLines(root, sourcesAtCommit(root, branchPoint(root, commit)), now);
}

/** `project` has its whole scope, since a test can use a constant in a way that no switch allows. */
export async function listMutants(project: Project, { within, since, progress }: CatalogueRequest): Promise<Catalogue> {
  const outlines = await listContracts(project);
  const isChosen = chooser(project, within, outlines);
  const isNeeded = (outline: Outline): boolean => isChosen(outline.path) || isTestContract(outline);
  const named = within.endsWith(".sol") ? [within] : [];
  const paths = [...new Set([...outlines.filter(isNeeded).map(({ path }) => path), ...named])];
  const trees = paths.length > 0 ? await readSyntaxTrees(project, paths, { progress }) : [];

  const chosen = new Map<string, { file: SourceFile; compilation: Compilation; switcher: Switcher }>();
  const imports = new Map<string, string[]>();
  for (const unit of trees) {
    const compilation = new Compilation(unit);
    const switcher = new Switcher(compilation);
    for (const [index, file] of compilation.files.entries()) {
      imports.set(
        file.path,
        childrenOf(file.nodes[0]).flatMap(({ absolutePath }) => absolutePath ?? []),
      );
      const isNew = unit.files[index].isOwn && !chosen.has(file.path);
      if (isNew && isChosen(file.path)) chosen.set(file.path, { file, compilation, switcher });
    }
  }
  const files = [...chosen.values()].sort((a, b) => (a.file.path < b.file.path ? -1 : 1));
  const changed =
    since === undefined
      ? undefined
      : linesSince(
          project.root,
          since,
          files.map(({ file }) => file),
        );

  const candidates: MutantCandidate[] = [];
  const sources: Record<string, string> = {};
  for (const { file, compilation, switcher } of files) {
    const { path, text } = file;
    const [lineAt, savedSpan] = [lineFinder(text), savedSpans(file, project.root)];
    for (const [edit, name] of editsIn(file, compilation, (contract) => isChosen(path, contract))) {
      const [line, lastLine] = [lineAt(edit.start), lineAt(edit.end)];
      if (changed && ![...(changed.get(path) ?? [])].some((one) => one >= line && one <= lastLine)) continue;
      const id = candidates.length + 1;
      if (id > MAX_SWITCHES) throw new InputError(`There are over ${MAX_SWITCHES} mutants. Name a folder or a file.`);
      const [original, replacement] = [file.slice(edit), edit.replacement].map(fromByteText);
      sources[path] ??= fromByteText(text);
      candidates.push({
        id,
        branches: branchesChosenBy(edit.node, compilation).map(savedSpan),
        mutant: {
          file: path,
          line,
          function: name,
          operator: edit.operator,
          ...savedSpan(edit),
          original,
          replacement,
        },
        rewrites: switcher.rewritesOf(id, edit, file),
        edited: () => fromByteText(text.slice(0, edit.start) + edit.replacement + text.slice(edit.end)),
      });
    }
  }
  const closureOf = (path: string): Set<string> => {
    const closure = new Set([path]);
    for (const member of closure) for (const imported of imports.get(member) ?? []) closure.add(imported);
    return closure;
  };
  return { candidates, settings: trees[0]?.settings ?? {}, sources, closureOf };
}
