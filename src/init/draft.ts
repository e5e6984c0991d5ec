/** A first spec as data: what `cupel init` has learned, before it is written as TypeScript or as Solidity. */

import type { AbiFunction, AbiParameter } from "abitype";
import type { Address } from "../evm/index.ts";
import type { Artifact } from "../project/build.ts";
import type { SetUpSource } from "../targets/recording/set-ups.ts";
import type { Condition, DraftTerm } from "./terms.ts";

export interface Named {
  /** Its variable in the spec. */
  name: string;
  /** What the Solidity set-up calls it, if it comes from there. */
  key?: string;
  address: Address;
}

export interface NamedContract extends Named {
  artifact: Artifact;
  /** Every function of it that changes state gets a handler. Of the others, only those that the tests call do. */
  isUnderTest: boolean;
}

/** Values are in the form that the ABI coders take, and a struct is an array. */
export type DraftPool =
  | { kind: "list"; values: readonly unknown[] }
  | { kind: "issued"; ids: IssuedIds }
  | { kind: "range"; min: bigint; max: bigint }
  | { kind: "tuple"; fields: readonly Input[] }
  | { kind: "array"; element: Input; min: number; max: number };

/** Where a call shows an id that it has issued. */
export type IdSource = "result" | { event: string; index: number };

/** Ids that cannot be guessed, such as hashes. Every argument of one name and type shares them. */
export interface IssuedIds {
  /** Its variable in the spec. */
  name: string;
  parameter: AbiParameter;
  /** Those that are known before any call. */
  values: readonly unknown[];
  /** Without any, it is a plain list. */
  sources: Map<DraftCallee, IdSource>;
}

export interface Input {
  name: string;
  parameter: AbiParameter;
  pool: DraftPool;
}

/** A function that gets a handler. */
export interface DraftCallee {
  /** The handler's name. */
  label: string;
  contract: NamedContract;
  /** A plain transfer of ether is a function named `receive`. */
  item: AbiFunction;
  isReceive: boolean;
  /** Its arguments, and then the ether if it is payable. */
  inputs: Input[];
  weight: number;
}

/** What a function issues, with where it shows it. */
export function issuedBy({ ids }: Draft, { label }: DraftCallee): [IssuedIds, IdSource][] {
  return ids.flatMap((one) =>
    [...one.sources].flatMap(([callee, source]) =>
      callee.label === label ? [[one, source] as [IssuedIds, IdSource]] : [],
    ),
  );
}

export interface Guard {
  /** When it fails. */
  condition: Condition;
  /** As a spec writes it: `*` stands for any. */
  error: string;
  /** The error that it mostly gave, where `error` is `*`. */
  usualError?: string;
  /** The first bytes of the revert data. Empty for any. */
  prefix: Uint8Array;
  /** The error's arguments. Undefined stands for any value. */
  args: (DraftTerm | undefined)[];
  /** It asks who the caller is. */
  isGate: boolean;
}

/** What a call may change. A shorter path covers all that lies under it. */
export type DraftPlace =
  | { kind: "storage"; contract: NamedContract; variable?: string; path: (DraftTerm | string)[] }
  | {
      kind: "ether";
      /** Undefined for every account. */
      owner: DraftTerm | undefined;
    };

/** What a variable holds after a success, in terms of the state before it. */
export interface Effect {
  variable: DraftTerm;
  how: "becomes" | "grows by" | "shrinks by";
  value: DraftTerm;
}

export interface DraftRules {
  guards: Guard[];
  /** Whether it succeeded whenever no guard failed. */
  isComplete: boolean;
  /** Only contracts were seen to call it with success. */
  needsContract?: boolean;
  /** The one error of an initializer, which no longer succeeds. */
  refusal?: string;
  changes: DraftPlace[] | undefined;
  effects: Effect[];
  calls: number;
  successes: number;
  /** For one that never succeeded. */
  usualError?: string;
}

export interface DraftHandler extends DraftCallee {
  rules: DraftRules;
}

/** One statement of the spec's own set-up. */
export type SetUpAction =
  | { kind: "deploy"; name: string; artifact: Artifact; args: readonly unknown[] }
  | { kind: "at"; contract: NamedContract; proxy: string | undefined }
  | { kind: "call"; contract: NamedContract; item: AbiFunction; args: readonly unknown[] };

/** Stands, among the arguments of funding, for each account in turn. */
export const EACH_ACCOUNT = Symbol("each account");

/** A call that is made once for each account. */
export interface Funding {
  contract: NamedContract;
  item: AbiFunction;
  args: readonly unknown[];
  from: Address | typeof EACH_ACCOUNT;
}

/** How the spec brings the system up. */
export interface DraftStart {
  /** Undefined where the deployment was guessed. */
  source: SetUpSource | undefined;
  /** The address of the test or the script itself. */
  driver?: Address;
  deployment: SetUpAction[];
  deployer: Address;
  /** Every address that has a variable. */
  named: Named[];
  contracts: NamedContract[];
  /** The actors, and among them those that the spec adds. `at` says that the tests chose the address. */
  accounts: Named[];
  added: (Named & { at: boolean })[];
  /** The ether that each account is dealt, if any is. */
  ether: bigint | undefined;
  funding: Funding[];
  /** What was made up. */
  guesses: string[];
}

export interface Draft {
  name: string;
  start: DraftStart;
  /** The accounts, and the contracts that were seen to be the only ones to pass a gate. */
  callers: Named[];
  handlers: DraftHandler[];
  /** The ids that some handler issues. */
  ids: IssuedIds[];
  /** The budget of the search that checked the rules. */
  calls: number;
}
