/** Says what differs. */

import type { Chain } from "../../chain/index.ts";
import { type Log, type Reply, Status } from "../../evm/index.ts";
import type { Failure } from "../../search/target.ts";
import type { HarnessHandler } from "../harness/calls/handlers.ts";
import type { DiffPlan } from "./plan.ts";
import { CALLER_BACK } from "./side.ts";
import type { Difference } from "./twins.ts";

/** Equal keys are one finding, so a function has at most one for each aspect. */
export function keyOf({ handler, aspect }: Difference): string {
  return `${handler.key} ${aspect}`;
}

function replyText({ decoder }: Chain, { item }: HarnessHandler, reply: Reply): string {
  if (reply.status === Status.OutOfGas) return "runs out of gas";
  if (reply.status !== Status.Success && reply.output.length === 0) return "reverts without a reason";
  if (reply.status !== Status.Success) return `reverts with ${decoder.describeFailure(reply)}`;
  return reply.output.length === 0 ? "succeeds" : `returns ${decoder.describeData(reply.output, item?.outputs)}`;
}

/** Only the events that the other side does not have. */
function eventsText({ decoder }: Chain, logs: readonly Log[], others: readonly Log[]): string {
  const [texts, rest] = [logs, others].map((list) => list.map((log) => decoder.describeEvent(log)));
  const own = texts.filter((text) => !rest.includes(text));
  if (own.length > 0) return `emits ${own.join(", ")}`;
  const lacking = rest.filter((text) => !texts.includes(text));
  return lacking.length > 0 ? "does not" : `emits ${texts.join(", ") || "nothing"}`;
}

/** What is spoken of, and what each side does. */
function partsOf(difference: Difference, shown: Chain, other: Chain): [string, string, string] {
  const { handler } = difference;
  const called = `${handler.artifact.name}.${handler.name}`;
  if (difference.aspect === "ether") {
    return [shown.nameOf(difference.account), `holds ${difference.shown} wei`, `holds ${difference.other} wei`];
  }
  if (difference.aspect === "outgoing call") {
    const [here, there] = [difference.shown, difference.other].map((data) =>
      shown.decoder.describeCall(CALLER_BACK, data),
    );
    return [called, `calls ${here}`, `calls ${there}`];
  }
  if (difference.aspect === "events") {
    return [
      called,
      eventsText(shown, difference.shown, difference.other),
      eventsText(other, difference.other, difference.shown),
    ];
  }
  const { view, aspect } = difference;
  const subject = view
    ? shown.decoder.describeCall(view.to, view.data)
    : aspect === "call back"
      ? `${called}, called back,`
      : called;
  return [subject, replyText(shown, handler, difference.shown), replyText(other, handler, difference.other)];
}

export function failureOf(
  difference: Difference,
  shown: Chain,
  other: Chain,
  otherIs: DiffPlan["otherIs"],
): Omit<Failure, "key"> {
  const { handler, aspect } = difference;
  const [subject, here, there] = partsOf(difference, shown, other);
  const [hereName, thereName] =
    otherIs === "mutant" ? ["the original", "the mutant"] : ["this revision", "the earlier one"];
  // "Does not" can only follow what the other side does.
  const message =
    here === "does not"
      ? `${subject} ${there} in ${thereName}, but not in ${hereName}`
      : `${subject} ${here} in ${hereName}, but ${there === "does not" ? "not" : there} in ${thereName}`;
  return { name: `${handler.artifact.name}.${handler.name}: ${aspect}`, message };
}
