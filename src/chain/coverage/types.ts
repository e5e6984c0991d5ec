/** Source coverage as plain data, for reports. */

export interface LineCoverage {
  line: number;
  /** How often the line ran in a frame whose effects lasted, and in one that was undone. */
  succeeded: number;
  reverted: number;
}

/** What the other way of a branch needed, at the nearest approach to it. */
export type Blocker = {
  /** How far off it was, in decimal. */
  distance: string;
  /** The comparison or variable as written, where that is known. It may be in a function that the condition calls. */
  source?: string;
} & (
  | {
      kind: "comparison";
      /** What `left` and `right` would have had to satisfy. */
      operator: "==" | "!=" | "<" | "<=" | ">" | ">=";
      /** In decimal, unless they look like addresses, which are named, or selectors or hashes. */
      left: string;
      right: string;
    }
  /** A `bool`, or the success of a call, would have had to be `needed`. */
  | { kind: "flag" | "call"; needed: boolean }
  /** Two sides would have had to be equal, and only their difference is known. */
  | { kind: "gap" }
);

export interface BranchCoverage {
  line: number;
  /** The start of the statement or expression, as in `require(amount > 0)`. */
  text: string;
  /** How often each of its two ways was taken. */
  counts: [number, number];
  /** An `assert`, or a `require` of a property: one of its ways is a failure. */
  isAssertion?: boolean;
  /** Set when exactly one way was taken, and what decided it is known. */
  blocker?: Blocker;
}

export interface FunctionCoverage {
  /** As in `Vault.deposit`. */
  name: string;
  line: number;
  hits: number;
}

export interface FileCoverage {
  /** A key of `Build.sources`. */
  path: string;
  /** Only lines that have code, in order. */
  lines: LineCoverage[];
  branches: BranchCoverage[];
  functions: FunctionCoverage[];
}
