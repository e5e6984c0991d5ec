import type { Oracle } from "../../runtime/oracle.ts";
import type { Address } from "../api/contracts.ts";
import type { SpecFailure } from "./property-checker.ts";
import type { SpecContext } from "./step.ts";
import { NO_NEEDS } from "./trial.ts";

/** A spec's checks at the end of a sequence, as an oracle. Each may make transactions, which are undone after it. */
export function endChecks({ definition, checker, system, runtime }: SpecContext, sender: Address): Oracle {
  return {
    atEnd(): void {
      for (const rule of definition.endChecks) {
        const known = runtime.failures.reported.length;
        let hasWritten = false;
        const perform = (): unknown => {
          const before = runtime.chainState.mark();
          try {
            return rule.run();
          } finally {
            hasWritten ||= runtime.chainState.mark() !== before;
          }
        };
        checker.check(rule, "", () =>
          runtime.state.undoing(() => system.unseen(() => system.perform(sender, perform, NO_NEEDS))),
        );
        const failure: SpecFailure | undefined = runtime.failures.reported.at(known);
        // What it read after its own transactions is nothing that an exported test could read again.
        if (failure && hasWritten) failure.evidence = undefined;
      }
    },
  };
}
