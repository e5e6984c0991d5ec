import type { Artifact, Build } from "../project/build.ts";
import { BUNDLED } from "../project/sources.ts";
import type { PrecompileDialect } from "./ph-evm/run.ts";

function phEvmOf(build: Build, assertion?: Artifact): Artifact | undefined {
  const interfaces = build.artifacts.filter((artifact) => artifact.name === "PhEvm");
  return interfaces.find((artifact) => artifact.unit === assertion?.unit) ?? interfaces[0];
}

export function usesBundledLibrary(build: Build, assertion: Artifact): boolean {
  return phEvmOf(build, assertion)?.path.startsWith(BUNDLED) ?? true;
}

/**
 * An assertion's own ABI does not show its dialect, but the `PhEvm` that was compiled with it does. Cupel's library
 * has the names of all dialects, and follows the current rules.
 */
export function dialectOf(build: Build, assertion?: Artifact): PrecompileDialect {
  const declared = phEvmOf(build, assertion)?.abi ?? [];
  const has = (name: string): boolean => declared.some((item) => item.type === "function" && item.name === name);
  return has("forkPreState") && !has("forkPreTx") ? "early" : "current";
}
