/** Proxies that turn every write to a container into a journal entry. */

import { type Container, contentsOf } from "./containers.ts";
import { SpecError } from "./errors.ts";

export interface Tracker {
  reads: number;
  /** From what is stored to what the spec sees, and back. */
  wrap(value: unknown): unknown;
  unwrap(value: unknown): unknown;
  /** Like `unwrap`, but takes new containers in. */
  adopt(value: unknown): unknown;
  /** Applies `swap`, which undoes itself when it is called again. */
  write(container: Container, swap: () => void): void;
  /** For removals, which could not be undone key by key without changing the order of iteration. */
  rewrite(container: Container, contents: unknown[]): void;
}

const ABSENT = Symbol("absent");

type Fields = Record<string, unknown>;

/** Returns the function that makes a container's proxy. */
export function tracking(tracker: Tracker): (container: Container) => object {
  const handler = fieldHandler(tracker);
  return (container) =>
    container instanceof Map || container instanceof Set
      ? trackCollection(container, tracker)
      : new Proxy(container as Fields, handler);
}

function fieldHandler(tracker: Tracker): ProxyHandler<Fields> {
  const put = (fields: Fields, key: string, value: unknown): void => {
    let other = value;
    let otherLength = -1;
    tracker.write(fields, () => {
      const present = Object.hasOwn(fields, key) ? fields[key] : ABSENT;
      const length = Array.isArray(fields) ? fields.length : -1;
      if (other === ABSENT) delete fields[key];
      else fields[key] = other;
      if (otherLength >= 0) fields.length = otherLength;
      other = present;
      otherLength = length;
    });
  };
  const counted =
    <Args extends unknown[], Result>(read: (...args: Args) => Result) =>
    (...args: Args): Result => {
      tracker.reads++;
      return read(...args);
    };
  return {
    get(fields, key: string): unknown {
      tracker.reads++;
      return tracker.wrap(fields[key]);
    },
    has: counted(Reflect.has),
    ownKeys: counted(Reflect.ownKeys),
    getOwnPropertyDescriptor: counted(Reflect.getOwnPropertyDescriptor),
    set(fields, key: string, value: unknown): boolean {
      if (!Array.isArray(fields) || key !== "length") put(fields, key, tracker.adopt(value));
      else if (value === fields.length - 1 && !(value in fields)) put(fields, key, value);
      else if (value !== fields.length) tracker.rewrite(fields, Array.from({ ...fields, length: value as number }));
      return true;
    },
    deleteProperty(fields, key: string): boolean {
      if (Array.isArray(fields)) put(fields, key, ABSENT);
      else tracker.rewrite(fields, withoutPair(contentsOf(fields), key));
      return true;
    },
    defineProperty: refuse,
    preventExtensions: refuse,
  };
}

function trackCollection(collection: Map<unknown, unknown> | Set<unknown>, tracker: Tracker): object {
  const map = collection instanceof Map ? collection : undefined;
  const put = (key: unknown, value: unknown): object => {
    const stored = tracker.adopt(key);
    let other = tracker.adopt(value);
    tracker.write(collection, () => {
      const present = collection.has(stored) ? map?.get(stored) : ABSENT;
      if (other === ABSENT) collection.delete(stored);
      else if (collection instanceof Map) collection.set(stored, other);
      else collection.add(stored);
      other = present;
    });
    return proxy;
  };
  const pairs = (): [unknown, unknown][] =>
    Array.from(collection.entries(), ([key, value]) => [tracker.wrap(key), tracker.wrap(value)]);
  const keys = (): Iterator<unknown> => Array.from(collection.keys(), (key) => tracker.wrap(key)).values();
  const values = (): Iterator<unknown> => Array.from(collection.values(), (value) => tracker.wrap(value)).values();
  const entries = (): Iterator<unknown> => pairs().values();
  const methods: Record<string | symbol, unknown> = {
    ...(map
      ? { get: (key: unknown) => tracker.wrap(map.get(tracker.unwrap(key))), set: put }
      : { add: (member: unknown) => put(member, undefined) }),
    has: (key: unknown) => collection.has(tracker.unwrap(key)),
    delete(key: unknown): boolean {
      const stored = tracker.unwrap(key);
      if (!collection.has(stored)) return false;
      const contents = contentsOf(collection);
      tracker.rewrite(collection, map ? withoutPair(contents, stored) : contents.filter((other) => other !== stored));
      return true;
    },
    clear: () => tracker.rewrite(collection, []),
    forEach(visit: (value: unknown, key: unknown, collection: object) => void): void {
      for (const [key, value] of pairs()) visit(value, key, proxy);
    },
    keys,
    values,
    entries,
    [Symbol.iterator]: map ? entries : values,
  };
  const proxy: object = new Proxy(collection, {
    get(_, name: string | symbol): unknown {
      tracker.reads++;
      if (Object.hasOwn(methods, name)) return methods[name];
      const member = Reflect.get(collection, name);
      if (typeof member !== "function" || name === "constructor") return member;
      // Newer Nodes have more methods, such as `union`. They get a copy.
      return member.bind(map ? new Map(pairs()) : new Set(pairs().map(([key]) => key)));
    },
    set: refuse,
    defineProperty: refuse,
  });
  return proxy;
}

function withoutPair(contents: unknown[], key: unknown): unknown[] {
  return contents.filter((_, at) => contents[at & ~1] !== key);
}

function refuse(): never {
  throw new SpecError("The model cannot track this kind of change. Assign to fields, and use set() on a Map.");
}
