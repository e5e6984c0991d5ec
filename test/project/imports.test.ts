import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { findArtifact, openProject } from "../../src/project/index.ts";
import { settingsOf } from "../../src/project/settings.ts";
import { NativeCompilers } from "../../src/project/solc/native.ts";
import { Sources } from "../../src/project/sources.ts";
import { tempProject } from "../support/project.ts";
import { build, HEADER } from "./support.ts";

afterEach(() => vi.unstubAllEnvs());

/** The names and remappings that solc gets for a file. */
async function solcInput(root: string, path: string) {
  const sources = new Sources(root, settingsOf(await openProject(root)).folders);
  const files = sources.closure([sources.get(path)]);
  return { names: files.map(({ name }) => sources.solcName(name)), remappings: sources.remappingsFor(files) };
}

test("Hardhat 3 applies each package's exports and remappings, and solc gets its names", async () => {
  const root = tempProject({
    "package.json": '{ "devDependencies": { "hardhat": "^3.0.0" } }',
    "hardhat.config.ts": "export default {};",
    "remappings.txt": "short/=node_modules/@org/plain/deep/",
    "contracts/A.sol": `${HEADER}import "dep/V.sol"; import "short/L.sol"; contract A is V { function f() public { L.f(); } }`,
    "test/T.sol": `${HEADER}import "forge-std/Test.sol"; contract T { error }`,
    "node_modules/forge-std/package.json": '{ "name": "forge-std", "version": "1.9.0" }',
    "node_modules/forge-std/src/Test.sol": HEADER,
    "node_modules/@org/plain/package.json": '{ "name": "@org/plain", "version": "3.0.0" }',
    "node_modules/@org/plain/deep/L.sol": `${HEADER}library L { function f() external {} }`,
    "node_modules/dep/package.json":
      '{ "name": "dep", "version": "2.0.0", "exports": { "./*.sol": "./contracts/*.sol" } }',
    "node_modules/dep/remappings.txt": "inner/=lib/inner/src/",
    "node_modules/dep/contracts/V.sol": `${HEADER}import "inner/W.sol"; contract V is W {}`,
    "node_modules/dep/lib/inner/src/W.sol": `${HEADER}contract W {}`,
  });
  expect(await solcInput(root, "contracts/A.sol")).toEqual({
    names: [
      "project/contracts/A.sol",
      "npm/@org/plain@3.0.0/deep/L.sol",
      "npm/dep@2.0.0/contracts/V.sol",
      "npm/dep@2.0.0/lib/inner/src/W.sol",
    ],
    remappings: [
      "npm/dep@2.0.0/:inner/=npm/dep@2.0.0/lib/inner/src/",
      "project/:dep/V.sol=npm/dep@2.0.0/contracts/V.sol",
      "project/:forge-std/Test.sol=npm/forge-std@1.9.0/src/Test.sol",
      "project/:short/=npm/@org/plain@3.0.0/deep/",
    ],
  });
  const { id, runtime } = findArtifact(await build(root, { contracts: ["A"] }), "A");
  expect([id, ...Object.keys(runtime.links)]).toEqual(["contracts/A.sol:A", "node_modules/@org/plain/deep/L.sol:L"]);
  await expect(build(root, { contracts: ["T"] })).rejects.toThrow(/--> test\/T\.sol:3/);
});

test("Hardhat 2 names a package's file as it is imported, with no remapping", async () => {
  const root = tempProject({
    "hardhat.config.js": "module.exports = {};",
    "contracts/A.sol": 'import "dep/V.sol";',
    "node_modules/dep/V.sol": 'import "./W.sol";',
    "node_modules/dep/W.sol": "",
  });
  expect(await solcInput(root, "contracts/A.sol")).toEqual({
    names: ["contracts/A.sol", "dep/V.sol", "dep/W.sol"],
    remappings: [],
  });
});

test("a file that is found by another case has one name", async () => {
  const root = tempProject({
    "foundry.toml": "",
    "src/Vault.sol": "",
    "src/A.sol": 'import "./Vault.sol"; import "../SRC/Vault.sol";',
  });
  // The link stands for a file system that ignores case, where it is not needed.
  if (process.platform === "linux") symlinkSync("src", join(root, "SRC"));
  expect((await solcInput(root, "src/A.sol")).names).toEqual(["src/A.sol", "src/Vault.sol"]);
  expect((await openProject(join(root, "SRC"))).scope).toBe("src");
});

test.runIf(process.platform === "linux" && process.arch === "x64")(
  "installed compilers are found, except one that is marked or the project's",
  () => {
    const store = "hardhat-nodejs/compilers-v3/linux-amd64/solc-linux-amd64-v";
    const cache = tempProject({
      [`${store}0.8.1+commit.1`]: "",
      [`${store}0.8.2+commit.2`]: "",
      [`${store}0.8.2+commit.2.does.not.work`]: "",
    });
    const python = tempProject({ ".solc-select/artifacts/solc-0.8.3/solc-0.8.3": "" });
    for (const [name, value] of Object.entries({
      HOME: tempProject({}),
      XDG_DATA_HOME: "",
      XDG_CACHE_HOME: cache,
      VIRTUAL_ENV: python,
      PATH: "",
    }))
      vi.stubEnv(name, value);
    expect(new NativeCompilers(cache).versions()).toEqual(["0.8.1", "0.8.3"]);
    expect(new NativeCompilers(python).versions()).toEqual(["0.8.1"]);
  },
);
