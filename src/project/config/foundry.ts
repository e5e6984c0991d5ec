/** The keys of a `foundry.toml` profile that Cupel reads, under Foundry's names. */

import * as v from "valibot";
import { address, count, flag, list, mapOf, oneOf, table, text, word } from "./schema.ts";

const gas = v.pipe(
  v.unknown(),
  v.transform((value) => (typeof value === "string" && /^(u64::)?max$/i.test(value) ? 2n ** 64n - 1n : value)),
  count,
);

const bytecodeHash = oneOf("none", "ipfs", "bzzr1");
const perFile = { via_ir: flag, evm_version: text, optimizer_runs: count, bytecode_hash: bytecodeHash };
const saved = { corpus_dir: text, failure_persist_dir: text };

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
  bytecode_hash: bytecodeHash,
  cbor_metadata: flag,
  use_literal_content: flag,
  revert_strings: oneOf("default", "strip", "debug", "verboseDebug"),
  via_ssa_cfg: flag,
  experimental: flag,
  additional_compiler_profiles: list(table({ name: text, optimizer: flag, ...perFile })),
  compilation_restrictions: list(
    table({
      paths: text,
      version: text,
      ...perFile,
      min_optimizer_runs: count,
      max_optimizer_runs: count,
      min_evm_version: text,
      max_evm_version: text,
    }),
  ),
  /** `path:Name:address`. The build links these itself. */
  libraries: list(text),

  hardfork: text,
  isolate: flag,
  sender: address,
  initial_balance: word,
  block_number: word,
  block_timestamp: word,
  block_coinbase: address,
  block_prevrandao: word,
  block_difficulty: word,
  block_base_fee_per_gas: word,
  block_gas_limit: gas,
  chain_id: v.union([word, text], "a chain's id or name"),
  gas_limit: gas,
  enable_tx_gas_limit: flag,
  gas_price: word,
  code_size_limit: count,
  assertions_revert: flag,
  legacy_assertions: flag,
  allow_internal_expect_revert: flag,
  always_use_create_2_factory: flag,
  match_test: text,
  no_match_test: text,
  match_contract: text,
  no_match_contract: text,
  match_path: text,
  no_match_path: text,
  eth_rpc_url: text,
  eth_rpc_headers: list(text),
  eth_rpc_jwt: text,
  fork_block_number: word,
  /** As written: `${NAME}` is not yet replaced. */
  rpc_endpoints: mapOf(v.union([text, table({ endpoint: text, url: text, auth: text })], "a URL")),

  fuzz: table({ runs: count, max_test_rejects: count, fail_on_revert: flag, timeout: count, ...saved }),
  invariant: table({
    runs: count,
    depth: count,
    fail_on_revert: flag,
    timeout: count,
    call_override: flag,
    max_time_delay: count,
    max_block_delay: count,
    payable_value_weight: count,
    ...saved,
  }),
});

export type FoundryConfig = v.InferOutput<typeof foundrySchema>;
