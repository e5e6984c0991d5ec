/** Writes, for each survivor, a Foundry test that passes today and fails on it. */

import { relative } from "node:path";
import type { ExportRequest } from "../findings/export/rehearsal.ts";
import { comparisonPlan, type ExploredSystem, premiseOf, type Witness } from "../mutation/differences.ts";
import { rebuild } from "../mutation/further-builds.ts";
import type { JudgedMutant } from "../mutation/results.ts";
import type { Standing } from "../mutation/verdicts.ts";
import { digest } from "../project/cache.ts";
import type { Usage } from "../targets/diff/plan.ts";
import { openDiff } from "../targets/diff/subject.ts";
import { artifactsOf } from "../targets/diff/usage.ts";
import { ScriptRecorder } from "../targets/runtime/script-recorder.ts";
import { revealCall } from "../targets/secrets/by-name.ts";
import { secretsOf } from "../targets/secrets/guard.ts";
import type { TestFolder, WriteOptions } from "./exported-tests.ts";
import type { ReadySuite } from "./mutation-suite.ts";

/** The same edit gets the same name in a later run, so its test is replaced. */
function contractNameOf({ file, line, start, replacement, function: name }: JudgedMutant): string {
  return `Cupel_${name.replace(/\W/g, "_")}_${line}_${digest(`${file} ${start} ${replacement}`).slice(0, 4)}`;
}

/** The original's side is built without switches, so that the test reads only what the real code needs. */
export async function writeKillingTests(
  folder: TestFolder,
  { project, suite }: ReadySuite,
  systems: ReadonlyMap<number, ExploredSystem>,
  survivors: ReadonlyMap<JudgedMutant, Standing & { witness: Witness }>,
  options: WriteOptions,
): Promise<string> {
  const used = new Map([...survivors.values()].map(({ witness }) => [witness.judge, suite.judges[witness.judge]]));
  const usageOf = (judge: number): Usage => (systems.get(judge) as ExploredSystem).usage;
  const plain = await rebuild(project, used, options.progress, (judge) => artifactsOf(usageOf(judge)));
  const requests = new Map<JudgedMutant, ExportRequest>();
  for (const [mutant, { witness, switch: id, rebuild: own, isRelayed }] of survivors) {
    const place = `${mutant.file}:${mutant.line}`;
    const premise = premiseOf(witness);
    if (witness.isEarly || premise?.kind === "immutable") {
      const need = witness.isEarly ? "only a part of the set-up" : "another deployment";
      options.warn(`No test was written for the survivor at ${place}: it needs ${need}.`);
      continue;
    }
    const judge = suite.judges[witness.judge];
    const { fork, outside, build: switched } = judge.plan;
    const mutated = own === undefined ? switched : suite.rebuilds[own].get(witness.judge);
    const plan = comparisonPlan(
      judge,
      usageOf(witness.judge),
      plain.get(witness.judge) ?? switched,
      mutated ?? switched,
    );
    let recorder: ScriptRecorder | undefined;
    const subject = await openDiff(plan, {
      mutant: id,
      onChain: (chain) => {
        recorder = new ScriptRecorder(chain);
      },
    });
    subject.isRelayed = isRelayed;
    const secrets = secretsOf(subject.chain, outside?.root);
    const calls = subject.restoreCalls(witness.sequence.map((call) => revealCall(secrets, call)));
    const script = subject.given(calls.at(-1), premise, () =>
      subject.script(recorder as ScriptRecorder, calls, witness.failure),
    );
    if (!script) {
      options.warn(`No test could be written for the survivor at ${place}.`);
      continue;
    }
    const last = script.body.at(-1);
    if (last?.kind === "skip") {
      options.warn(`No test was written for the survivor at ${place}: ${last.reason}.`);
      continue;
    }
    const edit = mutant.replacement
      ? `${mutant.original} becomes ${mutant.replacement}`
      : `${mutant.original} is dropped`;
    requests.set(mutant, {
      script: { ...script, forkBlock: subject.chain.forks.forkBlock, secrets },
      contract: contractNameOf(mutant),
      name: witness.failure.name,
      message: `${witness.failure.name} has changed`,
      about: [
        `Written by Cupel. It passes today, and fails if at ${place}`,
        edit.replace(/\s+/g, " "),
        `${mutant.difference}.`,
      ],
      isLive: false,
      forkUrl: fork?.given ?? fork?.configured,
    });
  }
  const { written, command } = await folder.write([...requests.values()], options);
  for (const [mutant, { contract }] of requests) {
    const path = written.find((file) => file.endsWith(`${contract}.t.sol`));
    if (path) mutant.test = relative(project.root, path);
  }
  return command;
}
