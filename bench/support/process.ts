/** Times a whole process, from its start to its exit. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

export const repository: string = fileURLToPath(new URL("../..", import.meta.url));

export interface ProcessOptions {
  /** Confines the process and all its threads to this many cores. Default: one. Only Linux can. */
  cores?: number | "all";
  env?: Record<string, string | undefined>;
  cwd?: string;
}

export interface Timing {
  wallSeconds: number;
  cpuSeconds: number;
}

export interface Finished extends Timing {
  status: number | null;
  stdout: string;
  stderr: string;
  /** What the process wrote to descriptor 4. */
  notes: string;
}

export const canPin: boolean = process.platform === "linux";

/** The last cores that this process may use: the first tends to serve interrupts. */
function coreList(cores: number): string {
  const allowed = /Cpus_allowed_list:\s*(\S+)/.exec(readFileSync("/proc/self/status", "utf8"))?.[1] ?? "0";
  const numbers = allowed.split(",").flatMap((range) => {
    const [first, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  });
  return numbers.slice(-cores).join(",");
}

/** `npm run` puts this repository's forge on the path, where a user's Cupel would not find one. */
export function useUsersPath(): void {
  const folders = (process.env.PATH ?? "").split(delimiter);
  process.env.PATH = folders.filter((folder) => !folder.endsWith(join("node_modules", ".bin"))).join(delimiter);
}

export async function timeProcess(command: string[], { cores = 1, env, cwd }: ProcessOptions = {}): Promise<Finished> {
  const pinned = canPin && cores !== "all" ? ["taskset", "-c", coreList(cores), ...command] : command;
  const started = performance.now();
  // Node cannot read a child's CPU time, but a shell can.
  const child = spawn("sh", ["-c", '"$@"; status=$?; times >&3; exit $status', "sh", ...pinned], {
    cwd,
    env: { ...process.env, NO_COLOR: "1", ...env },
    stdio: ["ignore", "pipe", "pipe", "pipe", "pipe"],
  });
  const outputs = Promise.all(child.stdio.slice(1).map((stream) => text(stream as Readable)));
  const [status] = await once(child, "exit");
  const wallSeconds = (performance.now() - started) / 1000;
  const [stdout, stderr, times, notes] = await outputs;
  const cpuSeconds = [...times.matchAll(/(\d+)m([\d.]+)s/g)].reduce(
    (sum, [, minutes, seconds]) => sum + 60 * Number(minutes) + Number(seconds),
    0,
  );
  return { status, stdout, stderr, notes, wallSeconds, cpuSeconds };
}
