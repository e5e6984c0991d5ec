import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { inlineConfig, listContracts, openProject } from "../../src/project/index.ts";
import { scan } from "../../src/project/scan.ts";
import { InputError } from "../../src/support/errors.ts";
import { tempProject } from "../support/project.ts";

afterEach(() => vi.unstubAllEnvs());

const LARGE = 2n ** 192n - 1n;
const samples = {
  "echidna.yaml": `# Échantillon
testMode: assertion
balanceContract: 0x${LARGE.toString(16)}
balanceAddr: ${LARGE}
maxValue: 1.000000000000000001e18
deployer: 0x30000
sender: ["0x10000"]
filterBlacklist: no
corpusDir: null
deployContracts: [["0x1f", "Lib"]]
symExec: true
symExec: false
`,
  "medusa.json": `{
\t"fuzzing": {
\t\t"// note": "a comment",
\t\t"testLimit": 5000,
\t\t"targetContractsBalances": [${LARGE}, "1e21", "0xff"],
\t\t"constructorArgs": { "A": { "x": -${LARGE} } },
\t\t"testing": { "traceAll": false, "propertyTesting": { "testPrefixes": ["invariant_"] } }
\t}
}
`,
  "foundry.toml": `[profile.default]
initial_balance = "0x${LARGE.toString(16)}"
gas_limit = 9223372036854775807
sizes = true
[profile.default.fmt]
line_length = 80
[invariant]
depth = 50
show_metrics = true
`,
  "cupel.toml": `contract = "Vault"
seed = 18446744073709551615
time = 1.5
ffi = true
[regressions]
prefix = "CT-REG"
`,
};

const configsOf = async (files, config?) => (await openProject(tempProject(files), { config })).configs;

test("integers stay exact, and each key that is not read is named once", async () => {
  const { echidna, medusa, foundry, cupel } = await configsOf(samples);
  expect(echidna.values).toEqual({
    testMode: "assertion",
    balanceContract: LARGE,
    balanceAddr: LARGE,
    maxValue: 10n ** 18n + 1n,
    deployer: "0x0000000000000000000000000000000000030000",
    sender: ["0x0000000000000000000000000000000000010000"],
    filterBlacklist: false,
    deployContracts: [["0x000000000000000000000000000000000000001f", "Lib"]],
  });
  expect(medusa.values.fuzzing.targetContractsBalances).toEqual([LARGE, 10n ** 21n, 255n]);
  expect(medusa.values.fuzzing.constructorArgs).toEqual({ A: { x: -LARGE } });
  expect(foundry.values).toMatchObject({ initial_balance: LARGE, invariant: { depth: 50 } });
  expect(cupel.values).toEqual({
    contract: ["Vault"],
    seed: 2n ** 64n - 1n,
    time: 1.5,
    regressions: { prefix: "CT-REG" },
  });
  expect([echidna, medusa, foundry, cupel].map(({ ignored }) => ignored.toSorted())).toEqual([
    ["symExec"],
    ["fuzzing.// note", "fuzzing.testing.traceAll"],
    ["invariant.show_metrics", "sizes"],
    ["ffi"],
  ]);
});

test("a BOM and CRLF change nothing", async () => {
  const saved = Object.entries(samples).map(([name, text]) => [name, `\uFEFF${text.replaceAll("\n", "\r\n")}`]);
  expect(await configsOf(Object.fromEntries(saved))).toEqual(await configsOf(samples));
});

test("a named config decides the tool, and the other tool's file is then not read", async () => {
  const configs = await configsOf({ "fuzz/long.yml": "seqLen: 9", "medusa.json": "{ broken" }, "fuzz/long.yml");
  expect(configs).toEqual({
    chosen: "echidna",
    echidna: { path: "fuzz/long.yml", values: { seqLen: 9 }, ignored: [] },
  });
  await expect(configsOf({}, "absent.yaml")).rejects.toThrow("absent.yaml does not exist");
});

test.each(
  [
    [
      "echidna.yaml",
      "prefix: a\nseqLen: many",
      'echidna.yaml:2: seqLen must be a whole number, 1 or more, but is "many".',
    ],
    ["echidna.yaml", "sender: ['0x1', 'bob']", 'echidna.yaml:1: sender[1] must be an address, but is "bob".'],
    ["echidna.yaml", "a: 1\nb: [\n", /^echidna\.yaml:3: /],
    ["echidna.yaml", "- a", "the file must be a table of keys and values, but is a list"],
    ["medusa.json", '{\n"fuzzing": {\n"testLimit": -1}}', "medusa.json:3: fuzzing.testLimit must be a whole number"],
    ["medusa.json", '{\n"a": 1\n"b": 2}', "medusa.json:3: this is not valid JSON."],
    ["medusa.json", '{"a": run()}', "medusa.json:1: this is not a JSON value."],
    ["medusa.json", `${"[".repeat(40)}${"]".repeat(40)}`, "nests more than 32 levels"],
    ["foundry.toml", "[fuzz]\nruns = 1\n[invariant]\ndepth = true", "foundry.toml:4: invariant.depth must be"],
    ["foundry.toml", "[profile.default]\nsrc = ", /^foundry\.toml:2:7: /],
    ["cupel.toml", "calls = 1.5", "cupel.toml:1: calls must be a whole number from 0 to 2^53 - 1, but is 1.5."],
    ["cupel.toml", "#".repeat(2 ** 20 + 1), "the limit is 1 MiB"],
    ["cupel.toml", "s\0e\0e\0d\0", "not UTF-8"],
  ].map(([name, text, error]) => ({ name, text, error })),
)("$name is refused with $error", async ({ name, text, error }) => {
  await expect(configsOf({ [name]: text })).rejects.toThrow(error);
});

test.each([
  ["foundry.toml", 'eth_rpc_url = "https://node.example/SECRET'],
  ["foundry.toml", '[profile.default]\nfork_block_number = "https://node.example/SECRET"'],
  ["echidna.yaml", 'rpcUrl: "https://node.example/SECRET" x'],
  ["medusa.json", '{"rpcUrl": "https://node.example/SECRET" x}'],
])("an error in %s does not quote a URL", async (name, text) => {
  const error = await configsOf({ [name]: text }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).not.toContain("SECRET");
});

test("inline config: the function wins over the contract, and the profile over the default", () => {
  const contract = "forge-config: default.invariant.runs = 5\n forge-config: default.invariant.depth = 6";
  const method = `Prose.
    forge-config: ci.invariant.depth = 8
    forge-config: default.invariant.depth = 7
    forge-config: default.invariant.fail-on-revert = true`;
  expect(inlineConfig([contract, method], "A.f").invariant).toEqual({ runs: 5, depth: 7, fail_on_revert: true });
  expect(inlineConfig([contract, method], "A.f", "ci").invariant.depth).toBe(8);
  expect(() => inlineConfig(["forge-config: depth 7"], "A.f")).toThrow('A.f: cannot read "forge-config: depth 7"');
});

describe("damaged input gives a result or an error for the user, never a crash", () => {
  const pieces = [
    ..."{}[]()\"':=,.#&*!-\\\n\t /",
    "__proto__",
    "constructor",
    "null",
    "1e999",
    "0x",
    "<<: *a",
    "profile",
    "/*",
  ];
  const damaged = (text) =>
    fc
      .array(
        fc.tuple(fc.nat(text.length), fc.nat(12), fc.oneof(fc.constantFrom(...pieces), fc.string({ maxLength: 4 }))),
        { minLength: 1, maxLength: 4 },
      )
      .map((edits) =>
        edits.reduce((result, [at, cut, insert]) => result.slice(0, at) + insert + result.slice(at + cut), text),
      );

  const hardhat =
    'const a = { version: "0.8.20", settings: {} };\nmodule.exports = { paths: {}, solidity: { compilers: [a, ...[a]] } };';
  const solidity =
    'pragma solidity ^0.8.0;\nimport {B as C} from "./B.sol";\ncontract A is A, C.D(1) { function f(uint x) public { "}"; } }';
  const all = {
    ...samples,
    "hardhat.config.js": hardhat,
    "remappings.txt": "a/=lib/a/\nlib/b:c/=d/\n",
    "A.sol": solidity,
  };

  test.each(Object.keys(all))("%s", async (name) => {
    vi.stubEnv("CUPEL_CACHE_DIR", tempProject({}));
    const root = tempProject({ "B.sol": 'import "./A.sol"; contract B is A {}', "A.sol": "" });
    const property = fc.asyncProperty(damaged(all[name]), async (text) => {
      writeFileSync(join(root, name), text);
      await openProject(root)
        .then(listContracts)
        .catch((error) => expect(error).toBeInstanceOf(InputError));
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test.each(['"', "/*", "{", "(", "import ", "contract A is ", "\\"])("a megabyte of %s is scanned", (piece) => {
    expect(scan(`${piece.repeat(2 ** 20 / piece.length)}`).versions).toEqual([]);
  });
});
