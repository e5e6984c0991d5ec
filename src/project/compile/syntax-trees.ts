/** solc's whole syntax trees, for those who rewrite sources. */

import { cached, digest } from "../cache.ts";
import type { SolcSettings } from "../compiler-settings.ts";
import type { AstNode } from "../solc/standard-json.ts";
import { CompileError } from "./compile-error.ts";
import type { CompileProgress, Job } from "./job.ts";
import { withSolcPool } from "./solc-pool.ts";

/** What one run of a compiler made of some files. Nodes refer to each other by id, across these files only. */
export interface SyntaxTrees {
  compiler: string;
  settings: SolcSettings;
  /** A tree's offsets count the UTF-8 bytes of `text`, which has no BOM and plain line ends. */
  files: { path: string; text: string; tree: AstNode; isOwn: boolean }[];
}

export function syntaxTreesOf(
  job: Job,
  root: string,
  progress: CompileProgress = (): void => {},
): Promise<SyntaxTrees> {
  const { version, settings, remappings, files } = job;
  const key = digest(JSON.stringify([version, settings, remappings, files.map(({ name, hash }) => [name, hash])]));
  return withSolcPool(job, root, progress, async (pool) => {
    const sources = await cached(`trees-${key}`, async () => {
      progress(`Reading ${files.length} ${files.length === 1 ? "file" : "files"} with solc ${version}`);
      const output = await pool.run({ files, settings, outputSelection: { "*": { "": ["ast"] } } });
      if (output.errors?.length) throw new CompileError(output.errors);
      return output.sources ?? {};
    });
    return {
      compiler: version,
      settings,
      files: files.map(({ name, path, text, isOwn }) => ({ path, text, tree: sources[name].ast as AstNode, isOwn })),
    };
  });
}
