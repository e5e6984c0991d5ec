import { expect, test } from "vitest";
import { STRATEGY_COUNT, Strategy } from "../../src/search/batch.ts";
import { Corpus } from "../../src/search/corpus/corpus.ts";
import { BatchWorker } from "../../src/search/worker.ts";
import { Toy } from "./toy.ts";

test("shortening an entry leaves the worker knowing no feature that the corpus has forgotten", async () => {
  const toy = new Toy({ sequenceLength: 8, handlers: { step: [[], (t) => t.set("count", t.get("count") + 1n)] } });
  const [worker, corpus] = [new BatchWorker(toy), new Corpus(toy, [])];
  corpus.merge(await worker.admit([Array(7).fill({ action: 0, words: new Uint32Array(8) })], () => false));
  const update = corpus.nextUpdate();
  const strategies = Float64Array.from({ length: STRATEGY_COUNT }, (_, index) => Number(index >= Strategy.Shorten));
  worker.apply({
    ...update,
    complete: true,
    allFeatures: true,
    features: new Uint32Array(),
    weights: { ...update.weights, strategies },
  });

  const batch = { seed: 1n, firstIteration: 0, callLimit: 1000, version: update.version, base: update.version };
  expect((await worker.run({ ...batch, iterations: 1 })).shortened).toHaveLength(1);
  await worker.run({ ...batch, iterations: 0 });
  expect(toy.known).toEqual(new Set());
});

test("a batch that resets coverage finds known features again, and the workers then forget only those that it missed", async () => {
  const toy = new Toy({ sequenceLength: 8, handlers: { step: [[], (t) => t.set("count", t.get("count") + 1n)] } });
  const [worker, corpus] = [new BatchWorker(toy), new Corpus(toy, [])];
  const neverAgain = 12345;
  const start = await worker.admit([Array(8).fill({ action: 0, words: new Uint32Array(8) })], () => false);
  corpus.merge({ ...start, features: [...start.features, neverAgain] });
  const run = (resetsCoverage) => {
    const update = corpus.nextUpdate();
    worker.apply(update);
    return worker.run({
      seed: 1n,
      firstIteration: 0,
      iterations: 20,
      callLimit: 1000,
      version: update.version,
      resetsCoverage,
    });
  };

  expect((await run(false)).features).toEqual([]);
  const afterReset = await run(true);
  expect(new Set(afterReset.features)).toEqual(new Set(start.features));
  expect((await run(false)).features).toEqual([]);
  expect(toy.known).toContain(neverAgain);
  corpus.merge(afterReset);
  await run(false);
  expect(toy.known).toEqual(new Set(start.features));
});
