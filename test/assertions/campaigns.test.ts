import { expect, test } from "vitest";
import { cupel, edit, fuzz, tempProject } from "../support/index.ts";

const FIXTURE = "test/assertions/fixtures/campaigns";
const root = tempProject(FIXTURE);

function attach(assertion: string, ...flags: string[]) {
  return fuzz(root, ["--contract", "Dial", "--assertion", assertion, "--calls", "5000", ...flags]);
}

test("tells apart violated, panicked, out of gas, unsupported, never triggered and inert", async () => {
  const { status, report } = await attach("Faults", "--calls", "20000", "--assertion-gas", "100000");
  expect(status).toBe(1);
  expect(report.findings.map(({ name, message }) => `${name} ${message}`).sort()).toEqual([
    "asksTooMuch unsupported call: values_left(), which Cupel's PhEvm does not have",
    "burnsGas out of gas: it needs more than its limit of 100000",
    expect.stringMatching(/^panics panicked: Panic\(0x11\)/),
    expect.stringMatching(/^panics panicked: Panic\(0x11\)/),
    'violates violated: Error("the secret")',
  ]);
  expect(report.findings.every(({ sequence }) => sequence.length === 1)).toBe(true);
  const unreached = report.properties.filter((property) => property.status === "unreached");
  expect(unreached.map(({ name }) => name)).toEqual(["sleeps", "waitsForAModel"]);
  const warnings = report.warnings.map(({ message }) => message).join("\n");
  expect(warnings).toContain("sleeps was never triggered on Dial");
  expect(warnings).toContain("watchAnomaly is inert");
});

test("gives the same report on any number of workers", async () => {
  const flags = ["--calls", "30000", "--assertion-gas", "100000"];
  const [one, two] = [await attach("Faults", ...flags), await attach("Faults", ...flags, "--workers", "2")];
  expect(two.stdout).toBe(one.stdout);
});

test("leaves no trace in the state", async () => {
  const { status, report } = await attach("Vandal");
  expect(report.properties).toMatchObject([{ name: "scribble", status: "held" }]);
  expect(status).toBe(0);
});

test("the state at every frame of random call trees is the one that the frame saw", async () => {
  const { status, report } = await fuzz(root, ["--contract", "Tree", "--assertion", "Witness", "--calls", "10000"]);
  expect(report.findings).toEqual([]);
  expect(report.properties[0].checks).toBeGreaterThan(2000);
  expect(status).toBe(0);
});

test("a project's own Early library gets six fields, and calls of every kind", async () => {
  const early = tempProject({
    "Early.sol": `
      pragma solidity ^0.8.24;
      interface PhEvm {
        struct CallInputs { bytes input; uint64 gas; address code; address target; address caller; uint256 value; }
        function forkPreState() external;
        function getCallInputs(address, bytes4) external view returns (CallInputs[] memory);
      }
      interface Recorder { function registerCallTrigger(bytes4) external view; }
      contract Peeker {
        function peek(uint256) external view {}
        function poke() external { this.peek(1); this.peek(2); }
      }
      contract Old {
        address immutable peeker;
        constructor(address adopter) { peeker = adopter; }
        function triggers() external view {
          Recorder(address(uint160(uint256(keccak256("TriggerRecorder"))))).registerCallTrigger(this.listsViews.selector);
        }
        function listsViews() external view {
          PhEvm ph = PhEvm(0x4461812e00718ff8D80929E3bF595AEaaa7b881E);
          PhEvm.CallInputs[] memory calls = ph.getCallInputs(peeker, Peeker.peek.selector);
          require(calls.length < 2 || calls[1].caller != peeker || abi.decode(calls[1].input, (uint256)) != 2, "listed");
        }
      }`,
  });
  const { report } = await fuzz(early, ["--contract", "Peeker", "--assertion", "Old", "--calls", "100"]);
  expect(report.findings).toMatchObject([{ message: 'violated: Error("listed")' }]);
});

test("attaches to a contract that the harness creates, and shrinks a bundle", async () => {
  const { report } = await fuzz(root, ["--contract", "DialHarness", "--assertion", "Counted@Dial", "--calls", "5000"]);
  expect(report.findings).toMatchObject([{ name: "once", sequence: [{ calls: [{}, {}, {}] }] }]);
});

test("what only a bundle causes does not hide what one call causes on the same line", async () => {
  const { report } = await attach("Masked", "--calls", "20000");
  expect(report.findings.map(({ sequence }) => sequence.map((call) => call.calls?.length ?? 1))).toEqual([[2], [1]]);
});

test("a pinned finding remembers its assertion", async () => {
  const copy = tempProject(FIXTURE);
  await fuzz(copy, ["--contract", "Dial", "--assertion", "Counted", "--calls", "5000", "--pin"]);
  const replayed = await cupel(["replay", copy]);
  expect(replayed.stdout).toContain("three at once");
  expect(replayed.status).toBe(1);
  edit(copy, "Campaigns.sol", ".length < 3", ".length < 9");
  expect((await cupel(["replay", copy])).status).toBe(0);
});

test("a saved corpus is replayed against a new assertion", async () => {
  const corpus = ["--corpus", `${root}/corpus`];
  await attach("Faults", "--calls", "20000", "--assertion-gas", "100000", ...corpus);
  const copy = tempProject(FIXTURE);
  edit(
    copy,
    "Campaigns.sol",
    "require(ph.getCallInputs(ph.getAssertionAdopter(), Dial.turn.selector).length < 3",
    "require(Dial(ph.getAssertionAdopter()).value() != 6",
  );
  const { report } = await fuzz(copy, ["--contract", "Dial", "--assertion", "Counted", "--calls", "1", ...corpus]);
  expect(report.findings).toMatchObject([{ name: "once" }]);
});

test.each([
  ["Never", /No assertion was ever triggered: sleeps/],
  ["NoTrigger", /registers no trigger/],
  ["Swapped", /own function first/],
  ["Curious", /constructor of Campaigns.sol:Curious failed.*no other contract/s],
  ["Needy", /takes \(address, uint256\).*from a spec/s],
  ["Dial", /is no assertion/],
  ["Missing", /no assertion named Missing/],
  ["Counted@Elsewhere", /creates no Elsewhere.*It creates: Dial/],
  ["Counted@", /NAME@CONTRACT/],
])("--assertion %s exits with 2", async (assertion, message) => {
  const { status, stderr } = await attach(assertion);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at .*\.js/m);
  expect(status).toBe(2);
});
