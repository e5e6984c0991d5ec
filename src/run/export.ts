import { type FindingRecord, waysOf } from "../findings/record.ts";
import { identityOf } from "../findings/replay.ts";
import type { Run } from "../report/model.ts";
import { InputError } from "../support/errors.ts";
import { replayCases } from "./cases.ts";
import { requestFor, TestFolder } from "./exported-tests.ts";
import { type SelectionOptions, withSelection } from "./selection.ts";

export async function runExport(
  path: string,
  options: SelectionOptions & { out: string },
): Promise<{ run: Run; written: string[]; command: string }> {
  let result = { written: [] as string[], command: "" };
  const run = await withSelection(path, options, async (run, { workspace, cases, single, findings }) => {
    const files = single ? [single] : [...cases, ...(await findings())];
    if (files.length === 0) {
      throw new InputError("There is no finding or regression case to export. Run `cupel fuzz` first.");
    }
    const folder = new TestFolder(workspace.project, options.out);
    const warn = (message: string): void => void run.report.warnings.push({ message });

    const seen = new Set<string>();
    const requests = [];
    for (const { record, replay, report, target } of await replayCases(run, workspace, files, {
      mayBeStale: !single,
    })) {
      if (!record || report.status === "error") continue;
      // A finding that has been pinned is exported once, as its case.
      const identity = identityOf(record, replay?.failure);
      if (!record.id && seen.has(identity)) continue;
      seen.add(identity);
      for (const [stem, one] of sequencesOf(record, report.id)) {
        const request = target && replay && (await requestFor(target.plan, one, stem));
        if (request) requests.push(request);
        else
          warn(
            `${stem} was not exported: ${replay ? `${record.target} cannot be set up from Solidity.` : report.message}`,
          );
      }
    }
    const progress = (message: string): void => workspace.listener.say(message);
    result = await folder.write(requests, { ffi: options.ffi, progress, warn });
    if (result.written.length === 0 && run.report.errors.length === 0)
      throw new InputError("Nothing could be exported.");
  });
  return { run, ...result };
}

/** Each sequence of a record, with the name of its test. */
function sequencesOf(record: FindingRecord, id: string): [stem: string, record: FindingRecord][] {
  return waysOf(record).map((way, index) => [index === 0 ? id : `${id}_${index + 1}`, way]);
}
