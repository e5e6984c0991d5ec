/** The reports that go to files. Each one's code is loaded only when it is asked for. */

import { join } from "node:path";
import type { CommandName } from "../flags/commands.ts";
import { isFile, MIB, readText } from "../project/files.ts";
import type { Project } from "../project/index.ts";
import type { CoverageReport, Run } from "../report/model.ts";
import { InputError } from "../support/errors.ts";
import { prepareFolder } from "../support/safe-write.ts";
import type { Subject } from "../targets/subject.ts";
import type { FuzzedTarget } from "./fuzz-target.ts";
import type { FuzzOptions } from "./options.ts";
import { addError } from "./problems.ts";
import { ReportFiles, type ReportFormat } from "./report-files.ts";
import type { PlannedTarget } from "./workspace.ts";

const MAX_SPEC_BYTES = 32 * MIB;

const PAGE_KINDS: Record<string, string> = { audit: "Audit report", diff: "Comparison report" };

/** What a target has to hide. */
interface Hidden {
  secrets?: ReturnType<NonNullable<Subject["secrets"]>>;
  hasSecrets?: boolean;
}

/** What blocked a branch is an operand, and the sources may spell a secret out. */
function hideSecrets({ files, sources }: CoverageReport, { secrets, hasSecrets }: Hidden): void {
  if (!hasSecrets && (!secrets || secrets.isEmpty)) return;
  for (const branch of files.flatMap((file) => file.branches)) {
    const text = JSON.stringify(branch.blocker) ?? "";
    if (hasSecrets || secrets?.redact(text) !== text) branch.blocker = undefined;
    branch.text = secrets?.redact(branch.text) ?? branch.text;
  }
  for (const { path } of files) sources[path] &&= secrets?.redact(sources[path]) ?? sources[path];
}

export class Outputs {
  readonly #options: FuzzOptions;
  readonly #kind: string;
  readonly #flags: FuzzOptions;
  readonly #files = new ReportFiles();
  /** The text of the specs in which findings lie, by path, for the page. */
  readonly #specs = new Map<string, string>();
  /** For the coverage document. */
  readonly #chapters: (() => Promise<string>)[] = [];
  /** The targets whose coverage was taken. */
  readonly #covered: Hidden[] = [];

  /** `options` are the `flags` with the config's keys filled in. */
  constructor(options: FuzzOptions, flags: FuzzOptions, command: CommandName) {
    this.#kind = PAGE_KINDS[command] ?? "Fuzzing report";
    this.#flags = flags;
    this.#options = options;
  }

  /** Refuses, before the work, a report or a corpus that could not be written. */
  prepare(root: string): void {
    this.#files.prepare(root, this.#options);
    const { corpus, calls } = this.#options;
    if (corpus !== undefined && calls !== 0) prepareFolder({ root, path: corpus, shownAs: `--corpus ${corpus}` });
  }

  /** The coverage document describes specs. A flag that asks for it in vain is an error; a config's key is not. */
  expect(targets: readonly PlannedTarget[]): void {
    if (targets.some(({ chapter }) => chapter)) return;
    this.#files.drop("markdown");
    if (this.#flags.markdown) throw new InputError("--markdown describes specs, and this run has none.");
  }

  /** Takes what the reports need from a target while it is still open. */
  async collect(run: Run, target: PlannedTarget, fuzzed: FuzzedTarget): Promise<void> {
    const { chapter, plan } = target;
    const broken = (): string[] =>
      run.report.findings.filter((one) => one.target === plan.name).map(({ name }) => name);
    const { summary, subject } = fuzzed;
    const secrets = subject.secrets?.();
    if (chapter) this.#chapters.push(() => chapter(summary, broken()).then(secrets?.redact));
    if (!this.#files.formats.some((format) => format === "html" || format === "lcov")) return;
    try {
      const { addCoverage } = await import("./coverage.ts");
      await addCoverage(run, target, fuzzed, this.#files.formats.includes("html"));
      const hidden = { secrets, hasSecrets: subject.hasSecrets };
      this.#covered.push(hidden);
      if (run.coverage) hideSecrets(run.coverage, hidden);
      this.#keepSpecs(run, plan.name, subject);
    } catch (error) {
      addError(run, error, target.plan.name);
    }
  }

  /** Completes the coverage, once every target has been collected. */
  async finish(run: Run, project: Project): Promise<void> {
    if (!run.coverage) return;
    await (await import("./coverage.ts")).addUnrunSources(run, project);
    for (const hidden of this.#covered) hideSecrets(run.coverage, hidden);
  }

  /** A spec that marks secrets may spell them out, so the page shows only single lines of it, which are redacted. */
  #keepSpecs({ report, root }: Run, target: string, subject: Subject): void {
    for (const { place } of subject.hasSecrets ? [] : report.findings.filter((finding) => finding.target === target)) {
      if (!place || place.path.endsWith(".sol") || !isFile(join(root, place.path))) continue;
      const text = readText(join(root, place.path), place.path, MAX_SPEC_BYTES);
      this.#specs.set(place.path, subject.secrets?.().redact(text) ?? text);
    }
  }

  #withSpecs(run: Run): Run {
    const { files = [], sources } = run.coverage ?? {};
    const specs = [...this.#specs.keys()].map((path) => ({ path, lines: [], branches: [], functions: [] }));
    return {
      ...run,
      coverage: {
        ...run.coverage,
        files: [...files, ...specs],
        sources: { ...sources, ...Object.fromEntries(this.#specs) },
      },
    };
  }

  async #render(format: ReportFormat, run: Run): Promise<string> {
    switch (format) {
      case "html":
        return (await import("../report/html/page.ts")).htmlReport(
          run.coverage ? this.#withSpecs(run) : run,
          this.#kind,
        );
      case "lcov":
        return (await import("../report/lcov.ts")).lcovReport(run.coverage?.files ?? []);
      case "junit":
        return (await import("../report/junit.ts")).junitReport(run);
      case "sarif":
        return (await import("../report/sarif.ts")).sarifReport(run);
      case "markdown": {
        if (this.#chapters.length === 0) throw new InputError("--markdown describes specs, and none has run.");
        return (await Promise.all(this.#chapters.map((write) => write()))).join("\n");
      }
    }
  }

  async write(run: Run): Promise<void> {
    for (const format of this.#files.formats) {
      const render = (): Promise<string> => this.#render(format, run);
      await this.#files.write(format, render, this.#options.listener).catch((error) => addError(run, error));
    }
  }
}
