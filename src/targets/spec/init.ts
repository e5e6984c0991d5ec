/** `cupel init`: writes a first spec from a project's ABIs, and the types that the editor needs. */

import { basename, join } from "node:path";
import { buildProject, findArtifact, listContracts, type Outline, type Project } from "../../project/index.ts";
import { InputError } from "../../support/errors.ts";
import { prepareFile, writeIfMissing } from "../../support/safe-write.ts";
import { DECLARATIONS, TSCONFIG, writeDeclarations } from "./declarations-file.ts";
import { planDeployments } from "./starter/deployments.ts";
import { starterSpec } from "./starter/text.ts";

export interface InitOptions {
  /** Default: the project's own contracts, without tests, scripts and harnesses. */
  contracts?: readonly string[];
  progress?: (message: string) => void;
}

export interface InitResult {
  /** Relative to the project's root, like `written`. */
  spec: string;
  written: string[];
  notes: string[];
}

const MOST_CONTRACTS = 12;
const NOT_THE_PRODUCT = /(^|\/)(tests?|scripts?|mocks?|fuzz(ing)?|echidna|medusa|crytic)\/|\.[ts]\.sol$/i;
const HARNESS_FUNCTION = /^(setUp$|echidna_|property_|invariant)/;

/** A spec that is already there is left as it is. */
export async function initSpec(project: Project, { contracts, progress }: InitOptions = {}): Promise<InitResult> {
  const notes: string[] = [];
  prepareFile({ root: project.root, path: join(project.root, DECLARATIONS) });
  const chosen = contracts ?? chooseContracts(await listContracts(project), notes);
  const build = await buildProject(project, { contracts: chosen, progress });
  const artifacts = chosen.map((name) => findArtifact(build, name));
  await writeDeclarations(project.root, build);
  const written = [DECLARATIONS];
  const create = async (path: string, text: () => string): Promise<boolean> => {
    const isNew = await writeIfMissing({ root: project.root, path: join(project.root, path) }, text);
    if (isNew) written.push(path);
    return isNew;
  };

  const name = artifacts.length === 1 ? artifacts[0].name : basename(project.root).replace(/[^\p{L}\p{N}]+/gu, "-");
  const spec = `${name}.cupel.ts`;
  const isNew = await create(spec, () => {
    const deployments = planDeployments(build, artifacts);
    for (const { artifact, failure } of deployments) {
      if (failure) notes.push(`${artifact.name} is commented out: ${failure}`);
    }
    return starterSpec(name, build, deployments);
  });
  if (!isNew) notes.push(`${spec} is already there, so only its types were written.`);
  await create("tsconfig.json", () => `${JSON.stringify({ extends: `./${TSCONFIG}` })}\n`);
  return { spec, written, notes };
}

function chooseContracts(outlines: readonly Outline[], notes: string[]): string[] {
  const concrete = outlines.filter(({ kind, functions }) => kind === "contract" && functions.length > 0);
  const own = concrete.filter(
    ({ path, functions }) => !NOT_THE_PRODUCT.test(path) && !functions.some(({ name }) => HARNESS_FUNCTION.test(name)),
  );
  const leaves = own.filter(({ id }) => !own.some(({ bases }) => bases.includes(id)));
  if (leaves.length === 0) throw new InputError("Found no contract to write a spec for. Name one with --contract.");
  if (leaves.length <= MOST_CONTRACTS) return leaves.map(({ id }) => id);
  notes.push(
    `The spec covers the ${MOST_CONTRACTS} largest of ${leaves.length} contracts. Choose others with --contract.`,
  );
  return leaves
    .toSorted((a, b) => b.functions.length - a.functions.length)
    .slice(0, MOST_CONTRACTS)
    .map(({ id }) => id);
}
