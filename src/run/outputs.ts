/** The reports that go to files. Each one's code is loaded only when it is asked for. */

import { access, constants, mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { isFolder } from "../project/files.ts";
import type { Run } from "../report/model.ts";
import { writeAtomically } from "../support/atomic-write.ts";
import { InputError } from "../support/errors.ts";
import type { SpecResult } from "../targets/spec/coverage-document.ts";
import type { FuzzedTarget } from "./fuzz-target.ts";
import type { FuzzOptions } from "./options.ts";
import { addError, messageOf } from "./problems.ts";
import type { PlannedTarget } from "./workspace.ts";

// The page comes last, so that it shows an error in writing the others.
const KINDS = ["lcov", "markdown", "junit", "html"] as const;
type Kind = (typeof KINDS)[number];

async function requireWritable(folder: string): Promise<void> {
  try {
    await mkdir(folder, { recursive: true });
    await access(folder, constants.W_OK);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const isBlocked = code === "EEXIST" || code === "ENOTDIR";
    throw new InputError(
      isBlocked ? "a file is where a folder must be." : `the folder cannot be written to (${code}).`,
    );
  }
}

export class Outputs {
  readonly #options: FuzzOptions;
  readonly #paths: Map<Kind, string>;
  readonly #specs: Omit<SpecResult, "broken">[] = [];

  constructor(options: FuzzOptions) {
    this.#options = options;
    this.#paths = new Map(KINDS.flatMap((kind) => (options[kind] === undefined ? [] : [[kind, options[kind]]])));
  }

  /** A path that cannot be written should be refused before an hour's run, not after it. */
  async prepare(): Promise<void> {
    for (const [kind, path] of this.#paths) {
      try {
        if (isFolder(path)) throw new InputError("it is a folder.");
        await requireWritable(dirname(path));
      } catch (error) {
        this.#paths.delete(kind);
        throw new InputError(`Cannot write --${kind} ${path}: ${messageOf(error)}`);
      }
    }
    const { corpus, calls } = this.#options;
    if (corpus === undefined || calls === 0) return;
    await requireWritable(corpus).catch((error) => {
      throw new InputError(`Cannot write --corpus ${corpus}: ${messageOf(error)}`);
    });
  }

  /** Takes what the reports need from a target while it is still open. */
  async collect(run: Run, target: PlannedTarget, fuzzed: FuzzedTarget): Promise<void> {
    if (target.plan.kind === "spec") this.#specs.push({ plan: target.plan, summary: fuzzed.summary });
    if (!this.#paths.has("html") && !this.#paths.has("lcov")) return;
    try {
      const { addCoverage } = await import("./coverage.ts");
      await addCoverage(run, target, fuzzed);
    } catch (error) {
      addError(run, error, target.plan.name);
    }
  }

  async #render(kind: Kind, run: Run): Promise<string> {
    switch (kind) {
      case "html":
        return (await import("../report/html/page.ts")).htmlReport(run);
      case "lcov":
        return (await import("../report/lcov.ts")).lcovReport(run.coverage?.files ?? []);
      case "junit":
        return (await import("../report/junit.ts")).junitReport(run);
      case "markdown": {
        if (this.#specs.length === 0) throw new InputError("it describes specs, and none has run.");
        const { coverageDocument } = await import("../targets/spec/coverage-document.ts");
        const brokenIn = (name: string): string[] =>
          run.report.findings.filter(({ target }) => target === name).map((finding) => finding.name);
        return coverageDocument(this.#specs.map((spec) => ({ ...spec, broken: brokenIn(spec.plan.name) })));
      }
    }
  }

  async write(run: Run): Promise<void> {
    for (const [kind, path] of this.#paths) {
      try {
        await writeAtomically(path, await this.#render(kind, run));
        this.#options.listener?.say(`Wrote ${path}`);
      } catch (error) {
        addError(run, new InputError(`Cannot write --${kind} ${path}: ${messageOf(error)}`));
      }
    }
  }
}
