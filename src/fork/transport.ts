/** One JSON-RPC exchange, over HTTP or WebSocket. */

import { createHmac } from "node:crypto";
import { once } from "node:events";
import { unescape as decode } from "node:querystring";
import { Agent, type Dispatcher, EnvHttpProxyAgent, request, WebSocket } from "undici";
import { isLoopback, type Server } from "./endpoint.ts";

export interface TransportAnswer {
  status: number;
  text: string;
  retryAfter?: string;
}

const direct = new Agent();
let proxied: Dispatcher | undefined;
const sockets = new Map<string, Promise<WebSocket>>();
let lastId = 0;

/** `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` apply to every server but those on this machine. */
function dispatcherFor(url: URL): Dispatcher {
  if (isLoopback(url)) return direct;
  // The agent warns that it is experimental.
  process.removeAllListeners("warning");
  proxied ??= new EnvHttpProxyAgent();
  return proxied;
}

export function credentialsOf(url: URL): string {
  return Buffer.from(decode(`${url.username}:${url.password}`)).toString("base64");
}

/** As the Engine API has it: HS256 over the time of issue, which the server compares with its own clock. */
function tokenOf(secret: string): string {
  const parts = [{ alg: "HS256", typ: "JWT" }, { iat: Math.floor(Date.now() / 1000) }];
  const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  const key = Buffer.from(secret.replace(/^0x/, ""), "hex");
  return `${signed}.${createHmac("sha256", key).update(signed).digest("base64url")}`;
}

function headersOf({ url, headers, jwt }: Server): Record<string, string> {
  const parsed = new URL(url);
  return {
    ...((parsed.username || parsed.password) && { authorization: `Basic ${credentialsOf(parsed)}` }),
    ...(jwt && { authorization: `Bearer ${tokenOf(jwt)}` }),
    ...headers,
  };
}

/** Redirects are not followed: the endpoint was vetted, and where it would send us was not. */
export async function exchange(server: Server, call: object, signal: AbortSignal): Promise<TransportAnswer> {
  const url = new URL(server.url);
  const address = `${url.protocol}//${url.host}${url.pathname}${url.search}`;
  const id = ++lastId;
  const body = JSON.stringify({ jsonrpc: "2.0", id, ...call });
  const options = { headers: headersOf(server), dispatcher: dispatcherFor(url) };
  if (url.protocol.startsWith("ws")) return overSocket(await socketTo(address, options, signal), id, body, signal);
  const headers = { "content-type": "application/json", ...options.headers };
  const response = await request(address, { ...options, headers, method: "POST", body, signal });
  const retryAfter = response.headers["retry-after"]?.toString();
  return { status: response.statusCode, text: await response.body.text(), retryAfter };
}

function socketTo(
  address: string,
  options: { headers: Record<string, string>; dispatcher: Dispatcher },
  signal: AbortSignal,
): Promise<WebSocket> {
  const open = async (): Promise<WebSocket> => {
    const socket = new WebSocket(address, options);
    socket.addEventListener("close", () => sockets.delete(address));
    await Promise.race([once(socket, "open", { signal }), closing(socket, signal)]);
    return socket;
  };
  const opening = sockets.get(address) ?? open();
  sockets.set(address, opening);
  opening.catch(() => sockets.delete(address));
  return opening;
}

async function closing(socket: WebSocket, signal: AbortSignal): Promise<never> {
  await once(socket, "close", { signal });
  throw Object.assign(new Error(), { code: "the socket closed" });
}

async function overSocket(socket: WebSocket, id: number, body: string, timeout: AbortSignal): Promise<TransportAnswer> {
  const done = new AbortController();
  const signal = AbortSignal.any([timeout, done.signal]);
  const answered = new Promise<TransportAnswer>((resolve) => {
    const listen = ({ data }: { data: unknown }): void => {
      const text = String(data);
      if (parseAnswer(text)?.id === id) resolve({ status: 200, text });
    };
    socket.addEventListener("message", listen, { signal });
  });
  socket.send(body);
  return Promise.race([answered, closing(socket, signal)]).finally(() => done.abort());
}

export interface RpcAnswer {
  id?: unknown;
  result?: unknown;
  error?: {
    code?: number;
    message?: unknown;
    data?: { backoff_seconds?: number; rate?: { backoff_seconds?: number } };
  };
}

export function parseAnswer(text: string): RpcAnswer | undefined {
  try {
    return JSON.parse(text) ?? undefined;
  } catch {
    return undefined;
  }
}
