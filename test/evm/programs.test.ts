import { describe, expect, test } from "vitest";
import { Status } from "../../src/evm/index.ts";
import { Random } from "../../src/search/random.ts";
import { hex } from "./support/assemble.ts";
import { load, TIERS, transact } from "./support/engine.ts";
import { runReference } from "./support/reference.ts";
import { randomScenario, type Scenario, type Transaction } from "./support/scenario.ts";

/** `EVM_SEEDS=1000-9000` searches further. */
const [first, last] = (process.env.EVM_SEEDS ?? "1-300").split("-").map(Number);
const seeds = Array.from({ length: last - first + 1 }, (_, index) => first + index);
const timeout = 60_000 + 1000 * seeds.length;

function repro(seed: number, scenario: Scenario, { data, value, gas }: Transaction) {
  const codes = scenario.contracts.map(({ address, code }) => `${address}: ${hex(code)}`).join("\n");
  return `seed ${seed}, ${scenario.hardfork}, gas ${gas}, value ${value}, data ${hex(data)}\n${codes}\n`;
}

describe("random programs", { timeout }, () => {
  test("both tiers agree with EthereumJS, with ample gas, just enough and too little", async () => {
    const endings = { success: 0, revert: 0, halt: 0 };
    for (const seed of seeds) {
      const { scenario, transaction } = randomScenario(seed);
      const ample = transaction();
      const full = await runReference(scenario, ample);
      endings[full.ending]++;
      const short = [full.gasUsed - (seed % 2), new Random(BigInt(seed)).index(Math.min(full.gasUsed, 100_000))];
      for (const gas of [ample.gas, ...short]) {
        const given = { ...ample, gas };
        const expected = gas === ample.gas ? full : await runReference(scenario, given);
        for (const tier of TIERS) {
          const { result } = transact(load(tier, scenario), scenario, given);
          expect(result, `${tier}, ${repro(seed, scenario, given)}`).toEqual(expected);
        }
      }
    }
    expect(endings.success).toBeGreaterThan(0.4 * seeds.length);
    expect(Math.min(endings.revert, endings.halt)).toBeGreaterThan(0.03 * seeds.length);
  });

  test("the tiers report the same coverage, comparisons, frames and writes over a sequence", () => {
    const seen = { statuses: new Set(), kinds: new Set(), features: 0, comparisons: 0 };
    for (const seed of seeds) {
      const { scenario, transaction } = randomScenario(seed);
      const [interpreter, compiled] = TIERS.map((tier) => load(tier, scenario));
      const random = new Random(BigInt(seed));
      let gasUsed = 0;
      for (let step = 0; step < 12; step++) {
        const given = step % 3 === 0 ? transaction() : { ...transaction(), gas: random.index(gasUsed + 1) };
        const recording = step % 2 === 0;
        const expected = transact(interpreter, scenario, given, recording);
        const actual = transact(compiled, scenario, given, recording);
        expect(actual, `step ${step}, ${repro(seed, scenario, given)}`).toEqual(expected);
        gasUsed = expected.result.gasUsed;
        seen.statuses.add(expected.details.status);
        for (const frame of expected.details.frames) seen.kinds.add(frame.split(" ")[0]);
        seen.features += expected.details.features.length;
        seen.comparisons += expected.details.comparisons.length;
      }
      expect(interpreter.statistics.compiledTraces).toBe(0);
      expect(compiled.statistics.compiledTraces).toBeGreaterThan(0);
    }
    expect(seen.statuses).toEqual(new Set(Object.values(Status)));
    expect(seen.kinds.size).toBe(6);
    expect(Math.min(seen.features, seen.comparisons)).toBeGreaterThan(10 * seeds.length);
  });

  test("an engine that is offered the traces of others uses those that fit its code, and no others", () => {
    const counts = { own: 0, offered: 0 };
    for (const seed of seeds.filter((_, index) => index % 5 === 0)) {
      const [{ scenario, transaction }, unrelated] = [randomScenario(seed), randomScenario(seed + 1)];
      const calls = [transaction(), transaction(), transaction()];
      const run = (evm) => calls.map((given, step) => transact(evm, scenario, given, step === 1));
      const [first, second] = [0, 1].map(() => load("compiled", scenario, { isFresh: true }));
      const stranger = load("compiled", { ...unrelated.scenario, hardfork: scenario.hardfork }, { isFresh: true });
      transact(stranger, unrelated.scenario, unrelated.transaction());
      const expected = run(first);
      second.offerTraces([...stranger.tracesInUse(), ...first.tracesInUse()]);
      expect(run(second), repro(seed, scenario, calls[0])).toEqual(expected);
      counts.own += first.statistics.compiledTraces;
      counts.offered += second.statistics.compiledTraces;
    }
    expect(counts.offered).toBeLessThan(counts.own / 5);
  });

  test("nothing changes while code turns hot, or when recording is switched on", () => {
    let compiledTraces = 0;
    for (const seed of seeds.filter((_, index) => index % 15 === 0)) {
      const { scenario, transaction } = randomScenario(seed);
      const calls = [transaction(), transaction(), transaction()];
      const expected = calls.map((given) => transact(load("interpreter", scenario), scenario, given).result);
      const evm = load("auto", scenario);
      const start = evm.state.snapshot();
      for (let step = 0; step < 300; step++) {
        const given = calls[step % 3];
        const { result } = transact(evm, scenario, given, step % 7 === 0);
        expect(result, `step ${step}, ${repro(seed, scenario, given)}`).toEqual(expected[step % 3]);
        evm.state.restore(start);
      }
      compiledTraces += evm.statistics.compiledTraces;
    }
    expect(compiledTraces).toBeGreaterThan(0);
  });
});
