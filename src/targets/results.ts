/**
 * What targets give to files and reports, as plain data. The package's public types are made of these, so this file
 * imports nothing that leads to the engine or to a library.
 */

import type { CallTrace, SourcePlace, StateChange } from "../chain/trace.ts";
import type { Json } from "../support/json.ts";

export type { Json };

/** A call as it is kept in findings, regression cases and corpora. It survives edits to the contracts. */
export interface StoredCall {
  /** `Action.key`. */
  action: string;
  /** Integers in decimal strings, bytes in hex. */
  args: Json[];
  sender?: string;
  /** Which of several contracts of that name. */
  instance?: number;
  value?: string;
  seconds?: string;
  blocks?: string;
  gasPrice?: string;
  /** Calls that run inside this one: the members of a bundle, or a sender's call back. */
  calls?: StoredCall[];
  /** Inputs of a spec's step that reports show as `REDACTED`. */
  secrets?: string[];
}

export interface ExplainedStep {
  /** One line, as in `Vault.deposit(5, alice)`. */
  text: string;
  sender?: string;
  value?: string;
  seconds?: string;
  blocks?: string;
  gasPrice?: string;
  /** Empty for a system that is no EVM. */
  traces: CallTrace[];
  changes: StateChange[];
}

export type Outcomes = { successes: number; reverts: number; skips: number };

export interface HandlerSummary {
  name: string;
  /** Every time that it was drawn, skips included. */
  calls: number;
  successes: number;
  skips: number;
  /** By decoded error. */
  reverts: Record<string, number>;
  callers: Record<string, Outcomes>;
  /** It tests a refusal, so never succeeding is right. */
  mustRevert?: boolean;
  /** It succeeded, but never changed the state. */
  changesNothing?: boolean;
  /** For one that never succeeded, the line at which its calls reverted. */
  stoppedAt?: SourcePlace;
  guards?: { name: string; reached: number }[];
}

export interface PropertySummary {
  name: string;
  description?: string;
  /** 0 if it is unreached. */
  checks: number;
}

/** One account's gain or loss in one asset. */
export interface Impact {
  account: string;
  asset: string;
  /** Signed, in decimal, in the asset's smallest unit. */
  amount: string;
  /** As in `+1,250.5 USD`. */
  text: string;
}

/** Who may call one function, from real calls. */
export interface AccessRow {
  /** As in `Vault.deposit(uint256)`. */
  function: string;
  /**
   * `anyone`: a stranger can. `role`: only the `callers` can, because of who they are. `holder`: they can, because of
   * what they have in the system. `unknown`: no call of it has succeeded.
   */
  access: "anyone" | "role" | "holder" | "unknown";
  /** The names of the accounts that were seen to pass, unless anyone can. */
  callers: string[];
  /** What a stranger is told. With `anyone`, it got through only after other calls or with other arguments. */
  error?: string;
  /** The variable that names who passes. */
  gate?: string;
  /** The variables that it was seen to change. */
  writes: string[];
}

/** A function of the project that no call has ever got through: not the outsider's, a test's or a role's. */
export interface Unreached {
  function: string;
  /** The outsider's calls of it. */
  calls: number;
  /** The error that stopped most of them. */
  guard?: string;
  /** The tests get through it, so it is only the outsider that never did. */
  byOthers?: true;
}
