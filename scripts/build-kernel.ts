/** Compiles the engine's kernel with AssemblyScript, unless its sources are as they were last time. */

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { digestOf, filesUnder } from "./sources.ts";

const OUTPUT = "dist/kernel.wasm";
const INLINE_SIZE = 150;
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
  const { default: binaryen } = await import("assemblyscript/binaryen");
  // Node 20 inlines nothing in WebAssembly, and every call there checks the stack and spills all registers.
  const inlineSmallFunctions = (module: InstanceType<typeof binaryen.Module>): void => {
    binaryen.setOptimizeLevel(3);
    binaryen.setDebugInfo(true);
    module.optimize();
    binaryen.setAlwaysInlineMaxSize(INLINE_SIZE);
    module.runPasses(["inlining-optimizing"]);
  };
  const options = "-O3 --runtime stub --importMemory --exportTable --enable simd --noAssert --use abort= --debug";
  const { error } = await asc.main(["src/evm/kernel/index.ts", "-o", OUTPUT, ...options.split(" ")], {
    stderr: process.stderr,
    transforms: [{ afterCompile: inlineSmallFunctions } as never],
  });
  if (error) throw error;
  writeFileSync(STAMP, digest);
}
