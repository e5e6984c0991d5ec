import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cupel, edit, fuzz, tempProject } from "../support/index.ts";

const project = (name) => tempProject(join(import.meta.dirname, "fixtures", name));

async function firstFinding(fixture, contract) {
  const { report } = await fuzz(project(fixture), ["--contract", contract, "--fail-fast"]);
  expect(report.findings).toHaveLength(1);
  return report.findings[0].sequence;
}

describe("structured values", () => {
  test.each([
    ["Relay", /^Relay\.batch\(\[forward\(Token, transferFrom\(0xa11Ce\w+, address\(0\), 777\)\)\]\)$/],
    ["Decodes", /^Decodes\.route\(abi\.encode\(\{pool: address\(0\), fees: \[0, 3000\], note: ""\}, 123456789\)\)$/],
    ["Lists", /^Lists\.pay\(\[.*\], \[0, 0, 0, 0\], \[.*true.*\], \[.*\], [1-3]\)$/],
    ["Markets", /^Markets\.supply\(\{asset: Markets, rate: 257327417311663616, oracle: 0x\w{64}\}\)$/],
    ["Tangled", /^Tangled\.enter\(/],
  ])("breaks %s in one call, which is shrunk and shown decoded", async (contract, text) => {
    expect((await firstFinding("structured", contract)).map((call) => call.text)).toEqual([
      expect.stringMatching(text),
    ]);
  });

  test("hands a logged struct back, and again when the call that made it shrinks", async () => {
    const [place, first, second] = await firstFinding("structured", "Orders");
    expect(place.text).toBe("Orders.place(0)");
    expect(first.text).toMatch(/^Orders\.fill\(\{maker: 0x10000, amount: 0,/);
    expect(second.args).toEqual(first.args);
  });

  test("gets a blocked handler through by writing under the keys that it reads", async () => {
    const sequence = await firstFinding("structured", "Blocked");
    expect(sequence.map(({ action }) => /\.(\w+)/.exec(action)?.[1]).sort()).toEqual([
      "fund",
      "list",
      "payOut",
      "queue",
      "stake",
    ]);
  });

  test("waits for an exact block that is several delays away", async () => {
    const sequence = await firstFinding("structured", "ExactBlock");
    expect(sequence.map(({ text, blocks }) => [text, blocks])).toEqual([
      ["ExactBlock.open()", undefined],
      ["ExactBlock.settle()", "400000"],
      ["ExactBlock.raise()", undefined],
    ]);
  });

  test.each([
    ["structured", "Relay", 60_000],
    ["structured", "Orders", 60_000],
    ["signed", "Counted", 15_000],
  ])("reports the same bytes on any number of workers: %s, %s", async (fixture, contract, calls) => {
    const root = project(fixture);
    const run = (workers) =>
      cupel(["fuzz", root, "--contract", contract, "--json", "--calls", `${calls}`, "--workers", workers]);
    const [one, three] = [await run("1"), await run("3")];
    expect(JSON.parse(one.stdout).calls).toBe(calls);
    expect(three.stdout).toBe(one.stdout);
  });
});

describe("signing", () => {
  test("signs each call for its nonce, and again as its arguments shrink", async () => {
    const sequence = await firstFinding("signed", "Counted");
    expect(sequence.map(({ args }) => args[1])).toEqual(["501", "501", "501"]);
    expect(new Set(sequence.map(({ args }) => args[2])).size).toBe(3);
  });

  test("replays a signature that its owner has given", async () => {
    const [given, replayed, ...more] = await firstFinding("signed", "Replayable");
    expect(more).toEqual([]);
    expect(given.sender).toBe(given.args[0]);
    expect(replayed.args).toEqual(given.args);
    expect(replayed.sender).not.toBe(given.sender);
  });

  test("a case still fails after an edit that only changes the digest", async () => {
    const root = project("signed");
    await fuzz(root, ["--contract", "Replayable", "--fail-fast", "--pin"]);
    edit(root, "Signed.sol", "abi.encode(owner, amount, nonces[owner])", "abi.encode(amount, owner, nonces[owner], 2)");
    expect((await cupel(["replay", root])).status).toBe(1);
    edit(root, "Signed.sol", "if (countsNonces) nonces", "nonces");
    expect((await cupel(["replay", root])).status).toBe(0);
  });

  test.each([
    ["SoundPermit", "pay"],
    ["SoundVoucher", "redeem"],
  ])("forges nothing for %s, though its signatures are accepted", async (contract, handler) => {
    const { status, report } = await fuzz(project("signed"), ["--contract", contract, "--calls", "15000"]);
    expect(status).toBe(0);
    expect(report.handlers.find(({ name }) => name.endsWith(handler))?.successes).toBeGreaterThan(20);
  });
});
