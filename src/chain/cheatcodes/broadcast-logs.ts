/** The records that `forge script --broadcast` left in the project's `broadcast` folder. */

import type { Address } from "../../evm/index.ts";
import { ZERO_ADDRESS } from "../addresses.ts";
import { type CheatCall, ensure, type Family } from "./cheat.ts";
import { readText } from "./files.ts";
import { READERS, select } from "./json.ts";

interface Summary {
  txHash: string;
  txType: number;
  contractAddress: Address;
  blockNumber: bigint;
  success: boolean;
}

type Fields = Record<string, string | undefined>;

const FOLDER = "broadcast";
const TYPES = ["CALL", "CREATE", "CREATE2"];
const CREATIONS = [1, 2];
const SUMMARY = "(bytes32 txHash, uint8 txType, address contractAddress, uint64 blockNumber, bool success)";

/** A record of several chains lies in a folder of its own, and each `run-latest.json` repeats another file. */
function filesUnder(call: CheatCall, folder: string): string[] {
  return call.chain.cheats.outside.directory(folder).flatMap(({ name, isDir }) => {
    if (name.includes("-latest") || name === "dry-run") return [];
    return isDir ? filesUnder(call, `${folder}/${name}`) : name.endsWith(".json") ? `${folder}/${name}` : [];
  });
}

/** The newest first. */
function summariesOf(call: CheatCall, contract: string, chainId: bigint, types: readonly number[]): Summary[] {
  const runs = filesUnder(call, FOLDER)
    .map((path) => READERS.Json(readText(call, path)))
    .flatMap((document) => [document, ...select(document, ".deployments[*]")])
    .filter((run) => select(run, ".chain")[0] === chainId)
    .sort((a, b) => Number(select(b, ".timestamp")[0]) - Number(select(a, ".timestamp")[0]));
  return runs.flatMap((run) => {
    const receipts = select(run, ".receipts[*]") as Fields[];
    const summaries = (select(run, ".transactions[*]") as Fields[]).flatMap((transaction): Summary[] => {
      const { hash = "", contractName, transactionType = "", contractAddress } = transaction;
      const receipt = receipts.find(({ transactionHash }) => transactionHash === hash);
      const txType = TYPES.indexOf(transactionType);
      if (!receipt || contractName !== contract || !types.includes(txType)) return [];
      const [blockNumber, success] = [BigInt(receipt.blockNumber ?? 0), Number(receipt.status) === 1];
      return [
        { txHash: hash, txType, contractAddress: (contractAddress ?? ZERO_ADDRESS) as Address, blockNumber, success },
      ];
    });
    return summaries.sort((a, b) => Number(b.blockNumber - a.blockNumber));
  });
}

function latest(call: CheatCall, contract: string, chainId: bigint, types: readonly number[]): Summary {
  const [summary] = summariesOf(call, contract, chainId, types);
  ensure(summary !== undefined, `no deployment found for ${contract} on chain ${chainId}`);
  return summary;
}

function deployment(call: CheatCall, contract: string, chainId = call.chain.evm.state.environment("chainId")): Address {
  return latest(call, contract, chainId, CREATIONS).contractAddress;
}

export const BROADCAST_LOGS: Family[] = [
  {
    about: "What the records in the project's `broadcast` folder say of a contract, the newest first.",
    summary: "`getDeployment`, `getDeployments`, `getBroadcast`, `getBroadcasts`",
    forms: {
      "getDeployment(string) returns (address)": deployment,
      "getDeployment(string,uint64) returns (address)": deployment,
      "getDeployments(string,uint64) returns (address[])": (call, contract: string, chainId: bigint) =>
        summariesOf(call, contract, chainId, CREATIONS).map(({ contractAddress }) => contractAddress),
      [`getBroadcast(string,uint64,uint8) returns (${SUMMARY})`]: (
        call,
        contract: string,
        chainId: bigint,
        type: bigint,
      ) => latest(call, contract, chainId, [Number(type)]),
      [`getBroadcasts(string,uint64,uint8) returns (${SUMMARY}[])`]: (
        call,
        contract: string,
        chainId: bigint,
        type: bigint,
      ) => summariesOf(call, contract, chainId, [Number(type)]),
      [`getBroadcasts(string,uint64) returns (${SUMMARY}[])`]: (call, contract: string, chainId: bigint) =>
        summariesOf(call, contract, chainId, [...TYPES.keys()]),
    },
  },
];
