/** JSON-RPC with retries. It runs on its own thread. Nothing that it throws holds any part of the URL or a header. */

import { writeSync } from "node:fs";
import { unescape as decode } from "node:querystring";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "../support/errors.ts";
import type { Server } from "./endpoint.ts";
import { credentialsOf, exchange, parseAnswer, type TransportAnswer } from "./transport.ts";

export interface RpcCall {
  method: string;
  params: unknown[];
  /** A node that lags answers `null` for what it does not have yet, so that answer is asked for again. */
  retriesNull?: boolean;
}

export interface Patience {
  attempts: number;
  timeoutMs: number;
  /** How long a server may keep asking to slow down. */
  throttleMs: number;
}

const FIRST_DELAY_MS = 200;
const MAX_DELAY_MS = 20_000;
/** The user is told of a wait that is longer. */
const SILENT_WAIT_MS = 10_000;
/** A server that is not there, or that lacks what was asked for, is given up on sooner than one that is busy. */
const ATTEMPTS_WHEN_LACKING = 4;

const ABSENT = /ECONNREFUSED|ENOTFOUND|ENETUNREACH|EAI_AGAIN/;
const THROTTLE_CODES = [429, -32005, -32007, -32016];
const THROTTLE_WORDS = /\brate\b|rate.?limit|too many requests|capacity|compute units/i;
const BUSY_CODES = [-32603];
const BUSY_WORDS = /limit|too many|time.?out|try again|temporar|unavailable|busy/i;
/** One node of a provider's pool may be a block behind the one that named the latest. */
const LAG_WORDS = /(?:header|block).{0,20}not found|unknown block|could not find block|unfinalized|syncing/i;
const PRUNED_WORDS = /missing trie node|pruned|historical state|state.{0,80}(?:not available|unavailable)|archive/i;

type Cause = "throttled" | "busy" | "lacking" | "final";

class Failure extends Error {
  readonly kind: Cause;
  retryAfterMs = 0;

  constructor(kind: Cause, message: string) {
    super(message);
    this.kind = kind;
  }
}

/** The results in order. Calls go out singly, since providers differ on whether they take batches. */
export function request(server: Server, calls: RpcCall[], patience: Patience): Promise<unknown[]> {
  return Promise.all(calls.map((call, index) => persist(server, call, patience, index === 0)));
}

async function persist(server: Server, call: RpcCall, patience: Patience, speaks: boolean): Promise<unknown> {
  const { method, params, retriesNull } = call;
  const lackingLimit = Math.min(patience.attempts, ATTEMPTS_WHEN_LACKING);
  let throttledMs = 0;
  for (let attempt = 1, counted = 1; ; attempt++) {
    try {
      const result = read(await exchange(server, { method, params }, AbortSignal.timeout(patience.timeoutMs)), server);
      if (result !== null || !retriesNull || counted >= lackingLimit) return result;
      throw new Failure("lacking", "null");
    } catch (thrown) {
      const { kind, message, retryAfterMs } = thrown instanceof Failure ? thrown : networkFailure(thrown as Error);
      const delay = Math.max(retryAfterMs, Math.min(MAX_DELAY_MS, FIRST_DELAY_MS * 2 ** (attempt - 1)));
      const limit = { throttled: Number.POSITIVE_INFINITY, busy: patience.attempts, lacking: lackingLimit, final: 0 };
      if (kind === "throttled" || retryAfterMs > 0) throttledMs += delay;
      if (counted >= limit[kind] || throttledMs > patience.throttleMs) {
        const advice = PRUNED_WORDS.test(message) ? ". It no longer has that block's state: use an archive node" : "";
        throw new InputError(`${method} failed${attempt > 1 ? ` after ${attempt} tries` : ""}: ${message}${advice}`);
      }
      if (kind !== "throttled") counted++;
      if (speaks && delay > SILENT_WAIT_MS) writeSync(2, `Waiting ${Math.round(delay / 1000)} s for the RPC server.\n`);
      await sleep(delay);
    }
  }
}

function read({ status, text, retryAfter = "" }: TransportAnswer, server: Server): unknown {
  const body = parseAnswer(text);
  const isOk = status >= 200 && status < 300;
  if (isOk && body && !body.error && body.result !== undefined) return body.result;

  const { code = 0, message, data } = body?.error ?? {};
  const said = body?.error ? withoutSecrets(String(message ?? body.error), server).slice(0, 200) : "";
  let kind: Cause = "final";
  if (PRUNED_WORDS.test(said)) kind = "lacking";
  else if (status === 429 || THROTTLE_CODES.includes(code) || THROTTLE_WORDS.test(said)) kind = "throttled";
  else if (status === 408 || status >= 500 || (isOk && !body) || BUSY_CODES.includes(code)) kind = "busy";
  else if (BUSY_WORDS.test(said) || LAG_WORDS.test(said)) kind = "busy";
  const failure = new Failure(kind, said || (isOk ? "the answer is not JSON-RPC" : `HTTP ${status}`));
  const seconds = Number(retryAfter) || Number(data?.rate?.backoff_seconds ?? data?.backoff_seconds);
  failure.retryAfterMs = 1000 * seconds || Math.max(0, Date.parse(retryAfter) - Date.now()) || 0;
  throw failure;
}

/** Only the code is kept, since the messages of network errors name the host. */
function networkFailure(error: NodeJS.ErrnoException): Failure {
  if (error.name === "TimeoutError" || error.name === "AbortError") return new Failure("busy", "no answer in time");
  const code = error.code ?? error.name;
  return new Failure(ABSENT.test(code) ? "lacking" : "busy", `cannot connect (${code})`);
}

/** Servers echo keys, as in "invalid API key abc123". */
function withoutSecrets(message: string, { url: href, headers = {}, jwt = "" }: Server): string {
  const url = new URL(href);
  const parts = url.href.split(/[/:@?&=#]/).flatMap((part) => [part, decode(part)]);
  const given = Object.values(headers).flatMap((value) => value.split(" "));
  return [url.href, credentialsOf(url), jwt, ...given, ...parts, ...url.hostname.split(".")]
    .filter((part) => part.length > 3)
    .sort((a, b) => b.length - a.length)
    .reduce((text, secret) => text.replaceAll(secret, "…"), message.replace(/\w+:\/\/\S+/g, "…"));
}
