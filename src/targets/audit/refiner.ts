/** Replays an audit's failures so that they can be refined, and reports each flaw once. */

import type { Call, Failure } from "../../search/target.ts";
import type { ChainTarget } from "../runtime/chain-target.ts";
import type { ReportedFailure } from "../runtime/failures.ts";
import type { Refined } from "../subject.ts";
import type { Judgement } from "./oracles/check.ts";
import type { Event } from "./play/history.ts";
import type { Stage } from "./play/stage.ts";
import type { World } from "./play/world.ts";
import { type RefinedOutcome, type Replays, refine } from "./refine.ts";
import type { CallStore } from "./stored-calls.ts";

/**
 * Whether a later failure only says an earlier one again, because it calls all the functions that the earlier one needs.
 * After a takeover anything is possible, and what the outsider gains some user must lose. A lead explains nothing.
 */
function isSameFlaw(
  earlier: ReportedFailure,
  needs: readonly string[],
  later: ReportedFailure,
  calls: readonly string[],
): boolean {
  const isCause =
    earlier.check === "takeover" ||
    (earlier.check === "profit" && later.check !== "takeover" && later.check !== "standard");
  const covers = earlier.check === later.check || isCause || later.isLead === true;
  return !earlier.isLead && covers && needs.length > 0 && needs.every((key) => calls.includes(key));
}

export class Refiner {
  readonly #target: ChainTarget;
  readonly #stage: Stage;
  readonly #judgement: Judgement;
  readonly #store: CallStore;
  readonly #reported: { refined: Refined; causes: string[] }[] = [];

  constructor(target: ChainTarget, stage: Stage, judgement: Judgement, store: CallStore) {
    this.#target = target;
    this.#stage = stage;
    this.#judgement = judgement;
    this.#store = store;
  }

  /** A failure that only says an earlier one again gives that earlier one. */
  refine(shrunk: readonly Call[], failure: Failure): Refined | undefined {
    const replays: Replays = {
      actions: this.#target.actions,
      outcomeOf: (calls, isWanted, lastCheck) => this.#outcomeOf(calls, isWanted, lastCheck),
      callsOf: (events) => this.#callsOf(events),
      functionsOf: (events, moves) => moves.flatMap((move) => this.#worldOf(events).functionOf(move)?.key ?? []),
    };
    const found = refine(replays, shrunk, failure);
    if (!found) return undefined;
    const { causes = [], ...refined } = found;
    const earlier = this.#reported.find((one) => isSameFlaw(one.refined.failure, one.causes, refined.failure, causes));
    if (!earlier) this.#reported.push({ refined, causes });
    return earlier?.refined ?? refined;
  }

  #outcomeOf(
    calls: readonly Call[],
    isWanted: (failure: ReportedFailure) => boolean,
    lastCheck?: string,
  ): RefinedOutcome | undefined {
    const target = this.#target;
    this.#judgement.lastCheck = lastCheck;
    target.reset();
    target.beginBatch([]);
    let failure: ReportedFailure | undefined;
    for (const call of calls) failure = target.run(call, false).failures.find(isWanted);
    const { failedMove, history } = this.#stage;
    const last: Event[] = failure && failedMove ? [{ kind: "move", move: failedMove.move }] : [];
    failure ??= target.check("end").failures.find(isWanted);
    this.#judgement.lastCheck = undefined;
    return failure && { failure, events: [...history.events, ...last], harm: this.#judgement.harms.get(failure.key) };
  }

  #worldOf([first]: readonly Event[]): World {
    return this.#stage.world(first?.kind === "start" ? first.world : 0);
  }

  #callsOf(events: readonly Event[]): Call[] {
    const world = this.#worldOf(events);
    return events
      .flatMap((event) => this.#store.storeEvent(world, event) ?? [])
      .map((call) => this.#store.restore(call));
  }
}
