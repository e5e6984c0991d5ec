import { expect, test } from "vitest";
import { Step } from "../../src/search/sequence.ts";
import { shrink } from "../../src/search/shrink/shrinker.ts";
import { seconds, sender, show, Toy, uint } from "./toy.ts";

const idle = [[], () => {}];
const add = (t, key, amount) => t.set(key, t.get(key) + amount);

/** Shrinks calls given as `[name, ...values]`, keeping the failure "bug". */
async function shrunk(definition, calls) {
  const toy = new Toy(definition);
  const names = Object.keys(definition.handlers);
  const original = calls.map(([name, ...values]) => Step.of(toy.actions, names.indexOf(name), values));
  const { steps } = await shrink(toy, original, {
    evidenceIn: ({ failures }) => failures.find(({ key }) => key === "bug"),
    atEnd: definition.finally !== undefined,
    muted: [],
    maxCandidates: Number.POSITIVE_INFINITY,
    stopped: () => false,
  });
  return show(toy.storeCalls(steps)).join(" ");
}

test("keeps the same failure rather than an easier one", async () => {
  const handlers = { f: [[uint("x")], (t, x) => t.fail(x > 1_234_567n ? "bug" : "other")], idle };
  expect(await shrunk({ handlers }, [["idle"], ["f", 2n ** 200n], ["idle"]])).toBe("f(1234568)");
});

test("moves a negative number toward zero", async () => {
  const handlers = { f: [[{ kind: "int", name: "x", bits: 64 }], (t, x) => x < -5000n && t.fail("bug")] };
  expect(await shrunk({ handlers }, [["f", -(2n ** 63n)]])).toBe("f(-5001)");
});

test("keeps the delays of the calls that it drops, and no more than it needs", async () => {
  const handlers = {
    plant: [[seconds], (t) => t.set("planted", t.get("now") + 1n)],
    prune: [[seconds], (t) => t.require(false)],
    pick: [
      [seconds],
      (t) => t.get("planted") > 0n && t.get("now") + 1n >= t.get("planted") + 1_000_000n && t.fail("bug"),
    ],
  };
  const calls = [["prune", 9n], ["plant", 77n], ...Array(5).fill(["prune", 300_000n]), ["pick", 5n]];
  expect(await shrunk({ handlers }, calls)).toBe("plant(0) pick(1000000)");
});

test("folds amounts into one call, and lowers a sender that must stay the same", async () => {
  const handlers = {
    put: [[sender, uint("x", 64)], (t, who, x) => add(t, who, x)],
    take: [[sender], (t, who) => t.get(who) >= 1000n && t.fail("bug")],
  };
  expect(await shrunk({ handlers }, [...Array(4).fill(["put", 2n, 300n]), ["take", 2n]])).toBe("put(0,1000) take(0)");
});

test("renumbers ids when it drops what made an earlier one", async () => {
  const handlers = {
    open: [[], (t) => add(t, "count", 1n)],
    fill: [[uint("id")], (t, id) => id < t.get("count") && t.set(`full${id}`, 1n)],
    spill: [[uint("id")], (t, id) => t.get(`full${id}`) > 0n && t.fail("bug")],
  };
  const calls = [...Array(12).fill(["open"]), ["fill", 11n], ["spill", 11n]];
  expect(await shrunk({ handlers }, calls)).toBe("open() fill(0) spill(0)");
});

test("drops calls that only cancel each other", async () => {
  const move = (key, by) => [[], (t) => add(t, key, by)];
  const handlers = { up: move("y", 1n), down: move("y", -1n), right: move("x", 1n) };
  const check = (t) => t.get("x") === 5n && t.get("y") === 0n && t.fail("bug");
  const calls = [["up"], ...Array(5).fill(["right"]), ["down"]];
  expect(await shrunk({ handlers, finally: check }, calls)).toBe(Array(5).fill("right()").join(" "));
});

test("drops the members of a bundle and the letters of a string", async () => {
  const options = [uint("approve"), { kind: "string", name: "note" }, uint("spend")];
  const bundle = { kind: "array", name: "calls", element: { kind: "union", name: "call", options } };
  const spoils = (members) => members.some(([option, note]) => option === 1n && note.indexOf(0x21) > 0);
  const handlers = { bundle: [[bundle], (t, members) => spoils(members) && members.at(-1)[1] > 8n && t.fail("bug")] };
  const members = [
    [0n, 5n],
    [1n, Buffer.from("hello, world! again")],
    [2n, 9n],
    [0n, 999n],
  ];
  expect(await shrunk({ handlers }, [["bundle", members]])).toBe(
    "bundle([{option:note,value:a!},{option:spend,value:9}])",
  );
});

test("drops a second actor whose part the first can play", async () => {
  const to = { kind: "address", name: "to", suggestions: [0n, 1n, 2n] };
  const handlers = {
    join: [[sender], (t, who) => t.set(who, 1n)],
    reward: [[], (t) => t.set("rewarded", t.get(0n))],
    move: [[sender, to], (t, who, to) => t.get("rewarded") > 0n && t.get(who) > 0n && to !== who && t.fail("bug")],
  };
  const calls = [["join", 0n], ["reward"], ["join", 1n], ["move", 1n, 0n]];
  expect(await shrunk({ handlers }, calls)).toBe(`join(0) reward() move(0,0x${"1".padStart(40, "0")})`);
});

test("stops lowering numbers that only ever give way to each other by a little", async () => {
  let runs = 0;
  const near = (t, a, b) => ++runs && a > 1000n && a < b && b < a + 9n && t.fail("bug");
  const handlers = { near: [[uint("a"), uint("b")], near] };
  expect(await shrunk({ handlers }, [["near", 3n ** 100n, 3n ** 100n + 5n]])).toMatch(/^near\(\d+,\s?\d+\)$/);
  expect(runs).toBeLessThan(10_000);
});
