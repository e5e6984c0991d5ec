import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { typeErrors } from "../spec/support.ts";
import { cupel, edit, fuzz, repository, tempProject, writeFiles } from "../support/index.ts";

const SOURCE = `// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;
interface IToken { function decimals() external view returns (uint8); }
contract Pool {
    enum Side { Buy, Sell }
    struct Order { address maker; uint96 amount; bytes note; }
    uint256 public count;
    constructor(IToken token, uint256 feeBps) { require(token.decimals() > 0 && feeBps <= 10_000); }
    function place(Order[] calldata, Side _side, bool function_) external payable { count++; }
    receive() external payable {}
    function move(address to) external {}
    function move(uint256 s) external { assert(s != 123456789); }
}
contract Token { uint8 public decimals; constructor(string memory, uint8 decimals_) { decimals = decimals_; } }
contract Picky { constructor() { revert("never"); } function poke() external {} }
`;

test("with no tests, the first spec guesses a deployment, type-checks, runs at once, and is never overwritten", async () => {
  const root = tempProject({ "src/Pool.sol": SOURCE, "test/Mock.sol": "contract Mock { function f() external {} }" });
  const { status, stdout, stderr } = await cupel(["init", root]);
  expect(status).toBe(0);
  expect(stdout + stderr).toMatch(/No set-up deploys these contracts[\s\S]*Picky/);
  const path = join(root, "Pool.cupel.ts");
  expect(readFileSync(path, "utf8")).toContain('s.deploy("Pool", ');
  expect(readFileSync(path, "utf8")).not.toContain('"Mock"');

  const { report } = await fuzz(path, ["--calls", "5000"]);
  expect(report.findings.map(({ name }) => name)).toEqual(["move(uint256).succeeds"]);
  expect(report.handlers.filter(({ successes }) => successes === 0)).toEqual([]);
  expect(await typeErrors(root)).toBe("");

  writeFiles(root, { "Pool.cupel.ts": "// mine" });
  rmSync(join(root, ".cupel"), { recursive: true });
  expect((await cupel(["init", root])).status).toBe(0);
  expect(readFileSync(path, "utf8")).toBe("// mine");
  expect(readFileSync(join(root, ".cupel/types.d.ts"), "utf8")).toContain('"Pool"');
});

const TILL = {
  "src/Till.sol": `pragma solidity ^0.8.24;
    contract Till {
      address public owner = msg.sender;
      uint256 public limit = 100 ether;
      mapping(address => uint256) public credit;
      error NotOwner(address caller);
      error TooMuch(uint256 amount);
      function setLimit(uint256 value) external { if (msg.sender != owner) revert NotOwner(msg.sender); limit = value; }
      function add(uint256 amount) external { if (amount > limit) revert TooMuch(amount); credit[msg.sender] += amount; }
    }`,
  "test/Till.t.sol": `pragma solidity ^0.8.24;
    import {Till} from "../src/Till.sol";
    contract TillTest {
      Till till;
      function setUp() public { till = new Till(); }
      function testAdd() public { till.add(70 ether); till.setLimit(50 ether); }
    }`,
};

test.each([
  ["Till.cupel.ts", []],
  ["test/TillHarness.t.sol", ["--solidity"]],
])("%s is learned from the tests, runs clean, and notices a wrong sum", async (file, flags) => {
  const root = tempProject(TILL);
  const { stdout, stderr } = await cupel(["init", root, ...flags]);
  expect(stdout + stderr).toContain("It has 2 handlers, with 1 gate, 1 guard, 2 effects");
  const run = () => fuzz(join(root, file), ["--calls", "2000"]);
  expect((await run()).status).toBe(0);

  edit(root, "src/Till.sol", "+= amount", "= amount");
  const broken = JSON.stringify((await run()).report.findings.map(({ name, message }) => [name, message]));
  expect(broken).toMatch(/add\.effects|add: till.credit\[caller\] grows by amount/);
});

test("a contract that the tests pay directly is paid in the spec too, and roles and contracts get telling names", async () => {
  const root = tempProject({
    "src/Stream.sol": `pragma solidity ^0.8.24;
      interface ICoin { function transfer(address, uint256) external returns (bool); }
      contract Stream {
        ICoin coin; address public payer = msg.sender; address public payee;
        constructor(address coin_, address payee_) { (coin, payee) = (ICoin(coin_), payee_); }
        function pay(uint256 amount) external { require(msg.sender == payer || msg.sender == payee, "who"); require(amount > 0); coin.transfer(payee, amount); }
      }`,
    "test/Stream.t.sol": `pragma solidity ^0.8.24;
      import "../src/Stream.sol";
      contract MockCoin {
        mapping(address => uint256) public balanceOf;
        function mint(address to, uint256 amount) external { balanceOf[to] += amount; }
        function approve(address, uint256) external returns (bool) { return true; }
        function transferFrom(address, address, uint256) external returns (bool) { return false; }
        function transfer(address to, uint256 amount) external returns (bool) { balanceOf[msg.sender] -= amount; balanceOf[to] += amount; return true; }
      }
      contract StreamTest {
        MockCoin coin; Stream s; address payee = address(0x2222);
        function setUp() public { coin = new MockCoin(); s = new Stream(address(coin), payee); }
        function testPays() public { coin.mint(address(s), 900); s.pay(200); }
      }`,
  });
  await cupel(["init", root]);
  const path = join(root, "Stream.cupel.ts");
  const { status, report } = await fuzz(path, ["--calls", "2000"]);
  expect(status).toBe(0);
  expect(report.handlers.find(({ name }) => name === "stream.pay")?.successes).toBeGreaterThan(50);
  expect(readFileSync(path, "utf8")).toMatch(/\.only\((payerOrPayee|payeeOrPayer)Role,/);
});

test("a struct keeps the key that the tests gave it, while its amount varies", async () => {
  const root = tempProject({
    "src/Hub.sol": `pragma solidity ^0.8.24;
      contract Hub {
        struct Key { int24 lower; int24 upper; }
        struct Order { Key key; uint256 amount; }
        mapping(bytes32 => bool) isOpen; uint256 public total;
        constructor(Key memory key) { isOpen[keccak256(abi.encode(key))] = true; }
        function deposit(Order calldata order) external { require(isOpen[keccak256(abi.encode(order.key))], "shut"); total += order.amount; }
      }`,
    "test/Hub.t.sol": `pragma solidity ^0.8.24;
      import "../src/Hub.sol";
      contract HubTest {
        Hub hub;
        function setUp() public { hub = new Hub(Hub.Key(-88720, 53160)); }
        function testDeposits() public { for (uint256 i = 1; i < 12; i++) hub.deposit(Hub.Order(Hub.Key(-88720, 53160), i * 1e18)); }
      }`,
  });
  await cupel(["init", root]);
  const path = join(root, "Hub.cupel.ts");
  expect(readFileSync(path, "utf8")).toMatch(/key: \[\{ lower: -88_720n, upper: 53_160n \}\],\s+amount: range\(/);
  const { status, report } = await fuzz(path, ["--calls", "500"]);
  expect([status, report.handlers[0].successes]).toEqual([0, report.handlers[0].calls]);
  expect(await typeErrors(root)).toBe("");
});

test("checks that share the IR pipeline's helper for a message are told apart, so the gate is one of its own", async () => {
  const root = tempProject({
    "foundry.toml": "[profile.default]\nvia_ir = true\noptimizer = true\n",
    "src/Dial.sol": `pragma solidity 0.8.19;
      library Errors { string constant NOT_OWNER = "not the owner"; string constant ALREADY_SET = "already set"; }
      contract Dial {
        address public owner = msg.sender;
        uint256 public level;
        function turn(uint256 to) external { require(msg.sender == owner, Errors.NOT_OWNER); require(to != level, Errors.ALREADY_SET); level = to; }
        function hand(address to) external { require(msg.sender == owner, Errors.NOT_OWNER); require(to != owner, Errors.ALREADY_SET); owner = to; }
      }`,
  });
  const { stdout, stderr } = await cupel(["init", root]);
  expect(stdout + stderr).toContain("with 2 gates, 2 guards");
  expect(readFileSync(join(root, "Dial.cupel.ts"), "utf8")).not.toContain('"*"');
});

const TICKETS = {
  "src/Tickets.sol": `pragma solidity ^0.8.24;
    contract Tickets {
      struct Ticket { address holder; uint256 dueAt; }
      mapping(bytes32 => Ticket) public tickets;
      mapping(bytes32 => bool) public seats;
      uint256 count;
      event Booked(bytes32 indexed seatId);
      error NotHolder();
      error Early();
      function issue() external returns (bytes32 id) {
        id = keccak256(abi.encode(++count, block.timestamp));
        tickets[id] = Ticket(msg.sender, block.timestamp + 3 days);
      }
      function redeem(bytes32 ticketId) external {
        if (tickets[ticketId].holder != msg.sender) revert NotHolder();
        if (block.timestamp <= tickets[ticketId].dueAt) revert Early();
        delete tickets[ticketId];
      }
      function book() external { bytes32 id = keccak256(abi.encode(++count, msg.sender)); seats[id] = true; emit Booked(id); }
      function leave(bytes32 seatId) external { require(seats[seatId]); delete seats[seatId]; }
    }`,
};

test("ids that calls return or log are handed to later calls, and a deadline is as strict as the code's", async () => {
  const root = tempProject(TICKETS);
  await cupel(["init", root]);
  const path = join(root, "Tickets.cupel.ts");
  const text = readFileSync(path, "utf8");
  expect(text).toContain("knownTicketIds.push(result)");
  expect(text).toContain('knownSeatIds.push(...events("Booked")');
  expect(text).toContain("s.now() <= s.read(tickets.storage.tickets(ticketId).dueAt)");
  expect(await typeErrors(root)).toBe("");
  const { status, report } = await fuzz(path, ["--calls", "5000", "--seed", "7"]);
  const dead = report.handlers.filter(({ successes, name }) => successes === 0 && !name.endsWith("Unauthorized"));
  expect([status, dead]).toEqual([0, []]);

  await cupel(["init", root, "--solidity"]);
  edit(root, "src/Tickets.sol", "block.timestamp <= tickets", "block.timestamp + 1 days <= tickets");
  const harness = await fuzz(join(root, "test/TicketsHarness.t.sol"), ["--calls", "20000"]);
  expect(harness.report.findings[0].message).toContain("redeem: a call must be refused with Early");
});

test("from the escrow's contracts and a happy-path test, the spec holds every gate and notices a lost one", async () => {
  const root = tempProject("examples/escrow");
  for (const file of readdirSync(root).filter((name) => name.endsWith(".ts"))) rmSync(join(root, file));
  writeFiles(root, { "test/Escrow.t.sol": readFileSync(join(repository, "test/init/fixtures/Escrow.t.sol"), "utf8") });
  await cupel(["init", root]);
  const path = join(root, "my-projét.cupel.ts");
  const { status, report } = await fuzz(path);
  expect([status, report.errors]).toEqual([0, []]);
  expect(report.properties.flatMap(({ name }) => /(.*)\.gate$/.exec(name)?.[1] ?? []).sort()).toEqual([
    ...["setAdmin", "setAsset", "setAssetTokenId", "setAssetValidator"].map((name) => `assets.${name}`),
    ...["claim", "createEscrow", "deactivateModule", "registerModule"].map((name) => `escrow.${name}`),
    ...["setAdmin", "setAssetManager", "sweep", "withdraw"].map((name) => `escrow.${name}`),
    ...["cancelOffer", "resolvePayment", "withdrawAvailable"].map((name) => `market.${name}`),
  ]);

  edit(root, "src/EscrowManager.sol", "address manager) external onlyAdmin", "address manager) external");
  expect((await fuzz(path, ["--fail-fast"])).report.findings[0].name).toBe("escrow.setAssetManager.gate");
});
