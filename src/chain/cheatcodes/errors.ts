/** How a cheatcode fails. */

import { type Reply, Status } from "../../evm/index.ts";
import { encodeCheatError } from "../abi/coders.ts";

/** Thrown by a cheatcode to revert with `CheatcodeError("vm.name: message")`. */
export class CheatError extends Error {}

/** Thrown by a cheatcode to revert with exactly these bytes. */
export class CheatRevert {
  readonly output: Uint8Array;

  constructor(output: Uint8Array) {
    this.output = output;
  }
}

export function ensure(condition: boolean, message: string): asserts condition {
  if (!condition) throw new CheatError(message);
}

/** What the caller is told when an expectation is not met. */
export function unmet(message: string): Reply {
  return { status: Status.Revert, output: encodeCheatError(message) };
}
