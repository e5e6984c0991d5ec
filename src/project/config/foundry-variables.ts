/** Foundry's settings in environment variables: `FOUNDRY_VIA_IR=true`, `DAPP_TEST_DEPTH=50` and their kind. */

import { readEnvironment, readEnvironmentTemplates, type Variables } from "../environment.ts";
import { foundrySchema } from "./foundry.ts";
import { isTable, mergeTables, type Table } from "./schema.ts";

/** A setting that may hold a key is never stored with a finding. */
const MAY_HOLD_SECRET = /rpc/i;

/** The names of dapptools, which forge still reads. */
const DAPP_NAMES: Record<string, string[]> = {
  DAPP_TEST_NUMBER: ["block_number", "fork_block_number"],
  DAPP_TEST_ADDRESS: ["sender"],
  DAPP_FORK_BLOCK: ["fork_block_number"],
  DAPP_TEST_TIMESTAMP: ["block_timestamp"],
  DAPP_BUILD_OPTIMIZE_RUNS: ["optimizer_runs"],
  DAPP_BUILD_OPTIMIZE: ["optimizer"],
  DAPP_TEST_FUZZ_RUNS: ["fuzz.runs"],
  DAPP_TEST_DEPTH: ["invariant.depth"],
};
const ALIASES: Record<string, string> = { solc_version: "solc", chain: "chain_id" };

export interface FoundryVariables {
  /** All that forge would take a setting from. */
  applied: Variables;
  /** Those that can be stored, to apply them again elsewhere. */
  storable: Record<string, string>;
  profile?: string;
  configFile?: string;
}

/** `stored` stands in for the environment, except for the settings that are never stored. */
export function readFoundryVariables(root: string, stored?: Readonly<Record<string, string>>): FoundryVariables {
  const environment = readEnvironment(root);
  const templates = readEnvironmentTemplates(root);
  const applied: Variables = {};
  const storable: Record<string, string> = {};
  for (const name of Object.keys(environment).sort()) {
    const value = environment[name];
    if (!value || keysOf(name).length === 0) continue;
    const own = process.env[name] ?? templates[name];
    if (MAY_HOLD_SECRET.test(name)) applied[name] = own;
    // A line of `.env` that borrows from the process could borrow a secret.
    else if (own !== value) applied[name] = value;
    else if (!stored) storable[name] = value;
  }
  for (const [name, value] of Object.entries(stored ?? {})) if (!MAY_HOLD_SECRET.test(name)) storable[name] = value;
  const { FOUNDRY_PROFILE: profile, FOUNDRY_CONFIG: configFile } = environment;
  return { applied: { ...applied, ...storable }, storable, profile, configFile };
}

/** The dotted keys that a variable sets, as far as Cupel reads them. */
function keysOf(name: string): string[] {
  if (Object.hasOwn(DAPP_NAMES, name)) return DAPP_NAMES[name];
  const [, section, written] =
    /^(?:foundry_(?:(fuzz|invariant)_)?|dapp_(?:test_)?)(\w+)$/.exec(name.toLowerCase()) ?? [];
  if (!written) return [];
  const key = Object.hasOwn(ALIASES, written) ? ALIASES[written] : written;
  const { known } = section ? foundrySchema.known[section as "fuzz" | "invariant"] : foundrySchema;
  return Object.hasOwn(known, key) ? [section ? `${section}.${key}` : key] : [];
}

/** Foundry's names win over those of dapptools. */
export function settingsIn(variables: Variables): Table {
  let table: Table = {};
  for (const name of Object.keys(variables).sort()) {
    for (const dotted of keysOf(name)) {
      const [key, inner] = dotted.split(".");
      const value = settingOf(name, key, variables[name] ?? "");
      table = mergeTables(table, { [key]: inner ? { [inner]: value } : value });
    }
  }
  return table;
}

function settingOf(name: string, key: string, text: string): unknown {
  if (name === "DAPP_BUILD_OPTIMIZE") return text === "1";
  if (!text.startsWith("[") && key !== "remappings" && key !== "libraries") return text;
  return text
    .replace(/^\[|\]$/g, "")
    .split(/[,\n]/)
    .map((item) => item.trim().replace(/^["']|["']$/g, ""))
    .filter(Boolean);
}

/** The variables that would set the plain values of `settings` which `over` leaves alone. */
export function asVariables(settings: Table, over: Table, prefix = "FOUNDRY_"): Record<string, string> {
  const entries = Object.entries(settings).flatMap(([key, value]): [string, string][] => {
    const name = prefix + key.toUpperCase();
    const above = over[key];
    if (isTable(value)) return Object.entries(asVariables(value, isTable(above) ? above : {}, `${name}_`));
    const counts = above === undefined && !Array.isArray(value) && keysOf(name).length > 0;
    return counts && !MAY_HOLD_SECRET.test(name) ? [[name, String(value)]] : [];
  });
  return Object.fromEntries(entries);
}
