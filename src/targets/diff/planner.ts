/** From a project and an earlier revision to the systems in which the two are compared. */

import { isWithin } from "../../project/files.ts";
import { type Artifact, type Build, buildProject, listContracts, type Project } from "../../project/index.ts";
import { isTestContract, isTestPath } from "../../project/production.ts";
import type { Failure } from "../../search/target.ts";
import { InputError } from "../../support/errors.ts";
import type { FoundTarget, PlanAccess, TargetChoice } from "../kind.ts";
import type { StoredCall, Subject } from "../subject.ts";
import { artifactIn } from "./calls.ts";
import { EarlierRevision, withoutMetadata } from "./earlier.ts";
import { interfaceChanges } from "./interfaces.ts";
import { byOthers, continued } from "./known-calls.ts";
import type { DiffPlan } from "./plan.ts";
import type { DiffSubject } from "./subject.ts";
import { type RecordedSystem, SYSTEM_FINDERS } from "./systems.ts";
import { artifactsOf } from "./usage.ts";

const DEFAULT_CALLS = 300_000;
/** Systems that deploy no further changed contract are compared only while there are fewer than this. */
const MIN_SYSTEMS = 3;

/** What has to be built again. A test that plays no part must not decide whose set-up the earlier revision gets. */
function neededBy({ deployer, usage, chain: { build } }: RecordedSystem): string[] {
  if (!("setUp" in deployer)) return build.artifacts.flatMap(({ id, creation }) => (creation.object === "" ? [] : id));
  return [deployer.setUp.id, ...artifactsOf(usage)];
}

/** The shipped contracts whose code differs, by id, and what differs in their interfaces. */
async function shippedChanges(
  project: Project,
  earlier: EarlierRevision,
  { progress }: PlanAccess,
): Promise<{ changed: Artifact[]; standing: Failure[] }> {
  const whole = withoutMetadata(project);
  const shipped = (await listContracts(whole)).filter(
    (outline) =>
      outline.kind === "contract" &&
      isWithin(outline.path, project.scope) &&
      !isTestPath(project, outline.path) &&
      !isTestContract(outline),
  );
  const ids = shipped.map(({ id }) => id);
  const present = await buildProject(whole, { contracts: ids, progress });
  const before = await earlier.build(present, { progress }, ids);
  const pairs = ids.flatMap((id) => {
    const [old, now] = [artifactIn(before, id), artifactIn(present, id)];
    return old && now ? [{ old, now }] : [];
  });
  return {
    changed: pairs.filter(({ old, now }) => old.creation.object !== now.creation.object).map(({ now }) => now),
    standing: pairs.flatMap(({ old, now }) => interfaceChanges(old, now)),
  };
}

/** Whether a system has the contract, one that inherits it, or one that can create it. */
function covers({ usage, chain: { build } }: RecordedSystem, contract: Artifact): boolean {
  const code = artifactIn(build, contract.id)?.runtime.object;
  return usage.contracts.some(({ artifacts }) =>
    artifacts.some((id) => {
      const deployed = artifactIn(build, id);
      return (
        id === contract.id ||
        deployed?.bases.includes(contract.name) ||
        (code && deployed?.runtime.object.includes(code))
      );
    }),
  );
}

async function chooseSystems(
  project: Project,
  choice: TargetChoice,
  access: PlanAccess,
  changed: readonly Artifact[],
  notes: string[],
): Promise<RecordedSystem[]> {
  const chosen: RecordedSystem[] = [];
  const lacks = (contract: Artifact): boolean => !chosen.some((system) => covers(system, contract));
  for (const find of SYSTEM_FINDERS) {
    if (chosen.length > 0 && !changed.some(lacks)) break;
    const found = (await find(withoutMetadata(project), choice, access, notes)).filter(({ usage }) =>
      usage.contracts.some(({ isOwn }) => isOwn),
    );
    const isFirst = chosen.length === 0;
    for (const system of found.sort((a, b) => b.usage.examples.length - a.usage.examples.length)) {
      const covered = changed.filter((contract) => covers(system, contract));
      const isWelcome = isFirst && chosen.length < MIN_SYSTEMS && (covered.length > 0 || changed.length === 0);
      if (isWelcome || covered.some(lacks)) chosen.push(system);
    }
  }
  return chosen;
}

async function startingCorpus(subject: Subject): Promise<{ sequences: StoredCall[][]; notes: string[] }> {
  const { examples } = subject as DiffSubject;
  const found = [byOthers(subject as DiffSubject, examples), continued(subject as DiffSubject, examples, examples)];
  return {
    sequences: [...examples, ...found.filter((calls) => calls !== undefined)].map((calls) => subject.storeCalls(calls)),
    notes: [],
  };
}

export async function planDiff(
  project: Project,
  choice: TargetChoice,
  access: PlanAccess,
): Promise<{ targets: FoundTarget[]; notes: string[] }> {
  const earlier = new EarlierRevision(project, choice.against as string);
  const { changed, standing } = await shippedChanges(project, earlier, access);
  const notes = [
    changed.length > 0
      ? `The code differs in ${changed.map(({ name }) => name).join(", ")}.`
      : "No contract compiles to other code.",
  ];
  const systems = await chooseSystems(project, choice, access, changed, notes);
  if (systems.length === 0) {
    throw new InputError(
      [
        "Nothing was compared: no test, script, harness or spec deploys the contracts, and neither could Cupel.",
        ...notes,
      ].join("\n"),
    );
  }
  const undeployed = changed
    .filter((contract) => !systems.some((system) => covers(system, contract)))
    .map(({ name }) => name);
  const others = new Map<Build, Build>();
  const onOwnTests = (): void =>
    void notes.push(
      "The set-up does not compile with the earlier contracts, so they get their own. Some differences may come from that.",
    );
  const targets: FoundTarget[] = [];
  for (const [index, { name, file, chain, deployer, usage }] of systems.entries()) {
    const { build, outside, fork } = chain;
    const ids = new Set(systems.filter((system) => system.chain.build === build).flatMap(neededBy));
    const other =
      others.get(build) ?? (await earlier.build(build, { progress: access.progress }, [...ids], onOwnTests));
    others.set(build, other);
    const isNamesake = systems.findIndex((system) => system.name === name) < index;
    const plan: DiffPlan = {
      kind: "diff",
      onlyDeploysByTests: true,
      name: `${name}${isNamesake ? index + 1 : ""}.diff`,
      build,
      outside,
      fork,
      deployer,
      usage,
      other,
      otherIs: "earlier",
      sequenceLength: choice.depth,
      ...(index === 0 && { standing, undeployed }),
    };
    targets.push({ plan, file, budget: { calls: DEFAULT_CALLS }, share: 1, startingCorpus });
  }
  return { targets, notes };
}
