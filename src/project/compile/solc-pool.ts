/** The compiler processes of one job. */

import { onFirstUse } from "../../support/lazy.ts";
import type { SolcSettings } from "../compiler-settings.ts";
import { Compiler } from "../solc/compiler.ts";
import { type Executable, obtainCompiler } from "../solc/download.ts";
import type { Diagnostic, OutputSelection, StandardOutput } from "../solc/standard-json.ts";
import type { CompileProgress, Job } from "./job.ts";

export interface SolcRun {
  files: readonly { name: string; text: string }[];
  settings: SolcSettings;
  outputSelection: OutputSelection;
}

export async function withSolcPool<T>(
  job: Job,
  root: string,
  progress: CompileProgress,
  work: (pool: SolcPool) => Promise<T>,
): Promise<T> {
  const pool = new SolcPool(job, root, progress);
  try {
    return await work(pool);
  } finally {
    pool.close();
  }
}

export class SolcPool {
  readonly #job: Job;
  readonly #executable: () => Executable;
  readonly #started: Compiler[] = [];
  readonly #idle: Compiler[] = [];

  constructor(job: Job, root: string, progress: CompileProgress) {
    this.#job = job;
    this.#executable = onFirstUse(() => obtainCompiler(job.version, root, progress));
  }

  /** Runs that overlap get a process each. The output has errors, and no warnings. */
  async run({ files, settings, outputSelection }: SolcRun): Promise<StandardOutput> {
    const { version, remappings } = this.#job;
    const compiler = this.#idle.pop() ?? new Compiler(version, this.#executable);
    if (!this.#started.includes(compiler)) this.#started.push(compiler);
    const sources = Object.fromEntries(files.map(({ name, text }) => [name, { content: text }]));
    const output = await compiler.compile({
      language: "Solidity",
      sources,
      settings: { ...settings, remappings, outputSelection },
    });
    this.#idle.push(compiler);
    return {
      ...output,
      errors: output.errors?.filter(({ severity }) => severity === "error").map((error) => this.#withPaths(error)),
    };
  }

  /** The user knows a file by its path, whatever solc calls it. */
  #withPaths(error: Diagnostic): Diagnostic {
    const { sourceLocation: place, formattedMessage } = error;
    const path = this.#job.files.find(({ name }) => name === place?.file)?.path;
    if (!place || path === undefined) return error;
    return {
      ...error,
      sourceLocation: { ...place, file: path },
      formattedMessage: formattedMessage?.replace(place.file, () => path),
    };
  }

  close(): void {
    for (const compiler of this.#started) compiler.close();
  }
}
