import { expect, test } from "vitest";
import { Random } from "../../src/search/random.ts";
import { type Assembly, assemble, words } from "./support/assemble.ts";
import { load, TIERS, transact } from "./support/engine.ts";
import { runReference } from "./support/reference.ts";
import { lone } from "./support/scenario.ts";
import { BINARY, EDGES, randomWord, TERNARY, UNARY } from "./support/values.ts";

/** The ways in which an operand reaches an opcode. The compiler makes different code for each. */
const forms: ((value: bigint, offset: number) => Assembly)[] = [
  (value) => value,
  (_, offset) => [offset, "CALLDATALOAD"],
  // Known to be narrow, but not known.
  (value, offset) => [offset, "CALLDATALOAD", (1n << BigInt(value.toString(2).length)) - 1n, "AND"],
];

/** Applies the opcode to every tuple in calldata, whose first operand is the top of the stack. */
function looping(opcode: string, arity: number) {
  const operands = Array.from({ length: arity }, (_, i) => [`DUP${i + 1}`, 32 * (arity - 1 - i), "ADD CALLDATALOAD"]);
  return assemble(
    ["0 next:", operands, opcode, "MSIZE MSTORE", 32 * arity, "ADD DUP1 CALLDATASIZE GT @next JUMPI"],
    "MSIZE 0 RETURN",
  );
}

/** The same in straight-line code, with each operand in a form of its own. */
function unrolled(opcode: string, tuples: bigint[][], random: Random) {
  const steps = tuples.map((tuple, index) => {
    const operands = tuple.map((value, place) => random.pick(forms)(value, 32 * (index * tuple.length + place)));
    return [operands.reverse(), opcode, 32 * index, "MSTORE"];
  });
  return assemble(steps, "MSIZE 0 RETURN");
}

async function check(opcode: string, code: Uint8Array, tuples: bigint[][]) {
  const scenario = lone(code);
  const transaction = { data: words(...tuples.flat()), value: 0n, gas: 16_000_000 };
  const expected = await runReference(scenario, transaction);
  expect(expected.output.length).toBe(2 + 64 * tuples.length);
  for (const tier of TIERS) {
    const { result } = transact(load(tier, scenario), scenario, transaction);
    const wordAt = (output: string, index: number) => output.slice(2 + 64 * index, 66 + 64 * index);
    const wrong = tuples.findIndex((_, index) => wordAt(result.output, index) !== wordAt(expected.output, index));
    const call = `${tier}: ${opcode}(${tuples[wrong]?.map((value) => `0x${value.toString(16)}`).join(", ")})`;
    expect(wordAt(result.output, wrong), call).toBe(wordAt(expected.output, wrong));
    expect(result).toEqual(expected);
  }
}

const operations = [UNARY, BINARY, TERNARY].flatMap((names, index) => names.map((name) => [name, index + 1] as const));

test.each(operations)("%s is right on edge values, as constants and at run time", async (opcode, arity) => {
  const random = new Random(2n).child(opcode);
  const tuple = (draw: () => bigint) => Array.from({ length: arity }, draw);
  const edges = EDGES.flatMap((a) =>
    arity === 1 ? [[a]] : EDGES.map((b) => [a, b, random.pick(EDGES)].slice(0, arity)),
  );
  const tuples = [...edges, ...Array.from({ length: 1500 }, () => tuple(() => randomWord(random)))];
  await check(opcode, looping(opcode, arity), tuples);
  const sample = random.shuffle(tuples).slice(0, 600);
  await check(opcode, unrolled(opcode, sample, random), sample);
});
