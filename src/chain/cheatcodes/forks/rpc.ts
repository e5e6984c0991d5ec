/** The cheatcodes that name endpoints and ask them directly. */

import { fromHex as encodeRlp } from "ox/Rlp";
import type { Address, Hex } from "../../../evm/index.ts";
import { ForkError, missingVariable, toQuantity } from "../../../fork/index.ts";
import { encodeCheatError } from "../../abi/coders.ts";
import { fromHex } from "../../bytes.ts";
import { type CheatCall, CheatError, CheatRevert, ensure, type Family } from "../cheat.ts";
import { encodeInferred } from "../documents.ts";
import { READERS } from "../json.ts";
import { CHAIN_IDS, CHAIN_SYNONYMS } from "./chains.ts";
import { Forks } from "./forks.ts";

/** Any other method could change the node, which may be the user's own. */
const READING =
  /^(?:eth_(?:get\w+|call|chainId|blockNumber|estimateGas|gasPrice|maxPriorityFeePerGas|blobBaseFee|feeHistory|createAccessList|syncing|simulateV1)|net_(?:version|listening)|web3_\w+|debug_(?:trace(?:Call|Transaction|BlockBy\w+)|getRaw\w+)|trace_\w+)$/;

/** In the order of their encoding. Those marked are numbers, which are encoded without leading zeros. */
const HEADER_FIELDS =
  "parentHash sha3Uncles miner stateRoot transactionsRoot receiptsRoot logsBloom #difficulty #number #gasLimit #gasUsed #timestamp extraData mixHash nonce #baseFeePerGas withdrawalsRoot #blobGasUsed #excessBlobGas parentBeaconBlockRoot requestsHash";
const LOG =
  "(address emitter, bytes32[] topics, bytes data, bytes32 blockHash, uint64 blockNumber, bytes32 transactionHash, " +
  "uint64 transactionIndex, uint256 logIndex, bool removed)";

/** The alias stands in for its URL, which the fork cheatcodes accept as well. So a key never reaches the contracts. */
function rpcUrl({ chain: { cheats, stash } }: CheatCall, alias: string): string {
  const { aliases, given } = cheats.part(Forks).plan;
  if (given !== undefined) return alias;
  // forge-std compares this error byte for byte.
  if (!Object.hasOwn(aliases, alias)) throw new CheatRevert(encodeCheatError(`invalid rpc url: ${alias}`));
  const name = missingVariable(aliases[alias]);
  if (name === undefined) return alias;
  const set = aliases[alias] === `\${${name}}` ? stash.get<string>(`variable ${name}`) : undefined;
  ensure(set !== undefined, `environment variable \`${name}\` not found. Set it, or pass --fork URL`);
  return set;
}

function rpcUrls(call: CheatCall): string[][] {
  return Object.keys(call.chain.cheats.part(Forks).plan.aliases)
    .sort()
    .map((alias) => [alias, rpcUrl(call, alias)]);
}

function getChain({ chain }: CheatCall, given: string | bigint): unknown[] {
  const spelled = `${given}`.replaceAll("_", "-");
  const wanted = Object.hasOwn(CHAIN_SYNONYMS, spelled) ? CHAIN_SYNONYMS[spelled] : spelled;
  const known = Object.entries(CHAIN_IDS).find(([name, id]) => name === wanted || `${id}` === wanted);
  ensure(known !== undefined, `invalid chain alias: ${given}`);
  const [name, id] = known;
  const isConfigured = Object.hasOwn(chain.cheats.part(Forks).plan.aliases, name);
  return isConfigured ? [name, id, name, name] : [name, id, `${given}`, ""];
}

function ask({ chain }: CheatCall, named: string | undefined, method: string, params: unknown): unknown {
  const { cheats, evm } = chain;
  const forks = cheats.part(Forks);
  const endpoint = named ?? forks.requireActive().named;
  ensure(Array.isArray(params), "the parameters must be a JSON array");
  try {
    if (READING.test(method)) return forks.network.ask(endpoint, method, params);
    if (!cheats.outside.runsCommands)
      cheats.noteUnsupported("rpc with a method that may change the node (needs --ffi)");
    ensure(cheats.outside.runsCommands, `${method} may change the node; add the \`--ffi\` flag to allow it`);
    evm.expireOpenWatches();
    return forks.network.send(endpoint, method, params);
  } catch (error) {
    // A server that refuses a call has answered it. One that cannot be reached ends the run, as for any other read.
    if (error instanceof ForkError && error.isRefusal) throw new CheatError(`"${method}": ${error.message}`);
    throw error;
  }
}

function askInJson(call: CheatCall, ...args: string[]): string {
  const [params, method, named] = args.reverse();
  READERS.Json(params);
  return JSON.stringify(ask(call, named, method, JSON.parse(params)));
}

function rpc(call: CheatCall, ...args: string[]): Uint8Array {
  const result = READERS.Json(askInJson(call, ...args));
  if (typeof result !== "string" || !/^0x[\da-f]*$/i.test(result)) return encodeInferred([result]);
  return fromHex(result.length % 2 === 0 ? result : `0${result.slice(2)}`);
}

function getLogs(call: CheatCall, from: bigint, to: bigint, address: Address, topics: Hex[]): unknown[] {
  ensure(from < 2n ** 64n && to < 2n ** 64n, "blocks in block range must be less than 2^64");
  ensure(topics.length <= 4, "topics array must contain at most 4 elements");
  const filter = { fromBlock: toQuantity(from), toBlock: toQuantity(to), address, topics };
  return (ask(call, undefined, "eth_getLogs", [filter]) as Record<string, Hex>[]).map((log) => ({
    ...log,
    emitter: log.address,
    blockNumber: BigInt(log.blockNumber),
    transactionIndex: BigInt(log.transactionIndex),
    logIndex: BigInt(log.logIndex),
    removed: Boolean(log.removed),
  }));
}

function rawHeader(call: CheatCall, number: bigint): Hex {
  const header = ask(call, undefined, "eth_getBlockByNumber", [toQuantity(number), false]) as Record<
    string,
    Hex
  > | null;
  ensure(header !== null, `block ${number} not found`);
  const fields = HEADER_FIELDS.split(" ").flatMap((field): Hex[] => {
    const value = header[field.replace("#", "")];
    if (!value || !field.startsWith("#")) return value ? [value] : [];
    const digits = value.replace(/^0x0*/, "");
    return [`0x${digits.length % 2 === 0 ? "" : "0"}${digits}`];
  });
  return encodeRlp(fields);
}

const CHAIN = "(string name, uint256 id, string alias_, string url)";

export const RPC: Family[] = [
  {
    about: "The aliases of `[rpc_endpoints]`. Each stands in for its own URL, which every fork cheatcode accepts.",
    forms: {
      "rpcUrl(string alias_) returns (string)": rpcUrl,
      "rpcUrls() returns (string[2][])": rpcUrls,
      "rpcUrlStructs() returns ((string,string)[])": rpcUrls,
    },
  },
  {
    about: `The name and id of one of ${Object.keys(CHAIN_IDS).length} well-known chains, and its alias if the project has one.`,
    forms: { [`getChain(string) returns (${CHAIN})`]: getChain, [`getChain(uint256) returns (${CHAIN})`]: getChain },
  },
  {
    about:
      "Ask an endpoint, by default the active fork's. A run keeps the first answer to each question. A method that may change the node needs `--ffi`.",
    summary:
      "`rpc([string url], string method, string params)`, `rpcJson` likewise, `eth_getLogs`, `getRawBlockHeader`",
    forms: {
      "rpc(string,string) returns (bytes)": rpc,
      "rpc(string,string,string) returns (bytes)": rpc,
      "rpcJson(string,string) returns (string)": askInJson,
      "rpcJson(string,string,string) returns (string)": askInJson,
      [`eth_getLogs(uint256,uint256,address,bytes32[]) returns (${LOG}[])`]: getLogs,
      "getRawBlockHeader(uint256) returns (bytes)": rawHeader,
    },
  },
];
