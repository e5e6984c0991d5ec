/**
 * Compiles one set of files in two passes. The first only analyses, and tells which contracts can reach the chain; the
 * second generates code for those alone. In one pass, solc before 0.8.28 would generate code for every contract.
 */

import { InputError } from "../support/errors.ts";
import { Ast, literalsOf } from "./ast.ts";
import type { Artifact, Build } from "./build.ts";
import { cached, digest, pruneEntries } from "./cache.ts";
import { extractArtifacts } from "./extract.ts";
import type { SolcSettings } from "./settings.ts";
import { Compiler } from "./solc/compiler.ts";
import { obtainCompiler } from "./solc/download.ts";
import type { OutputSelection, StandardOutput } from "./solc/standard-json.ts";
import { supported } from "./solc/versions.ts";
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
  sourcePaths: string[];
  literals: Build["literals"];
}

const ANALYSIS: OutputSelection = { "*": { "": ["ast"], "*": ["abi", "storageLayout"] } };
const CODE = [
  ...["bytecode", "deployedBytecode"].flatMap((part) =>
    ["object", "sourceMap", "linkReferences"].map((field) => `evm.${part}.${field}`),
  ),
  "evm.deployedBytecode.immutableReferences",
];
const SHOWN_ERRORS = 5;

export async function compile(job: Job, root: string, progress: (message: string) => void): Promise<Compiled> {
  const { version, remappings, files } = job;
  const compiler = new Compiler(version, () => obtainCompiler(version, root, progress));
  const sources = Object.fromEntries(files.map(({ name, text }) => [name, { content: text }]));
  const run = (given: SolcSettings, outputSelection: OutputSelection, message: string): Promise<StandardOutput> => {
    const settings = { ...given, remappings, outputSelection };
    const key = digest(JSON.stringify([version, settings, files.map(({ name, hash }) => [name, hash])]));
    return cached(`solc-${key}`, async () => {
      progress(message);
      const output = await compiler.compile({ language: "Solidity", sources, settings });
      return { ...output, errors: output.errors?.filter(({ severity }) => severity === "error") };
    });
  };
  try {
    const analysis = accept(
      await run(job.settings, ANALYSIS, `Compiling ${plural(files.length, "file")} with solc ${version}`),
    );
    const ast = new Ast(analysis);
    const wanted = job.roots.length > 0 ? ast.deployable(job.roots) : [];
    const selection: OutputSelection = {};
    for (const { path, node } of wanted.sort((a, b) => (a.id < b.id ? -1 : 1))) {
      selection[path] = { ...selection[path], [node.name]: CODE };
    }
    let code: StandardOutput = {};
    for (const [settings, remedy] of wanted.length > 0 ? attempts(job) : []) {
      code = await run(settings, selection, remedy ?? `Generating code for ${plural(wanted.length, "contract")}`);
      if (!code.errors?.some(({ message }) => /too deep/i.test(message))) break;
    }
    const sourcePaths: string[] = [];
    for (const [path, { id }] of Object.entries(analysis.sources ?? {})) sourcePaths[id] = path;
    pruneEntries();
    return {
      artifacts: extractArtifacts(ast, analysis, accept(code)),
      sourcePaths,
      literals: literalsOf(job.ownFiles.flatMap((path) => analysis.sources?.[path].ast ?? [])),
    };
  } finally {
    compiler.close();
  }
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
  const errors = output.errors ?? [];
  if (errors.length === 0) return output;
  const shown = errors.slice(0, SHOWN_ERRORS).map((error) => (error.formattedMessage ?? error.message).trim());
  if (errors.length > SHOWN_ERRORS) shown.push(`And ${plural(errors.length - SHOWN_ERRORS, "more error")}.`);
  throw new InputError(`The contracts do not compile.\n\n${shown.join("\n\n")}`);
}

function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
