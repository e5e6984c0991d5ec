/** Resolves `foundry.toml` to one profile, and reads the `forge-config:` lines of doc comments. */

import { homedir } from "node:os";
import { isAbsolute, join, posix, resolve } from "node:path";
import { InputError } from "../../support/errors.ts";
import { isFile } from "../files.ts";
import type { FoundryFile } from "../project.ts";
import { type FoundryConfig, foundrySchema } from "./foundry.ts";
import { asVariables, type FoundryVariables, settingsIn } from "./foundry-variables.ts";
import { check, fromToml, readConfigText } from "./parse.ts";
import { asTable, isTable, mergeTables, snakeCase, type Table } from "./schema.ts";

/** Tables that may stand outside any profile. */
const STANDALONE = ["fuzz", "invariant", "rpc_endpoints"];
/** A standalone `[invariant]` falls back on a standalone `[fuzz]`. */
const SHARED_WITH_INVARIANTS = ["runs", "timeout", "fail_on_revert", "corpus_dir", "payable_value_weight"];
/** Settings of other forge commands: nobody expects them to apply, so they are not named as ignored. */
const UNRELATED = new Set([
  ...["fmt", "doc", "lint", "etherscan", "bind_json", "soldeer", "dependencies", "extends"],
  ...["coverage", "mutation", "symbolic", "tracing"],
]);
const ALIASES: Record<string, string> = { solc_version: "solc", chain: "chain_id" };
const OTHER_CHAINS = ["network", "celo", "optimism", "tempo", "monad"];
const GLOBAL_NAME = "~/.foundry/foundry.toml";

/** The project's settings: the user's global file, under the project's, under the environment. */
export function readFoundryConfig(root: string, path: string, variables: FoundryVariables): FoundryFile {
  const wanted = variables.profile?.toLowerCase() || "default";
  const { file, text } = readWithBase(root, path, wanted);
  const global = readGlobal();
  const exists = wanted === "default" || [file, global].some((table) => namedProfile(table, wanted));
  const profile = exists ? wanted : "default";
  const [fromUser, fromProject] = [profileOf(global, profile), profileOf(file, profile)];
  // The global file is checked alone, so that an error in it is not blamed on the project's.
  check(foundrySchema, fromUser, GLOBAL_NAME);
  const { remappings, ...fromVariables } = settingsIn(variables.applied);
  check(foundrySchema, fromVariables, "A FOUNDRY_ or DAPP_ variable");
  const over = mergeTables(fromProject, fromVariables);
  const { values } = check(foundrySchema, mergeTables(fromUser, over), path, text);
  return {
    path,
    values,
    ignored: check(foundrySchema, over, path).ignored.filter((key) => !UNRELATED.has(key)),
    profile,
    variables: { ...asVariables(fromUser, over), ...variables.storable },
    addedRemappings: remappings as string[] | undefined,
    warnings: [
      ...(exists ? [] : [`${path} has no profile named ${variables.profile}, so the default one is used.`]),
      ...OTHER_CHAINS.filter((key) => over[key] && over[key] !== "ethereum").map(
        (key) => `${path} sets ${key}, but Cupel runs Ethereum's EVM, without that chain's precompiles and gas rules.`,
      ),
    ],
  };
}

/** A dependency's settings, which the user's own do not change. */
export function readLibraryConfig(root: string, path: string): FoundryConfig {
  return check(foundrySchema, profileOf(readWithBase(root, path, "default").file, "default"), path).values;
}

function readGlobal(): Table {
  const path = join(homedir(), ".foundry", "foundry.toml");
  return isFile(path) ? fromToml(readConfigText(path, GLOBAL_NAME), GLOBAL_NAME) : {};
}

/** As in forge, only the selected profile's own `extends` counts, and the two files are merged before profiles are. */
function readWithBase(root: string, path: string, profile: string): { file: Table; text: string } {
  const text = readConfigText(resolve(root, path), path);
  const file = fromToml(text, path);
  const inherited = namedProfile(file, profile)?.extends;
  const { path: basePath = inherited, strategy = "extend-arrays" } = asTable(inherited);
  if (typeof basePath !== "string") return { file, text };
  const name = isAbsolute(basePath) ? basePath : posix.join(posix.dirname(path), basePath);
  const base = fromToml(readConfigText(resolve(root, name), name), name);
  return { file: mergeTables(base, file, strategy === "extend-arrays" ? "join" : "replace"), text };
}

/** Names ignore case. Before profiles had a table of their own, they stood at the top. */
function namedProfile(file: Table, profile: string): Table | undefined {
  const tables = [...Object.entries(asTable(file.profile)), ...Object.entries(file)];
  const found = tables.find(([name]) => name.toLowerCase() === profile)?.[1];
  return isTable(found) ? found : undefined;
}

function profileOf(file: Table, profile: string): Table {
  const named = (name: string): Table => normalize(namedProfile(file, name) ?? {});
  const standalone = normalize(Object.fromEntries(Object.entries(file).filter(([key]) => STANDALONE.includes(key))));
  const shared = Object.entries(asTable(standalone.fuzz)).filter(([key]) => SHARED_WITH_INVARIANTS.includes(key));
  const inherited = shared.length > 0 ? { invariant: Object.fromEntries(shared) } : {};
  return mergeAll([named("default"), inherited, standalone, named(profile)]);
}

function mergeAll(tables: readonly Table[]): Table {
  return tables.reduce((under, over) => mergeTables(under, over), {});
}

/** Foundry takes `via-ir` and `viaIR` for `via_ir`. */
function normalize(table: Table): Table {
  return Object.fromEntries(
    Object.entries(table).map(([written, value]) => {
      const key = snakeCase(written);
      const nested = (key === "fuzz" || key === "invariant") && isTable(value);
      return [Object.hasOwn(ALIASES, key) ? ALIASES[key] : key, nested ? normalize(value) : value];
    }),
  );
}

/** Hardhat's lines may leave out the profile. */
const WITHOUT_PROFILE = /^(fuzz|invariant|isolate|evm[-_]?version|allow[-_]?internal[-_]?expect[-_]?revert)\b/i;

/**
 * The settings in doc comments, later comments winning: pass a contract's, then its function's. Lines for `default`
 * apply to every profile. `place` names them in errors.
 */
export function inlineConfig(docs: readonly (string | undefined)[], place: string, profile = "default"): FoundryConfig {
  const layers = docs.map((doc) => {
    const tables = [...(doc ?? "").matchAll(/((?:forge|hardhat)-config):(.*)/g)].map(([, tag, rest]) => {
      const line = rest.trim();
      try {
        return fromToml(WITHOUT_PROFILE.test(line) ? `default.${line}` : line, place);
      } catch {
        throw new InputError(`${place}: cannot read "${tag}: ${line}". Write it as default.invariant.depth = 50.`);
      }
    });
    return profileOf({ profile: mergeAll(tables) }, profile.toLowerCase());
  });
  return check(foundrySchema, mergeAll(layers), `${place}: forge-config`).values;
}
