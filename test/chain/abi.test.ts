import type { AbiParameter } from "abitype";
import fc from "fast-check";
import * as AbiParameters from "ox/AbiParameters";
import { expect, test } from "vitest";
import { AbiValueError, coderOf, fromHex, functionCoder, toHex } from "../../src/chain/index.ts";

type Typed = [AbiParameter, fc.Arbitrary<unknown>];

const hex = (minLength: number, maxLength: number) =>
  fc.uint8Array({ minLength, maxLength }).map((bytes) => toHex(bytes));
const width = fc.integer({ min: 1, max: 32 });

const { typed } = fc.letrec<{ typed: Typed }>((tie) => ({
  typed: fc.oneof(
    { maxDepth: 3 },
    width.map((n): Typed => [{ type: `uint${8 * n}` }, fc.bigInt(0n, 256n ** BigInt(n) - 1n)]),
    width.map(
      (n): Typed => [{ type: `int${8 * n}` }, fc.bigInt(-(256n ** BigInt(n)) / 2n, 256n ** BigInt(n) / 2n - 1n)],
    ),
    width.map((n): Typed => [{ type: `bytes${n}` }, hex(n, n)]),
    fc.constantFrom<Typed>(
      [{ type: "bool" }, fc.boolean()],
      [{ type: "address" }, hex(20, 20)],
      [{ type: "bytes" }, hex(0, 70)],
      [{ type: "string" }, fc.string({ unit: "binary" })],
    ),
    fc.tuple(tie("typed"), fc.constantFrom(undefined, 1, 3)).map(([[element, values], length]): Typed => {
      const sizes = { minLength: length ?? 0, maxLength: length ?? 3 };
      return [{ ...element, type: `${element.type}[${length ?? ""}]` }, fc.array(values, sizes)];
    }),
    fc.array(tie("typed"), { minLength: 1, maxLength: 3 }).map((members): Typed => {
      const components = members.map(([parameter], index) => ({ ...parameter, name: `f${index}` }));
      const fields = Object.fromEntries(members.map(([, values], index) => [`f${index}`, values]));
      return [{ type: "tuple", components }, fc.record(fields, { noNullPrototype: true })];
    }),
  ),
}));

const lists = fc
  .array(typed, { minLength: 1, maxLength: 4 })
  .chain((list) => fc.tuple(fc.constant(list.map(([type]) => type)), fc.tuple(...list.map(([, values]) => values))));

test("encoding agrees with ox, and decoding undoes it", () => {
  fc.assert(
    fc.property(lists, ([parameters, values]) => {
      const encoded = coderOf(parameters).encode(values);
      expect(toHex(encoded)).toBe(AbiParameters.encode(parameters, values));
      expect(coderOf(parameters).decode(encoded)).toEqual(values);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("damaged data decodes or is refused, and never crashes", () => {
  let refused = 0;
  fc.assert(
    fc.property(lists, fc.nat(), fc.nat(255), fc.nat(40), ([parameters, values], at, byte, cut) => {
      const data = coderOf(parameters).encode(values);
      data[at % data.length] = byte;
      try {
        coderOf(parameters).decode(data.subarray(0, Math.max(0, data.length - cut)));
      } catch (error) {
        expect(error).toBeInstanceOf(AbiValueError);
        refused++;
      }
    }),
    { seed: 2, numRuns: 500 },
  );
  expect(refused).toBeGreaterThan(100);
});

test("offsets that all point at one array cannot make a huge value", () => {
  const word = (value: number) => value.toString(16).padStart(64, "0");
  const level = word(1000) + word(32_000).repeat(1000);
  const data = fromHex(word(32) + level.repeat(4));
  expect(() => coderOf("uint256[][][][]").decode(data)).toThrow("overlap");
});

test.each([
  ["uint8", 256],
  ["uint256", -1n],
  ["uint256", 1.5],
  ["int8", 128],
  ["address", "0x12"],
  ["bytes", "0xzz"],
  ["bool", 1],
  ["uint8[2]", [1]],
  ["(uint8 a, bool b)", { a: 1 }],
])("%s refuses %s", (type, value) => {
  expect(() => coderOf(type).encode([value])).toThrow(AbiValueError);
});

test("a function has its canonical signature and selector", () => {
  const coder = functionCoder("fill((address to, uint amount)[] orders) returns (bool)");
  expect(coder.signature).toBe("fill((address,uint256)[])");
  expect(toHex(functionCoder("transfer(address,uint256)").input.encode([`0x${"0".repeat(40)}`, 0]), 0, 4)).toBe(
    "0xa9059cbb",
  );
});
