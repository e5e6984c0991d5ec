/** The keys of Echidna's YAML file that Cupel reads, under Echidna's names. */

import * as v from "valibot";
import { address, count, flag, list, oneOf, positive, table, text, word } from "./schema.ts";

const placed = list(v.strictTuple([address, text], "a pair of an address and text"));

export const echidnaSchema = table({
  testMode: oneOf("property", "assertion", "optimization", "overflow", "exploration", "foundry", "dapptest"),
  /** What `testMode: assertion` was called before Echidna 2. */
  checkAsserts: flag,
  prefix: text,
  testLimit: count,
  seqLen: positive,
  timeout: count,
  stopOnFail: flag,
  deployer: address,
  sender: list(address),
  psender: address,
  contractAddr: address,
  balanceAddr: word,
  balanceContract: word,
  maxValue: word,
  maxGasprice: word,
  testDestruction: flag,
  codeSize: count,
  maxTimeDelay: count,
  maxBlockDelay: count,
  propMaxGas: count,
  testMaxGas: count,
  filterFunctions: list(text),
  filterBlacklist: flag,
  allContracts: flag,
  /** The former name of `allContracts`. */
  "multi-abi": flag,
  excludeViewPure: flag,
  corpusDir: text,
  cryticArgs: list(text),
  solcArgs: text,
  solcLibs: list(text),
  /** Address and contract name. */
  deployContracts: placed,
  /** Address and creation code. */
  deployBytecodes: placed,
  rpcUrl: text,
  rpcBlock: word,
});

export type EchidnaConfig = v.InferOutput<typeof echidnaSchema>;
