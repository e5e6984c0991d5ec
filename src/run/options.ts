/** What a run can be asked for, and how flags, Cupel's config and a target's own defaults combine. */

import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import type { SearchBudget } from "../campaign/types.ts";
import type { Setup } from "../findings/record.ts";
import { DEFAULT_FOLDER } from "../findings/regressions.ts";
import { COMMAND_FLAGS, type CommandName } from "../flags/commands.ts";
import { type Flag, type FlagTable, type FlagValues, spelling, storedValues } from "../flags/flag.ts";
import type { FUZZ_FLAGS } from "../flags/fuzz.ts";
import { relativePath } from "../project/files.ts";
import type { Project } from "../project/project.ts";
import { InputError } from "../support/errors.ts";
import { isInside } from "../support/paths.ts";
import type { FoundTarget } from "../targets/kind.ts";
import type { TrustOptions } from "./trust.ts";

export const DEFAULT_SEED = 42n;
const DEFAULT_CALLS = 1_000_000;

/** What a saved file must never grant itself, so it is given anew to each command. */
export interface Access extends TrustOptions {
  ffi?: boolean;
  /** An RPC URL. */
  fork?: string;
  /** It is called before any of a spec's own code runs. */
  beforeSpec?(): void;
}

/** The flags of `cupel fuzz`. Paths are relative to the working directory. */
export interface FuzzOptions extends Access, FlagValues<typeof FUZZ_FLAGS> {
  /** Aborting it ends the run soon, with the report so far. */
  signal?: AbortSignal;
}

/** The project may be hostile, so its config cannot name a path outside it. Links are checked when they are used. */
function inProject(root: string, key: string, path: string): string {
  const absolute = resolve(root, path);
  if (isInside(absolute, root)) return absolute;
  throw new InputError(`cupel.toml: ${key} = "${path}" leads out of the project. Only a flag may name such a path.`);
}

/** Relative to the root. */
export function regressionsFolder({ root, configs }: Project): string {
  const folder = configs.cupel?.values.regressions?.dir;
  return folder === undefined ? DEFAULT_FOLDER : relativePath(root, inProject(root, "regressions.dir", folder));
}

/** Fills in from `cupel.toml` what the command's flags leave open. */
export function withConfig<Options extends FuzzOptions>(
  command: CommandName,
  flags: Options,
  { root, configs }: Project,
): Options {
  const top = configs.cupel?.values ?? {};
  const own = (command === "fuzz" ? top : (top[command] ?? {})) as Record<string, unknown>;
  const given = flags as Record<string, unknown>;
  const table = Object.entries<Flag>(COMMAND_FLAGS[command]);
  const replaced = table.filter(([name]) => given[name] !== undefined).map(([name, { set }]) => set ?? name);
  const filled: Record<string, unknown> = {};
  for (const [name, { config, set, value: kind }] of table) {
    if (config === "never" || config === "project" || replaced.includes(set ?? name)) continue;
    const key = spelling(name);
    const value = (config === "shared" ? top : own)[key];
    filled[name] = kind.isWritten && typeof value === "string" ? inProject(root, key, value) : value;
  }
  const { workers = Infinity } = filled as FuzzOptions;
  return {
    ...flags,
    ...filled,
    workers: flags.workers ?? Math.min(workers, availableParallelism()),
    prefix: flags.prefix ?? top.regressions?.prefix,
  };
}

/** What a finding stores of the command that found it. `options` have the config's keys filled in. */
export function setupOf(command: CommandName, { root, configs }: Project, path: string, options: FuzzOptions): Setup {
  const profile = configs.foundry?.profile;
  return {
    path: relativePath(root, resolve(path)) || ".",
    profile: profile === "default" ? undefined : profile,
    variables: configs.foundry?.variables,
    ...storedValues<FlagTable>(COMMAND_FLAGS[command], { ...options }),
    config: options.config && configs.chosen && configs[configs.chosen]?.path,
  };
}

/** Where a target's share of one budget begins and ends, from 0 to 1. Without a share it has all of its own. */
export function partOf(targets: readonly FoundTarget[], index: number): FoundTarget["part"] {
  if (!targets[index].share) return undefined;
  const sumOf = (count: number): number => targets.slice(0, count).reduce((sum, { share = 0 }) => sum + share, 0);
  return [sumOf(index) / sumOf(targets.length), sumOf(index + 1) / sumOf(targets.length)];
}

/** The target's own `budget` is what a spec or another fuzzer's config asks for. */
export function budgetOf(
  { calls, iterations, time }: FuzzOptions,
  { budget: fallback, part: [from, to] = [0, 1] }: Pick<FoundTarget, "budget" | "part">,
): SearchBudget {
  const isSet = (budget: SearchBudget): boolean => (budget.calls ?? budget.iterations ?? budget.seconds) !== undefined;
  const whole = [{ calls, iterations, seconds: time }, fallback].find(isSet) ?? { calls: DEFAULT_CALLS };
  return {
    ...whole,
    // Rounding the ends, and not the length, makes the parts add up to the whole.
    calls: whole.calls && Math.max(1, Math.round(whole.calls * to) - Math.round(whole.calls * from)),
    seconds: whole.seconds && whole.seconds * (to - from),
  };
}
