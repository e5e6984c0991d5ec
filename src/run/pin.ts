import { FINDINGS_FOLDER } from "../findings/store.ts";
import type { Run } from "../report/model.ts";
import { InputError } from "../support/errors.ts";
import { Pins, replayCases } from "./cases.ts";
import { type SelectionOptions, withSelection } from "./selection.ts";

export interface PinResult {
  name: string;
  file: string;
  isNew: boolean;
  /** It is false for a bug that has been fixed since it was found. */
  fails: boolean;
}

export async function runPin(
  path: string,
  options: SelectionOptions & { prefix?: string },
): Promise<{ run: Run; pinned: PinResult[] }> {
  const pinned: PinResult[] = [];
  const run = await withSelection(path, options, async (run, { workspace, allCases, single, findings }) => {
    const files = single ? [single] : await findings();
    const targets = new Set(files.map((stored) => "record" in stored && stored.record.target));
    const related = allCases.filter((stored) => "damage" in stored || targets.has(stored.record.target));
    const pins = new Pins(workspace, allCases, await replayCases(run, workspace, related));
    if (run.report.errors.length > 0) {
      throw new InputError("Nothing was pinned, since a case that cannot be replayed may hold the same finding.");
    }
    for (const { record, replay, target } of await replayCases(run, workspace, files, { mayBeStale: !single })) {
      if (!record || !replay) continue;
      const prefix = options.prefix ?? workspace.project.configs.cupel?.values.regressions?.prefix ?? target?.prefix;
      const existing = pins.caseOf(record, replay.failure);
      const { file, isNew } = existing ? { ...existing, isNew: false } : await pins.pin(record, replay.failure, prefix);
      pinned.push({ name: record.name, file, isNew, fails: replay.failure !== undefined });
    }
    if (pinned.length === 0 && run.report.errors.length === 0) {
      throw new InputError(`There is no finding to pin in ${FINDINGS_FOLDER}/. Run \`cupel fuzz\` first.`);
    }
  });
  return { run, pinned };
}
