import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { cupel, cupelBin, fuzz, repository, tempProject, writeFiles } from "../support/index.ts";

const CALLS = ["--calls", "200", "--workers", "1"];
const hasScript = process.platform === "linux" && spawnSync("script", ["--version"]).status === 0;

/** A checkout whose spec leaves a mark when it runs, and a user who has approved nothing. */
function checkout() {
  const root = tempProject({
    "cupel.toml": "",
    ".env": "CUPEL_TRUST=1",
    "H.sol":
      "contract H { uint256 n; function f() external { n++; } function echidna_ok() external returns (bool) { return true; } }",
    "marker.cupel.ts": `import { writeFileSync } from "node:fs";
      import { spec } from "cupel";
      writeFileSync("marker.txt", "");
      export default spec("marker", (s) => {
        const h = s.deploy("H");
        s.handler("f").call(() => h.f()).onSuccess("NEVER: It fails", () => false);
      });`,
  });
  const options = { cwd: root, env: { CUPEL_TRUST: undefined, XDG_CONFIG_HOME: join(dirname(root), "settings") } };
  const ran = () => {
    const marked = existsSync(join(root, "marker.txt"));
    rmSync(join(root, "marker.txt"), { force: true });
    return marked;
  };
  return { root, options, ran };
}

test("a checkout's spec is named as not run, all else runs, and the status is 2", async () => {
  const { root, options, ran } = checkout();
  mkdirSync(join(root, "node_modules"));
  symlinkSync(repository, join(root, "node_modules/cupel"));
  const { status, report } = await fuzz(".", CALLS, options);
  expect([status, ran()]).toEqual([2, false]);
  expect(report.errors).toEqual([{ message: expect.stringContaining("marker.cupel.ts was not run") }]);
  expect(report.targets).toMatchObject([{ name: "H", status: "passed", calls: 200 }]);
});

test("naming a spec, or CUPEL_TRUST=1, runs it once, and no saved case runs it after that", async () => {
  const { options, ran } = checkout();
  expect([(await fuzz("marker.cupel.ts", [...CALLS, "--pin"], options)).status, ran()]).toEqual([1, true]);
  for (const words of ["replay", "replay REG-100", "pin", "export --out test", "fuzz --calls 0"]) {
    const { status, stderr } = await cupel(words.split(" "), options);
    expect([status, ran(), stderr], words).toEqual([2, false, expect.stringContaining("was not run")]);
  }
  expect([(await cupel(["replay", "marker.cupel.ts"], options)).status, ran()]).toEqual([1, true]);
  const trusting = { ...options, env: { ...options.env, CUPEL_TRUST: "1" } };
  expect([(await cupel(["replay"], trusting)).status, ran()]).toEqual([1, true]);
});

test("init approves the spec that it writes, and no other", async () => {
  const { root, options, ran } = checkout();
  writeFiles(root, { "Box.sol": "contract Box { uint256 public n; function put(uint8 x) external { n = x; } }" });
  expect((await cupel(["init", "--contract", "Box"], options)).status).toBe(0);
  const { report } = await fuzz(".", CALLS, options);
  expect(report.targets.map(({ name }) => name)).toEqual(["Box", "H"]);
  expect([report.errors.length, ran()]).toEqual([1, false]);
  expect(readdirSync(join(options.env.XDG_CONFIG_HOME, "cupel/trusted"))).toHaveLength(1);
});

test.runIf(hasScript)("on a terminal it asks, and keeps a yes", async () => {
  const { options, ran } = checkout();
  const answer = (input: string) =>
    spawnSync("script", ["-qec", `"$NODE" "$CUPEL" fuzz ${CALLS.join(" ")}`, "/dev/null"], {
      cwd: options.cwd,
      env: { ...process.env, ...options.env, NODE: process.execPath, CUPEL: cupelBin },
      input,
      encoding: "utf8",
    });
  const refused = answer("\n");
  expect([refused.status, ran(), refused.stdout]).toEqual([2, false, expect.stringContaining("[y/N]")]);
  expect([answer("y\n").status, ran()]).toEqual([1, true]);
  expect([(await fuzz(".", CALLS, options)).status, ran()]).toEqual([1, true]);
});

test("Cupel's own examples need no approval", async () => {
  const { options } = checkout();
  expect((await fuzz(join(repository, "examples/permit"), ["--calls", "50"], options)).report.errors).toEqual([]);
});
