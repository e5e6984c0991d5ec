/** What the kernel asks of TypeScript. */

/** Runs the host contract of the running frame, leaves its output as return data, and gives its status. */
export declare function serve(): i32;
/** A status that stands in for running the frame, or -1. */
export declare function onEnter(): i32;
/** The status that the caller is to see. */
export declare function onExit(status: i32): i32;
export declare function onLog(log: i32): void;
export declare function onStorage(cell: i32, isWrite: bool): void;
/** Fills a new account or storage cell from the state source. */
export declare function fetchCell(cell: i32): void;
export declare function warmAccessList(): void;
/** These two replace the first operand. */
export declare function lookUpBlockHash(): void;
export declare function lookUpBlobHash(): void;
export declare function compileHotCode(): void;
export declare function dropCompiledCode(): void;
/** Throws an error that names the limit. */
export declare function passLimit(limit: i32): void;
export declare function growMemory(pages: i32): void;
