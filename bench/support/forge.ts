/** Runs forge's own binary, with nothing of ours in its way, and writes nothing into the project. */

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import { userCache } from "../../src/project/cache.ts";
import type { Executable } from "../../src/project/solc/download.ts";
import { type Finished, repository, timeProcess } from "./process.ts";
import { type Tally, tallyHandlers } from "./tally.ts";

export interface ForgeProject {
  root: string;
  /** The test contract, and its file relative to the root. */
  contract: string;
  file: string;
  profile?: string;
  /** Default: this repository's `solc`. */
  solc?: { version: string; executable: Executable };
}

const require = createRequire(import.meta.url);

function forgeBinary(): string {
  const platform = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
  return join(dirname(require.resolve(`@foundry-rs/forge-${platform}/package.json`)), "bin/forge");
}

function workFolder({ root, profile = "default" }: ForgeProject): string {
  const key = createHash("sha256").update(`${root} ${profile}`).digest("hex").slice(0, 12);
  const folder = userCache("bench", `${basename(root)}-${key}`);
  mkdirSync(folder, { recursive: true });
  return folder;
}

/** forge asks its compiler for the version on every run. Loading solc-js to answer would count against forge. */
function compilerFor(project: ForgeProject): string {
  const { version, executable } = project.solc ?? {
    version: require("solc/package.json").version,
    executable: { js: require.resolve("solc/soljson.js") },
  };
  if ("native" in executable) return executable.native;
  const compile = [process.execPath, join(repository, "bench/support/solc-js.cjs"), executable.js];
  const script = [
    "#!/bin/sh",
    `[ "$1" = --version ] && exec printf 'solc\\nVersion: ${version}+commit.00000000.Linux.g++\\n'`,
    `exec ${compile.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ")}`,
  ];
  const path = join(workFolder(project), "solc");
  writeFileSync(path, `${script.join("\n")}\n`, { mode: 0o755 });
  return path;
}

async function forgeTest(project: ForgeProject, env: Record<string, string>): Promise<Finished> {
  const { root, contract, file, profile } = project;
  const folder = workFolder(project);
  // A saved failure or corpus would change the next run.
  const scratch = mkdtempSync(join(folder, "run-"));
  const keepsCorpus = /^\s*corpus_dir\s*=/m.test(readFileSync(join(root, "foundry.toml"), "utf8"));
  const selection = [
    "--match-path",
    file,
    "--match-contract",
    `^${contract}$`,
    "--match-test",
    "^(invariant|statefulFuzz)",
  ];
  try {
    return await timeProcess(
      [forgeBinary(), "test", "--offline", "--use", compilerFor(project), "--threads", "1", ...selection],
      {
        cwd: root,
        env: {
          // Even offline, forge would update the project's submodules and rewrite its lock file.
          GIT_DIR: join(scratch, "no-repository"),
          FOUNDRY_PROFILE: profile,
          FOUNDRY_OUT: join(folder, "out"),
          FOUNDRY_CACHE_PATH: join(folder, "cache"),
          FOUNDRY_TEST_FAILURES_FILE: join(scratch, "test-failures"),
          FOUNDRY_INVARIANT_FAILURE_PERSIST_DIR: join(scratch, "failures"),
          FOUNDRY_INVARIANT_CORPUS_DIR: keepsCorpus ? join(scratch, "corpus") : undefined,
          FOUNDRY_INVARIANT_SHOW_METRICS: "true",
          FOUNDRY_INVARIANT_SHRINK_RUN_LIMIT: "0",
          ...env,
        },
      },
    );
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

/** No flag or variable turns FFI off once a project's config has turned it on. */
function requireNoFfi({ root, file, profile }: ForgeProject): void {
  const env = { ...process.env, FOUNDRY_PROFILE: profile };
  const { ffi } = JSON.parse(execFileSync(forgeBinary(), ["config", "--json"], { cwd: root, env, encoding: "utf8" }));
  if (ffi || /forge-config:.*\bffi\b/.test(readFileSync(join(root, file), "utf8")))
    throw new Error(
      `${root} turns on ffi, so forge would let it run commands here. Turn that off in the project first.`,
    );
}

/** Fills forge's build cache, and returns the names of the contract's invariants. */
export async function prepareForge(project: ForgeProject): Promise<string[]> {
  requireNoFfi(project);
  const { campaigns } = await runForge(project, { runs: 1, depth: 1 });
  return campaigns;
}

/** Hex without `0x`, as forge built it. */
export function forgeCreationCode(project: ForgeProject): string {
  const artifact = join(workFolder(project), "out", basename(project.file), `${project.contract}.json`);
  return JSON.parse(readFileSync(artifact, "utf8")).bytecode.object.slice(2);
}

export interface ForgeBudget {
  /** Each of these holds for every campaign, and forge runs one for each invariant. */
  runs?: number;
  timeout?: number;
  depth?: number;
}

export interface ForgeRun extends Tally {
  campaigns: string[];
}

/** Reads the plain output, since `--json` makes forge record traces. */
export async function runForge(project: ForgeProject, budget: ForgeBudget, seed: number = 42): Promise<ForgeRun> {
  const limits = Object.entries({ runs: 2 ** 31, ...budget });
  const env = Object.fromEntries(
    limits.map(([key, value]) => [`FOUNDRY_INVARIANT_${key.toUpperCase()}`, String(value)]),
  );
  const { stdout, stderr, wallSeconds, cpuSeconds } = await forgeTest(project, {
    ...env,
    FOUNDRY_FUZZ_SEED: String(seed),
  });
  const [results] = stdout.split("\nFailing tests:");
  const campaigns = [...results.matchAll(/^(\[PASS\])?.* (\w+)\(\) \(runs: \d+, calls: (\d+)/gm)];
  if (campaigns.length === 0) throw new Error(`forge ran no invariant:\n${(stdout + stderr).slice(-4000)}`);
  const rows = [...results.matchAll(/^\| \w+ +\| (\w+) +\| (\d+) +\| (\d+) +\| (\d+) +\|$/gm)];
  return {
    processes: 1,
    wallSeconds,
    cpuSeconds,
    calls: campaigns.reduce((sum, campaign) => sum + Number(campaign[3]), 0),
    handlers: tallyHandlers(
      rows.map(([, name, calls, reverts, discards]) => ({ name, calls: +calls, reverts: +reverts + +discards })),
    ),
    campaigns: campaigns.map((campaign) => campaign[2]),
    broken: campaigns.filter((campaign) => !campaign[1]).map((campaign) => campaign[2]),
  };
}
