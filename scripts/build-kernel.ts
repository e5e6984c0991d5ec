/** Compiles the engine's kernel with AssemblyScript, unless its sources are as they were last time. */

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { FIRST_PAGES, MAX_PAGES } from "../src/evm/layout.ts";
import { digestOf, filesUnder } from "./sources.ts";

const OUTPUT = "dist/kernel.wasm";
const STAMP = "dist/kernel-digest.txt";
const INLINE_SIZE = 600;
/** Rare or long, so that a copy inside a caller would only keep that caller from being inlined itself. */
const NEVER_INLINED = {
  calls: ["callHost", "callInIsolation"],
  cells: ["findOrAddCell", "wipeStamps"],
  coverage: ["demoteEdges"],
  creation: ["beginCreation", "create", "depositCode", "pushCreation"],
  destruction: ["selfDestruct"],
  division: ["divideByLimbs"],
  driver: ["runToEnd"],
  frames: ["noteFailure", "undoFrame"],
  isolation: ["beginIsolatedCall", "coolForStaticCall", "endIsolatedCall"],
  journal: ["extendJournal", "notifyOfUndoing", "transfer"],
  keccak: ["absorbLongPrefix", "hashUneven", "keccakInto", "remember"],
  metering: ["borrowGas", "returnGas"],
  pranks: ["bequeathOpenPrank", "inheritOpenPrank"],
  recording: ["recordEntry", "recordExit", "recordPreimage", "reportAccess"],
  regions: ["placeInAnnex", "reachTo"],
  shortcuts: ["areSameLists", "logOrder"],
  combinations: ["addCombination"],
  templates: ["assignTemplate", "dropTemplates"],
  views: ["closeView"],
};

async function compileToText(): Promise<{ text: string; features: number }> {
  const { default: asc } = await import("assemblyscript/asc");
  const compiled = { text: "", features: 0 };
  const afterCompile = (module: { emitText(): string; getFeatures(): number }): void => {
    compiled.text = module.emitText();
    compiled.features = module.getFeatures();
  };
  const memory = `--importMemory --sharedMemory --initialMemory ${FIRST_PAGES} --maximumMemory ${MAX_PAGES}`;
  const options = `--runtime stub --exportTable --enable simd,threads --noAssert --use abort= --debug ${memory}`;
  const { error } = await asc.main(["src/evm/kernel/index.ts", ...options.split(" ")], {
    stderr: process.stderr,
    transforms: [{ afterCompile } as never],
  });
  if (error) throw error;
  return compiled;
}

/** Neither AssemblyScript nor Binaryen's API can state a hint, but the text format can. */
function withBranchHints(text: string): string {
  const marked = /\(if(?: \(result \w+\))?\s+\(call \$\S+\/hints\/rare\s/g;
  const unplaced = text.replace(marked, "").match(/\(call \$\S+\/hints\/rare\s/g);
  if (unplaced) throw new Error(`${unplaced.length} uses of rare() in the kernel are not the condition of an if.`);
  return text.replace(marked, '(@metadata.code.branch_hint "\\00") $&');
}

export async function buildKernel(): Promise<void> {
  const digest = digestOf([
    "package-lock.json",
    "scripts/build-kernel.ts",
    "src/evm/layout.ts",
    ...filesUnder("src/evm/kernel"),
  ]);
  if (existsSync(OUTPUT) && existsSync(STAMP) && readFileSync(STAMP, "utf8") === digest) return;
  const { default: binaryen } = await import("assemblyscript/binaryen");
  const { text, features } = await compileToText();
  const module = binaryen.parseText(withBranchHints(text));
  module.setFeatures(features);
  binaryen.setOptimizeLevel(3);
  binaryen.setShrinkLevel(0);
  binaryen.setDebugInfo(true);
  for (const [file, names] of Object.entries(NEVER_INLINED)) {
    for (const name of names) {
      const path = `src/evm/kernel/${file}/${name}`;
      if (!module.getFunction(path)) throw new Error(`The kernel has no function ${path}.`);
      binaryen.setPassArgument("no-inline", path);
      module.runPasses(["no-inline"]);
    }
  }
  module.optimize();
  // Node 20 inlines nothing in WebAssembly, and every call there checks the stack and spills all registers.
  binaryen.setAlwaysInlineMaxSize(INLINE_SIZE);
  module.runPasses(["inlining-optimizing"]);
  module.optimize();
  writeFileSync(OUTPUT, module.emitBinary());
  writeFileSync(STAMP, digest);
}
