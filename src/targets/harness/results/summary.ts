/** What a harness adds to the shared summary: the names of its handlers, and warnings about its rules. */

import type { Remarks } from "../../runtime/oracle.ts";
import { HandlerStats, type Property } from "../../runtime/stats.ts";
import { type HandlerRow, times } from "../../runtime/summary.ts";
import type { Warning } from "../../runtime/warnings.ts";
import type { HarnessHandler } from "../calls/handlers.ts";
import { mayOnlyCheck } from "../failures/verdicts.ts";
import type { OpenHarness } from "../open-harness.ts";
import { nothingToCall, setUpWarnings } from "./set-up-warnings.ts";

/** As short as it can be while it means one function. */
function shortName(handler: HarnessHandler, all: readonly HarnessHandler[]): string {
  const namesakes = all.filter(({ name }) => name === handler.name);
  const overloads = namesakes.filter(({ artifact }) => artifact === handler.artifact);
  const name = overloads.length > 1 ? handler.signature : handler.name;
  return namesakes.length > overloads.length ? handler.key.slice(0, -handler.signature.length) + name : name;
}

/** One for each action. The bundle and the wait have no handler. */
export function statsOf({ actions, handlers, chain, plan }: OpenHarness): HandlerStats[] {
  // A contract that may never be created does not lengthen the names of those that exist.
  const ofSetUp = handlers.filter(({ fromSetUp }) => fromSetUp);
  return actions.map(({ key }, action) => {
    const handler = handlers[action] as HarnessHandler | undefined;
    if (!handler) return new HandlerStats({ name: key, idle: true, mayStayDead: true });
    const { idle, kind, fromSetUp } = handler;
    const name = shortName(handler, fromSetUp ? ofSetUp : handlers);
    const isFunction = kind === "function";
    const shouldChange = isFunction && !plan.tests && !idle && !handler.view && !mayOnlyCheck(chain.build, handler);
    return new HandlerStats({ name, idle, shouldChange, mayStayDead: !isFunction, onlyIfCalled: !fromSetUp });
  });
}

function ignoredAssertions({ plan: { rules }, handlers }: OpenHarness, rows: readonly HandlerRow[]): Warning[] {
  return rows.flatMap(({ name, action, reverts }) => {
    const panics = Object.entries(reverts).find(([reason]) => reason.startsWith("Panic(0x01)"));
    if (!panics || rules.failOnRevert || (rules.assertions && !handlers[action]?.exempt)) return [];
    const message = `${name} failed an assertion ${times(panics[1])}, which is no finding under the config's rules.`;
    return { code: "ignored-assertion", message };
  });
}

/** A harness whose only oracles are transaction assertions has tested nothing unless one of them ran. */
function noAssertionRan(
  harness: OpenHarness,
  rows: readonly HandlerRow[],
  checksOf: (property: Property) => number,
): string {
  const asserted = harness.assertions?.properties ?? [];
  const areAlone = asserted.length > 0 && harness.checker.all.length === 0 && !rows.some(({ failed }) => failed > 0);
  if (!areAlone || asserted.some((property) => checksOf(property) > 0)) return "";
  return `No assertion was ever triggered: ${[...new Set(asserted.map(({ name }) => name))].join(", ")}.`;
}

export function remarksOf(
  harness: OpenHarness,
  rows: readonly HandlerRow[],
  checksOf: (property: Property) => number,
): Remarks {
  return {
    warnings: [...setUpWarnings(harness), ...ignoredAssertions(harness, rows)],
    vacuous:
      harness.handlers.length === 0 ? nothingToCall(harness.deployment) : noAssertionRan(harness, rows, checksOf),
  };
}
