/** The build options that Echidna and Medusa pass on to crytic-compile and solc. They apply to plain folders. */

import * as v from "valibot";
import type { CompilerProfile } from "../compiler-settings.ts";
import type { EchidnaConfig } from "./echidna.ts";
import type { MedusaConfig } from "./medusa.ts";
import { list, table, text } from "./schema.ts";

const words = v.pipe(
  v.union([text, list(text)], "text or a list"),
  v.transform((value) => [value].flat().join(" ")),
);

/** The keys of `crytic_compile.config.json` that Cupel reads. */
export const cryticCompileSchema = table({
  solc: text,
  solc_solcs_select: words,
  solc_remaps: words,
  solc_args: words,
});

export type CryticCompileConfig = v.InferOutput<typeof cryticCompileSchema>;

export const CRYTIC_COMPILE_FILE = "crytic_compile.config.json";

/** Arguments win over the file, key by key. */
export function cryticOptions(
  echidna: EchidnaConfig = {},
  medusa: MedusaConfig = {},
  file: CryticCompileConfig = {},
): { profile: CompilerProfile; remappings: string[] } {
  const platform = medusa.compilation?.platformConfig;
  const given = [...(echidna.cryticArgs ?? []), echidna.solcArgs ?? "", ...(platform?.args ?? [])].join(" ");
  const line = [
    given,
    echidna.solcArgs || given.includes("--solc-args") ? "" : file.solc_args,
    given.includes("--solc-remaps") ? "" : file.solc_remaps,
  ]
    .join(" ")
    .replace(/["']/g, "");
  const option = (name: string): string | undefined => new RegExp(`--${name}[= ]+([^\\s,]+)`).exec(line)?.[1];
  const version =
    platform?.solcVersion || option("solc-solcs-select") || option("solc") || file.solc_solcs_select || file.solc;
  const runs = option("optimize-runs");
  const [bytecodeHash, revertStrings] = [option("metadata-hash"), option("revert-strings")];
  const appendCBOR = line.includes("--no-cbor-metadata") ? false : undefined;
  const details = line.includes("--no-optimize-yul") ? { yul: false } : undefined;
  return {
    profile: {
      version: /\d+\.\d+\.\d+/.exec(version ?? "")?.[0],
      settings: {
        optimizer: { enabled: /--optimize(\s|$)/.test(line), runs: runs ? Number(runs) : undefined, details },
        viaIR: /--(experimental-)?via-ir/.test(line),
        evmVersion: option("evm-version"),
        metadata:
          bytecodeHash || appendCBOR === false ? { bytecodeHash: bytecodeHash ?? "none", appendCBOR } : undefined,
        debug: revertStrings ? { revertStrings } : undefined,
      },
    },
    remappings: line
      .replace(/--solc-(remaps|args)=/g, " ")
      .split(/[\s;]+/)
      .filter((word) => /^[^-=][^=]*=/.test(word)),
  };
}
