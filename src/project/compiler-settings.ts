/** How a project's files are compiled, whichever tool it was set up for. */

/** The `settings` of solc's standard JSON. */
export interface SolcSettings {
  optimizer?: { enabled?: boolean; runs?: number; details?: unknown };
  viaIR?: boolean;
  evmVersion?: string;
  metadata?: { useLiteralContent?: boolean; bytecodeHash?: string; appendCBOR?: boolean };
  debug?: { revertStrings?: string };
  libraries?: Record<string, Record<string, string>>;
  experimental?: boolean;
  viaSSACFG?: boolean;
}

export interface CompilerProfile {
  /** Without one, the pragmas decide. */
  version?: string;
  settings: SolcSettings;
}

/** What a file demands of every compilation that it is part of. */
export interface Restriction {
  appliesTo(path: string): boolean;
  /** A range of compiler versions. */
  version?: string;
  accepts(settings: SolcSettings): boolean;
}

export interface Compilers {
  /** Of those that share a version, the first that meets the files' restrictions is used. */
  profiles: CompilerProfile[];
  /** By file. */
  overrides: Record<string, CompilerProfile>;
  restrictions: Restriction[];
  /** The EVM that the project's config names for running its contracts. */
  evmVersion?: string;
}
