/** The EVM: bytecode in, outcome out. It knows nothing of Solidity or fuzzing. */

export { type Account, accountOf, isAddress } from "./account.ts";
export type { Coverage } from "./coverage.ts";
export { Evm } from "./evm.ts";
export type { Lane } from "./lane.ts";
export type { State } from "./state.ts";
export { MAX_SWITCHES, switchOffset } from "./switches.ts";
export * from "./types.ts";
export type { Watch } from "./watches.ts";
