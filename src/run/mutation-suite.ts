/** Builds a project with its mutants in it, and makes sure that its suite passes while none of them is on. */

import type { Setup } from "../findings/record.ts";
import { learnBaseline } from "../mutation/baseline.ts";
import { buildUnswitched, rebuild } from "../mutation/further-builds.ts";
import type { Baseline, Judge, Suite } from "../mutation/judge.ts";
import type { Catalogue, MutantCandidate } from "../mutation/mutants.ts";
import { buildWithSwitches, type Overlay } from "../mutation/switched-build.ts";
import type { Standing } from "../mutation/verdicts.ts";
import { Workers } from "../mutation/workers.ts";
import { buildProject, CompileError, listContracts, type Project } from "../project/index.ts";
import { isTestContract } from "../project/production.ts";
import { silentListener } from "../report/listener.ts";
import { InputError } from "../support/errors.ts";
import { listOf } from "../targets/runtime/warnings.ts";
import { type FoundJudges, findJudges, type MutateOptions } from "./mutation-judges.ts";

export interface ReadySuite {
  /** With the settings that the mutants were built with. */
  project: Project;
  suite: Suite;
  baselines: Baseline[];
  workers: Workers;
  standings: Map<MutantCandidate, Standing>;
  /** Why each mutant that has no standing cannot be built. */
  refused: Map<MutantCandidate, string>;
  warnings: string[];
  errors: unknown[];
}

type BuildChoice = NonNullable<Project["variant"]>;

const MAX_SHOWN_FAILURES = 10;
/** With no more test contracts than this, starting the compiler once more costs more than it can save. */
const MAX_TESTS_OF_SMALL_SUITE = 4;

/** The IR pipeline takes many times longer, so a project that uses it is first tried without. */
function variantsOf({ settings }: Catalogue): BuildChoice[] {
  const cheaper: BuildChoice = {
    settings: { viaIR: false, optimizer: { enabled: true, runs: 200, details: undefined } },
    keepsSettings: true,
  };
  // The last one lets the build turn the optimizer on where the stack is too deep without any mutant.
  return [...(settings.viaIR ? [cheaper] : []), { keepsSettings: true }, {}];
}

function standingOf({ id, mutant }: MutantCandidate): Standing {
  const isRelayed = mutant.operator === "sender";
  return { id, switch: id, isRelayed, judges: new Set(), setUps: new Set(), killers: [], isCompared: false };
}

/** Those of the failing checks that fail without the switches too, each with its reason. */
async function plainFailures(
  project: Project,
  { suite, baselines }: ReadySuite,
  say: (message: string) => void,
): Promise<string[]> {
  const failing = new Map([...suite.judges.entries()].filter(([index]) => baselines[index].failures.length > 0));
  const failures: string[] = [];
  for (const [index, build] of await rebuild(project, failing, say)) {
    const judge = suite.judges[index];
    const plain = await learnBaseline({ ...judge, plan: { ...judge.plan, build } } as Judge, suite.seed, () => {});
    failures.push(...plain.failures.map(([check, reason]) => `  ${check}: ${reason}`));
  }
  return failures;
}

function requireNone(failures: readonly string[]): void {
  if (failures.length === 0) return;
  const more = failures.length > MAX_SHOWN_FAILURES ? [`  And ${failures.length - MAX_SHOWN_FAILURES} more.`] : [];
  const advice = "Fix these, or leave them out with --no-match-test or --no-match-contract.";
  throw new InputError(
    ["The suite fails before it is mutated.", ...failures.slice(0, MAX_SHOWN_FAILURES), ...more, advice].join("\n"),
  );
}

async function prepareWith(
  project: Project,
  catalogue: Catalogue,
  setup: Setup,
  options: MutateOptions,
  seed: bigint,
): Promise<ReadySuite> {
  const { listener = silentListener, workers: count = 1, signal } = options;
  const progress = (message: string): void => listener.say(message);
  const overlaid = (overlay: Overlay): Project => ({ ...project, variant: { ...project.variant, overlay } });

  // The contracts alone compile far sooner than their tests, so that is where edits that do not compile are weeded out.
  const outlines = await listContracts(project);
  const contracts = outlines
    .filter(({ kind, path }) => kind === "contract" && path in catalogue.sources)
    .map(({ id }) => id);
  const isSmall = outlines.filter(isTestContract).length <= MAX_TESTS_OF_SMALL_SUITE;
  const first = await buildWithSwitches(catalogue.candidates, async (overlay) =>
    isSmall ? undefined : buildProject(overlaid(overlay), { contracts, progress }),
  );
  const second = await buildWithSwitches<FoundJudges>(first.switched, (overlay) =>
    findJudges(overlaid(overlay), setup, options, seed),
  );
  const { judges, errors } = second.built;
  if (judges.length === 0) {
    throw (
      errors[0] ??
      new InputError("There is nothing to judge the mutants: no unit test, harness, spec or regression case was found.")
    );
  }
  const unswitched = [...first.unswitched, ...second.unswitched];
  if (unswitched.length > 0)
    progress(`No switch can hold ${unswitched.length} of the mutants, so they are compiled as they are`);
  const further = await buildUnswitched(project, judges, unswitched, catalogue, progress);

  const standings = new Map(second.switched.map((candidate) => [candidate, standingOf(candidate)]));
  for (const [candidate, place] of further.placed)
    standings.set(candidate, { ...standingOf(candidate), switch: 0, ...place });
  const suite: Suite = { judges, rebuilds: further.rebuilds, seed };
  // Threads would each fork at the block that is the latest when they ask.
  const workers = new Workers(
    suite,
    judges.some(({ plan }) => plan.fork?.given ?? plan.fork?.configured) && options.forkBlock === undefined ? 1 : count,
  );
  const baselines: Baseline[] = [];
  progress("Running the suite with no mutant");
  try {
    const tasks = judges.map((_, index) => ({
      input: index,
      onResult: (baseline: Baseline) => baselines.splice(index, 1, baseline),
    }));
    baselines.length = judges.length;
    await workers.run("baseline", tasks, () => signal?.aborted === true);
    if (signal?.aborted) throw new InputError("Interrupted before any mutant was judged.");
  } catch (error) {
    await workers.close(true);
    throw error;
  }
  const refused = new Map([...first.refused, ...second.refused, ...further.refused]);
  for (const [candidate, reason] of refused) {
    if (project.variant?.settings && /too deep/i.test(reason))
      refused.set(candidate, "the stack is too deep without IR.");
  }
  return {
    project,
    suite,
    baselines,
    workers,
    standings,
    refused,
    errors,
    warnings: [second.built, ...baselines].flatMap(({ warnings }) => warnings),
  };
}

/** The caller closes its workers. */
export async function prepareSuite(
  project: Project,
  catalogue: Catalogue,
  setup: Setup,
  options: MutateOptions,
  seed: bigint,
): Promise<ReadySuite> {
  const say = (message: string): void => options.listener?.say(message);
  const variants = variantsOf(catalogue);
  for (const [index, variant] of variants.entries()) {
    const ready = await prepareWith({ ...project, variant }, catalogue, setup, options, seed).catch((error) => {
      if (!(error instanceof CompileError) || index === variants.length - 1) throw error;
    });
    if (!ready) continue;
    const upset = ready.baselines.flatMap(({ failures }) => failures.map(([check]) => check));
    if (upset.length === 0) return ready;
    let isByPipeline = false;
    try {
      // The cheap build is asked first: if they pass there, the switches are to blame, and IR would not help.
      isByPipeline = variant.settings !== undefined && (await plainFailures(ready.project, ready, say)).length > 0;
      if (isByPipeline || !variant.settings) requireNone(await plainFailures(project, ready, say));
    } catch (error) {
      await ready.workers.close(true);
      throw error;
    }
    if (!isByPipeline) {
      const why = "They pass as the contracts are, but not with switches in them, as tests of gas or of code do";
      return { ...ready, warnings: [...ready.warnings, `These checks judge nothing: ${listOf(upset)}. ${why}.`] };
    }
    await ready.workers.close(true);
    say("The suite passes only via IR");
  }
  throw new Error("The last variant neither threw nor gave a suite.");
}
