/** States a difference as what a test must check. */

import { type Reply, Status } from "../../evm/index.ts";
import { binary, type Expectation, type Statement } from "../runtime/script.ts";
import type { DiffPlan } from "./plan.ts";
import type { Difference } from "./twins.ts";

function expectationOf({ status, output }: Reply): Expectation {
  if (status !== Status.Success)
    return { kind: "revert", data: status === Status.Revert ? output : undefined, isWhole: true };
  return output.length > 0 ? { kind: "return", data: output } : { kind: "succeed" };
}

export function withCheck(body: Statement[], difference: Difference, otherIs: DiffPlan["otherIs"]): Statement[] {
  const side = otherIs === "mutant" ? "shown" : "other";
  const last = body.at(-1);
  if (difference.aspect === "ether") {
    const condition = binary({ kind: "ether", account: difference.account }, "==", {
      kind: "number",
      value: difference[side],
    });
    return [...body, { kind: "require", condition }];
  }
  if ("view" in difference && difference.view) {
    const { status, output } = difference[side];
    const { from, to, data } = difference.view;
    return [
      ...body,
      {
        kind: "require",
        condition: { kind: "answers", succeeded: status === Status.Success, output, from, to, data },
      },
    ];
  }
  if (last?.kind !== "call" || difference.aspect === "call back" || difference.aspect === "outgoing call") {
    return [...body, { kind: "skip", reason: "only a contract that is called can see the difference" }];
  }
  const must =
    difference.aspect === "events"
      ? { kind: "emit" as const, logs: difference[side] }
      : expectationOf(difference[side]);
  return [...body.slice(0, -1), { ...last, must }];
}
