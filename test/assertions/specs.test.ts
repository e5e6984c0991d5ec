import { expect, test } from "vitest";
import { typeErrors } from "../spec/support.ts";
import { fuzz, tempProject, writeFiles } from "../support/index.ts";

async function run(body: string, ...flags: string[]) {
  const root = tempProject("test/assertions/fixtures/spec");
  const source = `
    import { equal, spec } from "cupel";
    export default spec({ name: "lamp", sequenceLength: 5 }, (s) => {
      const [alice] = s.actors("alice");
      const lamp = s.at("Lamp", s.deploy("Front").address);
      const model = s.model({ lit: 0n });
      s.handler("light")
        .inputs({ colour: ["Red", "Green"] })
        .call(({ colour }) => lamp.light(colour))
        .guard("Full", () => model.lit >= 6n)
        .update((_, { events }) => (model.lit += BigInt(events("Lit").length)));
      s.invariant("MODEL: The model follows", () => lamp.lit() === model.lit);
      ${body}
    });`;
  writeFiles(root, { "lamp.cupel.ts": source });
  return { root, ...(await fuzz(root, ["--calls", "1500", ...flags])) };
}

test("sees decoded calls, events, changes and the state at each call, through a proxy and in bundles", async () => {
  const { root, status, report } = await run(`
    s.handler("both").skipIf(() => model.lit > 4n).call(() => lamp.lightBoth()).update(() => (model.lit += 2n));
    s.handler("late").call(() => { s.wait(1n); lamp.light("Red"); }).mayRevert().update(() => model.lit++);
    s.handler("other").call(() => lamp.as(alice).light("Red")).mayRevert().update(() => model.lit++);
    s.assertion("CALLS: Each is decoded", (tx) =>
      tx.callsTo(lamp.light).every(({ id, caller, args: [colour], result, before, after, events }) =>
        result === before(() => lamp.lit()) + 1n &&
        after(() => s.read(lamp.storage.uses(caller).last)) === colour &&
        equal(events("Lit", lamp), [[caller, colour]]) &&
        tx.calls[id + 1].kind === "delegatecall" && tx.calls[id + 1].parent?.id === id && tx.calls[id + 1].name === "light"));
    s.assertion("ONE: A transaction has one sender and one time", (tx) =>
      tx.calls.every(({ parent, caller }) => parent !== undefined || caller === tx.sender) && tx.delta(s.now) === 0n);
    s.assertion("CHANGES: Counts add up", (tx) => {
      const counts = tx.changesTo(lamp.storage.uses).filter(({ path }) => path[1] === "count");
      const rise = counts.reduce((sum, { before, after }) => sum + (after as bigint) - (before as bigint), 0n);
      return rise === tx.delta(() => lamp.lit()) && tx.changes.some(({ variable }) => variable === "lit");
    });
    s.assertion("BOTH: Only on its trigger", (tx) => tx.callsTo(lamp.lightBoth).length > 0, { on: [lamp.lightBoth] });
    s.attach("Limit", lamp, { args: [6n] });
    () => {
      // @ts-expect-error: constructor argument
      s.attach("Limit", lamp, { args: ["six"] });
      // @ts-expect-error: enum member
      s.assertion("A", (tx) => tx.callsTo(lamp.light)[0].args[0] === "Blue");
      // @ts-expect-error: event
      s.assertion("B", (tx) => tx.events("Unlit").length === 0);
    };`);
  expect(report.findings).toEqual([]);
  expect(status).toBe(0);
  for (const name of ["CALLS", "ONE", "CHANGES", "BOTH", "withinLimit"]) {
    expect(report.properties.find((property) => property.name === name)?.status, name).toBe("held");
  }
  expect(report.handlers.find(({ name }) => name === "(bundle)")?.successes).toBeGreaterThan(10);
  expect(await typeErrors(root)).toBe("");
});

test("a finding that needs a bundle keeps one of just the calls that matter", async () => {
  const { report } = await run(`s.assertion("TWO: One at a time", (tx) => tx.events("Lit").length < 2);`);
  expect(report.findings).toMatchObject([{ name: "TWO", sequence: [{ calls: [{}, {}] }] }]);
});

test("--assertion attaches to a spec's contract", async () => {
  const { report } = await run("", "--assertion", "LimitOfOne@Lamp");
  expect(report.findings).toMatchObject([
    { name: "withinLimit", sequence: [{ action: "light" }, { action: "light" }] },
  ]);
});

test.each([
  ['s.assertion("A", () => { lamp.light("Red"); return true; });', /light\(\) changes the chain/],
  ['s.assertion("A", (tx) => tx.callsTo(lamp).length === 0);', /callsTo\(\) takes a contract's function/],
  ['s.attach("Limit", lamp);', /takes \(uint256\)/],
  ['s.attach("Lamp", lamp);', /is no assertion/],
])("%s exits with 2", async (body, message) => {
  const { status, stderr } = await run(body);
  expect(stderr).toMatch(message);
  expect(stderr).toContain("lamp.cupel.ts:");
  expect(status).toBe(2);
});
