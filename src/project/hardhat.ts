/** Reads compiler settings from a Hardhat config. That file is a program, so it is parsed and never run. */

import { join } from "node:path";
import type { AnyNode } from "acorn";
import { InputError } from "../support/errors.ts";
import { cached, digest } from "./cache.ts";
import { withPlainNumbers } from "./config/schema.ts";
import { MIB, readText } from "./files.ts";
import { hardhatFileIn } from "./markers.ts";
import type { Compilers, Profile } from "./settings.ts";
import { asTable, type Scope, staticValue } from "./static-value.ts";

export interface HardhatConfig {
  folders: string[];
  /** Missing when only running the file would tell. */
  compilers?: Compilers;
}

/** Raise it when `extract` changes what it returns. */
const FORMAT = 1;

export function readHardhatConfig(root: string): Promise<HardhatConfig> {
  const name = hardhatFileIn(root) ?? "hardhat.config.js";
  const text = readText(join(root, name), name, MIB);
  return cached(`hardhat-${FORMAT}-${digest(text)}`, async () => extract(await exportOf(text, name)));
}

async function exportOf(text: string, name: string): Promise<unknown> {
  const [{ transform }, { parse }] = await Promise.all([import("esbuild"), import("acorn")]);
  const { code } = await transform(text, { loader: "ts", target: "es2022" }).catch((error) => {
    const [{ text: reason, location }] = error.errors;
    throw new InputError(`${name}:${location?.line ?? 1}: ${reason}.`);
  });
  const scope: Scope = new Map();
  let exported: AnyNode | undefined;
  for (const outer of parse(code, { ecmaVersion: "latest", sourceType: "module" }).body) {
    const statement = outer.type === "ExportNamedDeclaration" ? outer.declaration : outer;
    if (statement?.type === "VariableDeclaration") {
      for (const { id, init } of statement.declarations) if (id.type === "Identifier" && init) scope.set(id.name, init);
    } else if (statement?.type === "ExportDefaultDeclaration") {
      exported = statement.declaration;
    } else if (statement?.type === "ExpressionStatement" && statement.expression.type === "AssignmentExpression") {
      const { left, right } = statement.expression;
      if (/^(module\.exports|exports\.default)$/.test(code.slice(left.start, left.end))) exported = right;
    }
  }
  return exported && staticValue(exported, scope);
}

function extract(exported: unknown): HardhatConfig {
  const { solidity, paths } = asTable(exported);
  const folder = (entry: unknown, fallback: string): string[] => {
    const named = [asTable(entry).solidity ?? entry].flat().filter((path) => typeof path === "string");
    return named.length > 0 ? named : [fallback];
  };
  const folders = [...folder(asTable(paths).sources, "contracts"), ...folder(asTable(paths).tests, "test")];
  // Hardhat 3 nests the same shapes under build profiles.
  const chosen = asTable(asTable(solidity).profiles).default ?? solidity;
  const profiles = [asTable(chosen).compilers ?? chosen].flat().flatMap(toProfile);
  const overrides = Object.entries(asTable(asTable(chosen).overrides)).flatMap(([path, entry]) =>
    toProfile(entry).map((profile) => [path, profile]),
  );
  return {
    folders,
    compilers: profiles.length > 0 ? { profiles, overrides: Object.fromEntries(overrides) } : undefined,
  };
}

function toProfile(entry: unknown): Profile[] {
  const version = asTable(entry).version ?? entry;
  if (typeof version !== "string" || !/^\d+\.\d+\.\d+$/.test(version)) return [];
  const { optimizer, viaIR, evmVersion, metadata, debug, libraries } = asTable(asTable(entry).settings);
  const settings = withPlainNumbers({ optimizer, viaIR, evmVersion, metadata, debug, libraries });
  return [{ version, settings: settings as Profile["settings"] }];
}
