/** What a Hardhat config exports, as far as its text and the project's own modules tell. */

import { dirname, join, resolve } from "node:path";
import type { AnyNode } from "acorn";
import { InputError } from "../../support/errors.ts";
import { digest, readEntry, writeEntry } from "../cache.ts";
import { isFile, isInside, MIB, readText, relativePath } from "../files.ts";
import { asTable, type Table } from "./schema.ts";
import { type Scope, StaticValues } from "./static-value.ts";

/** This text stands where only running the file would tell the value. */
export const UNKNOWN = "\0unknown";

/** Plain JSON. An integer that a number cannot hold is text. */
export interface HardhatExport {
  solidity?: unknown;
  paths?: unknown;
  test?: unknown;
  /** The simulated network that is used when none is named. */
  network?: unknown;
}

/** Raise it when `readHardhatExport` makes something else of the same files. */
const FORMAT = 2;
const MAX_MODULES = 50;
const LOCAL_IMPORT = /\b(?:from|require)\s*\(?\s*["'](\.\.?\/[^"'\n]*)["']/g;
const ENDINGS = ["", ".ts", ".js", ".cjs", ".mjs", ".json", "/index.ts", "/index.js"];

export async function readHardhatExport(root: string, path: string): Promise<HardhatExport> {
  const modules = readModules(root, join(root, path));
  const key = `hardhat-${FORMAT}-${digest(JSON.stringify([...modules].map(([file, text]) => [relativePath(root, file), text])))}`;
  const known = readEntry<HardhatExport>(key);
  if (known) return known;
  const { solidity, paths, test, networks } = asTable(await evaluate(root, modules));
  const { hardfork } = asTable(asTable(networks).hardhat ?? asTable(networks).default);
  const found = { solidity, paths, test: asTable(test).solidity, network: { hardfork } };
  const json = JSON.stringify(found, (_key, item) => {
    if (typeof item === "symbol") return UNKNOWN;
    return typeof item === "bigint" ? (item <= Number.MAX_SAFE_INTEGER ? Number(item) : String(item)) : item;
  });
  // A URL may hold a key, so it stays out of the cache.
  if (!json.includes("://")) await writeEntry(key, JSON.parse(json));
  return JSON.parse(json);
}

function moduleAt(root: string, importer: string, specifier: string): string | undefined {
  const base = resolve(dirname(importer), specifier);
  return [...ENDINGS.map((ending) => base + ending), base.replace(/js$/, "ts")].find(
    (file) => /\.([cm]?[jt]s|json)$/.test(file) && isInside(file, root) && isFile(file),
  );
}

/** Texts by file, the config's first. Nearer imports are read first. */
function readModules(root: string, config: string): Map<string, string> {
  const modules = new Map([[config, readText(config, relativePath(root, config), MIB)]]);
  for (const [file, text] of modules) {
    for (const [, specifier] of text.matchAll(LOCAL_IMPORT)) {
      const imported = modules.size < MAX_MODULES ? moduleAt(root, file, specifier) : undefined;
      try {
        if (imported && !modules.has(imported)) modules.set(imported, readText(imported, specifier, MIB));
      } catch {
        // What a module that cannot be read exports is unknown, which matters only if a setting needs it.
      }
    }
  }
  return modules;
}

async function evaluate(root: string, modules: Map<string, string>): Promise<unknown> {
  const [{ transform }, { parse }] = await Promise.all([import("esbuild"), import("acorn")]);
  const [config] = modules.keys();
  const programs = new Map<string, AnyNode[]>();
  for (const [file, text] of modules) {
    try {
      const source = file.endsWith(".json") ? `module.exports = ${text}` : text;
      const { code } = await transform(source, { loader: "ts", target: "es2022" });
      programs.set(file, parse(code, { ecmaVersion: "latest", sourceType: "module" }).body);
    } catch (error) {
      if (file !== config) continue;
      const [{ text: reason, location }] = (error as { errors?: [Table] }).errors ?? [
        { text: (error as Error).message },
      ];
      throw new InputError(`${relativePath(root, file)}:${asTable(location).line ?? 1}: ${reason}.`);
    }
  }
  const values = new StaticValues();
  const exported = new Map<string, unknown>();
  const exportsOf = (file: string | undefined): unknown => {
    const program = file === undefined ? undefined : programs.get(file);
    if (file === undefined || !program) return StaticValues.UNKNOWN;
    if (!exported.has(file)) {
      // Modules may import each other in a circle.
      exported.set(file, StaticValues.UNKNOWN);
      const scope: Scope = new Map();
      exported.set(
        file,
        values.module(program, scope, (specifier) =>
          specifier.startsWith(".") ? exportsOf(moduleAt(root, file, specifier)) : StaticValues.UNKNOWN,
        ),
      );
    }
    return exported.get(file);
  };
  const result = exportsOf(config);
  return asTable(result).default ?? result;
}
