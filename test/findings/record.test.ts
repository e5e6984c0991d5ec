import { readdirSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { type FindingRecord, readRecord, recordText } from "../../src/findings/record.ts";
import { pinCase, readCases } from "../../src/findings/regressions.ts";
import { InputError } from "../../src/support/errors.ts";
import { tempProject } from "../support/index.ts";

const record: FindingRecord = {
  target: "Bank",
  name: "echidna_solvent",
  message: "déjà vu",
  key: "echidna_solvent",
  kind: "property",
  setup: { path: "." },
  seed: "42",
  iteration: 3,
  sequence: [{ action: "Bank.deposit(uint256)", args: ["5"], sender: "0x10000", seconds: "60" }],
};

const path = join(tempProject({}), "case.json");
const clean = recordText(record);

function read(text: string | Uint8Array) {
  writeFileSync(path, text);
  return readRecord(path, "regression case", "case.json");
}

test("a record reads back the same, also with a BOM and CRLF", async () => {
  expect(await read(clean)).toEqual(record);
  expect(await read(`\ufeff${clean.replaceAll("\n", "\r\n")}`)).toEqual(record);
});

test.each([
  ["an empty file", "", /line 1, column 1/],
  ["a cut file", clean.slice(0, clean.indexOf('"seed"')), /line 11/],
  ["a later version", clean.replace('"version": 1', '"version": 2'), /version 2, and this Cupel reads version 1/],
  ["a list", "[]", /no "version"/],
  ["a missing key", clean.replace('"target": "Bank",', ""), /"target" is missing/],
  ["a wrong type", clean.replace('"60"', "60"), /sequence\.0\.seconds/],
  ["a misspelt key", clean.replace('"seconds"', '"secnds"'), /"sequence\.0\.secnds" is not a known key/],
  ["deep nesting", clean.replace('["5"]', `${"[".repeat(100_000)}${"]".repeat(100_000)}`), /limit of 200 levels/],
])("%s is refused with its place", async (_, text, cause) => {
  await expect(read(text)).rejects.toThrow(new RegExp(`case\\.json: .*${cause.source}`));
});

test("a file over the size limit is refused unread", async () => {
  truncateSync(path, 65 * 2 ** 20);
  await expect(readRecord(path, "finding", "case.json")).rejects.toThrow("limit of 64 MB");
});

test("any damage gives a record or an InputError", async () => {
  const piece = fc.oneof(fc.string(), fc.constantFrom("null", "[", "}", '"', "\\", "1e999", '"__proto__":'));
  const damage = fc.asyncProperty(fc.nat(clean.length), fc.nat(30), piece, async (at, length, inserted) => {
    await read(clean.slice(0, at) + inserted + clean.slice(at + length)).then(
      ({ sequence }) => expect(sequence).toBeInstanceOf(Array),
      (error) => expect(error).toBeInstanceOf(InputError),
    );
  });
  await fc.assert(damage, { seed: 1, numRuns: 500 });
});

test("cases that are pinned at the same time get one id for each bug", async () => {
  const root = tempProject({});
  const pin = (_, index) =>
    pinCase(root, { folder: "regressions", prefix: "REG", taken: [] }, { ...record, key: `bug ${index % 8}` });
  const ids = (await Promise.all(Array.from({ length: 16 }, pin))).map(({ id }) => id);
  expect(new Set(ids).size).toBe(8);
  expect(readdirSync(join(root, "regressions")).filter((name) => name.startsWith("REG"))).toHaveLength(8);
});

test("two cases with one id are an error", async () => {
  const text = clean.replace('"target"', '"id": "REG-100", "target"');
  const root = tempProject({ "regressions/a.json": text, "regressions/b.json": text });
  const [, second] = await readCases(root, "regressions");
  expect(second).toMatchObject({ damage: expect.stringContaining("both have the id REG-100") });
});
