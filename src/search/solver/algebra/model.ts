/**
 * Solves a goal behind many guards on the same few arguments, where repairing one guard at a time breaks another. It
 * guesses a formula for every operand on the way, solves those together, and corrects the guesses by each real run.
 */

import { LIMBS, wordFromLimbs } from "../../../support/words.ts";
import type { Step } from "../../sequence.ts";
import { COMPARISON_STRIDE, ComparisonKind, type Comparisons } from "../../target.ts";
import type { TrialRunner } from "../../trial-runner.ts";
import { ALGEBRA } from "../../tuning.ts";
import { readVariable, type SearchVariable, variablesOf, writeVariable } from "../../variables.ts";
import { type Constraint, read } from "../reading.ts";
import { LocalSearch, type Relation } from "./local-search.ts";
import { Operand } from "./terms.ts";

interface Guard {
  /** Its position in the log. */
  index: number;
  operator: Relation["operator"];
  a: Operand;
  b: Operand;
}

/** `steps` must be the last sequence run. Returns the sequence that meets the goal, which is then the last one run. */
export function solveByModel(
  trials: TrialRunner,
  steps: readonly Step[],
  goal: Constraint,
): readonly Step[] | undefined {
  const { target, random, session } = trials.explorer;
  const variables = variablesOf(target.actions, steps, steps.length - 1).filter(isWholeUnsigned);
  const position = read(trials.log, goal)?.index ?? Number.POSITIVE_INFINITY;
  if (variables.length < 2 || variables.length > ALGEBRA.maxVariables || position > ALGEBRA.maxLogLength)
    return undefined;
  const widths = variables.map(({ max }) => max.toString(2).length);
  const path = Array.from({ length: position + 1 }, (_, index) => trials.log.entries[index * COMPARISON_STRIDE]);
  const guards = guardsOf(trials.log, position);
  if (guards.at(-1)?.index !== position) return undefined;

  const start = variables.map((variable) => readVariable(target.actions, steps, variable) as bigint);
  const anyInputs = (): bigint[] => widths.map((bits) => random.wide(bits));
  let tried = steps;
  const meetsGoal = (inputs: readonly bigint[]): boolean => {
    const write = (all: readonly Step[], variable: SearchVariable, at: number): readonly Step[] =>
      inputs[at] === start[at] ? all : writeVariable(target.actions, all, variable, inputs[at]);
    tried = variables.reduce(write, steps);
    const log = trials.run(tried).comparisons;
    observe(guards, path, log, inputs);
    return read(log, goal)?.met === true;
  };
  observe(guards, path, trials.log, start);
  for (const [at, x] of start.entries()) {
    const changes = [x + 1n, x - 1n, random.wide(widths[at])].map((value) => BigInt.asUintN(widths[at], value));
    if (changes.some((value) => meetsGoal(start.with(at, value)))) return tried;
  }

  session.charge(guards.length * ALGEBRA.workPerGuard);
  // Equalities tie variables, so that no single change reaches the guards behind them. Another way past them does.
  for (let at = 0, left = ALGEBRA.maxProbes; at < guards.length && left > 0; at++) {
    if (!guards[at].a.isUnproven && !guards[at].b.isUnproven) continue;
    const before = guards.slice(0, at).flatMap((guard) => relationOf(guard, widths) ?? []);
    if (!before.some((relation) => relation.operator === "==" && relatesVariables(relation))) continue;
    left--;
    const search = new LocalSearch(before, widths, random);
    const inputs = search.solve(anyInputs(), ALGEBRA.probeEvaluations);
    session.charge(search.evaluations * ALGEBRA.workPerEvaluation);
    if (inputs && meetsGoal(inputs)) return tried;
  }
  for (let round = 0, left: number = ALGEBRA.evaluations; round < ALGEBRA.maxRounds && left > 0; round++) {
    const fitted = guards.map((guard) => relationOf(guard, widths));
    const relations = fitted.filter((relation) => relation !== undefined);
    if (relations.length < ALGEBRA.minRelations) return undefined;
    // A goal that looks constant may only lack samples, and other ways past the guards give those.
    const isGoalKnown = fitted.at(-1) !== undefined;
    if (!isGoalKnown && round >= ALGEBRA.samplingRounds) return undefined;
    if (isGoalKnown && relations.filter(relatesVariables).length >= ALGEBRA.minTangles)
      session.report.tangledGoals.add(goal.site);
    const from = round % 2 === 0 && isGoalKnown ? start : anyInputs();
    const search = new LocalSearch(relations, widths, random);
    const inputs = search.solve(from, ALGEBRA.evaluations / ALGEBRA.minRestarts);
    left -= search.evaluations;
    session.charge(search.evaluations * ALGEBRA.workPerEvaluation);
    if (inputs && meetsGoal(inputs)) return tried;
  }
  return undefined;
}

function relatesVariables({ a, b }: Relation): boolean {
  return new Set([a.x, a.y, b.x, b.y].filter((variable) => variable >= 0)).size > 1;
}

/** Wrapping arithmetic is only modelled on numbers that fill their bits. */
function isWholeUnsigned({ view, param, min, max }: SearchVariable): boolean {
  return view === "number" && param.kind === "uint" && !param.role && min === 0n && (max & (max + 1n)) === 0n;
}

/** The unsigned comparisons up to the goal, each as it must come out. */
function guardsOf({ entries }: Comparisons, goal: number): Guard[] {
  const guards: Guard[] = [];
  for (let index = 0; index <= goal; index++) {
    const kind = entries[index * COMPARISON_STRIDE + 1];
    const holds = ((entries[index * COMPARISON_STRIDE] & 1) === 1) !== (index === goal);
    if (kind === ComparisonKind.Equal)
      guards.push({ index, operator: holds ? "==" : "!=", a: new Operand(), b: new Operand() });
    else if (kind === ComparisonKind.Less)
      guards.push({ index, operator: holds ? "<" : ">=", a: new Operand(), b: new Operand() });
  }
  return guards;
}

/** Notes the operands of the guards that a run reached by the same path. */
function observe(guards: Guard[], path: readonly number[], log: Comparisons, inputs: readonly bigint[]): void {
  const parted = path.findIndex((site, index) => index >= log.count || log.entries[index * COMPARISON_STRIDE] !== site);
  for (const { index, a, b } of guards) {
    const at = index * COMPARISON_STRIDE;
    if ((parted >= 0 && index > parted) || index >= log.count || (log.entries[at] ^ path[index]) >>> 1 !== 0) return;
    a.add({ inputs, value: wordFromLimbs(log.entries, at + 2) });
    b.add({ inputs, value: wordFromLimbs(log.entries, at + 2 + LIMBS) });
  }
}

/** Undefined if no formula fits, or if the guard says nothing about the arguments. */
function relationOf(guard: Guard, widths: readonly number[]): Relation | undefined {
  const { operator } = guard;
  const [a, b] = [guard.a.term(widths), guard.b.term(widths)];
  if (a === undefined || b === undefined || (a.x < 0 && b.x < 0)) return undefined;
  const isSame =
    a.x === b.x && a.y === b.y && a.operator === b.operator && a.factor === b.factor && a.offset === b.offset;
  return isSame ? undefined : { a, operator, b };
}
