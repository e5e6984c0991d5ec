/** The keys of a `foundry.toml` profile that Cupel reads, under Foundry's names. */

import * as v from "valibot";
import { address, count, flag, list, mapOf, oneOf, table, text, word } from "./schema.ts";

const gas = v.pipe(
  v.unknown(),
  v.transform((value) => (typeof value === "string" && /^(u64::)?max$/i.test(value) ? 2n ** 64n - 1n : value)),
  count,
);

export const foundrySchema = table({
  src: text,
  test: text,
  script: text,
  out: text,
  libs: list(text),
  remappings: list(text),
  auto_detect_remappings: flag,
  include_paths: list(text),
  skip: list(text),
  solc: text,
  evm_version: text,
  optimizer: flag,
  optimizer_runs: count,
  optimizer_details: mapOf(v.unknown()),
  via_ir: flag,
  bytecode_hash: oneOf("none", "ipfs", "bzzr1"),
  cbor_metadata: flag,
  use_literal_content: flag,
  revert_strings: oneOf("default", "strip", "debug", "verboseDebug"),
  /** `path:Name:address`. The build links these itself. */
  libraries: list(text),

  sender: address,
  initial_balance: word,
  block_number: word,
  block_timestamp: word,
  block_coinbase: address,
  block_prevrandao: word,
  block_base_fee_per_gas: word,
  block_gas_limit: gas,
  chain_id: v.union([word, text], "a chain's id or name"),
  gas_limit: gas,
  gas_price: word,
  code_size_limit: count,
  assertions_revert: flag,
  allow_internal_expect_revert: flag,
  match_test: text,
  no_match_test: text,
  match_contract: text,
  no_match_contract: text,
  match_path: text,
  no_match_path: text,
  eth_rpc_url: text,
  fork_block_number: word,
  /** As written: `${NAME}` is not yet replaced. */
  rpc_endpoints: mapOf(v.union([text, table({ endpoint: text, url: text })], "a URL")),

  fuzz: table({ runs: count, max_test_rejects: count, fail_on_revert: flag, timeout: count, corpus_dir: text }),
  invariant: table({
    runs: count,
    depth: count,
    fail_on_revert: flag,
    shrink_run_limit: count,
    timeout: count,
    call_override: flag,
    max_time_delay: count,
    max_block_delay: count,
    corpus_dir: text,
  }),
});

export type FoundryConfig = v.InferOutput<typeof foundrySchema>;
