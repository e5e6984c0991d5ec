import type { Address, EnvironmentKey, Hex } from "../../evm/index.ts";
import { keccakWord, wordToHex } from "../bytes.ts";
import type { CheatChain } from "./cheat.ts";
import { type CheatCall, type CheatHandler, ensure, type Family } from "./cheat.ts";

export const BLOB_HASHES = "blob hashes";

function setter(key: EnvironmentKey, limited?: string): CheatHandler {
  return ({ chain }, value: bigint | Hex | Address) => {
    if (limited) ensure(BigInt(value) < 2n ** 64n, `${limited} must be less than 2^64`);
    chain.evm.state.setEnvironment(key, BigInt(value));
  };
}

function getter(key: EnvironmentKey): CheatHandler {
  return ({ chain }) => chain.evm.state.environment(key);
}

/** Makes the engine read from the stash what it does not keep in its own journal. */
export function serveBlockValues({ evm, stash }: CheatChain, forked: (number: bigint) => bigint | undefined): void {
  evm.blockHash = (number) => {
    const set = stash.get<Hex>(`block hash ${number}`);
    return set === undefined ? (forked(number) ?? keccakWord(`${number}`)) : BigInt(set);
  };
  evm.blobHashes = () => (stash.get<Hex[]>(BLOB_HASHES) ?? []).map(BigInt);
}

export const BLOCK: Family[] = [
  {
    about: "Set `block.timestamp` and `block.number`.",
    forms: { "warp(uint256 timestamp)": setter("timestamp"), "roll(uint256 number)": setter("number") },
    shortcuts: { "warp(uint256)": "warp", "roll(uint256)": "roll" },
  },
  {
    about: "Set the base fee, the blob base fee and `tx.gasprice`. No gas is ever paid for.",
    forms: {
      "fee(uint256)": setter("baseFee", "base fee"),
      "blobBaseFee(uint256)": setter("blobBaseFee"),
      "txGasPrice(uint256)": setter("gasPrice", "gas price"),
    },
  },
  {
    about: "Set `block.chainid` and `block.coinbase`.",
    forms: { "chainId(uint256)": setter("chainId", "chain ID"), "coinbase(address)": setter("coinbase") },
  },
  {
    about: "Set `block.prevrandao`, which `block.difficulty` also reads.",
    forms: {
      "prevrandao(bytes32)": setter("prevrandao"),
      "prevrandao(uint256)": setter("prevrandao"),
      "difficulty(uint256)": setter("prevrandao"),
    },
  },
  {
    about: "Set what `blockhash` and `blobhash` return.",
    forms: {
      "setBlockhash(uint256 number, bytes32 hash)": ({ chain }: CheatCall, number: bigint, hash: Hex) => {
        const current = chain.evm.state.environment("number");
        ensure(number <= current, "block number must be less than or equal to the current block number");
        chain.stash.set(`block hash ${number}`, hash);
      },
      "blobhashes(bytes32[])": ({ chain }: CheatCall, hashes: Hex[]) => chain.stash.set(BLOB_HASHES, hashes),
    },
  },
  {
    about: "Read a value that the optimizer might otherwise reuse from before it was set.",
    forms: {
      "getBlockTimestamp() returns (uint256)": getter("timestamp"),
      "getBlockNumber() returns (uint256)": getter("number"),
      "getChainId() returns (uint256)": getter("chainId"),
      "getBlobBaseFee() returns (uint256)": getter("blobBaseFee"),
      "getBlobhashes() returns (bytes32[])": ({ chain }) => chain.evm.blobHashes().map(wordToHex),
    },
    direct: {
      "getBlockTimestamp()": (_, { evm }) => evm.state.environment("timestamp"),
      "getBlockNumber()": (_, { evm }) => evm.state.environment("number"),
    },
  },
];
