import { mkdirSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { userCache } from "../../src/project/cache.ts";
import { planBatches } from "../../src/project/compile/batches.ts";
import { SolcPool } from "../../src/project/compile/solc-pool.ts";
import { findArtifact, link, sourceMapOf } from "../../src/project/index.ts";
import { edit, tempProject } from "../support/project.ts";
import { build, HEADER } from "./support.ts";

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

const checks = (count: number): string =>
  Array.from(
    { length: count },
    (_, index) => `require(x != ${index}, "the argument must be anything but ${index}");`,
  ).join("\n");

/** The harness's code passes 64 KiB only once it is linked, so its offsets have to grow. */
const files = {
  "lib/dep/src/Tools.sol": `${HEADER}// ${"é".repeat(140_000)}
    library Tools {
      /// @param x Any number.
      function unused(uint256 x) internal pure { ${checks(2)} }
      function inner(uint256 x) internal pure returns (uint256) { return x + 1; }
      function used(uint256 x) internal pure returns (uint256) { return inner(x); }
    }`,
  "src/Fees.sol": `${HEADER}library Fees { function fee(uint256 x) external pure returns (uint256) { ${checks(2)} return x; } }`,
  "src/Pool.sol": `${HEADER}import "./Fees.sol";
    interface IShare { function f(uint256 x) external; function other() external; }
    contract Share { /* 🙂 */ function f(uint256 x) public pure { ${checks(2)} } }
    contract Pool {
      address immutable owner = msg.sender;
      struct Data { uint256 x; }
      Data data;
      constructor(uint256 x) { data.x = x; }
      function pointer() internal view returns (Data storage) { require(data.x != 1, "${"long ".repeat(20)}"); return data; }
      function open(uint256 x) public returns (Share) { require(msg.sender == owner && pointer().x < Fees.fee(x)); return new Share(); }
      function text() public pure returns (string memory) { return "${"x".repeat(33_000)}"; }
    }`,
  "test/Harness.sol": `${HEADER}import {Tools as Kit} from "dep/Tools.sol"; import {IShare as Api, Pool, Share} from "../src/Pool.sol";
    contract Harness {
      Pool immutable first = new Pool(1);
      function() internal returns (uint256) pointer = number;
      function number() internal pure returns (uint256) { return Kit.used(7) + uint32(type(Api).interfaceId); }
      function more() public returns (Pool, Pool, bytes memory) { return (first, new Pool(pointer()), type(Share).creationCode); }
      function text() public pure returns (string memory) { return "${"y".repeat(200)}"; }
    }`,
};
const LIBRARY = `0x${"ab".repeat(20)}`;

describe("a harness that is compiled against stubs", () => {
  // The compilers stay in the usual cache, and only builds start empty.
  const solcFolder = userCache("solc");
  beforeEach(() => {
    vi.stubEnv("CUPEL_CACHE_DIR", tempProject({}));
  });

  test.each([
    ["0.8.19", "optimizer = true"],
    ["", `bytecode_hash = "none"\nlibraries = ["src/Fees.sol:Fees:${LIBRARY}"]`],
    ["", "optimizer = true\nvia_ir = true"],
  ])("has the bytes and source map of one plain run of solc %s with %j", async (version, keys) => {
    mkdirSync(solcFolder, { recursive: true });
    symlinkSync(solcFolder, userCache("solc"));
    // Via IR, solc is slow with a long text.
    const sources = JSON.parse(
      JSON.stringify(files).replace(/x{33000}/, (long) => (keys.includes("via_ir") ? "x" : long)),
    );
    const root = tempProject({
      ...sources,
      "foundry.toml": `[profile.default]\n${version && `solc = "${version}"`}\n${keys}`,
    });
    const runs = vi.spyOn(SolcPool.prototype, "run");
    await build(root, { contracts: ["Pool"] });
    runs.mockClear();
    const ours = await build(root, { contracts: ["Harness"] });
    expect(runs).toHaveBeenCalledTimes(2);
    const [{ settings, files: given }] = runs.mock.calls[1];
    expect(given.map(({ text }) => text).join()).not.toMatch(/anything but|function unused/);

    const load = createRequire(import.meta.url);
    const solc = version ? load("solc/wrapper.js")(load(join(solcFolder, `soljson-${version}.cjs`))) : load("solc");
    const input = {
      language: "Solidity",
      sources: Object.fromEntries(Object.entries(ours.sources).map(([name, content]) => [name, { content }])),
      settings: {
        ...settings,
        remappings: ["dep/=lib/dep/src/"],
        outputSelection: { "test/Harness.sol": { Harness: ["evm.bytecode", "evm.deployedBytecode"] } },
      },
    };
    const theirs = JSON.parse(solc.compile(JSON.stringify(input))).contracts["test/Harness.sol"].Harness.evm;
    const { creation, runtime } = findArtifact(ours, "Harness");
    for (const [part, expected] of [
      [creation, theirs.bytecode],
      [runtime, theirs.deployedBytecode],
    ]) {
      const linked = Buffer.from(link(part, () => LIBRARY)).toString("hex");
      expect(linked === expected.object.replace(/__.{38}/g, LIBRARY.slice(2))).toBe(true);
      const placesBy = (sourceMap: string) =>
        sourceMapOf(ours, { unit: 0, runtime: { ...part, sourceMap } }).instructions;
      expect(JSON.stringify(placesBy(part.sourceMap)) === JSON.stringify(placesBy(expected.sourceMap))).toBe(true);
    }
    expect(runtime.immutables).toEqual(
      Object.values(theirs.deployedBytecode.immutableReferences)
        .flat()
        .map(({ start }) => start),
    );
  });

  test("is all that an edit to it compiles, and the build is the same as from an empty cache", async () => {
    const root = tempProject({
      ...files,
      "foundry.toml": "",
      "test/Other.sol": `${HEADER}import "../src/Pool.sol"; contract Other is Share {}`,
    });
    await build(root);
    expect((await build(root, { contracts: ["Harness"] })).said).toEqual([]);
    edit(root, "test/Harness.sol", "Kit.used(7)", "Kit.used(8)");
    const { said, ...warm } = await build(root, { contracts: ["Harness"] });
    expect(said).toEqual([expect.stringMatching(/^Compiling 1 file /), "Generating code for 1 contract"]);
    vi.stubEnv("CUPEL_CACHE_DIR", tempProject({}));
    const { said: _, ...cold } = await build(root, { contracts: ["Harness"] });
    expect(JSON.stringify(warm) === JSON.stringify(cold)).toBe(true);

    edit(root, "test/Harness.sol", "Kit.used(8)", "Kit.absent(8)");
    await expect(build(root, { contracts: ["Harness"] })).rejects.toThrow(
      /"absent" not found[\s\S]*test\/Harness\.sol:7/,
    );
  });
});

test("batches are even, and what a contract embeds stays with it", () => {
  const contract = (id: string, size: number, ...creates: string[]) => ({
    artifact: { id },
    size: size * 50_000,
    creates,
  });
  const contracts = [contract("a", 1, "b"), contract("b", 4), contract("c", 3), contract("d", 2)];
  const plan = (options) =>
    planBatches(contracts, { viaIR: false, ...options }).map((batch) =>
      batch.map(({ artifact }) => artifact.id).join(""),
    );
  expect(plan({ maxBatches: 2, embeds: true })).toEqual(["ab", "cd"]);
  expect(plan({ maxBatches: 3, embeds: false })).toEqual(["b", "c", "da"]);
  expect(plan({ maxBatches: 1, embeds: false })).toEqual(["bcda"]);
});
