/**
 * From a URL or alias to an endpoint that may be used. A project that is not trusted could name a server of its own
 * and send it the user's secrets, in the URL or in the addresses that it asks for.
 */

import { InputError } from "../support/errors.ts";
import type { ForkPlan } from "./plan.ts";

export interface Endpoint {
  url: string;
  /** The user chose it, or it is on this machine. */
  trusted: boolean;
}

const VARIABLE = /\$\{(\w+)\}/g;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export const CONFIRM = "If you trust that server, pass its URL with --fork.";

export function resolveEndpoint(plan: ForkPlan, named: string): Endpoint {
  const choice = plan.given ?? named;
  const isAlias = Object.hasOwn(plan.aliases, choice);
  const template = isAlias ? plan.aliases[choice] : choice;
  const url = expand(template);
  if (!URL.canParse(url) || !/^https?:/i.test(url)) {
    const known = Object.keys(plan.aliases);
    const alternative = known.length > 0 ? `, or one of the aliases ${known.join(", ")}` : "";
    throw new InputError(`The chain to fork must be an http:// or https:// URL${alternative}.`);
  }
  const trusted = plan.given !== undefined || LOOPBACK.test(new URL(url).hostname) || isInEnvironment(url);
  if (!trusted && url !== template) {
    throw new InputError(
      `The project would put an environment variable into the URL of a server that it chose. ${CONFIRM}`,
    );
  }
  return { url, trusted };
}

/** npm copies a project's own package.json and .npmrc into variables, so those are not the user's word. */
function isInEnvironment(url: string): boolean {
  return Object.entries(process.env).some(([name, value]) => value === url && !/^npm_/i.test(name));
}

function expand(template: string): string {
  return template.replace(VARIABLE, (_all, name: string) => {
    const value = process.env[name];
    if (!value)
      throw new InputError(`The fork's URL needs the environment variable ${name}. Set it, or pass --fork URL.`);
    return value;
  });
}
