import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { buildSync } from "esbuild";
import { afterAll, describe, expect, test } from "vitest";
import { corpusPath, loadCorpus, saveCorpus } from "../../src/campaign/corpus-store.ts";
import { ThreadRunner } from "../../src/campaign/threads.ts";
import { firstMissingUpdate } from "../../src/search/batch.ts";
import { Random } from "../../src/search/random.ts";
import { BatchWorker } from "../../src/search/worker.ts";
import { fuzzToy, show, Toy, uint } from "../search/toy.ts";
import { bank } from "./bank.ts";

const folder = mkdtempSync(join(tmpdir(), "cupel campaign é"));
afterAll(() => rmSync(folder, { recursive: true }));
const script = join(folder, "bank-thread.mjs");
const entryPoints = [join(import.meta.dirname, "bank-thread.ts")];
buildSync({ entryPoints, outfile: script, bundle: true, format: "esm", platform: "node" });

const budget = { calls: 40_000 };
const essence = (result) => ({
  ...result,
  ended: undefined,
  findings: result.findings.map((finding) => ({ ...finding, calls: undefined })),
  corpus: result.corpus().map((calls) => show(new Toy(bank).storeCalls(calls)).join(" ")),
});
const reference = await fuzzToy(bank, { budget });

test("finds each bug once, with its shortest sequence, and counts calls exactly", () => {
  expect(Object.fromEntries(reference.findings.map(({ failure, sequence }) => [failure.key, sequence.length]))).toEqual(
    {
      "odd amount": 2,
      "last stage": 6,
      "two creditors": 2,
    },
  );
  expect(reference.calls).toBe(budget.calls);
  expect(Object.values(reference.counters).reduce((sum, count) => sum + count)).toBe(budget.calls);
});

describe("a result does not depend on where batches run", () => {
  test.each([1, 3])("on %i threads", async (count) => {
    const result = await fuzzToy(bank, { budget, runner: new ThreadRunner({}, count, { script }) });
    expect(essence(result)).toEqual(essence(reference));
  });

  test("on workers that join late and answer out of order", async () => {
    const random = new Random(5n);
    const updates = new Map();
    const idle = [];
    const runner = {
      capacity: 9,
      publish: (update) => updates.set(update.version, serialize(update)),
      close: async () => {},
      async run(batch) {
        await new Promise((resolve) => setTimeout(resolve, random.index(8)));
        const worker = (random.chance(0.9) && random.shuffle(idle).pop()) || new BatchWorker(new Toy(bank));
        for (let version = firstMissingUpdate(worker.version, batch); version <= batch.version; version++) {
          worker.apply(deserialize(updates.get(version)));
        }
        const result = await worker.run(batch);
        idle.push(worker);
        return deserialize(serialize(result));
      },
    };
    expect(essence(await fuzzToy(bank, { budget, runner }))).toEqual(essence(reference));
    expect([...updates.values()].filter((update) => deserialize(update).complete).length).toBeGreaterThan(1);
  });

  test("when a thread dies in the middle of a batch", async () => {
    const tombstone = join(folder, "died");
    const runner = new ThreadRunner({ diesAtCall: 5000, tombstone }, 2, { script });
    expect(essence(await fuzzToy(bank, { budget, runner }))).toEqual(essence(reference));
    expect(existsSync(tombstone)).toBe(true);
  });
});

test("gives up on a batch that kills every thread", async () => {
  const runner = new ThreadRunner({ diesAtCall: 1 }, 1, { script });
  await expect(fuzzToy(bank, { budget, runner })).rejects.toThrow(/died 3 times/);
});

describe("budgets", () => {
  test("the calls at which a finding was made repeat it, and one fewer do not", async () => {
    for (const finding of reference.findings) {
      const again = await fuzzToy(bank, { budget: { calls: finding.foundAtCall } });
      expect(essence(again).findings.at(-1)).toEqual({ ...finding, calls: undefined });
    }
    const deepest = reference.findings.find(({ failure }) => failure.key === "last stage");
    const short = await fuzzToy(bank, { budget: { calls: deepest.foundAtCall - 1 } });
    expect(short.findings.map(({ failure }) => failure.key)).not.toContain("last stage");
  });

  test.each([0, 1, 7, 333])("%i iterations are exact, and the same as their calls", async (iterations) => {
    const result = await fuzzToy(bank, { budget: { iterations } });
    expect(result.iterations).toBe(iterations);
    expect(essence(await fuzzToy(bank, { budget: { calls: result.calls } }))).toEqual(essence(result));
  });

  test("a timed run says which budget of calls repeats it", async () => {
    const timed = await fuzzToy(bank, { budget: { seconds: 0.2 } });
    const again = await fuzzToy(bank, { budget: { calls: timed.calls } });
    expect(timed.ended).toBe("time");
    expect({ ...essence(again), corpus: [] }).toEqual({ ...essence(timed), corpus: [] });
  });

  test("an abort ends an endless run with what it has found", async () => {
    const controller = new AbortController();
    const result = await fuzzToy(bank, { budget: {}, signal: controller.signal, onFinding: () => controller.abort() });
    expect(result.ended).toBe("aborted");
    expect(result.findings[0].sequence).toEqual(reference.findings[0].sequence);
  });

  test("no sequence is longer than the target allows", async () => {
    const handlers = { add: [[uint("x", 8)], (t) => t.set("count", t.get("count") + 1n)] };
    const invariant = (t) => t.lt(1, 11n, t.get("count")) && t.fail(`count ${t.get("count")}`);
    const { findings } = await fuzzToy({ sequenceLength: 12, handlers, invariant });
    expect(findings.map(({ failure }) => failure.key)).toEqual(["count 12"]);
  });

  test("a target with nothing to call ends at once", async () => {
    expect(await fuzzToy({ handlers: {} })).toMatchObject({ calls: 0, ended: "no actions" });
  });
});

test("handlers that never work get fewer calls, and those that do get equal shares", async () => {
  const handlers = {
    first: [[], () => {}],
    second: [[uint("x")], (t, x) => t.require(t.lt(1, x, 100n))],
    refuses: [[], (t) => t.require(false)],
    burns: [[], (t) => t.burnAllGas()],
  };
  const { counters } = await fuzzToy({ handlers }, { budget: { calls: 200_000 } });
  expect(counters.second / counters.first).toBeCloseTo(1, 0);
  expect(counters.refuses / counters.first).toBeLessThan(0.2);
  expect(counters.burns / counters.first).toBeLessThan(0.03);
});

describe("the corpus on disk", () => {
  test("resumes a campaign after the system has changed", async () => {
    await fuzzToy(bank, { budget, onCorpus: (corpus) => saveCorpus(folder, "a/Bank", corpus) });
    const { advance, deposit } = bank.handlers;
    const edited = { ...bank, handlers: { added: [[], () => {}], advance, deposit } };
    const resumed = await fuzzToy(edited, { budget: { calls: 0 }, corpus: await loadCorpus(folder, "a/Bank") });
    expect(resumed.findings.find(({ failure }) => failure.key === "last stage")).toMatchObject({ foundAtCall: 0 });
    expect(resumed.staleCalls).toBeGreaterThan(0);
    expect(await loadCorpus(folder, "a_Bank")).toEqual([]);
  });

  test("keeps the sequences that do not fit for when they do again", async () => {
    const onCorpus = (corpus) => saveCorpus(folder, "Branches", corpus);
    const resume = async (system) =>
      fuzzToy(system, { budget: { calls: 0 }, corpus: await loadCorpus(folder, "Branches"), onCorpus });
    await fuzzToy(bank, { budget, onCorpus });
    await resume({ ...bank, handlers: { deposit: bank.handlers.deposit } });
    await resume({ ...bank, sequenceLength: 2 });
    expect((await resume(bank)).findings.map(({ failure }) => failure.key)).toContain("last stage");
  });

  test("is read as editors save it, and refused by name if it is damaged", async () => {
    const sequences = [[{ action: "Café.f(string)", args: ["é"], seconds: "5" }]];
    await saveCorpus(folder, "Café", sequences);
    const path = corpusPath(folder, "Café");
    const text = readFileSync(path, "utf8");
    writeFileSync(path, `\ufeff${text.replaceAll("\n", "\r\n")}`);
    expect(await loadCorpus(folder, "Café")).toEqual(sequences);
    writeFileSync(path, text.replace("seconds", "secnds"));
    await expect(loadCorpus(folder, "Café")).rejects.toThrow(/Caf_-\w+\.json.*secnds/);
  });
});

test("batches are refused with the cause if no thread can open the plan", async () => {
  const runner = new ThreadRunner({ refuses: "setUp reverted" }, 1, { script });
  const batch = { seed: 1n, firstIteration: 0, iterations: 1, callLimit: 1, version: 0, base: 0 };
  await expect(runner.run(batch)).rejects.toMatchObject({ name: "InputError", message: "setUp reverted" });
  await runner.close();
});
