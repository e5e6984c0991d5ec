/**
 * Installs Cupel as users do, outside the checkout: from `npm pack` and from a git URL. Each install must find a bug
 * with a harness and with a spec, on this Node and on the newest, and must give the spec real types.
 */

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const repository = fileURLToPath(new URL("..", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "cupel-package-"));
// `npm run` adds the checkout's own tools, which would hide a missing dependency.
const usersPath = (process.env.PATH ?? "").split(delimiter).filter((folder) => !folder.includes("node_modules"));

function run(command: string[], cwd: string, status = 0, node: string = process.execPath): string {
  const env = {
    ...process.env,
    PATH: [dirname(node), ...usersPath].join(delimiter),
    CUPEL_CACHE_DIR: join(cwd, ".cache"),
  };
  const result = spawnSync(command[0], command.slice(1), { cwd, env, encoding: "utf8", maxBuffer: 2 ** 26 });
  assert.equal(
    result.status,
    status,
    `${command.join(" ")} ended with ${result.status}:\n${result.stdout}${result.stderr}`,
  );
  return result.stdout;
}

function install(name: string, ...packages: string[]): string {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  run(["npm", "install", "--no-audit", "--no-fund", "--prefer-offline", ...packages], folder);
  return folder;
}

/** The working tree as a repository of its own, since packing and installing both rebuild `dist`. */
function copyOfRepository(): string {
  const copy = join(scratch, "cupel");
  const files = run(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], repository).split("\0");
  for (const file of files)
    if (file && existsSync(join(repository, file))) cpSync(join(repository, file), join(copy, file));
  const git = ["git", "-c", "user.name=Cupel", "-c", "user.email=cupel@localhost", "-c", "commit.gpgsign=false"];
  for (const args of [
    ["init", "-q"],
    ["add", "-A"],
    ["commit", "-qm", "Copy"],
  ])
    run([...git, ...args], copy);
  symlinkSync(join(repository, "node_modules"), join(copy, "node_modules"));
  return copy;
}

/** Returns the reports, which must not depend on the install or on Node. */
function useAsAUser(project: string, node: string): string[] {
  for (const made of [".cupel", ".cache"]) rmSync(join(project, made), { recursive: true, force: true });
  cpSync(join(repository, "test/package"), project, { recursive: true });
  const cupel = join(project, "node_modules/.bin/cupel");
  const reports = Object.entries({ "Counter.sol": "property_small", "counter.cupel.ts": "SMALL" }).map(
    ([path, finding]) => {
      const args = ["fuzz", path, "--json", "--calls", "300000", "--workers", "2", "--html", "report.html"];
      const report = run([cupel, ...args], project, 1, node);
      assert.equal(JSON.parse(report).findings[0].name, finding);
      return report;
    },
  );
  run([node, "--test", "from-code.mjs"], project, 0, node);
  return reports;
}

function checkTypes(project: string): void {
  const tsc = [join(repository, "node_modules/.bin/tsc"), "-p", "."];
  run(tsc, project);
  const spec = join(project, "counter.cupel.ts");
  writeFileSync(spec, readFileSync(spec, "utf8").replace("counter.count()", "counter.cuont()"));
  assert.match(run(tsc, project, 2), /cuont/);
}

try {
  const copy = copyOfRepository();
  const archive = join(copy, run(["npm", "pack", "--silent"], copy).trim().split("\n").at(-1) ?? "");
  const nodes = [process.execPath, join(install("newest", "node@latest"), "node_modules/node/bin/node")];
  let expected: string[] | undefined;
  for (const [name, source] of Object.entries({ archive, git: `git+${pathToFileURL(copy)}` })) {
    const project = install(`from ${name}`, source);
    for (const node of nodes) {
      const reports = useAsAUser(project, node);
      expected ??= reports;
      assert.deepEqual(reports, expected);
      console.log(`Installed from ${name}, it runs on Node ${run([node, "--version"], project).trim()}`);
    }
    checkTypes(project);
    console.log(`Installed from ${name}, it types a spec`);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
