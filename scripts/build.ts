/** Builds the kernel and the interpreters, and bundles every `src/**\/NAME.entry.ts` into `dist/NAME.js`. */

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { build } from "esbuild";
import { interpreterName } from "../src/evm/built-modules.ts";
import { generateInterpreter } from "../src/evm/compiler/interpreter.ts";
import { VARIANT_PLAIN, VARIANT_PROBING, VARIANT_STEPPING } from "../src/evm/layout.ts";
import { buildKernel } from "./build-kernel.ts";
import { digestOf, filesUnder } from "./sources.ts";

const manifest: { dependencies: Record<string, string> } = JSON.parse(readFileSync("package.json", "utf8"));
// Every start needs these, and they load several times faster from a bundle.
const bundled = new Set(["ox", "abitype", "commander", "valibot", "smol-toml", "semver", "@noble/hashes"]);

const sources = filesUnder("src");
const entryPoints = sources
  .filter((path) => path.endsWith(".entry.ts"))
  .map((path) => ({ in: path, out: basename(path, ".entry.ts") }));

rmSync("dist/chunks", { recursive: true, force: true });
await build({
  entryPoints,
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  external: Object.keys(manifest.dependencies).filter((name) => !bundled.has(name)),
  // Bundled CommonJS packages call `require` for Node's own modules.
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  logLevel: "warning",
});
await buildKernel();
for (const variant of [VARIANT_PLAIN, VARIANT_PROBING, VARIANT_STEPPING]) {
  writeFileSync(`dist/${interpreterName(variant)}.wasm`, generateInterpreter(variant));
}
// Queue workers refuse batches from any other build.
writeFileSync("dist/source-digest.txt", digestOf(sources));
