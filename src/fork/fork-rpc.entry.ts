/** JSON-RPC over HTTP, with retries. It runs on its own thread. Nothing that it throws holds any part of the URL. */

import { unescape as decode } from "node:querystring";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "../support/errors.ts";

export interface RpcCall {
  method: string;
  params: unknown[];
}

export interface Patience {
  attempts: number;
  timeoutMs: number;
}

const FIRST_DELAY_MS = 200;
const MAX_DELAY_MS = 20_000;
/** A server that is simply not there is given up on sooner than one that is busy. */
const ATTEMPTS_WHEN_ABSENT = 4;
const ABSENT = /ECONNREFUSED|ENOTFOUND|ENETUNREACH|EAI_AGAIN/;
const PASSING_CODES = [429, -32005, -32007, -32016, -32603];
const PASSING_WORDS = /rate|limit|too many|capacity|time.?out|try again|temporar|unavailable|busy|header not found/i;

class Failure extends Error {
  passing = true;
  retryAfterMs = 0;
}

/** The results in order. Calls go out singly, since providers differ on whether they take batches. */
export function request(url: string, calls: RpcCall[], patience: Patience): Promise<unknown[]> {
  return Promise.all(calls.map((call) => persist(new URL(url), call, patience)));
}

async function persist(url: URL, call: RpcCall, { attempts, timeoutMs }: Patience): Promise<unknown> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await send(url, call, timeoutMs);
    } catch (thrown) {
      const failure = thrown instanceof Failure ? thrown : new Failure(networkReason(thrown as Error));
      const limit = ABSENT.test(failure.message) ? Math.min(attempts, ATTEMPTS_WHEN_ABSENT) : attempts;
      if (!failure.passing || attempt >= limit) {
        const tries = attempt > 1 ? ` after ${attempt} tries` : "";
        throw new InputError(`${call.method} failed${tries}: ${failure.message}`);
      }
      await sleep(Math.min(MAX_DELAY_MS, Math.max(failure.retryAfterMs, FIRST_DELAY_MS * 2 ** (attempt - 1))));
    }
  }
}

async function send(url: URL, call: RpcCall, timeoutMs: number): Promise<unknown> {
  const headers: Record<string, string> = { "content-type": "application/json" };
  if (url.username || url.password) headers.authorization = `Basic ${credentialsOf(url)}`;
  const response = await fetch(url.origin + url.pathname + url.search, {
    method: "POST",
    headers,
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, ...call }),
    // The endpoint was vetted; where it would send us was not.
    redirect: "manual",
    signal: AbortSignal.timeout(timeoutMs),
  });
  const body = parse(await response.text());
  if (response.ok && body && !body.error && body.result !== undefined) return body.result;

  const said = body?.error && withoutSecrets(String(body.error.message ?? body.error), url).slice(0, 200);
  const failure = new Failure(said || (response.ok ? "the answer is not JSON-RPC" : `HTTP ${response.status}`));
  const busy = response.status === 429 || response.status === 408 || response.status >= 500;
  const garbled = response.ok && !body;
  failure.passing = busy || garbled || PASSING_CODES.includes(body?.error?.code ?? 0) || PASSING_WORDS.test(said || "");
  failure.retryAfterMs = Number(response.headers.get("retry-after")) * 1000 || 0;
  throw failure;
}

function parse(text: string): { result?: unknown; error?: { code?: number; message?: unknown } } | undefined {
  try {
    return JSON.parse(text) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Only the code: the messages of network errors name the host. */
function networkReason(error: Error): string {
  if (error.name === "TimeoutError") return "no answer in time";
  return `cannot connect (${(error.cause as NodeJS.ErrnoException | undefined)?.code ?? error.name})`;
}

function credentialsOf(url: URL): string {
  return Buffer.from(decode(`${url.username}:${url.password}`)).toString("base64");
}

/** Servers echo keys, as in "invalid API key abc123". */
function withoutSecrets(message: string, url: URL): string {
  const parts = url.href.split(/[/:@?&=#]/).flatMap((part) => [part, decode(part)]);
  const secrets = [url.href, credentialsOf(url), ...parts, ...url.hostname.split(".")].filter(
    (part) => part.length > 3,
  );
  return secrets
    .sort((a, b) => b.length - a.length)
    .reduce((text, secret) => text.replaceAll(secret, "…"), message.replace(/\w+:\/\/\S+/g, "…"));
}
