/** The synchronous side of the JSON-RPC client. */

import type { Hex } from "../evm/index.ts";
import { InputError } from "../support/errors.ts";
import { packageFile } from "../support/package-files.ts";
import { SyncWorker } from "../support/sync-worker.ts";
import type { Server } from "./endpoint.ts";
import type * as Client from "./fork-rpc.entry.ts";

/** The fork cannot be read. It ends the run: no value is ever made up for state that did not arrive. */
export class ForkError extends InputError {
  /** The server understood the request and turned it down. */
  readonly isRefusal: boolean;

  constructor(reason: string, isRefusal = false) {
    super(`Cannot read the forked chain: ${reason}.`);
    this.isRefusal = isRefusal;
  }
}

const PATIENT: Client.Patience = { attempts: 8, timeoutMs: 30_000, throttleMs: 300_000 };
/** For when the cache can stand in. */
export const BRIEF: Client.Patience = { attempts: 1, timeoutMs: 3000, throttleMs: 0 };
/** Above all attempts and their delays together. */
const THREAD_TIMEOUT_MS = 1_800_000;

let worker: SyncWorker<typeof Client> | undefined;

export function request(server: Server, calls: Client.RpcCall[], patience = PATIENT): unknown[] {
  worker ??= new SyncWorker(packageFile("dist/fork-rpc.js"), THREAD_TIMEOUT_MS);
  try {
    return worker.call("request", server, calls, patience);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // Every failure but a refusal is tried again.
    throw new ForkError(error.message.replace(/\.$/, ""), !/^\w+ failed after /.test(error.message));
  }
}

export function quantity(value: unknown, what: string): Hex {
  // Some servers answer "0x" for a slot that is empty.
  if (typeof value === "string" && /^0x[0-9a-f]{0,64}$/i.test(value)) return toQuantity(BigInt(`0x0${value.slice(2)}`));
  throw new ForkError(`the server's answer for ${what} is not a number`);
}

export function bytes(value: unknown, what: string): Hex {
  if (typeof value === "string" && /^0x[0-9a-f]*$/i.test(value) && value.length % 2 === 0) return value as Hex;
  throw new ForkError(`the server's answer for ${what} is not hex`);
}

export function toQuantity(value: bigint): Hex {
  return `0x${value.toString(16)}`;
}
