/** The campaigns that one harness asks for under another fuzzer's config: their rules, budgets and corpora. */

import { dirname, resolve } from "node:path";
import { signatureOf } from "../../../chain/index.ts";
import { isFolder, isInside } from "../../../project/files.ts";
import { type Artifact, type FoundryConfig, inlineConfig, type Project } from "../../../project/index.ts";
import { evmVersionOf } from "../../../project/settings.ts";
import { testFilters } from "../../../project/test-filters.ts";
import { functionsOf } from "../deployment.ts";
import { DIALECTS, type Dialect, type HarnessRules } from "../dialects.ts";
import { startsWithAny } from "../failures/roles.ts";
import type { HarnessPlan } from "../plan.ts";
import { echidnaMode, echidnaRules, foundryRules, medusaRules, statelessRules } from "./config-rules.ts";
import type { Candidate } from "./discovery.ts";

/** What another fuzzer's config says about a run. Flags and Cupel's own config win over it. */
export interface RunSettings {
  /** Empty where the config sets no limit. */
  budget: { calls?: number; seconds?: number };
  stopOnFinding?: boolean;
  /** Absolute folders, which need not exist. */
  corpora: { tool: Exclude<Dialect, "combined">; folder: string }[];
}

export interface Campaign extends RunSettings, Pick<HarnessPlan, "rules" | "tests" | "invariants" | "casesOf"> {
  /** Tells it from the contract's first campaign. */
  suffix?: string;
}

const FOUNDRY_RUNS = 256;

export function campaignsOf(candidate: Candidate, artifact: Artifact, notes: string[]): Campaign[] {
  const { project } = candidate;
  switch (candidate.dialect) {
    case "foundry":
      return foundryCampaigns(project, candidate, artifact, notes);
    case "echidna":
      return echidnaCampaigns(project, artifact, notes);
    case "medusa":
      return [medusaCampaign(project)];
    case "combined":
      return [{ rules: DIALECTS.combined, budget: {}, corpora: [] }];
  }
}

/** Zero means no limit. */
function budgetOf(calls: number | undefined, seconds: number | undefined): RunSettings["budget"] {
  return { ...(calls ? { calls: Math.min(calls, Number.MAX_SAFE_INTEGER) } : {}), ...(seconds ? { seconds } : {}) };
}

/** Echidna's and Medusa's corpora hold the same calls, whichever of the two rules. */
function cryticCorpora({ root, configs: { echidna, medusa } }: Project): RunSettings["corpora"] {
  const corpora: RunSettings["corpora"] = [];
  if (echidna?.values.corpusDir) {
    // Echidna looks in its working directory, which is most often the root, and otherwise the config's folder.
    const bases = [
      ...(isInside(process.cwd(), root) ? [process.cwd()] : []),
      root,
      resolve(root, dirname(echidna.path)),
    ];
    const folder = bases.map((base) => resolve(base, echidna.values.corpusDir ?? "")).find(isFolder);
    if (folder) corpora.push({ tool: "echidna", folder });
  }
  const folder = medusa?.values.fuzzing?.corpusDirectory;
  if (folder) corpora.push({ tool: "medusa", folder: resolve(root, dirname(medusa.path), folder) });
  return corpora;
}

function statelessTests(artifact: Artifact): { name: string; signature: string }[] {
  return functionsOf(artifact)
    .filter(({ name, inputs }) => name.startsWith("test") && !name.startsWith("testFail") && inputs.length > 0)
    .map((item) => ({ name: item.name, signature: signatureOf(item) }));
}

function echidnaCampaigns(project: Project, artifact: Artifact, notes: string[]): Campaign[] {
  const config = project.configs.echidna?.values ?? {};
  const prefix = config.prefix ?? "echidna_";
  const prefixed = functionsOf(artifact).filter(({ name }) => name.startsWith(prefix));
  // Many projects give the mode on the command line.
  const mode = echidnaMode(config) ?? (prefixed.length > 0 ? "property" : "assertion");
  if (!echidnaMode(config) && mode === "assertion") {
    notes.push(
      `The config sets no testMode and ${artifact.name} has no ${prefix} function, so assertions are checked.`,
    );
  }
  const rules = echidnaRules(config, mode);
  const settings: RunSettings = {
    // With a limit of 0, Echidna only replays its corpus.
    budget: config.testLimit === 0 ? { calls: 0 } : budgetOf(config.testLimit, config.timeout),
    stopOnFinding: config.stopOnFail,
    corpora: cryticCorpora(project),
  };
  if (mode !== "foundry" || config.seqLen !== 1) return [{ ...settings, rules }];
  const tests = statelessTests(artifact).map(({ signature }) => signature);
  const casesOf = Object.fromEntries(tests.map((signature) => [signature, FOUNDRY_RUNS]));
  return tests.length > 0 ? [{ ...settings, rules: statelessRules(rules), tests, casesOf }] : [];
}

function medusaCampaign(project: Project): Campaign {
  const config = project.configs.medusa?.values ?? {};
  return {
    rules: medusaRules(config),
    budget: budgetOf(config.fuzzing?.testLimit, config.fuzzing?.timeout),
    corpora: cryticCorpora(project),
  };
}

/** foundry.toml's profile, under the inline config of the contract and then of one function. */
export function foundryConfigOf(project: Project, artifact: Artifact, signature = ""): FoundryConfig {
  const { values = {}, profile } = project.configs.foundry ?? {};
  const docs = [artifact.docs[""], signature ? artifact.docs[signature] : undefined];
  const inline = inlineConfig(docs, signature ? `${artifact.id}.${signature}` : artifact.id, profile);
  return {
    ...values,
    ...inline,
    hardfork: inline.hardfork ?? inline.evm_version ?? evmVersionOf(project),
    fuzz: { ...values.fuzz, ...inline.fuzz },
    invariant: { ...values.invariant, ...inline.invariant },
  };
}

/** Forge runs each function alone. Here those that agree on their rules share a campaign. */
function foundryCampaigns(project: Project, candidate: Candidate, artifact: Artifact, notes: string[]): Campaign[] {
  const invariants = functionsOf(artifact)
    .filter(({ name, inputs }) => startsWithAny(name, DIALECTS.foundry.invariantPrefixes) && inputs.length === 0)
    .map(({ name }) => ({ name, signature: `${name}()`, stateless: false }));
  const all = [...invariants, ...statelessTests(artifact).map((test) => ({ ...test, stateless: true }))];
  const passes = testFilters(project.configs.foundry?.values);
  const passing = all.filter(({ name }) => passes.test(name));
  const isLimited = all.some((test) => test.stateless && foundryConfigOf(project, artifact, test.signature).fuzz?.runs);
  const campaigns = new Map<string, Campaign>();

  for (const { name, signature, stateless } of passing.length === 0 && candidate.evidence === "named" ? all : passing) {
    const config = foundryConfigOf(project, artifact, signature);
    const rules = foundryRules(config, stateless);
    const { runs, timeout } = (stateless ? config.fuzz : config.invariant) ?? {};
    const key = `${stateless} ${rulesKey(rules)}`;
    const isFirstStateless = stateless && ![...campaigns.values()].some(({ tests }) => tests);
    const campaign = campaigns.get(key) ?? {
      rules,
      suffix: campaigns.size === 0 ? undefined : isFirstStateless ? "fuzz" : name,
      budget: {},
      corpora: foundryCorpora(project, artifact, stateless ? "fuzz" : "invariant", config),
    };
    campaigns.set(key, campaign);
    const { calls = 0, seconds = 0 } = campaign.budget;
    if (stateless) {
      campaign.tests = [...(campaign.tests ?? []), signature];
      campaign.casesOf = { ...campaign.casesOf, [signature]: runs || FOUNDRY_RUNS };
      campaign.budget = budgetOf(isLimited && !timeout ? calls + (runs || FOUNDRY_RUNS) : 0, seconds + (timeout ?? 0));
    } else {
      campaign.invariants = [...(campaign.invariants ?? []), name];
      // With a timeout, forge runs for that long whatever `runs` says.
      campaign.budget = budgetOf(
        Math.max(calls, timeout ? 0 : (runs ?? 0) * rules.sequenceLength),
        Math.max(seconds, timeout ?? 0),
      );
      if (runs === 0)
        notes.push("foundry.toml sets invariant.runs to 0, which would test nothing, so it is passed over.");
    }
  }
  return [...campaigns.values()];
}

function rulesKey(rules: HarnessRules): string {
  return JSON.stringify(rules, (_, value) => (typeof value === "bigint" ? value.toString() : value));
}

function foundryCorpora(
  { root }: Project,
  { name }: Artifact,
  kind: "fuzz" | "invariant",
  config: FoundryConfig,
): RunSettings["corpora"] {
  const saved = resolve(root, config[kind]?.failure_persist_dir ?? `cache/${kind}`);
  // Without a folder of its own, `forge fuzz run` keeps the corpus beside the failures.
  const corpus = resolve(root, config[kind]?.corpus_dir ?? resolve(saved, "corpus"));
  const folders = [resolve(saved, "failures", name), resolve(corpus, name)];
  return folders.map((folder) => ({ tool: "foundry", folder }));
}
