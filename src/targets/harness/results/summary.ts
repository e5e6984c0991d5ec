/** Turns a campaign's counters into what the user reads: outcomes, warnings, and whether anything was tested. */

import { grouped } from "../../../support/numbers.ts";
import type { HandlerSummary, PropertySummary, Summary } from "../../subject.ts";
import type { Handler } from "../calls/handlers.ts";
import type { World } from "../world.ts";
import { listOf, nothingToCall, setUpWarnings } from "./set-up-warnings.ts";
import { counterNames, OUTCOMES } from "./tally.ts";

const MAX_REASONS = 12;
/** With more, one warning names them all. The table of handlers has their errors. */
const MAX_DEAD_WARNINGS = 3;
const MAX_CAUSES = 10;

type Counters = Record<string, number>;

interface Row extends HandlerSummary {
  /** Undefined for the bundle. */
  handler: Handler | undefined;
  failed: number;
  caught: number;
}

const byCount = (a: [string, number], b: [string, number]): number => b[1] - a[1] || (a[0] < b[0] ? -1 : 1);
const times = (count: number): string => (count === 1 ? "once" : `${grouped(count)} times`);

/** The counters whose names begin with `prefix`, by the rest of their names, commonest first. */
function under(counters: Counters, prefix: string): [string, number][] {
  return Object.keys(counters)
    .filter((name) => name.startsWith(prefix))
    .map((name): [string, number] => [name.slice(prefix.length), counters[name]])
    .sort(byCount);
}

/** As short as it can be while it means one function. */
function shortName(handler: Handler, all: readonly Handler[]): string {
  const namesakes = all.filter(({ name }) => name === handler.name);
  const overloads = namesakes.filter(({ artifact }) => artifact === handler.artifact);
  const name = overloads.length > 1 ? handler.signature : handler.name;
  return namesakes.length > overloads.length ? handler.key.slice(0, -handler.signature.length) + name : name;
}

function rowsOf({ actions, handlers, executor, chain }: World, counters: Counters): Row[] {
  const rows = actions.map(({ key }, action): Row => {
    const handler = handlers[action] as Handler | undefined;
    const [failed, caught] = (["failed", "caught"] as const).map(
      (remark) => counters[counterNames.remark(action, remark)] ?? 0,
    );
    const row: Row = { name: key, calls: 0, successes: 0, skips: 0, reverts: {}, callers: {}, handler, failed, caught };
    for (const [sender, { address }] of executor.senders.entries()) {
      const [successes, reverts, skips] = OUTCOMES.map(
        (outcome) => counters[counterNames.outcome(action, sender, outcome)] ?? 0,
      );
      if (successes + reverts + skips === 0) continue;
      const name = chain.nameOf(address);
      row.callers[Object.hasOwn(row.callers, name) ? address : name] = { successes, reverts, skips };
      row.calls += successes + reverts + skips;
      row.successes += successes;
      row.skips += skips;
    }
    const reasons = row.calls > 0 ? under(counters, counterNames.reason(action, "")) : [];
    const others = reasons.slice(MAX_REASONS).reduce((sum, [, count]) => sum + count, 0);
    row.reverts = Object.fromEntries([
      ...reasons.slice(0, MAX_REASONS),
      ...(others > 0 ? [["other reasons", others]] : []),
    ]);
    return row;
  });
  // A contract that could have been created, but never was, has nothing to report.
  const listed = rows.filter(({ handler, calls }) => calls > 0 || !handler || handler.fromSetUp);
  const shown = listed.flatMap(({ handler }) => handler ?? []);
  return listed.map((row) => (row.handler ? { ...row, name: shortName(row.handler, shown) } : row));
}

function whyDead({ calls, skips, reverts }: Row): string {
  const [reason, count] = [...Object.entries(reverts), ["skipped", skips] as [string, number]].sort(byCount)[0];
  if (calls === 1) return `${reason} (its one call)`;
  const share = count === calls ? "all" : `${grouped(count)} of`;
  return `${reason} (${share} ${grouped(calls)} calls)`;
}

function handlerWarnings({ plan }: World, rows: readonly Row[]): string[] {
  const dead = rows.filter(
    (row) => row.handler?.kind === "function" && row.calls > 0 && row.successes + row.failed === 0,
  );
  const warnings =
    dead.length > MAX_DEAD_WARNINGS
      ? [`${dead.length} handlers never succeeded: ${dead.map(({ name }) => name).join(", ")}.`]
      : dead.map((row) => `${row.name} never succeeded: ${whyDead(row)}.`);
  for (const row of rows) {
    const { name, caught } = row;
    if (caught > 0)
      warnings.push(`An assertion failed inside ${name} ${times(caught)} and was caught, so it is no finding.`);
    const panics = Object.entries(row.reverts).find(([reason]) => reason.startsWith("Panic(0x01)"));
    if (panics && (!plan.rules.assertions || row.handler?.exempt) && !plan.rules.failOnRevert) {
      warnings.push(`${name} failed an assertion ${times(panics[1])}, which is no finding under the config's rules.`);
    }
  }
  const uncalled = rows.filter(({ calls, handler }) => calls === 0 && handler).map(({ name }) => name);
  if (uncalled.length > 0 && uncalled.length < rows.length) warnings.push(`Never called: ${listOf(uncalled)}.`);
  return warnings;
}

/** Calls that merely read cannot stand for a run that tested something. */
function whyVacuous(target: string, rows: readonly Row[]): string | undefined {
  const acting = rows.filter(({ handler }) => handler && !handler.idle);
  const judged = acting.length > 0 ? acting : rows;
  if (judged.some(({ successes }) => successes > 0) || rows.some(({ failed }) => failed > 0)) return undefined;
  const called = judged.filter(({ calls }) => calls > 0).sort((a, b) => b.calls - a.calls);
  if (called.length === 0) return `${target} tested nothing: no call was made.`;
  const causes = called.slice(0, MAX_CAUSES).map((row) => `\n  ${row.name}: ${whyDead(row)}`);
  return `Every call reverted or was skipped, so nothing was tested.${causes.join("")}`;
}

export function summarize(world: World, counters: Counters): Summary {
  const { plan, checker, monitor } = world;
  const rows = rowsOf(world, counters);
  const checksOf = (key: string): number => counters[counterNames.check(key)] ?? 0;
  const properties: PropertySummary[] = plan.tests
    ? rows.map(({ name, handler, calls, skips }) => ({ name: handler?.name ?? name, checks: calls - skips }))
    : checker.all
        .filter(({ role }) => role !== "objective")
        .map(({ name, description, key }) => ({
          name,
          ...(description ? { description } : {}),
          checks: checksOf(key),
        }));
  const asserted = monitor?.summarize(counters);

  const warnings = [
    ...under(counters, counterNames.cheatcode("")).map(
      ([name, count]) => `The cheatcode ${name} is not available, so it reverted ${times(count)}.`,
    ),
    ...setUpWarnings(world),
    ...handlerWarnings(world, rows),
    ...checker.demanding.map(
      ({ name, key }) =>
        `${name} fails right after setUp, so it asks that a run has done enough, and failing it is no finding. ` +
        `It passed ${times(checksOf(key))}.`,
    ),
    ...(asserted?.warnings ?? []),
  ];
  const unmet = checker.demanding.find(({ key }) => checksOf(key) === 0);
  const onlyAssertions = checker.all.length === 0 && !rows.some(({ failed }) => failed > 0);
  const vacuous =
    (world.handlers.length === 0 ? nothingToCall(world.deployment) : whyVacuous(plan.name, rows)) ??
    (unmet && `${unmet.name} never passed, from set-up on: ${unmet.failures[0]?.message ?? "it reverts"}.`) ??
    (onlyAssertions ? asserted?.vacuous : undefined);
  return {
    handlers: rows.map(({ handler: _handler, failed: _failed, caught: _caught, ...summary }) => summary),
    properties: [...properties, ...(asserted?.properties ?? [])],
    warnings,
    ...(vacuous ? { vacuous } : {}),
  };
}
