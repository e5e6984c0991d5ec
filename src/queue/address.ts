/** Where a queue is, and the key that guards it. */

import { BlockList, isIP } from "node:net";
import { InputError } from "../support/errors.ts";

export const KEY_VARIABLE = "CUPEL_QUEUE_KEY";
const MIN_KEY_LENGTH = 16;

export interface QueueAddress {
  url: string;
  /** The URL as messages show it, without its password. */
  shown: string;
  /** The shared key, which a queue on loopback may leave empty. */
  key: string;
  /** The host's name for TLS, which takes no IP address for one. */
  serverName?: string;
}

function isLoopback(hostname: string): boolean {
  const host = hostname.replace(/^\[|\]$/g, "");
  const loopback = new BlockList();
  loopback.addSubnet("127.0.0.0", 8);
  loopback.addAddress("::1", "ipv6");
  return isIP(host) ? loopback.check(host, isIP(host) === 6 ? "ipv6" : "ipv4") : host.toLowerCase() === "localhost";
}

export function queueAddress(text: string, env: NodeJS.ProcessEnv = process.env): QueueAddress {
  const url = URL.parse(text);
  // The client reads options, the host among them, from a query.
  if (!url?.hostname || !/^rediss?:$/.test(url.protocol) || !/^(\/\d*)?$/.test(url.pathname + url.search + url.hash)) {
    throw new InputError("--queue takes redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], or rediss:// for TLS.");
  }
  const shown = `${url.protocol}//${url.host}${url.pathname}`;
  const key = env[KEY_VARIABLE]?.trim() ?? "";
  if (key.length < MIN_KEY_LENGTH && !isLoopback(url.hostname)) {
    throw new InputError(
      `${shown} is not on loopback, and a worker runs the code that it is sent, so a shared key is required.\n` +
        `Set ${KEY_VARIABLE} to the same random text of at least ${MIN_KEY_LENGTH} characters on every machine.`,
    );
  }
  const isNamed = url.protocol === "rediss:" && !isIP(url.hostname.replace(/^\[|\]$/g, ""));
  return { url: url.href, shown, key, serverName: isNamed ? url.hostname : undefined };
}
