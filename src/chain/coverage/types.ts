/** Source coverage as plain data, for reports. */

export interface LineCoverage {
  line: number;
  /** How often the line ran in a frame whose effects lasted, and in one that was undone. */
  succeeded: number;
  reverted: number;
}

/** The comparison that decided a branch, at its nearest approach to the other outcome. */
export interface Blocker {
  /** What `left` and `right` would have had to satisfy. */
  operator: "==" | "!=" | "<" | ">=";
  /** In decimal, unless they look like addresses, which are named, or hashes. */
  left: string;
  right: string;
  /** How far apart they are, in decimal. */
  distance: string;
}

export interface BranchCoverage {
  line: number;
  /** The start of the statement or expression, as in `require(amount > 0)`. */
  text: string;
  /** How often each of its two ways was taken. */
  counts: [number, number];
  /** Set when exactly one way was taken and a comparison decided it. */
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
