import { describe, expect, test } from "vitest";
import { Evm, Status } from "../../src/evm/index.ts";
import { address, assemble, hex, RETURN_TOP } from "./support/assemble.ts";

const from = address(0x5e4de4);
const [to, child, host] = [address(0xc0de), address(0xc41d), address(0x4057)];
const data = new Uint8Array(0);
const call = (target: number, inputSize = 0) => `0 0 ${inputSize} 0 0 ${target} GAS CALL POP`;
/** The size of the calldata tells the host what to do. */
const [PAUSE, RESUME, REFILL] = [1, 2, 3].map((size) => call(0x4057, size));
const CALL_CHILD = call(0xc41d);
/** About two million gas. */
const FILL = "100 fill: DUP1 DUP1 SSTORE 1 SWAP1 SUB DUP1 @fill JUMPI POP";

describe.each(["interpreter", "compiled"] as const)("on the %s tier", (tier) => {
  function open(isolate: boolean) {
    const evm = new Evm({ tier, isolate });
    const serve = ({ input }) => {
      evm.gasPaused = input.length === 1;
      if (input.length === 3) evm.refillGas();
      return { status: Status.Success, output: data };
    };
    evm.serve(host, serve, { transparent: true });
    const empty = evm.state.snapshot();
    return (code: string[], childCode: string[] = [], gas = 100_000) => {
      evm.state.restore(empty);
      evm.state.setCode(to, assemble(...code));
      evm.state.setCode(child, assemble(...childCode));
      const outcome = evm.call({ from, to, data, gas });
      return { ...outcome, word: outcome.output.length > 0 ? Number(hex(outcome.output)) : undefined, evm };
    };
  }
  const run = open(false);
  const runIsolated = open(true);

  test("work under a pause is free, in the frame and in those it calls, and work after it is not", () => {
    expect(run([FILL]).status).toBe(Status.OutOfGas);
    const idle = run([PAUSE, RESUME]).gasUsed;
    expect(run([PAUSE, FILL, "1 9000 MSTORE", RESUME])).toMatchObject({ status: Status.Success, gasUsed: idle });
    const { gasUsed, evm } = run([PAUSE, CALL_CHILD, RESUME], [FILL]);
    expect([gasUsed, evm.state.storage(child, 1n)]).toEqual([idle, 1n]);
    expect(run([PAUSE, RESUME, FILL]).status).toBe(Status.OutOfGas);
  });

  test("GAS stands still under a pause", () => {
    expect(run([PAUSE, "GAS", FILL, CALL_CHILD, "GAS SWAP1 SUB", RETURN_TOP], [FILL]).word).toBe(0);
    expect(run([PAUSE, "GAS", RETURN_TOP]).word).toBeLessThan(100_000);
  });

  test("a pause outlives the frame and the transaction that asked for it", () => {
    expect(run([CALL_CHILD, FILL], [PAUSE]).status).toBe(Status.Success);
    const { evm } = run([PAUSE], [FILL]);
    expect(evm.call({ from, to: child, data, gas: 50_000 })).toMatchObject({ status: Status.Success, gasUsed: 0 });
  });

  test("a refill gives the frame its gas back", () => {
    expect(run(["1 1 SSTORE 1 2 SSTORE", REFILL, "GAS", RETURN_TOP]).word).toBe(100_000 - 4);
  });

  test("an endless loop ends, under a pause and with refills", () => {
    // Each creation collides with the first, which burns all the gas that it was given.
    const burn = "0 0 0 0 CREATE2 POP";
    expect(run(["top:", burn, REFILL, "@top JUMP"], [], 2 ** 30).status).toBe(Status.OutOfGas);
    expect(run([PAUSE, "top:", CALL_CHILD, "@top JUMP"], [`1 ${2n ** 40n} MSTORE`]).status).toBe(Status.OutOfGas);
  });

  test("an isolated call has its own transient storage, and raises its sender's nonce", () => {
    const count = ["0 TLOAD 1 ADD DUP1 0 TSTORE 7 SSTORE"];
    expect(run([CALL_CHILD, CALL_CHILD], count).evm.state.storage(child, 7n)).toBe(2n);
    const { evm, word } = runIsolated(["9 0 TSTORE", CALL_CHILD, CALL_CHILD, "0 TLOAD", RETURN_TOP], count, 1e6);
    expect([evm.state.storage(child, 7n), evm.state.nonce(to), word]).toEqual([1n, 2n, 9]);
  });

  test("an isolated call costs what a transaction does, and finds its slots cold", () => {
    const second = [CALL_CHILD, "GAS", CALL_CHILD, "GAS SWAP1 SUB", RETURN_TOP];
    const [plain, isolated] = [run, runIsolated].map((runner) => runner(second, ["1 SLOAD"], 1e6).word as number);
    expect(isolated - plain).toBe(21_000 + 2000);
  });
});
