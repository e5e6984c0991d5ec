/** The single values in a call that both versions take, and copies of the call with some of them changed. */

import type { Value } from "../../search/codec.ts";
import { Step } from "../../search/sequence.ts";
import type { Action } from "../../search/target.ts";
import { placesOf, type ValuePath, withValue } from "../../search/variables.ts";

export type Leaf = [place: ValuePath, value: Value];

export const DAY = 86_400n;

/** The arguments that have no members, without the sender, the delay and the call back. */
export function leavesOf(actions: readonly Action[], step: Step): Leaf[] {
  const callback = actions[step.action].params.length - 1;
  return placesOf(actions, [step], 0).filter(
    ([{ path, param }, value]) =>
      path[0] !== callback && !Array.isArray(value) && (param.role === undefined || param.role === "ether"),
  );
}

/** Equal for arguments that can take each other's values. Undefined for those that take no other's. */
export function kindOf([{ param }]: Leaf): string | undefined {
  if (param.role !== undefined) return undefined;
  if (param.kind === "uint") return `uint${param.bits}`;
  if (param.kind === "fixedBytes") return `bytes${param.size}`;
  return param.kind === "address" ? param.kind : undefined;
}

export function changed(actions: readonly Action[], step: Step, changes: readonly Leaf[]): Step {
  return changes.reduce((steps, [place, value]) => withValue(actions, steps, place, value), [step])[0];
}

export function delayed(actions: readonly Action[], step: Step, seconds: bigint = DAY): Step {
  const delay = placesOf(actions, [step], 0).find(([{ param }]) => param.role === "seconds");
  return delay ? changed(actions, step, [[delay[0], seconds]]) : step;
}

/** The sender is a call's first word. */
export function sentBy({ action, words, size }: Step, sender: number): Step {
  return new Step(action, words.with(0, sender), size);
}
