/** From findings to Foundry tests in a folder, for every command that writes any. */

import { join, resolve } from "node:path";
import type { ExportRequest } from "../findings/export/rehearsal.ts";
import type { FindingRecord } from "../findings/record.ts";
import { replayRecord } from "../findings/replay.ts";
import { isWithin, relativePath } from "../project/files.ts";
import type { Project } from "../project/index.ts";
import { prepareFolder, writeSafely } from "../support/safe-write.ts";
import { openSubject, type Plan } from "../targets/plan.ts";
import { ScriptRecorder } from "../targets/runtime/script-recorder.ts";

/** Every file that is exported says one of these in a comment. */
const EXPORTED_FILE = /^\s*\/\/.*(Found|Written) by Cupel/m;

/** Undefined if Solidity cannot set the target up. `stem` is unique among the tests, and names the file. */
export async function requestFor(plan: Plan, record: FindingRecord, stem: string): Promise<ExportRequest | undefined> {
  const replaying = { ...plan, seed: BigInt(record.seed), replaying: true };
  const { calls, failure } = replayRecord(await openSubject(replaying), record);
  let recorder: ScriptRecorder | undefined;
  const subject = await openSubject(replaying, {
    onChain: (chain) => {
      recorder = new ScriptRecorder(chain);
    },
  });
  const script = subject.script(recorder as ScriptRecorder, calls, failure ?? record);
  if (!script) return undefined;
  const { name, message } = failure ?? record;
  return {
    script: { ...script, forkBlock: subject.chain.forks.forkBlock, secrets: subject.secrets?.().and(script.secrets) },
    contract: `Cupel_${stem.replace(/\W/g, "_")}`,
    name: record.name,
    message: subject.keepsOwnState ? `${name} is broken.` : `${name}: ${message}`,
    about: [
      `${record.id ? `${record.id}: ` : ""}${record.name} in ${record.target}: ${record.message}`,
      `Found by Cupel with seed ${record.seed}. This test fails while the bug is there.`,
    ],
    isLive: failure !== undefined,
    forkUrl: plan.fork?.given ?? plan.fork?.configured,
  };
}

export interface WriteOptions {
  ffi?: boolean;
  progress?(message: string): void;
  warn(message: string): void;
}

export class TestFolder {
  readonly #project: Project;
  readonly #out: string;

  /** Refuses a folder that cannot be written to, before any work is done. */
  constructor(project: Project, out: string) {
    this.#project = project;
    this.#out = out;
    prepareFolder({ root: project.root, path: out, shownAs: `--out ${out}` });
  }

  /** Returns the tests' files, and the command that runs them. */
  async write(
    requests: readonly ExportRequest[],
    options: WriteOptions,
  ): Promise<{ written: string[]; command: string }> {
    const { writeRehearsedTests } = await import("../findings/export/rehearsal.ts");
    const { loadsByName } = await import("../findings/export/test-file.ts");
    const { root } = this.#project;
    const relative = relativePath(root, resolve(this.#out));
    const folder = isWithin(relative, "..") ? undefined : relative;
    const tests = await writeRehearsedTests(this.#project, requests, { ...options, folder });
    const write = async (name: string, text: string): Promise<string> => {
      const path = join(this.#out, name);
      await writeSafely({ root, path, signature: EXPORTED_FILE }, text);
      return path;
    };

    const written: string[] = [];
    for (const [index, { text, support, skips }] of tests.entries()) {
      const { contract, script } = requests[index];
      if ([text, ...Object.values(support)].some((file) => (script.secrets?.redact(file) ?? file) !== file)) {
        options.warn(`${contract} was not exported: it would hold a secret.`);
        continue;
      }
      for (const [name, file] of Object.entries(support)) await write(name, file);
      written.push(await write(`${contract}.t.sol`, text));
      if (skips) options.warn(`${contract} is skipped where it cannot tell whether the bug is there: ${skips}`);
    }
    const filter = requests.some(({ script }) => loadsByName(script)) ? "" : " --match-contract Cupel_";
    return { written, command: `forge test${filter}` };
  }
}
