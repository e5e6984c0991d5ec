import type { Chain } from "../../chain/index.ts";
import type { Account, Snapshot } from "../../evm/index.ts";
import type { AssertionForks } from "../forks.ts";
import { PrecompileRefusal } from "../host-table.ts";
import { ForkType, type RecordedTransaction, type TransactionCall } from "../transaction.ts";

/** Early's `getCallInputs` lists calls of every kind; from V1 on it lists only CALL. */
export type PrecompileDialect = "early" | "current";

/** What PhEvm knows while one assertion function runs. */
export interface AssertionContext {
  readonly chain: Chain;
  readonly transaction: RecordedTransaction;
  readonly forks: AssertionForks;
  adopter: Account;
  dialect: PrecompileDialect;
  /** The id of the call that this run is for, or -1. */
  call: number;
  /** What is left of the gas of the call to PhEvm. */
  gas: number;
  /** How many calls of `staticcallAt` are open. */
  staticCalls: number;
  log(text: string): void;
}

export const FORK_ID = "(uint8 forkType, uint256 callIndex)";

export interface ForkId {
  forkType: bigint;
  callIndex: bigint;
}

export function callWithId({ transaction }: AssertionContext, id: bigint): TransactionCall {
  if (id >= transaction.callCount)
    throw new PrecompileRefusal(`no call has the id ${id}; there are ${transaction.callCount}`);
  return transaction.calls[Number(id)];
}

export function positionOf(run: AssertionContext, { forkType, callIndex }: ForkId): Snapshot {
  const position = run.transaction.position(Number(forkType), Number(callIndex));
  if (position >= 0) return position;
  if (forkType <= ForkType.PostCall) callWithId(run, callIndex);
  throw new PrecompileRefusal(`the fork type must be from 0 to 3, not ${forkType}`);
}
