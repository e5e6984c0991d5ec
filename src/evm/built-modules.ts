/** The WebAssembly that the build writes: the kernel, and an interpreter for each variant. */

import { readFileSync } from "node:fs";
import { packageFile } from "../support/package-files.ts";
import { tuneV8 } from "./v8-flags.ts";

const modules = new Map<string, WebAssembly.Module>();

export function interpreterName(variant: number): string {
  return `interpreter-${variant}`;
}

export function builtModule(name: string): WebAssembly.Module {
  if (modules.size === 0) tuneV8();
  const module = modules.get(name) ?? new WebAssembly.Module(readFileSync(packageFile(`dist/${name}.wasm`)));
  modules.set(name, module);
  return module;
}
