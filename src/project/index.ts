/** Finds a project, reads its config files and builds its contracts. */

export { findArtifact, isNamedBy, link } from "./artifacts.ts";
export type * from "./build.ts";
export { buildProject, listContracts, readSyntaxTrees } from "./builder.ts";
export { CompileError } from "./compile/compile-error.ts";
export { indexSource } from "./compile/source-index.ts";
export type { SyntaxTrees } from "./compile/syntax-trees.ts";
export type { SolcSettings } from "./compiler-settings.ts";
export type { CupelConfig } from "./config/cupel.ts";
export type { EchidnaConfig } from "./config/echidna.ts";
export type { FoundryConfig } from "./config/foundry.ts";
export { inlineConfig } from "./config/foundry-file.ts";
export type { MedusaConfig } from "./config/medusa.ts";
export type { ConfigFile } from "./config/parse.ts";
export { readEnvironment } from "./environment.ts";
export { openProject } from "./open.ts";
export type * from "./project.ts";
export type { AstNode } from "./solc/standard-json.ts";
export {
  type Instruction,
  locatorOf,
  type SourceMap,
  type SourceRange,
  sourceIndexOf,
  sourceMapOf,
} from "./source-map.ts";
