/** An `assert` in the project's own source fails. */

import { classifyRevert, type SourcePlace } from "../../../chain/index.ts";
import { Verdict } from "../../../search/target.ts";
import { isScaffolding } from "../../recording/contracts.ts";
import type { Oracle } from "../../runtime/oracle.ts";
import { newProperty } from "../../runtime/stats.ts";
import { withoutParameters } from "../callees.ts";
import type { Move } from "../play/moves.ts";
import type { Stage } from "../play/stage.ts";

const ASSERTION_PANIC = 1;

export function assertOracle(stage: Stage): Oracle {
  const { runtime, chain, mover } = stage;
  const { lane } = chain.evm;
  const property = newProperty(
    "assert",
    "No call of a stranger's makes an assert in the project's own source fail.",
    [],
  );
  /** By the site of the failure. Before Solidity 0.8, a division by zero ends as an `assert` does. */
  const places = new Map<string, SourcePlace | undefined>();
  const locate = (move: Move): SourcePlace | undefined => {
    const place = stage.fromNow(() => chain.locateFailure(() => mover.run(move)));
    const isOwn = place && chain.build.ownSources.includes(place.path) && !isScaffolding(place.path);
    return isOwn && /\bassert\b/.test(place.text) ? place : undefined;
  };
  return {
    properties: [property],
    afterCall({ verdict }) {
      const failed = stage.failedMove;
      if (verdict !== Verdict.Skip) runtime.count(property);
      if (!failed || !lane.sawPanic) return;
      const revert = classifyRevert({ status: failed.status, output: lane.output() });
      const called = stage.start.functionOf(failed.move);
      if (revert.kind !== "panic" || revert.code !== ASSERTION_PANIC || !called) return;
      const site = `${called.key} ${lane.failureSite} ${lane.failureCaller}`;
      if (!places.has(site)) places.set(site, locate(failed.move));
      const place = places.get(site);
      if (!place) return;
      const subject = withoutParameters(called.key);
      runtime.failures.report(`assert ${subject} ${place.text.trim()}`, () => ({
        name: `assert: ${subject}`,
        message: `The outsider's call of ${subject} fails ${place.text.trim()}`,
        check: "assert",
        function: subject,
        impact: [],
        place,
      }));
    },
  };
}
