import { keccak_256 } from "@noble/hashes/sha3.js";
import { fromInteger } from "../../support/bytes.ts";
import { load, onFirstUse } from "../../support/lazy.ts";
import { secp256k1 } from "../../support/secp256k1.ts";
import { isZero, type Precompile, padded } from "./precompile.ts";

const p256 = onFirstUse(() => (load("@noble/curves/nist.js") as typeof import("@noble/curves/nist.js")).p256);

/** Both precompiles succeed with no output when the signature is bad. */
const badSignature = new Uint8Array(0);

export const ecrecover: Precompile = {
  price: () => 3000,
  run(given: Uint8Array): Uint8Array {
    const input = padded(given, 0, 128);
    const recoveryBit = input[63] - 27;
    if (!isZero(input.subarray(32, 63)) || (recoveryBit !== 0 && recoveryBit !== 1)) return badSignature;
    const library = secp256k1();
    const base = library.heap_base();
    const heap = new Uint8Array(library.memory.buffer, base);
    heap.set(input);
    heap[63] = recoveryBit;
    if (library.secp256k1_recover_public_key(base + 63, base, 32, base + 128) !== 1) return badSignature;
    return keccak_256(heap.subarray(129, 193)).fill(0, 0, 12);
  },
};

export const p256Verify: Precompile = {
  price: () => 6900,
  run(input: Uint8Array): Uint8Array {
    if (input.length !== 160) return badSignature;
    const key = Uint8Array.of(4, ...input.subarray(96));
    const valid = p256().verify(input.subarray(32, 96), input.subarray(0, 32), key, { prehash: false, lowS: false });
    return valid ? fromInteger(1n) : badSignature;
  },
};
