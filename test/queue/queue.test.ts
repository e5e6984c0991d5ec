import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createServer } from "node:tls";
import { Redis } from "ioredis";
import { afterEach, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { freePort, hasRedis, RedisServer } from "../../bench/support/redis.ts";
import { Seal } from "../../src/queue/seal.ts";
import { cupel, type Running, repository, startCupel, tempProject } from "../support/index.ts";

const BANK = "test/queue/fixtures/bank";
const BUDGET = ["--calls", "250000"];
const KEY = "the key of this test's team";
const patiently = { timeout: 30_000, interval: 5 };

if (!hasRedis) process.stderr.write("redis-server is not installed, so the tests of --queue were left out.\n");

test("a local run loads no queue library", async () => {
  const root = tempProject({ "A.sol": "contract A { function f(uint x) external pure { assert(x != 5); } }" });
  const loadsQueue = async (...flags: string[]) => {
    const { stderr } = await cupel(["fuzz", ".", "--calls", "1000", ...flags], {
      cwd: root,
      env: { NODE_DEBUG: "esm" },
    });
    const chunks = new Set(stderr.match(/dist\/chunks\/[\w-]+\.js/g));
    return [...chunks].some((chunk) => readFileSync(join(repository, chunk), "utf8").includes("node_modules/bullmq/"));
  };
  expect(await loadsQueue()).toBe(false);
  expect(await loadsQueue("--queue", `redis://127.0.0.1:${await freePort()}`)).toBe(true);
});

test("a TLS connection names its server", async () => {
  const names: string[] = [];
  const SNICallback = (name: string, done: (error: Error) => void) => {
    names.push(name);
    done(new Error("It has no certificate."));
  };
  const server = createServer({ SNICallback }).listen(0, "localhost");
  await once(server, "listening");
  const { status } = await cupel(["worker", "--queue", `rediss://localhost:${server.address().port}`]);
  server.close();
  expect([status, names[0]]).toEqual([2, "localhost"]);
});

describe.runIf(hasRedis)("on a queue", () => {
  let server: RedisServer;
  let redis: Redis;
  let localReport: string;
  const started: Running[] = [];

  function launch(args: string[], cwd: string, env = {}) {
    const running = startCupel(args, { cwd, env: { CUPEL_QUEUE_KEY: undefined, ...env } });
    started.push(running);
    return running;
  }

  /** It has no checkout and an empty compiler cache. */
  async function startWorker(key?: string, threads = 1) {
    const home = tempProject({});
    const args = ["worker", "--queue", server.url, "--workers", String(threads)];
    const worker = launch(args, home, { CUPEL_QUEUE_KEY: key, CUPEL_CACHE_DIR: home });
    await worker.said(/Serving/);
    return { ...worker, home };
  }

  function startCampaign(args = BUDGET, key?: string, root = tempProject(BANK)) {
    return launch(["fuzz", ".", "--json", "--queue", server.url, ...args], root, { CUPEL_QUEUE_KEY: key });
  }

  /** Past the first rounds, with a batch in a worker's hands. */
  async function midCampaign() {
    const batchesTaken = async () => {
      const [active] = await redis.keys("cupel:*:active");
      const jobs = active ? await redis.lrange(active, 0, -1) : [];
      return Math.max(0, ...jobs.map((id) => Number(id.slice(1))));
    };
    await expect.poll(batchesTaken, patiently).toBeGreaterThan(10);
  }

  async function expectLocalReport(campaign: Running) {
    const { stdout, stderr, status } = await campaign.exited;
    expect(stdout, stderr).toBe(localReport);
    expect(status).toBe(1);
    await expect.poll(() => redis.keys("*"), patiently).toEqual([]);
    return stderr;
  }

  beforeAll(async () => {
    localReport = (await cupel(["fuzz", ".", "--json", "--workers", "1", ...BUDGET], { cwd: tempProject(BANK) }))
      .stdout;
    expect(JSON.parse(localReport).findings.length).toBe(2);
  });

  beforeEach(async () => {
    server = new RedisServer();
    await server.start();
    redis = new Redis(server.url, { retryStrategy: () => 50, maxRetriesPerRequest: null }).on("error", () => {});
  });

  afterEach(async () => {
    for (const { child } of started) child.kill("SIGKILL");
    await Promise.all(started.splice(0).map(({ exited }) => exited));
    redis.disconnect();
    await server.stop();
  });

  test("two campaigns at once each give a local run's bytes, and leave nothing behind", async () => {
    const workers = await Promise.all([startWorker(KEY), startWorker(KEY, 2)]);
    const [first, second] = [startCampaign(BUDGET, KEY), startCampaign(BUDGET, KEY)];
    await Promise.all([first.exited, second.exited]);
    expect(await expectLocalReport(first)).toMatch(/2 workers with 3 threads/);
    await expectLocalReport(second);
    for (const worker of workers) {
      await worker.said(/Left Bank after [1-9]\d* batches/);
      worker.child.kill("SIGTERM");
      expect((await worker.exited).status).toBe(0);
      expect(readdirSync(worker.home)).toEqual([]);
    }
  });

  test("the batches of a killed worker run again elsewhere", async () => {
    const doomed = await startWorker();
    const campaign = startCampaign();
    await midCampaign();
    // It is stopped first, since it may be between two jobs at any one moment.
    let orphans: string[] = [];
    const holdsJobs = async () => {
      doomed.child.kill("SIGCONT");
      await sleep(5);
      doomed.child.kill("SIGSTOP");
      await sleep(50);
      const [active] = await redis.keys("cupel:*:active");
      orphans = active ? (await redis.lrange(active, 0, -1)).map((id) => active.replace(/active$/, id)) : [];
      return orphans.length > 0;
    };
    await expect.poll(holdsJobs, patiently).toBe(true);
    doomed.child.kill("SIGKILL");
    await doomed.exited;
    await startWorker();
    await expect.poll(() => redis.exists(orphans), patiently).toBe(0);
    await expectLocalReport(campaign);
  });

  test("a campaign waits while it has no worker", async () => {
    const campaign = startCampaign();
    await campaign.said(/No worker is on the queue/);
    const leaver = await startWorker();
    await midCampaign();
    leaver.child.kill("SIGINT");
    await campaign.said(/Running on.*No worker is on the queue/s);
    await startWorker();
    await expectLocalReport(campaign);
  });

  test("a restart of Redis that loses everything changes nothing", async () => {
    await startWorker();
    const campaign = startCampaign();
    await midCampaign();
    await server.stop();
    await campaign.said(/Lost the queue/);
    await server.start();
    expect(await expectLocalReport(campaign)).toMatch(/The queue is back/);
  });

  test("jobs that were altered in Redis are not run, and are sent again", async () => {
    const campaign = startCampaign(BUDGET, KEY);
    await campaign.said(/No worker is on the queue/);
    // A worker that answers but takes nothing, so that the jobs lie still.
    await redis.publish("cupel:0:workers", new Seal(KEY).close("workers", { id: "idle", threads: 1 }));
    await expect.poll(() => redis.keys("cupel:*:wait"), patiently).toHaveLength(1);
    for (const job of await redis.keys("cupel:*:b[0-9]*")) {
      await redis.hset(job, "data", JSON.stringify(new Seal("another key").close("batch", { iterations: 1e9 })));
    }
    await redis.hset((await redis.keys("cupel:*:data"))[0], "plan", "not a plan");
    await startWorker(KEY);
    await expectLocalReport(campaign);
  });

  test("a killed coordinator resumes from its corpus with its findings, and its queue is cleared away", async () => {
    const worker = await startWorker();
    const root = tempProject(BANK);
    const killed = startCampaign(["--time", "100", "--corpus", "corpus"], undefined, root);
    await Promise.all([killed.said(/property_conserved/), killed.said(/unlock/)]);
    // A worker that stayed would go on writing to the dead campaign's queue until it gave up on it, a minute later.
    for (const { child } of [killed, worker]) child.kill("SIGKILL");
    await Promise.all([killed.exited, worker.exited]);
    await startWorker();
    const [data] = await redis.keys("cupel:*:data");
    expect(await redis.pttl(data)).toBeGreaterThan(0);
    await redis.pexpire(data, 1);
    const names = (report: string) =>
      JSON.parse(report)
        .findings.map(({ name }) => name)
        .sort();
    expect(readdirSync(join(root, ".cupel/findings"))).toHaveLength(2);
    const resumed = await startCampaign([...BUDGET, "--corpus", "corpus"], undefined, root).exited;
    expect(names(resumed.stdout)).toEqual(names(localReport));
    expect(await redis.keys(data.replace(/data$/, "*"))).toEqual([]);
  });

  test.each([
    ["a wrong key", "some other team's key", KEY],
    ["no key, where the worker has one", KEY, undefined],
  ])("with %s, both sides say so and nothing runs", async (_, workerKey, campaignKey) => {
    const worker = await startWorker(workerKey);
    const { status, stderr } = await startCampaign(["--queue-wait", "2"], campaignKey).exited;
    expect([status, stderr]).toEqual([2, expect.stringMatching(/No worker joined.*does not have the same key/s)]);
    worker.child.kill();
    const said = (await worker.exited).stderr;
    expect(said).toMatch(/coordinator does not have the same key/);
    expect(said).not.toMatch(/Joined/);
    expect(await redis.keys("*")).toEqual([]);
  });

  test("a worker of another version is named", async () => {
    const campaign = startCampaign(["--queue-wait", "2"]);
    await campaign.said(/No worker is on the queue/);
    await redis.publish("cupel:0:workers", new Seal("", "9.9.9").close("workers", { id: "old", threads: 1 }));
    const { status, stderr } = await campaign.exited;
    expect([status, stderr]).toEqual([2, expect.stringMatching(/No worker joined.*version 9\.9\.9, but this is/s)]);
  });

  test("a queue that is down, or wants a password, is an error that shows no password", async () => {
    await server.stop();
    const url = server.url.replace("//", "//:hunter2@");
    const attempts = async (cause: RegExp) => {
      for (const command of [["fuzz", tempProject(BANK)], ["worker"]]) {
        const { status, stdout, stderr } = await cupel([...command, "--queue", url]);
        expect([status, stderr]).toEqual([2, expect.stringMatching(cause)]);
        expect(stdout + stderr).not.toMatch(/hunter2|\n +at /);
      }
    };
    await attempts(/is unreachable.*ECONNREFUSED/s);
    await server.start("--requirepass", "another");
    await attempts(/WRONGPASS/);
  });

  test("a cluster is refused by both commands", async () => {
    await server.stop();
    const nodes = join(tempProject({}), "nodes.conf");
    await server.start(
      "--cluster-enabled",
      "yes",
      "--cluster-port",
      String(await freePort()),
      "--cluster-config-file",
      nodes,
    );
    for (const running of [startCampaign(), launch(["worker", "--queue", server.url], tempProject({}))]) {
      const { status, stderr } = await running.exited;
      expect([status, stderr]).toEqual([2, expect.stringContaining("is in cluster mode")]);
    }
  });

  test("a command that the server will never allow ends the campaign", async () => {
    await startWorker();
    await redis.acl("SETUSER", "default", "-xadd");
    const { status, stderr } = await startCampaign().exited;
    expect([status, stderr]).toEqual([2, expect.stringContaining("does not allow what Cupel needs")]);
  });

  test("a server that may evict keys is used without a word", async () => {
    await redis.config("SET", "maxmemory-policy", "allkeys-lru");
    await startWorker();
    const { status, stderr } = await startCampaign(["--calls", "2000"]).exited;
    expect(stderr).not.toMatch(/evict/i);
    expect(status).toBeLessThan(2);
  });

  test("Ctrl-C still gives a report while Redis is down", async () => {
    await startWorker();
    const campaign = startCampaign(["--time", "100"]);
    await midCampaign();
    await server.stop();
    campaign.child.kill("SIGINT");
    expect(JSON.parse((await campaign.exited).stdout)).toMatchObject({ interrupted: true, errors: [] });
  });

  test("a spec reads the coordinator's variables on a worker", async () => {
    await startWorker();
    const root = tempProject({
      "A.sol": "contract A { function f() external {} }",
      "a.cupel.ts": `import { spec } from "cupel";
        export default spec("a", (s) => {
          const a = s.deploy("A");
          s.handler("f").call(() => a.f()).onSuccess("LAX: It is not strict", () => !process.env.STRICT);
        });`,
    });
    const campaign = launch(["fuzz", "--queue", server.url, "--calls", "50"], root, { STRICT: "1" });
    expect((await campaign.exited).status).toBe(1);
  });

  test("a worker gets what set-up read, but reads no file and runs no command itself", async () => {
    const { home } = await startWorker();
    const root = tempProject("test/queue/fixtures/reader");
    const run = (contract: string) =>
      startCampaign(["--contract", contract, "--calls", "5000", "--ffi"], undefined, root).exited;
    expect(JSON.parse((await run("ReadsInSetUp")).stdout).findings[0].sequence[0].args).toEqual(["7000"]);
    for (const contract of ["ReadsInHandler", "RunsInHandler"]) {
      const { status, stderr } = await run(contract);
      expect([status, stderr]).toEqual([2, expect.stringMatching(/On a worker/)]);
    }
    expect([root, home].some((folder) => existsSync(join(folder, "ran.txt")))).toBe(false);
  });
});
