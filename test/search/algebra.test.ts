import { expect, test } from "vitest";
import { Random } from "../../src/search/random.ts";
import { LocalSearch } from "../../src/search/solver/algebra/local-search.ts";
import { divide, evaluate, Operand } from "../../src/search/solver/algebra/terms.ts";

const WIDTHS = [64, 64, 64, 64, 64];
const drawInputs = (random) => WIDTHS.map((bits) => random.wide(bits));

function drawTerm(random) {
  const [x, y] = [random.index(WIDTHS.length), random.index(WIDTHS.length)];
  const plain = { x, operator: undefined, y: -1, factor: 1n, offset: 0n, bits: 64 };
  const small = BigInt(2 + random.index(60));
  return random.pick([
    plain,
    { ...plain, factor: small },
    { ...plain, offset: small },
    { ...plain, operator: "+", y },
    { ...plain, operator: "*", y },
  ]);
}

test("division undoes a product that wraps", () => {
  const random = new Random(1n);
  for (let round = 0; round < 500; round++) {
    const [x, factor] = [random.wide(64), (random.wide(56) | 1n) << BigInt(random.index(8))];
    const { least, step } = divide(BigInt.asUintN(64, x * factor), factor, 64);
    expect(x % step).toBe(least);
  }
  expect(divide(3n, 2n, 64)).toBeUndefined();
});

test("a term that is fitted to a few samples predicts others", () => {
  const random = new Random(2n);
  for (let round = 0; round < 300; round++) {
    const [term, operand] = [drawTerm(random), new Operand()];
    for (let samples = 0; samples < 6; samples++) {
      const inputs = drawInputs(random);
      operand.add({ inputs, value: evaluate(term, inputs) });
    }
    const unseen = drawInputs(random);
    expect(evaluate(operand.term(WIDTHS), unseen)).toBe(evaluate(term, unseen));
  }
});

test("local search solves relations that have a planted solution", () => {
  const random = new Random(3n);
  for (let round = 0; round < 60; round++) {
    const planted = drawInputs(random);
    const relations = Array.from({ length: 10 }, (_, index) => {
      const [a, b] = [drawTerm(random), drawTerm(random)];
      const gap = evaluate(a, planted) - evaluate(b, planted);
      if (index === 0) return { a, operator: "==", b: { ...b, offset: b.offset + gap } };
      return { a, operator: gap < 0n ? "<" : ">=", b };
    });
    let solved: bigint[] | undefined;
    for (let starts = 0; starts < 20 && !solved; starts++) {
      solved = new LocalSearch(relations, WIDTHS, random).solve(drawInputs(random), 50_000);
    }
    const outcomes = (inputs) =>
      relations.map(({ a, b }, index) => {
        const gap = evaluate(a, inputs) - evaluate(b, inputs);
        return index === 0 ? gap === 0n : gap < 0n;
      });
    expect(solved && outcomes(solved)).toEqual(outcomes(planted));
  }
});
