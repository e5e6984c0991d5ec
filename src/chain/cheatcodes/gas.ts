import type { Address, Evm, Hex } from "../../evm/index.ts";
import { CHEATCODE_ADDRESS, CONSOLE_ADDRESS } from "../addresses.ts";
import { isCreation } from "../tracing/recorder.ts";
import { doNothing, ensure, type Family, sameFor } from "./cheat.ts";

/** The gas of the running transaction's last finished call. */
export class LastCall {
  gas: { limit: number; used: number } | undefined;

  constructor(evm: Evm) {
    evm.observe({
      enter: ({ depth }) => {
        if (depth === 0) this.gas = undefined;
        return undefined;
      },
      exit: (message, { gasUsed = 0 }) => {
        const isHosted = message.address === CHEATCODE_ADDRESS || message.address === CONSOLE_ADDRESS;
        if (!isHosted && !isCreation(message)) this.gas = { limit: message.gas, used: gasUsed };
        return undefined;
      },
    });
  }
}

export const GAS: Family[] = [
  {
    about: "Make the next access to an account's slots, or to one slot, cost as a first one does, or as a later one.",
    forms: {
      "cool(address)": ({ chain }, account: Address) => chain.evm.state.coolStorage(account),
      "coolSlot(address, bytes32 slot)": ({ chain }, account: Address, slot: Hex) =>
        chain.evm.state.setWarm(account, BigInt(slot), false),
      "warmSlot(address, bytes32 slot)": ({ chain }, account: Address, slot: Hex) =>
        chain.evm.state.setWarm(account, BigInt(slot), true),
    },
  },
  {
    about: "The gas that the last call was given, used and left. Its memory and refund are reported as 0.",
    forms: {
      "lastCallGas() returns ((uint64 limit, uint64 used, uint64 memoryUsed, int64 refunded, uint64 remaining))": ({
        chain,
      }) => {
        const gas = chain.cheats.lastCall?.gas;
        ensure(gas !== undefined, "no external call was made yet");
        return [gas.limit, gas.used, 0, 0, gas.limit - gas.used].map(BigInt);
      },
    },
  },
  {
    about:
      "Stop charging gas, charge again, or give the calling frame all of its gas back. A transaction gets 2^34 gas for free at most, so an endless loop still ends.",
    forms: {
      "pauseGasMetering()": ({ chain: { evm } }) => {
        evm.gasPaused = true;
      },
      "resumeGasMetering()": ({ chain: { evm } }) => {
        evm.gasPaused = false;
      },
      "resetGasMetering()": ({ chain: { evm } }) => {
        evm.gasPaused = false;
        evm.refillGas();
      },
    },
  },
  {
    about: "Do nothing: no gas snapshot is written. Those with a result return 0.",
    summary: "`startSnapshotGas`, `stopSnapshotGas`, `snapshotGasLastCall`, `snapshotValue`",
    forms: {
      ...sameFor(["startSnapshotGas(string)", "startSnapshotGas(string,string)"], doNothing),
      ...sameFor(["snapshotValue(string,uint256)", "snapshotValue(string,string,uint256)"], doNothing),
      ...sameFor(
        [
          ...["", "string", "string,string"].map((names) => `stopSnapshotGas(${names}) returns (uint256)`),
          ...["string", "string,string"].map((names) => `snapshotGasLastCall(${names}) returns (uint256)`),
        ],
        () => 0n,
      ),
    },
  },
];
