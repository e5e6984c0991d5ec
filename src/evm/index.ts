/** The EVM: bytecode in, outcome out. For speed it also gathers a search's feedback and serves common cheatcodes. */

export { type Account, accountOf, isAddress } from "./account.ts";
export type { CompiledTraces } from "./compiler/trace-module.ts";
export type { Coverage } from "./coverage.ts";
export { Evm } from "./evm.ts";
export type { FrameRecords } from "./frame-records.ts";
export { HARDFORKS, type Hardfork, hardforkHas, hardforkNamed, LATEST_HARDFORK } from "./hardforks.ts";
export type { Lane } from "./lane.ts";
/** For raw host contracts, which read their calldata and write their output in place. */
export { LANE_INPUT_LIMIT, RETURN_END, WORD } from "./layout.ts";
export { EngineLimitError } from "./limits.ts";
export { OP, type Opcode, opcodesOf, pushSize } from "./opcodes.ts";
export { homeSlot, type State } from "./state.ts";
export { MAX_SWITCHES, switchOffset } from "./switches.ts";
export * from "./types.ts";
export { optimiseJavaScriptEarly } from "./v8-flags.ts";
export type { Watch } from "./watches.ts";
