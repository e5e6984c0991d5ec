import { describe, expect, test } from "vitest";
import { Evm, HARDFORKS, hardforkNamed, OP, pushSize, Status } from "../../src/evm/index.ts";
import { address, assemble, deploying, hex, RETURN_TOP } from "./support/assemble.ts";

const from = address(0x5e4de4);
const to = address(0xc0de);
const data = new Uint8Array(0);

/** PUSH0 is not there to be used before Shanghai. */
const ZERO = Uint8Array.of(OP.PUSH1, 0);

describe.each(["interpreter", "compiled"] as const)("on the %s tier", (tier) => {
  const engines = HARDFORKS.map((hardfork) => new Evm({ hardfork, tier }));

  /** The hardforks on which the code runs and the check then holds. */
  function where(code: Uint8Array, check: (outcome: ReturnType<Evm["call"]>, evm: Evm) => boolean) {
    const holds = (evm: Evm) => {
      const empty = evm.state.snapshot();
      evm.state.setCode(to, code);
      evm.state.setStorage(to, 1n, 5n);
      const result = check(evm.call({ from, to, data, gas: 1e6 }), evm);
      evm.state.restore(empty);
      return result;
    };
    return engines.filter(holds).map(({ hardfork }) => hardfork);
  }
  const since = (first) => HARDFORKS.slice(HARDFORKS.indexOf(first));
  const until = (first) => HARDFORKS.slice(0, HARDFORKS.indexOf(first));

  test.each([
    ["BASEFEE", "london"],
    ["PUSH0", "shanghai"],
    ["TLOAD", "cancun"],
    ["MCOPY", "cancun"],
    ["BLOBBASEFEE", "cancun"],
    ["CLZ", "osaka"],
  ])("%s is defined from %s on", (name, first) => {
    const code = assemble("1 1 1", Uint8Array.of(OP[name]));
    expect(where(code, ({ status }) => status === Status.Success)).toEqual(since(first));
    expect(where(code, ({ status }) => status === Status.UndefinedOpcode)).toEqual(until(first));
  });

  test("before Cancun, SELFDESTRUCT erases an old contract with its storage, and a revert of the state restores it", () => {
    const isErased = (_, { state }: Evm) => state.code(to).length === 0 && state.storage(to, 1n) === 0n;
    expect(where(assemble("CALLER SELFDESTRUCT"), isErased)).toEqual(until("cancun"));
    const isKept = (_, { state }: Evm) => state.code(to).length > 0 && state.storage(to, 1n) === 5n;
    expect(where(assemble("CALLER SELFDESTRUCT"), isKept)).toEqual(since("cancun"));
  });

  test("refunds are larger in Berlin", () => {
    const code = assemble(ZERO, "1 SSTORE CALLER SELFDESTRUCT");
    expect(where(code, ({ gasRefund }) => gasRefund === 15_000 + 24_000)).toEqual(["berlin"]);
    expect(where(code, ({ gasRefund }) => gasRefund === 4800)).toEqual(since("london"));
  });

  test("the coinbase is warm from Shanghai on", () => {
    expect(where(assemble("COINBASE BALANCE"), ({ gasUsed }) => gasUsed === 102)).toEqual(since("shanghai"));
  });

  test.each([
    [10, "cancun"],
    [11, "prague"],
    [256, "osaka"],
  ])("address %d is a precompile from %s on", (number, first) => {
    expect(where(assemble(number, "BALANCE"), ({ gasUsed }) => gasUsed === 103)).toEqual(since(first));
  });
});

test("a contract that is created where a forked one destroyed itself is refused, since its old slots would show", () => {
  const evm = new Evm({ hardfork: "shanghai" });
  const code = assemble("CALLER SELFDESTRUCT");
  evm.state.setSource({
    account: (at) => ({ balance: 0n, nonce: 0n, code: at === to ? code : data }),
    storage: () => 1n,
  });
  evm.call({ from, to, data, gas: 1e6 });
  expect(hex(evm.state.code(to))).toBe("0x");
  expect(() => evm.create({ from, at: to, code: deploying(assemble("1 SLOAD", RETURN_TOP)), gas: 1e6 })).toThrow(
    /limit/,
  );
});

test("the names that tools give to hardforks are understood", () => {
  const names = ["Paris", "merge", "grayGlacier", "istanbul", "tangerineWhistle", "osaka", "amsterdam", "constructor"];
  expect(names.map(hardforkNamed)).toEqual([
    "paris",
    "paris",
    "london",
    "berlin",
    "berlin",
    "osaka",
    undefined,
    undefined,
  ]);
});

test("the table of opcodes has the numbered ones", () => {
  expect([OP.PUSH0, OP.PUSH32, OP.DUP1, OP.SWAP16, OP.LOG0, OP.JUMPDEST]).toEqual([0x5f, 0x7f, 0x80, 0x9f, 0xa0, 0x5b]);
  expect([OP.PUSH0, OP.PUSH1, OP.PUSH32, OP.DUP1].map(pushSize)).toEqual([0, 1, 32, 0]);
});
