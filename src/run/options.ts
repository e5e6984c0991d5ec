/** What a run can be asked for, and how flags, Cupel's config and a target's own defaults combine. */

import { existsSync, realpathSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, resolve } from "node:path";
import type { Budget } from "../campaign/types.ts";
import { DEFAULT_FOLDER } from "../findings/regressions.ts";
import { isWithin, relativePath } from "../project/files.ts";
import type { Project } from "../project/project.ts";
import type { RunListener } from "../report/listener.ts";
import { InputError } from "../support/errors.ts";

export const DEFAULT_SEED = 42n;
const DEFAULT_CALLS = 1_000_000;

/** What a saved file must never grant itself, so it is given anew to each command. */
export interface Access {
  ffi?: boolean;
  /** An RPC URL. */
  fork?: string;
  listener?: RunListener;
  /** Called before any of a spec's own code runs. */
  beforeSpec?(): void;
}

/** The flags of `cupel fuzz`. Paths are relative to the working directory. */
export interface FuzzOptions extends Access {
  contract?: string[];
  target?: string[];
  config?: string;
  seed?: bigint;
  calls?: number;
  iterations?: number;
  /** Seconds. */
  time?: number;
  depth?: number;
  /** Seconds. */
  maxDelay?: number;
  failFast?: boolean;
  reentrancy?: boolean;
  workers?: number;
  queue?: string;
  /** Seconds to wait for the queue's first worker. */
  queueWait?: number;
  corpus?: string;
  assertion?: string[];
  assertionGas?: number;
  forkBlock?: bigint;
  pin?: boolean;
  prefix?: string;
  html?: string;
  lcov?: string;
  junit?: string;
  markdown?: string;
  /** Ends the run soon, with the report so far. */
  signal?: AbortSignal;
}

/** The project may be hostile, so its config cannot make Cupel write outside it, even through a link. */
function inProject(root: string, key: string, path: string): string {
  const absolute = resolve(root, path);
  let existing = absolute;
  while (!existsSync(existing)) existing = dirname(existing);
  if (!isWithin(relativePath("/", realpathSync(existing)), relativePath("/", realpathSync(root)))) {
    throw new InputError(`cupel.toml: ${key} = "${path}" leads out of the project. Only a flag may name such a path.`);
  }
  return absolute;
}

/** Relative to the root. */
export function regressionsFolder({ root, configs }: Project): string {
  const folder = configs.cupel?.values.regressions?.dir;
  return folder === undefined ? DEFAULT_FOLDER : relativePath(root, inProject(root, "regressions.dir", folder));
}

/** Fills in from `cupel.toml` what the flags leave open. A budget or a choice of targets is replaced as a whole. */
export function withConfig(flags: FuzzOptions, { root, configs }: Project): FuzzOptions {
  const config = configs.cupel?.values ?? {};
  const budget = (flags.calls ?? flags.iterations ?? flags.time) === undefined ? config : flags;
  const choice = (flags.contract ?? flags.target) === undefined ? config : flags;
  const path = (key: "corpus" | "html" | "lcov" | "junit" | "markdown"): string | undefined =>
    flags[key] ?? (config[key] && inProject(root, key, config[key]));
  return {
    ...flags,
    contract: choice.contract,
    target: choice.target,
    calls: budget.calls,
    iterations: budget.iterations,
    time: budget.time,
    seed: flags.seed ?? config.seed,
    depth: flags.depth ?? config.depth,
    maxDelay: flags.maxDelay ?? config["max-delay"],
    failFast: flags.failFast ?? config["fail-fast"],
    reentrancy: flags.reentrancy ?? config.reentrancy,
    workers: flags.workers ?? Math.min(config.workers ?? Infinity, availableParallelism()),
    assertion: flags.assertion ?? config.assertion,
    assertionGas: flags.assertionGas ?? config["assertion-gas"],
    pin: flags.pin ?? config.pin,
    prefix: flags.prefix ?? config.regressions?.prefix,
    corpus: path("corpus"),
    html: path("html"),
    lcov: path("lcov"),
    junit: path("junit"),
    markdown: path("markdown"),
  };
}

/** `fallback` is what a spec or a peer's config asks for. */
export function budgetOf({ calls, iterations, time }: FuzzOptions, fallback: Budget): Budget {
  const isSet = (budget: Budget): boolean => (budget.calls ?? budget.iterations ?? budget.seconds) !== undefined;
  return [{ calls, iterations, seconds: time }, fallback].find(isSet) ?? { calls: DEFAULT_CALLS };
}
