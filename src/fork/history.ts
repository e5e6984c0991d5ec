/** What has been done on a development node, such as anvil or Hardhat's. It only ever reads. */

import type { Address, Hex } from "../evm/types.ts";
import { fromHex } from "../support/bytes.ts";
import { resolveEndpoint, type Server } from "./endpoint.ts";
import { Network } from "./network.ts";
import type { ForkPlan } from "./plan.ts";
import { ForkError, quantity, request, toQuantity } from "./rpc.ts";

const DEVELOPMENT_CLIENT = /anvil|hardhat|ganache|ethereumjs/i;
const DEVELOPMENT_CHAINS = [1337n, 31337n];
/** A node that mines on a timer has many empty blocks, so this is far more than a deployment takes. */
const MAX_BLOCKS = 5000n;
const BLOCKS_PER_REQUEST = 100n;

export interface PastTransaction {
  from: Address;
  /** Undefined for a creation. */
  to: Address | undefined;
  data: Uint8Array;
  value: bigint;
}

export interface NodeHistory {
  /** The accounts that the node offers. */
  accounts: Address[];
  /** Oldest first. */
  transactions: PastTransaction[];
}

interface RawTransaction {
  from: Address;
  to?: Address | null;
  input: Hex;
  value: Hex;
}

/** Nodes differ in what they offer, and none of these answers is needed. */
function ask(server: Server, method: string): unknown {
  try {
    return request(server, [{ method, params: [] }], { attempts: 1, timeoutMs: 10_000, throttleMs: 0 })[0];
  } catch (error) {
    if (error instanceof ForkError) return undefined;
    throw error;
  }
}

/** Up to the run's block. Undefined if the server is no development node. */
export function readNodeHistory(plan: ForkPlan): NodeHistory | undefined {
  const named = plan.given ?? plan.configured;
  if (named === undefined) return undefined;
  const server = resolveEndpoint(plan, named);
  const pinned = new Network(plan, () => false).block(named);
  const isLocal =
    DEVELOPMENT_CHAINS.includes(BigInt(pinned.chainId)) ||
    DEVELOPMENT_CLIENT.test(String(ask(server, "web3_clientVersion")));
  if (!isLocal) return undefined;

  // The blocks of a chain that the node has forked are nobody's deployment.
  const metadata = ask(server, "hardhat_metadata") as
    | { forkedNetwork?: { forkBlockNumber: number } | null }
    | undefined;
  const last = BigInt(pinned.height);
  const own = BigInt(metadata?.forkedNetwork?.forkBlockNumber ?? 0) + 1n;
  const transactions: PastTransaction[] = [];
  for (let first = last - MAX_BLOCKS > own ? last - MAX_BLOCKS : own; first <= last; first += BLOCKS_PER_REQUEST) {
    const count = Number(last - first < BLOCKS_PER_REQUEST ? last - first + 1n : BLOCKS_PER_REQUEST);
    const calls = Array.from({ length: count }, (_, index) => ({
      method: "eth_getBlockByNumber",
      params: [toQuantity(first + BigInt(index)), true],
    }));
    const blocks = request(server, calls) as ({ transactions?: RawTransaction[] } | null)[];
    for (const { from, to, input, value } of blocks.flatMap((block) => block?.transactions ?? [])) {
      const wei = BigInt(quantity(value, "a transaction's value"));
      transactions.push({ from: lower(from), to: to ? lower(to) : undefined, data: fromHex(input), value: wei });
    }
  }
  const accounts = ask(server, "eth_accounts");
  return { accounts: Array.isArray(accounts) ? accounts.map(lower) : [], transactions };
}

function lower(address: Address): Address {
  return address.toLowerCase() as Address;
}
