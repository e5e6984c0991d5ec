import { join } from "node:path";
import { repository } from "./project.ts";
import { type Exit, type RunOptions, start } from "./run.ts";

export const forgeBin = join(repository, "node_modules/.bin/forge");
export const solcForForge = join(repository, "test/support/solc-for-forge.cjs");

/** Runs `forge COMMAND ...` in a project, offline, compiling with solc-js. */
export function forge(root: string, command: string, args: string[] = [], env?: RunOptions["env"]): Promise<Exit> {
  return start(forgeBin, [command, "--offline", "--use", solcForForge, ...args], { cwd: root, env }).exited;
}

export interface ForgeResult {
  status: "Success" | "Failure" | "Skipped";
  reason: string | null;
}

/** The results of `forge test`, by `Contract.function`. Throws when the project does not compile. */
export async function forgeTest(
  root: string,
  args: string[] = [],
  env?: RunOptions["env"],
): Promise<Record<string, ForgeResult>> {
  const { stdout, stderr } = await forge(root, "test", ["--json", ...args], env);
  if (!stdout.startsWith("{")) throw new Error(`forge ran no tests:\n${stdout}${stderr}`);
  const suites: Record<string, { test_results: Record<string, ForgeResult> }> = JSON.parse(stdout);
  const results: Record<string, ForgeResult> = {};
  for (const [id, suite] of Object.entries(suites)) {
    for (const [signature, { status, reason }] of Object.entries(suite.test_results)) {
      results[`${id.split(":").at(-1)}.${signature.split("(")[0]}`] = { status, reason };
    }
  }
  return results;
}
