/** The reports that go to files. Each one's code is loaded only when it is asked for. */

import { resolve } from "node:path";
import type { Run } from "../report/model.ts";
import { writeAtomically } from "../support/atomic-write.ts";
import { InputError } from "../support/errors.ts";
import type { SpecResult } from "../targets/spec/coverage-document.ts";
import { requireFolder, requireReportFile } from "./destinations.ts";
import type { FuzzedTarget } from "./fuzz-target.ts";
import type { FuzzOptions } from "./options.ts";
import { addError, messageOf } from "./problems.ts";
import type { PlannedTarget } from "./workspace.ts";

// The page comes last, so that it shows an error in writing the others.
const KINDS = ["lcov", "markdown", "junit", "html"] as const;
type Kind = (typeof KINDS)[number];

export class Outputs {
  readonly #options: FuzzOptions;
  readonly #flags: FuzzOptions;
  /** Only those that `prepare` has accepted. */
  readonly #paths = new Map<Kind, string>();
  readonly #specs: Omit<SpecResult, "broken">[] = [];

  /** `options` are the `flags` with the config's keys filled in. */
  constructor(options: FuzzOptions, flags: FuzzOptions) {
    this.#flags = flags;
    this.#options = options;
  }

  /** A path that cannot be written should be refused before an hour's run, not after it. */
  async prepare(): Promise<void> {
    const taken = new Map<string, Kind>();
    for (const kind of KINDS) {
      const path = this.#options[kind];
      if (path === undefined) continue;
      const other = taken.get(resolve(path));
      if (other) throw new InputError(`--${other} and --${kind} both name ${path}.`);
      taken.set(resolve(path), kind);
      await requireReportFile(`--${kind}`, path);
      this.#paths.set(kind, path);
    }
    const { corpus, calls } = this.#options;
    if (corpus !== undefined && calls !== 0) await requireFolder("--corpus", corpus);
  }

  /** The coverage document describes specs. A flag that asks for it in vain is an error; a config's key is not. */
  expect(targets: readonly PlannedTarget[]): void {
    if (!this.#paths.has("markdown") || targets.some(({ plan }) => plan.kind === "spec")) return;
    this.#paths.delete("markdown");
    if (this.#flags.markdown) throw new InputError("--markdown describes specs, and this run has none.");
  }

  /** Takes what the reports need from a target while it is still open. */
  async collect(run: Run, target: PlannedTarget, fuzzed: FuzzedTarget): Promise<void> {
    if (target.plan.kind === "spec") this.#specs.push({ plan: target.plan, summary: fuzzed.summary });
    if (!this.#paths.has("html") && !this.#paths.has("lcov")) return;
    try {
      const { addCoverage } = await import("./coverage.ts");
      await addCoverage(run, target, fuzzed);
      const branches = fuzzed.subject.hasSecrets ? run.coverage?.files.flatMap((file) => file.branches) : undefined;
      for (const branch of branches ?? []) branch.blocker = undefined;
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
