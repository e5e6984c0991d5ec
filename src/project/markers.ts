/** The files that make a folder a Foundry or Hardhat project. */

import { entriesOf } from "./files.ts";

const HARDHAT_FILE = /^hardhat\.config\.[cm]?[jt]s$/;

export function hardhatFileIn(folder: string): string | undefined {
  return entriesOf(folder).find(({ name }) => HARDHAT_FILE.test(name))?.name;
}

/** The folder has build settings of Foundry's or Hardhat's. */
export function isProject(folder: string): boolean {
  return entriesOf(folder).some(({ name }) => name === "foundry.toml" || HARDHAT_FILE.test(name));
}
