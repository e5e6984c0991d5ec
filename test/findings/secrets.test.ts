import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { concealCall, revealCall } from "../../src/targets/secrets/by-name.ts";
import { KnownSecrets } from "../../src/targets/secrets/secrets.ts";
import { cupel, edit, fuzz, tempProject, writeFiles } from "../support/index.ts";

const KEY = 0x5ec2e75e4c0ffee1badf00d2dead10cc3feedface4b105f00d5defec8ed6a11n;
const TOKEN = "dummy-token-Zq81xWvu";
const PIN = 48151623n;
const hex = (text: string) => Buffer.from(text).toString("hex");

/** Any nine bytes of a secret, however they are written, and the start of its decimal digits. */
const TRACES = [KEY.toString(16), hex(TOKEN)]
  .flatMap((digits) => digits.match(/.{18}/g) ?? [])
  .concat(TOKEN.match(/.{9}/g) ?? [], String(KEY).slice(0, 24), String(PIN), PIN.toString(16));

function tracesIn(text: string) {
  return TRACES.filter((trace) => text.toLowerCase().includes(trace.toLowerCase()));
}

/** Everything that Cupel wrote into a project. */
function written(root: string, own: string[]) {
  const paths = readdirSync(root, { recursive: true, encoding: "utf8" });
  const files = paths.filter((path) => !own.includes(path) && statSync(join(root, path)).isFile());
  return Object.fromEntries(files.map((path) => [path, readFileSync(join(root, path), "utf8")]));
}

const REPORTS = ["--pin", "--corpus", "corpus", "--html", "r.html", "--junit", "r.xml", "--sarif", "r.sarif"];

async function expectNoTrace(root: string, own: string[], env = {}) {
  const { report, stdout, stderr } = await fuzz(".", ["--calls", "8000", ...REPORTS], { cwd: root, env });
  expect(report.errors).toEqual([]);
  const replayed = await cupel(["replay"], { cwd: root, env });
  expect(replayed.stdout).toContain(`${report.findings.length} failed.`);
  const exported = await cupel(["export", "--out", "exported"], { cwd: root, env });
  const texts = {
    exported: exported.stdout + exported.stderr,
    ...written(root, own),
    stdout,
    stderr,
    replayed: replayed.stdout,
  };
  for (const [name, text] of Object.entries(texts)) expect(tracesIn(text), name).toEqual([]);
  return report;
}

test("values from the environment and .env are stored by name, and their cases replay", async () => {
  const files = {
    "foundry.toml": "",
    ".env": `PRIVATE_KEY=0x${KEY.toString(16).padStart(64, "0")}\nPIN=${PIN}\n`,
    "test/Door.t.sol": `
      interface Vm { function envUint(string calldata) external view returns (uint256); function envString(string calldata) external view returns (string memory); }
      contract Door {
        uint256 key; uint256 pin; string token; uint256 public opened;
        error Wrong(uint256 key, string token);
        constructor(uint256 key_, uint256 pin_, string memory token_) { key = key_; pin = pin_; token = token_; }
        function exact(uint256 x) external { if (x != key) revert Wrong(key, token); opened |= 1; }
        function above(uint256 x) external { if (x > key && x < key + 300) opened |= 2; }
        function short(uint64 x) external { if (x == pin) opened |= 4; }
        function note(bytes calldata text, bytes32 word) external { if (text.length > 12 && word != 0) opened |= 8; }
        function tell() external view returns (string memory) { return token; }
      }
      contract DoorTest {
        Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
        Door door;
        string token = vm.envString("API_TOKEN");
        function setUp() public { door = new Door(vm.envUint("PRIVATE_KEY"), vm.envUint("PIN"), token); }
        function invariant_exact() public view { require(door.opened() & 1 == 0, token); }
        function invariant_above() public view { require(door.opened() & 2 == 0); }
        function test_token() public view { require(false, token); }
        function invariant_short() public view { require(door.opened() & 4 == 0); }
      }`,
  };
  const root = tempProject(files);
  const env = { API_TOKEN: TOKEN };
  const { findings } = await expectNoTrace(root, Object.keys(files), env);
  const argumentOf = (name: string) => findings.find((finding) => finding.name === name)?.sequence[0].args[0];
  expect(argumentOf("invariant_exact")).toBe("{{decimal $PRIVATE_KEY:number}}");
  expect(argumentOf("invariant_above")).toBe("{{decimal $PRIVATE_KEY:number:0-31 12}}");
  expect(argumentOf("invariant_short")).toBe("{{decimal $PIN:number}}");

  const tested = await cupel(["test", root, "-vv", "--json", "--workers", "1"], { env });
  expect([tracesIn(tested.stdout), tested.stdout]).toEqual([[], expect.stringContaining("[$API_TOKEN]")]);

  writeFiles(root, {
    ".env": "PRIVATE_KEY=0x1234567890abcdef1234567890abcdef1234567890abcdef1234567890abcd11\nPIN=7777777",
  });
  expect((await cupel(["replay", root], { env })).stdout).toContain("3 failed.");
});

test("a delay, an amount of ether and a sender from the environment are stored by name too", async () => {
  const root = tempProject({
    ".env": `WAIT=123457\nPRICE=${PIN}\nUSER_ADDRESS=0x${KEY.toString(16).slice(0, 40)}`,
    "foundry.toml": "",
    "test/Shop.t.sol": `
      interface Vm { function envUint(string calldata) external view returns (uint256); function envAddress(string calldata) external view returns (address); }
      Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
      contract Shop {
        uint256 opens = block.timestamp + vm.envUint("WAIT"); uint256 price = vm.envUint("PRICE"); bool public sold;
        function buy() external payable { if (msg.value == price && block.timestamp >= opens) sold = true; }
      }
      contract ShopTest {
        Shop shop = new Shop();
        address[] users = [vm.envAddress("USER_ADDRESS")];
        function setUp() public {}
        function targetSenders() public view returns (address[] memory) { return users; }
        function invariant_unsold() public view { require(!shop.sold()); }
      }`,
  });
  const { report } = await fuzz(root, ["--calls", "3000", "--max-delay", "600000", "--pin"]);
  expect(report.findings[0].sequence).toMatchObject([
    { sender: "{{hex $USER_ADDRESS:number}}", value: "{{decimal $PRICE:number}}", seconds: "{{decimal $WAIT:number}}" },
  ]);
  const { status, stdout } = await cupel(["replay", root]);
  expect([status, stdout]).toEqual([1, expect.stringContaining("with [$PRICE] wei, after [$WAIT] seconds")]);
});

test("a case that may pass only for want of a variable is an error", async () => {
  const root = tempProject({
    "H.sol": `interface Vm { function envOr(string calldata, bool) external view returns (bool); }
      contract H {
        bool strict = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D).envOr("STRICT", false);
        bool poked;
        function poke() external { poked = true; }
        function echidna_calm() external view returns (bool) { return !(strict && poked); }
      }`,
  });
  const env = { STRICT: "true" };
  await fuzz(root, ["--calls", "100", "--pin"], { env });
  const { status, stderr } = await cupel(["replay", root]);
  expect([status, stderr]).toEqual([2, expect.stringContaining("found with $STRICT")]);
  edit(root, "H.sol", "poked = true", "poked = false");
  expect((await cupel(["replay", root], { env })).status).toBe(0);
});

test("a spec's secrets, of set-up, of a step and from process.env, are in no file", async () => {
  const files = {
    "Locker.sol":
      "contract Locker { uint256 public n; function open(uint256 x) external { if (x > 9999) n++; } function say(string calldata s) external { if (bytes(s).length > 9) n++; } }",
    "locker.cupel.ts": `import { spec } from "cupel";
      export default spec("locker", (s) => {
        const locker = s.deploy("Locker");
        const key = s.secret("key", 0x${KEY.toString(16)}n);
        s.handler("open").inputs({ key: [1n, key] }).call(({ key }) => locker.open(key));
        s.handler("pin").inputs({ pin: [2n, ${PIN}n] }).secret("pin").call(({ pin }) => locker.open(pin));
        s.handler("say").inputs({ text: ["hi", process.env.API_TOKEN] }).call(({ text }) => locker.say(text))
          .onSuccess("QUIET: Nothing long is said", ({ text }) => text.length < 9);
      });`,
  };
  const root = tempProject(files);
  const { findings } = await expectNoTrace(root, Object.keys(files), { API_TOKEN: TOKEN });
  expect(findings.map(({ name }) => name).sort()).toEqual(["QUIET", "secrets", "secrets"]);
  rmSync(join(root, "regressions"), { recursive: true });
  const resumed = await fuzz(".", ["--calls", "0", "--corpus", "corpus"], { cwd: root, env: { API_TOKEN: TOKEN } });
  expect(JSON.stringify(resumed.report.warnings)).not.toContain("do not fit");
});

describe("a stored value", () => {
  const mnemonic = "test test test test test test test test test test test junk";
  const secrets = new KnownSecrets([
    { name: "@key", value: KEY },
    { name: "$API TOKEN", value: TOKEN },
    { name: "$LIST", value: `7, ${PIN}` },
    { name: "$WORDS", value: mnemonic },
  ]);
  const stored = (value: string) => concealCall(secrets, { action: "f", args: [value] });

  test("reads back the same and shows no trace, however a secret is cut, joined or nudged", () => {
    const cut = (text: string) => fc.tuple(fc.nat(12), fc.nat(12)).map(([a, b]) => text.slice(a, text.length - b));
    const bytes = fc.uint8Array({ maxLength: 9 }).map((array) => Buffer.from(array).toString("hex"));
    const value = fc.oneof(
      fc.bigInt(-70000n, 70000n).map((step) => String(KEY + step)),
      fc.nat(255).map((bit) => String(KEY ^ (1n << BigInt(bit)))),
      fc.tuple(fc.string(), cut(TOKEN), fc.string({ unit: "grapheme" })).map((parts) => parts.join("")),
      fc.tuple(bytes, fc.constantFrom(hex(TOKEN), `0${KEY.toString(16)}`), bytes).map((parts) => `0x${parts.join("")}`),
      fc.constantFrom(String(PIN), `0x${PIN.toString(16).padStart(64, "0")}`, "{{text @key:number}}", "-5", "0x"),
    );
    const property = fc.property(value, (text) => {
      expect(revealCall(secrets, stored(text)).args).toEqual([text]);
      expect(tracesIn(JSON.stringify(stored(text)))).toEqual([]);
      expect(tracesIn(secrets.redact(`f(${text}, 5)`))).toEqual([]);
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  test("is known for a key that a mnemonic gives", () => {
    const firstKey = "0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80";
    expect(stored(firstKey).args).toEqual(["{{hex $WORDS:key0}}"]);
  });

  test("is left alone if it holds none", () => {
    for (const text of ["7", "1000000000000000000", "test", `0x${"00".repeat(32)}`])
      expect(stored(text).args).toEqual([text]);
  });
});
