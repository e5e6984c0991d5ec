import type { Address, Hex, Message, Observer, Reply } from "../../evm/index.ts";
import { isToolAddress } from "../addresses.ts";
import { isCreation } from "../tracing/recorder.ts";
import { type CheatCall, CheatError, doNothing, ensure, type Family, sameFor } from "./cheat.ts";

type Gas = [limit: number, used: number, memoryUsed: number, refunded: number, remaining: number];

export const LAST_CALL_READERS = ["lastCallGas", "lastFrameGas", "snapshotGasLastCall", "snapshotGasLastFrame"];
const GAS_TYPE = "(uint64 limit, uint64 used, uint64 memoryUsed, int64 refunded, uint64 remaining)";
/** What forge leaves out of a gas snapshot, as the cost of the two cheatcode calls. */
const SNAPSHOT_OVERHEAD = 271;

/** The gas of the running transaction's last finished call, and of its last call or creation. */
export class LastCall implements Observer {
  call: Gas | undefined;
  frame: Gas | undefined;

  enter({ depth }: Message): undefined {
    if (depth === 0) this.call = this.frame = undefined;
  }

  exit(message: Message, { gasUsed = 0 }: Reply): undefined {
    if (isToolAddress(message.address)) return;
    this.frame = [message.gas, gasUsed, 0, 0, message.gas - gasUsed];
    if (!isCreation(message)) this.call = this.frame;
  }
}

function lastGas({ chain }: CheatCall, kind: "call" | "frame"): Gas {
  const gas = chain.cheats.part(LastCall)[kind];
  ensure(gas !== undefined, `no external ${kind === "call" ? "call" : "call or create"} was made yet`);
  return gas;
}

class GasSnapshot implements Observer {
  name = "";
  start = 0;

  exit(): undefined {}
}

function gasUsedBy({ chain, message }: CheatCall): number {
  return chain.evm.callerGasUsed - message.gas;
}

function startSnapshot(call: CheatCall, ...names: string[]): void {
  const { cheats } = call.chain;
  ensure(!cheats.armed(GasSnapshot), `gas snapshot was already started with name: ${cheats.armed(GasSnapshot)?.name}`);
  Object.assign(cheats.arm(GasSnapshot), { name: names.at(-1), start: gasUsedBy(call) });
}

function stopSnapshot(call: CheatCall, ...names: string[]): number {
  const snapshot = call.chain.cheats.armed(GasSnapshot);
  ensure(snapshot !== undefined, "no active gas snapshot; call `startGasSnapshot` first");
  ensure(names.length < 2 || names[1] === snapshot.name, `no gas snapshot was started with the name: ${names[1]}`);
  call.chain.cheats.disarm(GasSnapshot);
  return Math.max(0, gasUsedBy(call) - snapshot.start - SNAPSHOT_OVERHEAD);
}

function setAccessList({ chain }: CheatCall): void {
  if (!chain.evm.isolates) return;
  chain.cheats.noteUnsupported("accessList with isolated calls");
  throw new CheatError("Cupel does not apply an access list to isolated calls");
}

const namings = (name: string, returns = " returns (uint256)"): string[] =>
  ["string", "string,string"].map((names) => `${name}(${names})${returns}`);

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
    about:
      "The gas that the last call, or call or creation, was given, used and left. Its memory and refund are reported as 0.",
    forms: {
      [`lastCallGas() returns (${GAS_TYPE})`]: (call) => lastGas(call, "call"),
      [`lastFrameGas() returns (${GAS_TYPE})`]: (call) => lastGas(call, "frame"),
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
    about: "Return the gas that a section, or the last call or frame, used. No snapshot file is written or compared.",
    summary: "`startSnapshotGas`, `stopSnapshotGas`, `snapshotGasLastCall`, `snapshotGasLastFrame`, `snapshotValue`",
    forms: {
      ...sameFor(namings("startSnapshotGas", ""), startSnapshot),
      ...sameFor(["stopSnapshotGas() returns (uint256)", ...namings("stopSnapshotGas")], stopSnapshot),
      ...sameFor(namings("snapshotGasLastCall"), (call) => lastGas(call, "call")[1]),
      ...sameFor(namings("snapshotGasLastFrame"), (call) => lastGas(call, "frame")[1]),
      ...sameFor(["snapshotValue(string,uint256)", "snapshotValue(string,string,uint256)"], doNothing),
    },
  },
  {
    about:
      "As under forge, an access list has no effect on calls that are not isolated. With `isolate`, setting one reverts.",
    forms: { "accessList((address,bytes32[])[])": setAccessList, "noAccessList()": doNothing },
  },
];
