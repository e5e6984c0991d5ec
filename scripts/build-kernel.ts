/** Compiles the engine's kernel with AssemblyScript, unless its sources are as they were last time. */

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { digestOf, filesUnder } from "./sources.ts";

const OUTPUT = "dist/kernel.wasm";
const STAMP = "dist/kernel-digest.txt";

export async function buildKernel(): Promise<void> {
  const digest = digestOf([
    "package-lock.json",
    "scripts/build-kernel.ts",
    "src/evm/layout.ts",
    ...filesUnder("src/evm/kernel"),
  ]);
  if (existsSync(OUTPUT) && existsSync(STAMP) && readFileSync(STAMP, "utf8") === digest) return;
  const { default: asc } = await import("assemblyscript/asc");
  const options = "-O3 --runtime stub --importMemory --exportTable --enable simd --noAssert --use abort= --debug";
  const { error } = await asc.main(["src/evm/kernel/index.ts", "-o", OUTPUT, ...options.split(" ")], {
    stderr: process.stderr,
  });
  if (error) throw error;
  writeFileSync(STAMP, digest);
}
