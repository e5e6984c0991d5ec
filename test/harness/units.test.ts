import type { AbiParameter } from "abitype";
import fc from "fast-check";
import { encode } from "ox/AbiParameters";
import { expect, test } from "vitest";
import { encodeValues, type Value } from "../../src/search/codec.ts";
import { paramOf } from "../../src/targets/abi-params.ts";
import { CalldataWriter, layoutOf } from "../../src/targets/harness/calls/calldata.ts";
import { Labels } from "../../src/targets/harness/failures/labels.ts";

/** An ABI type, with values of it for the search and for ox. */
interface Typed {
  parameter: AbiParameter;
  values: fc.Arbitrary<[Value, unknown]>;
}

const bytes = (minLength: number, maxLength: number) =>
  fc
    .uint8Array({ minLength, maxLength })
    .map((value): [Value, unknown] => [value, `0x${Buffer.from(value).toString("hex")}`]);
const unzip = (pairs: [Value, unknown][]): [Value, unknown] => [pairs.map(([own]) => own), pairs.map(([, ox]) => ox)];

const { tuple } = fc.letrec<{ any: Typed; array: Typed; tuple: Typed }>((tie) => ({
  any: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom<Typed>(
      { parameter: { type: "int72" }, values: fc.bigInt(-(2n ** 71n), 2n ** 71n - 1n).map((value) => [value, value]) },
      { parameter: { type: "bytes5" }, values: bytes(5, 5) },
      { parameter: { type: "bytes" }, values: bytes(0, 70) },
    ),
    tie("array"),
    tie("tuple"),
  ),
  array: fc.tuple(tie("any"), fc.constantFrom(undefined, 1, 2)).map(([{ parameter, values }, length]) => ({
    parameter: { ...parameter, type: `${parameter.type}[${length ?? ""}]` },
    values: fc.array(values, { minLength: length ?? 0, maxLength: length ?? 3 }).map(unzip),
  })),
  tuple: fc.array(tie("any"), { minLength: 1, maxLength: 3 }).map((fields) => ({
    parameter: { type: "tuple", components: fields.map(({ parameter }) => parameter) },
    values: fc.tuple(...fields.map(({ values }) => values)).map(unzip),
  })),
}));

test("calldata is written as ox encodes it", () => {
  const lane = new Uint32Array(1 << 18);
  const calls = tuple.chain(({ parameter, values }) => values.map((pair) => ({ parameter, pair })));
  fc.assert(
    fc.property(calls, ({ parameter, pair: [own, ox] }) => {
      const param = paramOf(parameter);
      const words = encodeValues([param], [own]);
      const writer = new CalldataWriter();
      const size = writer.write(layoutOf(param), words, 0, lane, lane.length - 8);
      const written = Buffer.from(new Uint8Array(lane.buffer, lane.byteLength - size).toReversed());
      expect(`0x${written.toString("hex")}`).toBe(
        encode((parameter as { components: AbiParameter[] }).components, ox as never),
      );
      expect(writer.cursor).toBe(words.length);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("calldata that would not fit is refused", () => {
  const param = paramOf({ type: "tuple", components: [{ type: "bytes" }] });
  const words = encodeValues([param], [[new Uint8Array(2 ** 20)]]);
  expect(new CalldataWriter().write(layoutOf(param), words, 0, new Uint32Array(1 << 18), (1 << 18) - 8)).toBe(-1);
});

test.each([
  ["Invalid: 5!=7, reason: GLOB-01: sums agree", "GLOB-01: sums agree"],
  ["solvent: 5 != 7", "solvent"],
  ["assertion failed: [1, 2] != [3]", "assertion failed"],
  ["Vault: a >= b: 1 < 2", "Vault: a >= b"],
  ["close: 1.5 !~= 2 (max delta: 0, real delta: 1)", "close"],
  ["account 0xAb12 owes -12.50 to P01 and #3", "account # owes # to P01 and #3"],
  ["check 1", "check 1"],
  ["check 1: 4 != 5", "check 1"],
  ["check 2", "check #"],
  ["26", "26"],
])("the stable part of %j is %j", (text, stable) => {
  const labels = new Labels(["check 1"]);
  labels.read(Buffer.from(text));
  expect(labels.text()).toBe(stable);
});
