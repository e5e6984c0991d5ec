/** Seeds that put the tests' ordinary calls to a use that no test makes of them. */

import { inHelpersPlace } from "../play/helpers.ts";
import type { Move } from "../play/moves.ts";
import type { World } from "../play/world.ts";
import type { Example } from "../system.ts";
import { adopted, amountOf, paying, type Seeds } from "./collector.ts";

const MAX_LOANS = 6;
const MAX_PAYMENTS = 12;
const REPEATS = 20;
const SMALL_PART = 10n ** 6n;

/** The first call of each open function that a test made with success, as the outsider's, and the world before it. */
function usualCalls({ stage }: Seeds): { example: Example; index: number; world: World; move: Move }[] {
  const keys = new Set<string>();
  return stage.system.examples.flatMap((example) => {
    const { key, succeeded, world: name } = example;
    const index = stage.indexOf(name.scenario, name.turns);
    if (!succeeded || index === undefined || stage.habits.gated.has(key) || keys.has(key)) return [];
    keys.add(key);
    const world = stage.world(index);
    return [{ example, index, world, move: adopted(world, example) }];
  });
}

/** The outsider borrows in the place of the tests' borrower, and repays by a call that also credits it. */
export function addLoansPaidIn(seeds: Seeds): void {
  const calls = usualCalls(seeds);
  const loans = calls.filter(({ example }) => seeds.stage.system.callingBack.includes(example.key));
  const payments = calls.filter(({ example }) => example.paid).slice(0, MAX_PAYMENTS);
  for (const { index, world, move } of loans.slice(0, MAX_LOANS)) {
    const lent = amountOf(world, move) ?? 0n;
    for (const payment of lent > 0n ? payments : []) {
      // A hundredth more covers most fees.
      const callback = paying(world, payment.move, lent + lent / 100n);
      const data = inHelpersPlace(world, move.data);
      if (callback) seeds.add(index, [{ ...move, data, callbacks: [callback] }, "cashOut"]);
    }
  }
}

/** A counter may pay a bonus on every so many calls, however small they are. */
export function addRepeats(seeds: Seeds): void {
  const payments = usualCalls(seeds).filter(({ example }) => example.paid);
  for (const { index, world, move } of payments.slice(0, MAX_PAYMENTS)) {
    const small = paying(world, move, 1n + (amountOf(world, move) ?? 0n) / SMALL_PART);
    if (small) seeds.add(index, [...Array<Move>(REPEATS).fill(small), "cashOut"]);
  }
}
