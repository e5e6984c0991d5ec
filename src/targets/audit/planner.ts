/** Plans an audit: one target for each system that the project's tests and scripts deploy. */

import { codeIndexOf } from "../../chain/code/code-index.ts";
import { selectorOf } from "../../chain/index.ts";
import { optimiseJavaScriptEarly } from "../../evm/index.ts";
import { type Build, listContracts, type Project } from "../../project/index.ts";
import { InputError } from "../../support/errors.ts";
import { counted } from "../../support/numbers.ts";
import type { FoundTarget, PlanAccess, TargetChoice } from "../kind.ts";
import { isDriver, isScaffolding } from "../recording/contracts.ts";
import { openChain } from "../runtime/open-chain.ts";
import { listOf } from "../runtime/warnings.ts";
import { holdsOwnCode } from "./callees.ts";
import { learnSystem } from "./learning/learn.ts";
import { groupRecordings, type RecordingGroup } from "./learning/scenarios.ts";
import type { AuditPlan } from "./plan.ts";
import { reachOf } from "./reach.ts";
import { type Start, startsOf } from "./starts.ts";
import type { AuditSubject } from "./subject.ts";

const DEFAULT_DEPTH = 24;
/** Beyond this many, a system is taken only for a contract of the project that the others lack. */
const MAX_SYSTEMS = 8;
/** Each try of the shrinker ends in a judgement, which is many calls. */
const SHRINK_LIMIT = 3000;

/** The contracts that a system deploys, and the functions that its tests get through. */
function traitsOf(build: Build, { recordings }: RecordingGroup): Set<string> {
  const steps = recordings.flatMap(({ setUp, tests }) => [...setUp, ...tests.flatMap((test) => test.steps)]);
  const codes = codeIndexOf(build);
  const named = new Map<Uint8Array, string | undefined>();
  return new Set(
    steps.flatMap((step) => {
      if (step.kind === "call") return step.succeeded ? String(selectorOf(step.data)) : [];
      if (step.kind !== "create") return [];
      if (!named.has(step.code)) named.set(step.code, codes.creation(step.code)?.artifact.id);
      return named.get(step.code) ?? [];
    }),
  );
}

/** Takes the system that adds most, for as long as one adds anything. A script is closest to production, so each is taken. */
function chooseSystems(
  build: Build,
  groups: readonly RecordingGroup[],
  takesAll: boolean,
): Map<RecordingGroup, number> {
  const left = new Map(groups.map((group) => [group, traitsOf(build, group)]));
  const chosen = new Map<RecordingGroup, number>();
  const isScript = ({ recordings }: RecordingGroup): boolean => recordings[0].source.kind === "script";
  const lacking = new Set(build.artifacts.flatMap((one) => (holdsOwnCode(build, one) && !isDriver(one) ? one.id : [])));
  for (;;) {
    const isFull = !takesAll && chosen.size >= MAX_SYSTEMS;
    const candidates = [...left].filter(([, traits]) => !isFull || [...traits].some((trait) => lacking.has(trait)));
    if (candidates.length === 0) break;
    const worth = ([group, traits]: [RecordingGroup, Set<string>]): number => traits.size * (isScript(group) ? 2 : 1);
    const [group, traits] = candidates.reduce((best, other) => (worth(other) > worth(best) ? other : best));
    if (traits.size === 0 && !takesAll && chosen.size > 0) break;
    chosen.set(group, Math.sqrt(1 + worth([group, traits])));
    left.delete(group);
    for (const trait of traits) lacking.delete(trait);
    // A script's system has no test's calls to start from, so it takes nothing off the tests' systems.
    for (const [other, theirs] of left)
      if (isScript(other) === isScript(group)) for (const trait of traits) theirs.delete(trait);
  }
  return chosen;
}

/** Learns one system. Undefined if it has nothing of the project's to call. `starts` hold its recordings, and maybe others. */
export function auditTargetOf(
  name: string,
  group: RecordingGroup,
  starts: readonly Start[],
  depth = DEFAULT_DEPTH,
): FoundTarget | undefined {
  const own = starts.filter(({ recording }) => group.recordings.includes(recording));
  const { chainPlan, settings, recording } = own[0];
  const system = learnSystem(openChain(chainPlan, settings).chain, name, group);
  if (!system.callees.some(({ isOwn, functions }) => isOwn && functions.length > 0)) return undefined;
  const conditions = Object.fromEntries(own.map((start) => [start.recording.source.id, start.conditions]));
  const plan: AuditPlan = {
    ...chainPlan,
    kind: "audit",
    name,
    settings,
    conditions,
    system,
    depth,
    checks: ["standard"],
    onlyDeploysByTests: true,
  };
  const { id } = recording.source;
  return {
    plan,
    file: id.includes(":") ? id.slice(0, id.lastIndexOf(":")) : ".",
    budget: {},
    shrinkLimit: SHRINK_LIMIT,
    startingCorpus: async (subject) => ({ sequences: (subject as AuditSubject).seeds(), notes: [] }),
    reach: (summary) => reachOf(system, summary),
  };
}

/** The contracts in scope that can be called, and that neither stand in a system nor are a part of one that does. */
async function undeployedIn(project: Project, build: Build, plans: readonly AuditPlan[]): Promise<string[]> {
  const ids = plans.flatMap(({ system }) => [...system.logic, ...system.callees.flatMap(({ id }) => id.split("\n"))]);
  const deployed = build.artifacts.filter(({ id }) => ids.includes(id)).flatMap(({ name, bases }) => [name, ...bases]);
  const outlines = await listContracts(project);
  return outlines.flatMap(({ id, kind, name, path, functions }) => {
    const isBase = outlines.some(({ bases }) => bases.includes(id));
    const isShipped = kind === "contract" && functions.length > 0 && !isScaffolding(path) && !isBase;
    const isHarness = build.artifacts.some((artifact) => artifact.id === id && isDriver(artifact));
    return isShipped && !isHarness && !deployed.includes(name) ? name : [];
  });
}

export async function planAudit(
  project: Project,
  choice: TargetChoice,
  access: PlanAccess,
): Promise<{ targets: FoundTarget[]; notes: string[] }> {
  optimiseJavaScriptEarly();
  const names = choice.setups?.length ? choice.setups : undefined;
  const { build, starts, notes } = await startsOf(project, names, access, { fillsGaps: true });
  const groups = groupRecordings(starts.map(({ recording }) => recording));
  const chosen = chooseSystems(build, groups, names !== undefined);
  const passedOver = groups.filter((group) => !chosen.has(group)).map(({ recordings }) => recordings[0].source.name);
  if (passedOver.length > 0) notes.push(`Left out, as they add least: ${listOf(passedOver)}. Name one with --setup.`);

  const found = [...chosen].flatMap(([group, weight]): FoundTarget[] => {
    const { source } = group.recordings[0];
    const hasNamesake = starts.some(
      ({ recording }) => recording.source !== source && recording.source.name === source.name,
    );
    const name = `${hasNamesake ? source.id : source.name}.audit`;
    const target = auditTargetOf(name, group, starts, choice.depth);
    const tests = counted(
      group.recordings.reduce((sum, { tests }) => sum + tests.length, 0),
      "test",
    );
    if (target) notes.push(`${name} starts from ${counted(group.recordings.length, "set-up")} and ${tests}.`);
    else notes.push(`${source.name} deploys none of the project's contracts that has a function to call.`);
    return target ? [{ ...target, share: weight }] : [];
  });
  if (found.length === 0) throw new InputError(["There is nothing to audit.", ...notes].join("\n"));
  const plans = found.map(({ plan }) => plan as AuditPlan);
  if (!names) plans[0].undeployed = await undeployedIn(project, build, plans);
  return { targets: found, notes };
}
