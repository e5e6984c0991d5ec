import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "vitest";
import type { TestReport } from "../../src/unit-tests/results.ts";
import { type Anvil, startAnvil } from "../support/anvil.ts";
import { cupel, forgeTest, fuzz, tempProject, writeFiles } from "../support/index.ts";

const CELL = "0x000000000000000000000000000000000000ce11";
/** `set(uint256)` stores its argument, and any other call returns what is stored. */
const CELL_CODE = "0x366024146010575f545f5260205ff3005b6004355f5500";
const word = (value: number) => `0x${value.toString(16).padStart(64, "0")}`;

let nodes: Anvil[];
let root: string;
let env: Record<string, string>;

/** The cell holds `first` from block 1. In block 2, three transactions raise it by one each. Block 3 is the latest. */
async function seed(node: Anvil, first: number): Promise<string[]> {
  await node.rpc("anvil_setCode", CELL, CELL_CODE);
  await node.rpc("anvil_setStorageAt", CELL, word(0), word(first));
  await node.rpc("anvil_mine", 1);
  const [from] = (await node.rpc("eth_accounts")) as string[];
  const hashes: string[] = [];
  for (const step of [1, 2, 3]) {
    const data = `0x60fe47b1${word(first + step).slice(2)}`;
    hashes.push((await node.rpc("eth_sendTransaction", { from, to: CELL, data, gas: "0x20000" })) as string);
  }
  await node.rpc("anvil_mine", 2);
  return hashes;
}

beforeAll(async () => {
  nodes = await Promise.all(["70001", "70002"].map((id) => startAnvil("--chain-id", id, "--no-mining")));
  const [hashes] = [await seed(nodes[0], 10), await seed(nodes[1], 20)];
  root = tempProject("test/fork/several");
  env = { ONE_URL: nodes[0].url, TWO_URL: nodes[1].url, SECOND: hashes[1], THIRD: hashes[2] };
});
afterAll(() => Promise.all(nodes.map((node) => node.stop())));

async function statuses(args: string[], variables = env) {
  const { stdout, stderr } = await cupel(["test", root, "--json", "--workers", "1", ...args], { env: variables });
  const { suites } = JSON.parse(stdout) as TestReport;
  if (!suites) throw new Error(stderr);
  const results = suites.flatMap(({ tests }) => tests);
  return Object.fromEntries(results.map(({ name, status, reason }) => [name.split("(")[0], reason ?? status]));
}

test("tests switch, roll and replay forks as under forge", async () => {
  // forge's tests share their forks' blocks: they race on threads, and a fork at a transaction moves the block before it.
  const underForge = (filter: string) =>
    forgeTest(root, ["--match-contract", "Switch", "--threads", "1", filter, "[Tt]ransact"], env);
  const theirs = { ...(await underForge("--no-match-test")), ...(await underForge("--match-test")) };
  const expected = Object.entries(theirs).map(([name, { status, reason }]) => [name.split(".")[1], reason ?? status]);
  expect(expected.length).toBeGreaterThan(10);
  expect(expected.filter(([, status]) => status !== "Success")).toEqual([]);
  expect(await statuses([])).toEqual(Object.fromEntries(expected.map(([name]) => [name, "passed"])));
});

test("handlers that switch and create forks give the same bytes on any workers, and their finding replays", async () => {
  const args = ["--contract", "RelayTest", "--calls", "3000"];
  const one = await fuzz(root, args, { env });
  expect(one.report.properties.map(({ name, status }) => [name, status])).toEqual([
    ["invariant_relayed", "held"],
    ["invariant_small", "broken"],
  ]);
  expect(one.report.forkBlock).toBe("70001=3,70002=3");
  expect(one.stderr).toContain("Forked at block 3 of chain 70001 and block 3 of chain 70002.");

  await nodes[1].rpc("anvil_mine", 1);
  await nodes[1].rpc("anvil_setStorageAt", CELL, word(0), word(0));
  const several = await fuzz(root, [...args, "--workers", "3", "--fork-block", "70001=3,70002=3"], { env });
  expect(several.stdout).toBe(one.stdout);
  const replay = await cupel(["replay", join(root, one.report.findings[0].file as string)], { env, cwd: root });
  expect(replay.status).toBe(1);

  const ambiguous = await fuzz(root, [...args, "--fork-block", "3"], { env });
  expect([ambiguous.status, ambiguous.stderr]).toEqual([
    2,
    expect.stringContaining("--fork-block 70001=3,70002=BLOCK"),
  ]);
});

test("a node is reached over WebSocket", async () => {
  const sockets = { ...env, ONE_URL: nodes[0].url.replace("http", "ws") };
  expect(await statuses(["--mt", "test_atATransaction"], sockets)).toEqual({ test_atATransaction: "passed" });
});

test("an endpoint gets its headers, and a token of its secret", async () => {
  const seen = new Set<string>();
  const provider = createServer(async (request, response) => {
    const [header, claims, signature] = (request.headers.authorization ?? "").replace("Bearer ", "").split(".");
    const signed = createHmac("sha256", Buffer.from("abcd", "hex")).update(`${header}.${claims}`).digest("base64url");
    seen.add(`${request.headers["x-key"]} ${signature === signed}`);
    const options = { method: "POST", headers: { "content-type": "application/json" }, body: await text(request) };
    response.end(await (await fetch(nodes[0].url, options)).text());
  });
  await once(provider.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(provider.address() as { port: number }).port}`;
  const project = tempProject({
    "test/A.t.sol": "contract A { function test() public { require(block.chainid == 70001); } }",
  });
  const keys = `eth_rpc_url = "${url}"\neth_rpc_headers = ["X-Key: k"]\neth_rpc_jwt = "0xabcd"`;
  writeFiles(project, { "foundry.toml": `[profile.default]\n${keys}` });
  const { status } = await cupel(["test", project]);
  provider.close();
  expect([status, [...seen]]).toEqual([0, ["k true"]]);
});
