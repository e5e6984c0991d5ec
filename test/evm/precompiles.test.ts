import { createHash } from "node:crypto";
import { bls12_381 } from "@noble/curves/bls12-381.js";
import { bn254 } from "@noble/curves/bn254.js";
import { p256 } from "@noble/curves/nist.js";
import { secp256k1 } from "@noble/curves/secp256k1.js";
import { keccak_256 } from "@noble/hashes/sha3.js";
import { expect, test } from "vitest";
import { type Hardfork, Status } from "../../src/evm/index.ts";
import { ResultCache } from "../../src/evm/precompiles/cache.ts";
import { precompilesFor } from "../../src/evm/precompiles/index.ts";
import { Random } from "../../src/search/random.ts";
import { address, hex, words } from "./support/assemble.ts";

const random = new Random(3n);
const join = (...parts: Uint8Array[]) => new Uint8Array(Buffer.concat(parts));

function call(number: number, input: Uint8Array, gas = 1e7, hardfork: Hardfork = "osaka") {
  const precompile = precompilesFor(hardfork).get(address(number));
  if (!precompile) throw new Error(`${hardfork} has no precompile ${number}`);
  return precompile(input, gas);
}

test("each hardfork has its own precompiles, identity aside", () => {
  expect((["cancun", "prague", "osaka"] as const).map((hardfork) => precompilesFor(hardfork).size)).toEqual([
    9, 16, 17,
  ]);
});

test("ecrecover finds the signer, for a high s too, and answers a bad signature with nothing", () => {
  const order = secp256k1.Point.Fn.ORDER;
  for (let round = 0; round < 10; round++) {
    const [key, digest] = [words(random.wide(250)), random.wide(256)];
    const signed = secp256k1.sign(words(digest), key, { prehash: false, format: "recovered" });
    const { r, s, recovery = 0 } = secp256k1.Signature.fromBytes(signed, "recovered");
    const signer = hex(keccak_256(secp256k1.getPublicKey(key, false).slice(1)).fill(0, 0, 12));
    const v = BigInt(27 + recovery);
    expect(hex(call(1, words(digest, v, r, s)).output)).toBe(signer);
    expect(hex(call(1, words(digest, 55n - v, r, order - s)).output)).toBe(signer);
    for (const bad of [words(digest, v + 256n, r, s), words(digest, v, 0n, s), words(digest, v, r, order)]) {
      expect(call(1, bad)).toEqual({ status: Status.Success, output: new Uint8Array(0), gasUsed: 3000 });
    }
  }
});

test("P-256 accepts a signature only for its digest", () => {
  const [key, digest] = [words(random.wide(250)), words(random.wide(256))];
  const rest = join(p256.sign(digest, key, { prehash: false }), p256.getPublicKey(key, false).slice(1));
  expect(call(256, join(digest, rest)).output).toEqual(words(1n));
  expect(call(256, join(words(5n), rest)).output.length).toBe(0);
});

const wide = (...elements: bigint[]) => words(...elements.flatMap((element) => [element >> 256n, element]));
const curves = [
  {
    name: "bn254",
    curve: bn254,
    at: { add: 6, multiply: 7, pairing: 8 },
    g1: ({ x, y }) => words(x, y),
    g2: ({ x, y }) => words(x.c1, x.c0, y.c1, y.c0),
  },
  {
    name: "BLS12-381",
    curve: bls12_381,
    at: { add: 11, multiply: 12, pairing: 15 },
    g1: ({ x, y }) => wide(x, y),
    g2: ({ x, y }) => wide(x.c0, x.c1, y.c0, y.c1),
  },
];

test("both pairing curves agree with noble, used in turn", () => {
  for (const { name, curve, at, g1, g2 } of [...curves, ...curves]) {
    const order = curve.fields.Fr.ORDER;
    const [a, b] = [random.wide(250), random.wide(256)];
    const first = (scalar: bigint) => g1(curve.G1.Point.BASE.multiply(scalar % order).toAffine());
    const second = (scalar: bigint) => g2(curve.G2.Point.BASE.multiply(scalar % order).toAffine());
    expect(call(at.add, join(first(a), first(b))).output, name).toEqual(first(a + b));
    expect(call(at.multiply, join(first(a), words(b))).output, name).toEqual(first(a * b));
    const pairs = (product: bigint) => join(first(a), second(b), first(product), second(order - 1n));
    expect(call(at.pairing, pairs(a * b)).output, name).toEqual(words(1n));
    expect(call(at.pairing, pairs(a * b + 1n)).output, name).toEqual(words(0n));
    expect(call(at.add, join(first(a), g1({ x: 1n, y: 1n }))).status, name).toBe(Status.Fault);
  }
});

test("twelve rounds of blake2f are BLAKE2b", () => {
  const state = Buffer.from(
    "48c9bdf267e6096a3ba7ca8485ae67bb2bf894fe72f36e3cf1361d5f3af54fa5d182e6ad7f520e511f6c3e2b8c68059b6bbd41fbabd9831f79217e1319cde05b",
    "hex",
  );
  const block = words(...[0, 1, 2, 3].map(() => random.wide(256)));
  const input = join(
    Uint8Array.of(0, 0, 0, 12),
    state,
    block,
    Uint8Array.of(128),
    new Uint8Array(15),
    Uint8Array.of(1),
  );
  expect(hex(call(9, input).output)).toBe(hex(createHash("blake2b512").update(block).digest()));
});

test("modexp follows Fermat, and is priced by hardfork", () => {
  const prime = secp256k1.Point.Fp.ORDER;
  const input = words(32n, 32n, 32n, 12345n, prime, prime);
  expect(call(5, input)).toEqual({ status: Status.Success, output: words(12345n), gasUsed: 16 * 255 });
  expect(call(5, input, 1e7, "prague").gasUsed).toBe((16 * 255) / 3);
});

test("work that is not paid for is not begun", () => {
  const rounds = join(Uint8Array.of(255, 255, 255, 255), new Uint8Array(209));
  expect(call(9, rounds, 1e9).status).toBe(Status.OutOfGas);
  expect(call(5, words(1n, 1n, 2n ** 40n), 2 ** 63, "cancun").status).toBe(Status.OutOfGas);
  expect(call(5, words(0n, -1n, 0n), 200, "cancun")).toMatchObject({ status: Status.Success, gasUsed: 200 });
});

test("the cache keeps what is in use and forgets the rest", () => {
  const computed: string[] = [];
  const precompile = { price: () => 0, run: (input: Uint8Array) => void computed.push(hex(input)) };
  const cache = new ResultCache();
  const [hot, cold] = [words(-1n), words(-2n)];
  cache.run("a", precompile, cold);
  for (let serial = 0n; serial < 50_000n; serial++) {
    cache.run("a", precompile, hot);
    cache.run("a", precompile, words(serial));
  }
  cache.run("a", precompile, cold);
  expect([hot, cold].map((input) => computed.filter((seen) => seen === hex(input)).length)).toEqual([1, 2]);
});
