/** Runs a transaction on EthereumJS. */

import { Common, Mainnet } from "@ethereumjs/common";
import { createEVM, EVMError } from "@ethereumjs/evm";
import { Account, createAddressFromString as at, bigIntToUnpaddedBytes, bytesToBigInt } from "@ethereumjs/util";
import { HARDFORKS, hardforkHas } from "../../../src/evm/index.ts";
import { address, hex, words } from "./assemble.ts";
import {
  BLOB_HASHES,
  ENVIRONMENT,
  type Result,
  type Scenario,
  SENDER,
  SENDER_BALANCE,
  type Transaction,
} from "./scenario.ts";

const header = {
  ...ENVIRONMENT,
  coinbase: at(address(ENVIRONMENT.coinbase)),
  difficulty: ENVIRONMENT.prevrandao,
  prevRandao: words(ENVIRONMENT.prevrandao),
  baseFeePerGas: ENVIRONMENT.baseFee,
  getBlobGasPrice: () => ENVIRONMENT.blobBaseFee,
};

const commons = new Map(HARDFORKS.map((hardfork) => [hardfork, new Common({ chain: Mainnet, hardfork })]));

/** Every value that is not zero or empty. A destroyed account has none. */
function contents(state, destroyed: string[] = []): Record<string, string> {
  const entries: [string, string][] = [];
  for (const [owner, account] of state.accountStack.at(-1)) {
    entries.push([`${owner} balance`, `${account?.balance ?? 0}`], [`${owner} nonce`, `${account?.nonce ?? 0}`]);
  }
  for (const [owner, code] of state.codeStack.at(-1)) entries.push([`${owner} code`, code.length ? hex(code) : "0"]);
  for (const [key, value] of state.storageStack.at(-1)) {
    const [owner, slot] = key.split("_");
    entries.push([`${owner} ${BigInt(slot)}`, `${bytesToBigInt(value)}`]);
  }
  return Object.fromEntries(entries.filter(([key, value]) => value !== "0" && !destroyed.includes(key.slice(0, 42))));
}

export async function runReference(
  { hardfork, contracts }: Scenario,
  { data, value, gas }: Transaction,
): Promise<Result> {
  const evm = await createEVM({ common: commons.get(hardfork) });
  const state = evm.stateManager;
  await state.putAccount(at(SENDER), new Account(0n, SENDER_BALANCE));
  for (const contract of contracts) {
    await state.putAccount(at(contract.address), new Account(1n, contract.balance));
    await state.putCode(at(contract.address), contract.code);
    for (const [slot, stored] of contract.storage.entries()) {
      await state.putStorage(at(contract.address), words(BigInt(slot)), bigIntToUnpaddedBytes(stored));
    }
  }
  const before = contents(state);
  const coinbase = hardforkHas(hardfork, "warmCoinbase") ? [header.coinbase.toString()] : [];
  for (const warm of [SENDER, contracts[0].address, ...coinbase, ...evm.precompiles.keys()]) {
    evm.journal.addAlwaysWarmAddress(warm);
  }
  const { execResult: result } = await evm.runCall({
    caller: at(SENDER),
    to: at(contracts[0].address),
    data,
    value,
    gasLimit: BigInt(gas),
    gasPrice: ENVIRONMENT.gasPrice,
    block: { header },
    blobVersionedHashes: BLOB_HASHES.map((hash) => hex(words(hash))),
    skipNonceIncrement: true,
  });
  const error = result.exceptionError?.error;
  const destroyed = [...(result.selfdestruct?.keys() ?? [])].filter(
    (owner) => !hardforkHas(hardfork, "onlyNewContractsDie") || result.createdAddresses?.has(owner),
  );
  const after = contents(state, destroyed);
  const changed = Object.keys({ ...before, ...after }).filter((key) => before[key] !== after[key]);
  return {
    ending: !error ? "success" : error === EVMError.errorMessages.REVERT ? "revert" : "halt",
    output: hex(result.returnValue),
    gasUsed: Number(result.executionGasUsed),
    gasRefund: error ? 0 : Number(result.gasRefund ?? 0),
    logs: (result.logs ?? []).map(([emitter, topics, logged]) => [emitter, ...topics, logged].map(hex).join(" ")),
    state: Object.fromEntries(changed.map((key) => [key, after[key] ?? "0"])),
  };
}
