/**
 * A model's changes since set-up as bytes: the edits to what existed then, which goes by its number, and the contents
 * of what is new, with shared references and cycles intact. The format is JSON, as `v8.serialize` does not give the
 * same bytes for the same values.
 */

import { type Container, type ContainerKind, contentsOf, emptyContainer, kindOf, setContents } from "./containers.ts";
import { Linked } from "./model-link.ts";
import { ABSENT, type Edit } from "./model-proxies.ts";

/** Booleans and null stand for themselves. All else is text whose first letter tells the type. */
type Atom = string | boolean | null;
type Saved = [edits: [container: number, key: Atom, value: Atom][], created: [ContainerKind, Atom[]][]];

const decoder = new TextDecoder();

export function encodeModel(journal: readonly Edit[], sharedIds: ReadonlyMap<object, number>): Uint8Array {
  const queue: Container[] = [];
  const numbers = new Map<object, number>();
  const encode = (value: unknown): Atom => {
    if (value === null || typeof value === "boolean") return value;
    if (typeof value === "string") return `s${value}`;
    if (typeof value === "bigint") return `b${value}`;
    if (typeof value === "number") return Object.is(value, -0) ? "n-0" : `n${value}`;
    if (value === undefined) return "u";
    if (value === ABSENT) return "a";
    if (sharedIds.has(value)) return `i${sharedIds.get(value)}`;
    if (!numbers.has(value)) numbers.set(value, queue.push(value as Container) - 1);
    return `r${numbers.get(value)}`;
  };
  const edits = withoutOverwritten(journal.filter(({ container }) => sharedIds.has(container)));
  const saved: Saved = [
    edits.map(({ container, key, value }) => [sharedIds.get(container) as number, encode(key), encode(value)]),
    [],
  ];
  for (const container of queue) {
    Linked.linkOf(container)?.settle?.();
    saved[1].push([kindOf(container) as ContainerKind, contentsOf(container).map(encode)]);
  }
  return Buffer.from(JSON.stringify(saved));
}

/** A key keeps the place of its first edit and the value of its last, unless it was removed in between. */
function withoutOverwritten(edits: readonly Edit[]): Edit[] {
  const kept: Edit[] = [];
  const places = new Map<Container, Map<unknown, number>>();
  for (const edit of edits) {
    const own = places.get(edit.container) ?? new Map<unknown, number>();
    places.set(edit.container, own);
    if (edit.value === ABSENT || (edit.key === "length" && Array.isArray(edit.container))) {
      own.delete(edit.key);
      kept.push(edit);
    } else {
      const place = own.get(edit.key) ?? kept.length;
      own.set(edit.key, place);
      kept[place] = edit;
    }
  }
  return kept;
}

export function decodeModel(bytes: Uint8Array, shared: readonly object[]): { edits: Edit[]; created: Container[] } {
  const [edits, rows]: Saved = JSON.parse(decoder.decode(bytes));
  const created = rows.map(([kind]) => emptyContainer(kind));
  const decode = (atom: Atom): unknown => {
    if (typeof atom !== "string") return atom;
    const text = atom.slice(1);
    switch (atom[0]) {
      case "s":
        return text;
      case "b":
        return BigInt(text);
      case "n":
        return Number(text);
      case "i":
        return shared[Number(text)];
      case "r":
        return created[Number(text)];
      case "a":
        return ABSENT;
      default:
        return undefined;
    }
  };
  for (const [index, [, atoms]] of rows.entries()) setContents(created[index], atoms.map(decode));
  return {
    created,
    edits: edits.map(([id, key, value]) => ({
      container: shared[id] as Container,
      key: decode(key),
      value: decode(value),
    })),
  };
}
