import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { getSelector } from "ox/AbiFunction";
import { describe, expect, test } from "vitest";
import { haskellBytes } from "../../src/targets/harness/compat/corpus-formats.ts";
import { edit, fuzz, tempProject, writeFiles } from "../support/index.ts";
import { about } from "./report.ts";

function echidnaProject(extra = "") {
  const root = tempProject("test/harness/fixtures/echidna");
  edit(root, "echidna.yaml", "seqLen", `${extra}\nseqLen`);
  return root;
}

describe("echidna.yaml", () => {
  test("sets the world, the filters and the budget", async () => {
    const { status, report, stderr } = await fuzz(echidnaProject());
    expect(status).toBe(0);
    expect(report.calls).toBe(5000);
    expect(stderr).toMatch(/Echidna's rules, from echidna\.yaml[\s\S]*symExec/);
    const { called, warnings } = about(report, "Configured");
    expect(called).toEqual(["call", "open", "wrap"]);
    expect(warnings).toContain("Configured.gone(uint256)");
  });

  test.each([
    ["testMode: assertion\nallContracts: true", ["panic"]],
    ["testMode: overflow", ["wrap"]],
    ["allContracts: true", ["echidna_childUntouched"]],
  ])("%j", async (line, failing) => {
    const { report } = await fuzz(echidnaProject(line), ["--contract", "Configured"]);
    expect(about(report, "Configured").failing).toEqual(failing);
  });
});

test("Echidna's optimization mode, with a harness that is its own deployer and sender", async () => {
  const root = tempProject({
    "echidna.yaml":
      'testMode: optimization\ntestLimit: 3000\ndeployer: "0x10000"\ncontractAddr: "0x10000"\nsender: ["0x10000"]\n',
    "Climber.sol": `pragma solidity ^0.8.0;
      contract Climber {
        int256 height = -9;
        function climb(uint8 steps) external { if (msg.sender == address(this)) height = int256(uint256(steps % 7)); }
        function echidna_height() external view returns (int256) { return height; }
      }`,
  });
  const { status, report } = await fuzz(root);
  expect(status).toBe(0);
  expect(report.optima).toMatchObject([{ name: "echidna_height", value: "6" }]);
});

test("medusa.json deploys its list with arguments and balances, and chooses the panics", async () => {
  const { report } = await fuzz(tempProject("test/harness/fixtures/medusa"));
  expect(about(report, "First")).toMatchObject({
    called: ["add", "divide", "set"],
    failing: ["divide", "holds_offLimit"],
    calls: 6000,
  });
});

test("fuzzlib and Chimera findings are named by their labels, and ClampFail is a skip", async () => {
  const { report } = await fuzz(tempProject("test/harness/fixtures/labels"));
  const layered = about(report, "Layered");
  expect(layered.failing).toEqual(["SUM-01: amounts vanish", "SUM-02: not this one"]);
  for (const { name, place } of layered.findings) expect(place?.text).toContain(name);
  expect(layered.handlers.fuzz_add.skips).toBeGreaterThan(0);
  expect(about(report, "Chimeric").failing).toEqual(["never eighty-eight", "never seventy-seven"]);
});

describe("a peer's corpus starts the search, and is only read", () => {
  const [from, to] = ["0xa0000", "0xabc000"].map((short) => `0x${short.slice(2).padStart(40, "0")}`);
  const pin = (value: string) => ({ tag: "AbiUInt", contents: [16, value] });
  const echidna = [
    { call: { tag: "NoCall" }, src: from, dst: to, gas: 0, value: "0x0", delay: ["0x5", "0x1"] },
    {
      call: {
        tag: "SolCall",
        contents: [
          "open",
          [
            { tag: "AbiBytesDynamic", contents: '"\\NUL\\SO\\&H\\180\\&1\\n"' },
            { tag: "AbiArrayDynamic", contents: [{ tag: "AbiUIntType", contents: 16 }, [pin("7"), pin("513")]] },
          ],
        ],
      },
      src: from,
      dst: to,
      value: "0x0",
      delay: ["0x0", "0x0"],
    },
  ];
  const dataAbiValues = { methodSignature: "open(bytes,uint16[])", inputValues: ["000e48b4310a", ["7", "513"]] };
  const medusa = [{ call: { from, to, value: "0x0", dataAbiValues }, blockNumberDelay: 0, blockTimestampDelay: 0 }];

  test.each([
    ["Echidna's", { "corpus/coverage/1.txt": JSON.stringify(echidna) }],
    [
      "Medusa's",
      {
        "medusa.json": '{"fuzzing": {"corpusDirectory": "corpus"}}',
        "corpus/call_sequences/1.json": JSON.stringify(medusa),
      },
    ],
  ])("%s", async (_, files) => {
    const root = echidnaProject();
    writeFiles(root, { ...files, "corpus/reproducers/damaged.txt": "[{" });
    const before = readdirSync(join(root, "corpus"), { recursive: true });
    const { report, stderr } = await fuzz(root);
    expect(about(report, "Configured").failing).toEqual(["echidna_shut"]);
    expect(stderr).toContain("damaged.txt could not be read");
    expect(readdirSync(join(root, "corpus"), { recursive: true })).toEqual(before);
  });

  test("Foundry's", async () => {
    const secret = "5ec2e7".padStart(64, "7");
    const digest = createHash("sha256").update(Buffer.from(secret, "hex")).digest("hex");
    const root = tempProject({
      "foundry.toml": '[invariant]\nruns = 1\ncorpus_dir = "corpus"\n',
      "test/Lock.t.sol": `pragma solidity ^0.8.0;
        contract Lock { bool public open; function turn(bytes32 key) external { open = sha256(abi.encode(key)) == 0x${digest}; } }
        contract Locked { Lock lock; function setUp() public { lock = new Lock(); } function invariant_shut() public view { require(!lock.open()); } }`,
    });
    const step = {
      sender: from,
      target: "0x5615deb798bb3e4dfa0139dfa1b3d433cc23b72f",
      calldata: getSelector("turn(bytes32)") + secret,
    };
    mkdirSync(join(root, "corpus/Locked/worker0/corpus"), { recursive: true });
    writeFileSync(join(root, "corpus/Locked/worker0/corpus/a.json.gz"), gzipSync(JSON.stringify([step])));
    expect(about((await fuzz(root)).report, "Locked").failing).toEqual(["invariant_shut"]);
  });

  test("Haskell's escapes", () => {
    expect([...haskellBytes('"\\SOH\\SO\\&H\\DEL\\\\\\"\\255a"')]).toEqual([1, 14, 72, 127, 92, 34, 255, 97]);
  });
});
