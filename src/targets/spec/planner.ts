/** From a spec file to the plans of its targets. */

import { assertionName, chooseAssertion } from "../../assertions/choice.ts";
import { type ForkFlags, planFork } from "../../fork/index.ts";
import { type Build, buildProject, type Project } from "../../project/index.ts";
import { bundleSpec, ownSources } from "./bundle.ts";
import type { StepOutline } from "./core/step.ts";
import { writeDeclarations } from "./declarations-file.ts";
import { instantiate } from "./instance.ts";
import { readBudget, readOptions } from "./options.ts";
import type { SpecPlan } from "./plan.ts";
import { rehearse } from "./rehearsal.ts";
import { SpecScript } from "./script.ts";
import { redactAll } from "./secrets/redact.ts";
import { stepsOf, targetsOf } from "./targets.ts";

export interface PlanOptions {
  fork?: ForkFlags;
  /** Each is `NAME@CONTRACT`. */
  assertions?: readonly string[];
  assertionGas?: number;
  /** Wins over the spec's `sequenceLength`. */
  depth?: number;
  ffi?: boolean;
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
export async function planSpec(
  project: Project,
  path: string,
  { fork, depth, ffi, assertions: wanted = [], assertionGas, progress }: PlanOptions = {},
): Promise<SpecPlan[]> {
  const bundle = await bundleSpec(project.root, path);
  const script = new SpecScript(path, bundle);
  const {
    name,
    description,
    contracts = [],
    seed,
    regressionPrefix,
    ...budget
  } = readOptions(script.load().options, path);
  const optional = [...namedContracts(ownSources(bundle).join("\n")), ...wanted.map(assertionName)];
  const needsBuild = contracts.length + optional.length > 0;
  const build = needsBuild ? await buildProject(project, { contracts, optional, progress }) : NO_BUILD;
  await writeDeclarations(project.root, build);

  const assertions = wanted.map((text) => chooseAssertion(build, text, assertionGas));
  const outside = { root: project.root, ffi };
  const shared = { kind: "spec", path, bundle, build, assertions, outside, fork: planFork(project, fork) } as const;
  const instance = await instantiate(script, shared);
  const hide = <Data>(data: Data): Data => redactAll(data, instance.judge.redact);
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
