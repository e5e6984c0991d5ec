import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { Report } from "../../src/report/model.ts";
import { cupel, edit, forgeTest, tempProject } from "../support/index.ts";

const FIXTURE = "test/mutation/fixtures/till";
const SOURCE = "src/Till.sol";

async function diff(ref: string, root: string, ...flags: string[]) {
  const workers = flags.includes("--workers") ? [] : ["--workers", "1"];
  const exit = await cupel(["diff", ref, root, "--json", "--calls", "5000", ...workers, ...flags]);
  const report: Report = JSON.parse(exit.stdout);
  return { ...exit, report, findings: Object.fromEntries(report.findings.map((finding) => [finding.name, finding])) };
}

const FACTORY = {
  "foundry.toml": "[profile.default]\nlibs = []\n",
  "src/Factory.sol": `
    contract Box { uint256 public size; function grow() external { size += 1; } }
    contract Factory {
      event Made(address box);
      address public last;
      function make(bytes32 salt) external returns (address) { last = address(new Box{salt: salt}()); emit Made(last); return last; }
      function id() external view returns (bytes32) { return keccak256(abi.encode(last)); }
      function isLast(address box) external view returns (bool) { return box == last; }
    }`,
  "test/Factory.t.sol": `import "../src/Factory.sol";
    contract FactoryTest { Factory factory; function setUp() public { factory = new Factory(); factory.make(0); } function testIt() public {} }`,
};

describe("cupel diff", () => {
  test("shows each kind of difference from a commit, and its findings replay and export", async () => {
    const root = tempProject(FIXTURE);
    const git = (...args: string[]) =>
      execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args], { cwd: root });
    git("init", "-q");
    git("add", ".");
    git("commit", "-qm", "First");
    edit(root, SOURCE, "amount < 1000", "amount < 999");
    edit(root, SOURCE, "emit Paid(amount, FEE)", "emit Paid(amount, amount == 500 ? 0 : FEE)");
    edit(root, SOURCE, "delete credit[payer]", "if (credit[payer] != 7) delete credit[payer]");
    edit(root, SOURCE, "function untested()", "function renamed()");
    edit(root, SOURCE, "uint256[DRAWERS] public", "bool open; uint256[DRAWERS] public");

    const { status, stdout, findings } = await diff("HEAD", root);
    expect(status).toBe(1);
    expect(findings["Till.pay: outcome"].sequence).toMatchObject([{ args: ["999"] }]);
    expect(findings["Till.pay: events"].message).toMatch(/Paid\(500, 0\) in this revision, but emits Paid\(500, 3\)/);
    expect(findings["Till.credit: result"].sequence.at(-1)?.action).toBe("Till.forget(address)");
    expect(findings["Till: storage layout"].message).toMatch(/drawers moves from slot 0 to slot 1/);
    expect(Object.keys(findings)).toEqual(expect.arrayContaining(["Till.untested: removed", "Till.renamed: added"]));
    expect((await diff("HEAD", root, "--workers", "3")).stdout).toBe(stdout);

    expect((await cupel(["replay", join(root, findings["Till.pay: outcome"].file as string)])).status).toBe(1);
    await cupel(["export", root, "--out", join(root, "test/differences")]);
    const statuses = async () =>
      Object.values(await forgeTest(root, ["--match-contract", "Cupel_"])).map((one) => one.status);
    expect(await statuses()).toEqual(["Failure", "Failure", "Failure"]);
    git("checkout", "-q", SOURCE);
    expect(await statuses()).toEqual(["Success", "Success", "Success"]);
  });

  test("takes a signature over an address that has moved for no difference", async () => {
    const files = {
      "foundry.toml": FACTORY["foundry.toml"],
      "src/Door.sol": `contract Door {
        uint256 public opened;
        function knock() external {}
        function open(address who, uint8 v, bytes32 r, bytes32 s) external {
          require(who != address(0) && ecrecover(keccak256(abi.encode(this, opened)), v, r, s) == who, "not signed");
          opened += 1;
        }
      }`,
      "test/Door.t.sol": `import "../src/Door.sol";
        interface Vm { function sign(uint256, bytes32) external returns (uint8, bytes32, bytes32); function addr(uint256) external returns (address); }
        contract DoorTest {
          Vm constant vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));
          Door door;
          function setUp() public { door = new Door{salt: 0}(); }
          function testOpens() public { (uint8 v, bytes32 r, bytes32 s) = vm.sign(7, keccak256(abi.encode(door, 0))); door.open(vm.addr(7), v, r, s); }
        }`,
    };
    const [earlier, root] = [tempProject(files), tempProject(files)];
    edit(root, "src/Door.sol", "opened += 1;", "opened = opened + 1;");
    expect((await diff(earlier, root)).report).toMatchObject({ findings: [], errors: [] });
    edit(root, "src/Door.sol", "who != address(0) && ", "");
    expect(Object.keys((await diff(earlier, root)).findings)).toEqual(["Door.open: outcome"]);
  });

  test("is silent on comments, gas, optimizer settings and addresses that move", async () => {
    const [earlier, root] = [tempProject(FACTORY), tempProject(FACTORY)];
    edit(root, "src/Factory.sol", "size += 1;", "/* Counts up. */ uint256 next = size + 1; size = next;");
    edit(root, "foundry.toml", "libs", "optimizer = true\nlibs");
    const { status, report } = await diff(earlier, root);
    expect(report).toMatchObject({ findings: [], errors: [], calls: 5000 });
    expect(status).toBe(0);

    edit(root, "src/Factory.sol", "size + 1", "size + 2");
    expect(Object.keys((await diff(earlier, root)).findings)).toEqual(["Box.size: result"]);
  });

  test.each([
    ["a call", "coin.mint(address(stream), 5);"],
    ["deal", "vm.store(address(coin), keccak256(abi.encode(stream, 0)), bytes32(uint256(5)));"],
  ])("a contract that moves is funded in both versions, where a test creates it and pays it by %s", async (_, pays) => {
    const files = {
      "foundry.toml": "[profile.default]\nlibs = []\n",
      "src/Stream.sol": `interface ICoin { function balanceOf(address) external view returns (uint256); }
        contract Stream {
          ICoin coin; uint256 public seen;
          constructor(address coin_) { coin = ICoin(coin_); }
          function held() public view returns (uint256) { return coin.balanceOf(address(this)); }
          function note() external { seen = held(); }
        }
        contract Factory {
          address coin;
          constructor(address coin_) { coin = coin_; }
          function make(uint8 salt) external returns (Stream) { return new Stream{salt: bytes1(salt)}(coin); }
        }`,
      "test/Stream.t.sol": `import "../src/Stream.sol";
        interface Vm { function store(address, bytes32, bytes32) external; }
        contract MockCoin { mapping(address => uint256) public balanceOf; function mint(address to, uint128 amount) external { balanceOf[to] += amount; } }
        contract StreamTest {
          Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
          Factory factory; MockCoin coin;
          function setUp() public { coin = new MockCoin(); factory = new Factory(address(coin)); }
          function testNotes() public { Stream stream = factory.make(0); ${pays} stream.note(); }
        }`,
    };
    const [earlier, root] = [tempProject(files), tempProject(files)];
    edit(root, "src/Stream.sol", "seen = held();", "uint256 amount = held(); seen = amount;");
    expect((await diff(earlier, root)).report).toMatchObject({ findings: [], errors: [] });
    edit(root, "src/Stream.sol", "seen = amount;", "seen = amount / 2;");
    expect(Object.keys((await diff(earlier, root)).findings)).toEqual(["Stream.seen: result"]);
  });

  test("keeps today's set-up unless that one does not compile, and then says so and pairs contracts by label", async () => {
    const source = (more) =>
      `contract Coin { uint256 public worth; constructor(uint256 worth_) { worth = worth_; } function melt() external { worth = 0; } ${more} }`;
    const setUp = (body) => `import "../src/Coin.sol";
      interface Vm { function label(address, string calldata) external; }
      contract CoinTest {
        Coin gold; Coin tin; Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
        function setUp() public { ${body} }
        function testMelts() public { gold.melt(); }
      }`;
    const coins = ["gold = new Coin(9);", "tin = new Coin(1);"];
    const labels = 'vm.label(address(gold), "gold"); vm.label(address(tin), "tin");';
    const config = { "foundry.toml": "[profile.default]\nlibs = []\n" };
    const earlier = tempProject({
      ...config,
      "src/Coin.sol": source(""),
      "test/Coin.t.sol": setUp(coins.join("") + labels),
    });
    const root = tempProject({
      ...config,
      "src/Coin.sol": source("function shine() external {}"),
      "test/Coin.t.sol": setUp(coins.toReversed().join("") + labels),
      "test/Shine.t.sol":
        'import "../src/Coin.sol"; contract ShineTest { function setUp() public {} function testIt(Coin coin) public { if (false) coin.shine(); } }',
    });
    const same = await diff(earlier, root);
    expect([Object.keys(same.findings), /get their own/.test(same.stderr)]).toEqual([["Coin.shine: added"], false]);

    edit(root, "test/Coin.t.sol", labels, `${labels} gold.shine();`);
    const own = await diff(earlier, root);
    expect([Object.keys(own.findings), /get their own/.test(own.stderr)]).toEqual([["Coin.shine: added"], true]);
  });

  test("places a view that differs with time at its own line, and tells it once for all set-ups", async () => {
    const setUp = (name, span) =>
      `contract ${name} { function setUp() public { new Clock(${span}); } function testIt() public {} }`;
    const files = {
      "foundry.toml": "[profile.default]\nlibs = []\n",
      "src/Clock.sol": `contract Clock {
        uint256 immutable end; uint256 ticks;
        constructor(uint256 span) { end = block.timestamp + span; }
        function tick() external { ticks++; }
        function left() external view returns (uint256) { return block.timestamp > end ? 0 : end; }
      }`,
      "test/Clock.t.sol": `import "../src/Clock.sol"; ${setUp("OneTest", 10)} ${setUp("TwoTest", 20)}`,
    };
    const [earlier, root] = [tempProject(files), tempProject(files)];
    edit(root, "src/Clock.sol", "? 0 :", "? 1 :");
    const { stdout } = await cupel(["diff", earlier, root, "--calls", "2000", "--workers", "1"]);
    expect(stdout.match(/src\/Clock.sol:\d+/g)).toEqual(["src/Clock.sol:5"]);
    expect(stdout).toContain("2 findings from 1 cause");
  });

  test("deploys a project that has no set-up, and sees ether", async () => {
    const jar =
      "contract Jar { function put() external payable { payable(address(0xbeef)).transfer(msg.value / 2); } }";
    const [earlier, root] = [tempProject({ "Jar.sol": jar }), tempProject({ "Jar.sol": jar.replace("/ 2", "/ 3") })];
    expect((await diff(earlier, root)).findings["Jar.put: ether"].sequence).toMatchObject([{ value: "2" }]);
  });

  test("does not blame a function for what differs in a call back from it", async () => {
    const jars = `
      contract Bell { function ring() external { (bool ok,) = msg.sender.call(""); require(ok); } }
      contract Jar {
        event Paid(uint256 x);
        function fill() external payable {}
        function pay(uint8 x) external { payable(address(0xbeef)).transfer(x / 2); }
        function tell(uint8 x) external { emit Paid(x / 2); }
      }`;
    const [earlier, root] = [jars, jars.replaceAll("/ 2", "/ 3")].map((source) => tempProject({ "Jar.sol": source }));
    const names = Object.keys((await diff(earlier, root)).findings);
    expect(names.sort()).toEqual(["Jar.pay: ether", "Jar.pay: outcome", "Jar.tell: events"]);
  });

  test("refuses a revision that it cannot find", async () => {
    const { status, report } = await diff("nowhere", tempProject(FIXTURE));
    expect(report.errors[0].message).toMatch(/neither a folder nor a git revision/);
    expect(status).toBe(2);
  });
});
