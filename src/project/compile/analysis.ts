/** The first pass: what each file declares. It is cached by file, so an edit has only what imports it analysed again. */

import gte from "semver/functions/gte.js";
import type { Artifact, Build, StorageLayout, Unit } from "../build.ts";
import { digest, readEntry, writeEntry } from "../cache.ts";
import type { AstNode, OutputSelection, StandardOutput } from "../solc/standard-json.ts";
import { Ast, isLinked, literalsOf } from "./ast.ts";
import { CompileError } from "./compile-error.ts";
import { decodedTypesOf } from "./decoded-types.ts";
import { describeContract } from "./extract.ts";
import { type CompileProgress, ImportGraph, type Job, type JobFile } from "./job.ts";
import { OLDEST_SLIMMED, type Slimmable, slimmed, withoutUnusedLibraries } from "./slim.ts";
import type { SolcPool } from "./solc-pool.ts";
import { indexSource, unimplementedIn } from "./source-index.ts";
import { freeNamespacesOf } from "./storage-layout.ts";

/** Raise it when `FileFacts` changes, or is made in another way. */
const FACTS_FORMAT = 3;

export interface ContractFacts {
  artifact: Omit<Artifact, "creation" | "runtime" | "unit">;
  /** The ids of the contracts whose code its own holds. */
  creates: string[];
  /** It is a library with functions that are called from outside. */
  isLinked: boolean;
  /** The length of its source and that of its bases, which stands for the time that it takes to compile. */
  size: number;
}

export interface FileFacts extends Slimmable {
  literals: Build["literals"];
  decodedTypes: Unit["decodedTypes"];
  contracts: ContractFacts[];
  /** Its ERC-7201 namespaces that belong to no contract. */
  namespaces: StorageLayout;
}

export interface Analysis {
  /** By the file's name. */
  facts: Map<string, FileFacts>;
  /** The texts that the facts are about. A library that nothing uses may be empty. */
  files: JobFile[];
}

export async function analyse(job: Job, pool: SolcPool, progress: CompileProgress): Promise<Analysis> {
  const files = withoutUnusedLibraries(job.files);
  const graph = new ImportGraph(files);
  const { evmVersion, viaIR, experimental } = job.settings;
  const keyOf = ({ name }: JobFile): string =>
    `facts-${FACTS_FORMAT}-${digest(JSON.stringify([job.version, evmVersion, viaIR, experimental, graph.digestOf(name)]))}`;
  const facts = new Map<string, FileFacts>();
  for (const file of files) {
    const known = readEntry<FileFacts>(keyOf(file));
    if (known) facts.set(file.name, known);
  }
  const stale = files.filter(({ name }) => !facts.has(name));
  if (stale.length === 0) return { facts, files };

  progress(`Compiling ${stale.length} ${stale.length === 1 ? "file" : "files"} with solc ${job.version}`);
  const names = stale.map(({ name }) => name);
  const run = (texts: readonly JobFile[], outputsFor: readonly JobFile[]): Promise<StandardOutput> => {
    const outputSelection: OutputSelection = { "*": { "": ["ast"] } };
    for (const { name } of outputsFor) outputSelection[name] = { "*": ["abi", "storageLayout"] };
    return pool.run({ files: texts, settings: job.settings, outputSelection });
  };
  const declared = stale.flatMap(({ contracts }) => contracts.map(({ name }) => name));
  const lean = slimmed(
    graph.closure(names),
    ({ name }) => (gte(job.version, OLDEST_SLIMMED) ? facts.get(name) : undefined),
    declared,
  );
  let output = await run(lean, stale);
  if (output.errors?.length) {
    // The errors that the user sees come from the sources as they are.
    const whole = new ImportGraph(job.files).closure(names);
    if (whole.some(({ text }, index) => text !== lean[index].text)) output = await run(whole, whole);
    if (output.errors?.length) throw new CompileError(output.errors);
    const texts = new Map(whole.map((file) => [file.name, file]));
    record(whole, output, graph, facts);
    return { facts, files: files.map((file) => texts.get(file.name) ?? file) };
  }
  record(stale, output, graph, facts);
  await Promise.all(stale.map((file) => writeEntry(keyOf(file), facts.get(file.name))));
  return { facts, files };
}

function record(
  files: readonly JobFile[],
  output: StandardOutput,
  graph: ImportGraph,
  facts: Map<string, FileFacts>,
): void {
  for (const { name, text } of files) {
    // What a file does not import must not show in its facts, even as a namesake.
    const ast = new Ast(
      output,
      graph.closure([name]).map((file) => file.name),
    );
    const tree = output.sources?.[name].ast as AstNode;
    facts.set(name, {
      index: indexSource(tree, text),
      unimplemented: unimplementedIn(tree, text),
      literals: literalsOf([tree]),
      decodedTypes: decodedTypesOf([tree], ast),
      namespaces: freeNamespacesOf(ast, tree),
      contracts: [...ast.contracts.values()]
        .filter(({ path }) => path === name)
        .map((contract) => ({
          artifact: describeContract(ast, contract, output.contracts?.[name]?.[contract.node.name] ?? {}),
          creates: ast.createdBy(contract.node),
          isLinked: isLinked(contract.node),
          size: ast.family(contract.node).reduce((sum, { src }) => sum + Number(src.split(":")[1]), 0),
        })),
    });
  }
}
