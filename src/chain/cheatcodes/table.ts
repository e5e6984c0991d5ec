/** Every cheatcode, by section of the reference. docs/cheatcodes.md is generated from this. */

import { ARTIFACTS } from "./artifacts.ts";
import { ASSERTIONS } from "./assertions.ts";
import { BLOCK } from "./block.ts";
import type { Family } from "./cheat.ts";
import { CONTROL } from "./control.ts";
import { DELEGATIONS } from "./delegations.ts";
import { DOCUMENTS } from "./documents.ts";
import { EXPECTED_CALLS } from "./expect-call.ts";
import { EXPECTED_EVENTS } from "./expect-emit.ts";
import { EXPECTED_REVERTS } from "./expect-revert.ts";
import { COMMANDS, FILES } from "./files.ts";
import { GAS } from "./gas.ts";
import { KEYS } from "./keys.ts";
import { MAPPINGS } from "./mappings.ts";
import { MOCKS } from "./mocks.ts";
import { PRANKS } from "./pranks.ts";
import { RANDOM } from "./random.ts";
import { RECORDING } from "./recording.ts";
import { SERIALIZING } from "./serialize.ts";
import { SNAPSHOTS } from "./snapshots.ts";
import { STATE } from "./state.ts";
import { STATE_DIFFS } from "./state-diff.ts";
import { STRINGS } from "./strings.ts";
import { TYPED_DATA } from "./typed-data.ts";
import { VARIABLES } from "./variables.ts";

export const CHEATCODES: Record<string, readonly Family[]> = {
  "Block and transaction": BLOCK,
  Accounts: STATE,
  Pranks: PRANKS,
  Assertions: ASSERTIONS,
  Expectations: [...EXPECTED_REVERTS, ...EXPECTED_EVENTS, ...EXPECTED_CALLS],
  Mocks: MOCKS,
  Snapshots: SNAPSHOTS,
  Recording: [...RECORDING, ...MAPPINGS, ...STATE_DIFFS],
  "Keys and signatures": [...KEYS, ...TYPED_DATA, ...DELEGATIONS],
  Strings: STRINGS,
  "Random values": RANDOM,
  "Compiled contracts": ARTIFACTS,
  "Environment variables": VARIABLES,
  "Files and commands": [...FILES, ...COMMANDS],
  "JSON and TOML": [...DOCUMENTS, ...SERIALIZING],
  "Control and gas": [...CONTROL, ...GAS],
};
