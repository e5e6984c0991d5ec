import { join, resolve } from "node:path";
import { foundryTest } from "../findings/foundry-test.ts";
import { identityOf } from "../findings/replay.ts";
import { isWithin, relativePath } from "../project/files.ts";
import type { Run } from "../report/model.ts";
import { InputError } from "../support/errors.ts";
import { prepareFolder, writeSafely } from "../support/safe-write.ts";
import type { ExportRecipe } from "../targets/subject.ts";
import { type ReplayedCase, replayCases } from "./cases.ts";
import { type SelectionOptions, withSelection } from "./selection.ts";

/** Every exported test says this in a comment. */
const EXPORTED_TEST = /^\s*\/\/.*Found by Cupel/m;

export async function runExport(
  path: string,
  options: SelectionOptions & { out: string },
): Promise<{ run: Run; written: string[]; command: string }> {
  const written: string[] = [];
  let command = "forge test --match-contract Cupel_";
  const run = await withSelection(path, options, async (run, { workspace, cases, single, findings }) => {
    const files = single ? [single] : [...cases, ...(await findings())];
    if (files.length === 0) {
      throw new InputError("There is no finding or regression case to export. Run `cupel fuzz` first.");
    }
    prepareFolder({ root: run.root, path: options.out, shownAs: `--out ${options.out}` });
    const out = relativePath(run.root, resolve(options.out));
    const folder = isWithin(out, "..") ? undefined : out;
    const warn = (message: string): void => void run.report.warnings.push({ message });

    const recipes = new Map<ReplayedCase, ExportRecipe | undefined>();
    const compilers = new Map<ReplayedCase, string[] | undefined>();
    const replayed = await replayCases(run, workspace, files, {
      mayBeStale: !single,
      afterReplay: (one, subject) => {
        recipes.set(one, subject.exportRecipe(one.replay.calls, one.replay.failure ?? one.record));
        compilers.set(
          one,
          subject.build?.units.map(({ compiler }) => compiler),
        );
      },
    });
    const seen = new Set<string>();
    for (const one of replayed) {
      const { record, replay, report } = one;
      if (!record || report.status === "error") continue;
      // A finding that has been pinned is exported once, as its case.
      const identity = identityOf(record, replay?.failure);
      if (!record.id && seen.has(identity)) continue;
      seen.add(identity);
      const recipe = recipes.get(one);
      if (!recipe) {
        const reason = replay ? `${record.target} cannot be set up from Solidity.` : report.message;
        warn(`${report.id} was not exported: ${reason}`);
        continue;
      }
      const { contract, text, loadsByName } = foundryTest(record, recipe, {
        stem: report.id,
        folder,
        compilers: compilers.get(one) ?? [],
      });
      const file = join(options.out, `${contract}.t.sol`);
      await writeSafely({ root: run.root, path: file, signature: EXPORTED_TEST }, text);
      written.push(file);
      if (loadsByName) command = "forge test";
      if (recipe.unstated) warn(`${contract} makes the calls but does not check the result: ${recipe.unstated}`);
    }
    if (written.length === 0 && run.report.errors.length === 0) throw new InputError("Nothing could be exported.");
  });
  return { run, written, command };
}
