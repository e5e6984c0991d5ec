/**
 * Bundles the source and the libraries among the development dependencies. A bundled library loads several times
 * faster, only when its chunk is imported, and without the parts of its package that Cupel never uses.
 */

import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { type BuildOptions, build, type Metafile } from "esbuild";
import { libraryFile } from "../src/support/lazy.ts";
import { withConstants } from "./constants.ts";

const manifest: { dependencies: Record<string, string> } = JSON.parse(readFileSync("package.json", "utf8"));

/** BullMQ and its libraries ask for these only for back ends and speed-ups that Cupel does not use. */
const NEVER_LOADED = ["pg", "redis", "@valkey/valkey-glide", "msgpackr-extract", "supports-color"];

const COMMON = {
  bundle: true,
  platform: "node",
  target: "node20",
  // The module builds of libraries can be shaken, which leaves out what is never called.
  mainFields: ["module", "main"],
  external: [...Object.keys(manifest.dependencies), ...NEVER_LOADED],
  metafile: true,
  logLevel: "warning",
} as const satisfies BuildOptions;

/** The libraries that the source loads in the middle of a transaction, with `load` of `support/lazy.ts`. */
function lazyLibraries(sources: readonly string[]): string[] {
  const texts = sources.map((path) => readFileSync(path, "utf8")).filter((text) => text.includes('/lazy.ts"'));
  const names = texts.flatMap((text) => [...text.matchAll(/\bload\(\s*"([^"]+)"/g)].map(([, name]) => name));
  return [...new Set(names)].filter((name) => !name.startsWith("node:"));
}

/** Their licences ask that their notices go wherever their code does. */
function notices(metafiles: readonly Metafile[]): string {
  const inputs = metafiles.flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const texts = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, "utf8").trim() : ""}\n`;
  });
  return [...new Set(texts)].join(`\n${"-".repeat(80)}\n\n`);
}

/** Every `NAME.entry.ts` among the sources becomes `dist/NAME.js`. */
export async function bundle(sources: readonly string[]): Promise<void> {
  for (const folder of ["dist/chunks", "dist/libraries"]) rmSync(folder, { recursive: true, force: true });
  const entries = sources.filter((path) => path.endsWith(".entry.ts"));
  const built = await Promise.all([
    build({
      ...COMMON,
      entryPoints: entries.map((path) => ({ in: path, out: basename(path, ".entry.ts") })),
      outdir: "dist",
      chunkNames: "chunks/[name]-[hash]",
      splitting: true,
      format: "esm",
      // Bundled CommonJS packages call `require` for Node's own modules.
      banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
    }),
    build({
      ...COMMON,
      entryPoints: lazyLibraries(sources).map((name) => ({ in: name, out: basename(libraryFile(name), ".cjs") })),
      outdir: "dist/libraries",
      outExtension: { ".js": ".cjs" },
      format: "cjs",
    }),
  ]);
  for (const path of Object.keys(built[0].metafile.outputs))
    writeFileSync(path, withConstants(readFileSync(path, "utf8")));
  writeFileSync("dist/THIRD-PARTY-NOTICES.txt", notices(built.map(({ metafile }) => metafile)));
}
