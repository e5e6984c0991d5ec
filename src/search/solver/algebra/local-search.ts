/**
 * Solves relations between terms without running the contract. An equality that gives a variable's value defines it.
 * Then, as in WalkSAT, each move takes a relation that fails and solves it for one of the remaining variables.
 */

import type { Random } from "../../random.ts";
import { ALGEBRA } from "../../tuning.ts";
import { divide, evaluate, isBareVariable, type Term } from "./terms.ts";

export interface Relation {
  readonly a: Term;
  readonly operator: "==" | "!=" | "<" | ">=";
  readonly b: Term;
}

/** A move that wraps keeps a variable's low bits, so lifting a solution bit by bit may have to back up this often. */
const MAX_BACKTRACKS = 24;

function holds({ a, operator, b }: Relation, inputs: readonly bigint[]): boolean {
  const [left, right] = [evaluate(a, inputs), evaluate(b, inputs)];
  if (operator === "<" || operator === ">=") return left < right === (operator === "<");
  return (left === right) === (operator === "==");
}

function weigh(relations: readonly { weight: number }[]): number {
  return relations.reduce((sum, { weight }) => sum + weight, 0);
}

function variablesIn(...terms: Term[]): number[] {
  return terms.flatMap(({ x, y }) => [x, y]).filter((variable) => variable >= 0);
}

export class LocalSearch {
  /** The terms evaluated so far, by which the effort is weighed. */
  evaluations = 0;
  private readonly random: Random;
  private readonly widths: readonly number[];
  /** Each comes after those that it uses. */
  private readonly definitions: { variable: number; term: Term }[] = [];
  /** The relations that define nothing, each with the undefined variables that it depends on. */
  private readonly open: { relation: Relation; free: number[]; weight: number }[];
  private inputs: bigint[] = [];

  constructor(relations: readonly Relation[], widths: readonly number[], random: Random) {
    this.random = random;
    this.widths = widths;
    const terms = new Map<number, Term>();
    const sources = (variable: number): number[] => {
      const term = terms.get(variable);
      return term ? variablesIn(term).flatMap(sources) : [variable];
    };
    const defines = ({ a, operator, b }: Relation): boolean =>
      operator === "==" &&
      random
        .shuffle([
          [a, b],
          [b, a],
        ])
        .some(([own, term]) => {
          const isFree =
            isBareVariable(own) && !terms.has(own.x) && !variablesIn(term).flatMap(sources).includes(own.x);
          return isFree && (term.x < 0 || term.bits <= widths[own.x]) && terms.set(own.x, term);
        });
    const rest = random.shuffle([...relations]).filter((relation) => !defines(relation));
    const order = (variable: number): void => {
      const term = terms.get(variable);
      if (term === undefined || this.definitions.some((known) => known.variable === variable)) return;
      for (const used of variablesIn(term)) order(used);
      this.definitions.push({ variable, term });
    };
    for (const variable of terms.keys()) order(variable);
    this.open = rest.map((relation) => ({
      relation,
      weight: 1,
      free: [...new Set(variablesIn(relation.a, relation.b).flatMap(sources))],
    }));
  }

  /** Returns inputs that satisfy every relation, or undefined once `evaluations` has passed the limit. */
  solve(start: readonly bigint[], limit: number): bigint[] | undefined {
    const { random } = this;
    this.inputs = [...start];
    this.derive();
    let failing = this.failing();
    while (failing.length > 0) {
      const chosen = random.pick(failing);
      const { relation, free } = chosen;
      if (free.length === 0 || this.evaluations > limit) return undefined;
      const variable = random.pick(free);
      const before = [...this.inputs];
      this.set(variable, this.propose(relation, variable));
      let after = this.failing();
      // A move often breaks a neighbour that another variable can mend, so those repairs count as part of it.
      for (const moved = [variable]; moved.length <= ALGEBRA.maxRepairs && weigh(after) > weigh(failing); ) {
        const broken = random.pick(after.filter((one) => !failing.includes(one)));
        const others = broken?.free.filter((one) => !moved.includes(one)) ?? [];
        if (others.length === 0 || after.includes(chosen)) break;
        moved.unshift(random.pick(others));
        this.set(moved[0], this.propose(broken.relation, moved[0]));
        after = this.failing();
      }
      if (weigh(after) <= weigh(failing)) failing = after;
      else {
        // A relation that resists comes to count for more than those that stand in its way.
        chosen.weight += ALGEBRA.weightStep;
        this.inputs = before;
      }
    }
    return this.inputs.every((value, at) => value >> BigInt(this.widths[at]) === 0n) ? this.inputs : undefined;
  }

  private failing(): LocalSearch["open"] {
    this.evaluations += 2 * this.open.length;
    return this.open.filter(({ relation }) => !holds(relation, this.inputs));
  }

  private derive(): void {
    this.evaluations += this.definitions.length + 2;
    for (const { variable, term } of this.definitions) this.inputs[variable] = evaluate(term, this.inputs);
  }

  private set(variable: number, value: bigint): void {
    this.inputs[variable] = BigInt.asUintN(this.widths[variable], value);
    this.derive();
  }

  private propose({ a, operator, b }: Relation, variable: number): bigint {
    const { random } = this;
    const bits = this.widths[variable];
    if (operator === "!=" || random.chance(ALGEBRA.blindMoveChance)) {
      const nudged = this.inputs[variable] + random.wide(3) - 4n;
      return random.chance(0.3) ? nudged : this.between(0n, (1n << BigInt(bits)) - 1n);
    }
    const [left, right] = [(): bigint => evaluate(a, this.inputs), (): bigint => evaluate(b, this.inputs)];
    if (operator === "==") return this.rootOf(variable, () => left() - right());
    const [leftNow, rightNow] = [left(), right()];
    this.set(variable, this.inputs[variable] + 1n);
    const [movesLeft, movesRight] = [left() !== leftNow, right() !== rightNow];
    const isLeft = movesLeft && movesRight ? random.chance(0.5) : movesLeft;
    const [side, other] = isLeft ? [left, rightNow] : [right, leftNow];
    const gap = operator === "<" ? 1n : 0n;
    const top = (1n << BigInt((isLeft ? a : b).bits)) - 1n;
    const wanted = isLeft === (operator === "<") ? this.between(0n, other - gap) : this.between(other + gap, top);
    return this.rootOf(variable, () => side() - wanted);
  }

  /** A number in the range, as often near one of its ends as anywhere. */
  private between(low: bigint, high: bigint): bigint {
    const { random } = this;
    if (high <= low) return high < 0n ? 0n : high;
    const size = (high - low).toString(2).length;
    const offset = random.wide(random.pick([0, 2, 6, 1 + random.index(size), size, size])) % (high - low + 1n);
    return random.chance(0.5) ? low + offset : high - offset;
  }

  /** A value of the variable at which the error wraps to zero, or nearly so. */
  private rootOf(variable: number, error: () => bigint): bigint {
    const bits = this.widths[variable];
    const errorAt = (value: bigint): bigint => {
      this.set(variable, value);
      return BigInt.asUintN(bits, error());
    };
    const intercept = errorAt(0n);
    const slope = errorAt(1n) - intercept;
    if (errorAt(2n) !== BigInt.asUintN(bits, intercept + 2n * slope)) return this.lift(errorAt, bits);
    // An even slope reaches only some values, so the low bits that it cannot change are left as they are.
    const reachable = slope === 0n ? 0n : -intercept & -(slope & -slope);
    const root = divide(reachable, slope, bits);
    if (root === undefined) return this.random.wide(bits);
    return root.least + (this.random.chance(0.5) ? 0n : root.step * this.random.wide(bits));
  }

  /** The low bits of a sum or product depend only on the low bits of its parts, so a root is found from the bottom up. */
  private lift(errorAt: (value: bigint) => bigint, bits: number): bigint {
    let backtracks = MAX_BACKTRACKS;
    const extend = (low: bigint, known: number): bigint | undefined => {
      if (known === bits) return low;
      const flipped = low | (1n << BigInt(known));
      for (const value of this.random.bits() < 0 ? [low, flipped] : [flipped, low]) {
        const root = BigInt.asUintN(known + 1, errorAt(value)) === 0n ? extend(value, known + 1) : undefined;
        if (root !== undefined || backtracks <= 0) return root;
      }
      backtracks--;
      return undefined;
    };
    return extend(0n, 0) ?? this.random.wide(bits);
  }
}
