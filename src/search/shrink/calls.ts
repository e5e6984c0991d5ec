/** The passes that remove calls. */

import { clamp, rangeOf } from "../codec.ts";
import { Step } from "../sequence.ts";
import type { Action } from "../target.ts";
import { isDelay } from "../values/shape.ts";
import { placesOf, withValue } from "../variables.ts";
import type { Candidates, ShrinkState } from "./pass.ts";

/** Passes that try every pair of calls wait until the sequence is this short. */
const SHORT = 24;
const VERY_SHORT = 8;

export function* dropRuns(progress: ShrinkState): Candidates {
  for (let size = progress.steps.length; size > 0; size = size > 4 ? size >> 1 : size - 1) {
    // From the end, as those candidates share the most with what has run.
    for (let end = progress.steps.length; end >= size; ) {
      const start = end - size;
      const dropped = yield* drop(progress, (index) => index >= start && index < end);
      end = Math.min(progress.steps.length, end - (dropped || size > 4 ? size : 1));
    }
  }
}

/** A bundle says that its calls must share a transaction, so it stays only where that is true. */
export function* splitBundles(progress: ShrinkState): Candidates {
  for (let index = progress.steps.length - 1; index >= 0; index = Math.min(index, progress.steps.length) - 1) {
    const members = progress.split?.(progress.steps[index])?.map((call) => Step.from(progress.actions, call));
    if (members) yield progress.steps.toSpliced(index, 1, ...members);
  }
}

/** Calls that undo each other can only go together: a pair, or a whole detour. */
export function* dropAnyTwo(progress: ShrinkState): Candidates {
  for (let last = Math.min(progress.steps.length, 2 * SHORT) - 1; last >= 2; last--) {
    for (let first = 0; first < last - 1 && last < progress.steps.length; first++) {
      if (last - first >= 4 && (yield* drop(progress, (index) => index >= first && index <= last))) break;
      if (progress.steps.length <= SHORT && (yield* drop(progress, (index) => index === first || index === last)))
        break;
    }
  }
}

/** Drops a call and makes up for it in the others: one takes over its amounts or its recipient, or ids move down by one. */
export function* foldCalls(progress: ShrinkState): Candidates {
  if (progress.steps.length > 2 * SHORT) return;
  for (let index = progress.steps.length - 1; index >= 0; index = Math.min(index, progress.steps.length) - 1) {
    for (const steps of compensations(progress.actions, progress.steps, index)) {
      if (yield without(progress.actions, steps, (other) => other === index, true)) break;
    }
  }
}

function* compensations(actions: readonly Action[], steps: readonly Step[], dropped: number): Generator<Step[]> {
  const { action } = steps[dropped];
  const { params } = actions[action];
  const amounts = steps[dropped].values(actions);
  const twins = [...steps.keys()].filter((index) => index !== dropped && steps[index].action === action);
  for (const twin of twins.sort((a, b) => Math.abs(a - dropped) - Math.abs(b - dropped)).slice(0, 3)) {
    const values = steps[twin].values(actions);
    for (const [index, param] of params.entries()) {
      if ((param.kind !== "uint" && param.kind !== "int") || isDelay(param)) continue;
      const [min, max] = rangeOf(param);
      const sum = (values[index] as bigint) + (amounts[index] as bigint);
      const total = clamp(sum, min, max);
      if (total !== values[index]) yield steps.with(twin, Step.of(actions, action, values.with(index, total)));
    }
  }
  // What the dropped call passed on to an account, an earlier call can give to that account itself.
  for (const [index, { kind, name, role }] of params.entries()) {
    if (role !== undefined || (kind !== "address" && kind !== "choice")) continue;
    for (let step = dropped - 1; step >= Math.max(0, dropped - VERY_SHORT); step--) {
      for (const [place, value] of placesOf(actions, steps, step)) {
        const { param } = place;
        const alike = param.kind === kind && !param.role && (kind === "address" || param.name === name);
        if (!alike || value === amounts[index] || (amounts[index] as bigint) > rangeOf(param)[1]) continue;
        yield withValue(actions, steps, place, amounts[index]);
      }
    }
  }
  const lowered = (step: Step, name: string): Step => {
    const values = step.values(actions);
    const index = actions[step.action].params.findIndex((param) => param.name === name);
    const id = values[index];
    if (typeof id !== "bigint" || id <= rangeOf(actions[step.action].params[index])[0]) return step;
    return Step.of(actions, step.action, values.with(index, id - 1n));
  };
  const ids = steps.slice(dropped + 1).flatMap((step) =>
    actions[step.action].params.filter((param, index) => {
      const id = step.values(actions)[index];
      const mayCount = param.role === "instance" || (param.role === undefined && param.kind === "uint");
      return mayCount && (id as bigint) > 0n && (id as bigint) < 1000n;
    }),
  );
  for (const name of new Set(ids.map((param) => param.name))) {
    yield steps.map((step, index) => (index > dropped ? lowered(step, name) : step));
  }
}

/** Drops a call, and hands the later calls of one sender over to another. */
export function* dropAndRecast(progress: ShrinkState): Candidates {
  for (let index = progress.steps.length - 2; index >= 0 && progress.steps.length <= VERY_SHORT; index--) {
    for (const steps of recastings(progress.actions, progress.steps, index + 1)) {
      if (yield without(progress.actions, steps, (other) => other === index, true)) return;
    }
  }
}

function* recastings(actions: readonly Action[], steps: readonly Step[], from: number): Generator<Step[]> {
  const places = [...steps.keys()].flatMap((step) => placesOf(actions, steps, step));
  const senders = places.filter(([{ param }]) => param.role === "sender");
  const addresses = places.filter(([{ param }]) => param.kind === "address");
  const usedSenders = new Set(senders.map(([, sender]) => sender));
  for (const old of usedSenders) {
    const recast = senders.filter(([{ step }, sender]) => step >= from && sender === old);
    for (const other of usedSenders) {
      if (
        other === old ||
        recast.length === 0 ||
        !recast.every(([{ param }]) => (other as bigint) <= rangeOf(param)[1])
      )
        continue;
      const handedOver = recast.reduce((all, [place]) => withValue(actions, all, place, other), steps);
      yield [...handedOver];
      // The new sender may have been that call's counterparty, which must then be someone else.
      for (const [place, address] of addresses.filter(([{ step }]) => recast.some(([own]) => own.step === step))) {
        for (const known of place.param.suggestions?.slice(0, 4) ?? []) {
          if (known !== address) yield withValue(actions, handedOver, place, known);
        }
      }
    }
  }
}

type DelayRule = (seconds: bigint, blocks: bigint) => [seconds: bigint, blocks: bigint];

/** Some configs let no second pass without a block, or no block without a second. Adding up must count those. */
const DELAY_RULES: readonly DelayRule[] = [
  (seconds, blocks) => [seconds || 1n, blocks || 1n],
  (seconds, blocks) => [seconds || 1n, clamp(blocks, 1n, seconds || 1n)],
];

/** The steps with the delays that the rule would really pass, in those that go and in the one after them. */
function withRealDelays({ actions, steps }: ShrinkState, goes: (index: number) => boolean, rule: DelayRule): Step[] {
  return steps.map((step, index) => {
    const { params } = actions[step.action];
    const [secondsAt, blocksAt] = ["seconds", "blocks"].map((role) => params.findIndex((param) => param.role === role));
    if (secondsAt < 0 || blocksAt < 0 || !(goes(index) || goes(index - 1))) return step;
    const values = step.values(actions) as bigint[];
    if (values[secondsAt] + values[blocksAt] === 0n) return step;
    const [seconds, blocks] = rule(values[secondsAt], values[blocksAt]);
    return Step.of(actions, step.action, values.with(secondsAt, seconds).with(blocksAt, blocks));
  });
}

/** Tries without those calls, and then with the time that they took passing before the next call. */
function* drop(progress: ShrinkState, goes: (index: number) => boolean): Candidates<boolean> {
  const bare = without(progress.actions, progress.steps, goes, false);
  if (yield bare) return true;
  const delayed = without(progress.actions, progress.steps, goes, true);
  if (delayed.every((step, index) => step === bare[index])) return false;
  if (yield delayed) return true;
  for (const rule of DELAY_RULES) {
    const steps = without(progress.actions, withRealDelays(progress, goes, rule), goes, true);
    if (steps.some((step, index) => !step.equals(delayed[index])) && (yield steps)) return true;
  }
  return false;
}

/** Delays that are kept may add up to more than one call is ever given at random. */
function without(
  actions: readonly Action[],
  steps: readonly Step[],
  goes: (index: number) => boolean,
  keepsDelays: boolean,
): Step[] {
  if (!keepsDelays) return steps.filter((_, index) => !goes(index));
  const owed = new Map<string | undefined, bigint>();
  return steps.flatMap((step, index) => {
    if (!goes(index) && owed.size === 0) return step;
    const values = [...step.values(actions)];
    let changed = false;
    for (const [at, param] of actions[step.action].params.entries()) {
      if (!isDelay(param)) continue;
      const total = (values[at] as bigint) + (owed.get(param.role) ?? 0n);
      changed ||= total !== values[at];
      values[at] = total;
      if (goes(index) && total > 0n) owed.set(param.role, total);
      else owed.delete(param.role);
    }
    if (goes(index)) return [];
    return changed ? Step.of(actions, step.action, values) : step;
  });
}
