/** Where the cheatcodes of Echidna, Medusa and Foundry differ, and what cheatcodes may reach outside the chain. */

import type { ForkPlan } from "../../fork/index.ts";

export interface CheatRules {
  /** `assume(false)` reverts its own frame, or every frame so that it cannot be caught. */
  assume: "revert" | "abort";
  /** A failed `assert*` reverts with its message, reverts with Panic(0x01), or sets the failed flag and returns. */
  failedAssert: "revert" | "panic" | "flag";
  /** A prank while another is waiting to be used. */
  secondPrank: "revert" | "replace";
  /** A `startPrank` that is left open applies in later transactions. */
  pranksOutliveFrames: boolean;
  /** Who pays the value of a pranked call: the account whose name it bears, or the contract that makes it. */
  prankPayer: "pranked" | "prankster";
  /** Which reverts `warp`, `roll` and the like survive: none, those of inner frames, or the transaction's too. */
  environmentSurvives: "nothing" | "frames" | "transactions";
  /** `expectRevert` is met by a revert of the frame that asked for it, with no call between. */
  internalExpectRevert?: boolean;
  /** The test's own `CREATE2`s go through the factory, as a broadcast's do. */
  createsThroughFactory?: boolean;
  /** `parseBytes` and `parseBytes32` decode hex, or copy the characters. */
  parseBytes: "hex" | "characters";
}

export const FOUNDRY_CHEAT_RULES: CheatRules = {
  assume: "revert",
  failedAssert: "revert",
  secondPrank: "revert",
  pranksOutliveFrames: true,
  prankPayer: "pranked",
  environmentSurvives: "transactions",
  parseBytes: "hex",
};

/** The answers that a run got from environment variables, files and commands, by question. Plain JSON. */
export type OutsideAnswers = Record<string, { value: unknown } | { error: string }>;

export interface OutsideAccess {
  /** The project's folder. Without it nothing is read: a question that `answers` lacks throws `InputError`. */
  root?: string;
  /** Only ever from the `--ffi` flag. */
  ffi?: boolean;
  /** From `Cheatcodes.outside.answers` of another chain. They win over the machine's own. */
  answers?: OutsideAnswers;
}

export interface CheatOptions {
  /** Over Foundry's. */
  rules?: Partial<CheatRules>;
  outside?: OutsideAccess;
  /** For the `random*` cheatcodes. */
  seed?: bigint;
  fork?: ForkPlan;
}
