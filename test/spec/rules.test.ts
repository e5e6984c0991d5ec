import { expect, test } from "vitest";
import { fuzz } from "../support/index.ts";
import { FIRST_LINE, fuzzStore, storeSpec } from "./support.ts";

const statuses = (report) => Object.fromEntries(report.properties.map(({ name, status }) => [name, status]));
const messageOf = (report, name) => report.findings.find((finding) => finding.name === name)?.message;

test("what may change is told apart by variable, packed part, key, field and index", async () => {
  const { report } = await fuzzStore(
    `
    const v = store.storage;
    const rules = (name, call, fitting, unfitting) => {
      s.handler("fit " + name).from(alice).call(call).changes("fit " + name, () => fitting);
      s.handler("stray " + name).from(alice).call(call).changes("stray " + name, () => unfitting);
    };
    rules("packed", () => store.setLow(1n), [v.low], [v.high]);
    rules("key", () => store.setCell(alice, 2n), [v.cells(alice, 2n)], [v.cells(alice, 3n), v.cells(bob)]);
    rules("any key", () => store.setCell(alice, 2n), [v.cells(alice)], [v.cells(bob)]);
    rules("constant key", () => store.setFixedCell(), [v.cells(ZERO_ADDRESS)(1n)], [v.cells(ZERO_ADDRESS, 2n)]);
    rules("struct", () => store.price(1n, "Cross"), [v.items(1n)], [v.items(1n).price, v.items(1n).history]);
    rules("string key", () => store.mark("é"), [v.words("é")], [v.words("e")]);
    rules("array", () => store.append(), [v.list], [v.list.length]);
    rules("long string", () => store.rename("x".repeat(70)), [v.title], [v.list]);
    rules("ether", () => store.payable(1n).pay(), [s.etherOf(alice), s.etherOf(store.address)], [v, s.etherOf(alice)]);
    rules("two calls", () => [store.setCell(bob, 5n), store.low(), store.append(1n)], [v.cells, v.list], [v.list]);
    rules("contract", () => [store.spawn(1n), store.append()], [v], []);`,
    ["--calls", "2000", "--depth", "1"],
  );

  expect(report.errors).toEqual([]);
  for (const [name, status] of Object.entries(statuses(report))) {
    expect(status, name).toBe(name.startsWith("stray") && !name.endsWith(".succeeds") ? "broken" : "held");
  }
  expect(messageOf(report, "stray packed")).toContain("Store.low: 0 → 1");
  expect(messageOf(report, "stray key")).toContain("Store.cells[alice][2]: 0 → 1");
  expect(messageOf(report, "stray struct")).toContain("items[1].mood");
  expect(messageOf(report, "stray ether")).toContain("the ether of Store");
});

test("guards compare errors and their arguments, in both directions", async () => {
  const { report } = await fuzzStore(`
    const low = (name) => s.handler(name).inputs({ n: range(99n, 102n) }).call(({ n }) => store.setLow(n));
    low("exact").guard("TooHigh", ({ n }) => n > 100n && [n, "Cross"]);
    low("loose").guard("TooHigh", ({ n }) => n > 100n && [ANY, ANY]);
    low("any").guard("*", ({ n }) => n > 100n);
    low("tolerant").mayRevert();
    low("argument").guard("TooHigh", ({ n }) => n > 100n && [n, "Calm"]);
    low("early").guard("TooHigh", ({ n }) => n > 99n && [n, ANY]).ids({ mustRevert: "EARLY" });
    low("late").guard("TooHigh", ({ n }) => n > 101n && [n, ANY]).ids({ mustSucceed: "LATE" });
    s.handler("text").inputs({ n: [12n, 13n] }).call(({ n }) => s.deploy("Child", n)).guard("Error(unlucky)", ({ n }) => n === 13n);`);

  expect(report.findings.map(({ name }) => name).sort()).toEqual(["EARLY", "LATE", "argument.guards"]);
  expect(messageOf(report, "argument.guards")).toContain(
    'Expected TooHigh(101, "Calm") from argument, but it reverted with TooHigh(101, "Cross")',
  );
  expect(messageOf(report, "EARLY")).toContain("but it succeeded");
  expect(report.handlers.find(({ name }) => name === "text")?.reverts).toEqual({
    "Error(unlucky)": expect.any(Number),
  });
});

test("checks see the state before, results, events and errors, and say what they read", async () => {
  const { report } = await fuzzStore(`
    const model = s.model({ count: 0n });
    s.handler("cell").call(() => store.setCell(alice, 0n)).update(() => model.count++)
      .onSuccess("delta", (_, { delta }) => delta(() => store.cells(alice, 0n)) === 1n && delta(() => model.count) === 1n)
      .onSuccess("read", () => equal(s.read(store.storage.cells(alice, 0n)), model.count))
      .onRevert("never", () => false);
    s.handler("price").inputs({ mood: ["Calm", "Cross"] }).call(({ mood }) => store.price(4n, mood))
      .onSuccess("event", ({ mood }, { result, emitted, events }) =>
        store.low() >= 0n && result === mood && emitted("Priced", ANY, mood) && events("Priced").length === 1);
    s.handler("both").inputs({ n: [1n, 200n] }).call(({ n }) => [store.setHigh(n === 1n ? 0n : 9n), store.setLow(n)]).mayRevert()
      .always("undone", ({ n }, { error, errorArgs }) => store.high() === 0n && (n === 1n || (error === "TooHigh" && errorArgs[0] === n)));
    s.handler("low").inputs({ n: range(0n, 5n) }).call(({ n }) => store.setLow(n))
      .onSuccess("wrong: It is never five", () => equal(store.low() % 5n, store.low()));
    s.invariant("view", () => store.fragile() >= 0n);`);

  expect(statuses(report)).toMatchObject({
    delta: "held",
    read: "held",
    event: "held",
    undone: "held",
    never: "unreached",
  });
  expect(messageOf(report, "wrong")).toBe("It is never five. Expected 5, but got 0. Last read: Store.low() = 5.");
  expect(messageOf(report, "view")).toContain("Store.fragile() reverted with Error(three)");
  expect(report.findings.find(({ name }) => name === "view")?.place).toMatchObject({
    path: "store.cupel.ts",
    line: FIRST_LINE + 13,
  });
  expect(report.findings).toHaveLength(2);
});

test("an invariant is run again whenever anything that it reads has changed", async () => {
  const { report } = await fuzzStore(`
    const model = s.model({ marks: [] });
    s.handler("high").call(() => store.setHigh(store.high() + 1n));
    s.handler("append").call(() => store.append());
    s.handler("wait").call(() => s.wait(1n));
    s.handler("pay").call(() => store.payable(1n).pay());
    s.handler("note").call(() => {}).update(() => model.marks.push(0));
    const start = s.now();
    s.invariant("view", () => store.high() < 3n);
    s.invariant("slot", () => s.read(store.storage.list.length) < 3n);
    s.invariant("time", () => s.now() - start < 3n);
    s.invariant("ether", () => s.read(s.etherOf(store.address)) < 3n);
    s.invariant("model", () => model.marks.length < 3);
    s.invariant("start", () => store.low() > 0n);`);

  const lengths = Object.fromEntries(report.findings.map(({ name, sequence }) => [name, sequence.length]));
  expect(lengths).toEqual({ view: 3, slot: 3, time: 3, ether: 3, model: 3, start: 0 });
});

test("the search solves for an arbitrary input, and a failed assert is a finding even where reverts are not", async () => {
  const { report } = await fuzzStore(
    `s.handler("secret").inputs({ note: arbitrary("bytes"), guess: arbitrary("uint256") })
      .call(({ guess, note }) => store.secret(guess, note)).mayRevert();`,
    ["--calls", "20000", "--fail-fast"],
  );
  expect(report.findings).toMatchObject([{ name: "secret.asserts", sequence: [{ action: "secret" }] }]);
});

test("raw calls, encodings and contracts that a step creates", async () => {
  const { report } = await fuzzStore(`
    s.handler("raw").inputs({ n: [7n, 101n] }).call(({ n }) => s.send(store.address, 0n, encodeCall(store.setLow, n)))
      .guard("TooHigh", ({ n }) => n > 100n && [n, "Cross"])
      .onSuccess("RAW", (_, { result }) => result === "0x" && store.low() === 7n);
    s.handler("gift").from(alice).call(() => s.send(bob, 5n))
      .onSuccess("GIFT", (_, { delta }) => delta(() => s.read(s.etherOf(bob))) === 5n);
    s.invariant("HASH", () => keccak256(encode("uint256", 0n)).startsWith("0x290decd9548b62a8d603"));
    const children = s.model([]);
    s.handler("spawn").inputs({ seed: range(1n, 9n) }).call(({ seed }) => store.spawn(seed))
      .update(({ seed }, { result }) => children.push({ address: result, seed }));
    s.handler("ask").inputs({ child: children }).call(({ child }) => s.at("Child", child.address).seed())
      .onSuccess("CHILD", ({ child }, { result }) => result === child.seed);
    s.handler("spin").weight(0.05).call(() => store.spin());`);

  expect(statuses(report)).toMatchObject({
    RAW: "held",
    "raw.guards": "held",
    GIFT: "held",
    HASH: "held",
    CHILD: "held",
  });
  expect(report.findings).toMatchObject([{ name: "spin.succeeds", message: expect.stringContaining("out of gas") }]);
});

test("what was never reached is said so, and a run that tested nothing is an error", async () => {
  const partly = await fuzzStore(`
    s.handler("low").call(() => store.setLow(1n)).guard("TooHigh", () => false);
    s.handler("idle").inputs({ n: () => [] }).call(() => store.append()).onSuccess("IDLE", () => true);`);
  expect(partly.status).toBe(0);
  expect(statuses(partly.report).IDLE).toBe("unreached");
  expect(partly.report.handlers[0].guards).toEqual([{ name: "TooHigh", reached: 0 }]);
  expect(partly.stderr).toMatch(/idle never succeeded: skipped[\s\S]*low never reached its guard for TooHigh/);

  const wholly = await fuzzStore('s.handler("low").call(() => store.setLow(101n)).mayRevert();');
  expect(wholly.status).toBe(2);
  expect(wholly.stderr).toMatch(/nothing was tested.\s+low: TooHigh/);
});

test("each target has its own handlers, budget and stream, and flags win", async () => {
  const spec = storeSpec(
    `const low = s.handler("low").inputs({ n: range(0n, 9n) }).call(({ n }) => store.setLow(n));
    const high = s.handler("high").call(() => store.setHigh(1n)).onSuccess("HIGH", () => true);
    const model = s.model({ steps: 0 });
    low.update(() => model.steps++);
    s.invariant("SHORT", () => model.steps <= 4);
    s.target("one", { handlers: [low] });
    s.target("two", { handlers: [low, high], calls: 300 });`,
    '{ name: "store", seed: 7, iterations: 5, sequenceLength: 4 }',
  );
  const { report } = await fuzz(spec);
  expect(report.targets).toMatchObject([
    { name: "one", seed: "7", iterations: 5 },
    { name: "two", seed: "7", calls: 300 },
  ]);
  expect(report.properties.filter(({ name }) => name === "HIGH").map(({ target }) => target)).toEqual(["two"]);

  expect(report.findings).toEqual([]);

  const alone = await fuzz(spec, ["--target", "two"]);
  expect(alone.report.handlers).toEqual(report.handlers.filter(({ target }) => target === "two"));
  const flagged = await fuzz(spec, ["--seed", "1", "--calls", "50"]);
  expect(flagged.report.targets).toMatchObject([
    { seed: "1", calls: 50 },
    { seed: "1", calls: 50 },
  ]);
});
