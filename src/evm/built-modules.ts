/** The WebAssembly that the build writes: the kernel, and an interpreter for each variant. */

import { readFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { packageFile } from "../support/package-files.ts";

const modules = new Map<string, WebAssembly.Module>();

function tuneV8(): void {
  const version = Number.parseFloat(process.versions.v8);
  // By default V8 would spend more time optimising traces, and the JavaScript that makes them, than they ever run.
  setFlagsFromString("--wasm-tiering-budget=40000000");
  if (version === 11.3) setFlagsFromString("--interrupt-budget=500000");
  // Later versions follow branch hints unasked.
  if (version < 14) setFlagsFromString("--experimental-wasm-branch-hinting");
}

export function interpreterName(variant: number): string {
  return `interpreter-${variant}`;
}

export function builtModule(name: string): WebAssembly.Module {
  if (modules.size === 0) tuneV8();
  const module = modules.get(name) ?? new WebAssembly.Module(readFileSync(packageFile(`dist/${name}.wasm`)));
  modules.set(name, module);
  return module;
}
