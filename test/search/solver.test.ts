import { describe, expect, test } from "vitest";
import { toInteger } from "../../src/support/bytes.ts";
import { fuzzToy, seconds, sender, show, uint } from "./toy.ts";

const SECRET = 0x5eed_1234_5678_9abc_def0_1122_3344_5566n;
const u64 = (value) => BigInt.asUintN(64, value);
const text = (string) => new TextEncoder().encode(string);
const [x, y, z] = ["x", "y", "z"].map((name) => uint(name));
const data = { kind: "bytes", name: "data" };
const string = { kind: "string", name: "string" };

/** None of these numbers is in the dictionary, so chance cannot find them. */
const guards = {
  "an exact value": [[x], (t, x) => t.eq(1, x, SECRET)],
  "a narrow range": [[x], (t, x) => t.lt(1, SECRET, x) && t.lt(2, x, SECRET + 4n)],
  "a signed value": [[{ kind: "int", name: "x", bits: 128 }], (t, x) => t.eq(1, 3n * x + 5n, -3n * 10n ** 20n - 4n)],
  "a signed range": [
    [{ kind: "int", name: "x", bits: 256 }],
    (t, x) => t.signedLt(1, x, -SECRET) && t.signedLt(2, -SECRET - 9n, x),
  ],
  "a line": [[uint("x", 128)], (t, x) => t.eq(1, 977n * x + 13n, 977n * SECRET + 13n)],
  "a product that wraps": [[uint("x", 64)], (t, x) => t.eq(1, u64(x * 0x9e3779b97f4a7c15n + 7n), u64(SECRET))],
  "a remainder": [[x], (t, x) => t.lt(1, SECRET, x) && t.eq(2, x % 1_000_000_007n, 123_456_789n)],
  "a line modulo a prime": [
    [uint("x", 128)],
    (t, x) => t.eq(1, (x * 48_271n + 11n) % (2n ** 61n - 1n), 10n ** 17n + 3n),
  ],
  "a scaled value": [[uint("x", 128)], (t, x) => t.eq(1, (x * 997n) / 10n ** 21n, 8_675_309_123n)],
  "a square": [[uint("x", 128)], (t, x) => t.eq(1, x * x + x, SECRET * SECRET + SECRET)],
  "shifted and masked fields": [
    [x],
    (t, x) => t.eq(1, (x >> 200n) & 0xffffffffn, 0xdeadbeefn) && t.eq(2, (x >> 64n) & 0xffffffffffn, 0x1234567890n),
  ],
  "an XOR": [[x], (t, x) => t.eq(1, x ^ (SECRET << 100n), SECRET * 77n)],
  "a sparse mask": [
    [x],
    (t, x) => t.eq(1, (x ^ SECRET) & (0xf0f0_f0f0_f0f0_f0f0n << 8n), 0x1020_3040_5060_7080n << 8n),
  ],
  "related arguments": [
    [x, y, z],
    (t, x, y, z) => t.eq(1, y, 7n * x + SECRET) && t.eq(2, z, y + 3n * x) && t.eq(3, z, 10n ** 15n + 10n + SECRET),
  ],
  "a guard that the next one breaks": [[x, y], (t, x, y) => t.lt(1, y, x) && t.lt(2, x - y, 5n) && t.eq(3, y, SECRET)],
  "a whole number of lots within a range": [
    [uint("x", 128)],
    (t, x) => t.eq(1, x % 999_983n, 0n) && t.lt(2, SECRET, x) && t.lt(3, x, SECRET + 5_000_000n),
  ],
  "a hashed string": [[string], (t, s) => t.eq(1, t.hash(s), t.hash(text("open sesame")))],
  "a string compared letter by letter": [
    [string],
    (t, s) =>
      t.eq(1, BigInt(s.length), 11n) && text("open sesame").every((byte, at) => t.eq(2, BigInt(s[at]), BigInt(byte))),
  ],
  "fields inside bytes": [
    [data],
    (t, d) =>
      t.lt(1, 70n, BigInt(d.length)) &&
      t.eq(2, BigInt(d[0]) << 248n, 0xc7n << 248n) &&
      t.eq(3, toInteger(d.subarray(3, 11)), u64(SECRET)),
  ],
  "an element of a nested array": [
    [{ kind: "array", name: "rows", element: { kind: "array", name: "row", element: x } }],
    (t, rows) =>
      t.eq(1, BigInt(rows.length), 9n) && t.lt(2, 2n, BigInt(rows[8].length)) && t.eq(3, rows[8][2] + 1n, SECRET),
  ],
};

describe.each([1n, 2n, 3n])("with seed %i", (seed) => {
  const options = (calls) => ({ seed, budget: { calls }, stopOnFinding: true });

  test.each(Object.keys(guards))("solves %s", async (name) => {
    const [params, passes] = guards[name];
    const handlers = { open: [params, (t, ...values) => passes(t, ...values) && t.fail("opened")] };
    const { findings } = await fuzzToy({ sequenceLength: 1, handlers }, options(40_000));
    expect(findings.map(({ sequence }) => sequence.length)).toEqual([1]);
  });

  test("solves for a value that an earlier call stored", async () => {
    const handlers = {
      store: [[uint("x", 128)], (t, x) => t.set("stored", 3n * x + 1n)],
      idle: [[x], (t, x) => t.set("noise", x)],
      open: [[], (t) => t.eq(1, t.get("stored") + 10n, 3n * SECRET + 11n) && t.fail("opened")],
    };
    const { findings } = await fuzzToy({ handlers }, options(60_000));
    expect(show(findings[0].sequence)).toEqual([`store(${SECRET})`, "open()"]);
  });

  test("solves a comparison in a property", async () => {
    const handlers = { add: [[uint("x", 128)], (t, x) => t.set("sum", t.get("sum") + x)] };
    const invariant = (t) => t.eq(1, t.get("sum"), SECRET) && t.fail("hit");
    const { findings } = await fuzzToy({ handlers, invariant }, options(30_000));
    expect(show(findings[0].sequence)).toEqual([`add(${SECRET})`]);
  });

  test("opens a lock of twenty exact calls that any wrong call resets", async () => {
    const code = (stage) => u64((stage + 1n) ** 5n * SECRET);
    const turn = (t, x) => t.set("stage", t.eq(1, x, code(t.get("stage"))) ? t.get("stage") + 1n : 0n);
    const handlers = { turn: [[sender, x], (t, _, x) => turn(t, x)], kick: [[], (t) => t.set("stage", 0n)] };
    const invariant = (t) => t.eq(2, t.get("stage"), 20n) && t.fail("open");
    const { findings } = await fuzzToy({ handlers, invariant }, options(100_000));
    expect(findings[0].sequence.map(({ args }) => args[1])).toEqual(
      [...Array(20).keys()].map((n) => `${code(BigInt(n))}`),
    );
  });

  test("counts up to a limit that random calls keep falling back from", async () => {
    const step = (by) => (t) => t.set("count", t.get("count") + by > 0n ? t.get("count") + by : 0n);
    const handlers = { up: [[], step(1000n)], down: [[], step(-3000n)], fall: [[], step(-9000n)] };
    const invariant = (t) => t.lt(1, 89_500n, t.get("count")) && t.fail("high");
    const { findings } = await fuzzToy({ handlers, invariant }, options(100_000));
    expect(show(findings[0].sequence)).toEqual(Array(90).fill("up()"));
  });

  test("waits for an exact moment that is several longest delays away", async () => {
    const handlers = {
      wait: [[seconds], (t) => t.require(false)],
      claim: [[seconds], (t) => t.eq(1, t.get("now"), 2_000_003n) && t.fail("claimed")],
    };
    const { findings } = await fuzzToy({ handlers }, options(60_000));
    expect(show(findings[0].sequence)).toEqual(["claim(2000003)"]);
  });

  test("climbs to the top of an objective", async () => {
    const handlers = {
      setX: [[uint("x", 64)], (t, x) => t.set("x", x)],
      setY: [[uint("y", 64)], (t, y) => t.set("y", y)],
    };
    const score = (t) => 1000n - (t.get("x") - 123_456_789n) ** 2n - (t.get("y") - 987_654_321_000n) ** 2n;
    const { best } = await fuzzToy({ handlers, score }, options(60_000));
    expect(best[0].score).toBe(1000n);
    expect(show(best[0].sequence).sort()).toEqual(["setX(123456789)", "setY(987654321000)"]);
  });
});
