import { lstatSync, mkdirSync, rmSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

/** A lock is held for a few small writes, so one as old as this was left by a process that was killed. */
const STALE_MS = 15_000;
const POLL_MS = 10;

/** Runs `work` while no other process does so for this path. The lock is a folder, since making one is atomic. */
export async function withLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      mkdirSync(path);
      break;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      const held = lstatSync(path, { throwIfNoEntry: false });
      const isStale = held && Math.abs(Date.now() - held.mtimeMs) > STALE_MS;
      if (isStale) rmSync(path, { recursive: true, force: true });
      else await setTimeout(POLL_MS);
    }
  }
  try {
    return await work();
  } finally {
    rmSync(path, { recursive: true, force: true });
  }
}
