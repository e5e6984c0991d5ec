/** The strategies that make most of the calls: random sequences from set-up or from a kept state, and splices. */

import type { CorpusEntry } from "../batch.ts";
import type { Explorer } from "../explorer.ts";
import { NO_CALLS, type Packed, Step, unpackInto } from "../sequence.ts";
import { Verdict } from "../target.ts";
import { WALK } from "../tuning.ts";
import { examine } from "./examine.ts";

export function walk(explorer: Explorer): void {
  const { target, random } = explorer;
  explorer.start(undefined);
  const whole = target.sequenceLength === 1 || random.index(4) > 0;
  takeSteps(explorer, whole ? target.sequenceLength : 1 + random.index(target.sequenceLength));
}

/** Makes one call of the action from the state after set-up. */
export function callOnce(explorer: Explorer, action: number): void {
  explorer.start(undefined);
  const step = explorer.session.nextScratch();
  explorer.writeCall(action, step);
  explorer.session.run(step, false);
}

export function extend(explorer: Explorer): void {
  const { session, random } = explorer;
  const entry = explorer.drawEntry();
  if (entry === undefined) return;
  explorer.start(entry);
  if (random.index(2) === 0) {
    takeSteps(explorer, session.room);
    return;
  }
  for (let left = Math.min(WALK.shortTryCalls, explorer.target.sequenceLength); left > 0; ) {
    session.start(entry);
    const length = Math.min(left, session.room, 1 + random.index(1 + random.index(WALK.maxShortTry)));
    takeSteps(explorer, length);
    left -= length;
  }
}

/** Calls every action once in the entry's state. Among many actions, the one that checks that state may never be drawn. */
export function sweep(explorer: Explorer, entry: CorpusEntry): void {
  const { session, target } = explorer;
  explorer.start(entry);
  for (const action of target.available()) {
    session.start(entry);
    const step = session.nextScratch();
    explorer.writeCall(action, step);
    session.run(step, false);
  }
}

const original = new Step(0, NO_CALLS);

/** Replays a kept sequence with a few changes, from set-up or on top of another kept state. */
export function splice(explorer: Explorer): void {
  const { session, random, generator } = explorer;
  const donor = explorer.drawEntry();
  if (donor === undefined) return;
  explorer.start(random.index(2) === 0 ? explorer.drawEntry() : undefined);
  const calls: Packed = donor.calls;
  const skipped = session.origin === undefined ? 0 : Math.max(donor.length - session.room, random.index(donor.length));
  const rate = Math.min(0.5, (1 + random.index(4)) / (donor.length - skipped));
  let loggedCalls = 0;
  for (let from = 0, index = 0; from < calls.length && session.room > 0; index++) {
    from = unpackInto(calls, from, original);
    if (index < skipped) continue;
    const change = random.chance(rate) ? random.index(4) : -1;
    if (change === 0) continue;
    if (change === 1 && session.room > 1) takeSteps(explorer, 1);
    if (session.room === 0) break;
    const step = session.nextScratch();
    if (change >= 2) explorer.vary(original, step);
    else generator.vary(original, 0, step);
    const before = session.length;
    const result = session.run(step, loggedCalls-- > 0);
    if (result.featureCount > 0) loggedCalls = examine(explorer, step, before, result, loggedCalls);
  }
  takeSteps(explorer, Math.min(session.room, random.index(8)));
}

export function takeSteps(explorer: Explorer, count: number): void {
  const { session, random } = explorer;
  // Whole stretches are logged, so that a value returned by one call can be used by the next.
  let loggedCalls = random.chance(explorer.weights.loggingRate) ? count : 0;
  const harvests = loggedCalls > 0 && random.index(4) === 0;
  for (let left = count; left > 0 && session.room > 0; left--) {
    const action = explorer.drawAction();
    if (action < 0) return;
    const step = session.nextScratch();
    const before = session.length;
    explorer.writeCall(action, step);
    const result = session.run(step, loggedCalls-- > 0);
    if (harvests && result.verdict === Verdict.Success) session.harvest(false);
    if (result.featureCount > 0) loggedCalls = examine(explorer, step, before, result, loggedCalls);
  }
}
