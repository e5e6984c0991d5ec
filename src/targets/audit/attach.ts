/** `cupel fuzz --audit`: an audit that starts from a harness's or a spec's set-up, and from states that its calls lead to. */

import type { Chain } from "../../chain/index.ts";
import { Random } from "../../search/random.ts";
import { NO_CALLS, Step } from "../../search/sequence.ts";
import { CallGenerator } from "../../search/values/generator.ts";
import type { FoundTarget } from "../kind.ts";
import { recordSteps, StepRecorder } from "../recording/recorder.ts";
import type { Recording } from "../recording/recording.ts";
import type { RecordedStep } from "../recording/steps.ts";
import type { OpenOptions } from "../runtime/target-plan.ts";
import type { Subject } from "../subject.ts";
import { auditTargetOf } from "./planner.ts";

/** The target's handlers stand in for unit tests, in this many sequences of this many draws. */
const SEQUENCES = 8;
const DRAWS = 24;
const ENVIRONMENT = [
  "timestamp",
  "number",
  "chainId",
  "baseFee",
  "coinbase",
  "prevrandao",
  "gasLimit",
  "gasPrice",
] as const;

/** The same on every run, whatever the seed, since a stored finding names the sequence that it starts in. */
function recordSequences(subject: Subject): Recording["tests"] {
  const random = new Random(0n);
  const generator = new CallGenerator(subject.actions, random, subject.dictionary());
  return Array.from({ length: SEQUENCES }, (_, index) => {
    const steps: RecordedStep[] = [];
    subject.reset();
    subject.beginBatch([]);
    generator.scalars.beginSequence();
    for (let draw = 0; draw < DRAWS && subject.available().length > 0; draw++) {
      const step = new Step(0, NO_CALLS);
      generator.generate(random.pick(subject.available()), step);
      let hasFailed = false;
      const made = recordSteps(subject.chain, () => {
        hasFailed = subject.run(step, false).failures.length > 0;
      });
      // A state that breaks the target's own checks is its finding, and no place for an honest user to be.
      if (hasFailed) break;
      steps.push(...made);
    }
    return { name: `sequence${index + 1}`, steps };
  });
}

/** Undefined for a target that is skipped, has only stateless tests, or deploys none of the project's contracts. */
export async function attachedAudit(
  { plan, file, budget }: FoundTarget,
  open: (options: OpenOptions) => Promise<Subject>,
  depth: number | undefined,
): Promise<FoundTarget | undefined> {
  let recorder: StepRecorder | undefined;
  const environment: Partial<Record<(typeof ENVIRONMENT)[number], bigint>> = {};
  const onChain = (chain: Chain): void => {
    for (const key of ENVIRONMENT) environment[key] = chain.evm.state.environment(key);
    recorder = new StepRecorder(chain);
  };
  const subject = await open({ onChain });
  const setUp = recorder?.finish() ?? [];
  if (subject.skipped !== undefined || subject.sequenceLength === 1) return undefined;
  const source = { kind: "target" as const, id: `${file}:${plan.name}`, name: plan.name };
  const recording: Recording = { source, setUp, tests: recordSequences(subject), failedTests: [], guesses: [] };
  const { evm, cheats } = subject.chain;
  const settings = { evm: { hardfork: evm.hardfork }, cheats: cheats.rules, environment };
  const { build, libraries, outside, fork } = plan;
  const start = { recording, chainPlan: { build, libraries, outside, fork }, settings };
  const target = auditTargetOf(
    `${plan.name}.audit`,
    { recordings: [recording], sharedSteps: setUp.length },
    [start],
    depth,
  );
  return target && { ...target, budget };
}
