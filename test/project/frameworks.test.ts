import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { findArtifact, listContracts, openProject } from "../../src/project/index.ts";
import { settingsOf } from "../../src/project/settings.ts";
import { forge, forgeBin } from "../support/forge.ts";
import { tempProject } from "../support/project.ts";
import { start } from "../support/run.ts";
import { build, HEADER } from "./support.ts";

afterEach(() => vi.unstubAllEnvs());

describe("a Foundry project", () => {
  const files = {
    "foundry.toml": `
      [profile.default]
      src = "contracts"
      optimizer-runs = 77
      evm_version = "paris"
      remappings = ["lib/legacy/:math/=lib/math-v1/src/", "math=lib/math/src"]
      libraries = ["contracts/Fees.sol:Fees:0x00000000000000000000000000000000000000f1"]
      skip = ["*/draft/*"]
      [profile.default.invariant]
      depth = 12
      [fuzz]
      runs = 7
      timeout = 9
      [invariant]
      depth = 11
      [profile.ci]
      viaIR = true
      bytecode_hash = "none"
      fuzz = { runs = 1_000 }`,
    "remappings.txt": "@tokens/=lib/tokens/contracts/\n",
    "contracts/Vault.sol": `${HEADER}import "math/Math.sol"; import "legacy/Legacy.sol"; import "@tokens/Token.sol";
      import "nested/Nested.sol"; import "contracts/Fees.sol";
      contract Vault is Legacy, Token, Nested { function f() public pure returns (uint) { return NEW + Fees.fee(); } }`,
    "contracts/Fees.sol": `${HEADER}library Fees { function fee() external pure returns (uint) { return 3; } }`,
    "contracts/draft/Draft.sol": "contract Draft { unfinished",
    "lib/math/src/Math.sol": `${HEADER}uint constant NEW = 2;`,
    "lib/math-v1/src/Math.sol": `${HEADER}uint constant OLD = 1;`,
    "lib/legacy/src/Legacy.sol": `${HEADER}import "math/Math.sol"; contract Legacy { uint public v = OLD; }`,
    "lib/legacy/lib/nested/src/Nested.sol": `${HEADER}contract Nested {}`,
    "lib/mixed/contracts/One.sol": HEADER,
    "lib/mixed/harnesses/Two.sol": HEADER,
    "lib/tokens/contracts/Token.sol": `${HEADER}contract Token {}`,
  };

  test.each(["default", "ci"])("gets forge's bytecode and settings under the profile %s", async (profile) => {
    vi.stubEnv("FOUNDRY_PROFILE", profile);
    vi.stubEnv("FOUNDRY_INVARIANT_MAX_TIME_DELAY", "33");
    const root = tempProject(files);
    const ours = await build(root);
    expect(ours.ownSources).toEqual(["contracts/Fees.sol", "contracts/Vault.sol"]);
    expect(await forge(root, "build")).toMatchObject({ status: 0 });
    const theirs = JSON.parse(readFileSync(join(root, "out/Vault.sol/Vault.json"), "utf8"));
    expect(`0x${findArtifact(ours, "Vault").creation.object}`).toBe(theirs.bytecode.object);

    const config = JSON.parse((await start(forgeBin, ["config", "--json"], { cwd: root }).exited).stdout);
    const { fuzz, invariant } = (await openProject(root)).configs.foundry.values;
    expect(Object.keys(invariant).sort()).toEqual(["depth", "max_time_delay", "runs", "timeout"]);
    expect(config).toMatchObject({ fuzz, invariant });
  });

  test("is found from a file inside it, which narrows the scope", async () => {
    const root = tempProject(files);
    const project = await openProject(join(root, "contracts/Fees.sol"));
    expect(project).toMatchObject({ root, kind: "foundry", scope: "contracts/Fees.sol" });
    expect((await listContracts(project)).map(({ name }) => name)).toEqual(["Fees"]);
  });
});

describe("a Hardhat config is read, never run", () => {
  const compilersOf = async (name, text) => settingsOf(await openProject(tempProject({ [name]: text }))).compilers;

  test("with constants, spreads, overrides and the environment's fallbacks", async () => {
    const { profiles, overrides } = await compilersOf(
      "hardhat.config.ts",
      `import type { HardhatUserConfig } from "hardhat/config";
       import "@nomicfoundation/hardhat-toolbox";
       const RUNS: number = 1_000;
       const settings = { optimizer: { enabled: !process.env.COVERAGE, runs: RUNS } } as const;
       const config: HardhatUserConfig = {
         networks: { main: { url: \`https://\${process.env.HOST}\`, accounts: load() } },
         solidity: {
           compilers: [{ version: process.env.SOLC ?? "0.8.24", settings: { ...settings, viaIR: true } }, { version: "0.7.6" }],
           overrides: { "contracts/Big.sol": { version: "0.8.19", settings } },
         },
       };
       export default config;`,
    );
    expect(profiles).toMatchObject([
      { version: "0.8.24", settings: { optimizer: { enabled: true, runs: 1000 }, viaIR: true } },
      { version: "0.7.6", settings: { optimizer: { enabled: false } } },
    ]);
    expect(overrides["contracts/Big.sol"].version).toBe("0.8.19");
  });

  test.each([
    ["hardhat.config.js", 'module.exports = { solidity: "0.8.20" };'],
    [
      "hardhat.config.ts",
      'export default defineConfig({ solidity: { profiles: { default: { version: "0.8.20" } } } });',
    ],
  ])("in %s: %s", async (name, text) => {
    expect((await compilersOf(name, text)).profiles[0].version).toBe("0.8.20");
  });

  test("and one that only running would explain leaves the choice to the pragmas, aloud", async () => {
    const root = tempProject({
      "hardhat.config.js": `require("fs").writeFileSync(__dirname + "/ran", "");
        module.exports = { paths: { sources: "./sol" }, solidity: require("./compilers") };`,
      "sol/A.sol": `${HEADER}import "@openzeppelin/contracts/utils/Context.sol"; contract A is Context {}`,
      "elsewhere/B.sol": `${HEADER}contract B {}`,
    });
    const result = await build(root);
    expect(result.deployable).toEqual(["A"]);
    expect(result.said[0]).toMatch(/Hardhat config does not state its compiler/);
    expect(existsSync(join(root, "ran"))).toBe(false);
  });
});

test("a plain folder takes build options from Echidna's config, and cupel.toml wins", async () => {
  const yaml = `solcArgs: "--optimize --optimize-runs 9"\ncryticArgs: ["--solc-remaps", "@a/=vendor/a/", "--compile-libraries=(L,0x1f)"]`;
  const { folders, compilers } = settingsOf(
    await openProject(
      tempProject({ "echidna.yaml": yaml, "cupel.toml": '[build]\nsolc = "0.8.21"\noptimizer-runs = 5' }),
    ),
  );
  expect(folders.remappings).toEqual([{ context: "", prefix: "@a/", target: "vendor/a/" }]);
  expect(compilers.profiles).toMatchObject([
    { version: "0.8.21", settings: { optimizer: { enabled: true, runs: 5 } } },
  ]);
});
