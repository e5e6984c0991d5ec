/** Echidna's `testDestruction`: no call may erase a contract. */

import type { Snapshot } from "../../../evm/index.ts";
import type { Oracle } from "../../runtime/oracle.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { newProperty } from "../../runtime/stats.ts";

const NAME = "No contract can be self-destructed";

export function selfDestructionOracle(runtime: Runtime): Oracle {
  const { state, lane } = runtime.evm;
  const property = newProperty(NAME);
  let before: Snapshot;
  return {
    properties: [property],
    beforeTransaction(): void {
      before = state.snapshot();
    },
    afterTransaction(): void {
      runtime.count(property);
      if (!lane.changedCode) return;
      // Only erasure takes the nonce of a contract back to 0.
      const erased = state
        .writes(before)
        .find((write) => write.kind === "nonce" && write.after === 0n && state.codeBase(write.address) < 0);
      if (erased?.kind !== "nonce") return;
      const message = `The contract at ${erased.address} destroyed itself.`;
      runtime.failures.report("self-destruction", () => ({ name: NAME, message }));
    },
  };
}
