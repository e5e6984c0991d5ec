/** Who refuses a user's exit. The exit is the last of the steps that each function is given. */

import type { SourcePlace } from "../../../chain/trace.ts";
import { Status } from "../../../evm/index.ts";
import { provenanceOf } from "../../recording/contracts.ts";
import { holdsOwnCode } from "../callees.ts";
import { observing } from "../learning/examples.ts";
import type { ExitStep } from "../play/exits.ts";
import { type Deed, type Inquiry, TRANSFERS } from "./inquiry.ts";

function play({ stage: { mover } }: Inquiry, steps: readonly ExitStep[]): void {
  for (const step of steps) {
    if ("seconds" in step) mover.wait(step.seconds);
    else mover.run(step.move);
  }
}

/** Only an explanation gets the line. An exit from a drained contract fails too, but its line is not the cause. */
export function guardOf(inquiry: Inquiry, run: readonly Deed[], steps: readonly ExitStep[]): SourcePlace | undefined {
  const { mover, runtime, chain } = inquiry.stage;
  const drains = ({ flows }: Deed): boolean =>
    [...flows.values()].some((flow) => inquiry.start.assets.hasMoved(flow, -1));
  if (!runtime.explaining || run.some(drains)) return undefined;
  return mover.undoing(() => chain.trace(() => play(inquiry, steps)).place);
}

/** The mock whose own logic refuses, which the real contract may not do. A mock's transfer is like any token's. */
export function refusingMockOf(inquiry: Inquiry, steps: readonly ExitStep[]): string | undefined {
  const { mover, chain } = inquiry.stage;
  const { value: origin } = mover.undoing(() =>
    observing(chain, [], () => {
      play(inquiry, steps);
      return chain.evm.frames().findLast(({ status }) => status !== Status.Success);
    }),
  );
  const artifact = origin && !TRANSFERS.includes(origin.selector) ? chain.identify(origin.codeAddress) : undefined;
  const isMock = artifact && provenanceOf(chain.build, artifact) === "mock" && !holdsOwnCode(chain.build, artifact);
  return isMock ? artifact.name : undefined;
}
