/** Builds the kernel and the interpreters, and bundles the source. */

import { writeFileSync } from "node:fs";
import { interpreterName } from "../src/evm/built-modules.ts";
import { generateInterpreter } from "../src/evm/compiler/interpreter.ts";
import { VARIANT_COMPARING, VARIANT_PLAIN, VARIANT_STEPPING } from "../src/evm/layout.ts";
import { buildKernel } from "./build-kernel.ts";
import { bundle } from "./bundle.ts";
import { digestOf, filesUnder } from "./sources.ts";

const sources = filesUnder("src");
await bundle(sources);
await buildKernel();
for (const variant of [VARIANT_PLAIN, VARIANT_COMPARING, VARIANT_STEPPING]) {
  writeFileSync(`dist/${interpreterName(variant)}.wasm`, generateInterpreter(variant));
}
// Queue workers refuse batches from any other build, and no other build's traces are taken from the cache.
writeFileSync("dist/source-digest.txt", digestOf(sources));
