/** Runs a finding's calls once more, and puts what they did and the check that they break into one script. */

import { Status } from "../../evm/index.ts";
import { type Call, type Failure, type Target, Verdict } from "../../search/target.ts";
import type { Runtime } from "./runtime.ts";
import { asOneTransaction, isTransaction, type StatedCheck, type Statement, type TestScript } from "./script.ts";
import type { ScriptRecorder } from "./script-recorder.ts";

const UNSTATED = "forge cannot run this check. Use cupel replay.";

export interface ScriptSource {
  target: Pick<Target, "run" | "check">;
  runtime: Runtime;
  /** The check that the target makes itself, if this failure is of one. */
  state(failure: Failure): StatedCheck | undefined;
  /** Leaves out of a step what a test need not repeat. */
  tidy(step: Statement[]): Statement[];
}

/** The target has just been opened, with `recorder` on its chain. The bug may be fixed by now. */
export function scriptOf(
  { target, runtime, state, tidy }: ScriptSource,
  recorder: ScriptRecorder,
  calls: readonly Call[],
  failure: Failure,
): TestScript {
  const setUp = recorder.takeSetUp();
  const seen = (): Failure | undefined => runtime.failures.reported.find(({ key }) => key === failure.key);
  const steps: { statements: Statement[]; isKept: boolean }[] = [];
  target.check("start");
  let live = seen();
  for (const call of calls) {
    if (live) break;
    let isKept = false;
    const statements = recorder.record(() => {
      isKept = target.run(call, false).verdict === Verdict.Success;
    });
    steps.push({ statements: tidy(statements), isKept });
    live = seen();
  }
  if (!live) target.check("end");
  const found = live ?? seen() ?? failure;

  recorder.ignores = () => false;
  const stated = runtime.oracles.reduce<StatedCheck | undefined>(
    (check, oracle) => check ?? oracle.state?.(found, recorder),
    undefined,
  );
  const check = stated ?? state(found) ?? { after: [{ kind: "skip", reason: UNSTATED }] };
  const last = steps.pop()?.statements ?? [];
  // A target may undo a step whose calls succeeded, which a test would then keep.
  const isUndone = ({ statements, isKept }: (typeof steps)[number]): boolean =>
    !isKept &&
    statements.filter(isTransaction).every(({ after, status }) => after === undefined && status === Status.Success);
  const earlier = steps.filter((step) => !step.statements.some(isTransaction) || !isUndone(step));
  const isStated = check.must === undefined || last.some(isTransaction);
  const body = [
    ...(check.first ?? []),
    ...earlier.flatMap(({ statements }) => asOneTransaction(statements)),
    ...(check.before ?? []),
    ...asOneTransaction(last, check.must),
    ...(check.after ?? []),
    ...(isStated ? [] : [{ kind: "skip" as const, reason: "the last call is no longer made." }]),
  ];
  return { chain: runtime.chain, standIns: recorder.standIns, setUp, body };
}
