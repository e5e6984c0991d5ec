import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { cupel, cupelBin, edit, fuzz, start, startCupel, tempProject, writeFiles } from "../support/index.ts";
import { BUDGET, bank, names } from "./bank.ts";

const BOTH_FOUND = /Found [\s\S]*Found /;

test.each(["1", "2"])("Ctrl-C ends with the report so far, on %s workers", async (workers) => {
  const running = startCupel(["fuzz", bank(), "--json", "--time", "100", "--workers", workers]);
  await running.said(BOTH_FOUND);
  running.child.kill("SIGINT");
  const { status, stdout, stderr } = await running.exited;
  const report = JSON.parse(stdout);
  expect([status, report.interrupted, names(report.findings)]).toEqual([1, true, ["audit", "echidna_solvent"]]);
  expect(stderr).toContain(`--calls ${report.calls} repeats this run`);
});

test("Ctrl-C during a build does not wait for the compiler, and does not pass", async () => {
  const root = bank();
  edit(root, "Bank.sol", "contract Bank", `// Not in the cache: ${randomUUID()}\ncontract Bank`);
  const running = startCupel(["fuzz", root, "--json"]);
  await running.said(/Compiling/);
  running.child.kill("SIGINT");
  const { status, stdout } = await running.exited;
  expect(status).toBe(2);
  expect(JSON.parse(stdout)).toMatchObject({ interrupted: true, calls: 0, targets: [] });
});

describe("with a spec", () => {
  const project = (body: string) =>
    tempProject({
      "A.sol": "contract A { function f() external {} }",
      "a.cupel.ts": `import { writeSync } from "node:fs";
        import { spec } from "cupel";
        let calls = 0;
        export default spec("a", (s) => {
          const a = s.deploy("A");
          s.handler("f").call(() => { if (++calls === 5000) { writeSync(2, "Under way\\n"); ${body} } a.f(); });
        });`,
    });

  test("Ctrl-C ends with the report so far, though npx passes it on twice", async () => {
    const running = startCupel(["fuzz", project(""), "--json", "--time", "100", "--workers", "1"]);
    await running.said(/a: .*calls/);
    running.child.kill("SIGINT");
    await setTimeout(20);
    running.child.kill("SIGINT");
    const { status, stdout } = await running.exited;
    expect([status, JSON.parse(stdout).interrupted]).toEqual([0, true]);
  });

  test("a second Ctrl-C ends an endless loop in its code", async () => {
    const running = startCupel(["fuzz", project("for (;;);"), "--workers", "1"]);
    await running.said(/Under way/);
    // The thread that listens may still be starting.
    const pressing = setInterval(() => running.child.kill("SIGINT"), 700);
    const { signal, stderr } = await running.exited.finally(() => clearInterval(pressing));
    expect([signal, stderr]).toEqual(["SIGINT", expect.stringContaining("Waiting for the spec's code")]);
  });
});

test("findings outlive kill -9", async () => {
  const root = bank();
  const running = startCupel(["fuzz", root, "--time", "100", "--workers", "1"]);
  await running.said(BOTH_FOUND);
  running.child.kill("SIGKILL");
  await running.exited;
  const saved = readdirSync(join(root, ".cupel/findings"));
  expect(saved).toHaveLength(2);
  for (const name of saved) expect((await cupel(["replay", join(root, ".cupel/findings", name)])).status).toBe(1);
});

test("a project that cannot be written to still gets its report", async () => {
  const root = bank();
  // Permissions would not stop root, and a file in the folder's place stops everyone.
  writeFiles(root, { ".cupel": "", regressions: "" });
  const { status, report, stderr } = await fuzz(root, BUDGET);
  expect([status, names(report.findings)]).toEqual([1, ["audit", "echidna_solvent"]]);
  expect(stderr).toContain("could not be saved");

  const pinning = await fuzz(root, [...BUDGET, "--pin"]);
  expect([pinning.status, pinning.report.findings.length]).toEqual([2, 2]);
  expect(pinning.report.errors[0].message).toContain("could not be pinned");
});

test("a write that is cut short, as on a full disk, leaves the saved file whole", async () => {
  const root = bank();
  const page = join(root, "report.html");
  await fuzz(root, [...BUDGET, "--html", page]);
  const before = { page: readFileSync(page, "utf8"), files: readdirSync(root) };
  const limited = 'trap "" XFSZ; ulimit -f 4; exec "$@"';
  const args = [process.execPath, cupelBin, "fuzz", root, ...BUDGET, "--seed", "7", "--html", page, "--workers", "1"];
  const { status, stdout, stderr } = await start("sh", ["-c", limited, "sh", ...args]).exited;
  expect([status, stderr]).toEqual([2, expect.stringContaining("Cannot write --html")]);
  expect(stdout).toContain("echidna_solvent");
  expect({ page: readFileSync(page, "utf8"), files: readdirSync(root) }).toEqual(before);
});
