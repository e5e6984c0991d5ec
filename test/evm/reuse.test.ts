import { describe, expect, test } from "vitest";
import { Evm, Status } from "../../src/evm/index.ts";
import { Random } from "../../src/search/random.ts";
import { address, assemble, hex, RETURN_TOP, words } from "./support/assemble.ts";

const [SENDER, CALLER, GETTER, INNER, HOST] = [0x5e, 0xca, 0x9e, 0x1e, 0x40].map((low) => address(0x1000 + low));
const gas = 1_000_000;
const ask = (target: string, limit = "GAS") => `32 64 36 0 ${target} ${limit} STATICCALL POP 64 MLOAD`;

/** Each answers from something that a transaction in between may change. */
const GETTERS = {
  storage: "4 CALLDATALOAD SLOAD",
  "a slot named by another": "0 SLOAD SLOAD",
  "a slot that also decides a branch": "0 SLOAD DUP1 @set JUMPI",
  "a slot that it has tested before": "0 SLOAD @set JUMPI 0 SLOAD",
  "a slot plus one": "0 SLOAD 1 ADD",
  "a slot, and then the time": "0 SLOAD TIMESTAMP @set JUMPI",
  balance: `${INNER} BALANCE`,
  "its own balance": "SELFBALANCE",
  "code size": `${INNER} EXTCODESIZE`,
  "code hash": `${address(0x777)} EXTCODEHASH`,
  time: "TIMESTAMP",
  origin: "ORIGIN",
  caller: "CALLER",
  "gas left": "GAS",
  "transient storage": "0 TLOAD",
  "another contract": `36 0 0 CALLDATACOPY ${ask(INNER)}`,
  "a child with little gas": `36 0 0 CALLDATACOPY ${ask(INNER, "1000")}`,
  "a host contract": ask(HOST),
};

function chain(getter: string) {
  const evm = new Evm({ tier: "compiled" });
  let hostCalls = 0n;
  evm.serve(HOST, () => ({ status: Status.Success, output: words(hostCalls++) }));
  // With a value it sets its transient slot instead of answering.
  const code = `CALLVALUE @set JUMPI ${getter} ${RETURN_TOP} set: CALLVALUE 0 TSTORE`;
  evm.state.setCode(GETTER, assemble(code));
  evm.state.setCode(INNER, assemble("4 CALLDATALOAD SLOAD", RETURN_TOP));
  const warmUp = `CALLVALUE ISZERO @ask JUMPI 0 0 0 0 CALLVALUE ${GETTER} GAS CALL ${ask(INNER)} ask:`;
  const answers = `${ask(GETTER)} 128 MSTORE ${ask(GETTER)} 160 MSTORE 64 128 RETURN`;
  evm.state.setCode(CALLER, assemble("36 0 0 CALLDATACOPY", warmUp, answers));
  evm.state.setBalance(SENDER, 10n ** 18n);
  return evm;
}

function change(evm: Evm, random: Random, start: number) {
  const small = () => BigInt(random.index(3));
  const changes = [
    () => evm.state.setStorage(random.pick([GETTER, INNER]), small(), small()),
    () => evm.state.setBalance(random.pick([GETTER, INNER, address(0x777)]), small()),
    () => evm.state.setCode(INNER, assemble("4 CALLDATALOAD SLOAD", small(), "ADD", RETURN_TOP)),
    () => evm.state.setEnvironment("timestamp", small()),
    () => evm.state.restore(start),
  ];
  if (random.chance(0.4)) random.pick(changes)();
  const data = new Uint8Array([1, 2, 3, 4, ...words(small())]);
  return { from: SENDER, to: CALLER, data, gas, value: small() / 2n, origin: address(1 + random.index(2)) };
}

describe("a static call gives the same answer and costs the same, however often it was made", () => {
  test.each(Object.entries(GETTERS))("reading %s", (_, getter) => {
    // Recording frames makes every call really run.
    const [remembering, running] = [false, true].map((frames) => {
      const evm = chain(getter);
      evm.record({ frames });
      const start = evm.state.snapshot();
      const random = new Random(7n);
      return Array.from({ length: 400 }, () => {
        const { status, output, gasUsed } = evm.call(change(evm, random, start));
        return `${status} ${hex(output)} ${gasUsed}`;
      });
    });
    expect(remembering).toEqual(running);
    expect(running.every((result) => result.startsWith(`${Status.Success} `))).toBe(true);
  });

  test("and leaves the same journal around it", () => {
    const evm = chain(GETTERS.storage);
    evm.state.setCode(CALLER, assemble(`1 0 SSTORE ${ask(GETTER)} 2 0 SSTORE`));
    const start = evm.state.snapshot();
    const journals = Array.from({ length: 5 }, () => {
      evm.state.restore(start);
      evm.call({ from: SENDER, to: CALLER, data: new Uint8Array(0), gas });
      return evm.state.writes(start).map(({ after }) => after);
    });
    expect(journals).toEqual(Array(5).fill([1n, 2n]));
  });

  test("and reports its edges again once they are forgotten", () => {
    const evm = chain(GETTERS.storage);
    const edgesOfCall = () => {
      evm.coverage.clear();
      evm.call({ from: SENDER, to: CALLER, data: new Uint8Array(36), gas });
      return [...evm.coverage.fresh.subarray(0, evm.coverage.count)];
    };
    const edges = edgesOfCall();
    expect(edges).toHaveLength(2);
    expect([edgesOfCall(), edgesOfCall()]).toEqual([[], []]);
    evm.coverage.forget(edges);
    expect(edgesOfCall()).toEqual(edges);
  });
});

describe("a watch", () => {
  const watched = [
    "storage",
    "a slot named by another",
    "balance",
    "code size",
    "code hash",
    "time",
    "another contract",
  ];
  test.each(watched)("on %s is fresh only while the answer stands", (name) => {
    const evm = chain(GETTERS[name]);
    const start = evm.state.snapshot();
    const random = new Random(11n);
    const watch = evm.watch();
    const answer = () => hex(evm.call({ from: SENDER, to: CALLER, data: new Uint8Array(36), gas }).output);
    let [last, skipped] = ["", 0];
    for (let step = 0; step < 400; step++) {
      change(evm, random, start);
      if (watch.stale) {
        watch.begin();
        last = answer();
        watch.end();
      } else {
        expect(answer()).toBe(last);
        skipped++;
      }
    }
    expect(skipped).toBeGreaterThan(200);
  });
});

test("a delta takes another engine to the same state, and travel goes back to an earlier one", () => {
  const [here, there] = [chain(GETTERS.storage), chain(GETTERS.storage)];
  const [start, thereStart] = [here.state.snapshot(), there.state.snapshot()];
  const stateOf = ({ state }: Evm) =>
    [GETTER, INNER].map((at) => [
      state.balance(at),
      hex(state.code(at)),
      state.storage(at, 1n),
      state.environment("timestamp"),
    ]);
  const initial = stateOf(here);
  const random = new Random(3n);
  for (let step = 0; step < 200; step++) {
    here.call(change(here, random, start));
    there.state.restore(thereStart);
    there.state.applyDelta(here.state.delta(start));
    expect(stateOf(there)).toEqual(stateOf(here));
    there.state.travel(there.state.snapshot(), thereStart);
    expect(stateOf(there)).toEqual(initial);
  }
});

describe("a watch goes by values, so it", () => {
  function watched() {
    const evm = new Evm();
    // It reads slot 1 only while slot 0 is set.
    evm.state.setCode(GETTER, assemble("0 SLOAD ISZERO @end JUMPI 1 SLOAD end:"));
    evm.state.setStorage(GETTER, 0n, 1n);
    const watch = evm.watch();
    const check = () => {
      watch.begin();
      evm.call({ from: SENDER, to: GETTER, data: new Uint8Array(0), gas });
      watch.end();
    };
    check();
    return { state: evm.state, watch, check };
  }

  test("stays fresh when a value is changed and changed back, and when that is undone", () => {
    const { state, watch } = watched();
    const start = state.snapshot();
    state.setStorage(GETTER, 1n, 5n);
    const middle = state.snapshot();
    state.setStorage(GETTER, 1n, 0n);
    expect(watch.stale).toBe(false);
    state.restore(start);
    expect(watch.stale).toBe(false);
    state.setStorage(GETTER, 1n, 5n);
    state.setStorage(GETTER, 1n, 0n);
    expect(watch.stale).toBe(false);
    state.restore(middle);
    expect(watch.stale).toBe(true);
  });

  test("is stale whenever what it read has another value, through any writes and restores", () => {
    const { state, watch, check } = watched();
    const random = new Random(3n);
    const seen = () => `${state.storage(GETTER, 0n)} ${state.storage(GETTER, 0n) && state.storage(GETTER, 1n)}`;
    const marks = [state.snapshot()];
    let [known, skipped] = [seen(), 0];
    for (let step = 0; step < 3000; step++) {
      if (random.chance(0.25)) marks.length = 1 + random.index(marks.length);
      state.restore(marks.at(-1) as number);
      state.setStorage(GETTER, BigInt(random.index(3)), BigInt(random.index(2)));
      marks.push(state.snapshot());
      if (random.chance(0.5)) continue;
      if (watch.stale) check();
      else {
        expect(seen()).toBe(known);
        skipped++;
      }
      known = seen();
    }
    expect(skipped).toBeGreaterThan(300);
  });
});

test.each(["interpreter", "compiled"] as const)(
  "a full log of comparisons changes no outcome on the %s tier",
  (tier) => {
    const evm = new Evm({ tier });
    evm.state.setCode(INNER, assemble("4 CALLDATALOAD 7 LT", RETURN_TOP));
    const sum = `0 5000 top: DUP1 4 MSTORE SWAP1 ${ask(INNER)} ADD SWAP1 1 SWAP1 SUB DUP1 @top JUMPI POP`;
    evm.state.setCode(CALLER, assemble(sum, RETURN_TOP));
    const outcomes = [false, true, true].map((comparisons) => {
      evm.record({ comparisons });
      evm.coverage.clear();
      const { output, gasUsed } = evm.call({ from: SENDER, to: CALLER, data: new Uint8Array(0), gas: 1e7 });
      return [hex(output), gasUsed, evm.coverage.comparisonCount];
    });
    const [output, gasUsed] = [hex(words(4993n)), outcomes[0][1]];
    expect(outcomes).toEqual([0, 8192, 8192].map((count) => [output, gasUsed, count]));
  },
);
