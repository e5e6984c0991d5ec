/** What an assertion's `triggers()` can register, and whether a transaction sets it off. */

import type { Account, Address, Hex } from "../evm/index.ts";
import { type HostFunctions, PrecompileRefusal } from "./host-table.ts";
import { TRANSFER_TOPIC } from "./ph-evm/logs.ts";
import type { RecordedTransaction } from "./transaction.ts";

export type Trigger =
  /** Without a selector, any call. */
  | { kind: "call"; selector?: number }
  /** The one kind that runs the function once for each match. */
  | { kind: "eachCall"; selector: number }
  | { kind: "transactionEnd" }
  | { kind: "storage"; slot?: bigint }
  | { kind: "balance" }
  | { kind: "token"; token: Address }
  /** Needs what only a production network has. `registration` is the function that was called. */
  | { kind: "inert"; registration: string };

type Register = (check: Hex, trigger: Trigger) => void;

export const TRIGGER_FUNCTIONS: HostFunctions<Register> = {
  "registerCallTrigger(bytes4)": (register, check: Hex) => register(check, { kind: "call" }),
  "registerCallTrigger(bytes4, bytes4)": (register, check: Hex, called: Hex) =>
    register(check, { kind: "call", selector: Number(called) }),
  "registerFnCallTrigger(bytes4, bytes4)": (register, check: Hex, called: Hex) =>
    register(check, { kind: "eachCall", selector: Number(called) }),
  "registerTxEndTrigger(bytes4)": (register, check: Hex) => register(check, { kind: "transactionEnd" }),
  "registerStorageChangeTrigger(bytes4)": (register, check: Hex) => register(check, { kind: "storage" }),
  "registerStorageChangeTrigger(bytes4, bytes32)": (register, check: Hex, slot: Hex) =>
    register(check, { kind: "storage", slot: BigInt(slot) }),
  "registerBalanceChangeTrigger(bytes4)": (register, check: Hex) => register(check, { kind: "balance" }),
  "registerErc20ChangeTrigger(bytes4, address)": (register, check: Hex, token: Address) =>
    register(check, { kind: "token", token }),
  "watchCumulativeOutflow(address, uint256, uint256, bytes4)": (register, _token, _bps, _window, check: Hex) =>
    register(check, { kind: "inert", registration: "watchCumulativeOutflow" }),
  "watchCumulativeInflow(address, uint256, uint256, bytes4)": (register, _token, _bps, _window, check: Hex) =>
    register(check, { kind: "inert", registration: "watchCumulativeInflow" }),
  "watchAnomaly(address, bytes4)": (register, _target, check: Hex) =>
    register(check, { kind: "inert", registration: "watchAnomaly" }),
  "watchAnomaly(address, bytes4, uint8)": (register, _target, check: Hex, level: bigint) => {
    if (level < 1n || level > 10n) throw new PrecompileRefusal(`the level must be from 1 to 10, not ${level}`);
    register(check, { kind: "inert", registration: "watchAnomaly" });
  },
};

/** Whether the trigger asks for one run after this transaction. */
export function fires(trigger: Trigger, transaction: RecordedTransaction, adopter: Account): boolean {
  switch (trigger.kind) {
    case "call":
      return transaction.nextCall(0, adopter.limbs, trigger.selector) >= 0;
    case "transactionEnd":
      return transaction.nextCall(0, adopter.limbs, undefined) >= 0 || transaction.wroteTo(adopter);
    case "storage":
      return transaction.wroteTo(adopter) && transaction.storageWrites(adopter.address, trigger.slot).length > 0;
    case "balance":
      return (
        transaction.wroteTo(adopter) &&
        transaction.writes.some((write) => write.kind === "balance" && write.address === adopter.address)
      );
    case "token":
      return transaction.logsBetween().some((log) => log.address === trigger.token && log.topics[0] === TRANSFER_TOPIC);
    case "eachCall":
    case "inert":
      return false;
  }
}

export function inertWarnings(triggers: readonly Trigger[]): string[] {
  const names = new Set(triggers.flatMap((trigger) => (trigger.kind === "inert" ? trigger.registration : [])));
  return [...names].map((name) => `${name} is inert, since it needs a production network's history or models.`);
}
