import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { highlight } from "../../src/report/html/highlight.ts";
import { html } from "../../src/report/html/markup.ts";
import { jsonText } from "../../src/report/json.ts";
import { amount, duration, percent } from "../../src/report/text.ts";
import { cupel, type Exit, tempProject } from "../support/index.ts";

const CONTROLS = /[^\P{Cc}\n]|\p{Bidi_Control}/u;

describe("the reports of a harness with hostile text", () => {
  const root = tempProject("test/report/fixtures/hostile");
  const read = (name: string) => readFileSync(join(root, "out", name), "utf8");
  let exit: Exit;
  beforeAll(async () => {
    const files = ["--lcov", "out/lcov.info", "--junit", "out/junit.xml"];
    exit = await cupel(["fuzz", "--calls", "5000", "--workers", "1", "--pin", ...files], { cwd: root });
  });

  test("hold no control character", async () => {
    const replay = await cupel(["replay", root]);
    const json = await cupel(["replay", root, "--json"]);
    expect(exit.stdout).toContain("<script>alert(1)</script>");
    for (const text of [exit.stdout, exit.stderr, replay.stdout, json.stdout, read("junit.xml")]) {
      expect(text).not.toMatch(CONTROLS);
    }
  });

  test("JUnit has a failure for the finding and a pass for the property", () => {
    const xml = read("junit.xml");
    expect(xml).toMatch(/<testsuites name="cupel" tests="\d+" failures="1" errors="0"/);
    expect(xml).toContain('<testcase name="echidna_low" classname="Hostile" time="0"/>');
    expect(xml).toMatch(/<failure message="[^"<]*&lt;script&gt;/);
  });

  test("lcov counts lines that ran, set-up included, and not the one that cannot", () => {
    const lcov = read("lcov.info");
    expect(lcov).toMatch(/^TN:\nSF:Hostile.sol\n[\s\S]*end_of_record\n$/);
    expect(lcov).toMatch(/^DA:17,[1-9]/m);
    expect(lcov).toMatch(/^DA:23,[1-9]/m);
    expect(lcov).toMatch(/^DA:39,0$/m);
    expect(lcov).toMatch(/^BRDA:38,\d+,\d,0$/m);
    expect(lcov).toMatch(/^FNDA:[1-9]\d*,Hostile.raise$/m);
  });
});

test("JSON keeps any text, and prints no control character", () => {
  const keeps = fc.property(fc.string({ unit: "binary" }), (text) => {
    const printed = jsonText({ text: `${text}\u009b\u202e` });
    expect(printed).not.toMatch(CONTROLS);
    expect(JSON.parse(printed).text).toBe(`${text}\u009b\u202e`);
  });
  fc.assert(keeps, { seed: 1 });
});

test("highlighting keeps every character on its line", () => {
  const piece = fc.constantFrom("/*", "*/", "//", "/", '"', "'", "\\", "\n", " ", "uint8", "if", "x", "1", "é", "<");
  const keeps = fc.property(fc.array(piece, { maxLength: 40 }), (pieces) => {
    const source = `${pieces.join("")};`;
    const lines = highlight(source).map((line) => html`${line}`.source.replace(/<[^>]*>/g, ""));
    expect(lines).toEqual(source.split("\n").map((line) => html`${line}`.source));
  });
  fc.assert(keeps, { seed: 1, numRuns: 500 });
});

test("numbers are shown exactly, and a share is 0% or 100% only when it is", () => {
  expect(["1", "1500000000000000000", "1000000000000000001"].map(amount)).toEqual([
    "1 wei",
    "1.5 ether",
    "1000000000000000001 wei",
  ]);
  expect(duration(604_861n)).toBe("7d 1m 1s");
  expect([0, 1, 9_999, 10_000].map((part) => percent(part, 10_000))).toEqual(["0%", "1%", "99%", "100%"]);
});
