import type { Artifact, Build } from "../project/build.ts";
import type { Dialect } from "./ph-evm/run.ts";

/**
 * An assertion's own ABI does not show its dialect, but the `PhEvm` that was compiled with it does. Cupel's library
 * has the names of all dialects, and follows the current rules.
 */
export function dialectOf(build: Build, assertion?: Artifact): Dialect {
  const interfaces = build.artifacts.filter((artifact) => artifact.name === "PhEvm");
  const declared = interfaces.find((artifact) => artifact.unit === assertion?.unit) ?? interfaces[0];
  const has = (name: string): boolean => declared?.abi.some((item) => item.type === "function" && item.name === name);
  return has("forkPreState") && !has("forkPreTx") ? "early" : "current";
}
