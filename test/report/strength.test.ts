import { beforeAll, describe, expect, test } from "vitest";
import type { Report } from "../../src/report/model.ts";
import { annotated, distinguishable } from "../../src/report/readable.ts";
import { assetAmount, ETHER, shortForm } from "../../src/support/amounts.ts";
import { cupel, fuzz, tempProject, writeFiles } from "../support/index.ts";

const BUILDS = { plain: "", "optimized through the IR": "[build]\noptimizer = true\nvia-ir = true" };

describe.each(Object.entries(BUILDS))("a weak harness, %s", (_, settings) => {
  const root = tempProject("test/report/fixtures/weak");
  let report: Report;
  const warnings = () => report.warnings.map(({ message }) => message).join("\n");
  const handler = (name: string) => report.handlers.find((one) => one.name === name);
  beforeAll(async () => {
    writeFiles(root, { "cupel.toml": settings });
    ({ report } = await fuzz(root, ["--calls", "5000"]));
  });

  test("has as unreached exactly the properties that never decided anything", () => {
    const unreached = report.properties.filter(({ status }) => status === "unreached").map(({ name }) => name);
    expect(unreached.sort()).toEqual(["echidna_returnsTrue", "invariant_emptyLoop", "invariant_returnsEarly"]);
    for (const name of unreached) expect(warnings()).toContain(name);
  });

  test("names the handler whose successes change nothing, and no check", () => {
    expect(handler("close")?.successes).toBeGreaterThan(0);
    expect(warnings()).toContain("never changed any state: close.");
  });

  test("shows the line that stops a dead handler, and passes over one that is switched off", () => {
    expect(handler("liquidate")?.stoppedAt).toMatchObject({ line: 26, text: 'require(loans.length > 0, "no loan");' });
    expect(warnings()).toMatch(/liquidate never succeeded: .*no loan.*, at Weak.sol:26/);
    expect(warnings()).not.toContain("renounceOwnership");
  });
});

test("a clean run ends with what it tested least", async () => {
  const { stdout } = await cupel([
    "fuzz",
    tempProject("test/report/fixtures/weak"),
    "--calls",
    "5000",
    "--workers",
    "1",
  ]);
  expect(stdout).toMatch(/Least checked properties\n( {2}\w+ +never checked\n){3}Weakest handlers\n/);
  expect(stdout).toMatch(/\n {2}close +[\d,]+ of [\d,]+ calls succeeded, and none changed any state\n/);
});

test("a property that an invariant calls is not said to be unchecked", async () => {
  const root = tempProject({
    "foundry.toml": "",
    "test/W.t.sol": `contract Counter { uint256 public n; function bump() external { n++; } }
      contract W {
        Counter c;
        function setUp() public { c = new Counter(); }
        function property_small() public view returns (bool) { return c.n() < 3000; }
        function property_forgotten() public view returns (bool) { return c.n() < 9; }
        function all() internal view returns (bool) { return property_small(); }
        function invariant_small() public view { require(all()); }
        function test_unit() public view { require(property_forgotten()); }
      }`,
  });
  const { report } = await fuzz(root, ["--calls", "100", "--contract", "W"]);
  expect(report.warnings.map(({ message }) => message.replace(/.*: /, ""))).toEqual(["property_forgotten."]);
});

test("long numbers have short forms", () => {
  const numbers = [
    999_999_999n,
    15n * 10n ** 17n,
    10n ** 20n - 12n,
    2n ** 256n - 1n,
    2n ** 128n,
    -(2n ** 255n),
    -123_456_789_012n,
  ];
  expect(numbers.map(shortForm)).toEqual([undefined, "1.5e18", "≈1e20", "2^256-1", "2^128", "-(2^255)", "≈-1.235e11"]);
  expect(annotated('f(1000000000000000000, "1000000000000000000")').map(({ note }) => note)).toEqual([
    "1e18",
    undefined,
  ]);
  expect([3n, 10n ** 18n, 1_234_567_891_234_567_891_234n].map((wei) => assetAmount(wei, ETHER))).toEqual([
    "3 wei",
    "1 ETH",
    "≈1,234.567891 ETH",
  ]);
});

test("different texts stay different when they are shortened", () => {
  const texts = [`${"a".repeat(50)}1${"b".repeat(50)}`, `${"a".repeat(50)}2${"b".repeat(50)}`, "a".repeat(70), "short"];
  const shortened = distinguishable(texts, 14);
  expect(new Set(shortened).size).toBe(4);
  expect(Math.max(...shortened.map(({ length }) => length))).toBeLessThan(20);
});
