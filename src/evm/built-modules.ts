/** The WebAssembly that the build writes: the kernel, and an interpreter for each fork and variant. */

import { readFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { packageFile } from "../support/package-files.ts";
import type { Fork } from "./types.ts";

const modules = new Map<string, WebAssembly.Module>();

/**
 * Has V8 optimise later. By default it would spend more time on traces, and on the JavaScript that
 * makes them, than they ever run. Only Node 20's V8 has the second flag.
 */
function tuneV8(): void {
  setFlagsFromString("--wasm-tiering-budget=40000000");
  if (process.versions.v8.startsWith("11.3.")) setFlagsFromString("--interrupt-budget=1500000");
}

export function interpreterName(fork: Fork, variant: number): string {
  return `interpreter-${fork}-${variant}`;
}

export function builtModule(name: string): WebAssembly.Module {
  if (modules.size === 0) tuneV8();
  const module = modules.get(name) ?? new WebAssembly.Module(readFileSync(packageFile(`dist/${name}.wasm`)));
  modules.set(name, module);
  return module;
}
