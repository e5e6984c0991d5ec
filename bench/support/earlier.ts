/** The race against an earlier commit of Cupel. */

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { userCache } from "../../src/project/cache.ts";
import type { CupelRun } from "./cupel.ts";
import { repository } from "./process.ts";
import { count, type Figure, printTable, type Settings } from "./suite.ts";
import { middleRun, rate, revertShare } from "./tally.ts";

/** The command of a built checkout, or of a git revision, which is built in the user's cache. */
export function earlierCupel(revision: string): string {
  const checkout = join(resolve(process.env.INIT_CWD ?? ".", revision), "dist/cupel.js");
  if (existsSync(checkout)) return checkout;
  const git = (...args: string[]): Buffer => execFileSync("git", args, { cwd: repository, maxBuffer: 2 ** 30 });
  const commit = git("rev-parse", "--verify", `${revision}^{commit}`).toString().trim();
  const folder = userCache("bench", `cupel-${commit}`);
  const done = join(folder, "built");
  if (!existsSync(done)) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    execFileSync("tar", ["x"], { cwd: folder, input: git("archive", commit) });
    // Installing builds it too.
    execFileSync("npm", ["ci"], { cwd: folder, stdio: ["ignore", "ignore", "inherit"] });
    writeFileSync(done, "");
  }
  return join(folder, "dist/cupel.js");
}

/** `run` takes the flags of a budget, and the command of the earlier Cupel or none. The two take turns. */
export async function raceEarlier(
  name: string,
  goal: number | undefined,
  { against, seconds, rounds }: Settings,
  run: (budget: string[], command?: string) => Promise<CupelRun>,
): Promise<Figure[]> {
  if (against === undefined) return [];
  const commands = [earlierCupel(against), undefined];
  const runs: CupelRun[][] = [[], []];
  for (const command of commands) await run(["--calls", "1000"], command);
  for (let round = 0; round < rounds; round++) {
    for (const [side, command] of commands.entries()) runs[side].push(await run(["--time", String(seconds)], command));
  }
  const [then, now] = runs.map(middleRun);
  const row = (label: string, one: CupelRun): string[] => [
    label,
    ...[
      one.calls,
      rate(one),
      one.calls / one.cpuSeconds,
      100 * revertShare(one),
      one.broken.length,
      one.peakMegabytes,
    ].map(count),
  ];
  printTable([
    ["Cupel", "Calls", "Calls/s", "Calls/CPU s", "Reverts, %", "Broken", "MB"],
    row(against, then),
    row("now", now),
  ]);
  const ratio = rate(now) / rate(then);
  const byCpu = now.calls / now.cpuSeconds / (then.calls / then.cpuSeconds);
  return [
    {
      name: `${name}, against ${against}`,
      measured: `${ratio.toFixed(2)}x (${count(rate(now))} to ${count(rate(then))} calls/s; ${byCpu.toFixed(2)}x by CPU)`,
      goal: goal === undefined ? undefined : `${goal}x`,
      met: goal === undefined ? undefined : ratio >= goal,
    },
  ];
}
