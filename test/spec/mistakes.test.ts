// A mistake in a spec is never a finding. It ends the run, with the file and the line.

import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { fuzz as fuzzFromCode } from "../../src/from-code.ts";
import { fuzz, tempProject, writeFiles } from "../support/index.ts";
import { FIRST_LINE, specText, storeSpec } from "./support.ts";

const LOW = 's.handler("low").inputs({ n: range(0n, 9n) }).call(({ n }) => store.setLow(n))';

// biome-ignore format: one case to a line
test.each([
  ["an exception in set-up", "store.nothing();", /TypeError: .*nothing is not a function/],
  ["an exception in a guard", `${LOW}.guard("TooHigh", ({ m }) => m.x);`, /TypeError/],
  ["a revert in set-up", "store.setLow(101n);", /Store.setLow\(101\) reverted with TooHigh\(101, "Cross"\)/],
  ["a constructor that reverts", 's.deploy("Child", 13n);', /constructor of Child reverted with Error\(unlucky\)/],
  ["an unknown contract", 's.deploy("Stor");', /No contract named Stor/],
  ["an argument of the wrong type", 'store.setLow("one");', /does not fit setLow\(uint64\)/],
  ["a contract in place of its address", 's.at("Store", store);', /Use the contract's .address/],
  ["a contract as a caller", `${LOW}.from(() => [store]);`, /A caller must be an address/],
  ["an unknown error", `${LOW}.guard("TooLow", () => false);`, /has an error named TooLow/],
  ["an error's arguments left out", `${LOW}.guard("TooHigh", () => true);`, /the error's 2 arguments/],
  ["an unknown variable", `${LOW}.changes("C", () => [store.storage.lo]);`, /no variable lo. It has low, high/],
  ["an unknown event", `${LOW}.onSuccess("C", (_, { emitted }) => emitted("Price"));`, /event named Price/],
  ["a check that returns nothing", `${LOW}.onSuccess("C", () => { store.low() === 0n; });`, /must return true or false/],
  ["a transaction in a check", `${LOW}.onSuccess("C", () => store.append());`, /append\(\) changes the chain/],
  ["a model changed in a check", `const m = s.model({ n: 0 }); ${LOW}.onSuccess("C", () => ++m.n > 0);`, /only change during set-up/],
  ["a handler without a call", 's.handler("idle");', /idle has no call/],
  ["an empty fixed pool", 's.handler("low").inputs({ n: [] }).call(() => {});', /pool of n is empty/],
  ["an id with two meanings", 's.invariant("A: One", () => true); s.invariant("A: Two", () => true);', /A already stands for "One"/],
  ["a gate that keeps nobody out", `${LOW}.only([alice, bob, s.deployer], "*");`, /Every actor has this role/],
  ["a syntax error", "const = 1;", /Expected identifier/],
  ["the clock", "s.wait(BigInt(Date.now()));", /does not repeat: it calls Date.now/],
  ["a new date", `${LOW}.skipIf(() => new Date().getTime() < 0);`, /does not repeat: it calls new Date/],
  ["randomness", `${LOW}.skipIf(() => Math.random() < 0.5);`, /does not repeat: it calls Math.random/],
])("%s", async (_, body, message) => {
  const error = await fuzzFromCode(storeSpec(body), { calls: 300 }).catch((thrown) => thrown);
  expect(error.name).toBe("InputError");
  expect(error.message).toMatch(message);
  expect(error.message).toContain(`store.cupel.ts:${FIRST_LINE}:`);
});

// biome-ignore format: one case to a line
test.each([
  ["state outside the model", `let count = 0n; s.handler("high").call(() => store.setHigh(++count));`, /does not repeat: the same steps/],
  ["a ghost variable outside the model", `let sum = 0n; s.handler("cell").call(() => store.setCell(bob, 0n)).update(() => sum++); s.invariant("I", () => store.cells(bob, 0n) === sum);`, /does not repeat/],
  ["a random set-up", `store.setHigh(require("node:crypto").randomBytes(8).readBigUInt64BE()); ${LOW};`, /does not repeat: two set-ups differ/],
  ["no handler", "", /has no handler, so it would test nothing/],
  ["a target's unknown option", `${LOW}; s.target("t", { iteration: 5 });`, /there is no option iteration/],
])("%s", async (_, body, message) => {
  await expect(fuzzFromCode(storeSpec(body), { calls: 300 })).rejects.toThrow(message);
});

test("an exception deep in the search is exit 2, with the line of the helper that threw it", async () => {
  const spec = storeSpec("");
  writeFiles(dirname(spec), {
    "lib dé/helper.ts": "export function limit(n: bigint) {\n  if (n === 77n) throw new RangeError('boom');\n}\n",
    "store.cupel.ts": `import { limit } from "./lib dé/helper.ts";\n${specText(
      's.handler("low").inputs({ n: range(0n, 100n) }).call(({ n }) => store.setLow(n)).update(({ n }) => limit(n));',
    )}`,
  });
  const { status, report, stderr } = await fuzz(spec, ["--calls", "20000"]);
  expect([status, report.findings]).toEqual([2, []]);
  expect(stderr).toContain("lib dé/helper.ts:2: RangeError: boom");
  expect(stderr).not.toMatch(/^\s+at /m);
});

test("a file that is no spec is refused", async () => {
  const root = tempProject({ "a.cupel.ts": "export const a = 1;", "b.cupel.ts": "" });
  for (const name of ["a", "b"]) {
    await expect(fuzzFromCode(join(root, `${name}.cupel.ts`))).rejects.toThrow(`${name}.cupel.ts must end in a spec`);
  }
});

test("a BOM and CRLF change nothing", async () => {
  const path = storeSpec(`${LOW}.onSuccess("SMALL: Größe < 5", ({ n }) => n < 5n);`);
  const clean = await fuzzFromCode(path, { calls: 200 });
  writeFileSync(path, `\ufeff${readFileSync(path, "utf8").replaceAll("\n", "\r\n")}`);
  expect(await fuzzFromCode(path, { calls: 200 })).toEqual(clean);
  expect(clean.findings).toMatchObject([{ name: "SMALL", place: { line: FIRST_LINE } }]);
});
