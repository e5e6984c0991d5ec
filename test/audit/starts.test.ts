import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { functionCoder, toHex } from "../../src/chain/index.ts";
import { buildProject, findArtifact, openProject } from "../../src/project/index.ts";
import { startAnvil } from "../support/anvil.ts";
import { cupel, edit, forgeTest, tempProject } from "../support/index.ts";

const SOURCES = {
  "foundry.toml": "[profile.default]\n",
  "src/Savings.sol": `pragma solidity ^0.8.20;
    interface IERC20 {
      function transfer(address to, uint256 amount) external returns (bool);
      function transferFrom(address from, address to, uint256 amount) external returns (bool);
    }
    abstract contract Initializable {
      bool done;
      constructor() { done = true; }
      modifier initializer() { require(!done, "initialized"); done = true; _; }
    }
    contract Savings is Initializable {
      IERC20 token;
      mapping(address => uint256) public saved;
      function initialize(IERC20 token_) external initializer { token = token_; }
      function save(uint256 amount) external { token.transferFrom(msg.sender, address(this), amount); saved[msg.sender] += amount; }
      function take(address owner, uint256 amount) external {
        require(true, "not yours");
        saved[owner] -= amount;
        token.transfer(msg.sender, amount);
      }
    }`,
};

async function audit(root: string, ...args: string[]) {
  const exit = await cupel(["audit", root, "--json", "--workers", "1", "--calls", "6000", ...args]);
  return { ...exit, report: JSON.parse(exit.stdout) };
}

test("with no tests, it deploys a proxy and a token by itself, says so, and exports what it finds", async () => {
  const root = tempProject(SOURCES);
  const { status, report, stderr } = await audit(root);
  expect(stderr).toMatch(
    /stand in for token \(ERC20\).*Savings was put behind an ERC-1967 proxy.*initialize\(token_: token\)/s,
  );
  expect([status, report.findings[0].function]).toEqual([1, "Savings.take"]);

  await cupel(["export", root, "--out", join(root, "test")]);
  expect(readFileSync(join(root, "test/CupelMocks.sol"), "utf8")).toContain("contract MockERC20");
  const statuses = async () => new Set(Object.values(await forgeTest(root)).map((result) => result.status));
  expect(await statuses()).toEqual(new Set(["Failure"]));
  edit(root, "src/Savings.sol", "require(true,", "require(owner == msg.sender,");
  expect(await statuses()).toEqual(new Set(["Success"]));
  expect((await audit(root)).report.findings).toEqual([]);
});

test("with --fork, it finds the contracts on a node by their code, and sends it nothing", async () => {
  const root = tempProject({
    "src/Jar.sol": `pragma solidity ^0.8.20;
      contract Jar {
        mapping(address => uint256) public held;
        function put() external payable { held[msg.sender] += msg.value; }
        function take(address owner) external { uint256 amount = held[owner]; held[owner] = 0; payable(msg.sender).transfer(amount); }
      }
      contract Shelf { Jar public jar = new Jar(); }`,
  });
  const anvil = await startAnvil();
  onTestFinished(() => anvil.stop());
  const build = await buildProject(await openProject(root, {}));
  const shelf = await anvil.send({ data: `0x${findArtifact(build, "Shelf").creation.object}` });
  const calldata = (signature: string) => toHex(functionCoder(signature).input.encode([]));
  const jar = `0x${String(await anvil.rpc("eth_call", { to: shelf, data: calldata("jar()") })).slice(-40)}`;
  await anvil.send({ to: jar, data: calldata("put()"), value: "0x4563918244f40000" });

  const { status, report, stderr } = await audit(root, "--fork", anvil.url, "--pin");
  expect(stderr).toContain("On the node: Shelf, Jar.");
  expect([status, report.findings[0].function]).toEqual([1, "Jar.take"]);
  expect(await anvil.rpc("eth_blockNumber")).toBe("0x2");
  expect((await cupel(["replay", root, "--fork", anvil.url])).status).toBe(1);
});

test("however many set-ups a project has, each of its contracts is audited", async () => {
  const names = Array.from({ length: 10 }, (_, index) => `Jar${index}`);
  const jar = (name: string, index: number) => `contract ${name} {
    mapping(address => uint256) held;
    function put() external payable { held[msg.sender] += msg.value + 0 * ${index}; }
    function take(address owner) external {
      ${name === "Jar9" ? "" : "require(owner == msg.sender);"}
      uint256 amount = held[owner]; held[owner] = 0; payable(msg.sender).transfer(amount);
    }
  }`;
  const suite = (name: string) =>
    `contract ${name}Test { function setUp() public { new ${name}().put{value: 1 ether}(); } function testIt() public {} }`;
  const root = tempProject({
    "foundry.toml": "",
    "src/Jars.sol": names.map(jar).join("\n"),
    "test/Jars.t.sol": `import "../src/Jars.sol";\n${names.map(suite).join("\n")}`,
  });
  const { report } = await audit(root);
  expect(report.targets.map(({ name }) => name).sort()).toEqual(names.map((name) => `${name}Test.audit`));
  expect(report.findings.map((finding) => finding.function)).toContain("Jar9.take");
  expect(report.warnings).toEqual([]);
});
