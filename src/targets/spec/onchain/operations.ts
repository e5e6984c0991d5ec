/** What a spec did to the chain and read from it, kept so that a Foundry test can do the same. */

import type { Address, Hex } from "../../../evm/index.ts";
import type { Artifact } from "../../../project/build.ts";
import type { RawCall } from "../../subject.ts";
import type { Observation } from "../core/system.ts";

export type Operation =
  | ({ kind: "call"; text: string } & RawCall)
  | { kind: "create"; from: Address; nonce: bigint; artifact: Artifact; args: Hex; succeeded: boolean }
  | { kind: "deal"; account: Address; wei: bigint }
  | { kind: "time"; timestamp: bigint; number: bigint };

export type Reading = Observation & {
  /** It was read in the state before the call. */
  earlier: boolean;
} & (
    | { kind: "view"; from: Address; to: Address; data: Hex; succeeded: boolean; output: Hex }
    | { kind: "slot"; address: Address; slot: bigint; word: bigint }
    | { kind: "ether"; address: Address; wei: bigint }
    /** Something that a test cannot ask again, such as events. */
    | { kind: "other" }
  );
