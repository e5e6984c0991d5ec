import { chmodSync, readdirSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { findArtifact, link, listContracts, openProject, sourceMapOf } from "../../src/project/index.ts";
import { edit, tempProject, writeFiles } from "../support/project.ts";
import { build, HEADER } from "./support.ts";

afterEach(() => vi.unstubAllEnvs());

describe("what is compiled", () => {
  const files = {
    "Harness.sol": `${HEADER}import {Child as Kid, Math, Unused} from "./parts/Parts.sol";
      interface Vm { function getCode(string calldata) external returns (bytes memory); }
      contract Base { function make() public { new Kid(); } }
      contract Twin {}
      contract Harness is Base, Twin {
        function copy() public { new Twin(); }
        function twice(uint256 x) public pure returns (uint256) { return Math.twice(x); }
        function load(Vm vm) public { vm.getCode("Loose.sol:Loose"); }
      }`,
    "parts/Parts.sol": `${HEADER}contract Child {} contract Unused {}
      library Math { function twice(uint256 x) external pure returns (uint256) { return 2 * x; } }`,
    "Loose.sol": `${HEADER}contract Loose {}`,
    "Broken.sol": `${HEADER}contract Broken { this is not Solidity }`,
  };

  test("only what the harness creates, links or loads gets bytecode, and other files are not read by solc", async () => {
    const result = await build(tempProject(files), { contracts: ["Harness"], optional: ["Absent"] });
    expect(result.deployable).toEqual(["Child", "Harness", "Loose", "Math", "Twin"]);
    expect(Object.keys(result.sources)).not.toContain("Broken.sol");
    const harness = findArtifact(result, "Harness");
    expect(harness.bases).toEqual(["Twin", "Base"]);
    const address = `0x${"ab".repeat(20)}`;
    const linked = link(harness.runtime, (id) => (id === "parts/Parts.sol:Math" ? address : "0x"));
    expect(Buffer.from(linked).toString("hex")).toContain(`73${address.slice(2)}`);
  });

  test("the pinned compiler does not bind what is loaded by name and needs another", async () => {
    const root = tempProject({
      "foundry.toml": '[profile.default]\nsolc = "0.8.19"\n',
      "src/Loader.sol": `pragma solidity ^0.8.0;
        interface Vm { function getCode(string calldata) external returns (bytes memory); }
        contract Loader { function load(Vm vm) public { vm.getCode("Future.sol:Future"); } }`,
      "other/Future.sol": "pragma solidity ^0.9.0; contract Future {}",
    });
    // Compilers are chosen before any is downloaded, so the errors show among which the choice was made.
    await expect(build(root, { contracts: ["Loader"] })).rejects.toThrow(/No solc from .* fits/);
    await expect(build(root, { contracts: ["Future"] })).rejects.toThrow("The project pins solc 0.8.19");
  });

  test("errors name the cause and the place", async () => {
    const root = tempProject({
      ...files,
      "other/Loose.sol": `${HEADER}contract Loose {}`,
      "Lost.sol": `${HEADER}\nimport "gone/Gone.sol";\ncontract Lost {}`,
      "Future.sol": "pragma solidity ^0.9.0; contract Future {}",
      "Nosy.sol": `${HEADER}import "./.env"; contract Nosy {}`,
      ".env": "KEY=secret",
    });
    const failure = (name) => expect(build(root, { contracts: [name] })).rejects;
    await failure("Broken").toThrow(/ParserError[\s\S]*Broken\.sol:3/);
    await failure("Lost").toThrow(/Lost\.sol:4: cannot find "gone\/Gone\.sol"/);
    await failure("Future").toThrow(/Future\.sol needs \^0\.9\.0/);
    await failure("Nobody").toThrow("no contract named Nobody");
    await failure("Loose").toThrow("Loose.sol:Loose or other/Loose.sol:Loose");
    await failure("Nosy").toThrow('cannot find "./.env"');
    await expect(build(tempProject({ "notes.txt": "" }))).rejects.toThrow("There is no Solidity file");
    const monorepo = tempProject({ "packages/core/foundry.toml": "", "packages/core/src/A.sol": "contract A {}" });
    await expect(build(monorepo)).rejects.toThrow("name one of them: packages/core.");
  });

  test("contracts are listed without a compiler, with what they inherit through aliases", async () => {
    const root = tempProject({
      "A.sol": `import {Checks as C} from "./B.sol"; import * as Lib from "./B.sol";
        /* contract Commented {} */
        contract A is C(1, "}"), Lib.Flag { string s = "contract Quoted {"; function act(uint x) external {} }`,
      "B.sol": `abstract contract Checks { function echidna_ok() public { assert(true); } function hidden() internal {} }
        contract Flag { bool public echidna_flag = true; }`,
    });
    const [a, ...others] = await listContracts(await openProject(root));
    expect(others.map(({ name, kind }) => `${kind} ${name}`)).toEqual(["abstract Checks", "contract Flag"]);
    expect(a).toMatchObject({ id: "A.sol:A", asserts: true, bases: ["B.sol:Checks", "B.sol:Flag"] });
    expect(a.functions).toEqual([
      { name: "act", hasParameters: true },
      { name: "echidna_ok", hasParameters: false },
      { name: "echidna_flag", hasParameters: false },
    ]);
  });

  test("a stack that is too deep is cured with other settings", async () => {
    const names = Array.from({ length: 18 }, (_, index) => `v${index}`);
    const body = `${names.map((name, index) => `uint ${name} = s[${index}];`).join("")} return ${names.join("+")};`;
    const source = `${HEADER}contract Deep { uint[18] s; function f() public view returns (uint) { ${body} } }`;
    expect((await build(tempProject({ "Deep.sol": source }))).deployable).toEqual(["Deep"]);
  });

  test("an input far larger than solc-js's stack compiles", async () => {
    const source = `${HEADER}${"// A line of commentary that takes room.\n".repeat(150_000)}contract Large {}`;
    expect((await build(tempProject({ "Large.sol": source }))).deployable).toEqual(["Large"]);
  });
});

describe("the cache", () => {
  test("is used for the same content, and never for an edit of the same size and time, or when damaged", async () => {
    const cache = tempProject({});
    vi.stubEnv("CUPEL_CACHE_DIR", cache);
    const root = tempProject({
      "A.sol": `${HEADER}import "./B.sol"; contract A { uint256 public x = VALUE; }`,
      "B.sol": `${HEADER}uint256 constant VALUE = 0x1111;`,
    });
    const first = await build(root);
    expect(first.said).not.toEqual([]);
    expect(await build(root)).toEqual({ ...first, said: [] });

    const { atime, mtime } = statSync(join(root, "B.sol"));
    edit(root, "B.sol", "0x1111", "0x2222");
    utimesSync(join(root, "B.sol"), atime, mtime);
    const second = await build(root);
    expect(second.artifacts[0].creation.object).toContain("612222");

    for (const [index, name] of readdirSync(join(cache, "builds")).entries()) {
      writeFileSync(join(cache, "builds", name), index === 0 ? '{"artifa' : "{}");
    }
    expect(await build(root)).toEqual(second);
  });

  test("a BOM and CRLF change nothing", async () => {
    const source = `${HEADER}contract Clean {\n  uint256 public x;\n}\n`;
    const clean = await build(tempProject({ "A.sol": source }));
    const saved = await build(tempProject({ "A.sol": `\uFEFF${source.replaceAll("\n", "\r\n")}` }));
    expect(saved.artifacts).toEqual(clean.artifacts);
  });
});

describe("imports", () => {
  test("are found in npm packages, however they are linked, beside the file, and above the folder", async () => {
    const root = tempProject({
      "fuzz/Harness.sol": `${HEADER}import "@openzeppelin/contracts/utils/Context.sol"; import "outer/Outer.sol";
        import "inner/Inner.sol"; import "../shared/Shared.sol"; import "deep/One.sol";
        contract Harness is Context, Outer, Shared {}`,
      "fuzz/deep/One.sol": `${HEADER}import "Two.sol";`,
      "fuzz/deep/Two.sol": HEADER,
      "shared/Shared.sol": `${HEADER}import "../Top.sol"; contract Shared {}`,
      "Top.sol": HEADER,
      "node_modules/.store/outer/node_modules/outer/Outer.sol": `${HEADER}import "inner/Inner.sol";
        import "hidden/Hidden.sol"; contract Outer is Inner {}`,
      "node_modules/.store/outer/node_modules/hidden/Hidden.sol": HEADER,
      "node_modules/.store/inner/Inner.sol": `${HEADER}contract Inner {}`,
    });
    symlinkSync(".store/outer/node_modules/outer", join(root, "node_modules/outer"));
    symlinkSync(".store/inner", join(root, "node_modules/inner"));
    symlinkSync("../../inner", join(root, "node_modules/.store/outer/node_modules/inner"));
    const result = await build(root, {}, "fuzz");
    expect(result.deployable).toEqual(["Harness"]);
    expect(result.ownSources).toEqual([
      "../Top.sol",
      "../shared/Shared.sol",
      "Harness.sol",
      "deep/One.sol",
      "deep/Two.sol",
    ]);
    expect(findArtifact(result, "Inner").path).toBe("../node_modules/inner/Inner.sol");
  });

  test("of credible-std fall back on the copy that ships with Cupel", async () => {
    const root = tempProject({ "A.sol": `${HEADER}import {PhEvm} from "credible-std/PhEvm.sol"; contract A {}` });
    const result = await build(root);
    expect(findArtifact(result, "PhEvm").path).toBe("credible-std/PhEvm.sol");
    expect(result.ownSources).toEqual(["A.sol"]);
  });
});

describe("compilers", () => {
  test("each pragma gets a release that fits, from 0.4 on, and old ones still give a storage layout", async () => {
    const body = "{ uint8 a; address b; mapping(address => uint256[]) c; function f() public { a = 1; } }";
    const root = tempProject({
      "Old.sol": `pragma solidity >=0.4.22<0.5.0; contract Old ${body}`,
      "New.sol": `${HEADER}contract New ${body}`,
    });
    const result = await build(root);
    const [old, recent] = ["Old", "New"].map((name) => findArtifact(result, name));
    expect(result.units[old.unit].compiler).toMatch(/^0\.4\./);
    const places = ({ storageLayout }) => storageLayout.storage.map(({ label, slot, offset }) => [label, slot, offset]);
    expect(places(old)).toEqual(places(recent));
  });

  test("a release whose first npm package holds another compiler is still the right one", async () => {
    const root = tempProject({ "foundry.toml": "", "src/A.sol": "pragma solidity 0.8.7; contract A {}" });
    expect((await build(root)).deployable).toEqual(["A"]);
  });

  /** A stand-in for a native solc, which records that it ran and hands over to solc-js. */
  const nativeSolc = (marker) => `#!${process.execPath}
    if (process.argv.includes("--version")) console.log("Version: 0.8.99+commit.00000000.Linux.g++");
    else { require("fs").writeFileSync(${JSON.stringify(marker)}, ""); require(${JSON.stringify(join(import.meta.dirname, "../support/solc-for-forge.cjs"))}); }`;

  test("a native solc on the PATH is used, but no program of the project's is ever run", async () => {
    const tools = tempProject({});
    const root = tempProject({
      "src/A.sol": `${HEADER}contract A {}`,
      "foundry.toml": '[profile.default]\nsolc = "./bin/solc"',
    });
    writeFiles(root, { "bin/solc": "" });
    writeFileSync(join(tools, "solc"), nativeSolc(join(tools, "native ran")), { mode: 0o755 });
    writeFileSync(join(root, "bin/solc"), `#!/bin/sh\ntouch "${tools}/project ran"`);
    chmodSync(join(root, "bin/solc"), 0o755);
    vi.stubEnv("CUPEL_CACHE_DIR", tempProject({}));
    vi.stubEnv("PATH", `${root}/bin:${tools}:${process.env.PATH}`);
    expect((await build(root)).units[0].compiler).toBe("0.8.99");
    expect(readdirSync(tools).sort()).toEqual(["native ran", "solc"]);
  });

  test("forge is asked for a pinned compiler that is missing, outside the project", async () => {
    const home = tempProject({});
    const root = tempProject({
      "src/A.sol": `${HEADER}contract A {}`,
      "foundry.toml": '[profile.default]\nsolc = "0.8.99"',
    });
    writeFileSync(join(home, "download"), nativeSolc(join(home, "native ran")), { mode: 0o755 });
    const forge = `#!/bin/sh\n[ -e src/A.sol ] && exit 1\nmkdir -p "$HOME/.svm/$5"\ncp "$HOME/download" "$HOME/.svm/$5/solc-$5"`;
    writeFileSync(join(home, "forge"), forge, { mode: 0o755 });
    vi.stubEnv("HOME", home);
    vi.stubEnv("CUPEL_CACHE_DIR", tempProject({}));
    vi.stubEnv("PATH", `${home}:${process.env.PATH}`);
    expect((await build(root)).deployable).toEqual(["A"]);
    expect(readdirSync(home)).toContain("native ran");
  });
});

describe("artifacts", () => {
  const fields = `uint8 a; Kind kind; address b; Price price; uint128[3] packed; Inner inner; bool flag; string name;
    mapping(address => Inner) byOwner; Inner[2] pair; bytes4 tag; function() external callback; uint256 last;`;
  const source = `${HEADER}// Ünïcödé 😀 moves byte offsets away from character offsets.
    type Price is uint96;
    enum Kind { Buy, Sell }
    struct Inner { uint16 x; uint256 y; Inner[] more; }
    /// forge-config: default.invariant.depth = 7
    contract Plain { ${fields}
      /// Sets the kind.
      function set(Kind[] calldata kinds) external { kind = kinds[0]; assert(last != 3 days + 2 * 10 ** 18); name = "gate"; }
    }
    contract Spaced {
      /// @custom:storage-location erc7201:example.main
      struct Main { ${fields} }
    }`;

  test("carry enums, doc comments, literals and source places", async () => {
    const result = await build(tempProject({ "A.sol": source }));
    const plain = findArtifact(result, "Plain");
    expect(plain.enums).toEqual({ "enum Kind": ["Buy", "Sell"] });
    expect(plain.docs).toEqual({ "": "forge-config: default.invariant.depth = 7", "set(uint8[])": "Sets the kind." });
    expect(result.literals.numbers).toEqual(expect.arrayContaining(["259200", "2000000000000259200"]));
    expect(result.literals.strings).toEqual(["gate"]);
    const ranges = sourceMapOf(result, plain).instructions.flatMap(({ range }) => range ?? []);
    const assertion = ranges.find(
      ({ start, end }) => source.slice(start, end) === "assert(last != 3 days + 2 * 10 ** 18)",
    );
    expect(assertion).toMatchObject({ path: "A.sol", line: 11, column: 71 });
  });

  test("lay out an ERC-7201 namespace as solc lays out the same variables", async () => {
    const result = await build(tempProject({ "A.sol": source }));
    const expand = (types, key, depth = 0) => {
      const { encoding, numberOfBytes, members, base, value } = types[key];
      const inner = (type) => type && depth < 3 && expand(types, type, depth + 1);
      return [
        encoding,
        numberOfBytes,
        inner(base),
        inner(value),
        members?.map((m) => [m.slot, m.offset, inner(m.type)]),
      ];
    };
    const flatten = ({ storageLayout: { storage, types } }, first) =>
      storage.map(({ label, slot, offset, type }) => [label, BigInt(slot) - first, offset, expand(types, type)]);
    for (const { storageLayout } of [findArtifact(result, "Spaced"), findArtifact(result, "Plain")]) {
      expect(storageLayout.types[storageLayout.storage[3].type].label).toBe("uint96");
    }
    // The slot that ERC-7201 itself gives for this id.
    const slot = 0x183a6125c38840424c4a85fa12bab2ab606c4b6d0e7cc73c0c06ba5300eab500n;
    expect(flatten(findArtifact(result, "Spaced"), slot)).toEqual(flatten(findArtifact(result, "Plain"), 0n));
  });
});
