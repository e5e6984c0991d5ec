/**
 * The second pass: bytecode, cached by contract, on every core. solc compiles a contract again inside each one that
 * creates it, so a harness is compiled against stubs and then linked to the real code. The bytes are solc's own.
 */

import { availableParallelism, totalmem } from "node:os";
import gte from "semver/functions/gte.js";
import type { Bytecode } from "../build.ts";
import { digest, readEntry, writeEntry } from "../cache.ts";
import type { SolcSettings } from "../compiler-settings.ts";
import type { AssemblyItem, Diagnostic, OutputSelection, StandardOutput } from "../solc/standard-json.ts";
import { renumberSourceMap } from "../source-map.ts";
import type { Analysis, ContractFacts } from "./analysis.ts";
import { planBatches } from "./batches.ts";
import { CompileError } from "./compile-error.ts";
import { toBytecode } from "./extract.ts";
import { ImportGraph, type Job, type JobFile, splitId } from "./job.ts";
import { metadataHashes } from "./metadata.ts";
import { type Code, prepareRelink } from "./relink.ts";
import { OLDEST_SLIMMED, slimmed } from "./slim.ts";
import type { SolcPool } from "./solc-pool.ts";

/** Raise it when `StoredCode` changes, or is made in another way. */
const CODE_FORMAT = 1;
/** The assembly that linking needs is large. Past this many contracts that create others, solc links faster itself. */
const MAX_RELINKED = 24;
/** A creator with less source, such as an exported test, does not count: solc would copy a whole system into each. */
const SMALL_CREATOR_SIZE = 16_000;
const BYTES_PER_PROCESS = 2 ** 31;
const MAX_PROCESSES = 8;
/** Where the batches decide the bytes, their number must not depend on the machine. */
const FIXED_BATCHES = 3;

const CODE_OUTPUTS = [
  ...["bytecode", "deployedBytecode"].flatMap((part) =>
    ["object", "sourceMap", "linkReferences"].map((field) => `evm.${part}.${field}`),
  ),
  "evm.deployedBytecode.immutableReferences",
];

interface StoredCode extends Code {
  /** The names of the files, by the index that its source maps use. */
  files: string[];
}

/** The code of one contract, given that of the contracts which it creates. */
type Unlinked = (codeOf: (id: string) => Code) => StoredCode;

export function isTooDeep(errors: readonly Diagnostic[] | undefined): boolean {
  return errors?.some(({ message }) => /too deep/i.test(message)) ?? false;
}

export class CodeGenerator {
  readonly #job: Job;
  readonly #settings: SolcSettings;
  readonly #analysis: Analysis;
  readonly #pool: SolcPool;
  readonly #graph: ImportGraph;

  constructor(job: Job, settings: SolcSettings, analysis: Analysis, pool: SolcPool) {
    this.#job = job;
    this.#settings = settings;
    this.#analysis = analysis;
    this.#pool = pool;
    this.#graph = new ImportGraph(job.files);
  }

  /** `wanted` holds all that its members create. `announce` gets the number that the cache lacks. Throws `CompileError`. */
  async generate(wanted: readonly ContractFacts[], announce: (count: number) => void): Promise<Map<string, Code>> {
    const { version } = this.#job;
    // Older releases order some code by ids that count the nodes of every file that they are given.
    const ignoresOtherFiles = gte(version, this.#settings.viaIR ? "0.8.26" : "0.8.13");
    const stored = new Map<ContractFacts, StoredCode>();
    const keys = new Map<ContractFacts, string>();
    const lookUp = (contracts: readonly ContractFacts[], company?: unknown): void => {
      for (const contract of contracts) {
        keys.set(contract, this.#keyOf(contract, company));
        const known = readEntry<StoredCode>(keys.get(contract) ?? "");
        if (known) stored.set(contract, known);
      }
    };
    if (ignoresOtherFiles) lookUp(wanted);
    const open = wanted.filter((contract) => !stored.has(contract));
    const creators = open.filter(({ creates, size }) => creates.length > 0 && size >= SMALL_CREATOR_SIZE);
    const slims = this.#canSlim() && creators.length <= MAX_RELINKED;
    const planned = ignoresOtherFiles ? this.#plan(open, slims, processLimit()) : this.#planAlike(open, slims);
    for (const batch of ignoresOtherFiles ? [] : planned)
      lookUp(batch, [slims, batch.map((member) => this.#keyOf(member))]);
    const batches = planned.filter((batch) => batch.some((contract) => !stored.has(contract)));

    if (batches.length > 0) announce(batches.flat().length);
    const unlinked = new Map<ContractFacts, Unlinked>();
    const work = async (): Promise<void> => {
      for (let batch = batches.shift(); batch; batch = batches.shift()) {
        const results = (slims && (await this.#compileSlimmed(batch))) || (await this.#compileWhole(batch));
        for (const [index, contract] of batch.entries()) unlinked.set(contract, results[index]);
      }
    };
    // The first batch's error is the one that is shown, whichever comes first.
    const ends = await Promise.allSettled(Array.from({ length: processLimit() }, work));
    for (const end of ends) if (end.status === "rejected") throw end.reason;

    const byId = new Map(wanted.map((contract) => [contract.artifact.id, contract]));
    const codeOf = (id: string): StoredCode => {
      const contract = byId.get(id) as ContractFacts;
      if (!stored.has(contract)) stored.set(contract, (unlinked.get(contract) as Unlinked)(codeOf));
      return stored.get(contract) as StoredCode;
    };
    await Promise.all(
      [...unlinked.keys()].map((contract) => writeEntry(keys.get(contract) ?? "", codeOf(contract.artifact.id))),
    );
    return new Map([...byId.keys()].map((id) => [id, this.#withJobIndexes(codeOf(id))]));
  }

  #keyOf({ artifact }: ContractFacts, company?: unknown): string {
    const { version, remappings } = this.#job;
    const inputs = [version, this.#settings, remappings, this.#graph.digestOf(artifact.path), artifact.name, company];
    return `code-${CODE_FORMAT}-${digest(JSON.stringify(inputs))}`;
  }

  /** Of the hashes that can end the code, only the IPFS hash of plain metadata is put right. */
  #canSlim(): boolean {
    const { bytecodeHash = "ipfs", useLiteralContent } = this.#settings.metadata ?? {};
    return (
      gte(this.#job.version, OLDEST_SLIMMED) &&
      (bytecodeHash === "none" || (bytecodeHash === "ipfs" && !useLiteralContent))
    );
  }

  #plan(contracts: readonly ContractFacts[], slims: boolean, maxBatches: number): ContractFacts[][] {
    return planBatches(contracts, { maxBatches, viaIR: this.#settings.viaIR === true, embeds: !slims });
  }

  /** The same batches on every machine. What the harnesses create goes apart, so that an edit to them leaves it cached. */
  #planAlike(contracts: readonly ContractFacts[], slims: boolean): ContractFacts[][] {
    if (!slims) return this.#plan(contracts, slims, 1);
    const rootFiles = new Set(this.#job.roots.map((id) => splitId(id)[0]));
    const isHarness = ({ artifact: { path } }: ContractFacts): boolean =>
      rootFiles.has(path) || /(^|\/)tests?\//.test(path);
    return [contracts.filter((contract) => !isHarness(contract)), contracts.filter(isHarness)].flatMap((part) =>
      this.#plan(part, slims, FIXED_BATCHES),
    );
  }

  #run(
    batch: readonly ContractFacts[],
    files: readonly JobFile[],
    outputsOf: (contract: ContractFacts) => string[],
  ): Promise<StandardOutput> {
    const outputSelection: OutputSelection = {};
    for (const contract of batch) {
      const { path, name } = contract.artifact;
      outputSelection[path] = { ...outputSelection[path], [name]: outputsOf(contract) };
    }
    return this.#pool.run({ files, settings: this.#settings, outputSelection });
  }

  async #compileWhole(batch: readonly ContractFacts[]): Promise<Unlinked[]> {
    const files = this.#graph.closure(batch.map(({ artifact }) => artifact.path));
    const output = await this.#run(batch, files, () => CODE_OUTPUTS);
    if (output.errors?.length) throw new CompileError(output.errors);
    return batch.map((contract) => () => codeIn(output, contract));
  }

  /** It gives nothing where the whole sources have to decide. */
  async #compileSlimmed(batch: readonly ContractFacts[]): Promise<Unlinked[] | undefined> {
    const { facts, files: analysed } = this.#analysis;
    const { version } = this.#job;
    const { viaIR, metadata, libraries } = this.#settings;
    const paths = batch.map(({ artifact }) => artifact.path);
    const lean = new ImportGraph(analysed).closure(paths);
    const files = slimmed(
      lean,
      ({ name }) => facts.get(name),
      batch.map(({ artifact }) => artifact.name),
    );
    const changed = this.#graph.closure(paths).filter(({ text }, index) => text !== files[index].text);
    if (changed.length === 0) return undefined;
    const isHashed = metadata?.bytecodeHash !== "none" && metadata?.appendCBOR !== false;
    const output = await this.#run(batch, files, ({ creates }) => [
      ...CODE_OUTPUTS,
      ...(isHashed ? ["metadata"] : []),
      ...(creates.length > 0 ? ["evm.legacyAssembly"] : []),
    ]);
    // Via IR a stub may need more stack than the real contract, since its functions are inlined.
    if (isTooDeep(output.errors) && !viaIR) throw new CompileError(output.errors ?? []);
    if (output.errors?.length) return undefined;

    const contractAt = this.#contractFinder(lean, output);
    const addressOf = (library: string): string | undefined => libraries?.[splitId(library)[0]]?.[splitId(library)[1]];
    const results: Unlinked[] = [];
    for (const contract of batch) {
      const { artifact, creates } = contract;
      const { metadata = "", evm } = output.contracts?.[artifact.path]?.[artifact.name] ?? {};
      const code = codeIn(output, contract);
      const assembly = evm?.legacyAssembly;
      const link = assembly
        ? prepareRelink({ id: artifact.id, code, assembly, contractAt }, creates, { version, addressOf })
        : (): Code => code;
      const [slimHash, hash] = isHashed ? await metadataHashes(metadata, changed) : ["", ""];
      if (!link || !code.runtime.object.includes(slimHash)) return undefined;
      const rehashed = (part: Bytecode): Bytecode => ({ ...part, object: part.object.replace(slimHash, hash) });
      results.push((codeOf) => {
        const { creation, runtime } = link(codeOf);
        return { creation: rehashed(creation), runtime: rehashed(runtime), files: code.files };
      });
    }
    return results;
  }

  #contractFinder(files: readonly JobFile[], output: StandardOutput): (item: AssemblyItem) => string | undefined {
    const ids = new Map<string, string>();
    for (const { name, text } of files) {
      for (const contract of this.#analysis.facts.get(name)?.index.contracts ?? []) {
        const [begin, end] = [contract.start, contract.end].map((at) => Buffer.byteLength(text.slice(0, at)));
        ids.set(`${output.sources?.[name].id}:${begin}:${end}`, `${name}:${contract.name}`);
      }
    }
    return ({ source, begin, end }) => ids.get(`${source}:${begin}:${end}`);
  }

  /** Source maps count the files of their own run. */
  #withJobIndexes({ creation, runtime, files }: StoredCode): Code {
    const indexes = new Map(this.#job.files.map(({ name }, index) => [name, index]));
    const table = files.map((name) => indexes.get(name));
    const renumbered = (part: Bytecode): Bytecode => ({ ...part, sourceMap: renumberSourceMap(part.sourceMap, table) });
    return { creation: renumbered(creation), runtime: renumbered(runtime) };
  }
}

function processLimit(): number {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return Math.max(1, Math.min(availableParallelism(), MAX_PROCESSES, Math.round(memory / BYTES_PER_PROCESS)));
}

function codeIn(output: StandardOutput, { artifact }: ContractFacts): StoredCode {
  const { bytecode, deployedBytecode } = output.contracts?.[artifact.path]?.[artifact.name]?.evm ?? {};
  const files: string[] = [];
  for (const [name, { id }] of Object.entries(output.sources ?? {})) files[id] = name;
  return { creation: toBytecode(bytecode), runtime: toBytecode(deployedBytecode), files };
}
