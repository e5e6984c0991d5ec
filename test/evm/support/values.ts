import type { Random } from "../../../src/search/random.ts";

const around = (bits: number) => [-1n, 0n, 1n].map((step) => (1n << BigInt(bits)) + step);

/** Where limbs carry, signs flip, and shifts and byte indexes run out. */
export const EDGES: bigint[] = [
  ...new Set(
    [
      ...[
        0n,
        1n,
        2n,
        3n,
        7n,
        30n,
        31n,
        32n,
        33n,
        63n,
        64n,
        65n,
        127n,
        128n,
        192n,
        255n,
        256n,
        257n,
        -1n,
        -2n,
        -(1n << 64n),
        -(1n << 128n),
      ],
      ...[32, 63, 64, 128, 192, 255].flatMap(around),
      (1n << 160n) - 1n,
      10n ** 18n,
    ].map((value) => BigInt.asUintN(256, value)),
  ),
];

const LIMBS = [0n, 1n, 2n, 0x7fffffffn, 0x80000000n, 0x80000001n, 0xfffffffen, 0xffffffffn];

/** Words built from extreme limbs reach the rare corrections of long division, which random words never do. */
export function randomWord(random: Random): bigint {
  const kind = random.index(5);
  if (kind === 0) return random.pick(EDGES);
  if (kind === 1) return BigInt(random.index(300));
  if (kind === 2) return random.wide(1 + random.index(256));
  let word = 0n;
  for (let limbs = 1 + random.index(8); limbs > 0; limbs--) {
    word = (word << 32n) | (random.chance(0.85) ? random.pick(LIMBS) : random.wide(32));
  }
  return word;
}

export const UNARY = ["ISZERO", "NOT", "CLZ"];
export const COMPARISONS = ["LT", "GT", "SLT", "SGT", "EQ"];
export const BINARY = [
  ..."ADD MUL SUB DIV SDIV MOD SMOD EXP SIGNEXTEND AND OR XOR BYTE SHL SHR SAR".split(" "),
  ...COMPARISONS,
];
export const TERNARY = ["ADDMOD", "MULMOD"];
