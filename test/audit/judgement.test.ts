import { join } from "node:path";
import { expect, test } from "vitest";
import { cupel, edit, forgeTest, fuzz, tempProject, writeFiles } from "../support/index.ts";
import { audit } from "./support.ts";

const PRELUDE = `pragma solidity ^0.8.20;
  interface IERC20 {
    function transfer(address to, uint256 amount) external returns (bool);
    function transferFrom(address from, address to, uint256 amount) external returns (bool);
    function balanceOf(address holder) external view returns (uint256);
  }`;
const BALANCES = `
  uint256 public totalSupply;
  uint8 public constant decimals = 18;
  mapping(address => uint256) public balanceOf;
  function transfer(address to, uint256 amount) external returns (bool) { balanceOf[msg.sender] -= amount; balanceOf[to] += amount; return true; }`;
const TOKEN_BODY = `${BALANCES}
  mapping(address => mapping(address => uint256)) public allowance;
  function mint(address to, uint256 amount) external { balanceOf[to] += amount; totalSupply += amount; }
  function approve(address spender, uint256 amount) external returns (bool) { allowance[msg.sender][spender] = amount; return true; }
  function transferFrom(address from, address to, uint256 amount) external returns (bool) {
    allowance[from][msg.sender] -= amount; balanceOf[from] -= amount; balanceOf[to] += amount; return true;
  }`;
const TEST_BASE = `pragma solidity ^0.8.20;
  interface Vm {
    function prank(address) external; function startPrank(address) external; function stopPrank() external;
    function deal(address, uint256) external; function warp(uint256) external;
    function startBroadcast() external; function stopBroadcast() external;
  }
  Vm constant vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));
  contract MockToken { ${TOKEN_BODY} }`;

function project(source: string, driver: string, path = "test/Main.t.sol") {
  return tempProject({
    "foundry.toml": "[profile.default]\n",
    "src/Main.sol": PRELUDE + source,
    "test/Base.sol": TEST_BASE,
    [path]: `pragma solidity ^0.8.20; import "../src/Main.sol"; import "../test/Base.sol"; ${driver}`,
  });
}

async function namesIn(root: string, calls = 6000) {
  const { report } = await audit(root, "--calls", String(calls));
  const names = (items) => items.map(({ name }) => name);
  return { findings: names(report.findings), leads: names(report.leads), report };
}

const SAVINGS = `
  contract Savings {
    IERC20 immutable token;
    mapping(address => uint256) public saved;
    constructor(IERC20 token_) { token = token_; }
    function save(uint256 amount) external { token.transferFrom(msg.sender, address(this), amount); saved[msg.sender] += amount; }
    function withdraw(address owner, uint256 amount) external {
      require(true, "not yours");
      saved[owner] -= amount;
      token.transfer(msg.sender, amount);
    }
  }`;

test("a function that pays twice in a token which calls back is a lead, until it writes first", async () => {
  const root = project(
    `contract Lockers {
      struct Locker { address owner; IERC20 token; uint256 amount; }
      Locker[] lockers;
      function lock(IERC20 token, uint256 amount) external returns (uint256) {
        token.transferFrom(msg.sender, address(this), amount);
        lockers.push(Locker(msg.sender, token, amount));
        return lockers.length - 1;
      }
      function release(uint256 id) external {
        Locker memory locker = lockers[id];
        require(locker.amount > 0);
        locker.token.transfer(locker.owner, locker.amount); delete lockers[id];
      }
    }`,
    `contract LockersTest {
      Lockers lockers; MockToken token; address constant alice = address(0xa11ce00000000000000000000);
      function setUp() public { lockers = new Lockers(); token = new MockToken(); token.mint(alice, 9 ether); vm.prank(alice); token.approve(address(lockers), 9 ether); }
      function test_releases() public { vm.startPrank(alice); lockers.release(lockers.lock(IERC20(address(token)), 5 ether)); }
    }`,
  );
  expect(await namesIn(root)).toMatchObject({
    findings: [],
    leads: expect.arrayContaining(["reentry: Lockers.release"]),
  });
  const payment = "locker.token.transfer(locker.owner, locker.amount);";
  edit(root, "src/Main.sol", `${payment} delete lockers[id];`, `delete lockers[id]; ${payment}`);
  expect((await namesIn(root)).leads).not.toContain("reentry: Lockers.release");
});

test("shares that are priced after the deposit has arrived are a lead", async () => {
  const root = project(
    `contract Pool { ${BALANCES}
      IERC20 immutable token;
      constructor(IERC20 token_) { token = token_; }
      function deposit(uint256 amount) external {
        token.transferFrom(msg.sender, address(this), amount);
        uint256 shares = totalSupply == 0 ? amount : amount * totalSupply / token.balanceOf(address(this));
        balanceOf[msg.sender] += shares; totalSupply += shares;
      }
    }`,
    `contract PoolTest {
      Pool pool; MockToken token; address constant alice = address(0xa11ce00000000000000000000);
      function setUp() public { token = new MockToken(); pool = new Pool(IERC20(address(token))); token.mint(alice, 9 ether); vm.prank(alice); token.approve(address(pool), 9 ether); }
      function test_deposits() public { vm.prank(alice); pool.deposit(5 ether); }
    }`,
  );
  const { report } = await namesIn(root);
  expect(report.leads.map(({ name, message }) => `${name} ${message}`)).toContainEqual(
    expect.stringMatching(/^dilution: Pool.deposit .*The next depositor pays the same/),
  );
  // The least deposit and a gift leave the next depositor nothing, but so does that deposit alone.
  const giftsIn = ({ leads }) => leads.filter(({ message }) => message.includes("as a gift"));
  expect(giftsIn(report)).toEqual([]);
  edit(root, "src/Main.sol", "/ token.balanceOf(address(this));", "/ (token.balanceOf(address(this)) - amount);");
  const gifts = giftsIn((await namesIn(root)).report);
  expect(gifts.map(({ sequence }) => JSON.stringify(sequence))).toEqual([expect.stringMatching(/transfer.*Pool/)]);
  // Leads do not end a run early.
  const { report: early } = await audit(root, "--calls", "3000", "--fail-fast");
  expect([early.leads.length > 0, early.findings, early.calls]).toEqual([true, [], 3000]);
});

test("a proposal that is carried out after a delay is followed to the call that it makes", async () => {
  const root = project(
    `contract Council {
      struct Proposal { address target; bytes data; uint256 due; }
      Proposal[] proposals;
      function propose(address target, bytes calldata data) external returns (uint256) {
        proposals.push(Proposal(target, data, block.timestamp + 2 days));
        return proposals.length - 1;
      }
      function execute(uint256 id) external {
        Proposal memory proposal = proposals[id];
        require(proposal.due != 0 && block.timestamp >= proposal.due, "early");
        delete proposals[id];
        (bool ok,) = proposal.target.call(proposal.data);
        require(ok);
      }
    }
    contract Chest {
      address immutable council;
      constructor(address council_) payable { council = council_; }
      function sweep(address payable to) external { require(msg.sender == council, "not council"); to.transfer(address(this).balance); }
    }`,
    `contract ChestTest {
      Chest chest;
      function setUp() public { chest = new Chest{value: 50 ether}(address(new Council())); }
      function test_holds() public view { require(address(chest).balance == 50 ether); }
    }`,
  );
  const { report } = await namesIn(root, 2000);
  expect(report.findings[0].message).toContain("gains 50 ETH");
});

test("users with addresses such as address(1), and a token with no room left in its supply, hide no flaw", async () => {
  const root = project(
    SAVINGS,
    `contract SavingsTest {
      Savings savings; MockToken token;
      function setUp() public {
        token = new MockToken(); savings = new Savings(IERC20(address(token)));
        token.mint(address(0xb0b), type(uint256).max);
        vm.startPrank(address(0xb0b)); token.approve(address(savings), 9 ether); savings.save(9 ether); vm.stopPrank();
      }
      function test_withdraws() public { vm.prank(address(0xb0b)); savings.withdraw(address(0xb0b), 1 ether); }
    }`,
  );
  expect((await namesIn(root)).findings).toEqual(["profit: Savings.withdraw"]);
  edit(root, "src/Main.sol", "require(true,", "require(owner == msg.sender,");
  expect((await namesIn(root)).findings).toEqual([]);
});

test("a script for a real network gets its chain id, stand-ins and users, and so does the exported test", async () => {
  const root = project(
    SAVINGS,
    `contract Deploy {
      bool public IS_SCRIPT = true;
      function run() public {
        require(block.chainid == 8453, "wrong network");
        vm.startBroadcast();
        new Savings(IERC20(0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913));
        vm.stopBroadcast();
      }
    }`,
    "script/Deploy.s.sol",
  );
  const { report, stderr } = await audit(root, "--calls", "6000");
  expect(stderr).toMatch(/chain id 8453.*A standard ERC20 stands in for 0x8335.*two users, alice and bob/s);
  expect(report.findings.map(({ name }) => name)).toEqual(["profit: Savings.withdraw"]);

  await cupel(["export", root, "--out", join(root, "test")]);
  const statuses = async () => Object.values(await forgeTest(root)).map((result) => result.status);
  expect(await statuses()).toEqual(["Failure"]);
  edit(root, "src/Main.sol", "require(true,", "require(owner == msg.sender,");
  expect(await statuses()).toEqual(["Success"]);
});

test("a gate that a test's mock opens to everybody is a lead, and no finding", async () => {
  const root = project(
    `interface Authority { function allows(address caller) external view returns (bool); }
    contract Registry {
      address public owner = msg.sender;
      Authority authority;
      modifier allowed() { require(msg.sender == owner || (address(authority) != address(0) && authority.allows(msg.sender)), "refused"); _; }
      function setAuthority(Authority next) external { require(msg.sender == owner, "not owner"); authority = next; }
      function setOwner(address next) external allowed { owner = next; }
    }`,
    `contract MockAuthority is Authority { function allows(address) external pure returns (bool) { return true; } }
    contract RegistryTest {
      Registry registry; Authority authority;
      function setUp() public { registry = new Registry(); authority = new MockAuthority(); }
      function test_delegates() public { registry.setAuthority(authority); }
    }`,
  );
  const { findings, report } = await namesIn(root);
  expect(findings).toEqual([]);
  expect(report.leads[0].message).toContain("the mock MockAuthority, whose allows lets it in");
});

test("a harness among the sources, and the token beside it, are out of the outsider's reach", async () => {
  const root = tempProject({
    "src/Main.sol": PRELUDE + SAVINGS.replace("require(true,", "require(owner == msg.sender,"),
    "src/Harness.sol": `pragma solidity ^0.8.20; import "./Main.sol";
      contract Coin { ${TOKEN_BODY} }
      contract Harness {
        Coin coin = new Coin(); Savings savings = new Savings(IERC20(address(coin)));
        function save(uint64 amount) external { coin.mint(address(this), amount); coin.approve(address(savings), amount); savings.save(amount); }
        function echidna_covered() external view returns (bool) { return coin.balanceOf(address(savings)) >= savings.saved(address(this)); }
      }`,
  });
  const { status, report } = await fuzz(root, ["--audit", "--calls", "5000"]);
  expect([status, report.findings, report.targets.map(({ name }) => name)]).toEqual([
    0,
    [],
    ["Harness", "Harness.audit"],
  ]);
});

test("a vault's shares are not taken for its books, though the tests leave their price at one", async () => {
  const root = project(
    `contract Vault { ${BALANCES}
      IERC20 immutable token;
      constructor(IERC20 token_) { token = token_; }
      function convertToAssets(uint256 shares) public view returns (uint256) {
        return shares * (token.balanceOf(address(this)) + 1) / (totalSupply + 1);
      }
      function deposit(uint256 assets) external {
        uint256 shares = assets * (totalSupply + 1) / (token.balanceOf(address(this)) + 1);
        token.transferFrom(msg.sender, address(this), assets);
        balanceOf[msg.sender] += shares; totalSupply += shares;
      }
      function redeem(uint256 shares, address to) external {
        uint256 assets = convertToAssets(shares);
        balanceOf[msg.sender] -= shares; totalSupply -= shares;
        token.transfer(to, assets);
      }
    }`,
    `contract VaultTest {
      MockToken token; Vault vault; address constant alice = address(0xa11ce0001);
      function setUp() public { token = new MockToken(); vault = new Vault(IERC20(address(token))); token.mint(alice, 100e18); }
      function test_inAndOut() public {
        vm.startPrank(alice);
        token.approve(address(vault), 100e18); vault.deposit(100e18); vault.redeem(40e18, alice);
      }
    }`,
  );
  const { findings, leads } = await namesIn(root, 20_000);
  expect([findings, leads.filter((name) => name.startsWith("accounting"))]).toEqual([[], []]);
});

const LENDER = `
  contract Lender {
    IERC20 immutable token;
    address public owner;
    mapping(address => uint256) public saved;
    constructor(IERC20 token_) { token = token_; }
    function initialize() external { require(owner == address(0), "done"); owner = msg.sender; }
    function retire() external { require(msg.sender == owner, "not owner"); owner = address(1); }
    function save(uint256 amount) external { token.transferFrom(msg.sender, address(this), amount); saved[msg.sender] += amount; }
    function withdraw(uint256 amount) external { saved[msg.sender] -= amount; token.transfer(msg.sender, amount); }
    function lend(address borrower, uint256 amount) external {
      uint256 before = token.balanceOf(address(this));
      token.transfer(borrower, amount);
      Borrowing(borrower).onLoan(msg.sender, amount);
      require(token.balanceOf(address(this)) >= before, "not repaid");
    }
  }
  interface Borrowing { function onLoan(address initiator, uint256 amount) external; }`;

test("a gate in the tests' own borrower is no role, and one that the outsider takes over stays a role", async () => {
  const root = project(
    LENDER,
    `contract MockBorrower {
      address owner = msg.sender; MockToken token;
      constructor(MockToken token_) { token = token_; }
      function onLoan(address initiator, uint256 amount) external { require(initiator == owner, "not mine"); token.transfer(msg.sender, amount); }
    }
    contract LenderTest {
      MockToken token; Lender lender; MockBorrower borrower; address constant alice = address(0xa11ce0001);
      function setUp() public {
        token = new MockToken(); lender = new Lender(IERC20(address(token))); borrower = new MockBorrower(token);
        lender.initialize(); token.mint(alice, 100e18);
      }
      function test_lends() public {
        vm.startPrank(alice); token.approve(address(lender), 100e18); lender.save(100e18); vm.stopPrank();
        lender.lend(address(borrower), 10e18);
      }
    }
    contract BareTest {
      function setUp() public { new Lender(IERC20(address(new MockToken()))); }
      function test_nothing() public {}
    }`,
  );
  const { findings, report } = await namesIn(root, 2000);
  const accessOf = (name) => report.access.find((row) => row.function.startsWith(`Lender.${name}(`)).access;
  expect(findings).toContain("profit: Lender.lend");
  expect([accessOf("lend"), accessOf("retire")]).toEqual([expect.not.stringMatching("role"), "role"]);
});

test("a bonus on every tenth payment is taken with ten small ones", async () => {
  const root = project(
    `contract Shop {
      IERC20 immutable token; uint256 sales;
      constructor(IERC20 token_) { token = token_; }
      function pay(uint256 amount) external {
        require(amount > 0);
        token.transferFrom(msg.sender, address(this), amount);
        if (++sales % 10 == 0) token.transfer(msg.sender, 1e18);
      }
    }`,
    `contract ShopTest {
      MockToken token; Shop shop; address constant alice = address(0xa11ce0001);
      function setUp() public { token = new MockToken(); shop = new Shop(IERC20(address(token))); token.mint(address(shop), 50e18); token.mint(alice, 9e18); }
      function test_pays() public { vm.startPrank(alice); token.approve(address(shop), 9e18); shop.pay(9e18); }
    }`,
  );
  expect((await namesIn(root, 100)).findings).toEqual(["profit: Shop.pay"]);
});

test("a till's wallet, a keeper's tip and an entry of rewards raise no alarm", async () => {
  const root = project(
    `contract Till {
      IERC20 immutable coin; IERC20 immutable note;
      address public wallet; bool due;
      mapping(address => uint256) rewardsSeen; mapping(address => uint256) bought;
      constructor(IERC20 coin_, IERC20 note_, address wallet_) { coin = coin_; note = note_; wallet = wallet_; rewardsSeen[msg.sender] = 1; due = true; }
      function change(uint256 amount, address to) external { note.transferFrom(msg.sender, address(this), amount); coin.transferFrom(wallet, to, amount); }
      function refresh(address tipTo) external { require(due); due = false; coin.transfer(tipTo, 1e18); }
      function buy(uint256 amount) external { note.transferFrom(msg.sender, address(this), amount); bought[msg.sender] += amount; }
      function sell(uint256 amount) external { uint256 seen = rewardsSeen[msg.sender]; require(bought[msg.sender] >= amount + 0 * seen, "too little"); bought[msg.sender] -= amount; note.transfer(msg.sender, amount); }
    }`,
    `contract TillTest {
      MockToken coin; MockToken note; Till till; address constant wallet = address(0xca5e0000000000000001);
      function setUp() public {
        coin = new MockToken(); note = new MockToken(); till = new Till(IERC20(address(coin)), IERC20(address(note)), wallet);
        coin.mint(wallet, 10e18); coin.mint(address(till), 1e18); note.mint(address(this), 1e30); note.approve(address(till), 1e30);
        vm.prank(wallet); coin.approve(address(till), type(uint256).max);
      }
      function test_changes() public { till.change(1e18, address(0xb0b00000000000000001)); }
      function test_tips() public { vm.prank(address(0xcee90000000000000001)); till.refresh(address(0x71900000000000000001)); }
      function test_sells() public { till.buy(1e18); till.sell(1e18); }
    }`,
  );
  expect((await namesIn(root)).findings).toEqual([]);
});

test("what is found after a test pranks as one of the contracts is a lead", async () => {
  const root = project(
    `contract Gate { uint256 ticks; function tick() external { ticks++; } }
    contract Prizes {
      IERC20 immutable token; address immutable gate; uint256 prize;
      constructor(IERC20 token_, address gate_) { token = token_; gate = gate_; }
      function open(uint256 amount) external { require(msg.sender == gate, "not the gate"); prize = amount; }
      function take() external { token.transfer(msg.sender, prize); }
      function check() external { assert(prize == 0); prize = 0; }
    }`,
    `contract PrizesTest {
      Gate gate; Prizes prizes;
      function setUp() public { MockToken token = new MockToken(); gate = new Gate(); prizes = new Prizes(IERC20(address(token)), address(gate)); token.mint(address(prizes), 9e18); }
      function test_opens() public { vm.prank(address(gate)); prizes.open(1e18); }
    }`,
  );
  const { findings, leads, report } = await namesIn(root, 2000);
  expect([findings, leads.toSorted()]).toEqual([[], ["assert: Prizes.check", "profit: Prizes.take"]]);
  expect(report.leads[0].message).toContain("a call that the test makes in the name of Gate");
});

test("a constructor that wants ether gets it, and a call that only the outsider would make locks nobody out", async () => {
  const root = tempProject({
    "src/Main.sol": `${PRELUDE}
      contract Jar {
        constructor() payable { require(msg.value == 0.1 ether, "seed it"); }
        function sweep(IERC20 stray) external payable { stray.transfer(address(1), 0); }
        function spill() external { payable(msg.sender).transfer(address(this).balance); }
      }`,
  });
  const { findings, report } = await namesIn(root);
  expect(findings).toEqual(["profit: Jar.spill"]);
  expect(report.findings[0].message).toContain("gains 0.1 ETH");
});

test("paying a wei of somebody's debt locks nobody out, though the debtor could borrow and repay in turn", async () => {
  const root = project(
    `contract Bank {
      IERC20 immutable coin; IERC20 immutable gold;
      mapping(address => uint256) debt; mapping(address => uint256) pledged;
      constructor(IERC20 coin_, IERC20 gold_) { coin = coin_; gold = gold_; }
      function pledge(uint256 amount) external { gold.transferFrom(msg.sender, address(this), amount); pledged[msg.sender] += amount; }
      function borrow(uint256 amount) external { debt[msg.sender] += amount; require(2 * debt[msg.sender] <= pledged[msg.sender]); coin.transfer(msg.sender, amount); }
      function repay(uint256 amount, address debtor) external { require(amount > 0); debt[debtor] -= amount; coin.transferFrom(msg.sender, address(this), amount); }
      function withdraw(uint256 amount) external { pledged[msg.sender] -= amount; require(2 * debt[msg.sender] <= pledged[msg.sender]); gold.transfer(msg.sender, amount); }
    }`,
    `contract BankTest {
      MockToken coin; MockToken gold; Bank bank; address constant ann = address(0xa00000000000000000001);
      function setUp() public {
        coin = new MockToken(); gold = new MockToken(); bank = new Bank(IERC20(address(coin)), IERC20(address(gold)));
        coin.mint(address(bank), 1e18); gold.mint(ann, 10e18);
        vm.startPrank(ann); coin.approve(address(bank), type(uint256).max); gold.approve(address(bank), type(uint256).max); vm.stopPrank();
      }
      function test_loan() public { vm.startPrank(ann); bank.pledge(10e18); bank.borrow(1e18); bank.repay(1e18, ann); bank.withdraw(10e18); }
    }`,
  );
  expect((await namesIn(root, 20_000)).findings).toEqual([]);
});

test("a payable call that fails only on the outsider's own token locks nobody out", async () => {
  const root = project(
    `contract Vesting {
      address constant payee = address(0xa00000000000000000001);
      IERC20[] tokens;
      function add(IERC20 token) external payable { tokens.push(token); }
      function release(uint256 id) external payable { require(tokens[id].transfer(payee, 0)); }
    }`,
    `contract VestingTest {
      Vesting vesting; MockToken token;
      function setUp() public { vesting = new Vesting(); token = new MockToken(); }
      function test_release() public { vesting.add(IERC20(address(token))); vesting.release(0); }
    }`,
  );
  expect((await namesIn(root, 20_000)).findings).toEqual([]);
});

test("what a test pulls into a router for its next call is nobody's to sweep", async () => {
  const root = project(
    `contract Router {
      function multicall(bytes[] calldata calls) external { for (uint256 i; i < calls.length; i++) { (bool ok,) = address(this).delegatecall(calls[i]); require(ok); } }
      function pull(IERC20 token, uint256 amount, address to) external { token.transferFrom(msg.sender, to, amount); }
      function sweep(IERC20 token, address to) external { token.transfer(to, token.balanceOf(address(this))); }
    }`,
    `contract RouterTest {
      Router router; MockToken token;
      function setUp() public { router = new Router(); token = new MockToken(); token.mint(address(this), 5e18); token.approve(address(router), 5e18); }
      function test_route() public { router.pull(IERC20(address(token)), 5e18, address(router)); router.sweep(IERC20(address(token)), address(0xa00000000000000000001)); }
    }`,
  );
  expect((await namesIn(root)).findings).toEqual([]);
});

test("a script's token gets a stand-in although the optimizer has packed its address with a flag", async () => {
  const root = project(
    SAVINGS.replace("token = token_;", "token = token_; address(token_).staticcall(hex'313ce567');"),
    `contract Deploy {
      bool public IS_SCRIPT = true;
      address token = 0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913;
      function run() public { vm.startBroadcast(); new Savings(IERC20(token)); vm.stopBroadcast(); }
    }`,
    "script/Deploy.s.sol",
  );
  edit(root, "foundry.toml", "\n", "\noptimizer = true\n");
  expect((await namesIn(root)).findings).toEqual(["profit: Savings.withdraw"]);
});

test("a token whose set-up gives it a placeholder for a registry breaks no standard by that", async () => {
  const root = project(
    `interface Registry { function isListed(address who) external view returns (bool); }
    contract Coin {
      event Transfer(address indexed from, address indexed to, uint256 amount);
      event Approval(address indexed owner, address indexed spender, uint256 amount);
      Registry immutable registry;
      uint256 public totalSupply = 1000 ether;
      mapping(address => uint256) public balanceOf;
      mapping(address => mapping(address => uint256)) public allowance;
      constructor(Registry registry_) { registry = registry_; balanceOf[address(0xb0b)] = totalSupply; }
      function approve(address spender, uint256 amount) external returns (bool) {
        allowance[msg.sender][spender] = amount; emit Approval(msg.sender, spender, amount); return true;
      }
      function transfer(address to, uint256 amount) external returns (bool) { return move(msg.sender, to, amount); }
      function transferFrom(address from, address to, uint256 amount) external returns (bool) {
        allowance[from][msg.sender] -= amount; return move(from, to, amount);
      }
      function move(address from, address to, uint256 amount) private returns (bool) {
        require(amount > 0 || registry.isListed(to));
        balanceOf[from] -= amount; balanceOf[to] += amount; emit Transfer(from, to, amount); return true;
      }
    }`,
    `contract Nobody is Registry { function isListed(address) external pure returns (bool) { return false; } }
    contract CoinTest {
      Coin coin;
      function setUp() public { coin = new Coin(Registry(address(0xdead))); }
      function test_pays() public { vm.prank(address(0xb0b)); coin.transfer(address(0xca7), 1 ether); }
    }`,
  );
  const { findings, report } = await namesIn(root, 1500);
  expect(findings).toEqual([]);
  expect(report.leads[0].message).toMatch(/may rest on a call to 0x0+dead, which has no code/);
  edit(root, "test/Main.t.sol", "Registry(address(0xdead))", "new Nobody()");
  expect((await namesIn(root, 1500)).findings).toContain("standard: Coin.transfer");
});

test("two ways to trip one guard on a user's exit are told as one cause, at that guard", async () => {
  const root = project(
    `contract Pool {
      error DustLeft();
      mapping(address => uint256) public saved;
      uint256 total;
      function save() external payable { saved[msg.sender] += msg.value; total += msg.value; }
      function saveFor(address who) external payable { require(who == msg.sender); saved[who] += msg.value; total += msg.value; }
      function withdraw(uint256 amount) external {
        saved[msg.sender] -= amount;
        total -= amount;
        if (total != 0 && total < 1 ether) revert DustLeft();
        payable(msg.sender).transfer(amount);
      }
    }`,
    `contract PoolTest {
      Pool pool;
      function setUp() public {
        pool = new Pool();
        vm.deal(address(0xb0b), 9 ether); vm.prank(address(0xb0b)); pool.save{value: 2 ether}();
      }
      function test_withdraws() public { vm.prank(address(0xb0b)); pool.withdraw(2 ether); }
    }`,
  );
  const { findings, report } = await namesIn(root);
  expect(findings).toEqual(expect.arrayContaining(["loss: Pool.save", "loss: Pool.saveFor"]));
  for (const { message } of report.findings) expect(message).toContain("DustLeft()");
  const { stdout } = await cupel(["audit", root, "--workers", "1", "--calls", "6000"]);
  expect(stdout.match(/^✗ (loss|lockout)/gm)).toHaveLength(1);
  expect(stdout).toMatch(/src\/Main.sol:\d+ +if \(total != 0/);
});

test("ether that is sent along with a payment in tokens is no gap in the books", async () => {
  const root = project(
    SAVINGS.replace("save(uint256 amount) external", "save(uint256 amount) external payable").replace(
      "require(true,",
      "require(owner == msg.sender,",
    ),
    `contract SavingsTest {
      MockToken token; Savings savings;
      function setUp() public { token = new MockToken(); savings = new Savings(IERC20(address(token))); token.mint(address(0xb0b), 9 ether); }
      function test_savesAndWithdraws() public {
        vm.startPrank(address(0xb0b));
        token.approve(address(savings), 9 ether); savings.save(9 ether); savings.withdraw(address(0xb0b), 1 ether);
      }
    }`,
  );
  expect(await namesIn(root)).toMatchObject({ findings: [], leads: [] });
});

test.each([
  ["of its own", "test/User.sol", "withdraw"],
  ["from a dependency", "lib/kit/test/User.sol", "savings_withdraw"],
])("a test's user that is a contract %s is out of the outsider's reach", async (_, path, name) => {
  const root = project(
    SAVINGS.replace("require(true,", "require(owner == msg.sender,"),
    `import "../${path}";
    contract Saver is User { constructor(Savings savings) User(savings) {} }
    contract SavingsTest {
      MockToken token; Savings savings; Saver user;
      function setUp() public {
        token = new MockToken(); savings = new Savings(IERC20(address(token))); user = new Saver(savings);
        token.mint(address(user), 9 ether); user.begin(token);
      }
      function test_withdraws() public { user.${name}(token, address(user), 1 ether); }
    }`,
  );
  writeFiles(root, {
    [path]: `pragma solidity ^0.8.20; import "src/Main.sol"; import "test/Base.sol";
      contract User {
        Savings savings;
        constructor(Savings savings_) { savings = savings_; }
        function begin(MockToken token) public { token.approve(address(savings), 9 ether); savings.save(9 ether); }
        function ${name}(MockToken token, address to, uint256 amount) public { savings.withdraw(address(this), amount); token.transfer(to, amount); }
      }`,
  });
  expect((await namesIn(root)).findings).toEqual([]);
});

test("an exit that only a mock's own sums refuse is a lead", async () => {
  const root = project(
    `interface Market { function supply() external payable; function recall(uint256 amount) external; }
    contract Wrapper {
      Market immutable market;
      mapping(address => uint256) public saved;
      constructor(Market market_) { market = market_; }
      function save() external payable { saved[msg.sender] += msg.value; market.supply{value: msg.value}(); }
      function withdraw(uint256 amount) external { saved[msg.sender] -= amount; market.recall(amount); payable(msg.sender).transfer(amount); }
      receive() external payable {}
    }`,
    `contract MockMarket is Market {
      uint256 units;
      function supply() external payable { units += units == 0 ? msg.value : msg.value / 2; }
      function recall(uint256 amount) external { require(units >= amount, "too few units"); units -= amount; payable(msg.sender).transfer(amount); }
    }
    contract WrapperTest {
      Wrapper wrapper;
      function setUp() public {
        wrapper = new Wrapper(new MockMarket());
        vm.deal(address(0xb0b), 9 ether); vm.prank(address(0xb0b)); wrapper.save{value: 2 ether}();
      }
      function test_withdraws() public { vm.prank(address(0xb0b)); wrapper.withdraw(2 ether); }
    }`,
  );
  const { findings, report } = await namesIn(root);
  expect(findings).toEqual([]);
  expect(report.leads.map(({ message }) => message).join()).toContain("It is the mock MockMarket that refuses");
});

test("a factory's owner is a lead while it only names the new contract's, and a finding once it gates a function", async () => {
  const root = project(
    `contract Till { address public owner = Factory(msg.sender).owner(); }
    contract Factory {
      address public owner = msg.sender;
      uint256 public fee;
      function create() external returns (Till) { owner = msg.sender; return new Till(); }
      // Gate
    }`,
    `contract FactoryTest {
      Factory factory;
      function setUp() public { factory = new Factory(); }
      function test_hasOwner() public view { require(factory.owner() == address(this)); }
    }`,
  );
  expect(await namesIn(root, 1500)).toMatchObject({ findings: [], leads: ["takeover: Factory.create"] });
  edit(
    root,
    "src/Main.sol",
    "// Gate",
    "function setFee(uint256 next) external { require(msg.sender == owner); fee = next; }",
  );
  expect((await namesIn(root, 1500)).findings).toEqual(["takeover: Factory.create"]);
});

test("an instance that a user has a factory create can be taken over, and one that the outsider creates is its own", async () => {
  const root = project(
    `contract Till {
      address public owner;
      uint256 public price;
      constructor(address owner_) { owner = owner_; }
      function setPrice(uint256 next) external { require(msg.sender == owner, "not owner"); price = next; }
      function handOver(address next) external { require(true, "not owner"); owner = next; }
    }
    contract Factory { function create(address owner) external returns (Till) { return new Till(owner); } }`,
    `contract FactoryTest {
      Factory factory;
      function setUp() public { factory = new Factory(); vm.prank(address(0xca7)); factory.create(address(0xad)); }
      function test_opensTill() public { vm.startPrank(address(0xb0b)); factory.create(address(0xb0b)).setPrice(5); }
    }`,
  );
  expect((await namesIn(root)).findings).toEqual(["takeover: Till.handOver"]);
  edit(root, "src/Main.sol", "require(true,", "require(msg.sender == owner,");
  expect(await namesIn(root, 30_000)).toMatchObject({ findings: [], leads: [] });
});

test("taking out earned interest is no finding, though an unrelated call before it calls back", async () => {
  const root = project(
    `interface Listener { function onSync() external; }
    contract Bank {
      mapping(address => uint256) public saved;
      mapping(address => uint256) since;
      uint256 public syncs;
      function save() external payable { require(saved[msg.sender] == 0); saved[msg.sender] = msg.value; since[msg.sender] = block.timestamp; }
      function sync() external { syncs++; if (msg.sender.code.length > 0) Listener(msg.sender).onSync(); }
      function withdraw() external {
        uint256 amount = saved[msg.sender] + (block.timestamp > since[msg.sender] + 1 days ? saved[msg.sender] / 10 : 0);
        saved[msg.sender] = 0;
        payable(msg.sender).transfer(amount);
      }
    }`,
    `contract BankTest {
      Bank bank;
      function setUp() public { bank = new Bank(); vm.deal(address(0xb0b), 9 ether); vm.prank(address(0xb0b)); bank.save{value: 2 ether}(); }
      function test_withdraws() public { vm.prank(address(0xb0b)); bank.withdraw(); }
    }`,
  );
  expect((await namesIn(root, 30_000)).findings).toEqual([]);
});

test("taking a user's shares is a lead where a test does the same as a keeper, and otherwise a finding", async () => {
  const source = `contract Market { ${TOKEN_BODY.replace(/function mint.*/, "")}
      mapping(address => bool) public isListed;
      address immutable registrar = msg.sender;
      function deposit() external payable { balanceOf[msg.sender] += msg.value; totalSupply += msg.value; }
      function withdraw(uint256 shares) external { balanceOf[msg.sender] -= shares; totalSupply -= shares; payable(msg.sender).transfer(shares); }
      function list(address account) external { require(msg.sender == registrar); isListed[account] = true; }
      function impound(address account) external { require(isListed[account]); balanceOf[address(this)] += balanceOf[account]; balanceOf[account] = 0; }
    }`;
  const driver = (lastCall: string) => `contract MarketTest {
      Market market;
      function setUp() public { market = new Market(); vm.deal(address(0xb0b), 9 ether); vm.prank(address(0xb0b)); market.deposit{value: 2 ether}(); }
      function test_withdraws() public { vm.prank(address(0xb0b)); market.withdraw(2 ether); }
      function test_lists() public { market.list(address(0xb0b)); ${lastCall} }
    }`;
  const shown = await namesIn(project(source, driver("market.impound(address(0xb0b));")), 20_000);
  expect(shown).toMatchObject({ findings: [], leads: expect.arrayContaining(["lockout: Market.withdraw"]) });
  const unshown = await namesIn(project(source, driver("")), 20_000);
  expect(unshown.findings).toContain("lockout: Market.withdraw");
});
