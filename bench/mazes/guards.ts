/** Random conditions in Solidity that all hold for one hidden choice of values, so every planted bug is reachable. */

import type { Random } from "../../src/search/random.ts";

/** A `uint256` expression, with the value that it has for the hidden choice. */
export interface Term {
  text: string;
  value: bigint;
}

const word = (value: bigint): bigint => BigInt.asUintN(256, value);

/** Values of many sizes, none of which has to appear in the code. */
export function hiddenTerms(names: readonly string[], random: Random): Term[] {
  return names.map((text) => ({ text, value: random.wide(random.pick([6, 16, 40, 64, 100])) }));
}

function expression(terms: readonly Term[], random: Random): Term {
  const [x, y] = random.shuffle([...terms, ...terms]);
  const k = 2n + random.wide(12);
  const c = random.wide(60);
  const shift = BigInt(random.index(x.value.toString(2).length));
  const modulus = 1000n + random.wide(24);
  return random.pick<Term>([
    x,
    { text: `${x.text} * ${k} + ${c}`, value: x.value * k + c },
    { text: `${x.text} + ${k} * ${y.text}`, value: x.value + k * y.value },
    { text: `${x.text} - ${y.text} + ${c}`, value: word(x.value - y.value + c) },
    { text: `${x.text} % ${modulus}`, value: x.value % modulus },
    { text: `(${x.text} * ${k} + ${c}) % ${modulus}`, value: (x.value * k + c) % modulus },
    { text: `${x.text} * ${k} / 1e4`, value: (x.value * k) / 10_000n },
    { text: `(${x.text} >> ${shift}) & 0xffffff`, value: (x.value >> shift) & 0xffffffn },
    { text: `${x.text} ^ ${c}`, value: x.value ^ c },
    { text: `${x.text} ^ ${y.text} ^ ${c}`, value: x.value ^ y.value ^ c },
  ]);
}

/** For use inside `unchecked`. */
export function condition(terms: readonly Term[], random: Random): string {
  const { text, value } = expression(terms, random);
  const slack = random.wide(random.index(value.toString(2).length));
  return random.pick([
    `(${text}) == ${value}`,
    `(${text}) == ${value}`,
    `(${text}) >= ${value - slack}`,
    `(${text}) <= ${word(value + slack) < value ? value : value + slack}`,
    `(${text}) != ${word(value + 1n + slack)}`,
  ]);
}

export function nested(terms: readonly Term[], depth: number, body: string, random: Random): string {
  let text = body;
  for (let level = 0; level < depth; level++) text = `if (${condition(terms, random)}) { ${text} }`;
  return text;
}
