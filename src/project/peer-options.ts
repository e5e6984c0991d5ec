/** The build options that Echidna and Medusa pass on to crytic-compile and solc. They apply to plain folders. */

import type { Configs } from "./project.ts";
import type { Profile } from "./settings.ts";

export function peerOptions({ echidna, medusa }: Configs): { profile: Profile; remappings: string[] } {
  const platform = medusa?.values.compilation?.platformConfig;
  const line = [...(echidna?.values.cryticArgs ?? []), echidna?.values.solcArgs ?? "", ...(platform?.args ?? [])]
    .join(" ")
    .replace(/["']/g, "");
  const option = (name: string): string | undefined => new RegExp(`--${name}[= ]+([^\\s,]+)`).exec(line)?.[1];
  const version = platform?.solcVersion || option("solc-solcs-select") || option("solc");
  const runs = option("optimize-runs");
  return {
    profile: {
      version: /\d+\.\d+\.\d+/.exec(version ?? "")?.[0],
      settings: {
        optimizer: { enabled: /--optimize(\s|$)/.test(line), runs: runs ? Number(runs) : undefined },
        viaIR: line.includes("--via-ir"),
        evmVersion: option("evm-version"),
      },
    },
    remappings: line
      .replace(/--solc-(remaps|args)=/g, " ")
      .split(/[\s;]+/)
      .filter((word) => /^[^-=][^=]*=/.test(word)),
  };
}
