/** Thrown from deep inside a search by the try that shows a difference, which ends that search. */

import type { Call } from "../../search/target.ts";
import type { Premise } from "./premises.ts";

export class Found {
  /** Those that the search had made, up to the one that differs. */
  readonly calls: Call[];
  readonly premise: Premise | undefined;

  constructor(calls: Call[], premise?: Premise) {
    this.calls = calls;
    this.premise = premise;
  }
}
