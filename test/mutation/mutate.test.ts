import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import type { MutationReport } from "../../src/mutation/results.ts";
import { cupel, edit, forgeTest, startCupel, tempProject, writeFiles } from "../support/index.ts";

const FIXTURE = "test/mutation/fixtures/till";
const SOURCE = "src/Till.sol";
const BUDGET = ["--calls", "20000"];

async function mutate(root: string, ...flags: string[]) {
  const workers = flags.includes("--workers") ? [] : ["--workers", "1"];
  const exit = await cupel(["mutate", root, "--json", ...workers, ...flags]);
  return { ...exit, report: JSON.parse(exit.stdout) as MutationReport };
}

function edited(source: Buffer, { start, end, replacement }) {
  return Buffer.concat([source.subarray(0, start), Buffer.from(replacement), source.subarray(end)]);
}

describe("cupel mutate, on unit tests", () => {
  const root = tempProject(FIXTURE);
  let first: Awaited<ReturnType<typeof mutate>>;
  let source: Buffer;
  const find = (original: string, replacement: string) =>
    first.report.mutants.find((one) => one.original.startsWith(original) && one.replacement === replacement);

  beforeAll(async () => {
    // Offsets are into the file as it is saved.
    source = Buffer.from(`\uFEFF${readFileSync(join(root, SOURCE), "utf8").replaceAll("\n", "\r\n")}`);
    writeFileSync(join(root, SOURCE), source);
    first = await mutate(root, ...BUDGET, "--out", join(root, "test/survivors"));
  });

  test("gives each kind of verdict, and leaves the source alone", () => {
    const { status, report } = first;
    expect(report).toMatchObject({ errors: [], warnings: [], skipped: [] });
    expect(status).toBe(0);
    expect(find("amount - FEE", "amount + FEE")).toMatchObject({ status: "killed", killedBy: "TillTest.testPay()" });
    expect(find("count++;", "")?.status).toBe("killed");
    expect(find("a > b", "a >= b")?.status).toBe("indistinct");
    expect(find("true", "false")?.status).toBe("unreached");
    const boundary = find("amount < 1000", "amount <= 1000");
    expect(boundary?.sequence).toMatchObject([{ action: "Till.pay(uint256)", args: ["1000"] }]);
    expect(boundary?.difference).toMatch(/too much.* in the original, but succeeds in the mutant/);
    expect(find("emit Paid", "")?.difference).toMatch(/emits Paid.* but not in the mutant/);
    expect(find("amount - FEE", "amount + FEE")?.function).toBe("Till.pay");
    const { killed, survived, unreached } = report;
    expect(report.score).toBeCloseTo((100 * killed) / (killed + survived + unreached), 0);
    expect(readFileSync(join(root, SOURCE))).toEqual(source);
  });

  test("needs a further build only for the length of an array", () => {
    expect(first.report.builds).toBe(2);
    const constants = first.report.mutants.filter((one) => /FEE|SHIFT|DRAWERS/.test(one.function));
    expect(constants.map(({ status }) => status)).toEqual(["killed", "killed", "survived"]);
  });

  test("names the one check that kills nothing", () => {
    const idle = first.report.checks.filter(({ kills }) => kills.length === 0);
    expect(idle.map(({ name }) => name)).toEqual(["TillTest.testChecksNothing()"]);
  });

  test("forge agrees with every verdict, and each new test passes today and kills its survivor", async () => {
    const copies = tempProject({ "foundry.toml": readFileSync(join(root, "foundry.toml"), "utf8") });
    const { mutants } = first.report;
    const copy = (name: string, text: Buffer, tests: string[]) => {
      mkdirSync(join(copies, "test", name, "src"), { recursive: true });
      writeFileSync(join(copies, "test", name, SOURCE), text.subarray(3));
      for (const path of ["test/Till.t.sol", ...tests]) {
        const renamed = readFileSync(join(root, path), "utf8").replace(/\b(TillTest|Cupel_\w+)\b/g, `${name}_$1`);
        writeFiles(copies, { [join("test", name, path)]: renamed });
      }
    };
    const written = mutants.flatMap((mutant) => mutant.test ?? []);
    expect(written).toHaveLength(first.report.survived);
    copy("original", source, written);
    for (const [index, mutant] of mutants.entries())
      copy(`m${index}`, edited(source, mutant), mutant.test ? [mutant.test] : []);
    const results = Object.entries(await forgeTest(copies));
    const statusesOf = (prefix: string) =>
      results.flatMap(([name, { status }]) => (name.startsWith(prefix) ? status : []));

    expect(statusesOf("original_Cupel")).toEqual(written.map(() => "Success"));
    const seen = mutants.map((mutant, index) => ({
      ...mutant,
      isKilled: statusesOf(`m${index}_TillTest`).includes("Failure"),
      byNewTest: statusesOf(`m${index}_Cupel`),
    }));
    expect(seen).toEqual(
      mutants.map((one) => ({ ...one, isKilled: one.status === "killed", byNewTest: one.test ? ["Failure"] : [] })),
    );
  });
});

describe("cupel mutate", () => {
  test("repeats on any number of workers, holds --min-score, and goes on after an interruption", async () => {
    const root = tempProject(FIXTURE);
    const flags = [...BUDGET, "--min-score", "99"];
    const alone = await mutate(root, ...flags);
    expect(alone).toMatchObject({ status: 1, report: { status: "failed" } });
    expect((await mutate(root, ...flags, "--workers", "3")).stdout).toBe(alone.stdout);

    const running = startCupel(["mutate", root, "--json", "--workers", "1", "--time", "150"]);
    await running.said(/Comparing the survivors|Searching/);
    running.child.kill("SIGINT");
    const partial: MutationReport = JSON.parse((await running.exited).stdout);
    expect(partial).toMatchObject({ interrupted: true, score: null, killed: alone.report.killed });
    const resumed = await mutate(root, ...flags);
    expect(resumed.stderr).toMatch(/Going on from/);
    expect(resumed.stdout).toBe(alone.stdout);
  });

  test("keeps to the lines that have changed, and gives no score without a search", async () => {
    const root = tempProject(FIXTURE);
    const git = (...args: string[]) =>
      execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args], { cwd: root });
    git("init", "-q");
    git("add", ".");
    git("commit", "-qm", "First");
    edit(root, SOURCE, "amount < 1000", "amount < 2000");
    const { report, status } = await mutate(root, "--since", "HEAD", "--calls", "0");
    expect(new Set(report.mutants.map(({ line }) => line))).toEqual(new Set([25]));
    expect(report).toMatchObject({ score: null, calls: 0, indistinct: 0, killed: 1 });
    expect(status).toBe(0);
    expect((await mutate(root, "--since", "nowhere")).report.errors[0].message).toMatch(/no such revision/);
  });

  test("refuses a suite that fails before it is mutated", async () => {
    const root = tempProject(FIXTURE);
    edit(root, "test/Till.t.sol", "== 7", "== 8");
    const { status, report } = await mutate(root);
    expect(report.errors[0].message).toMatch(/fails before it is mutated\.\n {2}TillTest\.testPay/);
    expect(status).toBe(2);
  });

  test("sees a mutant in what a created contract tells, and passes over a testFail function with a warning", async () => {
    const root = tempProject({
      "foundry.toml": "[profile.default]\nlibs = []\n",
      "src/Maker.sol": `
        contract Pair { uint256 public immutable low; uint256 public immutable high; constructor(uint256 a, uint256 b) { (low, high) = (a, b); } }
        contract Maker { function make(uint256 a, uint256 b) external { new Pair(a, b); } }`,
      "test/Maker.t.sol": `import "../src/Maker.sol";
        contract MakerTest {
          Maker maker;
          function setUp() public { maker = new Maker(); }
          function testMakes() public { maker.make(1, 2); }
          function testFailOld() public pure { revert(); }
        }`,
    });
    const { report } = await mutate(root, "--calls", "4000");
    expect(report.warnings[0].message).toMatch(/testFailOld\(\) judges nothing/);
    const swapped = report.mutants.find(({ operator }) => operator === "arguments");
    expect(swapped).toMatchObject({
      status: "survived",
      difference: expect.stringMatching(/^Pair\S*\.(low|high)\(\) returns/),
    });
  });

  test("goes on, with a warning, when a test fails only on rare inputs", async () => {
    const root = tempProject(FIXTURE);
    // Each of these fails on about one seed in ten.
    const tests = Array.from(
      { length: 30 },
      (_, salt) =>
        `function testRare${salt}(uint256 x) public pure { require(uint256(keccak256(abi.encode(x, ${salt}))) % 2000 != 0); }`,
    );
    writeFiles(root, { "test/Rare.t.sol": `contract RareTest { ${tests.join("\n")} }` });
    expect((await cupel(["test", root])).status).toBe(1);
    const { status, report } = await mutate(root, "--calls", "0");
    expect(report.warnings[0].message).toMatch(/^RareTest\.testRare\d+\(uint256\) fails on rare inputs/);
    expect([status, report.killed > 0]).toEqual([0, true]);

    edit(root, "test/Rare.t.sol", "% 2000", "% 30");
    const sure = await mutate(root, "--calls", "0");
    expect([sure.status, sure.report.warnings[0].message]).toEqual([
      0,
      expect.stringMatching(/testRare0.*judges nothing/),
    ]);

    edit(root, "test/Rare.t.sol", "% 30", "% 2");
    expect((await mutate(root, "--calls", "0")).report.errors[0].message).toMatch(/fails before it is mutated/);
  });

  test("tells a mutant from the original by a small earlier amount, a repaid loan or a bare implementation", async () => {
    const root = tempProject({
      "foundry.toml": "[profile.default]\nlibs = []\n",
      "src/Desk.sol": `
        interface IToken { function transfer(address, uint256) external; function balanceOf(address) external view returns (uint256); }
        interface IBorrower { function onLoan() external; }
        contract Desk {
          IToken token;
          mapping(address => uint256) debt;
          function initialize(IToken token_) external { require(address(token) == address(0)); token = token_; }
          function ping() external view { require(address(token) != address(0), "not ready"); }
          function owe(uint256 amount) external { debt[msg.sender] = amount; }
          function chase(address debtor) external view { require(debt[debtor] > 0, "no debt"); }
          function lend(uint256 amount) external {
            uint256 held = token.balanceOf(address(this));
            token.transfer(msg.sender, amount);
            IBorrower(msg.sender).onLoan();
            require(token.balanceOf(address(this)) >= held + amount / 100, "not repaid");
          }
        }`,
      "test/Desk.t.sol": `import "../src/Desk.sol";
        contract Token {
          mapping(address => uint256) public balanceOf;
          constructor() { balanceOf[msg.sender] = 1e24; }
          function transfer(address to, uint256 amount) external { balanceOf[msg.sender] -= amount; balanceOf[to] += amount; }
        }
        contract Proxy {
          address immutable logic = address(new Desk());
          fallback(bytes calldata data) external returns (bytes memory) {
            (bool ok, bytes memory output) = logic.delegatecall(data);
            if (!ok) assembly { revert(add(output, 32), mload(output)) }
            return output;
          }
        }
        contract DeskTest {
          Desk desk; Token token;
          function setUp() public { token = new Token(); desk = Desk(address(new Proxy())); desk.initialize(IToken(address(token))); token.transfer(address(desk), 1e23); new Token(); }
          function onLoan() external { token.transfer(address(desk), 2e18); }
          function testAll() public { desk.ping(); desk.owe(5e18); desk.chase(address(this)); desk.lend(1e18); }
        }`,
    });
    const { mutants } = (await mutate(root)).report;
    const statusOf = (name: string, original: string, replacement: string) =>
      mutants.find(
        (one) => one.function === name && one.original.startsWith(original) && one.replacement === replacement,
      );
    for (const mutant of [
      statusOf("Desk.ping", "require(", ""),
      statusOf("Desk.chase", "0", "1"),
      statusOf("Desk.lend", "held +", "held - amount / 100"),
    ])
      expect(mutant).toMatchObject({ status: "survived", difference: expect.any(String) });
  });

  test("tells a mutant from the original after a call that no test makes first, and in a call back with arguments", async () => {
    const root = tempProject({
      "foundry.toml": "[profile.default]\nlibs = []\n",
      "src/Book.sol": `
        interface IPayee { function onPaid() external; }
        contract Book {
          struct Loan { bytes32 desk; uint256 debt; bool isCalled; }
          mapping(bytes32 => address) keeper;
          mapping(bytes32 => uint256) public lent;
          mapping(bytes32 => Loan) public loans;
          bool busy;
          modifier positive(uint256 amount) { require(amount > 0); _; }
          modifier locked() { require(!busy, "busy"); busy = true; _; busy = false; }
          function open(bytes32 desk) external { require(keeper[desk] == address(0)); keeper[desk] = msg.sender; }
          function borrow(bytes32 id, bytes32 desk, uint256 debt) external {
            require(keeper[desk] != address(0) && id == keccak256(abi.encode(desk, debt)));
            loans[id] = Loan(desk, debt, false);
          }
          function callIn(bytes32 id) external { require(keeper[loans[id].desk] == msg.sender); loans[id].isCalled = true; }
          function move(bytes32 id, bytes32 desk) external {
            require(keeper[desk] != address(0) && loans[id].debt > 0);
            loans[id].isCalled = false;
            lent[desk] += loans[id].debt;
          }
          function pay(uint256 amount) external positive(amount) locked { IPayee(msg.sender).onPaid(); }
        }`,
      "test/Book.t.sol": `import "../src/Book.sol";
        contract BookTest {
          Book book; bytes32 constant A = keccak256("a"); bytes32 constant ID = keccak256(abi.encode(A, 5e18));
          function setUp() public { book = new Book(); }
          function onPaid() external {}
          function testMove() public { book.open(A); book.borrow(ID, A, 5e18); book.move(ID, A); }
          function testCallIn() public { book.open(A); book.borrow(ID, A, 5e18); book.callIn(ID); }
          function testPay() public { book.pay(1); }
        }`,
    });
    const { mutants } = (await mutate(root)).report;
    for (const [original, replacement] of [
      ["loans[id].isCalled = false;", ""],
      ["lent[desk] += loans[id].debt", "lent[desk] = loans[id].debt"],
      ["locked", ""],
    ]) {
      const mutant = mutants.find((one) => one.original === original && one.replacement === replacement);
      expect(mutant, original).toMatchObject({ status: "survived", difference: expect.any(String) });
    }
  });

  test("writes a test for a survivor whose calls use a helper of another test with the same set-up", async () => {
    const base =
      'import "../src/Gate.sol"; abstract contract Base { Gate gate; function setUp() public { gate = new Gate(); } }';
    const root = tempProject({
      "foundry.toml": "[profile.default]\nlibs = []\n",
      "src/Gate.sol": `interface IKey { function code() external view returns (uint256); }
        contract Gate { uint256 public level; function open(IKey key) external { if (key.code() > 700) level = 1; } }`,
      "test/Base.sol": base,
      "test/A.t.sol": `import "./Base.sol"; 
        contract ATest is Base {
          function code() external pure returns (uint256) { return 0; }
          function testShut() public { gate.open(IKey(address(this))); require(gate.level() == 0); }
        }`,
      "test/B.t.sol": `import "./Base.sol";
        contract MockKey { uint256 public code; function set(uint256 value) external { code = value; } }
        contract BTest is Base {
          function testOpens() public { MockKey key = new MockKey(); key.set(900); gate.open(IKey(address(key))); require(gate.level() == 1); }
        }`,
    });
    const { report } = await mutate(root, ...BUDGET, "--out", join(root, "test/survivors"));
    expect(report.errors).toEqual([]);
    const survivor = report.mutants.find(({ replacement }) => replacement === "key.code() >= 700");
    expect(survivor?.setUp).toBe("ATest");
    expect(survivor?.sequence?.map(({ action }) => action)).toContain("MockKey.set(uint256)");
    const results = Object.values(await forgeTest(root, ["--match-path", survivor?.test as string]));
    expect(results.map(({ status }) => status)).toEqual(["Success"]);
  });

  test("credits a gate whose refusal takes no branch of its own", async () => {
    const names = [..."abcdefgh"];
    const root = tempProject({
      "Safe.sol": `contract Safe {
        address owner = msg.sender; uint256 public count;
        modifier onlyOwner() { require(msg.sender == owner, "no"); _; }
        function add(uint8 by) internal onlyOwner { count += by; }
        ${names.map((name) => `function ${name}() external { add(1); }`).join(" ")}
      }`,
      "safe.cupel.ts": `import { spec } from "cupel";
        export default spec({ name: "safe" }, (s) => {
          const safe = s.deploy("Safe");
          s.actor("stranger");
          for (const name of ${JSON.stringify(names)}) s.handler(name).only(s.deployer, "Error(no)").call(() => safe[name]());
        });`,
    });
    const { checks } = (await mutate(root, "--calls", "4000")).report;
    const gates = checks.filter(({ name }) => name.endsWith(".gate"));
    expect(gates.map(({ kills }) => kills.length > 0)).toEqual(names.map(() => true));
  });

  test("lets a harness judge, and its regression cases without a search", async () => {
    const root = tempProject({
      "Meter.sol":
        "contract Meter { uint256 public level; function raise(uint256 by) external { if (level + by <= 100) level += by; } }",
      "Check.sol": `import "./Meter.sol"; contract Check is Meter { function echidna_capped() external view returns (bool) { return level <= 100; } }`,
    });
    const killed = ({ mutants }: MutationReport) =>
      mutants.flatMap((one) => (one.killedBy ? `${one.replacement} ${one.killedBy}` : []));
    expect(killed((await mutate(root, ...BUDGET)).report)).toEqual(
      expect.arrayContaining(["true Check.echidna_capped", "101 Check.echidna_capped"]),
    );

    edit(root, "Meter.sol", "<= 100", "<= 101");
    await cupel(["fuzz", root, "--pin", "--fail-fast", "--workers", "1"]);
    edit(root, "Meter.sol", "<= 101", "<= 100");
    expect(killed((await mutate(root, "--calls", "0")).report)).toContain("101 REG-100");
  });
});
