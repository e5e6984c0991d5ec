/** The addresses that credible-std has built in. */

import type { Address } from "../evm/index.ts";

export const PH_EVM: Address = "0x4461812e00718ff8d80929e3bf595aeaaa7b881e";
export const TRIGGER_RECORDER: Address = "0x55bb9ad8dc1ee06d47279fc2b23cd755b7f2d326";
export const SPEC_RECORDER: Address = "0x3cf4a3c0a0af502eef5907cc92584b70f01d686d";
/** Deploys and calls every assertion. */
export const ASSERTION_CALLER: Address = "0x00000000000000000000000000000000000001a4";

/** Upstream has every assertion at the first of these. Ours share one state, so each needs its own. */
export function assertionAddress(index: number): Address {
  return `0x${(0x63f9abbe8aa6ba1261ef3b0cbfb25a5ff8eeed10n + BigInt(index)).toString(16)}`;
}
