import { describe, expect, test } from "vitest";
import { EngineLimitError, Evm, Status } from "../../src/evm/index.ts";
import { address, assemble, deploying, hex, RETURN_TOP, words } from "./support/assemble.ts";

const from = address(0x5e4de4);
const to = address(0xc0de);
const nothing = new Uint8Array(0);

describe.each(["interpreter", "compiled", "auto"] as const)("on the %s tier", (tier) => {
  const evm = new Evm({ tier });
  const empty = evm.state.snapshot();

  function run(code: Uint8Array, gas: number | bigint, data: Uint8Array = nothing) {
    evm.state.restore(empty);
    evm.state.setCode(to, code);
    return evm.call({ from, to, data, gas });
  }

  test.each(["0 ADDRESS GAS CALL", "ADDRESS GAS DELEGATECALL", "ADDRESS GAS STATICCALL"])(
    "1,024 calls nest, each with a full stack, and the next one fails: %s",
    (call) => {
      const fill = "1000 fill: DUP1 1 SWAP1 SUB DUP1 @fill JUMPI";
      const { status, output } = run(assemble(fill, "32 0 0 0", call, "POP 0 MLOAD 1 ADD", RETURN_TOP), 2n ** 50n);
      expect([status, BigInt(hex(output))]).toEqual([Status.Success, 1025n]);
    },
  );

  test("1,024 creations nest", () => {
    const start = evm.state.snapshot();
    const code = assemble("CODESIZE 0 0 CODECOPY CODESIZE 0 0 CREATE STOP");
    expect(evm.create({ from, code, gas: 2n ** 50n }).status).toBe(Status.Success);
    const nonces = evm.state.changes(start).filter((write) => write.kind === "nonce" && write.address !== from);
    expect(nonces.length).toBe(1025);
  });

  test.each([
    ["nothing", ""],
    ["a jump that only run time knows", "CALLDATASIZE @on ADD JUMP on:"],
    ["hashing", "GAS 0 MSTORE 64 0 KECCAK256 POP"],
    ["new storage", "1 GAS SSTORE"],
    ["new transient storage", "1 GAS TSTORE"],
    ["new accounts", "GAS BALANCE POP"],
    ["logs", "32 0 LOG0"],
    ["calls", "0 0 0 0 4 GAS STATICCALL POP"],
    ["creations", "0 0 0 CREATE POP"],
    ["growing memory", "1 MSIZE MSTORE"],
  ])("an endless loop of %s ends with its gas", (_, body) => {
    const outcome = run(assemble("top:", body, "@top JUMP"), 100_000_000);
    expect(outcome).toMatchObject({ status: Status.OutOfGas, gasUsed: 100_000_000 });
  });

  test("a loop that grows the stack ends at its limit", () => {
    expect(run(assemble("top: 1 @top JUMP"), 1e9).status).toBe(Status.Fault);
  });

  /** Each takes an offset from the top of the stack, with a size under it. */
  const ranges = [
    "KECCAK256",
    "LOG0",
    "RETURN",
    "0 CREATE",
    "0 SWAP1 CALLDATACOPY",
    "0 SWAP1 CODECOPY",
    "0 SWAP1 ADDRESS EXTCODECOPY",
    "0 SWAP1 MCOPY",
    "0 MCOPY",
    "0 0 4 GAS STATICCALL",
    "0 0 SWAP2 SWAP1 SWAP3 SWAP1 4 GAS STATICCALL",
  ];
  const huge = [
    2n ** 31n,
    2n ** 32n - 1n,
    2n ** 32n,
    2n ** 53n,
    2n ** 64n - 1n,
    2n ** 64n,
    2n ** 255n,
    2n ** 256n - 1n,
  ];

  function statuses(use: string, offset: bigint, size: bigint) {
    const loaded = assemble("32 CALLDATALOAD 0 CALLDATALOAD", use);
    return [assemble(size, offset, use), loaded].map((code) => run(code, 2 ** 30, words(offset, size)).status);
  }

  test.each(ranges)("a huge range runs out of gas, unless it is empty: %s", (use) => {
    for (const value of huge) {
      expect(statuses(use, value, 1n), `offset ${value}`).toEqual([Status.OutOfGas, Status.OutOfGas]);
      expect(statuses(use, 1n, value), `size ${value}`).toEqual([Status.OutOfGas, Status.OutOfGas]);
      expect(statuses(use, value, 0n), `empty at ${value}`).toEqual([Status.Success, Status.Success]);
    }
  });

  test.each(["MLOAD", "MSTORE", "MSTORE8"])("%s at a huge offset runs out of gas", (use) => {
    for (const value of huge) expect(statuses(use, value, 1n)).toEqual([Status.OutOfGas, Status.OutOfGas]);
  });

  test("memory that gas could pay for, but no machine has, halts the frame", () => {
    expect(run(assemble(1, 2n ** 34n, "MSTORE"), 2n ** 63n).status).toBeGreaterThanOrEqual(Status.OutOfGas);
    expect(BigInt(hex(run(assemble(7, 2 ** 24, "MSTORE", 2 ** 24, "MLOAD", RETURN_TOP), 2 ** 30).output))).toBe(7n);
  });

  test("a contract of 40 times the size limit deploys and runs to its last byte", () => {
    const steps = Array.from({ length: 1000 }, (_, i) => [
      `@s${i} JUMP`,
      new Uint8Array(1000).fill(0x5b),
      `s${i}: 1 ADD`,
    ]);
    const code = assemble("CALLDATASIZE", steps, RETURN_TOP);
    expect(code.length).toBeGreaterThan(40 * 24_576);
    const { created = to } = evm.create({ from, code: deploying(code), gas: 2 ** 30 });
    expect(evm.state.code(created).length).toBe(code.length);
    expect(BigInt(hex(evm.call({ from, to: created, data: nothing, gas: 1e6 }).output))).toBe(1000n);
  });
});

describe("what the engine cannot hold is an error, and no outcome", () => {
  const evm = new Evm();
  const run = (code: Uint8Array, gas: number) => {
    evm.state.setCode(to, code);
    return evm.call({ from, to, data: nothing, gas });
  };
  const repeat = (times: number, body: string) => assemble(times, "top:", body, "1 SWAP1 SUB DUP1 @top JUMPI");

  test("all that Foundry's default gas pays for in logs fits", () => {
    expect(run(repeat(1_300_000, "DUP1 0 0 LOG1"), 2 ** 30).status).toBe(Status.Success);
    expect(evm.lane.logCount).toBe(1_300_000);
  });

  test.each([
    ["logs", repeat(200, "1000000 0 LOG0"), /160 MiB of logs/],
    ["transient slots", repeat(3_000_000, "DUP1 DUP1 TSTORE"), /2 million/],
    ["code", assemble("3000000 0 0 CREATE"), /2 MiB of code/],
  ])("too many %s", (_, code, message) => {
    const before = evm.state.snapshot();
    expect(() => run(code, 2 ** 33)).toThrow(message);
    evm.state.restore(before);
    expect(run(assemble("1 1 SSTORE"), 1e6).status).toBe(Status.Success);
  });

  test("a recording that was cut short says so", () => {
    evm.record({ frames: true });
    run(repeat(60, "0 0 1000000 0 48879 GAS STATICCALL POP"), 2 ** 30);
    expect(() => evm.requireWholeRecording()).toThrow(EngineLimitError);
    run(repeat(6, "0 0 1000000 0 48879 GAS STATICCALL POP"), 2 ** 30);
    expect(() => evm.requireWholeRecording()).not.toThrow();
  });
});

describe("the memory grows only when a region needs it", () => {
  test("an engine starts with a third of what it may grow to", () => {
    expect(new Evm().lane.bytes.length).toBeLessThan(420 << 20);
  });

  test("slots, accounts, code and logs are whole on both sides of a region's first part", () => {
    const evm = new Evm();
    const { state } = evm;
    const start = state.snapshot();
    const code = (index: number) => assemble(index, RETURN_TOP, new Uint8Array(500_000).fill(0x5b));
    for (const round of [1n, 2n]) {
      for (let index = 1; index <= 30_000; index++) state.setStorage(address(1000 + index), round, BigInt(index));
      for (let index = 1; index <= 10; index++) state.setCode(address(500 + index), code(index));
      for (let index = 1; index <= 30_000; index += 7)
        expect(state.storage(address(1000 + index), round)).toBe(BigInt(index));
      for (let index = 1; index <= 10; index++) {
        expect(Number(hex(evm.call({ from, to: address(500 + index), data: nothing, gas: 1e6 }).output))).toBe(index);
      }
      state.restore(start);
      expect(state.storage(address(30_000), round)).toBe(0n);
    }
    state.setCode(to, assemble("1 0 0 LOG1 2 2000000 0 LOG1 3 0 0 LOG1 0 0 REVERT"));
    evm.call({ from, to, data: nothing, gas: 1e9 });
    expect(evm.logs().map(({ topics, data, reverted }) => [Number(topics[0]), data.length, reverted])).toEqual([
      [1, 0, true],
      [2, 2_000_000, true],
      [3, 0, true],
    ]);
  });

  test("a copy whose offset and size each fit, but not their sum, harms nothing", () => {
    const evm = new Evm();
    const [big, inner] = [60 << 20, address(0x1e)];
    evm.state.setCode(inner, assemble(big, 0, big, "CALLDATACOPY"));
    evm.state.setCode(to, assemble(1, big, `MSTORE 0 0 0 0 0 ${inner} GAS CALL`, RETURN_TOP));
    evm.record({ frames: true });
    expect(Number(hex(evm.call({ from, to, data: nothing, gas: 2 ** 40 }).output))).toBe(0);
    expect(evm.frames().map(({ address }) => address)).toEqual([to, inner]);
  });
});

describe("memory stays flat when every call", () => {
  const runtime = assemble(-1n, RETURN_TOP);
  const creation = deploying(runtime);
  const immutableAt = creation.length - runtime.length + 1;
  const copyCreation = [creation.length, "@creation 0 CODECOPY"];
  const createAndCall = ["0 0 0 0 0", creation.length, "0 0 CREATE GAS CALL STOP creation=", creation];

  test.each([
    ["writes a new key", assemble("0 CALLDATALOAD 0 MSTORE 1 64 0 KECCAK256 SSTORE")],
    ["reads a new key and a new account", assemble("0 CALLDATALOAD DUP1 SLOAD POP BALANCE")],
    [
      "deploys and calls a contract with a new immutable",
      assemble(copyCreation, "0 CALLDATALOAD", immutableAt, "MSTORE", createAndCall),
    ],
    // With STOP in place of PUSH32, the new word is code.
    [
      "deploys and calls code of a new shape",
      assemble(copyCreation, "0 CALLDATALOAD", immutableAt, "MSTORE 0", immutableAt - 1, "MSTORE8", createAndCall),
    ],
  ])("%s", (_, code) => {
    const evm = new Evm();
    evm.state.setCode(to, code);
    const start = evm.state.snapshot();
    const { lane } = evm;
    let serial = 0;

    /** Returns the size of the engine's memory afterwards. */
    function runSequences(count: number) {
      for (let call = 0; call < 100 * count; call++) {
        const { status } = evm.call({ from, to, data: words(BigInt(++serial) * 0x10001n), gas: 1e6 });
        if (status !== Status.Success) throw new Error(`Call ${serial} ended with status ${status}`);
        if (serial % 100 === 0) evm.state.restore(start);
      }
      return lane.bytes.buffer.byteLength;
    }

    const settled = runSequences(500);
    const resident = process.memoryUsage.rss();
    expect(runSequences(2500)).toBe(settled);
    expect(process.memoryUsage.rss() - resident).toBeLessThan(64 << 20);
  });
});
