/** Pins a fork to one block. */

import type { EnvironmentKey, Hex } from "../evm/types.ts";
import { digest } from "../project/cache.ts";
import { Log } from "./log.ts";
import { BRIEF, ForkError, quantity, request, toQuantity } from "./rpc.ts";

const FIELDS = ["chainId", "number", "timestamp", "coinbase", "prevrandao", "gasLimit", "baseFee", "hash"] as const;

/** Plain JSON, with no URL in it. */
export type ForkBlock = Record<(typeof FIELDS)[number], Hex> & {
  /** The server can be asked for state by block hash (EIP-1898), which a reorganisation cannot change. */
  byHash: boolean;
};

export const BLOCK_VALUES = FIELDS.slice(0, -1) as EnvironmentKey[] as (EnvironmentKey & keyof ForkBlock)[];

/** Every target of a run gets the same "latest". */
const pinned = new Map<string, ForkBlock>();

/**
 * The server is asked even for a block that is cached: a local node that was started again has another chain at the
 * same URL. Only when it does not answer is the block taken from the cache.
 */
export function pinBlock(url: string, number: bigint | undefined): ForkBlock {
  const keyOf = (block: bigint | undefined): string => digest(`${url} ${block}`);
  let block = pinned.get(keyOf(number));
  if (block) return block;
  const log = new Log("blocks-1.log");
  const remembered = number === undefined ? undefined : log.get(keyOf(number));
  try {
    block = fetchBlock(url, number, remembered === undefined ? undefined : BRIEF);
  } catch (error) {
    if (remembered === undefined || !(error instanceof ForkError) || error instanceof MissingBlock) throw error;
    block = decode(remembered);
  }
  if (encode(block) !== remembered) log.set(keyOf(BigInt(block.number)), encode(block));
  pinned.set(keyOf(number), block);
  return block;
}

class MissingBlock extends ForkError {}

export function fetchHeader(url: string, number: bigint | undefined, patience?: typeof BRIEF): Record<string, unknown> {
  const params = [number === undefined ? "latest" : toQuantity(number), false];
  const [header] = request(url, [{ method: "eth_getBlockByNumber", params }], patience);
  if (typeof header !== "object" || header === null) throw new MissingBlock(`it has no block ${number ?? "at all"}`);
  return header as Record<string, unknown>;
}

function fetchBlock(url: string, number: bigint | undefined, patience?: typeof BRIEF): ForkBlock {
  const header = fetchHeader(url, number, patience);
  const [chainId] = request(url, [{ method: "eth_chainId", params: [] }], patience);
  const field = (name: string, fallback?: Hex): Hex => quantity(header[name] ?? fallback, `the block's ${name}`);
  const hash: Hex = `0x${field("hash").slice(2).padStart(64, "0")}`;
  const difficulty = field("difficulty", "0x0");
  return {
    chainId: quantity(chainId, "the chain's id"),
    number: field("number"),
    timestamp: field("timestamp"),
    coinbase: field("miner", "0x0"),
    prevrandao: difficulty === "0x0" ? field("mixHash", "0x0") : difficulty,
    gasLimit: field("gasLimit"),
    baseFee: field("baseFeePerGas", "0x0"),
    hash,
    byHash: answersByHash(url, hash),
  };
}

function answersByHash(url: string, blockHash: Hex): boolean {
  try {
    const params = [`0x${"0".repeat(40)}`, { blockHash }];
    quantity(request(url, [{ method: "eth_getBalance", params }], BRIEF)[0], "a balance");
    return true;
  } catch (error) {
    if (error instanceof ForkError) return false;
    throw error;
  }
}

function encode(block: ForkBlock): string {
  return [...FIELDS.map((field) => block[field]), block.byHash].join(",");
}

function decode(record: string): ForkBlock {
  const values = record.split(",");
  const fields = Object.fromEntries(FIELDS.map((field, index) => [field, values[index]]));
  return { ...fields, byHash: values.at(-1) === "true" } as ForkBlock;
}
