import fc from "fast-check";
import { expect, test } from "vitest";
import { Random } from "../../src/search/random.ts";
import { MUTATIONS } from "../../src/targets/spec/tampering/mutations.ts";
import { cupel, edit, forgeTest, fuzz, tempProject, writeFiles } from "../support/index.ts";
import { doorProject, fuzzDoor, plainProject } from "./support.ts";

// Holder and issuer are often the same, and the amount is often zero: swapping or emptying those changes nothing.
const TICKETS = `const ticketOf = ({ holder, issuer, amount }) => keccak256(encode("address, address, uint256", holder, issuer, amount));
  const send = ({ holder, issuer, amount }, ticket) => door.redeem(holder, issuer, amount, ticket);
  const redeem = s.handler("redeem").inputs({ holder: [alice, bob], issuer: [alice, bob], amount: [0n, 5n] })
    .call((inputs) => send(inputs, ticketOf(inputs)));
  const forged = s.tamper("forged", redeem)
    .valid(({ holder, issuer, amount }) => ({ proof: ticketOf({ holder, issuer, amount }), statement: { holder, issuer, amount } }))
    .submit(({ proof, statement }) => send(statement, proof))
    .refuses("proof").refuses("values", "BadTicket").refuses("empties", "BadTicket").refuses("replay", "BadTicket");
  s.target("door", { handlers: [forged] });`;
const FEW = ["--calls", "40"];

test("a sound verifier passes every kind of mutation, each from the same state", async () => {
  const { status, report } = await fuzzDoor("", TICKETS, FEW);
  const reached = Object.fromEntries(report.handlers[0].guards?.map(({ name, reached }) => [name, reached]) ?? []);
  expect([status, reached.replay, reached.proof]).toEqual([0, 40, 40 * 11]);
  expect(reached.values).toBeGreaterThan(40 * 3);
  expect(reached.values).toBeLessThan(40 * 4);
});

test.each([
  [
    "long tickets",
    /^With a byte added to the proof, expected a refusal, but it was accepted. Also wrong: a word added/,
  ],
  ["any order", /^With holder and issuer swapped, expected BadTicket, but it was accepted\.$/],
  ["replay", /^With a replay, expected BadTicket, but it was accepted\.$/],
  ["refuses all", /^With nothing changed, expected acceptance, but got BadTicket\(\)\.$/],
  ["asserts", /^With the last byte of the proof cut, expected a refusal, but got Panic\(0x01\)/],
])("the flaw %s is one finding of one step", async (flaw, message) => {
  const { findings } = (await fuzzDoor(flaw, TICKETS, FEW)).report;
  expect(findings.map((finding) => [finding.message, finding.sequence.length])).toEqual([
    [expect.stringMatching(message), 1],
  ]);
});

test("the trace and the exported test hold the forgery that got through, and no other", async () => {
  const root = doorProject("replay", TICKETS);
  await fuzz(root, [...FEW, "--pin"]);
  expect((await cupel(["replay", root])).stdout.match(/Door\.redeem\(/g)).toHaveLength(2);
  writeFiles(root, { "foundry.toml": '[profile.default]\nsrc = "src"\n' });
  expect((await cupel(["export", root, "--out", `${root}/test`])).status).toBe(0);
  expect(Object.values(await forgeTest(root))).toEqual([
    { status: "Failure", reason: "next call did not revert as expected" },
  ]);
});

test.each([
  ["pairs.sort()", []],
  ["pairs", [/public inputs reversed, expected acceptance, but got false/]],
  ["pairs.filter(([name]) => name.length === 1).sort()", [/a public input appended, expected a refusal/]],
])("a verifier that is a function and reads %s", async (reading, messages) => {
  const root = plainProject(
    `const digest = (pairs) => Buffer.from(String(${reading}));`,
    `const sign = s.handler("sign").inputs({ a: range(1n, 9n) }).call(() => {});
    s.tamper("forged", sign)
      .valid(({ a }) => ({ statement: { a, b: "two" }, proof: digest(Object.entries({ a, b: "two" })) }))
      .submit(({ proof, statement }) => digest(Object.entries(statement)).equals(proof))
      .refuses("proof").refuses("values").refuses("list").anyOrder();`,
  );
  const { findings, errors } = (await fuzz(root, FEW)).report;
  expect([errors, findings.map(({ message }) => message)]).toEqual([[], messages.map((m) => expect.stringMatching(m))]);
});

test("mutations leave the original as it is, and changed values keep their type and size", () => {
  const hex = fc.uint8Array({ minLength: 1 }).map((bytes) => `0x${Buffer.from(bytes).toString("hex")}`);
  const scalar = fc.oneof(fc.bigInt(0n, 255n), fc.boolean(), hex, fc.uint8Array({ minLength: 1 }));
  const value = fc.oneof(scalar, fc.array(scalar, { maxLength: 3 }), fc.record({ x: scalar, y: scalar }));
  const shape = (member: unknown): unknown => {
    if (typeof member === "bigint") return member >= 0n && member <= 255n;
    if (typeof member === "string" || member instanceof Uint8Array) return member.length;
    return typeof member === "object" ? Object.values(member as object).map(shape) : typeof member;
  };
  const property = fc.property(value, fc.record({ a: value, b: value }), fc.nat(), (proof, statement, seed) => {
    const [valid, copy] = [{ proof, statement }, structuredClone({ proof, statement })];
    const context = { random: new Random(BigInt(seed)), actors: [] };
    for (const derive of Object.values(MUTATIONS)) derive(valid, context);
    expect(valid).toEqual(copy);
    for (const mutation of [...MUTATIONS.values(valid, context), ...MUTATIONS.empties(valid, context)]) {
      expect(shape(mutation.statement)).toEqual(shape(statement));
      if (mutation.name.endsWith("changed")) expect(mutation.statement).not.toEqual(statement);
    }
  });
  fc.assert(property, { seed: 1 });
});

test("the permit example is clean, and finds a token that forgets its nonces", async () => {
  const root = tempProject("examples/permit");
  const clean = await fuzz(root, ["--iterations", "10"]);
  expect([clean.status, clean.report.warnings]).toEqual([0, []]);
  const flaw = "function _useNonce(address) internal pure override returns (uint256) { return 0; }";
  edit(root, "src/Coin.sol", "    constructor()", `${flaw}\n    constructor()`);
  const { findings } = (await fuzz(root, ["--iterations", "10"])).report;
  expect(findings.find(({ message }) => message.includes("With a replay"))?.sequence).toHaveLength(1);
});
