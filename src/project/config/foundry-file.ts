/** Resolves `foundry.toml` to one profile, and reads the `forge-config:` lines of doc comments. */

import { join, posix } from "node:path";
import { InputError } from "../../support/errors.ts";
import type { ConfigFile } from "../project.ts";
import { asTable } from "../static-value.ts";
import { type FoundryConfig, foundrySchema } from "./foundry.ts";
import { check, fromToml, readConfigText } from "./parse.ts";
import { isTable, type Table } from "./schema.ts";

/** Tables that may stand outside any profile. */
const STANDALONE = ["fuzz", "invariant", "rpc_endpoints"];
/** A standalone `[invariant]` falls back on a standalone `[fuzz]`. */
const SHARED_WITH_INVARIANTS = ["runs", "timeout", "fail_on_revert", "corpus_dir"];
/** Settings of other forge commands: nobody expects them to apply, so they are not named as ignored. */
const UNRELATED = new Set(["fmt", "doc", "lint", "etherscan", "bind_json", "soldeer", "dependencies", "extends"]);
const ALIASES: Record<string, string> = { solc_version: "solc", chain: "chain_id" };

export function readFoundryConfig(
  root: string,
  path: string,
  environment: NodeJS.ProcessEnv,
): ConfigFile<FoundryConfig> & { profile: string } {
  const text = readConfigText(join(root, path), path);
  const file = fromToml(text, path);
  const profile = environment.FOUNDRY_PROFILE || "default";
  const inherited = profileOf(file, profile).extends;
  const basePath = asTable(inherited).path ?? inherited;
  const baseName = typeof basePath === "string" ? posix.join(posix.dirname(path), basePath) : undefined;
  const base = baseName ? fromToml(readConfigText(join(root, baseName), baseName), baseName) : {};
  const layers = [profileOf(base, profile), profileOf(file, profile), fromEnvironment(environment)];
  const config = check(foundrySchema, layers.reduce(merge), path, text);
  return { ...config, ignored: config.ignored.filter((key) => !UNRELATED.has(key)), profile };
}

function profileOf(file: Table, profile: string): Table {
  const profiles = asTable(file.profile);
  // Before profiles had a table of their own, they stood at the top.
  const named = (name: string): Table => normalize(asTable(profiles[name] ?? file[name]));
  const standalone = normalize(Object.fromEntries(Object.entries(file).filter(([key]) => STANDALONE.includes(key))));
  const shared = Object.entries(asTable(standalone.fuzz)).filter(([key]) => SHARED_WITH_INVARIANTS.includes(key));
  const inherited = shared.length > 0 ? { invariant: Object.fromEntries(shared) } : {};
  return [named("default"), inherited, standalone, named(profile)].reduce(merge);
}

/** Foundry takes `via-ir` and `viaIR` for `via_ir`. */
function normalize(table: Table): Table {
  return Object.fromEntries(
    Object.entries(table).map(([written, value]) => {
      const key = written
        .replace(/([a-z])([A-Z])/g, "$1_$2")
        .replaceAll("-", "_")
        .toLowerCase();
      const nested = (key === "fuzz" || key === "invariant") && isTable(value);
      return [Object.hasOwn(ALIASES, key) ? ALIASES[key] : key, nested ? normalize(value) : value];
    }),
  );
}

function merge(under: Table, over: Table): Table {
  const entries = Object.entries(over).map(([key, value]) => {
    const below = under[key];
    return [key, isTable(value) && isTable(below) ? merge(below, value) : value];
  });
  return { ...under, ...Object.fromEntries(entries) };
}

/** `FOUNDRY_VIA_IR=true`, `FOUNDRY_INVARIANT_DEPTH=50` and their kind. */
function fromEnvironment(environment: NodeJS.ProcessEnv): Table {
  let table: Table = {};
  for (const [name, text = ""] of Object.entries(environment)) {
    const [, section, key] = /^foundry_(?:(fuzz|invariant)_)?(\w+)$/.exec(name.toLowerCase()) ?? [];
    if (!key || text === "") continue;
    const items = text
      .replace(/^\[|\]$/g, "")
      .split(/[,\n]/)
      .map((item) => item.trim().replace(/^["']|["']$/g, ""));
    const value = text.startsWith("[") || key === "remappings" ? items.filter(Boolean) : text;
    const entry = normalize(section ? { [section]: { [key]: value } } : { [key]: value });
    if (Object.hasOwn(foundrySchema.known, Object.keys(entry)[0])) table = merge(table, entry);
  }
  return table;
}

/**
 * The settings in doc comments, later comments winning: pass a contract's, then its function's. Lines for `default`
 * apply to every profile. `place` names them in errors.
 */
export function inlineConfig(docs: readonly (string | undefined)[], place: string, profile = "default"): FoundryConfig {
  const layers = docs.map((doc) => {
    const lines = [...(doc ?? "").matchAll(/forge-config:(.*)/g)].map(([, line]) => line.trim());
    const tables = lines.map((line) => {
      try {
        return fromToml(line, place);
      } catch {
        throw new InputError(
          `${place}: cannot read "forge-config: ${line}". Write it as default.invariant.depth = 50.`,
        );
      }
    });
    return profileOf({ profile: tables.reduce(merge, {}) }, profile);
  });
  return check(foundrySchema, layers.reduce(merge, {}), `${place}: forge-config`).values;
}
