/** Keeps `.cupel/types.d.ts` up to date. A build covers only some contracts, so the others' entries are kept. */

import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Artifact, Build } from "../../project/build.ts";
import { isFile } from "../../project/files.ts";
import { MOCKS_PATH } from "../../project/mocks.ts";
import { packageFile } from "../../support/package-files.ts";
import { writeSafely } from "../../support/safe-write.ts";
import { declarationOf } from "./declarations.ts";
import { enumsOf } from "./onchain/enums.ts";
import type { OpenedSetUp } from "./set-up/names.ts";

export const DECLARATIONS = ".cupel/types.d.ts";
export const TSCONFIG = ".cupel/tsconfig.json";

const HEAD = `// Written by Cupel on every run.
import type { Address, Contract, Hex, Location, Variable } from "cupel";

declare global {
  interface CupelContracts {
`;
const MIDDLE = "  }\n\n  interface CupelSetUps {\n";
const TAIL = "  }\n}\n";
const ENTRY = /^ {4}\/\/ (".*")\n {4}"(.*)": \{\n(?: {6}.*\n)* {4}\};\n/gm;
const SET_UP_ENTRY = /^ {4}\/\/ The set-up in "(.*)"\n {4}"(.*)": \{\n(?: {6}.*\n)* {4}\};\n/gm;

export async function writeDeclarations(root: string, build: Build, setUp?: OpenedSetUp): Promise<void> {
  const previous = read(join(root, DECLARATIONS));
  const entries = new Map<string, string>();
  for (const [entry, quoted, name] of previous.matchAll(ENTRY)) {
    const path = quoted.slice(1, -1);
    if (!Object.hasOwn(build.sources, path) && (path === MOCKS_PATH || isFile(join(root, path))))
      entries.set(name, entry);
  }
  const enums = enumsOf(build);
  // Among namesakes the last one stays, so the likeliest to be meant comes last.
  const rank = ({ creation, path }: Build["artifacts"][number]): number =>
    2 * Number(creation.object !== "") + Number(build.ownSources.includes(path));
  for (const artifact of build.artifacts.toSorted((a, b) => rank(a) - rank(b))) {
    const body = declarationOf(artifact, enums).replace(/^/gm, "      ");
    const hasNamesake = build.artifacts.some(({ name, id }) => name === artifact.name && id !== artifact.id);
    for (const name of hasNamesake ? [artifact.name, artifact.id] : [artifact.name]) {
      entries.set(name, `    // ${JSON.stringify(artifact.path)}\n    ${JSON.stringify(name)}: {\n${body}\n    };\n`);
    }
  }
  const sorted = [...entries.keys()].sort().map((name) => entries.get(name));
  await update(
    root,
    DECLARATIONS,
    HEAD + sorted.join("") + MIDDLE + setUpEntries(root, previous, entries, build, setUp) + TAIL,
  );
  await update(root, TSCONFIG, `${JSON.stringify(editorSettings(), null, 2)}\n`);
}

/** The name by which a spec means exactly this contract. */
export function referenceTo(artifact: Artifact, { artifacts }: Build): string {
  return artifacts.some(({ name, id }) => name === artifact.name && id !== artifact.id) ? artifact.id : artifact.name;
}

function setUpEntries(
  root: string,
  previous: string,
  contracts: Map<string, string>,
  build: Build,
  setUp?: OpenedSetUp,
): string {
  const entries = new Map<string, string>();
  for (const [entry, path, name] of previous.matchAll(SET_UP_ENTRY)) {
    const mentioned = Array.from(entry.matchAll(/Contract<"(.*)">/g), ([, contract]) => contract);
    if (isFile(join(root, path)) && mentioned.every((contract) => contracts.has(contract))) entries.set(name, entry);
  }
  if (setUp) {
    const members = setUp.named.map(({ name, artifact }) => {
      const type = artifact ? `Contract<${JSON.stringify(referenceTo(artifact, build))}>` : "Address";
      return `      readonly ${name}: ${type};\n`;
    });
    const { name, id, path } = setUp.deployment.artifact;
    for (const key of [name, id]) {
      entries.set(
        key,
        `    // The set-up in ${JSON.stringify(path)}\n    ${JSON.stringify(key)}: {\n${members.join("")}    };\n`,
      );
    }
  }
  return [...entries.keys()]
    .sort()
    .map((name) => entries.get(name))
    .join("");
}

/** For a project that has not installed Cupel, and has no settings of its own. */
function editorSettings(): object {
  const types = join(dirname(packageFile("package.json")), "dist/types/index.entry.d.ts");
  return {
    compilerOptions: {
      target: "es2023",
      module: "preserve",
      strict: true,
      noEmit: true,
      skipLibCheck: true,
      allowImportingTsExtensions: true,
      paths: { cupel: [types] },
    },
    include: ["../**/*.cupel.ts", "types.d.ts"],
  };
}

function read(path: string): string {
  return isFile(path) ? readFileSync(path, "utf8") : "";
}

async function update(root: string, file: string, text: string): Promise<void> {
  const path = join(root, file);
  if (read(path) === text) return;
  try {
    await writeSafely({ root, path }, text);
  } catch {
    // Only the editor reads these, so a project that cannot be written to still runs.
  }
}
