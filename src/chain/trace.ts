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
  children: TraceNode[];
}

export type TraceNode = CallTrace | { type: "event" | "console"; text: string };

export interface StateChange {
  contract: string;
  /** As in `balances[alice]`. */
  variable: string;
  before: string;
  after: string;
}
