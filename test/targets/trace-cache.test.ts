import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { edit, fuzz, tempProject } from "../support/index.ts";

const SECRET = "0x59c6995e998f97a5a0044966f0945389dc9e86dae88c7a8412f4603b6b78690d";
const HANDLERS = Array.from(
  { length: 40 },
  (_, index) => `function add${index}(uint8 x) external { if (x < ${100 + index}) gauge.add(x); }`,
);

function project(limit: string) {
  const root = tempProject({
    "cupel.toml": "",
    "H.sol": `pragma solidity ^0.8.20;
      interface Vm { function envUint(string calldata) external returns (uint256); }
      contract Gauge {
        uint256 immutable limit;
        uint256 public level;
        constructor(uint256 limit_) { limit = limit_; }
        function add(uint256 x) external { level = (level + x) % limit; }
      }
      contract H {
        Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
        Gauge gauge = new Gauge(${limit});
        ${HANDLERS.join("\n")}
        function property_low() external view returns (bool) { return gauge.level() < 900; }
      }`,
  });
  const cache = tempProject({});
  const run = (...flags: string[]) =>
    fuzz(root, ["--contract", "H", "--calls", "60000", ...flags], { env: { CUPEL_CACHE_DIR: cache, KEY: SECRET } });
  const entries = () =>
    readdirSync(join(cache, "builds")).flatMap((name) =>
      name.startsWith("traces-") ? join(cache, "builds", name) : [],
    );
  return { root, run, entries };
}

test("a run gives the same report from a cold, warm or damaged cache, and sees an immutable that has changed", async () => {
  const { root, run, entries } = project("900");
  const cold = await run();
  expect([cold.status, entries().length]).toEqual([0, 1]);
  expect((await run()).stdout).toBe(cold.stdout);
  expect((await run("--workers", "2")).stdout).toBe(cold.stdout);

  const [entry] = entries();
  const whole = readFileSync(entry);
  writeFileSync(entry, whole.subarray(0, whole.length / 2));
  expect((await run()).stdout).toBe(cold.stdout);
  expect(readFileSync(entry).length).toBeGreaterThan(whole.length / 2);

  edit(root, "H.sol", "Gauge(900)", "Gauge(901)");
  expect((await run()).report.findings).toMatchObject([{ name: "property_low" }]);
});

test("no traces are kept of a target that has read a secret", async () => {
  const { run, entries } = project('vm.envUint("KEY")');
  expect([(await run()).report.calls, entries()]).toEqual([60_000, []]);
});
