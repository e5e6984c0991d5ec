import { expect, test } from "vitest";
import { CachedCheck } from "../../src/targets/runtime/cached-check.ts";
import { openChain } from "../../src/targets/runtime/open-chain.ts";
import { Runtime } from "../../src/targets/runtime/runtime.ts";
import { newProperty } from "../../src/targets/runtime/stats.ts";

const ACCOUNT = "0x0000000000000000000000000000000000012345";
const build = { artifacts: [], units: [], sources: {}, ownSources: [], literals: { numbers: [], strings: [] } };

/** A check that costs 7, and fails while an account holds ether. */
function open() {
  const runtime = new Runtime(openChain({ build }, {}));
  runtime.seal([], []);
  const property = newProperty("poor");
  const seen = { runs: 0 };
  const cached = new CachedCheck(runtime, property, () => {
    seen.runs++;
    runtime.cost += 7;
    if (runtime.evm.state.balance(ACCOUNT) > 0n) runtime.failures.report("rich", () => ({ name: "poor", message: "" }));
    return true;
  });
  const step = (force = false) => {
    runtime.beginStep(false);
    cached.check(force);
    const { cost, failures } = runtime;
    return { cost, failed: [...failures.keys], reported: failures.reported.length };
  };
  return { runtime, property, seen, step };
}

test("a skipped check is counted and charged as if it had run", () => {
  const { property, seen, step } = open();
  expect([step(), step(), step()]).toEqual(Array(3).fill({ cost: 7, failed: [], reported: 0 }));
  expect([seen.runs, property.checks]).toEqual([1, 3]);
  step(true);
  expect(seen.runs).toBe(2);
});

test("a failure is reported for as long as it is news, and still fails once it is muted", () => {
  const { runtime, seen, step } = open();
  step();
  runtime.evm.state.setBalance(ACCOUNT, 1n);
  expect([step(), step()]).toEqual(Array(2).fill({ cost: 7, failed: ["rich"], reported: 1 }));
  runtime.failures.mute(["rich"]);
  expect([step(), step()]).toEqual(Array(2).fill({ cost: 7, failed: ["rich"], reported: 0 }));
  expect(seen.runs).toBe(4);
  runtime.state.reset();
  expect(step().failed).toEqual([]);
});
