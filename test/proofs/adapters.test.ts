import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeOperation, encodeOperation } from "../../src/targets/spec/adapters/wire.ts";
import { cupel, edit, fuzz } from "../support/index.ts";
import { plainProject, texts } from "./support.ts";

/** `flaw` is the first statement of `withdraw`, on line 6. */
function bankProject(flaw: string, options = "") {
  const head = `class Bank {
  #balance = 0n;
  async deposit(amount) { await null; this.#balance += amount; }
  withdraw(amount) {
    ${flaw};
    if (amount > this.#balance) throw Object.assign(new Error("no"), { code: "FUNDS" });
    this.#balance -= amount;
  }
  get balance() { return this.#balance; }
  copy() { const copy = new Bank(); copy.#balance = this.#balance; return copy; }
}
const Banking = adapter("bank", async () => new Bank(), { refusals: ["FUNDS"], ${options} });`;
  const body = `const bank = s.connect(Banking), model = s.model({ balance: 0n });
  s.handler("deposit").inputs({ amount: range(1n, 9n) }).call(({ amount }) => bank.deposit(amount))
    .update(({ amount }) => { model.balance += amount; })
    .onSuccess("B-1", ({ amount }, { delta }) => delta(() => bank.balance()) === amount);
  s.handler("withdraw").inputs({ amount: range(1n, 20n) }).call(({ amount }) => bank.withdraw(amount))
    .guard("Error(FUNDS)", ({ amount }) => amount > model.balance)
    .update(({ amount }) => { model.balance -= amount; });
  s.invariant("B-2", () => equal(bank.balance(), model.balance));`;
  return plainProject(head, body);
}

const BUDGET = ["--calls", "600"];

test("an object gets the same search, whether it is rebuilt or copied, on one worker or two", async () => {
  const flaw = "if (amount === 12n && this.#balance >= 12n) this.#balance++";
  const rebuilt = await fuzz(bankProject(flaw), BUDGET);
  const copied = await fuzz(bankProject(flaw, "copy: (bank) => bank.copy()"), [...BUDGET, "--workers", "2"]);
  expect(copied.stdout).toBe(rebuilt.stdout);
  const [finding, ...others] = rebuilt.report.findings;
  expect([others, finding.name, finding.sequence.length]).toEqual([[], "B-2", 3]);
  expect(finding.message).toBe("Expected 0, but got 1. Last read: bank.balance() = 1.");
});

test("a refusal that leaves a change behind is found, pinned, and passes once it is fixed", async () => {
  const flaw = 'console.log("checking"); if (amount > this.#balance) this.#balance = 0n';
  const root = bankProject(flaw);
  const { report, stderr } = await fuzz(root, [...BUDGET, "--pin"]);
  expect(stderr).toContain("checking");
  expect(report.findings.map(texts)).toEqual([["deposit(amount: 1)", "withdraw(amount: 2)"]]);
  const replay = await cupel(["replay", root]);
  expect([replay.status, replay.stdout]).toEqual([
    1,
    expect.stringMatching(/bank\.withdraw\(2\)[\s\S]*Error\(FUNDS\)/),
  ]);
  edit(root, "plain.cupel.ts", flaw, "");
  expect((await cupel(["replay", root])).status).toBe(0);
});

test.each([
  ["null.field", /bank\.withdraw\(1\) threw TypeError/],
  ['return Promise.reject(new Error("later"))', /bank\.withdraw\(1\) threw Error: later\./],
  ["process.exit(3)", /bank\.withdraw\(1\) ended its thread: .*status 3/],
  ["for (;;)", /bank\.withdraw\(1\) did not answer within 0\.4 s/],
  ["return new Promise(() => {})", /bank\.withdraw\(1\) did not answer within 0\.4 s/],
])("%s is reported with the operation that caused it", async (fault, message) => {
  const root = bankProject(`if (this.#balance > 0n) ${fault}`, message.source.includes("within") ? "timeout: 0.4" : "");
  const { status, report } = await fuzz(root, ["--calls", "40"]);
  expect([status, report.findings.map((finding) => [finding.name, finding.message, texts(finding)])]).toEqual([
    1,
    [["bank.answers", expect.stringMatching(message), ["deposit(amount: 1)", "withdraw(amount: 1)"]]],
  ]);
  if (message.source.includes("threw")) expect(report.findings[0].place?.line).toBe(6);
});

test("a target whose adapter is missing is skipped, and a run of only such targets fails", async () => {
  const root = plainProject(
    `const Prover = adapter("prover", async () => (await import("cupel-absent-prover")).default);
    const Clock = adapter("clock", () => ({ tick() {} }));`,
    `const prover = s.connect(Prover), clock = s.connect(Clock);
    const prove = s.handler("prove").call(() => prover.prove()), tick = s.handler("tick").call(() => clock.tick());
    s.target("proving", { handlers: [prove] });
    s.target("ticking", { handlers: [tick], adapters: [clock] });`,
  );
  const { status, report } = await fuzz(root, ["--calls", "20"]);
  expect([status, report.targets.map(({ status, reason }) => [status, reason])]).toEqual([
    0,
    [
      ["skipped", "The adapter prover is missing: the package cupel-absent-prover is not installed."],
      ["passed", undefined],
    ],
  ]);
  expect(report.properties.filter(({ name, status }) => name.startsWith("prove") && status === "held")).toEqual([]);
  expect((await fuzz(root, ["--target", "proving"])).status).toBe(2);
});

test("a set-up that needs a missing adapter skips the spec", async () => {
  const root = plainProject('const Keys = adapter("keys", () => undefined);', "const [key] = s.connect(Keys).list();");
  const { status, report } = await fuzz(root);
  expect([status, report.targets]).toMatchObject([2, [{ name: "plain", status: "skipped" }]]);
});

test.each([
  ['const A = adapter("a", () => ({}));', "a.nope()", /plain.cupel.ts:5: The adapter a has no member nope/],
  ['const A = adapter("a", () => ({ f() {} }));', "a.f(() => 1)", /An adapter takes numbers.*not a Function/],
  ['const A = adapter("a", () => ({ f: () => () => 1 }));', "a.f()", /must answer with plain data/],
  ['const one = { f() {} }, A = adapter("a", () => one);', "a.f()", /must make a fresh object each time/],
  ['const A = adapter("a", () => { throw new Error("no key"); });', "a.f()", /a did not start.*no key/],
  ['const A = adapter("a", () => ({}), { timeOut: 1 });', "a.f()", /the adapter a: there is no option timeOut/],
])("%s is a mistake of the spec", async (head, call, message) => {
  const root = plainProject(head, `const a = s.connect(A);\ns.handler("h").call(() => ${call});`);
  const { status, report } = await fuzz(root, ["--calls", "20"]);
  expect([status, report.errors[0].message]).toEqual([2, expect.stringMatching(message)]);
});

test("arguments reach an adapter as they were", () => {
  const values = fc.array(fc.oneof(fc.anything({ withBigInt: true, withMap: true, withSet: true }), fc.uint8Array()));
  fc.assert(
    fc.property(values, (args) => void expect(decodeOperation(encodeOperation("f", args))).toEqual(["f", args])),
    { seed: 1 },
  );
});
