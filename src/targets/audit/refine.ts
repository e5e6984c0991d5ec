/** Turns a shrunk sequence into one that reads well: plain calls, no needless callback, and amounts that show the harm. */

import type { Action, Call, Failure } from "../../search/target.ts";
import type { ReportedFailure } from "../runtime/failures.ts";
import type { Refined } from "../subject.ts";
import { raiseAmounts } from "./amounts.ts";
import type { Harm } from "./oracles/check.ts";
import type { Event } from "./play/history.ts";
import type { Move } from "./play/moves.ts";
import { ACCOMPLICE, OUTSIDER } from "./play/outsider.ts";
import { withAddress } from "./play/templates.ts";

/** What a sequence came to. */
export interface RefinedOutcome {
  failure: ReportedFailure;
  /** What happened, with live values filled in and calls that changed nothing left out. */
  events: Event[];
  harm: Harm | undefined;
}

export interface Replays {
  actions: readonly Action[];
  /** Runs calls from set-up, and judges their end as far as `lastCheck`. */
  outcomeOf(
    calls: readonly Call[],
    isWanted: (failure: ReportedFailure) => boolean,
    lastCheck?: string,
  ): RefinedOutcome | undefined;
  callsOf(events: readonly Event[]): Call[];
  functionsOf(events: readonly Event[], moves: readonly Move[]): string[];
}

const MAX_CANDIDATES = 300;

function asEvent(move: Move): Event {
  return { kind: "move", move };
}

/** What could stand in one event's place, the simplest first. */
function* simplerThan(event: Event): Generator<Event[]> {
  if (event.kind === "start") {
    if (event.world > 0) yield [{ kind: "start", world: 0 }];
    return;
  }
  yield [];
  if (event.kind !== "move") return;
  const { callbacks = [], reply, ...plain } = event.move;
  if (callbacks.length > 0) {
    for (const moves of [callbacks, [plain], [plain, ...callbacks], [...callbacks, plain]]) yield moves.map(asEvent);
    for (const index of callbacks.keys()) yield [asEvent({ ...event.move, callbacks: callbacks.toSpliced(index, 1) })];
  }
  if (reply !== undefined) yield [asEvent({ ...event.move, reply: undefined })];
}

function withoutAccomplice(event: Event): Event {
  if (event.kind !== "move") return event;
  return asEvent({ ...event.move, from: OUTSIDER, data: withAddress(event.move.data, ACCOMPLICE, OUTSIDER) });
}

/** The result may blame another function than the search did, as when a callback turns out to be the whole flaw. */
export function refine(
  { actions, outcomeOf, callsOf, functionsOf }: Replays,
  shrunk: readonly Call[],
  { key }: Failure,
): (Refined & { causes?: string[] }) | undefined {
  // The search passes over a check that has often come to nothing, and a fresh look may find that one failing first.
  const found = outcomeOf(shrunk, (failure) => failure.key === key) ?? outcomeOf(shrunk, () => true);
  if (!found) return undefined;
  const { check } = found.failure;
  let { isLead } = found.failure;
  const isAlike = (failure: ReportedFailure): boolean =>
    check === undefined || check === "standard"
      ? failure.key === found.failure.key
      : failure.check === check && (isLead || !failure.isLead);
  const alikeOf = (calls: readonly Call[]): RefinedOutcome | undefined => outcomeOf(calls, isAlike, check);
  let best = alikeOf(callsOf(found.events));
  if (!best) return { calls: [...shrunk], failure: found.failure };

  let candidates = 0;
  const attempt = (events: readonly Event[]): boolean => {
    const outcome = candidates++ < MAX_CANDIDATES ? alikeOf(callsOf(events)) : undefined;
    best = outcome ?? best;
    // A needless call may be all that casts doubt on a lead, which is a finding without it.
    isLead &&= best?.failure.isLead;
    return outcome !== undefined;
  };
  attempt(best.events.map(withoutAccomplice));
  for (let index = best.events.length - 1; index >= 0; index--) {
    const { events } = best;
    for (const simpler of simplerThan(events[index])) {
      if (!attempt(events.toSpliced(index, 1, ...simpler))) continue;
      // What has become simpler may free the events after it.
      index = best.events.length;
      break;
    }
  }

  const sizeOf = (calls: readonly Call[]): bigint | undefined => {
    const outcome = alikeOf(calls);
    return outcome && (outcome.harm?.size ?? 0n);
  };
  const raised = alikeOf(raiseAmounts(actions, callsOf(best.events), sizeOf)) ?? best;
  best = alikeOf(callsOf([...raised.events, ...(raised.harm?.closingMoves ?? []).map(asEvent)])) ?? best;
  // The closing calls may be the whole attack.
  for (let index = best.events.length - 1; index > 0 && raised.harm?.closingMoves?.length; index--) {
    const shorter = alikeOf(callsOf(best.events.toSpliced(index, 1)));
    const keepsSize = (shorter?.harm?.size ?? 0n) >= (best.harm?.size ?? 0n) / 2n;
    if (shorter && keepsSize && !shorter.harm?.closingMoves?.length) best = shorter;
  }
  const { events, failure } = best;
  const moves = events.flatMap((event) => (event.kind === "move" ? [event.move, ...(event.move.callbacks ?? [])] : []));
  return {
    calls: callsOf(events),
    failure,
    causes: [...functionsOf(events, moves), ...(best.harm?.isDust ? ["rounding"] : [])],
  };
}
