/** Finds a project's harnesses and says whose rules each follows, from outlines, before anything is compiled. */

import { constructorInputs } from "../../../project/artifacts.ts";
import { type Artifact, type Configs, isNamedBy, type Outline, type Project } from "../../../project/index.ts";
import { type TestFilters, testFilters } from "../../../project/test-filters.ts";
import { InputError } from "../../../support/errors.ts";
import { DIALECTS, type Dialect } from "../dialects.ts";
import { startsWithAny } from "../failures/roles.ts";
import { echidnaMode, medusaRules } from "./config-rules.ts";

export interface Candidate {
  outline: Outline;
  /** With the configs that apply to this contract. */
  project: Project;
  dialect: Dialect;
  /** `named` by the user or a config, `marked` by its functions' names, or `guessed` to hold assertions. */
  evidence: "named" | "marked" | "guessed";
}

export const CRYTIC_NAME = /echidna|crytic|medusa/i;
const FOUNDRY_NAME = /foundry|forge/i;
const HARNESS_NAME = /echidna|crytic|medusa|fuzz|harness|tester|invariant|propert/i;

/** fuzzlib keeps its assertions in a contract that `FuzzBase` creates. */
function asserts(outline: Outline): boolean {
  return outline.asserts || outline.bases.some((base) => base.endsWith(":FuzzBase"));
}

export function hasPrefixed(outline: Outline, prefixes: readonly string[]): boolean {
  return outline.functions.some(({ name, hasParameters }) => !hasParameters && startsWithAny(name, prefixes));
}

function isFoundryCheck({ name, hasParameters }: Outline["functions"][number]): boolean {
  return startsWithAny(name, hasParameters ? ["test"] : DIALECTS.foundry.invariantPrefixes);
}

export function isFoundryTest(outline: Outline, configs: Configs): boolean {
  // A harness for Echidna and Medusa often inherits a test base, setUp and all, to reuse its deployment.
  const isClaimed = medusaTargets(configs).some((name) => isNamedBy(outline, name));
  const isCrytic =
    outline.bases.some((base) => base.endsWith(":CryticAsserts")) && cryticDialect(configs) !== "combined";
  const names = outline.functions.map(({ name }) => name);
  const looksLikeOne = outline.path.endsWith(".t.sol") && names.includes("setUp") && configs.chosen !== "medusa";
  if (isCrytic || (isClaimed && !looksLikeOne)) return false;
  if (!names.some((name) => startsWithAny(name, ["test", ...DIALECTS.foundry.invariantPrefixes]))) return false;
  const hasProperties = hasPrefixed(outline, DIALECTS.combined.propertyPrefixes);
  // With only unit tests beside its properties, Foundry's rules would leave nothing to fuzz.
  if (names.includes("setUp")) return !hasProperties || outline.functions.some(isFoundryCheck);
  // Stateless tests often need no set-up.
  const inheritsTest = outline.bases.some((base) => /:(Test|DSTest)$/.test(base));
  const isForOthers = CRYTIC_NAME.test(outline.name) && !FOUNDRY_NAME.test(outline.name);
  // A config may give its properties the prefix of Foundry's invariants.
  const isMarked = cryticDialect(configs) !== "combined" && hasPrefixed(outline, marksOf(configs).prefixes);
  if (hasProperties || (isMarked && (!inheritsTest || isForOthers))) return false;
  return outline.path.endsWith(".t.sol") || (inheritsTest && !isForOthers);
}

/** The rules for what is not a Foundry test. */
function cryticDialect(configs: Configs): Dialect {
  return configs.chosen ?? (configs.echidna ? "echidna" : configs.medusa ? "medusa" : "combined");
}

function dialectOf(outline: Outline, configs: Configs): Dialect {
  return configs.chosen ?? (isFoundryTest(outline, configs) ? "foundry" : cryticDialect(configs));
}

export function medusaTargets(configs: Configs): string[] {
  const fuzzing = configs.medusa?.values.fuzzing;
  return (fuzzing?.targetContracts?.length ? fuzzing.targetContracts : fuzzing?.deploymentOrder) ?? [];
}

export function hasFoundryCampaign(outline: Outline, passes: TestFilters): boolean {
  return (
    passes.contract(outline.name) &&
    passes.path(outline.path) &&
    outline.functions.some((item) => isFoundryCheck(item) && passes.test(item.name))
  );
}

/** The prefixes that mark a harness, and whether one without them may still hold checks. */
export function marksOf(configs: Configs): { prefixes: string[]; assertions: boolean } {
  const dialect = cryticDialect(configs);
  if (dialect === "echidna") {
    const config = configs.echidna?.values ?? {};
    const mode = echidnaMode(config);
    return {
      prefixes: [config.prefix ?? "echidna_"],
      assertions: mode !== "property" && mode !== "optimization",
    };
  }
  const rules = dialect === "medusa" ? medusaRules(configs.medusa?.values ?? {}) : DIALECTS.combined;
  return {
    prefixes: [...rules.propertyPrefixes, ...rules.invariantPrefixes, ...rules.objectivePrefixes],
    assertions: rules.panics.length > 0,
  };
}

export function namedCandidate(project: Project, outline: Outline): Candidate {
  return { outline, project, dialect: dialectOf(outline, project.configs), evidence: "named" };
}

export function namedOutline(name: string, outlines: readonly Outline[], configs: Configs): Outline {
  let matches = outlines.filter((outline) => isNamedBy(outline, name));
  if (matches.length === 0) {
    const known = outlines.filter(({ kind }) => kind === "contract").map((outline) => outline.name);
    const similar = known.filter((other) => other.toLowerCase().includes(name.toLowerCase()));
    const listed = [...new Set(similar.length > 0 ? similar : known)];
    const hint =
      listed.length > 0 ? ` There are: ${listed.slice(0, 20).join(", ")}${listed.length > 20 ? ", …" : "."}` : "";
    throw new InputError(`There is no contract named ${name}.${hint}`);
  }
  const target = configs.medusa?.values.compilation?.platformConfig?.target;
  const preferences: ((outline: Outline) => boolean)[] = [
    ({ id }) => id === name,
    ({ kind }) => kind === "contract",
    ({ path }) => target !== undefined && `/${path}`.endsWith(`/${target.replace(/^\.\//, "")}`),
  ];
  for (const preferred of preferences) if (matches.some(preferred)) matches = matches.filter(preferred);
  if (matches.length > 1) {
    throw new InputError(
      `${name} could mean ${matches.map(({ id }) => id).join(" or ")}. Use one of these full names.`,
    );
  }
  const [outline] = matches;
  if (outline.kind !== "contract") {
    const what =
      outline.kind === "abstract" ? "abstract" : `${outline.kind === "library" ? "a" : "an"} ${outline.kind}`;
    throw new InputError(`${outline.id} is ${what}, so it cannot be deployed as a harness.`);
  }
  return outline;
}

/**
 * With no `--contract`: every Foundry campaign, and every harness for Echidna and Medusa. `groups` holds the contracts
 * in scope by the configs that apply to them, the project's own first. A config may also name one of `all`.
 */
export function findCandidates(
  groups: ReadonlyMap<Project, readonly Outline[]>,
  all: readonly Outline[],
  hasOtherTargets: boolean,
): Candidate[] {
  const [[main, ownOutlines], ...nearby] = groups;
  // A config beside a contract says that it is a harness, as its name would.
  const configured = nearby.flatMap(([project, outlines]) =>
    candidatesIn(project, outlines, all, { mayGuessAny: true, foundElsewhere: false }),
  );
  const foundElsewhere = configured.length > 0;
  const found = [
    ...candidatesIn(main, ownOutlines, all, { mayGuessAny: !hasOtherTargets, foundElsewhere }),
    ...configured,
  ];
  const bases = new Set(found.flatMap(({ outline, dialect }) => (dialect === "foundry" ? [] : outline.bases)));
  const isRedundant = (candidate: Candidate): boolean =>
    (candidate.dialect === "combined" && bases.has(candidate.outline.id)) ||
    (found.find(({ outline, evidence }) => outline.id === candidate.outline.id && evidence === "named") ??
      candidate) !== candidate;
  return found.filter((candidate) => !isRedundant(candidate));
}

function candidatesIn(
  project: Project,
  outlines: readonly Outline[],
  all: readonly Outline[],
  { mayGuessAny, foundElsewhere }: { mayGuessAny: boolean; foundElsewhere: boolean },
): Candidate[] {
  const { configs } = project;
  const contracts = outlines.filter(({ kind }) => kind === "contract");
  const candidate =
    (evidence: Candidate["evidence"]) =>
    (outline: Outline): Candidate => ({ outline, project, dialect: dialectOf(outline, configs), evidence });

  const passes = testFilters(configs.foundry?.values);
  const foundryStyle =
    configs.chosen === "foundry" ||
    ((configs.chosen === "echidna" || configs.testMode !== undefined) &&
      echidnaMode(configs.echidna?.values ?? {}) === "foundry");
  const campaigns = contracts
    .filter(
      (outline) => (foundryStyle || dialectOf(outline, configs) === "foundry") && hasFoundryCampaign(outline, passes),
    )
    .map(candidate("marked"));
  if (foundryStyle) return campaigns;

  const others = contracts.filter((outline) => !isFoundryTest(outline, configs));
  const nameable = all.filter((outline) => outline.kind === "contract" && !isFoundryTest(outline, configs));
  const listed = medusaTargets(configs).filter((name) => nameable.some((outline) => isNamedBy(outline, name)));
  // Of two namesakes, the one beside the config is meant.
  const lookUp = (name: string): Outline =>
    namedOutline(name, others.some((outline) => isNamedBy(outline, name)) ? others : nameable, configs);
  if (listed.length > 0) {
    // Medusa deploys its whole list into one chain, so the first name stands for all.
    const names = cryticDialect(configs) === "medusa" ? listed.slice(0, 1) : listed;
    return [...campaigns, ...names.map((name) => namedCandidate(project, lookUp(name)))];
  }

  const marks = marksOf(configs);
  const leaves = (group: Outline[]): Outline[] => {
    const bases = new Set(group.flatMap((outline) => outline.bases));
    return group.filter(({ id }) => !bases.has(id));
  };
  const marked = others.filter((outline) => hasPrefixed(outline, marks.prefixes));
  const found = foundElsewhere || campaigns.length + marked.length > 0;
  const guessed = marks.assertions
    ? guess(
        project,
        others.filter((outline) => !marked.includes(outline)),
        found,
        mayGuessAny,
      )
    : [];
  return [
    ...campaigns,
    ...leaves([...marked, ...guessed]).map((outline) =>
      candidate(marked.includes(outline) ? "marked" : "guessed")(outline),
    ),
  ];
}

/** Nothing marks a harness that only asserts. In a large project its name or folder has to say so. */
function guess(project: Project, outlines: Outline[], foundOthers: boolean, mayGuessAny: boolean): Outline[] {
  const asserting = outlines.filter(asserts);
  if (asserting.length === 0) return [];
  const hasCryticConfig = cryticDialect(project.configs) !== "combined";
  for (const hint of foundOthers && !hasCryticConfig ? [CRYTIC_NAME] : [CRYTIC_NAME, HARNESS_NAME]) {
    const hinted = asserting.filter(({ id }) => hint.test(id));
    if (hinted.length > 0 && project.kind !== "plain") return hinted;
  }
  if (!foundOthers && (mayGuessAny || project.kind === "plain")) return outlines;
  return project.kind === "plain" ? asserting : [];
}

/**
 * Once there is bytecode: drops what needs constructor arguments, and the guesses that are only parts of another
 * harness or that neither assert nor create anything that does.
 */
export function confirmCandidates(
  candidates: readonly Candidate[],
  artifactOf: (outline: Outline) => Artifact,
  notes: string[],
): Candidate[] {
  const creates = (creator: Candidate, part: Candidate): boolean =>
    creator !== part && artifactOf(creator.outline).creation.object.includes(artifactOf(part.outline).runtime.object);
  const deployable = candidates.filter(({ outline, evidence }) => {
    if (evidence === "named" || constructorInputs(artifactOf(outline)).length === 0) return true;
    if (evidence === "marked") notes.push(`${outline.name} is left out: its constructor takes arguments.`);
    return false;
  });
  return deployable.filter(
    (candidate) =>
      candidate.evidence !== "guessed" ||
      (!deployable.some((other) => creates(other, candidate)) &&
        (asserts(candidate.outline) ||
          candidates.some((other) => asserts(other.outline) && creates(candidate, other)))),
  );
}
