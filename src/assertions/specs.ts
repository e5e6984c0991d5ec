/** A network lets an assertion call only the functions of its `AssertionSpec`. */

import { functionCoder } from "../chain/index.ts";
import { onFirstUse } from "../support/lazy.ts";

/** In the order of the Solidity enum. The first is what a network takes where none is registered. */
export const SPECS = ["Legacy", "Reshiram", "Experimental"] as const;
export type AssertionSpec = (typeof SPECS)[number];

const FORK = "(uint8,uint256)";
const FORBIDDEN: Record<AssertionSpec, string[]> = {
  Legacy: [
    "getTxObject()",
    `loadStateAt(bytes32,${FORK})`,
    `loadStateAt(address,bytes32,${FORK})`,
    `getLogsQuery((address,bytes32),${FORK})`,
    `staticcallAt(address,bytes,uint64,${FORK})`,
  ],
  Reshiram: [
    "forkPreTx()",
    "forkPostTx()",
    "forkPreCall(uint256)",
    "forkPostCall(uint256)",
    "getLogs()",
    "load(address,bytes32)",
  ],
  Experimental: [],
};

/** Selectors are keyed as signed numbers, which V8 hashes without allocating. */
const namesBySpec = onFirstUse(() => {
  const namesOf = (spec: AssertionSpec): Map<number, string> =>
    new Map(FORBIDDEN[spec].map(functionCoder).map(({ selector, name }) => [selector | 0, name]));
  return { Legacy: namesOf("Legacy"), Reshiram: namesOf("Reshiram"), Experimental: namesOf("Experimental") };
});

/** The name of the function, if the spec forbids it. */
export function forbiddenName(spec: AssertionSpec, selector: number): string | undefined {
  return namesBySpec()[spec].get(selector | 0);
}
