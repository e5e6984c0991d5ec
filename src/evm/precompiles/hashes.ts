import { load, onFirstUse } from "../../support/lazy.ts";
import type { Precompile } from "./precompile.ts";

const crypto = onFirstUse((): typeof import("node:crypto") => load("node:crypto"));

function hash(algorithm: string, baseGas: number, wordGas: number): Precompile {
  return {
    cheap: true,
    price: (input) => baseGas + wordGas * Math.ceil(input.length / 32),
    run(input: Uint8Array): Uint8Array {
      const digest = crypto().hash(algorithm, input, "buffer");
      const word = new Uint8Array(32);
      word.set(digest, 32 - digest.length);
      return word;
    },
  };
}

export const sha256: Precompile = hash("sha256", 60, 12);
export const ripemd160: Precompile = hash("ripemd160", 600, 120);
