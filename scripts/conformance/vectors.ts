/** Reading a folder of vectors, and what a runnable case looks like. */

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import type { EvmOptions, Fork } from "../../src/evm/types.ts";

export type Tier = NonNullable<EvmOptions["tier"]>;

export interface Case {
  name: string;
  /** What went wrong, a line each; nothing when the case passes. */
  run(tier: Tier): string[];
}

export const forks: readonly Fork[] = ["cancun", "prague", "osaka"];

/** Each file of `directory/kind`, by its name without extensions. Files are read one at a time. */
export function* vectorFiles<T>(directory: string, kind: string): Generator<{ name: string; read(): T }> {
  const folder = join(directory, kind);
  if (!existsSync(folder)) return;
  for (const file of readdirSync(folder, { recursive: true, encoding: "utf8" }).sort()) {
    const match = /^(.*)\.json(\.gz)?$/.exec(file);
    if (!match) continue;
    const read = (): T => {
      const bytes = readFileSync(join(folder, file));
      return JSON.parse((match[2] ? gunzipSync(bytes) : bytes).toString());
    };
    yield { name: match[1], read };
  }
}

export function bytesOf(hex: string): Uint8Array {
  return Buffer.from(hex.replace(/^0x/, ""), "hex");
}

export function hexOf(bytes: Uint8Array): `0x${string}` {
  return `0x${Buffer.from(bytes).toString("hex")}`;
}

export function mismatch(what: string, actual: unknown, expected: unknown): string[] {
  return actual === expected ? [] : [`${what}: got ${actual}, expected ${expected}`];
}
