/** Builds the earlier revision. It gets the present one's compiler settings and, where they still compile, its tests. */

import { resolve } from "node:path";
import { isFile, isFolder, isWithin, MIB, readText } from "../../project/files.ts";
import { type Build, type BuildRequest, buildProject, CompileError, type Project } from "../../project/index.ts";
import { isTestPath } from "../../project/production.ts";
import { findCommit, type SourceTexts, sourcesAtCommit, sourcesInFolder } from "../../project/revision.ts";
import { InputError } from "../../support/errors.ts";

const MAX_SOURCE_BYTES = 8 * MIB;

/** The hash of a contract's metadata covers its comments, and would move whatever `CREATE2` deploys. */
export function withoutMetadata(project: Project): Project {
  return {
    ...project,
    scope: "",
    variant: { ...project.variant, settings: { ...project.variant?.settings, metadata: { bytecodeHash: "none" } } },
  };
}

export class EarlierRevision {
  readonly #project: Project;
  /** The earlier text of each file in scope that differs now, or is gone. */
  readonly #changed: SourceTexts;

  /** `against` is a commit's hash, or a folder from the project's root. */
  constructor(project: Project, against: string) {
    const { root, scope } = project;
    const folder = resolve(root, against);
    const commit = isFolder(folder) ? undefined : findCommit(root, against);
    if (!commit && !isFolder(folder))
      throw new InputError(`${against} is neither a folder nor a git revision of this project.`);
    const texts = commit ? sourcesAtCommit(root, commit) : sourcesInFolder(folder);
    const exists = (path: string): boolean => isFile(resolve(root, path));
    if (![...texts.keys()].some((path) => exists(path) && isWithin(path, scope))) {
      throw new InputError(
        `${against} has no Solidity file that ${scope || "the project"} has too, under the same path.`,
      );
    }
    const isChanged = ([path, text]: [string, string]): boolean =>
      !exists(path) ||
      ((isWithin(path, scope) || isTestPath(project, path)) &&
        readText(resolve(root, path), path, MAX_SOURCE_BYTES) !== text);
    this.#project = withoutMetadata(project);
    this.#changed = new Map([...texts].filter(isChanged));
  }

  /** The contracts of `present`, as far as they existed. Files that are on no disk, such as Cupel's mocks, are kept. */
  async build(
    present: Build,
    request: Pick<BuildRequest, "abiOnly" | "progress">,
    ids: readonly string[],
    onOwnTests?: () => void,
  ): Promise<Build> {
    const project = this.#project;
    const virtual = Object.entries(present.sources).filter(([path]) => !isFile(resolve(project.root, path)));
    const build = (files: [string, string][]): Promise<Build> =>
      buildProject(project, {
        ...request,
        contracts: [],
        optional: ids,
        overlay: Object.fromEntries([...virtual, ...files]),
      });
    const all = [...this.#changed];
    const shipped = all.filter(([path]) => !isTestPath(project, path));
    try {
      return await build(shipped).catch((error) => {
        if (!(error instanceof CompileError) || shipped.length === all.length) throw error;
        onOwnTests?.();
        return build(all);
      });
    } catch (error) {
      if (error instanceof InputError) error.message = `In the earlier revision: ${error.message}`;
      throw error;
    }
  }
}
