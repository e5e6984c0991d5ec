/**
 * The child process that holds solc-js. It is a process because the compiler is large, installs global error handlers
 * and can crash. Each message is a standard JSON input, and is answered with the output.
 */

import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import type { StandardInput } from "./standard-json.ts";

type ReadCallback = (path: string) => { contents: string } | { error: string };

interface Solc {
  version(): string;
  compile(input: string, callbacks: { import: ReadCallback }): string;
}

// Node 20 optimizes code that has barely run, which costs a quarter of a short build and makes it no faster.
setFlagsFromString("--wasm-tiering-budget=13000000");

const [soljson, version] = process.argv.slice(2);
const load = createRequire(import.meta.url);
const solc: Solc = load("solc/wrapper.js")(load(soljson));

process.on("message", (input: StandardInput) => {
  // solc-js copies its input onto a small stack, so sources go in through the callback, which uses the heap.
  const sources = Object.fromEntries(Object.keys(input.sources).map((name) => [name, { urls: [name] }]));
  const read: ReadCallback = (name) =>
    Object.hasOwn(input.sources, name) ? { contents: input.sources[name].content } : { error: "File not found" };
  try {
    if (/^[\d.]+/.exec(solc.version())?.[0] !== version) throw new Error(`its package holds ${solc.version()}`);
    process.send?.({ output: solc.compile(JSON.stringify({ ...input, sources }), { import: read }) });
  } catch (error) {
    process.send?.({ crash: String(error).slice(0, 200) });
  }
});
