/**
 * A model's changes since set-up as bytes: the edits to what existed then, which goes by its number, and the contents
 * of what is new, with shared references and cycles intact. The format is JSON, as `v8.serialize` does not give the
 * same bytes for the same values.
 */

import {
  type Container,
  type ContainerKind,
  contentsOf,
  emptyContainer,
  isContainer,
  kindOf,
  setContents,
} from "./containers.ts";
import { Linked } from "./model-link.ts";
import { ABSENT, type Edit } from "./model-proxies.ts";

/** Booleans and null stand for themselves. All else is text whose first letter tells the type. */
type Atom = string | boolean | null;
/** Each value is written once. The numbers after that are places among the values; an edit takes three. */
type Saved = [values: Atom[], edits: number[], contents: [container: number, ...members: number[]][]];

/** A `Map` takes it for 0. */
const NEGATIVE_ZERO = Symbol("-0");
const decoder = new TextDecoder();

export function encodeModel(journal: readonly Edit[], sharedIds: ReadonlyMap<object, number>): Uint8Array {
  const atoms: Atom[] = [];
  const places = new Map<unknown, number>();
  const created: Container[] = [];
  const placeOf = (value: unknown): number => {
    const key = Object.is(value, -0) ? NEGATIVE_ZERO : value;
    if (!places.has(key)) {
      places.set(key, atoms.push(atomOf(value, sharedIds)) - 1);
      if (isContainer(value) && !sharedIds.has(value)) created.push(value);
    }
    return places.get(key) as number;
  };
  const edits = withoutOverwritten(journal.filter(({ container }) => sharedIds.has(container)));
  const saved: Saved = [atoms, edits.flatMap(({ container, key, value }) => [container, key, value].map(placeOf)), []];
  for (const container of created) {
    Linked.linkOf(container)?.settle?.();
    saved[2].push([placeOf(container), ...contentsOf(container).map(placeOf)]);
  }
  return Buffer.from(JSON.stringify(saved));
}

function atomOf(value: unknown, sharedIds: ReadonlyMap<object, number>): Atom {
  if (value === null || typeof value === "boolean") return value;
  if (typeof value === "string") return `s${value}`;
  if (typeof value === "bigint") return `b${value}`;
  if (typeof value === "number") return Object.is(value, -0) ? "n-0" : `n${value}`;
  if (value === undefined) return "u";
  if (value === ABSENT) return "a";
  return sharedIds.has(value) ? `i${sharedIds.get(value)}` : `c${kindOf(value)}`;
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
  const [atoms, triples, contents]: Saved = JSON.parse(decoder.decode(bytes));
  const values = atoms.map((atom) => fromAtom(atom, shared));
  const created = contents.map((row) => {
    const members: unknown[] = [];
    for (let at = 1; at < row.length; at++) members.push(values[row[at]]);
    setContents(values[row[0]] as Container, members);
    return values[row[0]] as Container;
  });
  const edits: Edit[] = [];
  for (let at = 0; at < triples.length; at += 3) {
    edits.push({
      container: values[triples[at]] as Container,
      key: values[triples[at + 1]],
      value: values[triples[at + 2]],
    });
  }
  return { created, edits };
}

function fromAtom(atom: Atom, shared: readonly object[]): unknown {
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
    case "c":
      return emptyContainer(text as ContainerKind);
    default:
      return atom === "a" ? ABSENT : undefined;
  }
}
