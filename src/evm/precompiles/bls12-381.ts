/** EIP-2537. */

import { onFirstUse } from "../../support/lazy.ts";
import { MclCurve } from "./mcl.ts";
import { type Group, PairingCurve } from "./pairing-curve.ts";
import type { Precompile } from "./precompile.ts";

const groups = {
  G1: { pointSize: 128, addGas: 375, multiplyGas: 12_000, mapGas: 5500 },
  G2: { pointSize: 256, addGas: 600, multiplyGas: 22_500, mapGas: 23_800 },
};
const PAIR_SIZE = groups.G1.pointSize + groups.G2.pointSize;

/** Thousandths of the full price for 1, 2, 3... multiplications. The last stands for any more. */
const discounts: Record<Group, number[]> = {
  G1: [
    1000, 949, 848, 797, 764, 750, 738, 728, 719, 712, 705, 698, 692, 687, 682, 677, 673, 669, 665, 661, 658, 654, 651,
    648, 645, 642, 640, 637, 635, 632, 630, 627, 625, 623, 621, 619, 617, 615, 613, 611, 609, 608, 606, 604, 603, 601,
    599, 598, 596, 595, 593, 592, 591, 589, 588, 586, 585, 584, 582, 581, 580, 579, 577, 576, 575, 574, 573, 572, 570,
    569, 568, 567, 566, 565, 564, 563, 562, 561, 560, 559, 558, 557, 556, 555, 554, 553, 552, 551, 550, 549, 548, 547,
    547, 546, 545, 544, 543, 542, 541, 540, 540, 539, 538, 537, 536, 536, 535, 534, 533, 532, 532, 531, 530, 529, 528,
    528, 527, 526, 525, 525, 524, 523, 522, 522, 521, 520, 520, 519,
  ],
  G2: [
    1000, 1000, 923, 884, 855, 832, 812, 796, 782, 770, 759, 749, 740, 732, 724, 717, 711, 704, 699, 693, 688, 683, 679,
    674, 670, 666, 663, 659, 655, 652, 649, 646, 643, 640, 637, 634, 632, 629, 627, 624, 622, 620, 618, 615, 613, 611,
    609, 607, 606, 604, 602, 600, 598, 597, 595, 593, 592, 590, 589, 587, 586, 584, 583, 582, 580, 579, 578, 576, 575,
    574, 573, 571, 570, 569, 568, 567, 566, 565, 563, 562, 561, 560, 559, 558, 557, 556, 555, 554, 553, 552, 552, 551,
    550, 549, 548, 547, 546, 545, 545, 544, 543, 542, 541, 541, 540, 539, 538, 537, 537, 536, 535, 535, 534, 533, 532,
    532, 531, 530, 530, 529, 528, 528, 527, 526, 526, 525, 524, 524,
  ],
};

const curve = onFirstUse(
  () =>
    new PairingCurve({
      mclCurve: MclCurve.bls12_381,
      encodedSize: 64,
      significantSize: 48,
      imaginaryFirst: false,
      primeOrderG1: false,
    }),
);

function isListOf(input: Uint8Array, itemSize: number): boolean {
  return input.length > 0 && input.length % itemSize === 0;
}

export function blsAdd(group: Group): Precompile {
  const { pointSize, addGas } = groups[group];
  return {
    price: () => addGas,
    run: (input) => (input.length === 2 * pointSize ? curve().add(group, input) : undefined),
  };
}

export function blsMultiply(group: Group): Precompile {
  const { pointSize, multiplyGas } = groups[group];
  return {
    price(input: Uint8Array): number {
      const count = Math.floor(input.length / (pointSize + 32));
      const discount = discounts[group][Math.min(count, discounts[group].length) - 1] ?? 0;
      return Math.floor((count * multiplyGas * discount) / 1000);
    },
    run: (input) => (isListOf(input, pointSize + 32) ? curve().multiply(group, input) : undefined),
  };
}

export function blsMap(group: Group): Precompile {
  const { pointSize, mapGas } = groups[group];
  return {
    price: () => mapGas,
    run: (input) => (input.length === pointSize / 2 ? curve().map(group, input) : undefined),
  };
}

export const blsPairing: Precompile = {
  price: (input) => 37_700 + 32_600 * Math.floor(input.length / PAIR_SIZE),
  run: (input) => (isListOf(input, PAIR_SIZE) ? curve().checkPairing(input) : undefined),
};
