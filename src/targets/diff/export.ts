/** States a difference, and its premise, as what a test must check. */

import type { Chain } from "../../chain/index.ts";
import { type Reply, Status } from "../../evm/index.ts";
import { binary, type Expectation, type Statement } from "../runtime/script.ts";
import type { DiffPlan } from "./plan.ts";
import { gapOf, type Premise, readBits } from "./premises.ts";
import type { Difference } from "./twins.ts";

/** The statements of a step, with what of its premise a recording cannot show. The chains are in the state before it. */
export function withPremise(
  statements: Statement[],
  premise: Premise | undefined,
  shown: Chain,
  other: Chain,
): Statement[] {
  if (premise?.kind === "answer") return [{ ...premise, kind: "mock" }, ...statements];
  if (premise?.kind !== "variable" || gapOf(shown, other, premise) === 0n) return statements;
  // A plain store would wipe out the gap by which the test is to tell the two apart.
  const { address, slot, offset, value } = premise;
  const by = (value - readBits(shown, address, premise)) << BigInt(8 * offset);
  return statements.map((one) => (one.kind === "store" ? { kind: "shift", address, slot, by } : one));
}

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
