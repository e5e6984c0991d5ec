/** Chooses the numbers of a sequence that the solver may change. */

import type { Explorer } from "../explorer.ts";
import type { Step } from "../sequence.ts";
import type { ComparisonReading } from "../solver/reading.ts";
import { SOLVE } from "../tuning.ts";
import { isDelay } from "../values/shape.ts";
import { readVariable, type SearchVariable, variablesOf } from "../variables.ts";

const MAX_VARIABLES = 40;
const MAX_BYTES = 100;
const FURTHEST_BACK = 32;

/** The numbers of the last call. If it has very many, they are those that equal an operand and a sample of the rest. */
export function lastVariables(
  { target, random, session }: Explorer,
  steps: readonly Step[],
  reading?: ComparisonReading,
): SearchVariable[] {
  const spareCalls = target.sequenceLength - (session.origin?.span ?? 0) - steps.length;
  const longWait = (variable: SearchVariable): SearchVariable => ({
    ...variable,
    max: variable.max * BigInt(1 + spareCalls),
  });
  const variables = variablesOf(target.actions, steps, steps.length - 1).map((variable) =>
    isDelay(variable.param) && spareCalls > 0 && random.chance(SOLVE.longWaitChance) ? longWait(variable) : variable,
  );
  const matches = (variable: SearchVariable): boolean => {
    const x = readVariable(target.actions, steps, variable);
    return x === reading?.a || x === reading?.b;
  };
  const wide = random.shuffle(variables.filter(({ width }) => width !== 1));
  const chosen = new Set([...wide.filter(matches).slice(0, MAX_VARIABLES / 2), ...wide]);
  const bytes = variables.filter(({ width }) => width === 1);
  const first = random.index(Math.max(0, bytes.length - MAX_BYTES) + 1);
  return [...[...chosen].slice(0, MAX_VARIABLES), ...bytes.slice(first, first + MAX_BYTES)];
}

/** Arguments of earlier calls that equal an operand, as they may have been stored; and others if asked. */
export function earlierVariables(
  explorer: Explorer,
  steps: readonly Step[],
  { a, b }: ComparisonReading,
  any: boolean,
): SearchVariable[] {
  const { target, random } = explorer;
  const matching: SearchVariable[] = [];
  const others: SearchVariable[] = [];
  for (let step = steps.length - 2; step >= Math.max(0, steps.length - FURTHEST_BACK); step--) {
    for (const variable of variablesOf(target.actions, steps, step)) {
      const x = readVariable(target.actions, steps, variable) as bigint;
      if ((x === a || x === b) && (x > 16n || x < 0n)) matching.push(variable);
      else if (any && variable.width !== 1) others.push(variable);
    }
  }
  const chosen = [...matching.slice(0, 4), ...random.shuffle(others).slice(0, 16)];
  return chosen.sort((one, other) => other.step - one.step);
}
