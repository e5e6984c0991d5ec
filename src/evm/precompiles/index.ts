/** The precompiled contracts of each hardfork. Identity (0x04) is not here: the kernel copies the bytes itself. */

import { toAddress } from "../../support/bytes.ts";
import { type Hardfork, type HardforkChange, hardforkHas } from "../hardforks.ts";
import { type Address, type Reply, Status } from "../types.ts";
import { blake2f } from "./blake2f.ts";
import { blsAdd, blsMap, blsMultiply, blsPairing } from "./bls12-381.ts";
import { bnAdd, bnMultiply, bnPairing } from "./bn254.ts";
import { ResultCache } from "./cache.ts";
import { ripemd160, sha256 } from "./hashes.ts";
import { pointEvaluation } from "./kzg.ts";
import { berlinModexp, osakaModexp } from "./modexp.ts";
import type { Precompile } from "./precompile.ts";
import { ecrecover, p256Verify } from "./signatures.ts";

/** A later row replaces an earlier one of the same number. */
const PRECOMPILES: [number: number, precompile: Precompile, needs?: HardforkChange][] = [
  [1, ecrecover],
  [2, sha256],
  [3, ripemd160],
  [5, berlinModexp],
  [5, osakaModexp, "dearerModexp"],
  [6, bnAdd],
  [7, bnMultiply],
  [8, bnPairing],
  [9, blake2f],
  [10, pointEvaluation, "blobs"],
  [11, blsAdd("G1"), "blsPrecompiles"],
  [12, blsMultiply("G1"), "blsPrecompiles"],
  [13, blsAdd("G2"), "blsPrecompiles"],
  [14, blsMultiply("G2"), "blsPrecompiles"],
  [15, blsPairing, "blsPrecompiles"],
  [16, blsMap("G1"), "blsPrecompiles"],
  [17, blsMap("G2"), "blsPrecompiles"],
  [256, p256Verify, "p256Precompile"],
];

const nothing = new Uint8Array(0);
const cache = new ResultCache();

/** An output may be handed out again, so callers must not change it. */
export function precompilesFor(hardfork: Hardfork): Map<Address, (input: Uint8Array, gas: number) => Reply> {
  return new Map(
    PRECOMPILES.filter(([, , needs]) => needs === undefined || hardforkHas(hardfork, needs)).map(
      ([number, precompile]) => [
        toAddress(BigInt(number)),
        (input: Uint8Array, gas: number): Reply => {
          const gasUsed = precompile.price(input);
          if (gasUsed > gas) return { status: Status.OutOfGas, output: nothing };
          const output = precompile.cheap ? precompile.run(input) : cache.run(number, precompile, input);
          return output ? { status: Status.Success, output, gasUsed } : { status: Status.Fault, output: nothing };
        },
      ],
    ),
  );
}
