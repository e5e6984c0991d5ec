/** Every cheatcode, by section of the reference. docs/cheatcodes.md is generated from this. */

import type { Observer } from "../../evm/index.ts";
import { ALLOCS } from "./allocs.ts";
import { ARBITRARY_STORAGE, ArbitraryStorage } from "./arbitrary-storage.ts";
import { ARTIFACTS } from "./artifacts.ts";
import { ASSERTIONS } from "./assertions.ts";
import { BLOCK } from "./block.ts";
import { BROADCAST_LOGS } from "./broadcast-logs.ts";
import { BROADCASTS } from "./broadcasts.ts";
import type { Family, PartClass } from "./cheat.ts";
import { CONTROL } from "./control.ts";
import { CURVES } from "./curves.ts";
import { DEBUG_TRACES } from "./debug-trace.ts";
import { DELEGATIONS } from "./delegations.ts";
import { DOCUMENTS } from "./documents.ts";
import { ENCODINGS } from "./encodings.ts";
import { EXPECTED_CALLS } from "./expect-call.ts";
import { EXPECTED_EVENTS } from "./expect-emit.ts";
import { EXPECTED_REVERTS } from "./expect-revert.ts";
import { COMMANDS, FILES } from "./files.ts";
import { Partitions } from "./forks/forks.ts";
import { RPC } from "./forks/rpc.ts";
import { FORK_SELECTION } from "./forks/selection.ts";
import { GAS } from "./gas.ts";
import { KEYS } from "./keys.ts";
import { MAPPINGS, Mappings } from "./mappings.ts";
import { MOCKS, Mocks } from "./mocks.ts";
import { PRANKS } from "./pranks.ts";
import { RANDOM } from "./random.ts";
import { AccessRecording, EventRecording, RECORDINGS } from "./recordings.ts";
import { RUNNER } from "./runner.ts";
import { SAFE_MEMORY } from "./safe-memory.ts";
import { SERIALIZING } from "./serialize.ts";
import { SNAPSHOTS } from "./snapshots.ts";
import { STATE } from "./state.ts";
import { STATE_DIFFS, StateDiffRecording } from "./state-diff.ts";
import { STORAGE_HOOKS, StorageHooks } from "./storage-hooks.ts";
import { STRINGS } from "./strings.ts";
import { TRANSACTIONS } from "./transactions.ts";
import { TYPED_DATA } from "./typed-data.ts";
import { VARIABLES } from "./variables.ts";

export const CHEATCODES: Record<string, readonly Family[]> = {
  "Block and transaction": BLOCK,
  Accounts: [...STATE, ...ARBITRARY_STORAGE, ...ALLOCS],
  Pranks: PRANKS,
  "Scripts and transactions": [...BROADCASTS, ...BROADCAST_LOGS, ...TRANSACTIONS],
  Forks: [...FORK_SELECTION, ...RPC],
  Assertions: ASSERTIONS,
  Expectations: [...EXPECTED_REVERTS, ...EXPECTED_EVENTS, ...EXPECTED_CALLS, ...SAFE_MEMORY],
  Mocks: MOCKS,
  Snapshots: SNAPSHOTS,
  Recording: [...RECORDINGS, ...MAPPINGS, ...STATE_DIFFS, ...DEBUG_TRACES, ...STORAGE_HOOKS],
  "Keys and signatures": [...KEYS, ...TYPED_DATA, ...DELEGATIONS, ...CURVES],
  "Strings and encodings": [...STRINGS, ...ENCODINGS],
  "Random values": RANDOM,
  "Compiled contracts": ARTIFACTS,
  "Environment variables": VARIABLES,
  "Files and commands": [...FILES, ...COMMANDS],
  "JSON and TOML": [...DOCUMENTS, ...SERIALIZING],
  "Control and gas": [...CONTROL, ...RUNNER, ...GAS],
};

/** The parts that may observe later transactions. A state names them by their places here. */
export const LASTING_OBSERVERS: readonly PartClass<Observer>[] = [
  Mocks,
  Mappings,
  AccessRecording,
  EventRecording,
  StateDiffRecording,
  ArbitraryStorage,
  StorageHooks,
  Partitions,
];
