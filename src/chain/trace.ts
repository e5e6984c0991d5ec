/** A decoded transaction as plain data, for reports. Every string may hold users' text. */

export interface SourcePlace {
  /** Relative to the project's root. */
  path: string;
  line: number;
  /** That line's text. */
  text: string;
}

export interface CallTrace {
  type: "call";
  kind: "call" | "callcode" | "delegatecall" | "staticcall" | "create" | "create2";
  /** As in `Vault.deposit(5, alice)`. */
  text: string;
  caller: string;
  /** Wei, in decimal. */
  value: string;
  succeeded: boolean;
  /** Decoded return values or revert reason. */
  result: string;
  gasUsed: number;
  /** Where it failed. */
  place?: SourcePlace;
  /** For a transaction, where its function begins, if that is in the project's own sources. */
  declaredAt?: SourcePlace;
  children: TraceNode[];
}

export type TraceNode = CallTrace | { type: "event" | "console"; text: string; transfer?: TokenTransfer };

/** What an event says of a token's move. Holders go by their names, and one is missing for a mint or a burn. */
export interface TokenTransfer {
  /** Its address. */
  token: string;
  /** Its label or its contract's name, which may be gone with the state that the sequence made. */
  tokenName: string;
  from?: string;
  to?: string;
  /** In decimal. */
  amount: string;
  /** It is one ERC-721 token. */
  isUnique?: boolean;
  /** It is a deposit or a withdrawal of wrapped ether. */
  wraps?: boolean;
}

export interface StateChange {
  contract: string;
  /** As in `balances[alice]`. */
  variable: string;
  before: string;
  after: string;
}
