/** Reading a folder of vectors, and what every kind of case needs. */

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { Evm, type EvmOptions, type Hardfork } from "../../src/evm/index.ts";

export type Tier = NonNullable<EvmOptions["tier"]>;

export interface Case {
  name: string;
  /** What went wrong, a line each; nothing when the case passes. */
  run(tier: Tier): string[];
}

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

export const CODE_SIZE_LIMIT = 24_576;

const engines = new Map<string, Evm>();

/** Lends an empty engine with mainnet's rules, and empties it again. */
export function withEngine<T>(hardfork: Hardfork, tier: Tier, use: (evm: Evm) => T): T {
  const key = `${hardfork} ${tier}`;
  const evm =
    engines.get(key) ?? new Evm({ hardfork, tier, codeSizeLimit: CODE_SIZE_LIMIT, storageBlocksCreation: true });
  engines.set(key, evm);
  const empty = evm.state.snapshot();
  const result = use(evm);
  evm.state.restore(empty);
  return result;
}

/** An engine that threw may be in any state. */
export function forgetEngines(): void {
  engines.clear();
}

export function addressOf(number: number | bigint): `0x${string}` {
  return `0x${number.toString(16).padStart(40, "0")}`;
}
