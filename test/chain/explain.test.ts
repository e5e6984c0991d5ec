import { beforeAll, describe, expect, test } from "vitest";
import type { CallTrace } from "../../src/chain/index.ts";
import type { Address } from "../../src/evm/index.ts";
import type { Build } from "../../src/project/index.ts";
import { alice, buildBank, open } from "./support.ts";

describe.each(["plain", "optimized", "via IR"] as const)("%s", (pipeline) => {
  let build: Build;
  beforeAll(async () => {
    build = await buildBank(pipeline);
  });

  function scene() {
    const opened = open(build);
    const changes = (to: Address, signature: string, ...args: unknown[]) =>
      opened.chain
        .trace(() => opened.send(to, signature, args))
        .changes.map(({ variable, before, after }) => `${variable}: ${before} → ${after}`)
        .sort();
    return { ...opened, changes, bank: opened.deploy("Bank") };
  }

  test.each([
    [1, "first require", "reverted without a reason"],
    [2, "second require", "reverted without a reason"],
    [3, "first assert", "Panic(0x01): assertion failed"],
    [4, "second assert", "Panic(0x01): assertion failed"],
    [5, "custom error", "Short(alice, 5)"],
    [6, "underflow", "Panic(0x11): arithmetic overflow or underflow"],
    [7, "inner assert", "Panic(0x01): assertion failed"],
    [8, "index", "Panic(0x32): array index out of bounds"],
    [9, "dependency", "ERC20InsufficientBalance(Bank, 0, 1)"],
    [10, "first assert", "Panic(0x01): assertion failed"],
    [11, "cheatcode", "assertion failed: 11 != 12"],
    [12, "after a caught revert", "reverted without a reason"],
  ])("failure %i is placed at the %s", (x, comment, reason) => {
    const { chain, deploy, send, bank } = scene();
    const [coin, other] = [deploy("Coin"), deploy("Bank")];
    const run = () => send(bank, "fail(uint256,address,address)", [x, coin, other]);
    const { place, calls } = chain.trace(run);
    expect(place?.text).toMatch(new RegExp(`// ${comment}$`));
    expect(calls[0].result).toBe(reason);
    expect(chain.locateFailure(run)).toEqual(place);
  });

  test("an event has its place", () => {
    const { chain, send, bank } = scene();
    const { logPlaces } = chain.trace(() => send(bank, "pay(address,uint256)", [alice, 1]));
    expect(logPlaces.map((place) => place?.text)).toEqual(['emit Paid(who, "tag", amount, Phase.Open);']);
  });

  test("storage changes have names", () => {
    const { changes, bank } = scene();
    expect(changes(bank, "pay(address,uint256)", alice, 5)).toEqual(["balances[alice]: 0 → 5"]);
    expect(changes(bank, "open()")).toEqual([
      "code: 0x00000000 → 0xdeadbeef",
      "owner: address(0) → alice",
      "phase: Phase.Closed → Phase.Open",
      'roles[keccak256("ADMIN")][7]: false → true',
    ]);
    expect(changes(bank, "lend(address,uint256)", alice, 2)).toEqual([
      'byName["a\\n"][2]: 0 → 4',
      "loans[alice][2].payments.length: 0 → 1",
      "loans[alice][2].payments[0]: 0 → 9",
      "loans[alice][2].rate: 0 → -3",
      "stamps.length: 0 → 5",
      "stamps[4]: 0 → 5",
    ]);
    expect(changes(bank, "score(address)", alice)).toEqual(["count: 0 → 1", "points[alice]: 0 → 2"]);
  });

  test("a long string is one change, even when only its end differs", () => {
    const { changes, bank } = scene();
    const long = "é".repeat(40);
    expect(changes(bank, "write(string)", `${long}a`)).toEqual([`note: "" → "${long}a"`]);
    expect(changes(bank, "write(string)", `${long}b`)).toEqual([`note: "${long}a" → "${long}b"`]);
    expect(changes(bank, "write(string)", "c")).toEqual([`note: "${long}b" → "c"`]);
  });

  test("a write that no variable explains is still listed", () => {
    const { changes, bank } = scene();
    expect(changes(bank, "stray()")).toEqual([`slot 0: 0 → 0x8${"0".repeat(63)}`, "slot 99: 0 → 1"]);
  });

  test.each(["Proxy", "Forwarder"])("storage is named through a %s", (proxy) => {
    const { changes, deploy, bank } = scene();
    expect(changes(deploy(proxy, bank), "score(address)", alice)).toEqual(["count: 0 → 1", "points[alice]: 0 → 2"]);
  });

  test("coverage tells lines that lasted from lines that were undone, and says what blocked a branch", () => {
    const { chain, deploy, send } = open(build);
    const recorder = chain.recordCoverage();
    const gate = deploy("Gate");
    for (const args of [
      [1, 0],
      [990, -40],
      [2000, 7],
    ]) {
      send(gate, "enter(uint256,int256)", args);
    }
    const [file, ...others] = recorder.finish();
    expect([file.path, others]).toEqual(["Bank.sol", []]);
    const source = build.sources["Bank.sol"].split("\n");
    const line = (text: string) => file.lines.find(({ line }) => source[line - 1].includes(text));
    expect(line("x == 1000")).toMatchObject({ succeeded: 1, reverted: 2 });
    expect(line("// only undone")).toMatchObject({ succeeded: 0, reverted: 2 });
    expect(line("// never")).toMatchObject({ succeeded: 0, reverted: 0 });
    expect(line("public immutable seed")).toBeUndefined();
    expect(file.functions.filter(({ name }) => name.startsWith("Gate.")).map(({ name, hits }) => [name, hits])).toEqual(
      [
        ["Gate.enter", 3],
        ["Gate.unused", 0],
      ],
    );
    const first = source.indexOf("contract Gate {");
    expect(file.branches.filter(({ line }) => line > first).map(({ text, blocker }) => [text, blocker])).toMatchObject([
      [
        "if (x == 1000)",
        {
          kind: "comparison",
          operator: "==",
          distance: "10",
          left: expect.stringMatching(/^(990|1000)$/),
          right: expect.stringMatching(/^(990|1000)$/),
        },
      ],
      ['require(y > -50, "too low")', { operator: "<=", left: "-40", right: "-50", distance: "10" }],
      ["if (x > 500)", undefined],
    ]);
  });

  test("a branch that went one way names what decided it", () => {
    const { chain, deploy, send } = open(build);
    const recorder = chain.recordCoverage();
    const [locks, gate] = [deploy("Locks"), deploy("Gate")];
    for (const x of [60, 8]) send(locks, "pick(uint256,uint256,address)", [x, 30, gate]);
    const { branches } = recorder.finish()[0];
    const blocker = (start: string) => branches.find(({ text }) => text.startsWith(start))?.blocker;
    expect(blocker("if (x != 0)")).toMatchObject({ operator: "==", left: "8", right: "0" });
    expect(blocker("if (paused)")).toMatchObject({ kind: "flag", needed: true });
    expect(blocker("x == 70 ||")).toMatchObject({ distance: "10" });
    expect(blocker("if (x == 70 ||")).toMatchObject({ operator: ">=", left: "30", right: "90" });
    // The optimizer alone loses the position of this comparison, and so the order of its operands.
    expect(blocker("if (holds(x))")).toMatchObject(
      pipeline === "optimized"
        ? { operator: "<", left: "4", right: "0" }
        : { operator: ">", left: "0", right: "4", source: "positions[key] > 4" },
    );
    expect(blocker("try gate.enter")).toMatchObject({ kind: "call", needed: true });
    // The IR pipeline gives all of an assembly block one position, so its branches are not listed.
    if (pipeline !== "via IR") expect(blocker("if or(")).toMatchObject({ operator: ">", left: "30", right: "33" });
  });
});

describe("one build", () => {
  let build: Build;
  beforeAll(async () => {
    build = await buildBank("plain");
  });

  test("a trace has calls, events, console lines and ether", () => {
    const { chain, deploy, send } = open(build);
    const proxy = deploy("Proxy", deploy("Bank"));
    const traced = chain.trace(() => send(proxy, "pay(address,uint256)", [alice, 150], 3n));
    const line = "paying 1.5% to 0x00000000000000000000000000000000000A11cE";
    expect(traced.calls).toMatchObject([
      {
        text: "proxy(Bank).pay(alice, 150)",
        caller: "alice",
        value: "3",
        result: "150",
        children: [
          {
            kind: "delegatecall",
            text: "Bank.pay(alice, 150)",
            children: [
              { type: "console", text: line },
              { type: "event", text: 'Paid(alice, keccak256("tag"), 150, Phase.Open)' },
            ],
          },
        ],
      },
    ]);
    expect(traced.console).toEqual([line]);
    expect(traced.changes).toContainEqual({ contract: "alice", variable: "ether balance", before: "100", after: "97" });
  });

  test("a label is shown even when its transaction is undone, and then is gone", () => {
    const { chain, deploy, send } = open(build);
    const bank = deploy("Bank");
    chain.finishSetUp();
    const [root] = chain.trace(() => send(bank, "makeAndFail()")).calls;
    expect((root.children.at(-1) as CallTrace).text).toBe("fleeting.pay(fleeting, 1)");
    expect(chain.evm.state.changes(chain.setUp ?? 0)).toEqual([]);
  });

  test("the failed flag has its place", () => {
    const { chain, deploy, send } = open(build, { cheats: { rules: { failedAssert: "flag" } } });
    const bank = deploy("Bank");
    const { flagPlace } = chain.trace(() => send(bank, "fail(uint256,address,address)", [11, bank, bank]));
    expect(flagPlace?.text).toMatch(/\/\/ cheatcode$/);
  });

  test("a URL from the environment stays out of traces", () => {
    const answers = { "the environment variable NODE_URL": { value: "https://node.invalid/SECRET" } };
    const { chain, deploy, send } = open(build, { cheats: { outside: { answers } } });
    const bank = deploy("Bank");
    const { calls } = chain.trace(() => send(bank, "leak()"));
    expect(calls[0].result).toBe('Error("cannot reach <url>")');
    expect(JSON.stringify(calls)).not.toContain("SECRET");
  });

  test("variables are read by name, and changes come as structure", () => {
    const { chain, deploy, send } = open(build);
    const bank = deploy("Proxy", deploy("Bank"));
    chain.evm.record({ preimages: true });
    const before = chain.evm.state.snapshot();
    send(bank, "lend(address,uint256)", [alice, 2]);
    expect(chain.storage.changes(before)[0]).toMatchObject({
      address: bank,
      variable: "loans",
      path: [
        { kind: "key", value: alice },
        { kind: "key", value: 2n },
        { kind: "field", name: "rate" },
      ],
      type: "int64",
      offset: 16,
      before: 0n,
      after: -3n,
    });
    expect(chain.storage.read(bank, "loans", alice, 2, "payments", 0)).toBe(9n);
    expect(chain.storage.read(bank, "byName", "a\n", 2)).toBe(4n);
    expect(chain.storage.read(bank, "stamps", "length")).toBe(5n);
    expect(chain.storage.place(bank, "loans", alice, 2).size).toBe(64);
    expect(() => chain.storage.read(bank, "loans", alice, 2, "fee")).toThrow("struct Bank.Loan has no fee");
    expect(() => chain.storage.read(bank, "debts")).toThrow("proxy(Bank) has no state variable named debts");
  });

  test("libraries are deployed and linked without using the deployer's nonce", () => {
    const library = "0x0000000000000000000000000000000000001f1f";
    const { chain, deploy, send } = open(build, { libraries: { Inner: library } });
    const linked = deploy("Linked", 5);
    expect(send(linked, "seed()").output.at(-1)).toBe(7);
    expect(chain.evm.state.nonce(alice)).toBe(1n);
    expect([linked, library].map((address) => chain.identify(address as Address)?.name)).toEqual(["Linked", "Inner"]);
  });

  test("a deployment that fails says why and where", () => {
    const { deploy } = open(build);
    expect(() => deploy("Linked", 0)).toThrow(/Linked reverted: Error\("no seed"\)\n {2}at Bank.sol:\d+: require/);
    expect(() => deploy("Linked", -1)).toThrow("takes (uint256 given): -1 is not a valid uint256");
    expect(() => deploy("Vm")).toThrow("it is an interface");
  });

  test.each(["plain", "no metadata"] as const)("contracts with equal code are told apart: %s", async (pipeline) => {
    const { chain, deploy } = open(await buildBank(pipeline));
    const addresses = [deploy("TwinB"), deploy("TwinA"), deploy("Gate"), deploy("Gate")];
    chain.finishSetUp();
    const names = [...addresses, deploy("Gate")].map((address) => chain.nameOf(address));
    expect(names).toEqual(["TwinB", "TwinA", "Gate#1", "Gate#2", expect.stringMatching(/^Gate@[\da-f]{4}$/)]);
  });
});
