/** The transactions of a forked chain's past. */

import type { Address, Hex } from "../../../evm/index.ts";
import { type Network, toQuantity } from "../../../fork/index.ts";
import { ensure } from "../errors.ts";
import type { SignedTransaction } from "../transactions.ts";

type Mined = SignedTransaction & { hash: Hex; input?: Hex; type?: Hex; blockNumber: Hex | null };

/** Optimism's deposits and Arbitrum's internal transactions begin here. No EVM of Ethereum's can run them. */
const FIRST_SYSTEM_TYPE = 0x64;

function toTransaction(mined: Mined): SignedTransaction {
  return { ...mined, from: mined.from.toLowerCase() as Address, data: mined.input };
}

/** A transaction, and the height of its block. */
export function minedTransaction(network: Network, named: string, hash: Hex): [SignedTransaction, bigint] {
  const mined = network.ask(named, "eth_getTransactionByHash", [hash], false) as Mined | null;
  ensure(typeof mined?.blockNumber === "string", `the chain has no mined transaction ${hash}`);
  return [toTransaction(mined), BigInt(mined.blockNumber)];
}

/** Those that came before it in its block. */
export function transactionsBefore(network: Network, named: string, hash: Hex, height: bigint): SignedTransaction[] {
  const block = network.ask(named, "eth_getBlockByNumber", [toQuantity(height), true], false);
  const transactions = (block as { transactions?: Mined[] } | null)?.transactions ?? [];
  const index = transactions.findIndex((mined) => mined.hash === hash);
  ensure(index !== -1, `block ${height} does not hold the transaction ${hash}`);
  return transactions
    .slice(0, index)
    .filter(({ type }) => Number(type ?? 0) < FIRST_SYSTEM_TYPE)
    .map(toTransaction);
}
