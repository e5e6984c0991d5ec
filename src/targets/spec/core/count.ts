import { Verdict } from "../../../search/target.ts";
import type { HandlerStats } from "../../runtime/stats.ts";
import type { SpecContext } from "./step.ts";

const MAX_ERROR_LENGTH = 100;

/** Counts a step's outcome. Callers without a name are counted together, since there is no end of them. */
export function countStep(
  { runtime, definition }: SpecContext,
  stats: HandlerStats,
  caller: string | undefined,
  verdict: Verdict,
  error = "",
): Verdict {
  const name = caller === undefined ? "" : (definition.names.get(caller) ?? "others");
  stats.count(runtime.callers.indexOf(name), verdict);
  if (verdict === Verdict.Revert) stats.countError(error.slice(0, MAX_ERROR_LENGTH));
  return verdict;
}
