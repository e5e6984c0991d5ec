/** States a spec's broken check for an exported test. */

import { fromHex } from "../../../chain/index.ts";
import { binary, type Expression, type StatedCheck, type Statement } from "../../runtime/script.ts";
import type { SpecEvidence } from "../core/property-checker.ts";
import type { ErrorsAndEvents } from "./errors-and-events.ts";
import type { Reading } from "./readings.ts";
import type { StrayChange } from "./write-set.ts";

const FAILED_ASSERT = 1;
const NO_EVIDENCE = "the check depends on the spec's model, results or events, or no longer fails. Use cupel replay.";
const OTHER_VALUES =
  "the check is written in TypeScript, and these are not values that it is known for. Use cupel replay.";

/** `evidence` is missing if the calls no longer break the check. */
export function stateEvidence(evidence: SpecEvidence | undefined, errorsAndEvents: ErrorsAndEvents): StatedCheck {
  const unstated: StatedCheck = { after: [{ kind: "skip", reason: NO_EVIDENCE }] };
  switch (evidence?.kind) {
    case undefined:
      return unstated;
    case "assert":
      return { must: { kind: "notAssert", panics: [FAILED_ASSERT] } };
    case "outcome": {
      if (evidence.error === undefined) return { must: { kind: "succeed" } };
      const { data, isWhole } = errorsAndEvents.revertData(evidence.error, evidence.args ?? []);
      return { must: { kind: "revert", data: data === "0x" ? undefined : fromHex(data), isWhole } };
    }
    case "change": {
      const { address, slot, mask } = evidence.change as StrayChange;
      const value: Expression =
        slot === undefined ? { kind: "ether", account: address } : { kind: "slot", address, slot, mask };
      return {
        before: [{ kind: "let", name: "untouched", value }],
        after: [{ kind: "require", condition: binary(value, "==", { kind: "variable", name: "untouched" }) }],
      };
    }
    case "reads":
      return ofReadings(evidence.reads as Reading[], evidence.passingReads as Reading[] | undefined) ?? unstated;
  }
}

/**
 * A check is a function of what it reads. So the test fails on the values that the check failed on, passes on values that
 * it was seen to hold for, and is skipped on any others.
 */
function ofReadings(failing: readonly Reading[], passing: readonly Reading[] | undefined): StatedCheck | undefined {
  if (failing.length === 0 || failing.some(({ kind }) => kind === "other")) return undefined;
  const known = passing?.some(({ kind }) => kind === "other") ? undefined : passing;
  const isIn = (others: readonly Reading[]) => (reading: Reading) => others.some(({ text }) => text === reading.text);
  const all = [...failing, ...(known ?? [])];
  const before = conjunction(all.filter(({ earlier }) => earlier));
  const late = (readings: readonly Reading[]): Reading[] => readings.filter(({ earlier }) => !earlier);
  const asBefore: Expression[] = before ? [{ kind: "variable", name: "startsTheSame" }] : [];
  const remember: Statement[] = before ? [{ kind: "let", name: "startsTheSame", value: before, isBoolean: true }] : [];

  const good = known && conjunction(late(known).filter((reading) => !isIn(failing)(reading)));
  const bad = known && conjunction(late(failing).filter((reading) => !isIn(known)(reading)));
  if (!known || !good || !bad) {
    const same = and([...asBefore, ...[conjunction(late(failing)) ?? []].flat()]) as Expression;
    const after: Statement[] = [
      { kind: "require", condition: { kind: "not", operand: same } },
      { kind: "skip", reason: OTHER_VALUES },
    ];
    return { before: remember, after };
  }
  const common = conjunction(late(failing).filter(isIn(known)));
  const isKnown = and([...asBefore, ...(common ? [common] : []), binary(good, "||", bad)]) as Expression;
  const after: Statement[] = [
    { kind: "skip", reason: OTHER_VALUES, unless: isKnown },
    { kind: "require", condition: good },
  ];
  return { before: remember, after };
}

function and(conditions: readonly Expression[]): Expression | undefined {
  return conditions.length === 0 ? undefined : conditions.reduce((left, right) => binary(left, "&&", right));
}

function conjunction(readings: readonly Reading[]): Expression | undefined {
  return and([...new Map(readings.map((reading) => [reading.text, reading])).values()].map(conditionOf));
}

function conditionOf(reading: Reading): Expression {
  if (reading.kind === "ether") {
    return binary({ kind: "ether", account: reading.address }, "==", { kind: "number", value: reading.wei });
  }
  if (reading.kind === "slot") {
    const { address, slot, word } = reading;
    return binary({ kind: "slot", address, slot }, "==", { kind: "number", value: word });
  }
  const { from, to, data, succeeded, output } = reading as Reading & { kind: "view" };
  return { kind: "answers", from, to, data: fromHex(data), succeeded, output: fromHex(output) };
}
