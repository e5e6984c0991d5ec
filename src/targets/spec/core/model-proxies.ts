/** Proxies that turn every write to a container into a journal entry. */

import { type Container, contentsOf, setContents } from "./containers.ts";
import { SpecError } from "./errors.ts";
import type { Link } from "./model-link.ts";

/** As a value, it removes the key. */
export const ABSENT = Symbol("absent");

export interface Edit {
  container: Container;
  key: unknown;
  value: unknown;
}

export interface Tracker {
  /** From what is stored to what the spec sees, and back. */
  wrap(value: unknown): unknown;
  unwrap(value: unknown): unknown;
  /** Like `unwrap`, but takes new containers in. */
  adopt(value: unknown): unknown;
  /** `swap` makes the edit, and undoes it when it is called again. */
  write(entry: Edit & { swap(): void }): void;
}

type Fields = Record<string, unknown>;
type Collection = Map<unknown, unknown> | Set<unknown>;

/** Returns the function that makes a container's proxy. */
export function tracking(tracker: Tracker): (link: Link) => object {
  const handler = fieldHandler(tracker);
  return (link) =>
    isCollection(link.container) ? trackCollection(link, tracker) : new Proxy(link.container as Fields, handler);
}

/** Makes an edit through the container's proxy, as the spec did. */
export function repeatEdit(proxy: object, { container, key, value }: Edit): void {
  if (!isCollection(container)) {
    if (value === ABSENT) delete (proxy as Fields)[key as string];
    else (proxy as Fields)[key as string] = value;
  } else if (value === ABSENT) (proxy as Collection).delete(key);
  else if (container instanceof Map) (proxy as typeof container).set(key, value);
  else (proxy as typeof container).add(key);
}

function isCollection(container: Container): container is Collection {
  return container instanceof Map || container instanceof Set;
}

function fieldHandler(tracker: Tracker): ProxyHandler<Fields> {
  const put = (container: Fields, key: string, value: unknown): void => {
    let other = value;
    let otherLength = -1;
    const swap = (): void => {
      const present = Object.hasOwn(container, key) ? container[key] : ABSENT;
      const length = Array.isArray(container) ? container.length : -1;
      if (other === ABSENT) delete container[key];
      else container[key] = other;
      if (otherLength >= 0) container.length = otherLength;
      other = present;
      otherLength = length;
    };
    tracker.write({ container, key, value, swap });
  };
  /** An object's key could not be put back in its place, so all of them are kept. */
  const remove = (container: Fields, key: string): void => {
    let other = contentsOf(container).filter((_, at, contents) => contents[at & ~1] !== key);
    const swap = (): void => {
      const present = contentsOf(container);
      setContents(container, other);
      other = present;
    };
    tracker.write({ container, key, value: ABSENT, swap });
  };
  return {
    get(fields, key: string): unknown {
      return tracker.wrap(fields[key]);
    },
    set(fields, key: string, value: unknown): boolean {
      if (Array.isArray(fields) && key === "length") {
        if (value === fields.length) return true;
        for (let index = value as number; index < fields.length; index++)
          if (index in fields) put(fields, `${index}`, ABSENT);
      }
      put(fields, key, tracker.adopt(value));
      return true;
    },
    deleteProperty(fields, key: string): boolean {
      if (Array.isArray(fields)) put(fields, key, ABSENT);
      else remove(fields, key);
      return true;
    },
    defineProperty: refuse,
    preventExtensions: refuse,
  };
}

/**
 * Undoing a removal puts the key at the end, but a spec may draw from a collection by index. So from the first removal
 * on, each key has a rank, and the order is repaired before it is next seen.
 */
function trackCollection(link: Link, tracker: Tracker): object {
  const container = link.container as Collection;
  const map = container instanceof Map ? container : undefined;
  let ranks: Map<unknown, number> | undefined;
  let nextRank = 0;
  let isInOrder = true;
  const insert = (key: unknown, value: unknown): unknown =>
    map ? map.set(key, value) : (container as Set<unknown>).add(key);
  const settle = (): Collection => {
    if (isInOrder) return container;
    isInOrder = true;
    const sorted = [...container.entries()].sort(([a], [b]) => (ranks?.get(a) ?? 0) - (ranks?.get(b) ?? 0));
    container.clear();
    for (const [key, value] of sorted) insert(key, value);
    return container;
  };
  link.settle = settle;

  const put = (key: unknown, value: unknown): object => {
    let other = value;
    let rank: number | undefined;
    const swap = (): void => {
      const present = container.has(key) ? map?.get(key) : ABSENT;
      if (other === ABSENT) {
        rank = ranks?.get(key);
        ranks?.delete(key);
        container.delete(key);
      } else {
        if (present === ABSENT) ranks?.set(key, rank ?? nextRank++);
        if (present === ABSENT && rank !== undefined) isInOrder = false;
        insert(key, other);
      }
      other = present;
    };
    tracker.write({ container, key, value, swap });
    return proxy;
  };
  const remove = (key: unknown): boolean => {
    if (!container.has(key)) return false;
    ranks ??= new Map(Array.from(container.keys(), (member) => [member, nextRank++]));
    put(key, ABSENT);
    return true;
  };
  const listed = (members: Iterable<unknown>): Iterator<unknown> => {
    const list: unknown[] = [];
    for (const member of members) list.push(tracker.wrap(member));
    return list.values();
  };
  const pairs = (): [unknown, unknown][] =>
    Array.from(settle().entries(), ([key, value]) => [tracker.wrap(key), tracker.wrap(value)]);
  const values = (): Iterator<unknown> => listed(settle().values());
  const entries = (): Iterator<unknown> => pairs().values();
  const methods: Record<string | symbol, unknown> = {
    ...(map
      ? {
          get: (key: unknown) => tracker.wrap(map.get(tracker.unwrap(key))),
          set: (key: unknown, value: unknown) => put(tracker.adopt(key), tracker.adopt(value)),
        }
      : { add: (member: unknown) => put(tracker.adopt(member), undefined) }),
    has: (key: unknown) => container.has(tracker.unwrap(key)),
    delete: (key: unknown) => remove(tracker.unwrap(key)),
    clear(): void {
      for (const key of [...container.keys()]) remove(key);
    },
    forEach(visit: (value: unknown, key: unknown, collection: object) => void): void {
      for (const [key, value] of pairs()) visit(value, key, proxy);
    },
    keys: () => listed(settle().keys()),
    values,
    entries,
    [Symbol.iterator]: map ? entries : values,
  };
  const proxy: object = new Proxy(container, {
    get(_, name: string | symbol): unknown {
      if (Object.hasOwn(methods, name)) return methods[name];
      const member = Reflect.get(container, name);
      if (typeof member !== "function" || name === "constructor") return member;
      // Newer Nodes have more methods, such as `union`. They get a copy.
      return member.bind(map ? new Map(pairs()) : new Set(pairs().map(([key]) => key)));
    },
    set: refuse,
    defineProperty: refuse,
  });
  return proxy;
}

function refuse(): never {
  throw new SpecError("The model cannot track this kind of change. Assign to fields, and use set() on a Map.");
}
