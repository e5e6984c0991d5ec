/**
 * V8 reserves 10 GB of address space around each WebAssembly memory, so that it need not check bounds. Under `ulimit -v`
 * that fails, or aborts the process. A flag turns it off, but only when Node starts, so the command starts itself again.
 */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { constants } from "node:os";

const FLAG = "--disable-wasm-trap-handler";
/** Only Linux enforces the limit. */
const LIMITS = "/proc/self/limits";

export function needsRestart(): boolean {
  if (process.env.NODE_OPTIONS?.includes(FLAG) || !existsSync(LIMITS)) return false;
  return /^Max address space +\d/m.test(readFileSync(LIMITS, "utf8"));
}

/** Runs the same command with bounds checks, which the compilers that it starts inherit. Gives its exit status. */
export async function restartWithBoundsChecks(): Promise<number> {
  const env = {
    // Each of glibc's arenas reserves 64 MB as well, and it makes eight for each core.
    MALLOC_ARENA_MAX: "4",
    ...process.env,
    NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ""} ${FLAG}`,
  };
  const child = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], { env, stdio: "inherit" });
  for (const signal of ["SIGINT", "SIGTERM"] as const) process.on(signal, () => child.kill(signal));
  const [status, signal]: [number | null, NodeJS.Signals] = (await once(child, "exit")) as never;
  return status ?? 128 + constants.signals[signal];
}
