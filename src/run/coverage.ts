/** Source coverage, from replaying what a campaign kept. */

import type { Run } from "../report/model.ts";
import type { FuzzedTarget } from "./fuzz-target.ts";
import type { PlannedTarget } from "./workspace.ts";

export async function addCoverage(run: Run, _target: PlannedTarget, { subject, result }: FuzzedTarget): Promise<void> {
  const { chain, build } = subject;
  if (!chain || !build) return;
  const recorder = chain.recordCoverage();
  for (const sequence of [...result.corpus(), ...result.findings.map(({ calls }) => calls)]) {
    // A new batch forgets which checks could be skipped.
    subject.beginBatch([]);
    subject.reset();
    subject.check("start");
    for (const call of sequence) subject.run(call, true);
    subject.check("end");
  }
  run.coverage = { files: recorder.finish(), sources: build.sources };
}
