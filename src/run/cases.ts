/** Replays saved findings and regression cases, and pins new ones. */

import { basename } from "node:path";
import type { FindingRecord } from "../findings/record.ts";
import { DEFAULT_PREFIX, type Pinned, pinCase } from "../findings/regressions.ts";
import { identityOf, type Replay } from "../findings/replay.ts";
import type { StoredFile } from "../findings/store.ts";
import type { CaseReport, Finding, Run } from "../report/model.ts";
import { InputError } from "../support/errors.ts";
import type { Subject } from "../targets/subject.ts";
import { describeFinding } from "./describe.ts";
import { evaluateCases } from "./evaluate.ts";
import { impactOf } from "./impact.ts";
import { regressionsFolder } from "./options.ts";
import { messageOf, withoutRoot } from "./problems.ts";
import type { PlannedTarget, Workspace } from "./workspace.ts";

export interface ReplayedCase {
  report: CaseReport;
  /** A damaged file has no record, and a case that could not run has no replay. */
  record?: FindingRecord;
  replay?: Replay;
  target?: PlannedTarget;
}

export interface ReplayOptions {
  /** Saved findings pile up as the contracts change, so one that no longer fits gets only a warning. */
  mayBeStale?: boolean;
  /** Where this gives no target, the one that the record's own set-up describes is planned. */
  targetOf?(record: FindingRecord): PlannedTarget | undefined;
  /** It is called for each case that ran, while its target is still open. */
  afterReplay?(replayed: Required<ReplayedCase>, subject: Subject): void;
}

function settle(report: CaseReport, status: CaseReport["status"], message: string): void {
  report.status = status;
  report.message = message;
}

/** A file that is damaged or no longer fits is an error of the run, and the others still run. */
export async function replayCases(
  run: Run,
  workspace: Workspace,
  files: readonly StoredFile[],
  options: ReplayOptions = {},
): Promise<ReplayedCase[]> {
  const cases: ReplayedCase[] = [];
  const groups = new Map<PlannedTarget, Map<FindingRecord, ReplayedCase>>();
  const fail = ({ report }: ReplayedCase, cause: string, isStale = false): void => {
    const message = withoutRoot(cause, run.root);
    settle(report, "error", message);
    run.report[isStale ? "warnings" : "errors"].push({ message });
  };
  const refuse = (replayed: ReplayedCase, error: unknown): void => {
    const isStale = options.mayBeStale && !replayed.record?.id && error instanceof InputError;
    fail(replayed, `${replayed.report.file} cannot be replayed: ${messageOf(error)}`, isStale);
  };

  for (const stored of files) {
    const report: CaseReport = { id: basename(stored.file, ".json"), file: stored.file, status: "passed" };
    if ("damage" in stored) {
      cases.push({ report });
      fail({ report }, stored.damage);
      continue;
    }
    const { record } = stored;
    const replayed = {
      report: { ...report, id: record.id ?? report.id, target: record.target, name: record.name },
      record,
    };
    cases.push(replayed);
    try {
      const target = options.targetOf?.(record) ?? (await workspace.targetOf(record));
      groups.set(target, (groups.get(target) ?? new Map()).set(record, replayed));
    } catch (error) {
      refuse(replayed, error);
    }
  }

  for (const [target, members] of groups) {
    const results = await evaluateCases(target.plan, [...members.keys()], {
      onReplay: (record, replay, subject) => {
        if (replay.failure) replay.failure.impact ??= impactOf(subject.chain, replay.explanation.steps);
        const replayed = members.get(record) as ReplayedCase;
        replayed.replay = replay;
        replayed.target = target;
        options.afterReplay?.(replayed as Required<ReplayedCase>, subject);
      },
    });
    for (const result of results) {
      const replayed = members.get(result.record) as ReplayedCase;
      if (result.status === "error") refuse(replayed, result.error);
      else if (result.status === "skipped") settle(replayed.report, "skipped", result.reason);
      else if (result.replay.failure) settle(replayed.report, "failed", result.replay.failure.message);
    }
  }
  return cases;
}

export function findingOfCase(run: Run, { record, replay, report }: ReplayedCase): Finding | undefined {
  if (!record || !replay?.failure) return undefined;
  const finding = describeFinding(run, record, replay);
  finding.regression = record.id;
  finding.file = report.file;
  return finding;
}

/** Knows which bugs have a case, so that none is pinned twice. */
export class Pins {
  readonly #workspace: Workspace;
  readonly #ids: string[];
  readonly #pinned = new Map<string, { id: string; file: string }>();

  /** `stored` is every case of the project; `replayed` those that have just been run. */
  constructor(workspace: Workspace, stored: readonly StoredFile[], replayed: readonly ReplayedCase[]) {
    this.#workspace = workspace;
    this.#ids = stored.flatMap((file) => ("record" in file && file.record.id ? [file.record.id] : []));
    for (const { record, replay, report } of replayed.toReversed()) {
      if (record && replay) this.#remember(record, replay.failure, report);
    }
  }

  #remember(
    record: FindingRecord,
    failure: { key: string } | undefined,
    { id, file }: { id: string; file: string },
  ): void {
    this.#pinned.set(identityOf(record, failure), { id, file });
  }

  /** `failure` is what the record's sequence causes now. */
  caseOf(record: FindingRecord, failure: { key: string } | undefined): { id: string; file: string } | undefined {
    return this.#pinned.get(identityOf(record, failure));
  }

  async pin(
    finding: FindingRecord,
    failure: { key: string } | undefined,
    prefix: string = DEFAULT_PREFIX,
  ): Promise<Pinned> {
    const { root, project } = this.#workspace;
    const pinned = await pinCase(root, { folder: regressionsFolder(project), prefix, taken: this.#ids }, finding);
    this.#remember(finding, failure, pinned);
    return pinned;
  }
}
