/**
 * Starts mcl, a pairing library, and exposes its C interface (mcl/bn.h).
 * The package starts it only behind a promise and for one curve at a time, so we take the binary from its loader.
 * That is why package.json names one exact version.
 */

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { onFirstUse } from "../../support/lazy.ts";

export const MclCurve = { bn254: 4, bls12_381: 5 } as const;

/** Bytes that a field element and a scalar take in mcl's memory, on either curve. */
export const FIELD_SIZE = 48;
const SCALAR_SIZE = 32;
const BUILD_SIGNATURE = (SCALAR_SIZE / 8) * 10 + FIELD_SIZE / 8;
const MAP_BY_RFC_9380 = 5;

export interface Mcl {
  /** Functions by their C names. Values are passed by address. */
  call: Record<string, (...parameters: number[]) => number>;
  memory: WebAssembly.Memory;
}

const compiled = onFirstUse((): WebAssembly.Module => {
  const loader = readFileSync(createRequire(import.meta.url).resolve("mcl-wasm/dist/mcl_c.js"), "latin1");
  const binary = /wasmBase64 = '([^']+)'/.exec(loader);
  if (!binary) throw new Error("The installed mcl-wasm is not the version that Cupel depends on.");
  return new WebAssembly.Module(Buffer.from(binary[1], "base64"));
});

export function startMcl(curve: number): Mcl {
  const memory = new WebAssembly.Memory({ initial: 32 });
  const call = new WebAssembly.Instance(compiled(), { env: { memory } }).exports as Mcl["call"];
  call.__wasm_call_ctors();
  if (call.mclBn_init(curve, BUILD_SIGNATURE) !== 0) throw new Error("mcl did not start.");
  if (curve === MclCurve.bls12_381) call.mclBn_setMapToMode(MAP_BY_RFC_9380);
  // Ethereum asks for the subgroup check in some operations only.
  call.mclBn_verifyOrderG1(0);
  call.mclBn_verifyOrderG2(0);
  return { call, memory };
}
