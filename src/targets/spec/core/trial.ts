import type { Address } from "../api/contracts.ts";
import { Refusal } from "./errors.ts";
import type { SpecContext } from "./step.ts";

export const NO_NEEDS = { events: false, changes: false };

/** Makes a call that leaves nothing behind, in the state or in a trace. Returns its refusal, if any. */
export function trial({ system, runtime }: SpecContext, caller: Address, call: () => unknown): Refusal | undefined {
  try {
    runtime.state.undoing(() => system.unseen(() => system.perform(caller, call, NO_NEEDS)));
    return undefined;
  } catch (thrown) {
    if (thrown instanceof Refusal) return thrown;
    throw thrown;
  }
}
