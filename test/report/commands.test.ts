import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { cupel, tempProject } from "../support/index.ts";

test("an audit's page and SARIF lead to the function at fault", async () => {
  const root = tempProject({
    "foundry.toml": "",
    "src/Jar.sol": `contract Jar {
      address owner = msg.sender; uint256 public limit; mapping(address => uint256) held;
      function put() external payable { held[msg.sender] += msg.value; }
      function take(uint256 amount) external { payable(msg.sender).transfer(amount); }
      function setLimit(uint256 to) external { require(msg.sender == owner, "<not owner>"); limit = to; }
    }`,
    "test/Jar.t.sol": `import "../src/Jar.sol";
      contract JarTest { Jar jar; function setUp() public { jar = new Jar(); jar.put{value: 5 ether}(); } function testLimit() public { jar.setLimit(3); } }`,
  });
  mkdirSync(join(dirname(root), ".git"));
  const flags = ["--calls", "1500", "--workers", "1", "--html", "page.html", "--sarif", "audit.sarif"];
  expect((await cupel(["audit", ...flags], { cwd: root })).status).toBe(1);

  const page = readFileSync(join(root, "page.html"), "utf8").replaceAll("<wbr>", "");
  expect(page).toContain("Audit report");
  expect(page).toMatch(/<h4>Impact<\/h4>.*outsider.*class="gain"[^>]*>\+[\d.]+ ETH/);
  expect(page).toMatch(/setLimit\(uint256\)<\/code><\/td><td[^>]*>only [^<]+<\/td><td><code>[^<]*&lt;not owner&gt;/);
  const [{ ruleId, level, locations }] = JSON.parse(readFileSync(join(root, "audit.sarif"), "utf8")).runs[0].results;
  expect([ruleId, level]).toEqual(["profit", "error"]);
  expect(locations[0].physicalLocation).toMatchObject({
    artifactLocation: { uri: "my%20proj%C3%A9t/src/Jar.sol" },
    region: { startLine: 4 },
  });
});

test("a mutation page shows each survivor inside its line, also in a file with a BOM and CRLF", async () => {
  const root = tempProject({
    "foundry.toml": "",
    "src/Sum.sol":
      "\ufeff// é\r\ncontract Sum {\r\n  function of2(uint8 a, uint8 b) external pure returns (uint8) {\r\n    return (a + 1) * (b + 1);\r\n  }\r\n}\r\n",
    "test/Sum.t.sol": `import "../src/Sum.sol";
      contract SumTest { Sum sum; function setUp() public { sum = new Sum(); } function testRuns() public view { sum.of2(2, 2); } }`,
  });
  const { stdout } = await cupel(["mutate", "--json", "--calls", "2000", "--workers", "1", "--html", "page.html"], {
    cwd: root,
  });
  const page = readFileSync(join(root, "page.html"), "utf8");
  const edits = [...page.matchAll(/<div class="survivor"><code class="edit">(.*)<\/code>\n<p class="message">/g)];
  expect(new Set(edits.map(([, edit]) => edit)).size).toBe(JSON.parse(stdout).survived);
  expect(page).toContain("return (a + 1) * (b + <del>1</del> <ins>0</ins>);");
});

test("a token that only the sequence creates goes by its name, and one cause in two targets is told once", async () => {
  const root = tempProject({
    "foundry.toml": "",
    "test/Coins.sol": `contract Coin {
        event Transfer(address indexed from, address indexed to, uint256 amount);
        function give(address to) external { emit Transfer(address(0), to, 7); }
      }
      abstract contract Maker {
        bool made;
        function make() external { new Coin().give(msg.sender); made = true; }
        function invariant_none() external view { require(!made, "made"); }
      }
      contract First is Maker {}
      contract Second is Maker {}`,
  });
  const { stdout } = await cupel(["fuzz", root, "--calls", "200", "--workers", "1"]);
  expect(stdout.match(/\+7 Coin\S*\n/g)).toHaveLength(1);
  expect(stdout).toMatch(/The same cause also breaks: invariant_none\S* in Second/);
});
