/** The sequences that the search starts from. */

import type { StoredCall } from "../../subject.ts";
import type { Stage } from "../play/stage.ts";
import type { CallStore } from "../stored-calls.ts";
import { addLoansPaidIn, addRepeats } from "./abuses.ts";
import { addDonations, addFirstDeposits, addForwardedCalls, addMovedPrices, addProposals } from "./attacks.ts";
import { Seeds } from "./collector.ts";
import { addExamples, addOpenCalls, addShadows } from "./from-tests.ts";
import { addImpersonations } from "./impersonation.ts";

/** There is room for only so many seeds, so the likeliest come first. */
const SOURCES = [
  addOpenCalls,
  addExamples,
  addShadows,
  addLoansPaidIn,
  addForwardedCalls,
  addProposals,
  addMovedPrices,
  addImpersonations,
  addFirstDeposits,
  addRepeats,
  addDonations,
];

export function seedsOf(stage: Stage, store: CallStore): StoredCall[][] {
  const seeds = new Seeds(stage, store);
  for (const add of SOURCES) add(seeds);
  return [...seeds.sequences.values()];
}
