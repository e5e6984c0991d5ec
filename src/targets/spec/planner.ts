/** From a spec file to the plans of its targets. */

import { assertionName, chooseAssertion } from "../../assertions/choice.ts";
import { type ForkFlags, planFork } from "../../fork/index.ts";
import { type Build, buildProject, listContracts, type Project } from "../../project/index.ts";
import { MOCK_NAMES, MOCKS_PATH, mocksSource } from "../../project/mocks.ts";
import { bundleSpec, ownSources } from "./bundle.ts";
import type { StepOutline } from "./core/step.ts";
import { writeDeclarations } from "./declarations-file.ts";
import { HOSTILE_TOKEN } from "./hostile/index.ts";
import { instantiate } from "./instance.ts";
import { readBudget, readOptions } from "./options.ts";
import type { SpecPlan } from "./plan.ts";
import { rehearse } from "./rehearsal.ts";
import { SpecScript } from "./script.ts";
import { redactAll } from "./secrets/redact.ts";
import { findSetUp, openSetUpOf, setUpPlanOf } from "./set-up/plan.ts";
import { stepsOf, targetsOf } from "./targets.ts";

export interface PlanOptions {
  fork?: ForkFlags;
  /** Each is `NAME@CONTRACT`. */
  assertions?: readonly string[];
  assertionGas?: number;
  /** Wins over the spec's `sequenceLength`. */
  depth?: number;
  /** The spec's text, for one that is not on disk yet. */
  text?: string;
  ffi?: boolean;
  reentrancy?: boolean;
  checks?: readonly string[];
  progress?: (message: string) => void;
}

const NO_BUILD: Build = {
  artifacts: [],
  units: [],
  sources: {},
  ownSources: [],
  literals: { numbers: [], strings: [] },
};
const LITERAL = /["'`]((?:[^"'`\n]+\.sol:)?[A-Za-z_$][\w$]*)["'`]/g;
const USE = /\.\s*(?:deploy|at|attach)\s*\(/;

/** `path` is relative to the project's root. The spec is set up, and tried out to see that it repeats. */
export async function planSpec(project: Project, path: string, options: PlanOptions = {}): Promise<SpecPlan[]> {
  const bundle = await bundleSpec(project.root, path, options.text);
  const { contracts = [] } = readOptions(new SpecScript(path, bundle).load().options, path);
  const source = await findSetUp(project, path, bundle.code);
  const code = ownSources(bundle).join("\n");
  const optional = [...namedContracts(code), ...(options.assertions ?? []).map(assertionName)];
  const required = [
    ...contracts,
    ...(source ? [source.id] : []),
    ...(/\.\s*hostileToken\b/.test(code) ? [HOSTILE_TOKEN] : []),
  ];
  const build = await buildFor(project, required, optional, options.progress);
  const setUp = source && setUpPlanOf(project, build, source);
  const access = {
    outside: { root: project.root, ffi: options.ffi },
    fork: planFork(project, options.fork, source && "foundry"),
  };
  // The types come first, so that the editor can help with a spec that does not run yet.
  await writeDeclarations(project.root, build, setUp && openSetUpOf({ build, ...access }, setUp));
  return planBundle({ path, bundle, build, setUp, ...access }, options);
}

/** Cupel's own mocks stand in for names that the project does not have. */
async function buildFor(
  project: Project,
  contracts: readonly string[],
  optional: readonly string[],
  progress: PlanOptions["progress"],
): Promise<Build> {
  if (contracts.length + optional.length === 0) return NO_BUILD;
  const maybeMocks = [...contracts, ...optional].filter(
    (name) => MOCK_NAMES.includes(name as never) || name === HOSTILE_TOKEN,
  );
  const own = maybeMocks.length > 0 ? await listContracts({ ...project, scope: "." }) : [];
  const mocks = maybeMocks.filter((name) => !own.some((outline) => outline.name === name));
  const byId = [...contracts, ...optional].some((name) => name.startsWith(`${MOCKS_PATH}:`));
  const overlay = mocks.length > 0 || byId ? { [MOCKS_PATH]: mocksSource() } : undefined;
  const resolved = (name: string): string => (mocks.includes(name) ? `${MOCKS_PATH}:${name}` : name);
  return buildProject(project, {
    contracts: contracts.map(resolved),
    optional: optional.map(resolved),
    overlay,
    progress,
  });
}

/** For a spec whose contracts have been built. */
async function planBundle(
  built: Pick<SpecPlan, "path" | "bundle" | "build" | "setUp" | "outside" | "fork">,
  { depth, reentrancy, checks, assertions: wanted = [], assertionGas }: PlanOptions = {},
): Promise<SpecPlan[]> {
  const { path, bundle, build } = built;
  const script = new SpecScript(path, bundle);
  const {
    name,
    description,
    contracts: _,
    seed,
    regressionPrefix,
    ...budget
  } = readOptions(script.load().options, path);
  const assertions = wanted.map((text) => chooseAssertion(build, text, assertionGas));
  const shared = { kind: "spec", ...built, assertions, reentrancy, checks } as const;
  const instance = await instantiate(script, shared);
  const hide = <Data>(data: Data): Data => redactAll(data, instance.checker.redact);
  const redactOutline = ({ name, checks, ...shown }: StepOutline): StepOutline => ({ name, checks, ...hide(shown) });
  const plans = targetsOf(instance).map(({ site, handlers: _, adapters: __, ...target }): SpecPlan => {
    const place = site && script.placeOf(site);
    const own = readBudget(target, place ? `${place.path}:${place.line}` : path);
    // A target's own count replaces both of the spec's.
    const inherited = (own.calls ?? own.iterations) === undefined ? budget : { sequenceLength: budget.sequenceLength };
    return {
      ...shared,
      name: target.name,
      defaults: {
        ...inherited,
        ...own,
        ...(depth && { sequenceLength: depth }),
        seed: seed?.toString(),
        regressionPrefix,
      },
      outline: {
        spec: name,
        description,
        steps: stepsOf(instance, target.name).map((step) => redactOutline(step.outline())),
        invariants: instance.definition.invariants.map(({ property }) => property.name),
      },
    };
  });
  rehearse(plans, instance, await instantiate(script, shared));
  return plans;
}

/** Compiling is slow, so only what the spec names is built. If a name is passed around, any string may be one. */
function namedContracts(source: string): string[] {
  const uses = source.split(USE).slice(1);
  const direct = uses.map((rest) => new RegExp(`^\\s*${LITERAL.source}`).exec(rest)?.[1]);
  const isComputed = uses.some((rest, index) => direct[index] === undefined && !/^\s*-?\d/.test(rest));
  const names = isComputed ? Array.from(source.matchAll(LITERAL), ([, name]) => name) : direct;
  return [...new Set(names.filter((name) => name !== undefined))];
}
