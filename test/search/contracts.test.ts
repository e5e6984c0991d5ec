import { join } from "node:path";
import { expect, test } from "vitest";
import { cupel, fuzz, tempProject } from "../support/index.ts";

const project = (name) => tempProject(join(import.meta.dirname, "fixtures", name));
const lengths = ({ findings }) => Object.fromEntries(findings.map(({ name, sequence }) => [name, sequence.length]));

test("solves guards in compiled code, and reports the same bytes on any number of workers", async () => {
  const root = project("guards");
  const run = (workers) => cupel(["fuzz", root, "--json", "--calls", "200000", "--workers", workers]);
  const [one, three] = [await run("1"), await run("3")];
  expect(lengths(JSON.parse(one.stdout))).toEqual({
    ...{ linear: 1, modular: 1, scaled: 1, packed: 1, signed: 1, field: 1, named: 1, paid: 1 },
    ...{ recall: 2, reveal: 2, snipe: 2, cancel: 2 },
  });
  expect(three.stdout).toBe(one.stdout);
});

test.each([
  ["Lock", { echidna_locked: 20 }],
  ["Ladder", { echidna_below_the_top: 100 }],
  ["Corridor", { echidna_inside: 48 }],
])("reaches the deep state of %s within the default budget", async (contract, expected) => {
  const { report } = await fuzz(project("deep"), ["--contract", contract, "--depth", "120", "--fail-fast"]);
  expect(lengths(report)).toEqual(expected);
});

test.each(["Remainders", "Rotation", "Fields", "Elements", "ByteByByte", "Digits", "SharedKey"])(
  "solves %s within the default budget",
  async (contract) => {
    const { report } = await fuzz(project("patterns"), ["--contract", contract, "--fail-fast"]);
    expect(lengths(report)).toEqual({ enter: contract === "SharedKey" ? 2 : 1 });
  },
);
