/** Where in the sources a harness's failure arose. */

import { type Chain, declarationOf, type SourcePlace, type Traced } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import type { HarnessFailure } from "./outcome-classifier.ts";

/** `traced` is the call that failed. */
export function placeOf({ cause, log }: HarnessFailure, traced: Traced<unknown>): SourcePlace | undefined {
  if (log !== undefined) return traced.logPlaces[log] ?? traced.place;
  return cause === "flag" ? traced.flagPlace : traced.place;
}

/** A property that returns false fails at no one place, so its first line stands for it. */
export function firstLineOf(
  chain: Chain,
  contract: Address,
  item: { name: string; selector: number },
): SourcePlace | undefined {
  const artifact = chain.identify(contract);
  return artifact && declarationOf(chain.build, artifact, item);
}
