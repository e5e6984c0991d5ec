/** Keys of the other fuzzers' configs that decide a verdict, and the ways in which a harness is found. */

import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { openProject } from "../../src/project/index.ts";
import { findHarnesses } from "../../src/targets/harness/compat/find-harnesses.ts";
import { cupel, fuzz, tempProject } from "../support/index.ts";
import { about } from "./report.ts";

const HEADER = "pragma solidity ^0.8.20;\n";
const VM = `interface Vm {
    function createSelectFork(string calldata) external;
    function envString(string calldata) external returns (string memory);
  }
  Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);`;
const failing = ({ findings }) => findings.map(({ name }) => name).sort();

describe("Echidna's", () => {
  const source = `${HEADER}contract Bomb { function go() external { selfdestruct(payable(msg.sender)); } }
    library L { function self() external view returns (address) { return address(this); } }
    contract H {
      bool fell;
      function boom(uint8 x) external { if (x == 7) new Bomb().go(); }
      fallback() external { fell = msg.data.length == 4 && msg.sig == bytes4(keccak256("()")); }
      function echidna_standing() external view returns (bool) { return !fell; }
      function echidna_linked() external returns (bool) { return address(L) == address(0xff) && L.self() != address(0); }
    }`;

  test("testDestruction and solcLibs are followed", async () => {
    const root = tempProject({ "H.sol": source, "echidna.yaml": 'testDestruction: true\nsolcLibs: ["L"]' });
    const { report } = await fuzz(root, ["--calls", "2000"]);
    expect(failing(report).filter((name) => name !== "echidna_standing")).toEqual([
      "No contract can be self-destructed",
    ]);
  });

  test("codeSize is a limit", async () => {
    const { status, stderr } = await fuzz(tempProject({ "H.sol": source, "echidna.yaml": "codeSize: 900" }));
    expect([status, stderr]).toEqual([2, expect.stringMatching(/deploy/)]);
  });

  test("testLimit of 0 replays the corpus in the working directory, where a call with no name reaches the fallback", async () => {
    const step = {
      call: { tag: "SolCall", contents: ["", []] },
      src: "0x10000",
      dst: "0x00a329c0648769A73afAc7F9381E08FB43dBEA72",
      delay: ["0x0", "0x0"],
    };
    const root = tempProject({
      "H.sol": source,
      "fuzz/own.yaml": 'testLimit: 0\ncorpusDir: corpus\nsolcLibs: ["L"]',
      "corpus/coverage/1.txt": JSON.stringify([step]),
    });
    const { report } = await fuzz(root, ["--config", "fuzz/own.yaml"]);
    expect([report.calls, failing(report)]).toEqual([0, ["echidna_standing"]]);
  });
});

test("Medusa's genesis state, a chain without cheatcodes, and delays that open one block", async () => {
  const source = `${HEADER}${VM}contract H {
    uint256 immutable born = block.timestamp;
    uint256 first;
    bool drifted;
    function step() external { if (first == 0) first = block.timestamp; drifted = drifted || block.timestamp != first; }
    function property_oneBlock() external view returns (bool) { return !drifted; }
    function property_frozen() external view returns (bool) { return block.timestamp == born; }
    function property_cheats() external view returns (bool) { return address(vm).code.length > 0; }
    function property_genesis() external view returns (bool) {
      (, bytes memory word) = address(0xbeef).staticcall("");
      return address(0xbeef).balance == 5 && bytes32(word) == bytes32(uint256(7));
    }
  }
  contract Mapped { function poke() external {} }`;
  const accounts = {
    [`0x${"0".repeat(36)}beef`]: {
      balance: "0x5",
      nonce: 1,
      code: "0x60005460005260206000f3",
      storage: { "0x0": "0x7" },
    },
  };
  const chainConfig = {
    genesisStateFile: "dump.json",
    genesisContractMappings: { "0xbeef": "Mapped" },
    cheatCodes: { cheatCodesEnabled: false },
  };
  const root = tempProject({
    "H.sol": source,
    "dump.json": `"0x${gzipSync(JSON.stringify({ accounts, block: null })).toString("hex")}"`,
    "medusa.json": JSON.stringify({
      fuzzing: {
        targetContracts: ["H"],
        targetContractsBalances: [""],
        blockNumberDelayMax: 0,
        testLimit: 500,
        chainConfig,
      },
    }),
  });
  const { report } = await fuzz(root);
  expect(failing(report)).toEqual(["property_cheats", "property_frozen"]);
  expect(about(report, "H").called.join()).toMatch(/poke/);
});

describe("Foundry's", () => {
  const files = {
    "test/T.t.sol": `${HEADER}contract Lock {
        function set() external { assembly { tstore(0, 1) } }
        function isSet() external view returns (bool yes) { assembly { yes := tload(0) } }
      }
      contract T {
        Lock lock = new Lock();
        bool public failed;
        function test_transient() public { lock.set(); require(!lock.isSet()); }
        function test_own() public { failed = true; }
        function test_gas() public view { require(gasleft() < 2 ** 24); }
        function test_ownFuzz(uint8 x) public { failed = x == 9; }
        function test_transientFuzz(uint8) public { test_transient(); }
      }`,
  };
  const run = async (keys: string) => {
    const { stdout } = await cupel(["test", "--json"], {
      cwd: tempProject({ ...files, "foundry.toml": `[profile.default]\n${keys}` }),
    });
    const [{ tests, warnings }] = JSON.parse(stdout).suites;
    return {
      failed: tests.filter(({ status }) => status === "failed").map(({ name }) => name.split("(")[0]),
      warnings,
    };
  };

  test("isolate, legacy_assertions and enable_tx_gas_limit are followed", async () => {
    expect(await run("isolate = true\nlegacy_assertions = true\nenable_tx_gas_limit = true")).toEqual({
      failed: ["test_own", "test_ownFuzz"],
      warnings: [],
    });
  });

  test("with fuzz.fail_on_revert off, a test's own revert still fails it, and another contract's does not", async () => {
    const source = `${HEADER}contract Picky { function take(uint8 x) external pure { require(x != 7); } }
      contract T {
        Picky picky = new Picky();
        function test_theirs(uint8 x) public view { picky.take(x); }
        function test_wrapped(uint8 x) public view { try picky.take(x) {} catch { revert("wrapped"); } }
        function test_own(uint8 x) public view { picky.take(0); require(x != 7); }
      }`;
    const { report } = await fuzz(
      tempProject({ "foundry.toml": "[fuzz]\nfail_on_revert = false", "test/T.t.sol": source }),
      ["--calls", "1500"],
    );
    expect(failing(report)).toEqual(["test_own"]);
  });

  test("with no isolate key, a failure that isolation removes is named", async () => {
    expect(await run("")).toEqual({
      failed: ["test_gas", "test_transient", "test_transientFuzz"],
      warnings: [
        expect.stringMatching(
          /goes away when each call is a transaction.* In test_transient\(\), test_transientFuzz\(uint8\)\.$/,
        ),
      ],
    });
    expect((await run("isolate = false")).warnings).toEqual([]);
    const { report } = await fuzz(tempProject({ ...files, "foundry.toml": "" }), ["--calls", "50"]);
    expect(about(report, "T").warnings).toMatch(/test_transientFuzz: The failure goes away/);
  });

  test("each stateless test gets its runs before any gets more", async () => {
    const { report } = await fuzz(
      tempProject({
        "foundry.toml": "[fuzz]\nruns = 20",
        "test/S.t.sol": `${HEADER}contract S {
          function test_a(uint256[9] memory a) public pure { for (uint256 i; i < 9; i++) if (a[i] % 1000003 == i) return; }
          function test_b(uint256) public pure {}
          function test_c(uint256) public pure {}
        }`,
      }),
    );
    expect(report.handlers.map(({ calls }) => calls)).toEqual([20, 20, 20]);
  });

  test.each([
    ['vm.createSelectFork("main");', "needs the environment variable NO_SUCH_URL"],
    ['vm.createSelectFork(vm.envString("NO_SUCH_URL"));', "Set the environment variable NO_SUCH_URL"],
    ['if (block.number > 9) vm.createSelectFork("main");', "do not compile"],
  ])("a set-up with %s fails before the build only if it is sure to", async (statement, message) => {
    const root = tempProject({
      "foundry.toml": `[rpc_endpoints]\nmain = "\${NO_SUCH_URL}"`,
      "test/T.t.sol": `${HEADER}${VM}abstract contract Base { function setUp() public virtual { ${statement} } }
        contract T is Base { function setUp() public override { super.setUp(); } function test_a(uint8) public { broken(); } }`,
    });
    const { status, stderr } = await cupel(["fuzz"], { cwd: root });
    expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
  });
});

describe("finding harnesses", () => {
  test("a contract that is only a guess and does not compile is left out", async () => {
    const { report, stderr } = await fuzz(
      tempProject({
        "H.sol": `${HEADER}contract H { function f(uint8 x) public { assert(x != 7); } }`,
        "old/Dai.sol": "pragma solidity >=0.5.12; contract Dai { uint256 most = uint256(-1); }",
      }),
      ["--calls", "500"],
    );
    expect([failing(report), stderr]).toEqual([["f"], expect.stringContaining("do not compile: old/Dai.sol:Dai")]);
  });

  const property = (name: string, prefix = "echidna_") =>
    `contract ${name} { function ${prefix}ok() public returns (bool) {} }`;
  const found = async (files, { hasSpec = false, config = undefined } = {}) => {
    const project = await openProject(tempProject({ "foundry.toml": "", ...files }), { config });
    const { candidates, notes } = await findHarnesses(project, [], hasSpec);
    const sourceOf = ({ dialect, project }) => project.configs[dialect]?.path ?? dialect;
    return {
      names: candidates.map((candidate) => `${candidate.outline.name} ${sourceOf(candidate)}`).sort(),
      notes: notes.join("\n"),
    };
  };

  test("each gets the config beside it, or the one that is named after it", async () => {
    const { names, notes } = await found({
      "test/one/A.sol": property("A"),
      "test/one/echidna.yaml": "",
      "test/two/B.t.sol": property("B", "invariant_"),
      "test/two/B.yaml": "prefix: invariant_",
      "test/two/C.t.sol": property("C", "invariant_"),
      "test/two/C.json": '{ "fuzzing": { "targetContracts": ["C"] } }',
      "test/three/D.sol": property("D"),
      "test/three/config.yaml": "testMode: assertion",
      "test/three/other.yaml": "seqLen: 5",
      "test/three/D.json": "{}",
      "test/four/E.sol": "contract E { function f(uint8 x) public { assert(x > 0); } }",
      "test/four/config.yaml": "testMode: assertion",
      "test/VaultHarness.sol": "contract VaultHarness { function f(uint8 x) public { assert(x > 0); } }",
    });
    expect(names).toEqual([
      "A test/one/echidna.yaml",
      "B test/two/B.yaml",
      "C test/two/C.json",
      "D combined",
      "E test/four/config.yaml",
    ]);
    expect(notes).toBe("Not read, unless --config names one: test/three/config.yaml, test/three/other.yaml.");
  });

  test("Medusa's targets are found wherever they lie, and what is left out is named", async () => {
    const { names, notes } = await found(
      {
        "m.json": '{ "fuzzing": { "targetContracts": ["Far"] } }',
        "fuzzing/Far.t.sol": property("Far", "invariant_") + property("Farther"),
        "test/Near.sol": property("Near"),
      },
      { config: "m.json" },
    );
    expect(names).toEqual(["Far m.json"]);
    expect(notes).toMatch(/do not mark them as harnesses: Near\..*\n.*outside .*: Farther\./);
  });

  test("Chimera's Foundry form needs no setUp, and beside a spec a production contract is no harness", async () => {
    const test = "contract Test {} contract CryticToFoundry is Test { function test_a(uint8 x) public {} }";
    expect((await found({ "test/Run.sol": test })).names).toEqual(["CryticToFoundry foundry.toml"]);
    const vault = { "src/Vault.sol": "contract Vault { function f(uint8 x) public { assert(x > 0); } }" };
    expect((await found(vault)).names).toEqual(["Vault combined"]);
    expect((await found(vault, { hasSpec: true })).names).toEqual([]);
  });
});
