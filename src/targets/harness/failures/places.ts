/** Where in the sources a harness's failure arose. */

import type { Chain, SourcePlace, Traced } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import type { HarnessFailure } from "./judge.ts";

/** `traced` is the call that failed. */
export function placeOf({ cause, log }: HarnessFailure, traced: Traced<unknown>): SourcePlace | undefined {
  if (log !== undefined) return traced.logPlaces[log] ?? traced.place;
  return cause === "flag" ? traced.flagPlace : traced.place;
}

/** A property that returns false fails at no one place, so its first line stands for it. */
export function declarationOf(chain: Chain, contract: Address, name: string): SourcePlace | undefined {
  const artifact = chain.identify(contract);
  for (const owner of artifact ? [artifact.name, ...artifact.bases] : []) {
    const path =
      owner === artifact?.name ? artifact.path : chain.build.artifacts.find((other) => other.name === owner)?.path;
    const declaration = new RegExp(`^.*\\bfunction\\s+${name.replaceAll("$", "\\$")}\\s*\\(.*`, "m");
    const match = path === undefined ? null : declaration.exec(chain.build.sources[path] ?? "");
    if (path && match)
      return { path, line: match.input.slice(0, match.index).split("\n").length, text: match[0].trim() };
  }
  return undefined;
}
