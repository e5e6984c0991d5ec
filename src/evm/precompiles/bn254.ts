/** EIP-196 and EIP-197, at the prices of EIP-1108. */

import { onFirstUse } from "../../support/lazy.ts";
import { MclCurve } from "./mcl.ts";
import { PairingCurve } from "./pairing-curve.ts";
import { type Precompile, padded } from "./precompile.ts";

const PAIR_SIZE = 192;

const curve = onFirstUse(
  () =>
    new PairingCurve({
      mclCurve: MclCurve.bn254,
      encodedSize: 32,
      significantSize: 32,
      imaginaryFirst: true,
      primeOrderG1: true,
    }),
);

export const bnAdd: Precompile = {
  price: () => 150,
  run: (input) => curve().add("G1", padded(input, 0, 128)),
};

export const bnMultiply: Precompile = {
  price: () => 6000,
  run: (input) => curve().multiply("G1", padded(input, 0, 96)),
};

export const bnPairing: Precompile = {
  price: (input) => 45_000 + 34_000 * Math.floor(input.length / PAIR_SIZE),
  run: (input) => (input.length % PAIR_SIZE === 0 ? curve().checkPairing(input) : undefined),
};
