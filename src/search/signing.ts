/** Runs a step whose arguments hold signatures, again and again until the target has made them valid for the state. */

import { Step } from "./sequence.ts";
import type { Call, Param, StepResult, Target } from "./target.ts";
import { STRUCTURE } from "./tuning.ts";

/** A signature needs `bytes`, or two words for r and s. */
export function mayHoldSignature(params: readonly Param[]): boolean {
  const roomIn = (param: Param): number => {
    if (param.kind === "array") return roomIn(param.element);
    if (param.kind === "tuple") return param.fields.reduce((sum, field) => sum + roomIn(field), 0);
    if (param.kind === "union") return Math.max(0, ...param.options.map(roomIn));
    return param.kind === "bytes" ? 2 : Number(param.kind === "fixedBytes" && param.size === 32);
  };
  return params.reduce((sum, param) => sum + roomIn(param), 0) >= 2;
}

/** Those of the steps' actions that check a signature in their arguments. It leaves the state as it is. */
export function signingActionsIn(target: Target, steps: readonly Step[]): Set<number> {
  const maySign = ({ action }: Step): boolean => mayHoldSignature(target.actions[action].params);
  const signing = new Set<number>();
  const mark = target.mark();
  for (const step of steps.slice(0, steps.findLastIndex(maySign) + 1)) {
    target.run(step, false);
    if (maySign(step) && target.sign?.()) signing.add(step.action);
  }
  target.rewind(mark);
  return signing;
}

/**
 * Runs calls from set-up, and returns them with their signatures made valid again, as an edit to the contracts may have
 * changed a digest. A later call with the same arguments gets the same new signature. Undefined if nothing changes.
 */
export function signedAgain(target: Target, calls: readonly Call[]): Step[] | undefined {
  const { actions } = target;
  const maySign = ({ action }: Call): boolean => mayHoldSignature(actions[action].params);
  if (!calls.some(maySign)) return undefined;
  const argumentsOf = (step: Step): string =>
    `${step.action} ${step.values(actions).filter((_, index) => !actions[step.action].params[index].role)}`;
  const replacements = new Map<string, Step>();
  target.reset();
  const steps = calls.map((call) => {
    const stored = Step.from(actions, call);
    const known = replacements.get(argumentsOf(stored))?.values(actions);
    const values = stored
      .values(actions)
      .map((value, index) => (known && !actions[call.action].params[index].role ? known[index] : value));
    const { step } = runSigned(target, Step.of(actions, call.action, values), (signed) => target.run(signed, false));
    if (!step.equals(stored)) replacements.set(argumentsOf(stored), step);
    return step;
  });
  return replacements.size > 0 ? steps : undefined;
}

/**
 * A digest shows only when the call runs, so a call is run before it is signed. Such a run is undone, and what it showed
 * is not kept, since it may have used a signature that its owner never gave in this sequence.
 */
export function runSigned(
  target: Target,
  step: Step,
  run: (step: Step) => StepResult,
): { step: Step; result: StepResult } {
  const mark = target.mark();
  for (let current = step, signatures = 0; ; signatures++) {
    const result = run(current);
    const signed = signatures < STRUCTURE.maxSignaturesPerCall ? target.sign?.() : undefined;
    if (typeof signed !== "object") return { step: current, result };
    if (result.featureCount > 0) target.forget(result.features.slice(0, result.featureCount));
    target.rewind(mark);
    current = new Step(signed.action, signed.words);
  }
}
