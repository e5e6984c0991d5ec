/**
 * Compiles one set of files in two passes. The first only analyses, and tells which contracts can reach the chain; the
 * second generates code for those alone. In one pass, solc before 0.8.28 would generate code for every contract.
 */

import { Ast, literalsOf } from "./ast.ts";
import type { Artifact, Build, Unit } from "./build.ts";
import { cached, digest, pruneEntries } from "./cache.ts";
import { CompileError } from "./compile-error.ts";
import type { SolcSettings } from "./compiler-settings.ts";
import { decodedTypesOf } from "./decoded-types.ts";
import { extractArtifacts } from "./extract.ts";
import { Compiler } from "./solc/compiler.ts";
import { obtainCompiler } from "./solc/download.ts";
import type { AstNode, OutputSelection, StandardOutput } from "./solc/standard-json.ts";
import { supported } from "./solc/versions.ts";
import { indexSource } from "./source-index.ts";
import type { Source } from "./sources.ts";

export interface Job {
  version: string;
  settings: SolcSettings;
  remappings: string[];
  files: Source[];
  ownFiles: string[];
  /** Ids of the contracts that must get bytecode. */
  roots: string[];
}

export interface Compiled {
  artifacts: Artifact[];
  unit: Unit;
  literals: Build["literals"];
}

/** What one run of a compiler made of some files. Nodes refer to each other by id, across these files only. */
export interface SyntaxTrees {
  compiler: string;
  settings: SolcSettings;
  /** A tree's offsets count the UTF-8 bytes of `text`, which has no BOM and plain line ends. */
  files: { path: string; text: string; tree: AstNode; isOwn: boolean }[];
}

const ANALYSIS: OutputSelection = { "*": { "": ["ast"], "*": ["abi", "storageLayout"] } };
const CODE = [
  ...["bytecode", "deployedBytecode"].flatMap((part) =>
    ["object", "sourceMap", "linkReferences"].map((field) => `evm.${part}.${field}`),
  ),
  "evm.deployedBytecode.immutableReferences",
];

type Progress = (message: string) => void;
type RunSolc = (settings: SolcSettings, outputSelection: OutputSelection, message: string) => Promise<StandardOutput>;

async function withSolc<T>(job: Job, root: string, progress: Progress, work: (run: RunSolc) => Promise<T>): Promise<T> {
  const { version, remappings, files } = job;
  const compiler = new Compiler(version, () => obtainCompiler(version, root, progress));
  const sources = Object.fromEntries(files.map(({ name, text }) => [name, { content: text }]));
  try {
    return await work((given, outputSelection, message) => {
      const settings = { ...given, remappings, outputSelection };
      const key = digest(JSON.stringify([version, settings, files.map(({ name, hash }) => [name, hash])]));
      return cached(`solc-${key}`, async () => {
        progress(message);
        const output = await compiler.compile({ language: "Solidity", sources, settings });
        return { ...output, errors: output.errors?.filter(({ severity }) => severity === "error") };
      });
    });
  } finally {
    compiler.close();
  }
}

async function runAnalysis({ settings, files, version }: Job, run: RunSolc): Promise<StandardOutput> {
  return accept(await run(settings, ANALYSIS, `Compiling ${plural(files.length, "file")} with solc ${version}`));
}

function treesOf(job: Job, analysis: StandardOutput): SyntaxTrees["files"] {
  return job.files.flatMap(({ name, text }) => {
    const tree = analysis.sources?.[name].ast;
    return tree ? { path: name, text, tree, isOwn: job.ownFiles.includes(name) } : [];
  });
}

export function analyse(job: Job, root: string, progress: Progress = (): void => {}): Promise<SyntaxTrees> {
  return withSolc(job, root, progress, async (run) => ({
    compiler: job.version,
    settings: job.settings,
    files: treesOf(job, await runAnalysis(job, run)),
  }));
}

export function compile(job: Job, root: string, progress: Progress = (): void => {}): Promise<Compiled> {
  return withSolc(job, root, progress, async (run) => {
    const analysis = await runAnalysis(job, run);
    const ast = new Ast(analysis);
    const wanted = job.roots.length > 0 ? ast.deployable(job.roots) : [];
    const selection: OutputSelection = {};
    for (const { path, node } of wanted.sort((a, b) => (a.id < b.id ? -1 : 1))) {
      selection[path] = { ...selection[path], [node.name]: CODE };
    }
    let code: StandardOutput = {};
    let used = job.settings;
    for (const [settings, remedy] of wanted.length > 0 ? attempts(job) : []) {
      code = await run(settings, selection, remedy ?? `Generating code for ${plural(wanted.length, "contract")}`);
      used = settings;
      if (!code.errors?.some(({ message }) => /too deep/i.test(message))) break;
    }
    const sourcePaths: string[] = [];
    for (const [path, { id }] of Object.entries(analysis.sources ?? {})) sourcePaths[id] = path;
    pruneEntries();
    const files = treesOf(job, analysis);
    const index = Object.fromEntries(files.map(({ path, text, tree }) => [path, indexSource(tree, text)]));
    const decoding = files.filter(({ path, isOwn }) => isOwn || path in selection);
    const decodedTypes = decodedTypesOf(
      decoding.map(({ tree }) => tree),
      ast,
    );
    return {
      artifacts: extractArtifacts(ast, analysis, accept(code)),
      unit: {
        compiler: job.version,
        sourcePaths,
        optimized: !!used.optimizer?.enabled,
        viaIR: !!used.viaIR,
        decodedTypes,
        index,
      },
      literals: literalsOf(files.flatMap(({ tree, isOwn }) => (isOwn ? tree : []))),
    };
  });
}

/** The project's settings, then those that cure "stack too deep". */
function attempts({ settings, version }: Job): [SolcSettings, string?][] {
  const optimized = { ...settings, optimizer: { ...settings.optimizer, enabled: true } };
  const throughIr = supported({ ...optimized, viaIR: true }, version);
  const all: [SolcSettings, string?][] = [[settings]];
  if (!settings.optimizer?.enabled) all.push([optimized, "The stack is too deep: trying again with the optimizer"]);
  if (!settings.viaIR && throughIr.viaIR) all.push([throughIr, "The stack is too deep: trying again via IR"]);
  return all;
}

function accept(output: StandardOutput): StandardOutput {
  if (output.errors?.length) throw new CompileError(output.errors);
  return output;
}

function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
