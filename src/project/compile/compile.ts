/**
 * Compiles a job in two passes. The first only analyses, and tells which contracts can reach the chain; the second
 * generates code for those alone.
 */

import type { Artifact, Bytecode } from "../build.ts";
import { pruneEntries } from "../cache.ts";
import type { SolcSettings } from "../compiler-settings.ts";
import { supported } from "../solc/versions.ts";
import { type Analysis, analyse, type ContractFacts, type FileFacts } from "./analysis.ts";
import { CodeGenerator, isTooDeep } from "./code-generator.ts";
import { CompileError } from "./compile-error.ts";
import { toBytecode } from "./extract.ts";
import { type Compiled, type CompileProgress, type Job, splitId } from "./job.ts";
import type { Code } from "./relink.ts";
import { type SolcPool, withSolcPool } from "./solc-pool.ts";
import { withNamespaces } from "./storage-layout.ts";

export function compile(job: Job, root: string, progress: CompileProgress = (): void => {}): Promise<Compiled> {
  return withSolcPool(job, root, progress, async (pool) => {
    const analysis = await analyse(job, pool, progress);
    const { code, settings } = await generate(job, analysis, pool, progress);
    pruneEntries();
    return assemble(job, analysis, code, settings);
  });
}

/** What can end up on chain when the roots are deployed: they, what they create, and libraries that need linking. */
function deployable({ roots, files }: Job, { facts }: Analysis): ContractFacts[] {
  const all = files.flatMap(({ name }) => facts.get(name)?.contracts ?? []);
  const byId = new Map(all.map((contract) => [contract.artifact.id, contract]));
  const reached = new Set([
    ...roots,
    ...all.flatMap(({ artifact, isLinked }) => (isLinked && roots.length > 0 ? artifact.id : [])),
  ]);
  for (const id of reached) for (const created of byId.get(id)?.creates ?? []) reached.add(created);
  return all.filter(({ artifact: { id, kind } }) => reached.has(id) && (kind === "contract" || kind === "library"));
}

/** It tries the project's settings, and then those that cure "stack too deep". */
async function generate(
  job: Job,
  analysis: Analysis,
  pool: SolcPool,
  progress: CompileProgress,
): Promise<{ code: Map<string, Code>; settings: SolcSettings }> {
  const optimized = { ...job.settings, optimizer: { ...job.settings.optimizer, enabled: true } };
  const throughIr = supported({ ...optimized, viaIR: true }, job.version);
  const attempts: [SolcSettings, string?][] = [[job.settings]];
  if (!job.settings.optimizer?.enabled)
    attempts.push([optimized, "The stack is too deep: trying again with the optimizer"]);
  if (!job.settings.viaIR && throughIr.viaIR) attempts.push([throughIr, "The stack is too deep: trying again via IR"]);
  const wanted = deployable(job, analysis);
  for (let index = 0; ; index++) {
    const [settings, remedy] = attempts[index];
    const announce = (count: number): void =>
      progress(remedy ?? `Generating code for ${count} ${count === 1 ? "contract" : "contracts"}`);
    try {
      return { code: await new CodeGenerator(job, settings, analysis, pool).generate(wanted, announce), settings };
    } catch (error) {
      if (
        job.keepsSettings ||
        index === attempts.length - 1 ||
        !(error instanceof CompileError) ||
        !isTooDeep(error.diagnostics)
      )
        throw error;
    }
  }
}

/** From here on, files go by their paths and no longer by solc's names. */
function assemble(job: Job, analysis: Analysis, code: Map<string, Code>, settings: SolcSettings): Compiled {
  const paths = new Map(job.files.map(({ name, path }) => [name, path]));
  const idOf = (id: string): string => `${paths.get(splitId(id)[0])}:${splitId(id)[1]}`;
  const renamed = (part: Bytecode = toBytecode(undefined)): Bytecode => ({
    ...part,
    links: Object.fromEntries(Object.entries(part.links).map(([library, offsets]) => [idOf(library), offsets])),
  });
  const files = job.files.map((file) => ({ ...file, facts: analysis.facts.get(file.name) as FileFacts }));
  const namespaces = files.map(({ facts }) => facts.namespaces).filter(({ storage }) => storage.length > 0);
  const artifacts = files.flatMap(({ path, facts }) =>
    facts.contracts.map(({ artifact }): Artifact => {
      const { creation, runtime } = code.get(artifact.id) ?? {};
      const hasStorage = artifact.kind === "contract" || artifact.kind === "abstract";
      const storageLayout = withNamespaces(artifact.storageLayout, hasStorage ? namespaces : []);
      return {
        ...artifact,
        id: idOf(artifact.id),
        path,
        creation: renamed(creation),
        runtime: renamed(runtime),
        storageLayout,
        unit: 0,
      };
    }),
  );
  const union = (lists: string[][]): string[] => [...new Set(lists.flat())].sort();
  const literals = files.filter(({ isOwn }) => isOwn).map(({ facts }) => facts.literals);
  const decoding = files.filter(
    ({ isOwn, facts }) => isOwn || facts.contracts.some(({ artifact }) => code.has(artifact.id)),
  );
  return {
    artifacts,
    unit: {
      compiler: job.version,
      sourcePaths: files.map(({ path }) => path),
      optimized: settings.optimizer?.enabled === true,
      viaIR: settings.viaIR === true,
      decodedTypes: union(decoding.map(({ facts }) => facts.decodedTypes.map((types) => JSON.stringify(types)))).map(
        (json) => JSON.parse(json),
      ),
      index: Object.fromEntries(files.map(({ path, facts }) => [path, facts.index])),
    },
    literals: {
      numbers: union(literals.map(({ numbers }) => numbers)),
      strings: union(literals.map(({ strings }) => strings)),
    },
  };
}
