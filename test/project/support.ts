import { join } from "node:path";
import { buildProject, openProject } from "../../src/project/index.ts";

export const HEADER = "// SPDX-License-Identifier: MIT\npragma solidity ^0.8.0;\n";

/** The build, and what it said before each slow step. */
export async function build(root: string, request = {}, path = ".") {
  const said: string[] = [];
  const project = await openProject(join(root, path));
  const result = await buildProject(project, { ...request, progress: (message) => said.push(message) });
  const withCode = result.artifacts.filter((artifact) => artifact.creation.object !== "");
  return { ...result, said, deployable: withCode.map((artifact) => artifact.name).sort() };
}
