/** Chains that are reached over JSON-RPC, as sources of state for an engine. */

export type { PinnedBlocks } from "./answers.ts";
export { BLOCK_VALUES, type ForkBlock, type Header } from "./block.ts";
export { missingVariable, resolveEndpoint } from "./endpoint.ts";
export { Network } from "./network.ts";
export { type ForkFlags, type ForkPlan, NO_FORKS, planFork } from "./plan.ts";
export { ForkError, toQuantity } from "./rpc.ts";
export type { ForkSource } from "./source.ts";
