import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cupel, edit, fuzz, tempProject, writeFiles } from "../support/index.ts";
import { typeErrors } from "./support.ts";

const IMPORTS = 'import { arbitrary, arrayOf, MAX_UINT256, range, spec, tuple } from "cupel";';
const BANK = 'const bank = s.deploy("Bank"), [alice, bob] = s.actors("alice", "bob");';

async function fuzzBank(body: string, args = ["--calls", "2000"]) {
  const root = tempProject("test/spec/fixtures/bank");
  writeFiles(root, { "bank.cupel.ts": `${IMPORTS}\nexport default spec("bank", (s) => {\n${body}\n});\n` });
  const path = join(root, "bank.cupel.ts");
  return { root, path, ...(await fuzz(path, args)) };
}

const texts = ({ sequence }) => sequence.map(({ text }) => text);

test("a spec starts from a setUp, and has its variables, constants and labels by name, with types", async () => {
  const { root, report } = await fuzzBank(`
    const { bank, alice, bobSmith, KEEPER } = s.setUp("BankTest");
    s.handler("lock").only(KEEPER, "NotOwner", { args: ({ caller }) => [caller] }).call(() => bank.lock());
    s.invariant("SET-UP", () => bank.balanceOf(bobSmith) === 7n && alice.endsWith("a11ce") && s.deployer === KEEPER);
    // @ts-expect-error
    void (() => [bank.missing(), s.setUp("BankTest").nobody]);`);
  expect(report.properties.map(({ status }) => status)).toEqual(["held", "held", "held"]);
  expect(Object.keys(report.handlers[1].callers)).toEqual(["alice", "bobSmith", "testContract"]);
  expect(await typeErrors(root)).toBe("");
});

test("a re-entrant actor drains a bank that pays before it books, and the case passes once that is fixed", async () => {
  const { root, report } = await fuzzBank(
    `${BANK} s.reentrant("mallory");
    s.handler("deposit").inputs({ wei: range(1n, 9n) }).call(({ wei }) => bank.payable(wei).deposit());
    s.handler("withdraw").call(() => bank.withdraw()).mayRevert();
    s.invariant("SOLVENT", () => s.read(s.etherOf(bank.address)) >= bank.total());`,
    ["--calls", "3000", "--pin"],
  );
  expect(texts(report.findings[0]).slice(2)).toEqual(["withdraw(), with mallory calling back withdraw()"]);
  expect((await cupel(["replay", join(root, "bank.cupel.ts")])).status).toBe(1);
  edit(root, "src/Bank.sol", "(bool ok,) =", "total -= amount; balanceOf[msg.sender] = 0; (bool ok,) =");
  expect((await cupel(["replay", join(root, "bank.cupel.ts")])).status).toBe(0);
});

test.each([
  ["fee", ["Fee"]],
  ["false", ["ReturnsFalse"]],
  ["hooks", []],
])("a hostile token's %s", async (misbehaviour, behaviours) => {
  const { report } = await fuzzBank(`${BANK}
    const token = s.hostileToken("EVIL", ["${misbehaviour}"]);
    token.mint(alice, 10n ** 9n);
    token.as(alice).approve(bank.address, MAX_UINT256);
    s.handler("credit").from(alice).inputs({ n: range(1n, 99n) }).call(({ n }) => bank.credit(token.address, n));
    s.invariant("BACKED", () => token.balanceOf(bank.address) === bank.credited());`);
  expect(report.findings.map(texts)).toEqual(
    behaviours.map((one) => [`EVIL.behave(behaviour: "${one}")`, "credit(n: 1)"]),
  );
});

test("composed pools are searched, stored by their parts, and replayed", async () => {
  const { root, path, report } = await fuzzBank(
    `${BANK}
    const order = tuple({ to: [alice, bob], amount: range(1n, 9n).map((tens) => tens * 10n) }).filter(({ to }) => to !== alice);
    s.handler("place").inputs({ orders: arrayOf(order, { min: 1, max: 3 }), pair: tuple([arbitrary("bool"), () => range(0n, bank.total())]) })
      .call(({ orders }) => bank.place(orders))
      .onSuccess("SHAPE", ({ orders, pair }) => orders.length >= 1 && orders.every(({ to }) => to === bob) && pair[1] === 0n);
    s.invariant("NONE", () => bank.ordered() === 0n);`,
    ["--calls", "5000", "--pin"],
  );
  expect(report.findings.map(({ name }) => name)).toEqual(["NONE"]);
  const orders = ["1", "1", "7"].map((amount) => ({ to: "bob", amount }));
  expect(report.findings[0].sequence[0].args).toEqual([{ orders, pair: [false, "0"] }]);
  expect((await cupel(["replay", path])).status).toBe(1);
  expect(await typeErrors(root)).toBe("");
});

test("a check at the end may make transactions, which are undone", async () => {
  const { report } = await fuzzBank(`${BANK}
    s.handler("deposit").from(alice).call(() => bank.payable(1n).deposit());
    s.handler("lock").from(s.deployer).weight(0.01).call(() => bank.lock());
    s.atEnd("LEAVE", () => { bank.as(alice).withdraw(); return bank.total() === 0n; });
    s.atEnd("KEPT", () => bank.total() === s.read(s.etherOf(bank.address)) && bank.total() === bank.balanceOf(alice));`);
  expect(report.findings.map((finding) => [finding.name, ...texts(finding)])).toEqual([["LEAVE", "lock()"]]);
  expect(report.findings[0].message).toContain("reverted with Error(locked)");
});

test("a constructor gets ether and a sender, and a contract may be known by its ABI alone", async () => {
  const { root, report } = await fuzzBank(`
    const alice = s.actor("alice");
    const { address } = s.as(alice).payable(5n).deploy("Bank");
    const bank = s.at(["function owner() view returns (address)", "function lock()"], address);
    // Its code returns 7, or reverts with Odd() when it is sent ether.
    const abi = [
      { type: "function", name: "seven", stateMutability: "payable", inputs: [], outputs: [{ type: "uint256" }] },
      { type: "error", name: "Odd", inputs: [] },
    ] as const;
    const odd = s.hash("Odd()").slice(2, 10);
    const seven = s.deploy({ name: "Seven", abi, bytecode: \`0x601a8060095f395ff334600c5760075f5260205ff35b63\${odd}5f526004601cfd\` });
    s.handler("lock").from(bank.owner()).call(() => bank.lock());
    s.handler("seven").inputs({ wei: [0n, 1n] }).call(({ wei }) => seven.payable(wei).seven())
      .guard("Odd" as "*", ({ wei }) => wei > 0n).onSuccess("SEVEN", (_, { result }) => result + 1n === 8n);
    s.invariant("FUNDED", () => s.read(s.etherOf(address)) === 5n && bank.owner() === alice);`);
  expect(report.properties.map(({ status }) => status)).toEqual(Array(4).fill("held"));
  expect(await typeErrors(root)).toBe("");
});

test("every function of the API has a comment with an example", () => {
  const files = [
    "api/spec",
    "api/handler",
    "api/values",
    "hostile/api",
    "controls/api",
    "tampering/api",
    "secrets/api",
  ];
  const lacking = [...files, "assertions/api", "adapters/api", "onchain/encoding"].flatMap((file) => {
    const text = readFileSync(`src/targets/spec/${file}.ts`, "utf8").replace(
      /^export interface AdapterOptions[^}]*}/m,
      "",
    );
    const declared = [
      ...text.matchAll(/(\/\*\*(?:(?!\*\/)[\s\S])*\*\/\n)?^(?:export function | {2}(?!if|return|throw))(\w+)[<(]/gm),
    ];
    expect(declared.length).toBeGreaterThan(0);
    return declared.filter(([, comment = ""]) => !comment.includes("@example")).map(([, , name]) => `${file}: ${name}`);
  });
  expect(lacking).toEqual([]);
});

test("a value is maximised", async () => {
  const { report } = await fuzzBank(`${BANK}
    s.handler("deposit").from(alice).skipIf(() => bank.total() > 0n).inputs({ wei: range(1n, 999n) })
      .call(({ wei }) => bank.payable(wei).deposit());
    s.handler("withdraw").call(() => bank.withdraw()).mayRevert();
    s.maximize("the total", () => bank.total());`);
  expect(report.optima).toMatchObject([{ name: "the total", value: "999" }]);
});

test("a skipped step is no call, and what only a dead handler would check is unreached", async () => {
  const { report } = await fuzzBank(`${BANK}
    s.handler("never").weight(20).skipIf(() => true).call(() => bank.lock());
    s.handler("dead").from(alice).call(() => bank.lock()).mayRevert();
    s.handler("deposit").call(() => bank.payable(1n).deposit());`);
  const [never, dead, deposit] = report.handlers;
  expect([never.skips > 2000, dead.calls + deposit.calls, report.calls]).toEqual([true, 2000, 2000]);
  expect(report.properties.map(({ status }) => status)).toEqual(["unreached", "held", "unreached"]);
});

test("an invariant sees a change of the model, even if it reads around the model", async () => {
  const { report } = await fuzzBank(`${BANK}
    const counts = new Map(), model = s.model({ counts });
    s.handler("count").call(() => bank.payable(1n).deposit()).update(() => model.counts.set(model.counts.size, 1));
    s.invariant("FEW", () => counts.size < 3);`);
  expect(report.findings.map(({ sequence }) => sequence.length)).toEqual([3]);
});
