import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { planFork } from "../../src/fork/plan.ts";
import { parseDotEnv, readEnvironment } from "../../src/project/environment.ts";
import { findArtifact, inlineConfig, openProject } from "../../src/project/index.ts";
import { rustPattern } from "../../src/project/patterns.ts";
import { settingsOf } from "../../src/project/settings.ts";
import { forgeBin } from "../support/forge.ts";
import { tempProject } from "../support/project.ts";
import { start } from "../support/run.ts";
import { build, HEADER } from "./support.ts";

afterEach(() => vi.unstubAllEnvs());

const named = (name: string): string => `\${${name}}`;

describe(".env", () => {
  test("is read as dotenvy reads it", () => {
    const text = [
      "# KEY=no",
      "export KEY = abc # a comment",
      "KEY=second",
      "OUTER=lost",
      `URL=https://host/${named("KEY")}/$KEY/$KEY_X/${named("OUTER")}/${named("NONE")}#top`,
      `STRONG='${named("KEY")} \\n'`,
      `WEAK="${named("KEY")} \\$KEY \\" # kept\\n`,
      'INNER=two"',
      "EMPTY= # nothing",
      "WORDS=test test junk  ",
    ].join("\n");
    expect({ ...parseDotEnv(text, { OUTER: "$KEY" }) }).toEqual({
      KEY: "abc",
      OUTER: "$KEY",
      URL: "https://host/abc/abc/abc_X/$KEY/#top",
      STRONG: `${named("KEY")} \\n`,
      WEAK: 'abc $KEY " # kept\n\nINNER=two',
      EMPTY: "",
      WORDS: "test test junk",
    });
  });

  test("cannot fill the memory, or be a link to a file elsewhere", () => {
    const lines = Array.from({ length: 12 }, (_, index) => `A${index + 1}=${`$A${index}`.repeat(10)}`);
    expect(() => parseDotEnv(["A0=x", ...lines].join("\n"), {})).toThrow("expand to over 8 MiB");
    const root = tempProject({ "A.sol": "" });
    symlinkSync(join(tempProject({ secrets: "HIDDEN=1" }), "secrets"), join(root, ".env"));
    expect(readEnvironment(root).HIDDEN).toBeUndefined();
  });

  test("puts none of the process's secrets into a URL or a stored setting", async () => {
    vi.stubEnv("SECRET", "hush");
    const root = tempProject({
      "foundry.toml": `[rpc_endpoints]\nmain = "${named("URL")}"`,
      ".env": `KEY=k\nURL=https://host/$KEY/$SECRET\nFOUNDRY_ETH_RPC_URL=https://host/$SECRET\nFOUNDRY_OUT=$SECRET\nFOUNDRY_ISOLATE=true`,
    });
    const project = await openProject(root);
    expect(project.configs.foundry.variables).toEqual({ FOUNDRY_ISOLATE: "true" });
    expect(planFork(project, {}, "foundry")).toMatchObject({
      aliases: { main: `https://host/k/${named("SECRET")}` },
      configured: `https://host/${named("SECRET")}`,
    });
  });
});

describe("Foundry's settings are layered as forge layers them", () => {
  const home = {
    ".foundry/foundry.toml": "[profile.default]\nblock_number = 5\ngas_price = 3\n[invariant]\ncall_override = true",
  };
  const files = {
    "base.toml": '[profile.default]\nskip = ["a"]\nblock_timestamp = 8\n[profile.ci]\nremappings = ["b/=base/"]',
    "foundry.toml": `[profile.default]
      extends = { path = "base.toml", strategy = "replace-arrays" }
      skip = ["b"]
      gas_price = 4
      [profile.ci]
      extends = "base.toml"
      remappings = ["c/=own/"]
      invariant = { fail_on_revert = true }
      [profile.bare]
      block_number = 6`,
    ".env": "DEPTH=7\nFOUNDRY_INVARIANT_DEPTH=$DEPTH\nDAPP_TEST_FUZZ_RUNS=9\nFOUNDRY_REMAPPINGS=a/=env/",
  };

  test.each(["default", "ci", "BARE"])("under the profile %s", async (profile) => {
    vi.stubEnv("HOME", tempProject(home));
    const root = tempProject({ ...files, ".env": `${files[".env"]}\nFOUNDRY_PROFILE=${profile}` });
    const theirs = JSON.parse((await start(forgeBin, ["config", "--json"], { cwd: root }).exited).stdout);
    const project = await openProject(root);
    const { skip, block_timestamp = 1n, block_number, gas_price, fuzz, invariant } = project.configs.foundry.values;
    expect(theirs).toMatchObject({ skip, gas_price: Number(gas_price), fuzz, invariant });
    expect([BigInt(theirs.block_timestamp), BigInt(theirs.block_number)]).toEqual([block_timestamp, block_number]);
    expect([fuzz.runs, invariant.depth, invariant.fail_on_revert]).toEqual([9, 7, profile === "ci" || undefined]);
    expect(settingsOf(project).folders.remappings.map(({ prefix, target }) => `${prefix}=${target}`)).toEqual(
      theirs.remappings,
    );
  });

  test("and what came from outside the project's files can be applied again without them", async () => {
    vi.stubEnv("HOME", tempProject(home));
    vi.stubEnv("FOUNDRY_INVARIANT_FAIL_ON_REVERT", "true");
    const root = tempProject({ "foundry.toml": "" });
    const { values, variables } = (await openProject(root)).configs.foundry;
    expect(values).toMatchObject({ block_number: 5n, invariant: { fail_on_revert: true, call_override: true } });
    vi.unstubAllEnvs();
    vi.stubEnv("FOUNDRY_ISOLATE", "true");
    expect((await openProject(root, { variables })).configs.foundry.values).toEqual(values);
  });

  test("a profile that does not exist is named in a warning", async () => {
    const project = await openProject(tempProject({ "foundry.toml": "" }), { profile: "typo" });
    expect([project.configs.foundry.profile, ...settingsOf(project).warnings]).toEqual([
      "default",
      "foundry.toml has no profile named typo, so the default one is used.",
    ]);
  });
});

test("another chain's EVM is named in a warning", async () => {
  const project = await openProject(
    tempProject({ "foundry.toml": "[profile.default]\ncelo = true\noptimism = false" }),
  );
  expect(settingsOf(project).warnings).toEqual([expect.stringMatching(/^foundry.toml sets celo, but/)]);
});

test.each([
  ["", "osaka"],
  ['solc = "0.8.19"', "paris"],
  ['solc = "0.8.19"\nevm_version = "cancun"', "cancun"],
  ['evm_version = "paris"\nhardfork = "prague"', "prague"],
])("foundry.toml with %j runs on %s", async (keys, evmVersion) => {
  const project = await openProject(tempProject({ "foundry.toml": `[profile.default]\n${keys}` }));
  expect(settingsOf(project).compilers.evmVersion).toBe(evmVersion);
});

test("a restricted file and its importers get the first profile that fits, and a library's path is remapped", async () => {
  const library = `0x${"be".repeat(20)}`;
  const toml = `[profile.default]
    libraries = ["dep/L.sol:L:${library}"]
    compilation_restrictions = [{ paths = "src/hot/**", min_optimizer_runs = 500 }]`;
  const files = {
    "lib/dep/src/L.sol": `${HEADER}library L { function f() external {} }`,
    "src/Cold.sol": `${HEADER}import "dep/L.sol"; contract Cold { function f() public { L.f(); } }`,
    "src/hot/Hot.sol": `${HEADER}contract Hot {}`,
    "src/User.sol": `${HEADER}import "./hot/Hot.sol"; contract User {}`,
  };
  const profiles =
    'additional_compiler_profiles = [{ name = "b", optimizer_runs = 900 }, { name = "a", via_ir = true }]';
  const result = await build(tempProject({ ...files, "foundry.toml": `${toml}\n${profiles}` }));
  const optimized = (name: string): boolean => result.units[findArtifact(result, name).unit].optimized;
  expect(["Cold", "Hot", "User"].map(optimized)).toEqual([false, true, true]);
  expect(findArtifact(result, "Cold").runtime.object).toContain(library.slice(2));
  await expect(build(tempProject({ ...files, "foundry.toml": toml }))).rejects.toThrow(
    "meets the compilation_restrictions of src/hot/Hot.sol",
  );
});

test("with no pinned compiler, a Foundry project gets the one release that fits all its files", async () => {
  const root = tempProject({
    "foundry.toml": "",
    "src/A.sol": "pragma solidity >=0.4.0; contract A {}",
    "src/B.sol": "pragma solidity ^0.4.24; contract B {}",
  });
  expect((await build(root, { contracts: ["A"] })).units[0].compiler).toBe("0.4.26");
});

test("a namesake among the scripts is not passed over", async () => {
  const feed = `${HEADER}contract Feed {}`;
  const root = tempProject({ "foundry.toml": "", "script/Feed.sol": feed, "test/Unit.t.sol": feed });
  await expect(build(root, { contracts: ["Feed"] })).rejects.toThrow("test/Unit.t.sol:Feed or script/Feed.sol:Feed");
});

test.each([
  ["(?i)fork", "testFORK", "testFrok"],
  ["^test(?i:f[a-o]rk)X", "testFOrkX", "testFOrkx"],
  ["(a(?i)b|c)d", "Cd", "CD"],
  ["\\A(?P<kind>[[:upper:]]+)_\\d\\z", "AB_1", "Ab_1"],
  ["(?i)[^a]x", "bX", "Ax"],
])("Rust's pattern %s matches %s and not %s", (source, yes, no) => {
  expect([yes, no].map((name) => rustPattern(source, "").test(name))).toEqual([true, false]);
});

describe("Hardhat", () => {
  test("3 has its test settings read as a Foundry profile, with lines in doc comments", async () => {
    const root = tempProject({
      "package.json": '{ "type": "module" }',
      "hardhat.config.ts": `export default defineConfig({ solidity: "0.8.28", test: { solidity: { profiles: {
        default: { isolate: true, from: "0x${"11".repeat(20)}", initialBalance: 10n ** 30n, ffi: true, coinbase: pick(),
          invariant: { failOnRevert: true }, forking: { url: configVariable("URL"), blockNumber: 7 } },
        ci: { fuzz: { runs: 5 } } } } } });`,
    });
    const project = await openProject(root);
    expect(project).toMatchObject({ kind: "hardhat", hardhat: { major: 3 } });
    expect(project.configs.foundry).toMatchObject({
      ignored: ["ffi"],
      warnings: [expect.stringContaining("test.solidity.profiles.default.coinbase")],
    });
    expect(project.configs.foundry.values).toEqual({
      isolate: true,
      sender: `0x${"11".repeat(20)}`,
      initial_balance: 10n ** 30n,
      invariant: { fail_on_revert: true },
      eth_rpc_url: named("URL"),
      fork_block_number: 7n,
    });
    vi.stubEnv("HARDHAT_TEST_PROFILE", "ci");
    expect((await openProject(root)).configs.foundry.values).toEqual({ fuzz: { runs: 5 } });
    expect(inlineConfig(["hardhat-config: invariant.failOnRevert = true"], "T")).toEqual({
      invariant: { fail_on_revert: true },
    });
  });

  test("2 compiles for Paris, and the config's own modules and functions are followed", async () => {
    const root = tempProject({
      "config/solc.js": `const { runs } = require("./numbers.json");
        function compiler(version, viaIR = false) { const optimizer = { enabled: true, runs }; return { version, settings: { optimizer, viaIR } }; }
        module.exports = { compiler };`,
      "config/numbers.json": '{ "runs": 77 }',
      "hardhat.config.ts": `import { compiler } from "./config/solc";
        export default { networks: { hardhat: { hardfork: "shanghai" } },
          solidity: { compilers: [compiler("0.8.24", true), ...["0.7.6"].map((version) => compiler(version))] } };`,
    });
    expect(settingsOf(await openProject(root)).compilers).toMatchObject({
      evmVersion: "shanghai",
      profiles: [
        { version: "0.8.24", settings: { evmVersion: "paris", viaIR: true, optimizer: { runs: 77 } } },
        { version: "0.7.6", settings: { evmVersion: undefined, viaIR: false } },
      ],
    });
  });
});

test("crytic_compile.config.json gives the options that Echidna's file does not", async () => {
  const root = tempProject({
    "crytic_compile.config.json": '{ "solc_remaps": ["a/=one/", "b/=two/"], "solc_args": "--via-ir" }',
    "echidna.yaml": "solcArgs: --optimize --revert-strings strip",
  });
  const { folders, compilers } = settingsOf(await openProject(root));
  expect(folders.remappings.map(({ target }) => target)).toEqual(["one/", "two/"]);
  expect(compilers.profiles[0].settings).toMatchObject({ viaIR: false, debug: { revertStrings: "strip" } });
});
