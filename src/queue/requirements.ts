/** What a server must be able to do. One that cannot is refused, since retrying would wait for ever. */

import type { Redis } from "ioredis";
import lt from "semver/functions/lt.js";
import { PREFIX } from "./layout.ts";

const OLDEST_VERSION = "6.2.0";
const CLUSTER_REFUSAL = /^(CROSSSLOT|MOVED|ASK|CLUSTERDOWN)\b/;
const LASTING_REFUSAL = /^(NOPERM|ERR unknown command)\b|can't (run this command|access at least one)|ACL failure/;

/** Why the server cannot be used, if the error says so. The text completes "The queue at URL ...". */
export function lastingRefusal({ message }: Error): string | undefined {
  if (CLUSTER_REFUSAL.test(message)) return "is in cluster mode, which Cupel cannot use. Give it a single server.";
  return LASTING_REFUSAL.test(message) ? `does not allow what Cupel needs: ${message}` : undefined;
}

/** Gives the same kind of text, or undefined for a server that will do. */
export async function unmetRequirement(redis: Redis): Promise<string | undefined> {
  // BullMQ runs scripts on several keys. These two are in different slots, so a proxy that hides a cluster says so too.
  const script = redis.eval("return 1", 2, `${PREFIX}:a`, `${PREFIX}:b`).then(() => undefined, lastingRefusal);
  const version = /^redis_version:(\d+\.\d+\.\d+)/m.exec(await redis.info("server").catch(() => ""))?.[1];
  if (version && lt(version, OLDEST_VERSION)) return `is Redis ${version}, and Cupel needs ${OLDEST_VERSION} or newer.`;
  return script;
}
