import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { decodeValues, encodeValues } from "../../src/search/codec.ts";
import { valueFromJson, valueToJson } from "../../src/search/json.ts";
import { Random } from "../../src/search/random.ts";
import { NO_CALLS, pack, Step, unpack } from "../../src/search/sequence.ts";
import { CallGenerator } from "../../src/search/values/generator.ts";

describe("SplitMix64", () => {
  test("gives the known streams", () => {
    const random = new Random(42n);
    const seeds = [0, 1, "operations"].map((key) => random.child(key).seed);
    expect(seeds).toEqual([0x6fbd8464a1696e51n, 0xecaea7e9a5713805n, 0xd2d90aac9f4e10abn]);
    expect([random.next(), random.next()]).toEqual([0xbdd732262feb6e95n, 0x28efe333b266f103n]);
    expect(new Random(0n).next()).toBe(0xe220a8397b1dcdafn);
  });

  test("agrees with its definition in bigint", () => {
    const word = fc.bigInt(0n, 2n ** 64n - 1n);
    const wrap = (value) => BigInt.asUintN(64, value);
    const [gamma, a, b] = [0x9e3779b97f4a7c15n, 0xbf58476d1ce4e5b9n, 0x94d049bb133111ebn];
    const mix = (state) => {
      let z = wrap(state);
      z = wrap((z ^ (z >> 30n)) * a);
      z = wrap((z ^ (z >> 27n)) * b);
      return z ^ (z >> 31n);
    };
    const agrees = fc.property(word, word, (seed, key) => {
      const start = seed ^ gamma;
      expect(new Random(seed).next()).toBe(mix(seed + gamma));
      expect(new Random(seed).child(key).seed).toBe(mix(start + gamma) ^ mix(start + 2n * gamma + key * a));
    });
    fc.assert(agrees, { seed: 1, numRuns: 2000 });
  });
});

const bits = fc.integer({ min: 1, max: 32 }).map((bytes) => 8 * bytes);
const named = (params) => params.map((param, index) => ({ ...param, name: `p${index}` }));
const record = (kind, fields = {}) =>
  fc.record({ kind: fc.constant(kind), ...fields }).map((param) => ({ name: "element", ...param }));
const { params } = fc.letrec((tie) => ({
  params: fc.array(tie("param"), { minLength: 1, maxLength: 4 }).map(named),
  param: fc.oneof(
    { maxDepth: 3 },
    record("uint", { bits }),
    record("uint", {
      bits: fc.constant(256),
      min: fc.constantFrom(undefined, 1n, 1000n),
      max: fc.bigInt(1000n, 2n ** 70n),
      role: fc.constantFrom(undefined, "ether", "seconds"),
    }),
    record("int", { bits }),
    record("choice", { count: fc.integer({ min: 1, max: 300 }) }),
    record("fixedBytes", { size: fc.integer({ min: 1, max: 32 }) }),
    ...["bool", "address", "bytes", "string"].map((kind) => record(kind)),
    record("array", { element: tie("param"), length: fc.constantFrom(undefined, undefined, 1, 3) }),
    record("tuple", { fields: tie("params") }),
    record("union", { options: tie("params") }),
  ),
}));

test("every call drawn or varied fits its types, and survives JSON and packing", () => {
  const dictionary = { words: [2n ** 256n - 1n, 77n], addresses: [5n], bytes: [Uint8Array.of(0xef, 0xbb, 0xbf, 0x41)] };
  const survives = fc.property(params, fc.bigInt(0n, 2n ** 64n - 1n), (params, seed) => {
    const generator = new CallGenerator([{ key: "f", params, weight: 1 }], new Random(seed), dictionary);
    generator.scalars.beginSequence();
    let last = new Step(0, NO_CALLS);
    for (let round = 0; round < 12; round++) {
      const step = new Step(0, new Uint32Array(64).fill(0xdeadbeef));
      if (round % 4 === 0) generator.generate(0, step);
      else generator.vary(last, 3, step);
      const json = decodeValues(params, step.words).map((value, index) => valueToJson(params[index], value));
      const values = JSON.parse(JSON.stringify(json)).map((value, index) => valueFromJson(params[index], value));
      const words = step.copy().words.join();
      expect(encodeValues(params, values).join()).toBe(words);
      expect(unpack(pack(NO_CALLS, [step]))[0].words.join()).toBe(words);
      last = step;
    }
  });
  fc.assert(survives, { seed: 1, numRuns: 300 });
});

test.each([
  [{ kind: "uint", bits: 8 }, "256", /amount must be a whole number from 0 to 255, but is "256"/],
  [{ kind: "uint", bits: 256 }, 1e30, /whole number/],
  [{ kind: "fixedBytes", size: 4 }, "0x0102", /must be 4 bytes/],
  [{ kind: "bytes" }, "0x012", /bytes in hex/],
  [{ kind: "array", element: { kind: "bool" } }, [true, "1"], /amount\[1\] must be true or false/],
  [{ kind: "address" }, undefined, /must be an address, but is missing/],
])("stored JSON that does not fit %j is refused", (type, json, message) => {
  expect(() => valueFromJson({ ...type, name: "amount" }, json)).toThrow(message);
});

test("a sequence's values do not depend on the sequences before it", () => {
  const many = (type) => Array.from({ length: 100 }, (_, index) => ({ ...type, name: `p${index}` }));
  const actions = [{ key: "f", params: [...many({ kind: "bool" }), ...many({ kind: "uint", bits: 256 })], weight: 1 }];
  const after = (history) => {
    const random = new Random();
    const generator = new CallGenerator(actions, random, { words: [], addresses: [], bytes: [] });
    const step = new Step(0, NO_CALLS);
    return [...Array(20).keys()].map((sequence) => {
      for (const key of [history + sequence, sequence]) {
        random.becomeChild(new Random(1n), key, 0);
        generator.scalars.beginSequence();
        generator.generate(0, step);
      }
      return step.copy().words.join();
    });
  };
  expect(after(100)).toEqual(after(200));
});
