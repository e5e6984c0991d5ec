import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { BUDGET, bank, fixAudit, fixSolvency, names } from "../findings/bank.ts";
import { cupel, cupelBin, edit, fuzz, start, tempProject, writeFiles } from "../support/index.ts";

const SEVERAL = {
  "Several.sol": `pragma solidity ^0.8.20;
contract Broken {
    constructor() { revert("no oracle"); }
    function poke() external {}
    function echidna_never() external pure returns (bool) { return true; }
}
contract Faulty {
    bool hit;
    function poke(uint256 x) external { if (x == 77) hit = true; }
    function echidna_untouched() external view returns (bool) { return !hit; }
}
contract Sound {
    uint8 count;
    function poke() external { count = 1; }
    function echidna_small() external view returns (bool) { return count < 2; }
}`,
};

/** Runs a command as the report printed it. */
function shell(command: string, cwd: string) {
  const script = `node=$1 bin=$2; cupel() { "$node" "$bin" "$@"; }; ${command}`;
  return start("sh", ["-c", script, "sh", process.execPath, cupelBin], { cwd }).exited;
}

describe("the JSON report", () => {
  test("has the contract's fields", async () => {
    const { status, report } = await fuzz(bank(), BUDGET);
    expect(status).toBe(1);
    expect(report).toMatchObject({ version: 1, seed: "42", calls: 5000, targets: [{ name: "Bank", calls: 5000 }] });
    expect(report.handlers.reduce((total, { calls }) => total + calls, 0)).toBe(5000);
    expect(Object.fromEntries(report.properties.map(({ name, status }) => [name, status]))).toMatchObject({
      echidna_solvent: "broken",
      echidna_backed: "held",
    });
    expect(report.findings.find(({ name }) => name === "audit")).toMatchObject({
      target: "Bank",
      seed: "42",
      iteration: expect.any(Number),
      place: { path: "Bank.sol", line: 26 },
      sequence: [{ text: "Bank.deposit()", value: "1" }, { text: "Bank.audit(4242)" }],
    });
  });

  test("is the same bytes for any workers, folder and earlier runs", async () => {
    const [here, there] = [bank(), bank()];
    const args = ["--json", "--calls", "100000", "--seed", "7"];
    const first = await cupel(["fuzz", here, ...args, "--workers", "1"]);
    expect((await cupel(["fuzz", ...args, "--workers", "3"], { cwd: there })).stdout).toBe(first.stdout);
    expect((await cupel(["fuzz", here, ...args, "--html", join(here, "r.html")])).stdout).toBe(first.stdout);
    expect(first.stdout).not.toContain(dirname(here));
  });

  test("of a timed run is repeated by the --calls that it names", async () => {
    const root = bank();
    const timed = await fuzz(root, ["--time", "0.3"]);
    const [, calls] = /--calls (\d+) repeats/.exec(timed.stderr) as string[];
    expect((await fuzz(root, ["--calls", calls])).stdout).toBe(timed.stdout);
  });
});

test("a clean run exits with 0, after exactly the iterations asked for", async () => {
  const root = bank();
  fixSolvency(root);
  fixAudit(root);
  const { status, report } = await fuzz(root, ["--iterations", "123"]);
  expect([status, report.status, report.targets[0].iterations]).toEqual([0, "passed", 123]);
});

test("--calls 0 replays a corpus and leaves it as it was, and without one has tested nothing", async () => {
  const [root, corpus] = [bank(), tempProject({})];
  expect((await fuzz(root, ["--calls", "0"])).status).toBe(2);
  edit(root, "Bank.sol", "return !overdrawn", "return true");
  fixAudit(root);
  expect((await fuzz(root, [...BUDGET, "--corpus", corpus])).status).toBe(0);
  const saved = () => readFileSync(join(corpus, readdirSync(corpus)[0]), "utf8");
  const before = saved();
  expect((await fuzz(root, ["--calls", "0", "--corpus", corpus])).status).toBe(0);
  const { report } = await fuzz(bank(), ["--calls", "0", "--corpus", corpus]);
  expect([report.calls, names(report.findings), saved()]).toEqual([
    0,
    expect.arrayContaining(["echidna_solvent"]),
    before,
  ]);
});

test("--calls 0 passes on the regression cases alone, and skips a target that has none", async () => {
  const root = tempProject(SEVERAL);
  edit(root, "Several.sol", 'revert("no oracle");', "");
  await fuzz(root, [...BUDGET, "--pin"]);
  edit(root, "Several.sol", "hit = true", "hit = false");
  const { status, report } = await fuzz(root, ["--calls", "0"]);
  const statuses = Object.fromEntries(report.targets.map((target) => [target.name, target.status]));
  expect([status, statuses, report.warnings]).toEqual([
    0,
    { Broken: "skipped", Faulty: "passed", Sound: "skipped" },
    [],
  ]);
});

test("a corpus outlives a run on contracts that it does not fit", async () => {
  const [root, corpus] = [bank(), ["--corpus", tempProject({})]];
  fixAudit(root);
  await fuzz(root, [...BUDGET, ...corpus]);
  edit(root, "Bank.sol", "function collect(", "function gather(");
  expect((await fuzz(root, ["--calls", "5", ...corpus])).stderr).toContain("do not fit the contracts now");
  edit(root, "Bank.sol", "function gather(", "function collect(");
  expect(names((await fuzz(root, ["--calls", "0", ...corpus])).report.findings)).toEqual(["echidna_solvent"]);
});

test("the command that repeats a finding names Foundry's profile", async () => {
  const root = tempProject({
    "foundry.toml": '[profile.deep]\nsrc = "harnesses"\n',
    "src/Empty.sol": "contract Empty {}",
    "harnesses/Several.sol": SEVERAL["Several.sol"],
  });
  const { report } = await fuzz(root, [...BUDGET, "--target", "Faulty"], { env: { FOUNDRY_PROFILE: "deep" } });
  const again = await shell(`${report.findings[0].repeat} --json`, root);
  expect(JSON.parse(again.stdout).findings).toEqual(report.findings);
});

test.each([
  ["Echidna's", "function echidna_locked() public view returns (bool) { return !open; }"],
  ["Foundry's", "function setUp() public {} function invariant_locked() public view { require(!open); }"],
])("--max-delay reaches what %s delays cannot, and the finding replays without the flag", async (_, property) => {
  const root = tempProject({
    "Vesting.sol": `contract Vesting {
      uint256 immutable end = block.timestamp + 3650 days;
      bool open;
      function release() public { open = block.timestamp >= end; }
      function targetContracts() public view returns (address[] memory all) { all = new address[](1); all[0] = address(this); }
      ${property}
    }`,
  });
  expect((await fuzz(root, ["--calls", "20000"])).status).toBe(0);
  const { status, report } = await fuzz(root, ["--calls", "20000", "--max-delay", "31_536_000", "--pin"]);
  expect([status, report.findings[0].repeat]).toEqual([1, expect.stringContaining("--max-delay 31536000")]);
  expect((await cupel(["replay", root])).status).toBe(1);
  expect((await fuzz(root, ["--calls", "100"])).report.regressions).toMatchObject([{ status: "failed" }]);
});

test("git sees the cases, and none of Cupel's working files", async () => {
  const root = bank();
  await fuzz(root, [...BUDGET, "--pin"]);
  const { stdout } = await shell("git init -q && git status --porcelain", root);
  expect(stdout).toContain("regressions/");
  expect(stdout).not.toContain(".cupel");
});

test("the text report shows each finding, and commands that work as printed", async () => {
  const root = bank();
  const { stdout } = await cupel(["fuzz", "my projét", ...BUDGET], { cwd: dirname(root) });
  expect(stdout).toMatch(
    /✗ audit .*\n.*\n {2}Bank.sol:26 .*\n\n {2}1\. Bank.deposit\(\) .*with 1 wei\n {2}2\. Bank.audit\(4242\)/,
  );
  expect(stdout).toMatch(/2 findings\. .* 5,000 calls, seed 42\.\n$/);
  const commands = [...stdout.matchAll(/(?:Trace|Repeat): +(.*)/g)].map(([, command]) => command);
  expect(commands).toHaveLength(4);
  for (const command of commands) expect((await shell(command, dirname(root))).status, command).toBe(1);
});

describe("with several targets", () => {
  test("one that cannot be set up neither hides the others nor passes", async () => {
    const root = tempProject(SEVERAL);
    const { status, report } = await fuzz(root, ["--calls", "2000"]);
    expect(status).toBe(2);
    expect(report.targets.map(({ name, status, calls }) => [name, status, calls])).toEqual([
      ["Broken", "error", 0],
      ["Faulty", "failed", 2000],
      ["Sound", "passed", 2000],
    ]);
    expect(report.errors).toEqual([{ target: "Broken", message: expect.stringContaining("no oracle") }]);

    const repeated = await shell(`${report.findings[0].repeat} --json`, root);
    expect(JSON.parse(repeated.stdout).findings).toEqual(report.findings);
  });

  test("--contract and --target choose among them", async () => {
    const root = tempProject(SEVERAL);
    expect((await fuzz(root, ["--calls", "100", "--contract", "Sound"])).status).toBe(0);
    const { report } = await fuzz(root, ["--target", "Nope"]);
    expect(report.errors[0].message).toBe("There is no target named Nope. The targets are: Broken, Faulty, Sound.");
  });
});

describe("cupel.toml", () => {
  test("wins over a peer's config, and flags win over it", async () => {
    const root = bank();
    writeFiles(root, { "echidna.yaml": "testLimit: 300\n" });
    expect((await fuzz(root)).report.calls).toBe(300);
    writeFiles(root, { "cupel.toml": "calls = 200\nseed = 5\n" });
    expect((await fuzz(root)).report).toMatchObject({ calls: 200, seed: "5" });
    const { report } = await fuzz(root, ["--iterations", "400", "--seed", "6"]);
    expect(report).toMatchObject({ seed: "6", targets: [{ iterations: 400 }] });
  });

  test.each(["../page.html", "link/page.html"])("cannot have %s written outside the project", async (path) => {
    const root = bank();
    symlinkSync(dirname(root), join(root, "link"));
    writeFiles(root, { "cupel.toml": `html = "${path}"\n` });
    const { status, stderr } = await fuzz(root, BUDGET);
    expect([status, stderr]).toEqual([2, expect.stringContaining("leads out of the project")]);
    expect(existsSync(join(root, "../page.html"))).toBe(false);
  });
});

describe("unusable input exits with 2, the cause and no stack", () => {
  test.each([
    ["a missing path", [join(tmpdir(), "nowhere")], /^(error: )?nowhere does not exist/],
    ["a budget in fractions", ["--calls", "1.5"], /--calls.*whole number/],
    ["a negative seed", ["--seed", "-1"], /--seed/],
    ["a time in words", ["--time", "long"], /--time/],
    ["an unknown flag", ["--call", "5"], /unknown option '--call'/],
    ["a misspelt flag with a key in it", ["--frok=http://localhost/KEY"], /'--frok=URL'/],
    ["a folder as the page", ["--html", "."], /it is a folder/],
    ["a corpus that could not be saved", ["--corpus", join(cupelBin, "corpus")], /--corpus corpus: a file is where/],
    ["a page that could not be saved", ["--html", join(cupelBin, "a.html")], /--html a.html: a file is where/],
    ["a missing config", ["--config", join(tmpdir(), "no.yaml")], /config file no.yaml does not exist/],
    ["a file that is no target", [cupelBin], /^(error: )?cupel.js is not a folder, a .sol file or a spec/],
    ["one file for two reports", ["--html", "out", "--junit", "./out"], /--junit and --html both name/],
    ["an empty project", [], /no Solidity file/],
  ])("%s", async (_, args, cause) => {
    const { status, stdout, stderr } = await cupel(["fuzz", "--json", ...args], { cwd: tempProject({}) });
    expect(status).toBe(2);
    expect(stderr).toMatch(cause);
    expect(stderr).not.toMatch(/\n\s+at /);
    expect(JSON.parse(stdout)).toMatchObject({
      version: 1,
      findings: [],
      errors: [{ message: expect.stringMatching(cause) }],
    });
  });

  test.each([
    ["fuzz", "--html", "Bank.sol"],
    ["fuzz", "nowhere", "--lcov", "Bank.sol"],
    ["fuzz", "--markdown", "bank.cupel.ts"],
    ["test", "--junit", "foundry.toml"],
  ])("a report that would replace the user's file: %s %s %s", async (...args) => {
    const file = args.at(-1);
    const root = tempProject({ [file]: "# mine" });
    const { status, stderr } = await cupel(args, { cwd: root });
    expect([status, readFileSync(join(root, file), "utf8")]).toEqual([2, "# mine"]);
    expect(stderr).toContain("a source or a config");
  });

  test("a coverage document with no spec, before the search, unless only the config asks for it", async () => {
    const root = bank();
    const { status, report } = await fuzz(root, ["--markdown", join(root, "coverage.md")]);
    expect([status, report.calls]).toEqual([2, 0]);
    writeFiles(root, { "cupel.toml": 'markdown = "coverage.md"' });
    expect((await fuzz(root, BUDGET)).status).toBe(1);
  });

  test("a compile error", async () => {
    const root = tempProject({
      "A.sol": "contract A {\n  function echidna_a() public returns (bool) { return nope; }\n}",
    });
    const { status, stdout, stderr } = await cupel(["fuzz", root]);
    expect([status, stdout]).toEqual([2, ""]);
    expect(stderr).toMatch(/Undeclared identifier[\s\S]*A.sol:2/);
  });

  test("a project with no harness", async () => {
    const { status, stderr } = await cupel(["fuzz", tempProject({ "A.sol": "contract A { function f() public {} }" })]);
    expect([status, stderr]).toEqual([2, expect.stringContaining("Nothing to test")]);
  });

  test("no command", async () => {
    expect(await cupel([])).toMatchObject({ status: 2, stderr: expect.stringContaining("Usage: cupel") });
  });
});

test("--help and --version exit with 0", async () => {
  expect(await cupel(["fuzz", "--help"])).toMatchObject({ status: 0, stdout: expect.stringContaining("--corpus") });
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(await cupel(["--version"])).toMatchObject({ status: 0, stdout: `${version}\n` });
});

test("the quickstart example shows its bug", async () => {
  const { status, report } = await fuzz(tempProject("examples/quickstart"), BUDGET);
  expect([status, names(report.findings)]).toEqual([1, ["invariant_solvent"]]);
  const called = report.findings[0].sequence.map(({ text }) => /\.(\w+)/.exec(text)?.[1]);
  expect(new Set(called)).toEqual(new Set(["stake", "reward", "move"]));
});
