/** The parts of solc's standard JSON that Cupel uses. */

import type { Abi } from "abitype";
import type { StorageLayout } from "../build.ts";
import type { SolcSettings } from "../compiler-settings.ts";

export type OutputSelection = Record<string, Record<string, string[]>>;

export interface StandardInput {
  language: "Solidity";
  sources: Record<string, { content: string }>;
  settings: SolcSettings & { remappings: string[]; outputSelection: OutputSelection };
}

export interface Diagnostic {
  severity: string;
  message: string;
  formattedMessage?: string;
  /** In UTF-8 bytes. */
  sourceLocation?: { file: string; start: number; end: number };
}

export interface StandardOutput {
  errors?: Diagnostic[];
  sources?: Record<string, { id: number; ast?: AstNode }>;
  contracts?: Record<string, Record<string, ContractOutput>>;
}

export interface ContractOutput {
  abi?: Abi;
  storageLayout?: StorageLayout;
  metadata?: string;
  evm?: { bytecode?: BytecodeOutput; deployedBytecode?: BytecodeOutput; legacyAssembly?: Assembly };
}

export interface Assembly {
  ".code": AssemblyItem[];
  /** Inner assemblies by their index, and constants by their hash. Both keys are in hex. */
  ".data"?: Record<string, Assembly | string>;
  ".auxdata"?: string;
}

export interface AssemblyItem {
  name: string;
  value?: string;
  source: number;
  begin: number;
  end: number;
}

export interface BytecodeOutput {
  object: string;
  sourceMap?: string;
  linkReferences?: Record<string, Record<string, { start: number }[]>>;
  immutableReferences?: Record<string, { start: number }[]>;
}

/** Which fields a node has depends on its `nodeType`. */
export interface AstNode {
  id: number;
  nodeType: string;
  /** `offset:length:file`, in UTF-8 bytes of the text that was compiled. */
  src: string;
  name: string;
  canonicalName?: string;
  nodes?: AstNode[];
  members?: AstNode[];
  documentation?: string | { text: string } | null;
  commonType?: { typeString?: string };
  typeDescriptions?: { typeIdentifier?: string; typeString?: string };
  contractKind?: "contract" | "interface" | "library";
  abstract?: boolean;
  fullyImplemented?: boolean;
  linearizedBaseContracts?: number[];
  contractDependencies?: number[];
  visibility?: string;
  functionSelector?: string;
  constant?: boolean;
  kind?: string;
  value?: string | null;
  referencedDeclaration?: number;
  typeName?: AstNode;
  keyType?: AstNode;
  valueType?: AstNode;
  baseType?: AstNode;
  underlyingType?: AstNode;
  body?: AstNode | null;
  isConstructor?: boolean;
  modifiers?: AstNode[];
  modifierName?: AstNode;
  condition?: AstNode | null;
  externalCall?: AstNode;
  expression?: AstNode;
  arguments?: AstNode[] | null;
  functionName?: AstNode;
  memberName?: string;
  operator?: string;
  leftExpression?: AstNode;
  rightExpression?: AstNode;
}
