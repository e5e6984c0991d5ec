import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { cupel, repository, tempProject } from "../support/index.ts";

export const CASES = join(repository, "test/audit/cases");

export async function audit(root: string, ...args: string[]) {
  const workers = args.includes("--workers") ? [] : ["--workers", "1"];
  const exit = await cupel(["audit", root, "--json", ...workers, ...args]);
  return { ...exit, report: JSON.parse(exit.stdout) };
}

export function expectationOf(name: string) {
  return JSON.parse(readFileSync(join(CASES, name, "expect.json"), "utf8"));
}

/** A copy of a case as a user would have it. */
export function caseProject(name: string) {
  const root = tempProject(join(CASES, name));
  for (const path of ["expect.json", "fixed"]) rmSync(join(root, path), { recursive: true, force: true });
  return root;
}

export function fix(root: string, name: string) {
  cpSync(join(CASES, name, "fixed"), root, { recursive: true });
}

/** The names of the functions that a sequence calls, callbacks included. */
export function functionsIn(sequence): string[] {
  return sequence.flatMap(({ action, calls = [] }) => [action.replace(/^.*?\.|\(.*/g, ""), ...functionsIn(calls)]);
}
