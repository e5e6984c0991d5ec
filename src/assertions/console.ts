import { type Chain, CONSOLE_ADDRESS, functionCoder } from "../chain/index.ts";
import { ASSERTION_CALLER } from "./addresses.ts";

/** Passes an assertion's line on to the chain's own console, so that the running trace shows it like any other. */
export function logTo(chain: Chain, text: string): void {
  const data = functionCoder("log(string)").input.encode([text]);
  chain.cheats.unobserved(() => chain.evm.call({ from: ASSERTION_CALLER, to: CONSOLE_ADDRESS, data, gas: 0 }));
}
