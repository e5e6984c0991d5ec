import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { COMMAND_FLAGS } from "../../src/flags/commands.ts";
import { spelling } from "../../src/flags/flag.ts";
import { cupel, repository, tempProject } from "../support/index.ts";

const { fuzz } = await import(join(repository, "dist/index.js"));

test("the command line, cupel.toml and a program give the same run, stored set-up and repeat command", async () => {
  const bank = () => tempProject("test/findings/fixtures/bank");
  const [byFlag, byCode] = [bank(), bank()];
  const byFile = tempProject({
    "Bank.sol": readFileSync(join(byFlag, "Bank.sol"), "utf8"),
    "cupel.toml": 'contract = "Bank"\ncalls = 2e3\ndepth = 7\nmax-delay = 200_000\nreentrancy = true\nworkers = 1',
  });
  const words = "--contract Bank --reentrancy --depth 7 --max-delay 200000";
  const flagged = await cupel(["fuzz", byFlag, "--json", "--workers", "1", "--calls", "2e3", ...words.split(" ")]);
  const report = JSON.parse(flagged.stdout);
  expect(JSON.parse((await cupel(["fuzz", byFile, "--json"])).stdout)).toEqual(report);
  const options = { contract: "Bank", calls: 2000, depth: 7, maxDelay: 200_000, reentrancy: true };
  expect(await fuzz(byCode, options)).toEqual(report);

  const [{ file, repeat }] = report.findings;
  expect(repeat).toContain(words);
  const { setup } = JSON.parse(readFileSync(join(byCode, file), "utf8"));
  expect(setup).toEqual({ path: ".", contracts: ["Bank"], depth: 7, maxDelay: 200_000, reentrancy: true });
});

test("a program's options are checked like flags", async () => {
  await expect(fuzz(".", { depth: 0 })).rejects.toThrow("The option depth must be a whole number from 1 to 100000");
  await expect(fuzz(".", { dept: 5 })).rejects.toThrow("There is no option dept");
});

test("the manual names every flag", () => {
  const manual = readFileSync(join(repository, "docs/cli.md"), "utf8");
  const flags = Object.keys(COMMAND_FLAGS.fuzz).map((name) => `\`--${spelling(name)}`);
  expect(flags.filter((flag) => !manual.includes(flag))).toEqual([]);
});
