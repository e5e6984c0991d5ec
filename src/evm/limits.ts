import { InputError } from "../support/errors.ts";
import * as layout from "./layout.ts";

/** The engine cannot tell how the transaction would end, so no verdict may be drawn from it. */
export class EngineLimitError extends InputError {
  constructor(limit: string) {
    super(`The contracts went past the engine's limit of ${limit}, so the outcome is unknown.`);
  }
}

export const KERNEL_LIMITS: Record<number, string> = {
  [layout.LIMIT_CELLS]: "2 million storage slots and accounts",
  [layout.LIMIT_JOURNAL]: "2 million writes since set-up began",
  [layout.LIMIT_CODES]: "128 MiB of deployed code",
  [layout.LIMIT_TEMPLATES]: "3 MiB of distinct code run in one transaction",
  [layout.LIMIT_DELTA]: "64 MiB in one saved state",
  [layout.LIMIT_SHORTCUTS]: "1,024 shortcuts",
  [layout.LIMIT_LOGS]: "160 MiB of logs in one transaction",
  [layout.LIMIT_ACCESSES]: "2 million first accesses in one transaction",
  [layout.LIMIT_CODE_SIZE]: "2 MiB of code in one contract",
  [layout.LIMIT_REBUILT_FORKED_CONTRACT]:
    "one life for a forked contract: another was created where it destroyed itself",
};
