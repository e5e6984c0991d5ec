import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { BUDGET, bank } from "../findings/bank.ts";
import { cupel, cupelBin, fuzz, start, tempProject, writeFiles } from "../support/index.ts";

const FORMATS = ["html", "lcov", "junit", "sarif"];
const read = (root: string, path: string) => readFileSync(join(root, path), "utf8");

describe("a file that Cupel did not write", () => {
  test.each([
    ["html", "README.md", "# Mine"],
    ["junit", ".git/config", "[core]"],
    ["lcov", "lcov.info", "TN:\nSF:src/A.sol\nDA:3,1\nFN:3,A.f\nFNDA:1,A.f\nFNF:1\nFNH:1\nend_of_record\n"],
    ["markdown", ".env", "KEY=dummy"],
  ])("is not replaced by cupel.toml's %s = %s", async (key, path, text) => {
    const root = bank();
    writeFiles(root, { [path]: text, "cupel.toml": `${key} = "${path}"` });
    const { status, report } = await fuzz(root, BUDGET);
    expect([status, report.errors[0].message]).toEqual([2, expect.stringContaining(`Cannot write --${key}`)]);
    expect(read(root, path)).toBe(text);
  });

  test("is not replaced by an export", async () => {
    const root = bank();
    await fuzz(root, [...BUDGET, "--pin"]);
    const exporting = () => cupel(["export", "--out", "test"], { cwd: root });
    expect([(await exporting()).status, (await exporting()).status]).toEqual([0, 0]);
    const path = `test/${readdirSync(join(root, "test"))[0]}`;
    writeFiles(root, { [path]: "contract Mine {}" });
    expect((await exporting()).stderr).toContain("Cupel did not write");
    expect(read(root, path)).toBe("contract Mine {}");
  });
});

test("nothing new is made inside .git", async () => {
  const root = bank();
  writeFiles(root, { ".git/config": "", "cupel.toml": 'html = ".git/hooks/pre-commit"' });
  expect((await fuzz(root, BUDGET)).status).toBe(2);
  expect(readdirSync(join(root, ".git"))).toEqual(["config"]);
});

test("each report replaces an earlier one, also with other line ends, and an empty file", async () => {
  const root = bank();
  const flags = [...BUDGET, ...FORMATS.flatMap((format) => [`--${format}`, join(root, format)])];
  writeFiles(root, { html: "" });
  expect((await fuzz(root, flags)).status).toBe(1);
  const first = FORMATS.map((format) => read(root, format));
  for (const format of FORMATS) writeFiles(root, { [format]: read(root, format).replaceAll("\n", "\r\n") });
  expect((await fuzz(root, flags)).report.errors).toEqual([]);
  expect(FORMATS.map((format) => read(root, format))).toEqual(first);
});

test("no command writes through a link that leaves the project", async () => {
  const root = bank();
  const other = tempProject({ "types.d.ts": "// Mine" });
  await fuzz(root, BUDGET);
  for (const name of ["regressions", "corpus", "out"]) symlinkSync(other, join(root, name));
  symlinkSync(join(other, "new.html"), join(root, "report.html"));
  const refused = async (...args: string[]) => {
    const { stderr } = await cupel(args, { cwd: root });
    expect(stderr, args.join(" ")).toMatch(/is a link/);
  };
  await refused("pin");
  await refused("export", "--out", "out/tests");
  await refused("fuzz", ...BUDGET, "--corpus", "corpus");
  await refused("fuzz", ...BUDGET, "--html", "report.html");

  const linked = bank();
  symlinkSync(other, join(linked, ".cupel"));
  const { status, stderr } = await fuzz(linked, BUDGET);
  expect([status, stderr]).toEqual([1, expect.stringContaining("leads out of the project")]);
  expect((await cupel(["init", linked])).status).toBe(2);
  expect([readdirSync(other), read(other, "types.d.ts")]).toEqual([["types.d.ts"], "// Mine"]);
});

test("a link inside the project, and a path that a flag names outside it, are written to", async () => {
  const root = bank();
  const outside = join(tempProject({}), "report.html");
  mkdirSync(join(root, "cases"));
  symlinkSync("cases", join(root, "regressions"));
  expect((await fuzz(root, [...BUDGET, "--pin", "--html", outside])).status).toBe(1);
  expect([existsSync(join(root, "cases/REG-100.json")), existsSync(outside)]).toEqual([true, true]);
});

test("runs at the same time pin a bug once", async () => {
  const root = bank();
  await Promise.all(["1", "2", "3"].map((seed) => fuzz(root, [...BUDGET, "--pin", "--seed", seed])));
  expect(readdirSync(join(root, "regressions")).sort()).toEqual([".next-id.json", "REG-100.json", "REG-101.json"]);
});

test.runIf(existsSync("/dev/full"))(
  "a report that standard output cannot take is an error with a message",
  async () => {
    const words = [process.execPath, cupelBin, "fuzz", bank(), "--json", "--workers", "1", "--calls", "100"];
    const { status, stderr } = await start("sh", ["-c", 'exec "$@" > /dev/full', "sh", ...words]).exited;
    expect([status, stderr]).toEqual([2, expect.stringContaining("could not be written to standard output (ENOSPC)")]);
  },
);

test("a case keeps the settings that came from the environment, and only those", async () => {
  const root = tempProject({
    "foundry.toml": "",
    "test/A.t.sol": `contract Counter { function poke(uint256 x) external { require(x < 1000); } uint256 n; function up() external { n++; } }
      contract T { Counter c; function setUp() public { c = new Counter(); } function invariant_ok() public {} }`,
  });
  const strict = { env: { FOUNDRY_INVARIANT_FAIL_ON_REVERT: "true" } };
  const { report } = await fuzz(root, ["--calls", "2000", "--pin"], strict);
  expect(report.findings[0].repeat).toMatch(/^FOUNDRY_INVARIANT_FAIL_ON_REVERT=true cupel fuzz/);
  expect((await cupel(["replay", root])).status).toBe(1);
  expect((await cupel(["replay", root], { env: { FOUNDRY_INVARIANT_FAIL_ON_REVERT: "false" } })).status).toBe(1);
});
