/** A user who did nothing can take out less than without the outsider's calls. */

import { withoutParameters } from "../callees.ts";
import { chargedToAnother } from "./charged.ts";
import type { AuditCheck } from "./check.ts";
import { harmOf, shortfallOf } from "./shortfall.ts";

export const loss: AuditCheck = {
  name: "loss",
  description: "A stranger cannot lessen what a user holds, or can take out.",
  judge(inquiry, isWorthConfirming) {
    const found = shortfallOf(inquiry, isWorthConfirming);
    if (!found) return chargedToAnother(inquiry);
    if (found.blocked) return undefined;
    const { limited } = found;
    const cause = limited ? ` ${withoutParameters(limited.key)} now refuses the full amount: ${limited.error}.` : "";
    return harmOf(
      inquiry,
      found,
      found.culprit,
      (user, amount) => `${user} does nothing, and is left with ${amount} less.${cause}`,
    );
  },
};
