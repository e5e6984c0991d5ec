import { readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { cupel, edit, forgeTest, tempProject, writeFiles } from "../support/index.ts";
import { audit, caseProject, fix } from "./support.ts";

const HEADER = "// SPDX-License-Identifier: MIT\npragma solidity ^0.8.24;\n";

function projectWith(source: string, setUp: string) {
  return tempProject({
    "foundry.toml": "",
    "src/Main.sol": HEADER + source,
    "test/Main.t.sol": `${HEADER}import "../src/Main.sol";\ncontract MainTest { function setUp() public { ${setUp} } }`,
  });
}

describe("the dividends example", () => {
  let root: string;
  let found: Awaited<ReturnType<typeof audit>>;
  beforeAll(async () => {
    root = tempProject("examples/dividends");
    found = await audit(root, "--calls", "40000");
  });

  test("says who gained and lost what, in whole tokens", () => {
    const [finding] = found.report.findings;
    expect(finding).toMatchObject({ name: "profit: DividendPool.give", check: "profit" });
    expect(finding.message).toMatch(/^The outsider gains [\d,]{5,} USDC, and DividendPool loses [\d,]{5,} USDC\.$/);
    expect(finding.impact.map(({ account, text }) => `${account} ${text[0]}`)).toEqual([
      "outsider +",
      "DividendPool -",
    ]);
    expect(finding.sequence[0].action).toBe("start");
  });

  test("tells who may call what", () => {
    const rowOf = (name: string) => found.report.access.find((row) => row.function.startsWith(`DividendPool.${name}(`));
    expect(rowOf("payDividend")).toEqual({
      function: "DividendPool.payDividend(uint256)",
      access: "role",
      callers: ["DividendPoolTest"],
      error: "NotTreasurer()",
      gate: "DividendPool.treasurer",
      writes: ["DividendPool.dividendsPerUnit"],
    });
    expect(rowOf("setTreasurer").writes).toEqual(["DividendPool.treasurer"]);
    expect(rowOf("deposit").access).toBe("anyone");
    expect(found.report.access).toHaveLength(6);
  });

  test("repeats on any number of workers", async () => {
    expect((await audit(root, "--calls", "40000", "--workers", "2")).stdout).toBe(found.stdout);
  });

  test("replays, and stops failing once the receiver is settled too", async () => {
    const file = join(root, found.report.findings[0].file);
    expect((await cupel(["replay", file])).status).toBe(1);
    edit(root, "src/DividendPool.sol", "deposits[to] += amount;", "settle(to);\n        deposits[to] += amount;");
    expect((await cupel(["replay", file])).status).toBe(0);
  });
});

test.each(["exit-queue", "flash-reserve"])("the exported test of %s fails until the flaw is fixed", async (name) => {
  const root = caseProject(name);
  await audit(root, "--calls", "3000");
  expect((await cupel(["export", root, "--out", join(root, "test/cupel")])).status).toBe(0);
  const statuses = async () =>
    Object.values(await forgeTest(root, ["--match-contract", "Cupel_"])).map(({ status }) => status);
  const count = readdirSync(join(root, "test/cupel")).length;
  expect(await statuses()).toEqual(Array(count).fill("Failure"));
  fix(root, name);
  expect(await statuses()).toEqual(Array(count).fill("Success"));
});

test("an audit that gets through next to nothing is an error, and names the guards", async () => {
  const root = projectWith(
    `contract Door {
      uint256 opened;
      function open(bytes32 key) external { require(sha256(abi.encode(key)) == 0, "wrong key"); opened++; }
    }`,
    "new Door();",
  );
  const { status, report } = await audit(root, "--calls", "1000");
  expect(status).toBe(2);
  expect(report.unreached).toMatchObject([{ function: "Door.open(bytes32)", guard: 'Error("wrong key")' }]);
  expect(report.errors[0].message).toContain("next to nothing was audited");
});

test("a lead is shown, is not saved, and fails no run", async () => {
  const root = projectWith(
    `contract Market {
      address owner = msg.sender;
      uint256 public fee;
      function setFee(uint256 next) external { require(msg.sender == owner); fee = next; }
      function tune(uint256 next) external { fee = next; }
    }`,
    "new Market();",
  );
  const { status, stdout } = await cupel(["audit", root, "--calls", "1000", "--workers", "1", "--pin"]);
  expect(stdout).toContain("? lead, takeover: Market.tune");
  expect(stdout).toMatch(/No findings\. 1 lead, 2 of 2 functions reached/);
  expect(status).toBe(0);
  expect(readdirSync(root)).not.toContain("regressions");
});

test("a failed assert is reported with its line, and a delegatecall to the outsider as a takeover", async () => {
  const root = projectWith(
    `contract Box {
      uint256 total;
      function add(uint8 amount) external { total += amount; assert(total < 300); }
      function run(address plugin) external { (bool ok,) = plugin.delegatecall(""); require(ok); }
    }`,
    "new Box();",
  );
  const { report } = await audit(root, "--calls", "3000");
  expect(report.findings.map(({ name }) => name).sort()).toEqual(["assert: Box.add", "takeover: Box.run"]);
  expect(report.findings.find(({ check }) => check === "assert").place).toMatchObject({
    path: "src/Main.sol",
    line: 5,
  });
});

test("a mock's helper is out of reach, even through an arbitrary call", async () => {
  const root = caseProject("invoice-router");
  edit(root, "test/mocks/MockERC20.sol", 'require(msg.sender == minter, "not minter");', "");
  const guard = "require(bytes4(permit) != IERC20.transferFrom.selector);";
  edit(root, "src/InvoiceRouter.sol", "(bool ok,) = token.call(permit);", `${guard}\n(bool ok,) = token.call(permit);`);
  expect((await audit(root, "--calls", "20000")).report.findings).toEqual([]);
});

test("--setup names the set-ups that there are, and a broken one is left out with its cause", async () => {
  const root = caseProject("team-treasury");
  const unknown = await cupel(["audit", root, "--setup", "Nope"]);
  expect(unknown.status).toBe(2);
  expect(unknown.stderr).toContain(
    "Nope is not a test contract or a deploy script of this project. The set-ups are: TeamTreasuryTest.",
  );
  writeFiles(root, {
    "test/Broken.t.sol": `${HEADER}contract BrokenTest { function setUp() public pure { revert("no RPC"); } }`,
  });
  const { stderr, report } = await audit(root, "--calls", "200");
  expect(stderr).toContain('BrokenTest is left out. BrokenTest.setUp reverted: Error("no RPC")');
  expect(report.targets.map(({ name }) => name)).toEqual(["TeamTreasuryTest.audit"]);
});

test("the table of access tells overloads apart and names callers and clones, and the systems' calls add up", async () => {
  const overload = (last) =>
    `function openAnAccount(address, address, uint256, address, uint256, ${last}) external { count++; }`;
  const clone = `abi.encodePacked(hex"605f3d81600a3d39f3fe", hex"${"5b".repeat(50)}363d3d373d3d3d363d73", address(new Desk()), hex"5af43d82803e903d91605d57fd5bf3")`;
  const setUp = (name, more) => `contract ${name} is Base { function setUp() public { deploy(); ${more} }
    function testOwner() public { vm.prank(keeper); desk.reset(); } }`;
  const root = tempProject({
    "src/Desk.sol": `${HEADER}contract Desk { uint256 count; ${overload("uint8")} ${overload("bool")}
      function reset() external { require(msg.sender == address(0x2222)); count = 0; }
      function check(uint256 x) external { assert(x != 77); count++; } }
      contract Bell { uint256 rings; function ring() external { rings++; } }
      contract Maker { function make() external returns (Desk desk) { bytes memory code = ${clone}; assembly { desk := create(0, add(code, 32), mload(code)) } } }`,
    "test/Desk.t.sol": `${HEADER}import "../src/Desk.sol";
      interface Vm { function prank(address) external; }
      abstract contract Base { Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
        Desk desk; address keeper = address(0x2222); function deploy() internal { desk = new Maker().make(); } }
      ${setUp("OneTest", "desk.check(1);")} ${setUp("TwoTest", "desk.check(2);")}
      contract BellTest { function setUp() public { new Bell(); } function testIt() public {} }`,
  });
  const { stdout } = await cupel(["audit", root, "--calls", "3001", "--workers", "1"]);
  expect(new Set(stdout.match(/(?<=\n +)openAn\S+/g)).size).toBe(2);
  expect(stdout).toMatch(/reset\(\) +only keeper/);
  expect(stdout).toContain("proxy(Desk).check(77)");
  expect(stdout).toContain(" 3,001 calls, seed");
});

test("cupel fuzz --audit audits what a harness sets up", async () => {
  const root = tempProject({
    "foundry.toml": "",
    "src/Jar.sol": `${HEADER}contract Jar {
      mapping(address => uint256) public saved;
      function save() external payable { saved[msg.sender] += msg.value; }
      function withdraw() external { (bool ok,) = msg.sender.call{value: saved[msg.sender]}(""); require(ok); saved[msg.sender] = 0; }
    }`,
    "test/Jar.t.sol": `${HEADER}import "../src/Jar.sol";
    contract JarHarness {
      bool public IS_TEST = true;
      Jar jar = new Jar();
      function setUp() public { jar.save{value: 5 ether}(); }
      function invariant_exists() public view { require(address(jar).code.length > 0); }
      receive() external payable {}
    }`,
  });
  const { stdout, status } = await cupel(["fuzz", root, "--audit", "--calls", "4000", "--workers", "1", "--json"]);
  const { targets, findings } = JSON.parse(stdout);
  expect(targets.map((target) => `${target.name} ${target.status}`)).toEqual([
    "JarHarness passed",
    "JarHarness.audit failed",
  ]);
  expect(findings[0]).toMatchObject({
    name: "profit: Jar.withdraw",
    repeat: expect.stringContaining("cupel fuzz . --audit"),
  });
  expect(status).toBe(1);
  expect((await cupel(["replay", join(root, findings[0].file)])).status).toBe(1);
});
