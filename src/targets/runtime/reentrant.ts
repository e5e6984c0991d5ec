/** Accounts that are contracts served from TypeScript, so that they can call back into whatever calls them. */

import type { Chain } from "../../chain/index.ts";
import { type Address, Status } from "../../evm/index.ts";

/** What `transfer` and `send` pass on, which is too little for any call. */
const STIPEND = 2300;

/**
 * The account accepts whatever it is sent. Where it has the gas and may write, it first runs `callBack`, which gets the
 * gas that it may pass on and returns the gas that it used.
 */
export function serveReentrant(chain: Chain, address: Address, callBack: (gas: number) => number): void {
  chain.evm.serve(address, ({ input, gas, isStatic }) => {
    const gasUsed = gas > STIPEND && !isStatic ? callBack(gas - Math.ceil(gas / 64)) : 0;
    // The receiver hooks of ERC-721 and ERC-1155 must return their own selector.
    const output = new Uint8Array(32);
    output.set(input.subarray(0, 4));
    return { status: Status.Success, output, gasUsed };
  });
}
