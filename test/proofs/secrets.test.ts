import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { keyOf, Needle } from "../../src/targets/spec/secrets/needle.ts";
import { redactor } from "../../src/targets/spec/secrets/redact.ts";
import { cupel, fuzz } from "../support/index.ts";
import { doorProject, fuzzDoor, plainProject, texts } from "./support.ts";

const NOTE = `s.leaks("privacy");
  s.handler("note").inputs({ pin: range(700_001n, 799_999n) }).secret("pin")
    .call(({ pin }) => door.note(MAX_UINT256 - pin)).mayRevert();`;
const FEW = ["--calls", "50"];

test.each([
  ["log", "the event Noted"],
  ["return", "the return data of Door.note"],
  ["revert", "the return data of Door.note"],
  ["inner call", "the calldata of Door.visitsOf"],
  ["storage", "the storage of Door.whole"],
  ["packed", "the storage of Door.packed"],
])("a secret in %s is found", async (flaw, place) => {
  const { findings } = (await fuzzDoor(flaw, NOTE, FEW)).report;
  expect(findings.map((finding) => [finding.name, finding.message, texts(finding)])).toEqual([
    ["privacy", `The secret pin shows in ${place}.`, ["note(pin: [REDACTED])"]],
  ]);
});

test("a part of a longer number, and a value that is public on purpose, are no leaks", async () => {
  const shifted = await fuzzDoor("shifted", NOTE, FEW);
  expect([shifted.status, shifted.report.properties[0]]).toMatchObject([0, { name: "privacy", checks: 50 }]);
  const body = `s.secret("pin", 123_456n);
    s.handler("note").call(() => door.note(MAX_UINT256 - s.disclose(123_456n)));`;
  expect((await fuzzDoor("log", body, FEW)).status).toBe(0);
});

test("a leak in set-up is found, and a secret that is too small to look for is said to be", async () => {
  const { report } = await fuzzDoor(
    "",
    `door.visitsOf(s.secret("key", 2n ** 200n + 1n)); s.secret("digit", 7n); s.handler("enter").call(() => door.enter(7n));`,
    FEW,
  );
  expect(report.findings.map((finding) => [finding.message, texts(finding)])).toEqual([
    [expect.stringContaining("The secret key shows in the calldata of Door.visitsOf."), []],
  ]);
  expect(report.warnings).toEqual([expect.objectContaining({ message: expect.stringMatching(/digit below 65,536/) })]);
});

test("no report shows a secret, and the case still replays", async () => {
  const key = 0x5ec2e75ec2e75ec2e75ec2e75ec2e75ec2e7n;
  const root = doorProject(
    "log",
    `const key = s.secret("key", ${key}n), phrase = s.secret("phrase", 'open "sesame" now');
    s.handler("note").inputs({ pin: [765_432n], salt: [key] }).secret("pin")
      .call(({ pin }) => { door.payable(pin).note(MAX_UINT256 - pin); door.redeem(alice, bob, 1n, encode("uint256", key)); })
      .guard("Zero", () => true);
    s.handler("pay").inputs({ pin: [765_432n] }).secret("pin").call(({ pin }) => door.payable(pin).note(0n))
      .onSuccess("P", ({ pin }) => equal([pin, phrase], [${key}n, ""]));
    s.handler("say").call(() => refuse("Error(" + key + ")")).mayRevert();`,
  );
  const files = { "--html": "r.html", "--junit": "r.xml", "--markdown": "r.md" };
  const flags = Object.entries(files).flatMap(([flag, file]) => [flag, join(root, file)]);
  const runs = [
    await cupel(["fuzz", root, "--workers", "1", ...FEW, "--pin", ...flags]),
    await fuzz(root, FEW),
    await cupel(["replay", root]),
    await cupel(["replay", root, "--json"]),
  ];
  expect(runs.map(({ status }) => status)).toEqual([1, 1, 1, 1]);
  const reports = [
    ...runs.map(({ stdout, stderr }) => stdout + stderr),
    ...Object.values(files).map((file) => readFileSync(join(root, file), "utf8")),
  ];
  for (const report of reports) {
    expect(report).toContain("[REDACTED]");
    expect(report).not.toMatch(new RegExp(`765[,_]?432|badf8|${String(key).slice(0, 12)}|5ec2e75e|sesame`, "i"));
  }
});

test("an adapter's answers are public unless it is trusted, and an error of the spec hides secrets too", async () => {
  const run = async (options: string, call: string) => {
    const head = `const Echo = adapter("echo", () => ({ say: (n) => ({ text: "got " + n }) }), ${options});`;
    const body = `const echo = s.connect(Echo), pin = s.secret("pin", 765_432n); s.handler("say").call(() => ${call});`;
    return (await fuzz(plainProject(head, body), FEW)).report;
  };
  const [leak] = (await run("{}", "echo.say(pin)")).findings;
  expect(leak.message).toContain("The secret pin shows in the answer of echo.say.");
  expect((await run("{ trusted: true }", "echo.say(pin)")).findings).toEqual([]);
  const { errors } = await run("{}", '{ throw new Error("no " + pin); }');
  expect(errors[0].message).toContain("Error: no [REDACTED]");
});

test("a secret is redacted in each of its spellings, up to the longest, and nothing else is", () => {
  const check = (bytes: Uint8Array) => {
    const hex = Buffer.from(bytes).toString("hex");
    const redact = redactor([new Needle("key", keyOf(bytes) as string, false)]);
    const number = BigInt(`0x${hex}`);
    for (const form of [`${number}`, `${number}n`, `0x${hex}`, `0x${hex.toUpperCase().padStart(64, "0")}`]) {
      expect(redact(`f(${form}, x)`)).toBe("f([REDACTED], x)");
    }
    expect(redact("ESAU-12 Door#2 uint256")).toBe("ESAU-12 Door#2 uint256");
  };
  const secrets = fc.uint8Array({ minLength: 1, maxLength: 40, min: 1, size: "max" });
  fc.assert(fc.property(secrets, check), {
    seed: 1,
    examples: [[Uint8Array.of(12)], [new Uint8Array(2048).fill(0xab)]],
  });
});
