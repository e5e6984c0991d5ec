import { describe, expect, test } from "vitest";
import { Evm, switchOffset } from "../../src/evm/index.ts";

const CONTRACT = "0x00000000000000000000000000000000000000c0";
const push = (id) => `63${switchOffset(id).toString(16)}`;
const RETURN_TOP = "5f5260205ff3";
const ASKING = {
  calldata: (id) => `${push(id)}35${RETURN_TOP}`,
  hash: (id) => `${push(id)}805f5260205260a05f20${RETURN_TOP}`,
};

describe.each(["interpreter", "compiled"])("on the %s tier", (tier) => {
  test.each(Object.keys(ASKING))("a switch that is asked by %s is 1 only while it is selected", (way) => {
    const evm = new Evm({ tier });
    evm.state.setCode(CONTRACT, Buffer.from(ASKING[way](7), "hex"));
    const isOn = () => {
      const { output } = evm.call({ from: CONTRACT, to: CONTRACT, data: new Uint8Array(4), gas: 100_000 });
      return BigInt(`0x${Buffer.from(output).toString("hex")}`) === 1n;
    };
    expect([isOn(), evm.switches.drainAsked()]).toEqual([false, []]);
    evm.switches.select(8);
    expect([isOn(), evm.switches.drainAsked()]).toEqual([false, [7]]);
    evm.switches.select(7);
    expect([isOn(), evm.switches.drainAsked(), evm.switches.drainAsked()]).toEqual([true, [7], []]);
  });
});
