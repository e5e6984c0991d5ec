/** Tells the code that a project deploys from the code that tests it. */

import { isWithin } from "./files.ts";
import type { Outline, Project } from "./project.ts";

const TEST_FOLDER =
  /^(tests?|mocks?|scripts?|fuzz(ing)?|echidna|medusa|crytic|recon|invariants?|harness(es)?|certora)$/i;
const TEST_FILE = /\.(t|s)\.sol$/;
const CHECK = /^(test|echidna_|property_|invariant|crytic_|optimize_)/;
const TEST_BASE = /:(Test|DSTest|Script|Assertion|FuzzBase)$/;

/** Whether a function is a test or a property, by its name. */
export function isCheckName(name: string): boolean {
  return CHECK.test(name);
}

export function isTestPath({ configs }: Project, path: string): boolean {
  const { test, script } = configs.foundry?.values ?? {};
  const isInFolder = [test, script].some((folder) => folder && folder !== "." && isWithin(path, folder));
  return isInFolder || TEST_FILE.test(path) || path.split("/").some((folder) => TEST_FOLDER.test(folder));
}

/** A test, a harness, a script or an assertion, wherever its file is. */
export function isTestContract({ functions, bases }: Outline): boolean {
  return functions.some(({ name }) => isCheckName(name)) || bases.some((base) => TEST_BASE.test(base));
}
