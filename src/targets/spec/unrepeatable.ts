/** The clock and randomness. A spec's own code may not use them; the libraries that it imports may. */

import { doesNotRepeat, here, type Site } from "./core/errors.ts";

export const OUTSIDE = "cupelOutside";

const CALLS = [
  "Date.now",
  "Math.random",
  "performance.now",
  "process.hrtime.bigint",
  "crypto.randomUUID",
  "crypto.getRandomValues",
];

/** What the bundler replaces. */
export const UNREPEATABLE: Record<string, string> = Object.fromEntries(
  ["Date", ...CALLS].map((name) => [name, `${OUTSIDE}.${name.replaceAll(".", "_")}`]),
);

/** What it is replaced with. */
export function outsideWorld(isCalledBySpec: (site: Site) => boolean): Record<string, unknown> {
  const refuse = (what: string): void => {
    const site = here();
    if (isCalledBySpec(site)) throw doesNotRepeat(`it calls ${what}()`, site);
  };
  const guarded = (name: string): [string, unknown] => {
    const keys = name.split(".");
    const owner = keys.slice(0, -1).reduce<object>((object, key) => Reflect.get(object, key), globalThis);
    const call = (...args: unknown[]): unknown => {
      refuse(name);
      return Reflect.get(owner, keys[keys.length - 1]).apply(owner, args);
    };
    return [keys.join("_"), call];
  };
  const guardedDate = new Proxy(Date, {
    construct(target, args, newTarget): object {
      if (args.length === 0) refuse("new Date");
      return Reflect.construct(target, args, newTarget);
    },
  });
  return { Date: guardedDate, ...Object.fromEntries(CALLS.map(guarded)) };
}
