/** A compiled project as plain data, so that it can be cached and sent to any worker. */

import type { Abi, AbiParameter } from "abitype";

export interface Bytecode {
  /** Hex without `0x`; empty for a contract that nothing deploys. Unlinked library addresses are zeros. */
  object: string;
  sourceMap: string;
  /** Byte offsets of each library's address, by the library's `Artifact.id`. */
  links: Record<string, number[]>;
  /** Byte offsets of the 32-byte immutables, which are zeros here. Only runtime code has any. */
  immutables?: number[];
}

/** solc's `storageLayout` output. */
export interface StorageLayout {
  storage: StorageMember[];
  types: Record<string, StorageType>;
}

export interface StorageMember {
  label: string;
  /** Decimal. */
  slot: string;
  offset: number;
  type: string;
}

export interface StorageType {
  encoding: "inplace" | "mapping" | "dynamic_array" | "bytes";
  label: string;
  numberOfBytes: string;
  key?: string;
  value?: string;
  base?: string;
  members?: StorageMember[];
}

export interface Artifact {
  /** `path:Name`, with the path relative to the project's root. */
  id: string;
  name: string;
  path: string;
  kind: "contract" | "abstract" | "interface" | "library";
  abi: Abi;
  creation: Bytecode;
  runtime: Bytecode;
  /** ERC-7201 namespaces are included: the fields of their structs, at their real slots. */
  storageLayout: StorageLayout;
  /** The index in `Build.units` of the compilation that made it. */
  unit: number;
  /** Names of what it inherits, nearest first. */
  bases: string[];
  /** Member names of the enums that its ABI mentions, by `internalType` without array suffixes. */
  enums: Record<string, string[]>;
  /** Doc comments: the contract's under "", a function's under its signature. */
  docs: Record<string, string>;
}

/** One run of a compiler. */
export interface Unit {
  compiler: string;
  /** Paths by the file index that source maps use. */
  sourcePaths: string[];
  /** How the code was generated, which differs from the project's settings where the stack was too deep. */
  optimized: boolean;
  viaIR: boolean;
  /** The lists of types that the project's own files, and those of its contracts, pass to `abi.decode`. */
  decodedTypes: AbiParameter[][];
  /** By path. */
  index: Record<string, SourceIndex>;
}

/** Indexes into the string `Build.sources[path]`, as in a `SourceRange`. */
export interface TextSpan {
  start: number;
  end: number;
}

export interface FunctionEntry extends TextSpan {
  /** A constructor, fallback or receive function is named after its kind. */
  name: string;
  /** A free function has none. */
  contract?: string;
  kind: "function" | "modifier" | "constructor" | "fallback" | "receive";
  line: number;
  /** The place of its opening brace. */
  bodyStart: number;
  visibility: string;
  /** Eight hex digits, which solc gives from 0.6 on. */
  selector?: string;
  /** The lines on which its statements start. */
  lines: number[];
  /** The modifiers and base constructors that its header names. */
  modifiers: string[];
}

/** The span is that of the whole statement or expression. */
export interface BranchEntry extends TextSpan {
  kind:
    | "if"
    | "while"
    | "do"
    | "for"
    | "?"
    | "&&"
    | "||"
    | "try"
    | "require"
    | "assert"
    | `assembly ${"if" | "for" | "switch"}`;
  /** What decides it. For `&&` and `||` that is the left operand, and for `try` the call. */
  condition: TextSpan;
}

export interface ComparisonEntry extends TextSpan {
  /** As written: `<=` and the like, or in assembly `lt`, `iszero` and the like. */
  operator: string;
  operands: TextSpan[];
  /** The type in which Solidity compares them, as in `address` or `uint8`. */
  type?: string;
}

/** What a build keeps of a file's syntax tree. Lists are sorted by start, and the outer of two spans comes first. */
export interface SourceIndex {
  contracts: (TextSpan & { name: string; kind: Artifact["kind"]; line: number })[];
  /** Types that are declared in the file, outside a contract or in the one that is named. */
  types: { name: string; kind: "struct" | "enum" | "value type"; contract?: string }[];
  /** Functions and modifiers that have a body. */
  functions: FunctionEntry[];
  branches: BranchEntry[];
  comparisons: ComparisonEntry[];
  /** Uses of a variable, field or element of type `bool`. */
  flags: TextSpan[];
  /** Calls by a bare name, such as `require(...)` or `assertEq(...)`. */
  calls: (TextSpan & { name: string })[];
  /** `revert` in all its forms, `throw`, and assembly's `invalid`. */
  reverts: TextSpan[];
  /** Assembly blocks. Before 0.6, solc tells nothing of what is inside them. */
  assembly: TextSpan[];
  /** Every name that follows a dot, such as `prank` in `vm.prank`. */
  members: string[];
}

export interface Build {
  artifacts: Artifact[];
  units: Unit[];
  /** The text that was compiled, by path. */
  sources: Record<string, string>;
  /** Files of the project itself, as opposed to its dependencies. */
  ownSources: string[];
  /** Number and string literals of the project's own sources; numbers in decimal. */
  literals: { numbers: string[]; strings: string[] };
  evmVersion?: string;
}
