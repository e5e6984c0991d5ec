/** Finds a project, reads its config files and builds its contracts. */

import type { Build } from "./build.ts";
import type { FoundryConfig } from "./config/foundry.ts";
import type { BuildRequest, Outline, Project } from "./project.ts";

export { findArtifact, isNamedBy, link } from "./artifacts.ts";
export type * from "./build.ts";
export type { CupelConfig } from "./config/cupel.ts";
export type { EchidnaConfig } from "./config/echidna.ts";
export type { FoundryConfig } from "./config/foundry.ts";
export type { MedusaConfig } from "./config/medusa.ts";
export type * from "./project.ts";
export { type Instruction, type SourceMap, type SourceRange, sourceMapOf } from "./source-map.ts";

export declare function openProject(path: string, options?: { config?: string }): Promise<Project>;
export declare function listContracts(project: Project): Promise<Outline[]>;
export declare function buildProject(project: Project, request?: BuildRequest): Promise<Build>;
export declare function inlineConfig(
  docs: readonly (string | undefined)[],
  place: string,
  profile?: string,
): FoundryConfig;
