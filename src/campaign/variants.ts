/** Shrinks a sequence that breaks a property by another handler than its finding does. */

import type { RawVariant } from "../search/batch.ts";
import { Step, unpack } from "../search/sequence.ts";
import { REJECTED, type ShrinkOptions, shrink } from "../search/shrink/shrinker.ts";
import type { Action, Target } from "../search/target.ts";
import { VARIANTS } from "../search/tuning.ts";
import { isDelay } from "../search/values/shape.ts";

type Limits = Pick<ShrinkOptions<true>, "maxCandidates" | "stopped" | "muted">;

/** Returns undefined if it is no new way. `known` are the finding's own calls and those of its variants so far. */
export async function shrinkVariant(
  target: Target,
  { key, calls }: RawVariant,
  known: readonly (readonly Step[])[],
  limits: Limits,
): Promise<readonly Step[] | undefined> {
  const original = unpack(calls);
  const { action } = original[original.length - 1];
  const isKnown = known.some((steps) => steps.length === 0 || steps[steps.length - 1].action === action);
  if (isKnown || known.length > VARIANTS.maxPerFinding) return undefined;

  const shrunk = async (steps: readonly Step[], maxCandidates: number): Promise<readonly Step[] | undefined> => {
    const last = steps[steps.length - 1].action;
    const result = await shrink(target, steps, {
      ...limits,
      maxCandidates,
      effort: VARIANTS.shrinkEffort,
      atEnd: false,
      evidenceIn: ({ failedKeys }, step) => (failedKeys?.includes(key) ? step?.action === last || REJECTED : undefined),
    });
    return result.evidence && result.steps;
  };
  // Once enough time has passed, any call at all seems to break the property. All such sequences are one way.
  const isByTime = async (steps: readonly Step[]): Promise<boolean> => {
    const earlier = withLastDelayEarlier(target.actions, steps);
    return earlier !== steps && (steps.length < 2 || (await shrunk(earlier, 0))?.length !== steps.length);
  };
  const repeatsTime = async (steps: readonly Step[]): Promise<boolean> => {
    if (!(await isByTime(steps))) return false;
    for (const other of known) if (await isByTime(other)) return true;
    return false;
  };
  // Most candidates are of that kind, and asking costs far less than shrinking.
  if (await repeatsTime(original)) return undefined;
  const steps = await shrunk(original, limits.maxCandidates);
  return steps && (await repeatsTime(steps)) ? undefined : steps;
}

/** The steps with the last one's delay moved to the step before it. They are the same array if it has none. */
function withLastDelayEarlier(actions: readonly Action[], steps: readonly Step[]): readonly Step[] {
  const delaysOf = (step: Step): [role: string | undefined, delay: bigint][] =>
    actions[step.action].params.flatMap((param, index) =>
      isDelay(param) ? [[param.role, step.values(actions)[index] as bigint]] : [],
    );
  const moved = new Map(delaysOf(steps[steps.length - 1]));
  if ([...moved.values()].every((delay) => delay === 0n)) return steps;
  return steps.map((step, at) => {
    if (at < steps.length - 2) return step;
    const values = step.values(actions).map((value, index) => {
      const delay = moved.get(actions[step.action].params[index].role);
      if (delay === undefined) return value;
      return at === steps.length - 1 ? 0n : (value as bigint) + delay;
    });
    return Step.of(actions, step.action, values);
  });
}
