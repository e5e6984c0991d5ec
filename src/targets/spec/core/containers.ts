/** Plain objects, arrays, maps and sets, seen alike as flat lists of their contents. */

export type Container = Record<string, unknown> | unknown[] | Map<unknown, unknown> | Set<unknown>;
export type ContainerKind = "object" | "array" | "map" | "set";

const KINDS = new Map<unknown, ContainerKind>([
  [Object.prototype, "object"],
  [null, "object"],
  [Array.prototype, "array"],
  [Map.prototype, "map"],
  [Set.prototype, "set"],
]);

export function kindOf(value: unknown): ContainerKind | undefined {
  return typeof value === "object" && value !== null ? KINDS.get(Object.getPrototypeOf(value)) : undefined;
}

export function isContainer(value: unknown): value is Container {
  return kindOf(value) !== undefined;
}

export function emptyContainer(kind: ContainerKind): Container {
  if (kind === "map") return new Map();
  if (kind === "set") return new Set();
  return kind === "array" ? [] : {};
}

/** Members in order; for objects and maps, each key followed by its value. */
export function contentsOf(container: Container): unknown[] {
  if (Array.isArray(container) || container instanceof Set) return [...container];
  const contents: unknown[] = [];
  if (container instanceof Map) for (const [key, value] of container) contents.push(key, value);
  else for (const key of Object.keys(container)) contents.push(key, container[key]);
  return contents;
}

export function setContents(container: Container, contents: readonly unknown[]): void {
  if (Array.isArray(container)) {
    container.length = 0;
    for (const member of contents) container.push(member);
  } else if (container instanceof Set) {
    container.clear();
    for (const member of contents) container.add(member);
  } else if (container instanceof Map) {
    container.clear();
    for (let at = 0; at < contents.length; at += 2) container.set(contents[at], contents[at + 1]);
  } else {
    // Deleting makes an object slow for good, so it is only done when the keys differ.
    const keys = Object.keys(container);
    if (keys.some((key, index) => key !== contents[2 * index])) for (const key of keys) delete container[key];
    for (let at = 0; at < contents.length; at += 2) container[contents[at] as string] = contents[at + 1];
  }
}
