/** ox starts its build of libsecp256k1 only behind a promise, so we take the binary and start it ourselves. */

import { wasmBase64 } from "ox/_types/wasm/internal/secp256k1.wasm";
import { onFirstUse } from "./lazy.ts";

/**
 * Parameters are addresses in `memory`, which is free from `heap_base` on. A signature is the recovery bit, r and s;
 * a public key is uncompressed. Each function returns 1 if it succeeded.
 */
interface Secp256k1 {
  memory: WebAssembly.Memory;
  heap_base(): number;
  secp256k1_init(): number;
  secp256k1_recover_public_key(signature: number, digest: number, digestSize: number, out: number): number;
  secp256k1_get_public_key(key: number, out: number): number;
  secp256k1_sign(
    digest: number,
    digestSize: number,
    key: number,
    entropy: number,
    entropySize: number,
    prehash: number,
    out: number,
  ): number;
}

export const secp256k1 = onFirstUse((): Secp256k1 => {
  const module = new WebAssembly.Module(Buffer.from(wasmBase64, "base64"));
  const library = new WebAssembly.Instance(module).exports as unknown as Secp256k1;
  if (library.secp256k1_init() !== 1) throw new Error("libsecp256k1 did not start.");
  library.memory.grow(1);
  return library;
});
