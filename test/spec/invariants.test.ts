import { expect, test } from "vitest";
import { Invariants } from "../../src/targets/spec/core/invariants.ts";

/** One invariant that costs 7 to run, on a worker whose watch is always or never stale. */
function stepsOn(stale: boolean, probe: boolean) {
  const system = { cost: 0 };
  let runs = 0;
  const check = () => {
    runs++;
    system.cost += 7;
    return true;
  };
  const invariants = new Invariants({
    system,
    definition: { invariants: [{}] },
    world: { watch: () => ({ stale, begin() {}, end() {} }) },
    judge: { check, count() {} },
  } as never);
  for (const changed of [true, false, true, true]) invariants.checkAfterStep(changed, probe);
  return { runs, cost: system.cost };
}

test("a skipped invariant costs the search what running it would", () => {
  expect(stepsOn(true, false)).toEqual({ runs: 3, cost: 21 });
  expect(stepsOn(false, false)).toEqual({ runs: 1, cost: 21 });
});

test("no invariant is skipped while comparisons are logged", () => {
  expect(stepsOn(false, true)).toEqual(stepsOn(true, true));
});
