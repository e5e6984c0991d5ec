/** A chain's blocks, as the values that contracts see. */

import type { EnvironmentKey, Hex } from "../evm/index.ts";
import { digest, userCache } from "../project/cache.ts";
import type { Server } from "./endpoint.ts";
import { AnswerLog } from "./log.ts";
import { BRIEF, ForkError, quantity, request, toQuantity } from "./rpc.ts";

/** What contracts see of a block, by the engine's names. */
export const BLOCK_VALUES = [
  "chainId",
  "number",
  "timestamp",
  "coinbase",
  "prevrandao",
  "gasLimit",
  "baseFee",
] as const satisfies EnvironmentKey[];
const FIELDS = [...BLOCK_VALUES, "height", "hash"] as const;

/**
 * Plain JSON, with no URL in it. `height` is the number by which the server knows it. On Arbitrum, `number` is that of
 * a block of the chain below.
 */
export type ForkBlock = Record<(typeof FIELDS)[number], Hex> & {
  /** The server can be asked for state by block hash (EIP-1898), which a reorganisation cannot change. */
  byHash: boolean;
};

export type Header = Record<string, unknown>;

class MissingBlock extends ForkError {}

/**
 * The server is asked even for what is cached: a local node that was started again has another chain at the same URL.
 * Only when it does not answer does the cache stand in.
 */
function withCache(key: string, ask: (patience?: typeof BRIEF) => string): string {
  const log = new AnswerLog(userCache("forks", "blocks-2.log"), "last");
  const remembered = log.get(digest(key));
  try {
    const answer = ask(remembered === undefined ? undefined : BRIEF);
    if (answer !== remembered) log.add(digest(key), answer);
    return answer;
  } catch (error) {
    if (remembered === undefined || !(error instanceof ForkError) || error instanceof MissingBlock) throw error;
    return remembered;
  }
}

export function fetchChainId(server: Server): Hex {
  return withCache(`${server.url} id`, (patience) => askChainId(server, patience)) as Hex;
}

function askChainId(server: Server, patience?: typeof BRIEF): Hex {
  return quantity(request(server, [{ method: "eth_chainId", params: [] }], patience)[0], "the chain's id");
}

/** In the form that `decodeBlock` reads. Without a height it is the latest. */
export function fetchBlock(server: Server, height: bigint | undefined): string {
  const ask = (patience?: typeof BRIEF): string => {
    const block = blockOf(fetchHeader(server, height, patience), askChainId(server, patience));
    return [...FIELDS.map((field) => block[field]), answersByHash(server, block.hash)].join(",");
  };
  if (height !== undefined) return withCache(`${server.url} ${height}`, ask);
  const record = ask();
  return withCache(`${server.url} ${BigInt(decodeBlock(record).height)}`, () => record);
}

export function decodeBlock(record: string): ForkBlock {
  const values = record.split(",");
  const fields = Object.fromEntries(FIELDS.map((field, index) => [field, values[index]]));
  return { ...fields, byHash: values.at(-1) === "true" } as ForkBlock;
}

export function fetchHeader(server: Server, height: bigint | undefined, patience?: typeof BRIEF): Header {
  const params = [height === undefined ? "latest" : toQuantity(height), false];
  const [header] = request(server, [{ method: "eth_getBlockByNumber", params, retriesNull: true }], patience);
  if (typeof header !== "object" || header === null) throw new MissingBlock(`it has no block ${height ?? "at all"}`);
  return header as Header;
}

function blockOf(header: Header, chainId: Hex): Omit<ForkBlock, "byHash"> {
  const field = (name: string, fallback?: Hex): Hex => quantity(header[name] ?? fallback, `the block's ${name}`);
  const [difficulty, height] = [field("difficulty", "0x0"), field("number")];
  return {
    chainId,
    height,
    number: field("l1BlockNumber", height),
    timestamp: field("timestamp"),
    coinbase: field("miner", "0x0"),
    prevrandao: difficulty === "0x0" ? field("mixHash", "0x0") : difficulty,
    gasLimit: field("gasLimit"),
    baseFee: field("baseFeePerGas", "0x0"),
    hash: `0x${field("hash").slice(2).padStart(64, "0")}`,
  };
}

function answersByHash(server: Server, blockHash: Hex): boolean {
  try {
    const params = [`0x${"0".repeat(40)}`, { blockHash }];
    quantity(request(server, [{ method: "eth_getBalance", params }], BRIEF)[0], "a balance");
    return true;
  } catch (error) {
    if (error instanceof ForkError) return false;
    throw error;
  }
}
