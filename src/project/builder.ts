/** Decides what to compile and with which compiler, and puts the results together. */

import { InputError } from "../support/errors.ts";
import { onFirstUse } from "../support/lazy.ts";
import { splitReference } from "./artifacts.ts";
import type { Artifact, Build } from "./build.ts";
import { cached, digest } from "./cache.ts";
import type { Compiled, Job } from "./compile/job.ts";
import type { SyntaxTrees } from "./compile/syntax-trees.ts";
import type { CompilerProfile, Compilers, SolcSettings } from "./compiler-settings.ts";
import { type Declared, declaredIn, idOf, matching, onlyMatch, outline } from "./outlines.ts";
import type { BuildRequest, Outline, Project } from "./project.ts";
import { type Folders, settingsOf } from "./settings.ts";
import { NativeCompilers } from "./solc/native.ts";
import { chooseProfile, supported, withoutUnfitPins } from "./solc/versions.ts";
import { type SourceFile, Sources } from "./sources.ts";

/** Raise it when `compile` makes something else of the same sources, also through the formats of its own entries. */
const FORMAT = 7;

/** The contracts in scope, found without compiling. Use it to build only what is needed. */
export async function listContracts(project: Project): Promise<Outline[]> {
  const { folders } = settingsOf(project);
  const sources = new Sources(project.root, folders, project.variant?.overlay);
  const outlines = outline(sources, filesInScope(project, folders, sources));
  await sources.saveScans();
  return outlines;
}

export async function buildProject(project: Project, request: BuildRequest = {}): Promise<Build> {
  const { jobs, evmVersion } = await jobsFor(project, request, (folders, sources) =>
    findRoots(project, folders, sources, request),
  );
  const results: Compiled[] = [];
  for (const job of jobs) {
    if (request.abiOnly) job.roots = [];
    job.keepsSettings = request.keepsSettings ?? project.variant?.keepsSettings;
    const result = await cached(`unit-${FORMAT}-${digestOf(job)}`, async () => {
      const { compile } = await import("./compile/compile.ts");
      return compile(job, project.root, request.progress);
    });
    results.push(result);
  }
  return { ...assemble(jobs, results), evmVersion };
}

function digestOf({ version, settings, remappings, files, roots, keepsSettings }: Job): string {
  const hashes = files.map(({ name, path, hash }) => (name === path ? [name, hash] : [name, hash, path]));
  const ownFiles = files.flatMap(({ path, isOwn }) => (isOwn ? path : []));
  return digest(JSON.stringify({ version, settings, remappings, files: hashes, ownFiles, roots, keepsSettings }));
}

/** The syntax trees of these files and of all that they import, for each compiler that they need. No code is generated. */
export async function readSyntaxTrees(
  project: Project,
  paths: readonly string[],
  request: Pick<BuildRequest, "overlay" | "settings" | "progress"> = {},
): Promise<SyntaxTrees[]> {
  const { jobs } = await jobsFor(project, request, (_, sources) =>
    paths.map((path) => ({ source: sources.get(path) })),
  );
  const { syntaxTreesOf } = await import("./compile/syntax-trees.ts");
  return Promise.all(jobs.map((job) => syntaxTreesOf(job, project.root, request.progress)));
}

/** A file to compile, and the contract in it that needs bytecode. */
interface Root extends Partial<Declared> {
  source: SourceFile;
  /** Only `getCode` names it. */
  isLoadedByName?: boolean;
}

async function jobsFor(
  project: Project,
  { overlay = project.variant?.overlay, settings = project.variant?.settings, progress }: BuildRequest,
  rootsIn: (folders: Folders, sources: Sources) => Root[],
): Promise<{ jobs: Job[]; evmVersion?: string }> {
  const { folders, compilers, warnings } = settingsOf(project);
  const sources = new Sources(project.root, folders, overlay);
  for (const warning of warnings) progress?.(warning);
  // forge compiles a whole project with one release, where one fits all of its files.
  const neighbours = onFirstUse(() =>
    project.kind === "foundry"
      ? sources.closure(
          sources.find([...folders.sources, folders.scripts]).filter(({ name }) => !folders.isSkipped(name)),
        )
      : [],
  );
  const jobs = planJobs(rootsIn(folders, sources), sources, compilers, new NativeCompilers(project.root), neighbours);
  await sources.saveScans();
  if (settings) for (const job of jobs) job.settings = supported(overridden(job.settings, settings), job.version);
  return { jobs, evmVersion: settings?.evmVersion ?? compilers.evmVersion };
}

function overridden(settings: SolcSettings, forced: SolcSettings): SolcSettings {
  return { ...settings, ...forced, optimizer: { ...settings.optimizer, ...forced.optimizer } };
}

export class NoSolidityError extends InputError {}

function filesInScope(project: Project, folders: Folders, sources: Sources): SourceFile[] {
  const usual = sources.find(project.scope === "" ? folders.sources : [project.scope]);
  const files = usual.length > 0 || project.scope !== "" ? usual : sources.find([""]);
  if (files.length === 0) {
    const nested = [...sources.nestedProjects].slice(0, 10).join(", ");
    const advice = nested && ` These are projects of their own, so name one of them: ${nested}.`;
    throw new NoSolidityError(`There is no Solidity file in ${project.scope || "the project"}.${advice}`);
  }
  return files.filter(({ name }) => name === project.scope || !folders.isSkipped(name));
}

function findRoots(project: Project, folders: Folders, sources: Sources, request: BuildRequest): Root[] {
  const roots = new Map<string, Root>();
  const inScope = onFirstUse(() => filesInScope(project, folders, sources));
  const usual = onFirstUse(() => sources.find([...folders.sources, folders.scripts]));
  const scripts = (): SourceFile[] => sources.find([folders.scripts]).filter(({ name }) => !folders.isSkipped(name));
  const imported = (): SourceFile[] => sources.closure([...roots.values()].map(({ source }) => source));
  const wider = [
    // A script's contracts are in scope for names, so that a namesake there is not passed over in silence.
    project.scope === "" ? onFirstUse(() => [...new Set([...inScope(), ...scripts()])]) : inScope,
    usual,
    onFirstUse(() => sources.closure([...inScope(), ...usual()])),
    onFirstUse(() => sources.find([""])),
  ];
  const lookUp = (reference: string, near: () => SourceFile[]): Declared[] => {
    const [file] = splitReference(reference);
    const direct = (): SourceFile[] => (file.endsWith(".sol") && sources.has(file) ? [sources.get(file)] : []);
    return matching(reference, [direct, near, ...wider]);
  };
  const add = (found: readonly Declared[]): void => {
    for (const declared of found) roots.set(idOf(declared), declared);
  };

  if (!request.contracts)
    add(declaredIn(inScope()).filter(({ contract }) => request.abiOnly || contract.kind === "contract"));
  for (const reference of request.contracts ?? []) add([onlyMatch(reference, lookUp(reference, imported))]);
  for (const reference of request.optional ?? []) add(lookUp(reference, imported));

  // What `getCode` names is compiled although nothing imports it, and may name more.
  const searched = new Set<string>();
  const asked = new Set([...roots.values()].map(({ source }) => source));
  for (let size = -1; size !== roots.size && !request.abiOnly; ) {
    size = roots.size;
    const files = imported();
    for (const reference of files.flatMap((file) => (sources.isOwn(file.name) ? file.codeNames : []))) {
      if (!searched.has(reference)) add(lookUp(reference, () => files));
      searched.add(reference);
    }
  }
  return [...roots.values()].map((root) => ({ ...root, isLoadedByName: !asked.has(root.source) }));
}

/** Roots that take the same compiler and settings are compiled together. */
function planJobs(
  roots: Root[],
  sources: Sources,
  compilers: Compilers,
  natives: NativeCompilers,
  neighbours: () => SourceFile[],
): Job[] {
  const keys = new Map<SourceFile, string>();
  const groups = new Map<string, { profile: Required<CompilerProfile>; members: Root[] }>();
  for (const root of roots) {
    let key = keys.get(root.source);
    if (key === undefined) {
      const override = compilers.overrides[root.source.name];
      const files = sources.closure([root.source]);
      const offered = override ? { profiles: [override], restrictions: [] } : compilers;
      const profile = chooseProfile(
        root.isLoadedByName ? withoutUnfitPins(offered, files) : offered,
        files,
        () => natives.versions(),
        neighbours,
      );
      key = JSON.stringify(profile);
      keys.set(root.source, key);
      if (!groups.has(key)) groups.set(key, { profile, members: [] });
    }
    groups.get(key)?.members.push(root);
  }
  return [...groups.values()].map(({ profile, members }) => {
    const files = sources.closure(members.map(({ source }) => source));
    const entries = new Set(members.map(({ source }) => source.name));
    const jobFiles = files.map((source) => ({
      name: sources.solcName(source.name),
      path: source.name,
      text: source.text,
      hash: source.hash,
      isOwn: sources.isOwn(source.name) || entries.has(source.name),
      contracts: source.contracts,
      imports: source.imports,
      importedNames: sources.importsOf(source).flatMap((imported) => (imported ? sources.solcName(imported.name) : [])),
    }));
    return {
      ...profile,
      remappings: sources.remappingsFor(files),
      files: [...new Map(jobFiles.map((file) => [file.name, file])).values()].sort((a, b) =>
        a.name < b.name ? -1 : 1,
      ),
      roots: members
        .flatMap(({ source, contract }) => (contract ? `${sources.solcName(source.name)}:${contract.name}` : []))
        .sort(),
    };
  });
}

function assemble(jobs: Job[], results: Compiled[]): Build {
  const all = results.flatMap(({ artifacts }, unit) => artifacts.map((artifact) => ({ ...artifact, unit })));
  // A file that two compilers saw gives an artifact for each bytecode, and no spare one without.
  const hasCode = (artifact: Artifact): boolean => artifact.creation.object !== "";
  const seen = new Set(all.filter(hasCode).map(({ id }) => id));
  const union = (lists: string[][]): string[] => [...new Set(lists.flat())];
  return {
    artifacts: all.filter((artifact) => hasCode(artifact) || (!seen.has(artifact.id) && seen.add(artifact.id))),
    units: results.map(({ unit }) => unit),
    sources: Object.fromEntries(jobs.flatMap(({ files }) => files.map(({ path, text }) => [path, text]))),
    ownSources: union(jobs.map(({ files }) => files.flatMap(({ path, isOwn }) => (isOwn ? path : [])))).sort(),
    literals: {
      numbers: union(results.map(({ literals }) => literals.numbers)),
      strings: union(results.map(({ literals }) => literals.strings)),
    },
  };
}
