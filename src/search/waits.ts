/**
 * A step may wait longer than the most that one call is given, to reach an exact time. It then stands for the idle calls
 * that would have passed that time, and takes their room, so no sequence spans more than its depth allows.
 */

import { isZeroWord, LIMBS } from "../support/words.ts";
import { Step } from "./sequence.ts";
import type { Action, Param } from "./target.ts";
import { isDelay } from "./values/shape.ts";

interface Delay {
  /** Its index among the parameters, and its place in the words; -1 if it follows a parameter of no fixed size. */
  index: number;
  at: number;
  max: number;
}

const COMPOUND: readonly Param["kind"][] = ["bytes", "string", "array", "tuple", "union"];

export class Waits {
  private readonly actions: readonly Action[];
  private readonly delays: readonly (readonly Delay[])[];

  constructor(actions: readonly Action[]) {
    this.actions = actions;
    this.delays = actions.map(({ params }) =>
      params.flatMap((param, index) => {
        if (param.kind !== "uint" || !isDelay(param)) return [];
        const at = params.slice(0, index).some(({ kind }) => COMPOUND.includes(kind)) ? -1 : index * LIMBS;
        return { index, at, max: Number(param.max ?? Number.POSITIVE_INFINITY) };
      }),
    );
  }

  passesTime({ action, words }: Step): boolean {
    for (const { at } of this.delays[action]) if (at < 0 || !isZeroWord(words, at)) return true;
    return false;
  }

  /** How many idle calls the step stands for, besides itself. */
  idleCallsIn({ action, words }: Step): number {
    const delays = this.delays[action];
    let most = 0;
    for (let index = 0; index < delays.length; index++) {
      const { at, max } = delays[index];
      const delay = at < 0 ? 0 : words[at] + words[at + 1] * 2 ** 32;
      if (delay > max) most = Math.max(most, Math.ceil(delay / max) - 1);
    }
    return most;
  }

  /** The step with no more delay than this many calls may have. */
  within(step: Step, calls: number): Step {
    const values = [...step.copy().values(this.actions)];
    for (const { index, max } of this.delays[step.action]) {
      if ((values[index] as bigint) > max * calls) values[index] = BigInt(max * calls);
    }
    return Step.of(this.actions, step.action, values);
  }
}
