import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { numberLiteral } from "../../src/findings/export/numbers.ts";
import { cupel, edit, forgeTest, fuzz, tempProject } from "../support/index.ts";

async function exportTests(root: string) {
  const exit = await cupel(["export", root, "--out", join(root, "test/cupel")]);
  const texts = readdirSync(join(root, "test/cupel")).map((name) =>
    readFileSync(join(root, "test/cupel", name), "utf8"),
  );
  return { ...exit, texts };
}

async function underForge(root: string) {
  const results = Object.entries(await forgeTest(root, ["--match-contract", "Cupel_"]));
  return Object.fromEntries(
    results.map(([name, { status, reason }]) => [name.split(".test_")[1], status === "Failure" ? reason : status]),
  );
}

test("a test reuses the set-up and makes typed calls, and passes once the bug is fixed", async () => {
  const root = tempProject("test/findings/fixtures/plain-export");
  await fuzz(root, ["--calls", "150000"]);
  const { status, stderr, texts } = await exportTests(root);
  expect([status, stderr]).toEqual([0, expect.not.stringContaining("warning")]);
  for (const text of texts) {
    expect(text.split("\n").length).toBeLessThan(50);
    expect(text).toContain("deskTest.setUp();");
    expect(text).not.toContain('hex"');
  }
  const all = texts.join("");
  expect(all).toMatch(
    /desk\.place\(Desk\.Order\(\{side: Desk\.Side\.Sell, price: Price\.wrap\(5e18\), legs: legs, .*\}\), desk\)/,
  );
  expect(all).toMatch(/legs\[1\] = Leg\(\{shift: -7, payee: payable\(/);
  expect(all).toContain('desk.relay(abi.encodeWithSignature("settle(uint256)", 9))');

  const reasons = { invariant_placed: "misplaced", invariant_relayed: "relayed", invariant_fresh: "stale" };
  expect(await underForge(root)).toMatchObject(reasons);
  edit(root, "src/Desk.sol", "BUGGY = true", "BUGGY = false");
  expect(new Set(Object.values(await underForge(root)))).toEqual(new Set(["Success"]));
});

test("a spec's test never passes while its bug is there, in whatever form", async () => {
  const root = tempProject({
    "foundry.toml": "[profile.default]\n",
    "src/Box.sol": `pragma solidity ^0.8.20;
      contract Box {
        mapping(address => uint256) public shares;
        event Noted(uint256 amount);
        function deposit(uint256 amount) external { shares[msg.sender] += amount / 2; }
        function note(uint256 amount) external { emit Noted(amount + 1); }
      }
      contract Factory { Box public box = new Box{salt: 0}(); }`,
    "box.cupel.ts": `import { range, spec } from "cupel";
      export default spec("box", (s) => {
        const box = s.at("Box", s.deploy("Factory").box());
        s.handler("deposit").inputs({ x: range(100n, 1000n) }).call(({ x }) => box.deposit(x))
          .onSuccess("B-1: A deposit credits x", ({ x, caller }, { delta }) => delta(() => box.shares(caller)) === x);
        s.handler("note").inputs({ x: range(1n, 9n) }).call(({ x }) => box.note(x))
          .onSuccess("B-2: The event has x", ({ x }, { events }) => events("Noted")[0][0] === x);
      });`,
  });
  await fuzz(root, ["--calls", "200", "--pin"]);
  const { stderr } = await exportTests(root);
  expect(stderr).toMatch(/is skipped where it cannot tell whether the bug is there: .*events/);

  // Any edit moves the address that CREATE2 gives.
  edit(root, "src/Box.sol", "contract Box {", "contract Box { // edited");
  expect(await underForge(root)).toEqual({ B_1: "B-1 is broken.", B_2: "Skipped" });
  edit(root, "src/Box.sol", "amount / 2", "amount / 4");
  expect(await underForge(root)).toEqual({ B_1: "Skipped", B_2: "Skipped" });
  edit(root, "src/Box.sol", "amount / 4", "amount");
  // Forge looks at the first revert of a test, even one that was caught, to tell a skip from a failure.
  edit(root, "src/Box.sol", "emit Noted(", "try this.fails() {} catch {} emit Noted(");
  edit(root, "src/Box.sol", "event Noted", "function fails() external pure { revert(); } event Noted");
  expect(await underForge(root)).toEqual({ B_1: "Success", B_2: "Skipped" });
});

test("a secret that only a step marks is read from the environment", async () => {
  const key = 0xfeedface0123456789abcdef55aa55aan;
  const root = tempProject({
    "foundry.toml": "[profile.default]\n",
    "src/Lock.sol":
      "pragma solidity ^0.8.20; contract Lock { function open(uint256 key) external { assert(key == 0); } }",
    "lock.cupel.ts": `import { spec } from "cupel";
      export default spec("lock", (s) => {
        const lock = s.deploy("Lock");
        s.leaks("L-1");
        s.handler("open").call(() => lock.open(s.secret("key", ${key}n)));
      });`,
  });
  await fuzz(root, ["--calls", "20"]);
  const all = (await exportTests(root)).texts.join("");
  expect(all).toContain('lock.open(vm.envUint("CUPEL_SECRET_KEY"))');
  expect(all.replaceAll("_", "")).not.toMatch(new RegExp(`${key}|${key.toString(16)}`));
  const results = await forgeTest(root, [], { CUPEL_SECRET_KEY: String(key) });
  expect(Object.values(results).map(({ reason }) => reason)).toContain("panic: assertion failed (0x01)");
});

test("a selfdestruct takes effect before the check", async () => {
  const root = tempProject("test/harness/cases/old-selfdestruct");
  await fuzz(root, ["--calls", "2000"]);
  await exportTests(root);
  expect(await underForge(root)).toEqual({ invariant_logicExists: "logic is gone" });
});

test("a number keeps its value however it is written", () => {
  const evaluate = (text: string): bigint =>
    new Function(
      `return ${text
        .replaceAll("_", "")
        .replace(/type\(uint(\d+)\)\.max/, "(2 ** $1 - 1)")
        .replace(/(\d+)e(\d+)/, "($1 * 10 ** $2)")
        .replace(/\d+/g, "$&n")}`,
    )();
  const nearPowers = fc.tuple(fc.constantFrom(2n, 10n), fc.bigInt(0n, 256n), fc.bigInt(-2000n, 3n), fc.bigInt(1n, 30n));
  const numbers = nearPowers.map(
    ([base, power, offset, factor]) => factor * base ** power + (offset % 2n ? offset : 0n),
  );
  for (let power = 0n; power < 78n; power++) expect(evaluate(numberLiteral(10n ** power))).toBe(10n ** power);
  fc.assert(
    fc.property(numbers, (value) => {
      fc.pre(value >> 256n <= 0n);
      expect(evaluate(numberLiteral(value))).toBe(value);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
