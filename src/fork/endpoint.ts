/**
 * From a URL or alias to an endpoint that may be used. A project that is not trusted could name a server of its own
 * and send it the user's secrets, in the URL or in the addresses that it asks for.
 */

import { InputError } from "../support/errors.ts";
import type { ForkPlan } from "./plan.ts";

export interface Server {
  url: string;
  /** By name in lower case. */
  headers?: Record<string, string>;
  /** The secret from which tokens are made, in hex. */
  jwt?: string;
}

export interface Endpoint extends Server {
  /** The user chose it, or it is on this machine. */
  trusted: boolean;
}

const VARIABLE = /\$\{(\w+)\}/g;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export const CONFIRM = "If you trust that server, pass its URL with --fork.";

export function isLoopback(url: URL): boolean {
  return LOOPBACK.test(url.hostname);
}

export function resolveEndpoint(plan: ForkPlan, named: string): Endpoint {
  const choice = plan.given ?? named;
  const isAlias = Object.hasOwn(plan.aliases, choice);
  const template = isAlias ? plan.aliases[choice] : choice;
  const url = expand(template);
  if (!URL.canParse(url) || !/^(?:http|ws)s?:/i.test(url)) {
    const known = Object.keys(plan.aliases);
    const alternative = known.length > 0 ? `, or one of the aliases ${known.join(", ")}` : "";
    throw new InputError(`The chain to fork must be an http://, https://, ws:// or wss:// URL${alternative}.`);
  }
  const trusted = plan.given !== undefined || isLoopback(new URL(url)) || isInEnvironment(url);
  // The config's own headers are for the chain of the flag or the config, not for whichever the contracts name.
  const isMain = plan.given !== undefined || named === plan.configured;
  const auth = isAlias && plan.authorizations?.[choice];
  const lines = [...((isMain && plan.headers) || []), ...(auth ? [`authorization: ${auth}`] : [])];
  const secret = isMain ? plan.jwt : undefined;
  if (!trusted && [template, ...lines, secret ?? ""].some((text) => expand(text) !== text)) {
    throw new InputError(
      `The project would put an environment variable into the URL or a header of a server that it chose. ${CONFIRM}`,
    );
  }
  const headers = Object.fromEntries(lines.map((line) => parseHeader(expand(line))));
  return { url, trusted, ...(lines.length > 0 && { headers }), ...(secret && { jwt: expand(secret) }) };
}

function parseHeader(line: string): [string, string] {
  const [, name, value] = /^\s*([\w-]+)\s*:(.*)$/.exec(line) ?? [];
  if (name === undefined) throw new InputError('Each of eth_rpc_headers must have the form "Name: value".');
  return [name.toLowerCase(), value.trim()];
}

/** The first variable that a URL needs and that is not set. */
export function missingVariable(template: string): string | undefined {
  return [...template.matchAll(VARIABLE)].map(([, name]) => name).find((name) => !process.env[name]);
}

/** npm copies a project's own package.json and .npmrc into variables, so those are not the user's word. */
function isInEnvironment(url: string): boolean {
  return Object.entries(process.env).some(([name, value]) => value === url && !/^npm_/i.test(name));
}

function expand(template: string): string {
  const missing = missingVariable(template);
  if (missing) {
    throw new InputError(`The fork's URL needs the environment variable ${missing}. Set it, or pass --fork URL.`);
  }
  return template.replace(VARIABLE, (_all, name: string) => process.env[name] as string);
}
