/** The reports that a command was asked to write to files. */

import { resolve } from "node:path";
import type { RunListener } from "../report/listener.ts";
import { InputError } from "../support/errors.ts";
import { type Destination, prepareFile, writeSafely } from "../support/safe-write.ts";

/**
 * How a file of each format is known for an earlier report, from any release. They are written in this order, and the
 * page comes last so that it shows an error in writing the others.
 */
const SIGNATURES = {
  // Other tools write lcov too, but with its records in other orders.
  lcov: /^TN:(cupel\n|\nSF:.*\n(FN:.*\n)*(FNDA:.*\n)*FNF:\d+\nFNH:\d+\nBR)/,
  markdown: /^# Fuzz coverage: /,
  junit: /^<\?xml.*\n<testsuites name="cupel"/,
  sarif: /^\{\s*"\$schema":[^}]*"driver": \{\s*"name": "Cupel"/,
  html: /^<!doctype html>\n(.*\n){0,6}(<meta name="generator" content="Cupel">|<title>.*: fuzzing report<\/title>)/,
};

export type ReportFormat = keyof typeof SIGNATURES;

/** As in `cupel fuzz --html Vault.sol`, where the flag was taken for a switch. */
const SOURCE_OR_CONFIG = /\.(sol|[cm]?[jt]s|toml|ya?ml)$|\bmedusa\.json$|(^|[\\/])\.env$/i;

export class ReportFiles {
  readonly #destinations = new Map<ReportFormat, Destination>();

  /** Throws `InputError` for a path that cannot be written, which is better heard before an hour's run than after. */
  prepare(root: string, paths: Partial<Record<ReportFormat, string>>): void {
    for (const [format, signature] of Object.entries(SIGNATURES) as [ReportFormat, RegExp][]) {
      const path = paths[format];
      if (path === undefined) continue;
      const other = this.formats.find((other) => resolve(this.#destinations.get(other)?.path ?? "") === resolve(path));
      if (other) throw new InputError(`--${other} and --${format} both name ${path}.`);
      const destination = { root, path, signature, shownAs: `--${format} ${path}` };
      if (SOURCE_OR_CONFIG.test(path)) {
        throw new InputError(
          `Cannot write ${destination.shownAs}: that is a source or a config. --${format} takes the report's name.`,
        );
      }
      prepareFile(destination);
      this.#destinations.set(format, destination);
    }
  }

  /** Those that `prepare` has accepted, in the order in which to write them. */
  get formats(): ReportFormat[] {
    return [...this.#destinations.keys()];
  }

  drop(format: ReportFormat): void {
    this.#destinations.delete(format);
  }

  /** `render` runs only if that format was asked for. Throws `InputError`, with the flag in its message. */
  async write(format: ReportFormat, render: () => Promise<string>, listener?: RunListener): Promise<void> {
    const destination = this.#destinations.get(format);
    if (!destination) return;
    try {
      await writeSafely(destination, await render());
    } catch (error) {
      if (!(error instanceof Error && "syscall" in error)) throw error;
      throw new InputError(`Cannot write ${destination.shownAs}: ${error.message}`);
    }
    listener?.say(`Wrote ${destination.path}`);
  }
}
