/** A spec's counts: as the search adds them up, and as the reports show them. */

import type { HandlerSummary, Summary } from "../subject.ts";
import type { Property } from "./core/definition.ts";
import type { Step } from "./core/step.ts";
import type { Instance } from "./instance.ts";
import { stepsOf, targetsOf, whySkipped } from "./targets.ts";

const CHECKS = "\tchecks\t";
const WARNING = "\twarning\t";

export function drainCounters(
  instance: Instance,
  steps: readonly Step[],
  properties: readonly Property[],
): Record<string, number> {
  const counters: Record<string, number> = {};
  for (const step of steps) step.drain(counters);
  for (const monitor of instance.system.monitors) monitor.drain(counters);
  for (const property of properties) {
    if (property.checks > 0) counters[CHECKS + property.id] = property.checks;
    property.checks = 0;
  }
  for (const [text, count] of Object.entries(instance.system.drainWarnings())) counters[WARNING + text] = count;
  for (const text of instance.secrets.drainWarnings()) counters[WARNING + text] = 1;
  return counters;
}

export function summarize(
  instance: Instance,
  steps: readonly Step[],
  properties: readonly Property[],
  counters: Record<string, number>,
): Summary {
  const handlers = steps.map((step) => ({
    ...step.summarize(counters),
    ...(!step.canSucceed && { mustRevert: true }),
  }));
  const counted = Object.keys(counters).filter((key) => key.startsWith(WARNING));
  const summary: Summary = {
    handlers,
    properties: properties.map(({ id, description }) => ({
      name: id,
      description,
      checks: counters[CHECKS + id] ?? 0,
    })),
    warnings: [
      ...counted.sort().map((key) => key.slice(WARNING.length)),
      ...handlers.flatMap((handler, index) => shortfalls(handler, steps[index].canSucceed)),
      ...unusedHandlers(instance),
    ],
  };
  for (const monitor of instance.system.monitors) {
    const watched = monitor.summarize(counters);
    summary.properties.push(...watched.properties);
    summary.warnings.push(...watched.warnings);
  }
  const tested = handlers.some(({ successes, guards }) => successes > 0 || guards?.some(({ reached }) => reached > 0));
  if (!tested && handlers.some(({ calls }) => calls > 0)) {
    const reasons = new Set(handlers.flatMap(({ reverts }) => Object.keys(reverts)));
    summary.vacuous =
      reasons.size === 0
        ? "Every step was skipped."
        : `Every call reverted, with ${[...reasons].slice(0, 5).join(", ")}.`;
  }
  return summary;
}

function shortfalls({ name, calls, skips, successes, guards = [] }: HandlerSummary, canSucceed: boolean): string[] {
  if (calls === 0) return [`${name} was never drawn.`];
  if (skips === calls) return [`${name} was skipped every time.`];
  const unreached = guards.filter(({ reached }) => reached === 0).map((guard) => guard.name);
  return [
    ...(canSucceed && successes === 0 ? [`${name} never succeeded.`] : []),
    ...(unreached.length > 0 ? [`${name} never reached its guard for ${unreached.join(", ")}.`] : []),
  ];
}

function unusedHandlers(instance: Instance): string[] {
  if (targetsOf(instance).some(({ name }) => whySkipped(instance, name))) return [];
  const used = new Set(targetsOf(instance).flatMap(({ name }) => stepsOf(instance, name)));
  const unused = [...instance.steps].filter(([, steps]) => !steps.some((step) => used.has(step)));
  return unused.map(([handler]) => `No target has the handler ${handler.name}.`);
}
