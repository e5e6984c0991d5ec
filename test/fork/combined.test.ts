/** Forks together with specs, saved findings, exports and the queue. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { hasRedis, RedisServer } from "../../bench/support/redis.ts";
import { build, HEADER } from "../project/support.ts";
import { type Anvil, startAnvil } from "../support/anvil.ts";
import { forgeTest } from "../support/forge.ts";
import { cupel, edit, fuzz, startCupel, tempProject } from "../support/index.ts";

const LOCK = `${HEADER}
  contract Lock {
    bool public open;
    function turn(uint8 code) external { if (code == 42) open = true; }
  }`;
const BUDGET = ["--calls", "2000"];

let anvil: Anvil;
let lock: string;

beforeAll(async () => {
  anvil = await startAnvil();
  const { artifacts } = await build(tempProject({ "Lock.sol": LOCK }));
  lock = await anvil.send({ data: `0x${artifacts[0].creation.object}` });
});
afterAll(() => anvil.stop());

const project = () =>
  tempProject({
    "foundry.toml": "",
    "src/Lock.sol": LOCK,
    "test/Harnesses.sol": `${HEADER}
      import {Lock} from "../src/Lock.sol";
      contract Local is Lock { function echidna_shut() external view returns (bool) { return !open; } }
      contract Forked {
        Lock constant lock = Lock(address(bytes20(hex"${lock.slice(2)}")));
        function turn(uint8 code) external { lock.turn(code); }
        function echidna_shut() external view returns (bool) { return !lock.open(); }
      }`,
    "lock.cupel.ts": `import { arbitrary, spec } from "cupel";
      export default spec("lock", (s) => {
        const lock = s.at("Lock", "${lock}");
        s.handler("turn").inputs({ code: arbitrary("uint8") }).call(({ code }) => lock.turn(code));
        s.invariant("L-1: It stays shut", () => !lock.open());
      });`,
  });

test("cases replay and export on the chain that they were found on", async () => {
  const root = project();
  const fork = ["--fork", anvil.url];
  await fuzz(root, [...BUDGET, "--pin", "--contract", "Local"]);
  await fuzz(root, [...BUDGET, "--pin", "--contract", "Forked", ...fork]);
  await fuzz(join(root, "lock.cupel.ts"), [...BUDGET, "--pin", ...fork]);

  const { regressions } = JSON.parse((await cupel(["replay", root, "--json"])).stdout);
  const needsFork = { status: "error", message: expect.stringContaining("--fork") };
  expect(regressions).toMatchObject([{ status: "failed" }, needsFork, needsFork]);

  const exported = async () => {
    expect((await cupel(["export", "--out", "test/cupel", ...fork], { cwd: root })).status).toBe(0);
    return (id: number) => readFileSync(join(root, `test/cupel/Cupel_REG_${id}.t.sol`), "utf8");
  };
  const text = await exported();
  expect([100, 101, 102].map((id) => text(id).includes("createSelectFork"))).toEqual([false, true, true]);
  expect(text(100)).not.toContain("pragma experimental");

  const reasons = async () =>
    Object.values(await forgeTest(root, [], { ETH_RPC_URL: anvil.url })).map(({ reason }) => reason);
  const broken = expect.stringContaining("echidna_shut");
  expect(await reasons()).toEqual([broken, broken, "L-1 is broken."]);
  edit(root, "test/Harnesses.sol", "lock.turn(code)", "lock.turn(code | 1)");
  expect(await reasons()).toEqual([broken, null, "L-1 is broken."]);
});

test.runIf(hasRedis)("a spec and a harness on a fork give the same report on a queue", async () => {
  const server = new RedisServer();
  await server.start();
  const home = tempProject({});
  const worker = startCupel(["worker", "--queue", server.url, "--workers", "1"], {
    cwd: home,
    env: { CUPEL_CACHE_DIR: home },
  });
  try {
    const args = [...BUDGET, "--target", "lock", "--target", "Forked", "--fork", anvil.url];
    const local = await fuzz(project(), args);
    expect(local.report.findings.map(({ name }) => name)).toEqual(["L-1", "echidna_shut"]);
    expect((await fuzz(project(), [...args, "--queue", server.url])).stdout).toBe(local.stdout);
  } finally {
    worker.child.kill();
    await worker.exited;
    await server.stop();
  }
});
