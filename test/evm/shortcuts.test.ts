import { AbiParameters } from "ox";
import { expect, test } from "vitest";
import { Evm, type Shortcut, Status } from "../../src/evm/index.ts";
import { Random } from "../../src/search/random.ts";
import { address } from "./support/assemble.ts";
import { randomWord } from "./support/values.ts";

const [from, to] = [address(0x5e), address(0x4057)];
const evm = new Evm();
evm.serve(to, () => ({ status: Status.Revert, output: new Uint8Array(0) }));

/** Whether the engine answered by itself. */
function passes(shortcut: Shortcut, encoded: string) {
  evm.shortcut(to, 0, shortcut);
  return (
    evm.call({ from, to, data: Buffer.from(`00000000${encoded.slice(2)}`, "hex"), gas: 1e6 }).status === Status.Success
  );
}

const encode = (types: string, values: unknown[]) => AbiParameters.encode(AbiParameters.from(types), values);

test("two words are near exactly when their distance is within the third", () => {
  const random = new Random(1n);
  for (let round = 0; round < 2000; round++) {
    const [a, b] = [randomWord(random), randomWord(random)];
    for (const [shortcut, read] of [
      ["near", BigInt.asUintN],
      ["signedNear", BigInt.asIntN],
    ] as const) {
      const difference = read(256, a) - read(256, b);
      const distance = difference < 0n ? -difference : difference;
      const within = (limit: bigint) => passes(shortcut, encode("uint256, uint256, uint256", [a, b, limit]));
      expect([within(distance), distance > 0n && within(distance - 1n)], `${a} ${b}`).toEqual([true, false]);
    }
  }
});

test("strings and arrays pass only when they are equal, and malformed calldata is left to the host", () => {
  const texts = ["", "a", "b", "a".repeat(32), "a".repeat(33), `${"a".repeat(32)}b`, "a\0"];
  const lists = [[], [0n], [1n], [1n, 2n], [1n, 3n], [1n, 2n, 0n]];
  for (const [shortcut, type, values] of [
    ["sameBytes", "string", texts],
    ["sameWords", "uint256[]", lists],
  ] as const) {
    for (const left of values) {
      for (const right of values) {
        expect(passes(shortcut, encode(`${type}, ${type}, string`, [left, right, "why"]))).toBe(left === right);
      }
    }
  }
  const whole = encode("string, string", ["a".repeat(32), "a".repeat(32)]);
  expect([passes("sameBytes", whole), passes("sameBytes", whole.slice(0, -2))]).toEqual([true, false]);
  for (const far of [2n ** 255n, 2n ** 32n + 64n, 97n]) {
    expect(passes("sameBytes", encode("uint256, uint256, uint256", [far, far, 0n]))).toBe(false);
    expect(passes("sameWords", encode("uint256, uint256, uint256", [64n, 64n, far]))).toBe(false);
  }
});
