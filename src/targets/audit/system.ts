/** What an audit has learned of one deployed system from its tests and scripts. It is all plain data. */

import type { AbiFunction } from "abitype";
import type { Address } from "../../evm/index.ts";
import type { SetUpSource } from "../recording/set-ups.ts";
import type { RecordedStep } from "../recording/steps.ts";
import type { AccessRow } from "../results.ts";
import type { Move } from "./play/moves.ts";

export type { AccessRow };

/** One passing test, or a set-up by itself, cut at the places where a stranger could act. */
export interface Scenario {
  /** As in `VaultTest.test_deposit` or `VaultTest.setUp`. */
  name: string;
  source: SetUpSource;
  /** What its set-up does beyond the steps that all of the system's set-ups share. */
  setUp: RecordedStep[];
  turns: Turn[];
}

/** One honest call or wait, with the cheatcodes and hand-overs of tokens that prepare it. */
export interface Turn {
  steps: RecordedStep[];
  /** Contracts that it gave assets to without calling them. Whoever comes next may be meant to have those. */
  donatedTo: Address[];
}

/** A state that the search starts from: a scenario after some of its turns. */
export interface WorldName {
  scenario: number;
  turns: number;
}

export interface CalleeFunction {
  /** As in `Vault.deposit(uint256)`. */
  key: string;
  /** `receive` and `fallback` have an item of that name, the latter with one `bytes` parameter for its calldata. */
  item: AbiFunction;
  entry: "function" | "receive" | "fallback";
}

/** A kind of contract that the outsider may call. */
export interface Callee {
  /** The ids of its artifacts, a line each. */
  id: string;
  name: string;
  /** The project's own code, or a thin mock around it. Only harm to these counts. */
  isOwn: boolean;
  functions: CalleeFunction[];
  /** Views that tell an amount, of the whole contract or of the one account that they take. */
  views: AbiFunction[];
  /** Selectors of a mock's helpers, which nobody could call in production. */
  helpers: number[];
  enums: Record<string, string[]>;
}

/** A call that a test or script made, with what it did. */
export interface Example {
  key: string;
  from: Address;
  to: Address;
  data: Uint8Array;
  value: bigint;
  succeeded: boolean;
  /** The state just before its turn. A call of set-up has the state after set-up. */
  world: WorldName;
  isSetUp: boolean;
  /** Whether the caller's holdings of some asset rose, and fell. Shares and receipts do not count. */
  received: boolean;
  paid: boolean;
  /** It paid the caller, whose own calls have by then brought it more of that asset than they cost. */
  earned: boolean;
  /** Nothing that came before involved the caller. */
  byNewcomer: boolean;
  /** It paid an account that it names, and that nothing before had involved. */
  paysNewcomer: boolean;
  /** No other account had named the caller, as one does to give it a right or a claim. */
  byUnnamed: boolean;
  /** It paid an account other than its caller. */
  paysOthers: boolean;
  /** It took from another account's wallet, shares included, or changed an entry that another account had paid for. */
  affectsOthers: boolean;
  /** It carried a signature or a proof. */
  hasCredential: boolean;
  /** The variables that it changed, as in `Vault.balances`. */
  writes: string[];
}

export interface KnownAccount {
  address: Address;
  name: string;
  /** It deployed contracts, or passes a gate. */
  privileged: boolean;
}

/** A call that some account can make because of who it is, and that is refused to a stranger. */
export interface Gate {
  key: string;
  to: Address;
  data: Uint8Array;
  value: bigint;
  /** An account or contract that passes. */
  holder: Address;
  error: string;
  /** The variable that names who passes. An immutable has none. */
  variable?: string;
}

/** A function that a stranger can use to set what seems meant for the system's administrators. */
export interface OpenSetter {
  key: string;
  variables: string[];
  /** Everything points to a missing gate. Otherwise it is for a person to judge. */
  isCertain: boolean;
  /** A call of it that the outsider has made. */
  to: Address;
  data: Uint8Array;
}

/** Stored amounts whose sum rises and falls with what a contract holds. */
export interface Books {
  contract: string;
  /** As in `pools.balance`. */
  fields: string[];
}

export interface AuditedSystem {
  name: string;
  /** The steps that all of its scenarios begin with, from an empty chain. */
  setUp: RecordedStep[];
  /** Contracts that were there before set-up, as on a fork. */
  preexisting: Address[];
  /** The ids of the artifacts that stand behind a proxy. */
  logic: string[];
  scenarios: Scenario[];
  /** Every world. The search draws from the first `searchedWorlds`, and a stored finding may name any. */
  worlds: WorldName[];
  searchedWorlds: number;
  /** The one with the most contracts, from which addresses are suggested. */
  richestWorld: number;
  callees: (Callee & { instances: number })[];
  /** Tokens that users get by paying in, such as shares. They are never lent to the outsider. */
  receipts: Address[];
  accounts: KnownAccount[];
  /** Accounts whose wallets are the system's to pay from, so that they are no users. */
  custodians: Address[];
  examples: Example[];
  gates: Gate[];
  books: Books[];
  access: AccessRow[];
  openSetters: OpenSetter[];
  /** For each function that is open to anyone, a call of it that the outsider has made. */
  services: Move[];
  /** Keys of the functions that were seen to call their caller, or an address that it gave. */
  callingBack: string[];
}
