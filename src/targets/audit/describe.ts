/** Says what one step of an audit did, with its traces. */

import { counted } from "../../support/numbers.ts";
import type { ExplainedStep } from "../subject.ts";
import type { Event } from "./play/history.ts";
import { blocksIn, type Move } from "./play/moves.ts";
import type { Stage } from "./play/stage.ts";

function describeMove({ chain }: Stage, { to, data, callbacks = [], reply, isForced }: Move): string {
  if (isForced) return `force ether on ${chain.nameOf(to)}, by selfdestruct`;
  const inner = callbacks.map(
    (one) => chain.decoder.describeCall(one.to, one.data) + (one.value > 0n ? ` with ${one.value} wei` : ""),
  );
  const callingBack = inner.length > 0 ? `, calling back ${inner.join(" and ")}` : "";
  return chain.decoder.describeCall(to, data) + callingBack + (reply === undefined ? "" : `, answering ${reply}`);
}

/** The chain is in the state before the step, and the history in the state after it. `made` are the outsider's calls. */
export function describeStep(
  stage: Stage,
  added: readonly Event[],
  made: readonly Move[],
  action: string,
): ExplainedStep {
  const { chain, mover } = stage;
  const [first] = added;
  const last = added.at(-1);
  if (first?.kind === "start") stage.start.enter();
  if (made.length > 0) {
    const { calls: traces, changes } = chain.trace(() => made.map((move) => mover.run(move)));
    const value = made.reduce((sum, move) => sum + move.value, 0n);
    const text = made.map((move) => describeMove(stage, move)).join("; ");
    return { text, sender: chain.nameOf(made[0].from), ...(value > 0n && { value: String(value) }), traces, changes };
  }
  if (last?.kind === "turn") {
    const taken = stage.history.events.filter(({ kind }) => kind === "turn").length - 1;
    const { scenario, name } = stage.start;
    const calls = scenario.turns[name.turns + taken].steps.filter((step) => step.kind === "call");
    const { calls: traces, changes } = chain.trace(() => stage.playTurn(taken));
    const text = calls.map(({ to, data }) => chain.decoder.describeCall(to, data)).join("; ") || "the test goes on";
    const wait = scenario.turns[name.turns + taken].steps.findLast((step) => step.kind === "wait");
    if (wait && calls.length === 0)
      return { text: "wait", seconds: String(wait.seconds), blocks: String(wait.blocks), traces, changes };
    const final = calls.at(-1);
    return { text, ...(final && { sender: chain.nameOf(final.from), value: String(final.value) }), traces, changes };
  }
  const untraced = { traces: [], changes: [] };
  if (last?.kind === "wait")
    return { text: "wait", seconds: String(last.seconds), blocks: String(blocksIn(last.seconds)), ...untraced };
  if (last?.kind !== "start") return { text: action === "check" ? "no call" : `${action} (skipped)`, ...untraced };
  const { scenario, name } = stage.start;
  const part =
    name.turns === 0
      ? "the set-up of "
      : name.turns < scenario.turns.length
        ? `${counted(name.turns, "step")} of `
        : "";
  return { text: `start after ${scenario.turns.length === 0 ? "" : part}${scenario.name}`, ...untraced };
}
