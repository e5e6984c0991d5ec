/** The synchronous side of the JSON-RPC client. */

import type { Hex } from "../evm/types.ts";
import { InputError } from "../support/errors.ts";
import { packageFile } from "../support/package-files.ts";
import { SyncWorker } from "../support/sync-worker.ts";
import type * as Client from "./fork-rpc.entry.ts";

/** The fork cannot be read. It ends the run: no value is ever made up for state that did not arrive. */
export class ForkError extends InputError {
  constructor(reason: string) {
    super(`Cannot read the forked chain: ${reason}.`);
  }
}

const PATIENT: Client.Patience = { attempts: 8, timeoutMs: 30_000 };
/** For when the cache can stand in. */
export const BRIEF: Client.Patience = { attempts: 1, timeoutMs: 3000 };
/** Above all attempts and their delays together. */
const THREAD_TIMEOUT_MS = 600_000;

let worker: SyncWorker<typeof Client> | undefined;

export function request(url: string, calls: Client.RpcCall[], patience = PATIENT): unknown[] {
  worker ??= new SyncWorker(packageFile("dist/fork-rpc.js"), THREAD_TIMEOUT_MS);
  try {
    return worker.call("request", url, calls, patience);
  } catch (error) {
    throw error instanceof InputError ? new ForkError(error.message.replace(/\.$/, "")) : error;
  }
}

export function quantity(value: unknown, what: string): Hex {
  if (typeof value === "string" && /^0x[0-9a-f]{1,64}$/i.test(value)) return toQuantity(BigInt(value));
  throw new ForkError(`the server's answer for ${what} is not a number`);
}

export function bytes(value: unknown, what: string): Hex {
  if (typeof value === "string" && /^0x[0-9a-f]*$/i.test(value) && value.length % 2 === 0) return value as Hex;
  throw new ForkError(`the server's answer for ${what} is not hex`);
}

export function toQuantity(value: bigint): Hex {
  return `0x${value.toString(16)}`;
}
