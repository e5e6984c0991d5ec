import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import type { MutationReport } from "../../src/mutation/results.ts";
import { cupel, forgeTest, tempProject, writeFiles } from "../support/index.ts";

const CONFIG = "[profile.default]\nlibs = []\n[lint]\nlint_on_build = false\n";
const SOURCE = `
  interface IFeed { function price() external view returns (uint256); }
  interface ICoin { function pay(address to) external returns (bool); }
  contract Stall { constructor(address keeper) { require(keeper != address(0), "no keeper"); } }
  contract Fair {
    struct Load { uint128 room; uint128 used; }
    function share(Load calldata load) external pure returns (uint256) { return load.room > 777777 ? load.used : 0; }
    IFeed immutable feed;
    ICoin immutable coin;
    address immutable owner;
    uint256 immutable fee;
    uint64 visits;
    uint256 status = 1;
    bool isClosed;
    event Charged();
    constructor(IFeed feed_, ICoin coin_, address owner_, uint256 fee_) { feed = feed_; coin = coin_; owner = owner_; fee = fee_; }
    function visit() external { require(visits < 5000, "full"); ++visits; }
    function isDear() external view returns (bool) { return feed.price() * 3 > 2100; }
    function reward() external { require(coin.pay(owner), "unpaid"); }
    function tip() external payable { (bool ok,) = owner.call{value: msg.value}(hex""); require(ok, "refused"); }
    function charge() external { if (fee > 0) emit Charged(); }
    function wins() external view returns (bool) { return uint256(keccak256(abi.encode(block.prevrandao))) % 100 <= 70; }
    function open() external { new Stall(address(this)); }
    function rate(uint256 reward) external pure { require(reward / 31536000 < type(uint256).max / 1e40, "too much"); }
    function low(uint256 a) external view returns (uint256) { if (uint256(keccak256(abi.encode(a))) != 0) return a; return a + visits; }
    bool isBusy;
    modifier alone() { require(!isBusy, "busy"); isBusy = true; _; isBusy = false; }
    function guarded() external alone { coin.pay(owner); }
    function locked() external { require(status != 2, "entered"); }
    function close() external { if (isClosed) { emit Charged(); emit Charged(); } }
  }`;
const TEST = `import "../src/Fair.sol";
  contract MockFeed { function price() external pure returns (uint256) { return 1000; } }
  contract MockCoin { function pay(address) external pure returns (bool) { return true; } }
  contract FairTest {
    Fair fair;
    function setUp() public { fair = new Fair(IFeed(address(new MockFeed())), ICoin(address(new MockCoin())), address(0xa11ce), 7); }
    function testAll() public { fair.visit(); fair.isDear(); fair.reward(); fair.tip{value: 1}(); fair.charge(); fair.wins(); fair.open(); fair.guarded(); fair.rate(1e18); fair.low(3); fair.share(Fair.Load(10 ** 9, 5)); fair.locked(); fair.close(); }
  }`;

describe("cupel mutate, where calls alone show no difference", () => {
  const root = tempProject({ "foundry.toml": CONFIG, "src/Fair.sol": SOURCE, "test/Fair.t.sol": TEST });
  let report: MutationReport;
  const find = (original: string, replacement: string) =>
    report.mutants.find((one) => one.original.startsWith(original) && one.replacement === replacement);

  beforeAll(async () => {
    const flags = ["--json", "--workers", "1", "--calls", "40000", "--out", join(root, "test/survivors")];
    report = JSON.parse((await cupel(["mutate", root, ...flags])).stdout);
  });

  test.each([
    ["visits < 5000", "visits <= 5000", "Fair.visits is 5000"],
    ["feed.price() * 3 > 2100", "feed.price() * 3 >= 2100", "MockFeed.price() returns 700"],
    ["++visits", "", "Fair.visits is 5000"],
    ["alone", "", "Fair.isBusy is true"],
    ["require(ok", "", "0xa11ce refuses ether"],
    ["fee > 0", "fee >= 0", "Fair was deployed with fee = 0"],
  ])("takes one thing as given: %s", (original, replacement, premise) => {
    const mutant = find(original, replacement);
    expect(mutant).toMatchObject({ status: "survived", premise });
    expect(mutant?.difference).toContain(`If at the last call ${premise}, then `);
  });

  test("tries other random numbers, but takes no lock that no call takes, and counts a branch that never runs against the score", () => {
    const draw = report.mutants.find(({ replacement }) => replacement.endsWith("% 100 < 70"));
    expect(draw?.premise).toMatch(/^block\.prevrandao is \d+$/);
    expect(find("require(status", "")?.status).toBe("indistinct");
    expect(find("isClosed", "false")?.status).toBe("unreached");
  });

  test("needs no premise for a boundary in a member of a struct", () => {
    const mutant = find("load.room > 777777", "load.room >= 777777");
    expect([mutant?.sequence?.[0].args, mutant?.premise]).toEqual([[["777777", expect.any(String)]], undefined]);
  });

  test("bisects an argument over its whole range, and doubts a condition that only ever comes out one way", () => {
    const boundary = report.mutants.find(({ replacement }) => replacement.startsWith("reward / 31536000 <="));
    expect([boundary?.status, boundary?.premise]).toEqual(["survived", undefined]);
    expect(find("uint256(keccak256(abi.encode(a))) != 0", "true")?.status).toBe("unreached");
  });

  test("does not take a constructor's guard for equivalent because one factory never trips it", () => {
    expect(find("require(keeper", "")).toMatchObject({ status: "survived", sequence: [] });
  });

  test("writes tests that pass under forge, and fail on their mutants", async () => {
    const premised = report.mutants.filter(({ premise }) => premise);
    const written = premised.filter((mutant) => mutant.test);
    expect(premised.filter((mutant) => !mutant.test).map(({ premise }) => premise)).toEqual(
      premised.flatMap(({ premise }) => (premise?.includes("was deployed") ? premise : [])),
    );
    const copies = tempProject({ "foundry.toml": CONFIG });
    for (const [index, { start, end, replacement, test: path = "" }] of written.entries()) {
      const versions = { today: SOURCE, mutant: SOURCE.slice(0, start) + replacement + SOURCE.slice(end) };
      for (const [name, source] of Object.entries(versions)) {
        const renamed = readFileSync(join(root, path), "utf8").replace(/\bCupel_\w+/g, `${name}${index}`);
        const files = { "src/Fair.sol": source, "test/Fair.t.sol": TEST, [path]: renamed };
        for (const [file, text] of Object.entries(files))
          writeFiles(copies, { [`test/${name}${index}/${file}`]: text });
      }
    }
    const results = Object.entries(await forgeTest(copies));
    const statusesOf = (name: string) => results.flatMap(([key, { status }]) => (key.startsWith(name) ? status : []));
    expect(written.length).toBeGreaterThan(4);
    expect(statusesOf("today")).toEqual(written.map(() => "Success"));
    expect(statusesOf("mutant")).toEqual(written.map(() => "Failure"));
  });
});
