/** A compiled project as plain data, so that it can be cached and sent to any worker. */

import type { Abi } from "abitype";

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
