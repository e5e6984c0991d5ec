import { once } from "node:events";
import { appendFileSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { build, HEADER } from "../project/support.ts";
import { type Anvil, startAnvil } from "../support/anvil.ts";
import { cupel, fuzz, tempProject } from "../support/index.ts";

type Call = { method: string; params: unknown[] };

const KEY = "k3y-0123456789abcdef";
let anvil: Anvil;
let bank: string;
let url: string;
let cache: string;
/** Answers in place of the chain when it returns a status and a body. */
let interfere: ((call: Call) => unknown) | undefined;
let requests: Call[];

/** A provider in front of anvil, with a key in its URL. */
const provider = createServer(async (request, response) => {
  const body = await text(request);
  const call = JSON.parse(body);
  requests.push(call);
  const forced = interfere?.(call);
  if (forced === "drop") return request.socket.destroy();
  if (forced) return response.writeHead(forced[0], { "retry-after": "0" }).end(JSON.stringify(forced[1]));
  const answer = await fetch(anvil.url, { method: "POST", headers: { "content-type": "application/json" }, body });
  response.end(await answer.text());
});

beforeAll(async () => {
  anvil = await startAnvil("--chain-id", "777", "--timestamp", "1700000000");
  const { artifacts } = await build(tempProject("test/fork/fixtures"));
  await anvil.rpc("anvil_mine", 4);
  bank = await anvil.send({ data: `0x${artifacts[0].creation.object}`, value: "0x63" });
  await once(provider.listen(0, "127.0.0.1"), "listening");
  url = `http://127.0.0.1:${provider.address().port}/v2/${KEY}`;
  cache = tempProject({});
});
afterAll(async () => {
  provider.close();
  await anvil.stop();
});
beforeEach(() => {
  interfere = undefined;
  requests = [];
  // Compiled code may stay; each test starts with no forked state.
  rmSync(join(cache, "forks"), { recursive: true, force: true });
});

const prelude = () => `${HEADER}
  interface IBank { function move(address, uint256) external; function balanceOf(address) external view returns (uint256); }
  interface Vm {
    function prank(address) external;
    function createSelectFork(string calldata) external returns (uint256);
    function createSelectFork(string calldata, uint256) external returns (uint256);
    function activeFork() external returns (uint256);
    function envString(string calldata) external returns (string memory);
  }
  Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
  IBank constant bank = IBank(address(uint160(${BigInt(bank)})));
  address constant ALICE = address(0xA11CE);
  address constant BOB = address(0xB0B);
  contract Mover {
    function move(bool toAlice, uint8 amount) public { vm.prank(ALICE); bank.move(toAlice ? ALICE : BOB, amount); }
  }`;
const CONSERVED = "bank.balanceOf(ALICE) + bank.balanceOf(BOB) == 1000";

const harness = () => `${prelude()}
  contract Harness is Mover {
    constructor() { require(block.chainid == 777 && block.timestamp >= 1700000000 && address(bank).balance == 99, "no fork"); }
    function echidna_conserved() public view returns (bool) { return ${CONSERVED}; }
    function property_conserved() public view returns (bool) { return ${CONSERVED}; }
  }`;
const foundryTest = (fork) => `${prelude()}
  contract Harness {
    function setUp() public { ${fork}; new Mover(); }
    function invariant_conserved() public view { require(${CONSERVED}); }
  }`;

const run = (root, args = [], env = {}) =>
  fuzz(root, ["--contract", "Harness", "--calls", "300", ...args], { env: { CUPEL_CACHE_DIR: cache, ...env } });
const names = ({ report }) => report.findings.map((finding) => finding.name);

function everythingIn(folder) {
  const paths = readdirSync(folder, { recursive: true }).map((path) => join(folder, path));
  return paths.map((path) => path + (statSync(path).isFile() ? readFileSync(path, "latin1") : "")).join("\n");
}

describe("--fork", () => {
  test("finds a bug that exists only on the chain, repeats offline, replays, and leaves the URL nowhere", async () => {
    const root = tempProject({ "Harness.sol": harness() });
    const first = await run(root, ["--fork", url, "--pin", "--html", join(root, "report.html")]);
    expect(first.status).toBe(1);
    expect(names(first)).toContain("echidna_conserved");
    expect(first.report.findings[0].sequence).toHaveLength(1);
    const fetched = requests.filter(({ method }) => method !== "eth_getBalance").map((call) => JSON.stringify(call));
    expect(new Set(fetched).size).toBe(fetched.length);

    // The chain moves on, and then goes away.
    const block = String(Number(await anvil.rpc("eth_blockNumber")));
    expect(first.stdout).toContain(`"forkBlock": "${block}"`);
    await anvil.rpc("anvil_mine", 1);
    const flags = ["--fork", url, "--fork-block", block];
    const online = await run(tempProject({ "Harness.sol": harness() }), [...flags, "--workers", "2"]);
    interfere = () => "drop";
    // A record that a crash cut short must not be read.
    const log = readdirSync(join(cache, "forks")).find((name) => name.startsWith("state"));
    appendFileSync(join(cache, "forks", log), `\n${bank} 0x63,0x1,0x60`);
    const offline = await run(tempProject({ "Harness.sol": harness() }), flags);
    expect(names(offline)).toEqual(names(first));
    expect(offline.stdout).toBe(online.stdout);

    const replay = await cupel(["replay", root, "--fork", url], { env: { CUPEL_CACHE_DIR: cache } });
    expect(replay.status).toBe(1);
    const said = [first, offline, replay].flatMap(({ stdout, stderr }) => [stdout, stderr]);
    expect([...said, everythingIn(root), everythingIn(cache)].join()).not.toContain(KEY);
  });

  test("sees the state of the block that is pinned", async () => {
    const root = tempProject({ "Harness.sol": harness() });
    const early = await run(root, ["--fork", url, "--fork-block", "2"]);
    expect([early.status, early.stderr]).toEqual([2, expect.stringContaining("no fork")]);
    const late = await run(root, ["--fork", url, "--fork-block", "9999"]);
    expect([late.status, late.stderr]).toEqual([2, expect.stringContaining("it has no block 9999")]);
  });

  test("a block without a chain is an error, not a local run", async () => {
    const source = `${HEADER}contract Harness { function f() public {} function echidna_ok() public returns (bool) { return true; } }`;
    const result = await run(tempProject({ "Harness.sol": source }), ["--fork-block", "5"]);
    expect([result.status, result.stderr]).toEqual([2, expect.stringContaining("Pass --fork URL")]);
  });

  test("retries rate limits, server errors and dropped connections", async () => {
    const faults = [[429, {}], "drop", [503, "<html>"], [200, { error: { code: -32005, message: "slow down" } }]];
    interfere = (call) => call.method === "eth_getStorageAt" && faults.shift();
    expect(names(await run(tempProject({ "Harness.sol": harness() }), ["--fork", url]))).toContain("echidna_conserved");
    expect(faults).toEqual([]);
  });

  test("asks a node that lags again, and reads an empty answer for a slot as zero", async () => {
    const lags = [{ error: { code: -32000, message: "header for hash not found" } }, { result: null }];
    interfere = ({ method }) => method === "eth_getStorageAt" && [200, lags.shift() ?? { result: "0x" }];
    const root = tempProject({ "Harness.sol": harness().replaceAll("== 1000", "== 0") });
    const { status, stderr } = await run(root, ["--fork", url]);
    expect([status, lags, stderr]).toEqual([0, [], expect.stringContaining("Forked at block")]);
  });

  test("keeps the calls and the corpus of a run that meets pruned state", async () => {
    let reads = 0;
    const pruned = { error: { code: -32000, message: "missing trie node" } };
    interfere = ({ method }) => method === "eth_getStorageAt" && [200, ++reads > 60 ? pruned : { result: "0x0" }];
    const root = tempProject({
      "Harness.sol": `${prelude()} contract Harness {
        uint n;
        function look(uint key) public { if (key % 50 == 7) n += 1 + bank.balanceOf(address(uint160(key))); }
        function echidna_ok() public view returns (bool) { return n < 1e30; } }`,
    });
    const corpus = tempProject({});
    const args = ["--contract", "Harness", "--calls", "200000", "--fork", url, "--corpus", corpus];
    const { status, report, stderr } = await fuzz(root, args, { env: { CUPEL_CACHE_DIR: cache } });
    expect([status, stderr]).toEqual([2, expect.stringContaining("archive")]);
    expect(report.calls).toBeGreaterThan(0);
    expect(everythingIn(corpus)).toContain("look");
  });

  test("contracts see the number of the chain below, where a header has one", async () => {
    const header = await anvil.rpc("eth_getBlockByNumber", "latest", false);
    const result = { ...header, l1BlockNumber: "0x1406f40" };
    interfere = ({ method }) => method === "eth_getBlockByNumber" && [200, { result }];
    const test = "contract T { function test_number() public view { require(block.number == 21_000_000); } }";
    const { status, stdout } = await cupel(["test", tempProject({ "T.sol": HEADER + test }), "--fork", url]);
    expect([status, stdout]).toEqual([0, expect.stringContaining("1 passed")]);
  });

  test("sees an edit of a local node that mined no block", async () => {
    const test = "contract T { function test_poor() public view { require(address(0xF00D).balance == 0); } }";
    const args = ["test", tempProject({ "T.sol": HEADER + test }), "--fork", url];
    expect((await cupel(args, { env: { CUPEL_CACHE_DIR: cache } })).status).toBe(0);
    await anvil.rpc("anvil_setBalance", `0x${"f00d".padStart(40, "0")}`, "0x1");
    expect((await cupel(args, { env: { CUPEL_CACHE_DIR: cache } })).status).toBe(1);
  });

  test.each([
    [{ error: { code: -32000, message: `missing trie node, project ${KEY}` } }, "missing trie node"],
    [{ result: null }, "is not a number"],
  ])("a read that fails with %j ends the run, and is not taken for zero", async (answer, reason) => {
    const root = tempProject({ "Harness.sol": harness() });
    interfere = (call) => call.method === "eth_getStorageAt" && [200, answer];
    const failed = await run(root, ["--fork", url]);
    expect([failed.status, names(failed), failed.stderr]).toEqual([2, [], expect.stringContaining(reason)]);
    expect(failed.stdout + failed.stderr).not.toContain(KEY);
    interfere = undefined;
    expect((await run(root, ["--fork", url])).report.findings[0].sequence).toHaveLength(1);
  });
});

test.each([
  ["echidna.yaml", () => `rpcUrl: "${url}"\nrpcBlock: 5`, "echidna_conserved"],
  [
    "medusa.json",
    () =>
      JSON.stringify({ fuzzing: { chainConfig: { forkConfig: { forkModeEnabled: true, rpcUrl: url, rpcBlock: 5 } } } }),
    "property_conserved",
  ],
  ["cupel.toml", () => `fork = "${url}"\nfork-block = 5`, "echidna_conserved"],
])("%s can name the chain", async (name, config, finding) => {
  const result = await run(tempProject({ "Harness.sol": harness(), [name]: config() }));
  expect(names(result)).toContain(finding);
  expect(result.stdout).toContain('"forkBlock": "5"');
  expect(result.stdout + result.stderr + everythingIn(cache)).not.toContain(KEY);
});

describe("createSelectFork", () => {
  const aliases = (target) => `[rpc_endpoints]\nmain = "${target}"`;
  const variable = (name) => `\${${name}}`;

  test.each([
    'vm.createSelectFork("main", 5); require(block.number == 5 && vm.activeFork() == 0 && blockhash(4) != 0)',
    'require(address(bank).code.length == 0); vm.createSelectFork(vm.envString("NODE_URL"))',
  ])("%s", async (fork) => {
    const root = tempProject({ "test/Harness.sol": foundryTest(fork), "foundry.toml": aliases(variable("NODE_URL")) });
    const result = await run(root, [], { NODE_URL: url });
    expect(names(result)).toEqual(["invariant_conserved"]);
    expect(result.report.findings[0].sequence).toHaveLength(1);
    expect(result.stdout + result.stderr + everythingIn(root)).not.toContain(KEY);
  });

  test("takes --fork in place of the endpoint that it names", async () => {
    const root = tempProject({ "Harness.sol": foundryTest('vm.createSelectFork("unknown", 5)') });
    expect((await run(root)).stderr).toContain("must be an http://");
    expect(names(await run(root, ["--fork", url]))).toEqual(["invariant_conserved"]);
  });
});
