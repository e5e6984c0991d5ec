import { type ChildProcess, spawn } from "node:child_process";
import { join } from "node:path";
import type { Report } from "../../src/report/model.ts";
import { repository } from "./project.ts";

export interface Exit {
  status: number | null;
  signal: string | null;
  stdout: string;
  stderr: string;
}

export interface RunOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
}

export interface Running {
  child: ChildProcess;
  exited: Promise<Exit>;
  /** Resolves once standard error matches; rejects if the process ends first. */
  said(pattern: RegExp): Promise<void>;
}

export const cupelBin = join(repository, "dist/cupel.js");

export function start(command: string, args: string[], { cwd, env }: RunOptions = {}): Running {
  const child = spawn(command, args, {
    cwd,
    env: { ...process.env, FORCE_COLOR: undefined, ...env },
    stdio: ["ignore", "pipe", "pipe"],
    timeout: 170_000,
    killSignal: "SIGKILL",
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  const exited = new Promise<Exit>((resolve, reject) => {
    child.on("error", reject).on("close", (status, signal) => resolve({ status, signal, ...output }));
  });
  const said = (pattern: RegExp) =>
    new Promise<void>((resolve, reject) => {
      const look = () => pattern.test(output.stderr) && resolve();
      child.stderr.on("data", look);
      look();
      exited.then(() => reject(new Error(`It ended before saying ${pattern}:\n${output.stderr}`)), reject);
    });
  return { child, exited, said };
}

/** Starts the built command, for tests that signal it or wait for its progress. */
export function startCupel(args: string[], options?: RunOptions): Running {
  return start(process.execPath, [cupelBin, ...args], options);
}

export function cupel(args: string[], options?: RunOptions): Promise<Exit> {
  return startCupel(args, options).exited;
}

/** `cupel fuzz PATH --json`, on one worker unless `args` says otherwise. With exit 2, `report.errors` has the cause. */
export async function fuzz(
  path: string,
  args: string[] = [],
  options?: RunOptions,
): Promise<Exit & { report: Report }> {
  const exit = await cupel(["fuzz", path, "--json", "--workers", "1", ...args], options);
  if (!exit.stdout) throw new Error(`cupel fuzz printed no report:\n${exit.stderr}`);
  return { ...exit, report: JSON.parse(exit.stdout) };
}
