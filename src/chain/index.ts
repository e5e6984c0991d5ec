/** Contracts on the engine: deploying, the ABI, cheatcodes, traces, storage by name and source coverage. */

export { AbiValueError, textArgument } from "./abi/buffers.ts";
export { componentsOf, elementOf } from "./abi/codecs.ts";
export * from "./abi/coders.ts";
export * from "./addresses.ts";
export * from "./bytes.ts";
export { Chain, type ChainOptions, type DeployRequest } from "./chain.ts";
export { type CheatCall, CheatError, type CheatHandler, CheatRevert } from "./cheatcodes/cheat.ts";
export type { Cheatcodes } from "./cheatcodes/cheatcodes.ts";
export { addressOf, CURVE_ORDER, isSignaturePublished, publishSignature, signDigest } from "./cheatcodes/keys.ts";
export * from "./cheatcodes/options.ts";
export { instructionsOf, opcodeOf, pushedAt } from "./code/disassemble.ts";
export { CodeReach } from "./code/reach.ts";
export type { ClosestOperands } from "./coverage/closest.ts";
export type { CoverageRecorder } from "./coverage/recorder.ts";
export type * from "./coverage/types.ts";
export { unrunCoverage } from "./coverage/unrun.ts";
export type { Decoded, Decoder } from "./decoder.ts";
export * from "./reverts.ts";
export { declarationOf, functionsRunBy } from "./source/declaration.ts";
export type { StorageNames } from "./storage/names.ts";
export type * from "./storage/types.ts";
export { bitsOf } from "./storage/values.ts";
export type * from "./trace.ts";
export type { Traced } from "./tracing/tracer.ts";
