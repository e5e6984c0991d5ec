import { expect, test } from "vitest";
import { fuzzDoor, texts } from "./support.ts";

const ENTER = `const enter = s.handler("enter").inputs({ count: range(1n, 12n) }).call(({ count }) => door.enter(count))
    .guard("TooMany", ({ count }) => count > 10n && [count]);`;
const CONTROLS = `${ENTER}
  s.control("locked: Nobody enters a locked door", enter).after(() => door.setLocked(true)).refusedWith("Locked");
  s.control("nobody", enter).with(() => ({ count: 0n })).refusedWith("Zero");
  s.control("crowd", enter).id("D-1").inputs({ extra: range(11n, 99n) })
    .with(({ extra }) => ({ count: extra })).refusedWith("TooMany", ({ count }) => [count]);
  s.invariant("D-2: A control leaves nothing behind", () => !door.locked());`;

test("controls start only from calls that would succeed, and leave nothing behind", async () => {
  const { status, report } = await fuzzDoor("", CONTROLS);
  expect([status, report.warnings]).toEqual([0, []]);
  expect(report.properties.filter(({ status }) => status === "held").map(({ name }) => name)).toEqual([
    "D-1",
    "D-2",
    "locked",
    "nobody",
    "enter.guards",
  ]);
  const locked = report.handlers.find(({ name }) => name === "locked");
  expect(locked?.skips).toBeGreaterThan(0);
  expect([locked?.successes, Object.keys(locked?.reverts ?? {})]).toEqual([0, ["Locked"]]);
});

test("acceptance in a state that the search reached is a finding", async () => {
  const { findings } = (await fuzzDoor("lock wears out", CONTROLS)).report;
  expect(findings.map(({ message }) => message)).toEqual([
    "Nobody enters a locked door. Expected Locked from locked, but it succeeded.",
  ]);
  expect(texts(findings[0])).toEqual(["enter(count: 1)", "enter(count: 1)", "locked(count: 1)"]);
});

test("so is a refusal for another reason", async () => {
  const { findings } = (await fuzzDoor("wrong error", CONTROLS)).report;
  expect(findings.map((finding) => [finding.message, texts(finding)])).toEqual([
    ["Expected Zero from nobody, but it reverted with Locked().", ["nobody(count: 0)"]],
  ]);
});

test("a control proves nothing where the unbroken call fails, or where it changes nothing", async () => {
  const { report } = await fuzzDoor(
    "",
    `${ENTER}
    const shut = s.handler("shut").call(() => { door.setLocked(true); door.enter(1n); }).mayRevert();
    s.control("vacuous", shut).after(() => door.setLocked(true)).refusedWith("Locked");
    s.control("same", enter).with(({ count }) => ({ count })).refusedWith("Zero");
    s.control("early", enter).after(() => door.enter(0n)).refusedWith("Zero");`,
  );
  const unreached = report.properties.filter(({ status }) => status === "unreached");
  expect(unreached.map(({ name }) => name)).toEqual(["same", "vacuous", "shut.asserts"]);
  expect(report.findings.map(({ message }) => message)).toEqual([expect.stringMatching(/early.*Zero in after\(\)/)]);
});

test.each([
  ['s.control("c", enter).refusedWith("Zero")', /door.cupel.ts:6: The control c breaks no rule/],
  ['s.control("c", enter).with(() => ({ cuont: 0n })).refusedWith("Zero")', /c has no input cuont/],
  ['s.control("enter", enter).after(() => 0).refusedWith("Zero")', /Two steps are named enter/],
  ['s.tamper("t", enter).valid(() => 0).submit(() => 0)', /t tries no mutation/],
])("%s is refused", async (line, message) => {
  const { status, report } = await fuzzDoor("", `${ENTER}\n${line};`);
  expect([status, report.errors[0].message]).toEqual([2, expect.stringMatching(message)]);
});
