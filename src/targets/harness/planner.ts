/** From a project and the user's flags to the plans of its harnesses. */

import { assertionName, chooseAssertion } from "../../assertions/choice.ts";
import { requireEndpoints } from "../../fork/foresee.ts";
import { type ForkFlags, planFork } from "../../fork/plan.ts";
import {
  type Build,
  buildProject,
  CompileError,
  findArtifact,
  type Outline,
  type Project,
} from "../../project/index.ts";
import { InputError } from "../../support/errors.ts";
import { findSpecs } from "../spec/find.ts";
import { campaignsOf, foundryConfigOf, type RunSettings } from "./compat/campaigns.ts";
import { foundryRules, withMaxDelay } from "./compat/config-rules.ts";
import { type Candidate, confirmCandidates } from "./compat/discovery.ts";
import { findHarnesses } from "./compat/find-harnesses.ts";
import { placeContracts, placedNames } from "./compat/placements.ts";
import type { Dialect } from "./dialects.ts";
import type { HarnessPlan } from "./plan.ts";

export interface HarnessRequest {
  /** `Name` or `path:Name` for all of a contract's plans, or one plan's name. Default: every harness in scope. */
  contracts?: readonly string[];
  /** Each is `NAME[@CONTRACT]`. */
  assertions?: readonly string[];
  assertionGas?: number;
  ffi?: boolean;
  seed?: bigint;
  reentrancy?: boolean;
  /** The longest sequence. */
  depth?: number;
  /** In seconds. */
  maxDelay?: number;
  fork?: ForkFlags;
  progress?: (message: string) => void;
}

export interface PlannedHarness extends RunSettings {
  plan: HarnessPlan;
}

export interface HarnessPlans {
  /** Empty when none was found. A contract that was named and gives none is an `InputError`. */
  harnesses: PlannedHarness[];
  /** For the user: whose rules apply, which keys were ignored, and what was left out. */
  notes: string[];
}

const TOOLS: Record<Exclude<Dialect, "combined">, string> = {
  foundry: "Foundry",
  echidna: "Echidna",
  medusa: "Medusa",
};

/** Finds the harnesses, compiles what they need and no more, and applies their configs. */
export async function planHarnesses(project: Project, request: HarnessRequest = {}): Promise<HarnessPlans> {
  const names = [...new Set(request.contracts)].map(
    (name) => /^(.*?)(?:\.(?!sol$)([\w$]+))?$/s.exec(name) as RegExpExecArray,
  );
  const {
    candidates: found,
    outlines,
    notes,
  } = await findHarnesses(
    project,
    names.map(([, contract]) => contract),
    names.length === 0 && findSpecs(project).length > 0,
  );
  if (found.length === 0) return { harnesses: [], notes };

  requireEndpoints(found, request.fork);

  const isLibrary = (name: string): boolean =>
    outlines.some((other) => other.name === name && other.kind === "library");
  const { build, built } = await buildCandidates(found, notes, (candidates) =>
    buildProject(project, {
      contracts: [...new Set(candidates.map(({ outline }) => outline.id))],
      optional: [
        ...candidates.flatMap((candidate) => placedNames(candidate)).filter((name) => !isLibrary(name)),
        ...(request.assertions ?? []).map(assertionName),
      ],
      progress: request.progress,
    }),
  );
  const assertions = (request.assertions ?? []).map((text) => chooseAssertion(build, text, request.assertionGas));

  const harnesses = new Map<string, PlannedHarness>();
  const followers = new Map<string, { candidate: Candidate; names: Set<string> }>();
  for (const candidate of confirmCandidates(built, ({ id }) => findArtifact(build, id), notes)) {
    const { outline, dialect, evidence } = candidate;
    const artifact = findArtifact(build, outline.id);
    const only = names[found.indexOf(candidate)]?.[2];
    const campaigns = campaignsOf(candidate, artifact, notes).filter(({ suffix }) => !only || suffix === only);
    if (campaigns.length === 0 && assertions.length > 0 && dialect === "foundry" && !only) {
      campaigns.push({ rules: foundryRules(foundryConfigOf(project, artifact)), budget: {}, corpora: [] });
    }
    if (campaigns.length === 0 && evidence === "named") throw nothingToFuzz(candidate, only);

    const placed = placeContracts(candidate, build, isLibrary, notes);
    for (const { rules, tests, casesOf, invariants, suffix, ...settings } of campaigns) {
      const name = planName(outline, outlines) + (suffix ? `.${suffix}` : "");
      const plan: HarnessPlan = {
        kind: "harness",
        name,
        build,
        contract: outline.id,
        rules: tests
          ? rules
          : {
              ...withMaxDelay(rules, request.maxDelay),
              reentrancy: request.reentrancy ?? rules.reentrancy,
              sequenceLength: request.depth ?? rules.sequenceLength,
            },
        fork: planFork(candidate.project, request.fork, dialect),
        ...placed,
        outside: { root: project.root, ffi: request.ffi },
        seed: request.seed,
        tests,
        casesOf,
        invariants,
        assertions,
      };
      harnesses.set(name, { plan, ...settings });
      const source = `${dialect} ${dialect === "combined" || candidate.project.configs[dialect]?.path}`;
      followers
        .set(source, followers.get(source) ?? { candidate, names: new Set() })
        .get(source)
        ?.names.add(name);
    }
  }
  const used = [...followers.values()].flatMap(({ candidate, names }) => describeRules(candidate, [...names]));
  return { harnesses: [...harnesses.values()], notes: [...new Set([...used, ...notes])] };
}

/** A contract that was only guessed to be a harness does not stop the others by failing to compile. */
async function buildCandidates(
  candidates: readonly Candidate[],
  notes: string[],
  build: (candidates: readonly Candidate[]) => Promise<Build>,
): Promise<{ build: Build; built: readonly Candidate[] }> {
  try {
    return { build: await build(candidates), built: candidates };
  } catch (error) {
    const files =
      error instanceof CompileError ? error.diagnostics.map(({ sourceLocation }) => sourceLocation?.file) : [];
    const broken = candidates.filter(({ evidence, outline }) => evidence === "guessed" && files.includes(outline.path));
    // One that asserts is most likely the harness, and its errors are what the user needs to see.
    if (broken.length === 0 || broken.length === candidates.length || broken.some(({ outline }) => outline.asserts))
      throw error;
    notes.push(`Left out, since they do not compile: ${broken.map(({ outline }) => outline.id).join(", ")}.`);
    return buildCandidates(
      candidates.filter((candidate) => !broken.includes(candidate)),
      notes,
      build,
    );
  }
}

function planName(outline: Outline, outlines: readonly Outline[]): string {
  const isShared = outlines.some(
    (other) => other !== outline && other.name === outline.name && other.kind === "contract",
  );
  return isShared ? outline.id : outline.name;
}

function nothingToFuzz({ outline }: Candidate, suffix: string | undefined): InputError {
  if (suffix) return new InputError(`${outline.name} has no campaign named ${outline.name}.${suffix}.`);
  return new InputError(
    `${outline.name} has nothing to test: no invariant, and no test with parameters.\n` +
      "Tests without parameters are run by `cupel test`.",
  );
}

/** `followers` are the plans that share the candidate's rules and their source. */
function describeRules({ dialect, project: { configs } }: Candidate, followers: readonly string[]): string[] {
  const who = followers.length > 3 ? `${followers.length} harnesses` : followers.join(", ");
  if (dialect === "combined") return [`${who}: no Echidna or Medusa config, so every kind of check is on.`];
  const file = configs[dialect];
  const profile = dialect === "foundry" && configs.foundry?.profile !== "default" && configs.foundry?.profile;
  const source = file ? `from ${file.path}${profile ? ` (profile ${profile})` : ""}` : "with its defaults";
  return [
    `${who}: ${TOOLS[dialect]}'s rules, ${source}.`,
    ...(file?.ignored.length ? [`Ignored in ${file.path}: ${file.ignored.join(", ")}.`] : []),
  ];
}
