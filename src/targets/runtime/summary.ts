/** Turns a campaign's counts into what the user reads: outcomes, warnings, and whether anything was tested. */

import { grouped } from "../../support/numbers.ts";
import type { HandlerSummary, Outcomes, PropertySummary } from "../results.ts";
import type { Remarks } from "./oracle.ts";
import type { Callers, Counts, HandlerStats, HandlerTraits, Property } from "./stats.ts";
import type { Stop } from "./stops.ts";
import { type Warning, type WarningCode, warnOf } from "./warnings.ts";

export interface Summary {
  handlers: HandlerSummary[];
  properties: PropertySummary[];
  warnings: Warning[];
  /** Why the run tested nothing, if so. */
  vacuous?: string;
}

/** One handler's totals. */
export interface HandlerRow extends HandlerSummary {
  action: number;
  traits: HandlerTraits;
  failed: number;
  caught: number;
}

/** What a summary is made from, beside the counts. */
export interface Summarized {
  name: string;
  handlers: readonly HandlerStats[];
  callers: Callers;
  properties: readonly Property[];
  /** Properties that were called but never got as far as deciding. */
  undecided: readonly Property[];
  /** It is asked only about handlers that never succeeded. */
  stopOf(row: HandlerRow): Stop | undefined;
  /** What the kind of target and its oracles have to add. */
  remarks(rows: readonly HandlerRow[], checksOf: (property: Property) => number): Remarks[];
}

/** Beyond those that its guards predict. */
const MAX_ERRORS_PER_HANDLER = 12;
/** With more, one warning names them all. The table of handlers has their errors. */
const MAX_DEAD_WARNINGS = 3;
const MAX_CAUSES = 10;

const byText = (a: string, b: string): number => (a < b ? -1 : 1);
const byCount = (a: [string, number], b: [string, number]): number => b[1] - a[1] || byText(a[0], b[0]);

export function times(count: number): string {
  return count === 1 ? "once" : `${grouped(count)} times`;
}

export function summarize(target: Summarized, counts: Counts): Summary {
  const everyRow = target.handlers.map(({ traits }, action) => rowOf(traits, action, target.callers, counts));
  for (const row of everyRow.filter((row) => isDead(row) && row.skips < row.calls)) {
    const stop = row.mustRevert ? undefined : target.stopOf(row);
    if (stop?.isByDesign) row.mustRevert = true;
    else if (stop) row.stoppedAt = stop.place;
  }
  const rows = everyRow.filter(({ traits, calls }) => calls > 0 || !traits.onlyIfCalled);
  const acting = rows.filter(({ traits }) => !traits.idle);
  const judged = acting.length > 0 ? acting : rows;
  const checksOf = (property: Property): number => {
    const needed =
      property.needs?.map((handler) => everyRow[target.handlers.indexOf(handler)]) ??
      judged.filter(({ mustRevert }) => !mustRevert);
    const isReached = needed.length === 0 || needed.some(({ successes }) => successes > 0);
    return isReached && !target.undecided.includes(property)
      ? (counts.checks?.[target.properties.indexOf(property)] ?? 0)
      : 0;
  };
  // Findings know a property by its name, so those of one name are one.
  const named = new Map<string, PropertySummary>();
  for (const property of target.properties) {
    const { name, description } = property;
    const checks = checksOf(property) + (named.get(name)?.checks ?? 0);
    named.set(name, { name, ...(description && { description }), checks });
  }
  const properties = [...named.values()];

  const remarks = target.remarks(rows, checksOf);
  // A handler that is there to be refused tests something by reaching a guard, provided that a property came of it.
  const refusalsCount = properties.some(({ checks }) => checks > 0);
  const isTested =
    rows.some(({ failed }) => failed > 0) ||
    judged.some(({ successes, guards }) => successes > 0 || (refusalsCount && guards?.some(({ reached }) => reached)));
  const said = remarks.find((remark) => remark.vacuous)?.vacuous;
  const vacuous = isTested || (said && acting.length === 0) ? said : whyVacuous(target.name, judged);
  return {
    handlers: rows.map(({ action: _, traits: __, failed: ___, caught: ____, ...summary }) => summary),
    properties,
    warnings: [
      ...countedWarnings(counts),
      ...handlerWarnings(rows),
      ...warnOf(
        "never-decided",
        "These properties never got as far as their assertions, so they checked nothing",
        target.undecided.map(({ name }) => name),
      ),
      ...remarks.flatMap(({ warnings = [] }) => warnings),
    ],
    ...(vacuous && { vacuous }),
  };
}

function rowOf(traits: HandlerTraits, action: number, { names, declared }: Callers, counts: Counts): HandlerRow {
  const {
    callers = {},
    reverts = {},
    guards = {},
    failed = 0,
    caught = 0,
    changed = 0,
  } = counts.handlers?.[action] ?? {};
  const rank = (name: string): number => (names.slice(0, declared).includes(name) ? names.indexOf(name) : declared);
  const outcomes = Object.entries(callers).sort(([a], [b]) => rank(a) - rank(b) || byText(a, b));
  const total = (column: keyof Outcomes): number => outcomes.reduce((sum, [, counted]) => sum + counted[column], 0);
  const errors = Object.entries(reverts).sort(byCount);
  const unlisted = errors.splice(MAX_ERRORS_PER_HANDLER + (traits.guards?.length ?? 0));
  if (unlisted.length > 0) errors.push(["other reasons", unlisted.reduce((sum, [, count]) => sum + count, 0)]);
  return {
    name: traits.name,
    calls: total("successes") + total("reverts") + total("skips"),
    successes: total("successes"),
    skips: total("skips"),
    reverts: Object.fromEntries(errors),
    callers: Object.fromEntries(outcomes.flatMap(([name, counted]) => (name ? [[name, { ...counted }]] : []))),
    ...(traits.guards && { guards: traits.guards.map((name, guard) => ({ name, reached: guards[guard] ?? 0 })) }),
    ...(traits.mustRevert && { mustRevert: true }),
    ...(traits.shouldChange && total("successes") > 0 && changed + failed === 0 && { changesNothing: true }),
    action,
    traits,
    failed,
    caught,
  };
}

function isDead({ traits, mustRevert, calls, successes, skips, failed }: HandlerRow): boolean {
  return calls > 0 && (mustRevert ? skips === calls : !traits.mayStayDead && successes + failed === 0);
}

function whyDead(row: HandlerRow): string {
  const { stoppedAt } = row;
  return stoppedAt ? `${usualEnd(row)}, at ${stoppedAt.path}:${stoppedAt.line}` : usualEnd(row);
}

function usualEnd({ calls, skips, reverts }: HandlerRow): string {
  const named = Object.entries(reverts);
  const ends: [string, number][] = [
    ...(named.length > 0 ? named : [["reverted", calls - skips] as [string, number]]),
    ["skipped", skips],
  ];
  const [reason, count] = ends.sort(byCount)[0];
  if (calls === 1) return `${reason} (its one call)`;
  const share = count === calls ? "all" : `${grouped(count)} of`;
  return `${reason} (${share} ${grouped(calls)} calls)`;
}

function whyVacuous(target: string, rows: readonly HandlerRow[]): string {
  const called = rows.filter(({ calls }) => calls > 0).sort((a, b) => b.calls - a.calls);
  if (called.length === 0) return `${target} tested nothing: no call was made.`;
  const causes = called.slice(0, MAX_CAUSES).map((row) => `\n  ${row.name}: ${whyDead(row)}`);
  return `Every call reverted or was skipped, so nothing was tested.${causes.join("")}`;
}

function countedWarnings({ cheatcodes = {}, warnings = {} }: Counts): Warning[] {
  const unknown = Object.entries(cheatcodes)
    .sort(byCount)
    .map(([name, count]): Warning => {
      const message = `The cheatcode ${name} is not available, so it reverted ${times(count)}.`;
      return { code: "unknown-cheatcode", message };
    });
  const others = Object.entries(warnings).flatMap(([code, messages]) =>
    Object.keys(messages).map((message) => ({ code: code as WarningCode, message })),
  );
  return [...unknown, ...others.sort((a, b) => byText(a.message, b.message))];
}

function handlerWarnings(rows: readonly HandlerRow[]): Warning[] {
  const warnings: Warning[] = [];
  const warn = (code: WarningCode, message: string): void => void warnings.push({ code, message });
  const dead = rows.filter(isDead);
  if (dead.length > MAX_DEAD_WARNINGS) {
    warn("never-succeeded", `${dead.length} handlers never succeeded: ${dead.map(({ name }) => name).join(", ")}.`);
  } else {
    for (const row of dead) {
      const fate = row.mustRevert ? "was skipped every time" : `never succeeded: ${whyDead(row)}`;
      warn("never-succeeded", `${row.name} ${fate}.`);
    }
  }
  for (const { name, calls, skips, caught, guards = [] } of rows) {
    const unreached = guards.flatMap((guard, index) => {
      if (guard.reached > 0 || calls === skips) return [];
      return guard.name === "*" ? `any error (guard ${index + 1})` : guard.name;
    });
    if (unreached.length > 0) warn("unreached-guard", `${name} never reached its guard for ${unreached.join(", ")}.`);
    if (caught === 0) continue;
    warn(
      "caught-assertion",
      `An assertion failed inside ${name} ${times(caught)} and was caught, so it is no finding.`,
    );
  }
  const idle = rows.filter(({ changesNothing }) => changesNothing).map(({ name }) => name);
  warnings.push(...warnOf("changes-nothing", "These handlers succeeded, but never changed any state", idle));
  const uncalled = rows.filter(({ calls }) => calls === 0).map(({ name }) => name);
  return [...warnings, ...warnOf("never-called", "Never called", uncalled.length < rows.length ? uncalled : [])];
}
