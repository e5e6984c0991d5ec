import { keccak_256 } from "@noble/hashes/sha3.js";
import { expect, test } from "vitest";
import { Evm } from "../../src/evm/index.ts";
import { Random } from "../../src/search/random.ts";
import { address, assemble, hex, RETURN_TOP, words } from "./support/assemble.ts";
import { randomWord } from "./support/values.ts";

const [from, to] = [address(0x5e), address(0xc0de)];
const evm = new Evm({ tier: "compiled" });
const run = (...values: bigint[]) => BigInt(hex(evm.call({ from, to, data: words(...values), gas: 1e6 }).output));

test.each([
  3n,
  10_000n,
  10n ** 18n,
  10n ** 27n,
  10n ** 36n,
  2n ** 64n - 1n,
  2n ** 63n + 1n,
  3n << 250n,
  (2n ** 64n - 1n) << 70n,
])("a trace divides by the constant %d exactly", (divisor) => {
  const random = new Random(divisor & 0xffffn);
  evm.state.setCode(to, assemble(divisor, "0 CALLDATALOAD DIV", RETURN_TOP));
  for (let round = 0; round < 1000; round++) {
    const word = randomWord(random);
    for (const value of [word, word - (word % divisor), BigInt.asUintN(256, word - (word % divisor) - 1n)]) {
      expect(run(value), `${value}`).toBe(value / divisor);
    }
  }
});

test("a trace divides a product by its factor exactly, whether or not it overflowed", () => {
  const random = new Random(1n);
  evm.state.setCode(to, assemble("0 CALLDATALOAD DUP1 32 CALLDATALOAD MUL DIV", RETURN_TOP));
  for (let round = 0; round < 3000; round++) {
    const [a, b] = [randomWord(random), randomWord(random)];
    expect(run(a, b), `${a} ${b}`).toBe(a === 0n ? 0n : BigInt.asUintN(256, a * b) / a);
  }
});

test("long inputs that share a beginning each get their own hash", () => {
  const random = new Random(2n);
  evm.state.setCode(to, assemble("CALLDATASIZE 0 0 CALLDATACOPY CALLDATASIZE 0 KECCAK256", RETURN_TOP));
  const bytes = Uint8Array.from({ length: 2000 }, () => random.index(256));
  for (let round = 0; round < 500; round++) {
    if (random.chance(0.7)) bytes[random.index(bytes.length)]++;
    const data = bytes.slice(0, random.pick([544, 680, 2000, 300 + random.index(1700)]));
    expect(hex(evm.call({ from, to, data, gas: 1e6 }).output)).toBe(hex(keccak_256(data)));
  }
});
