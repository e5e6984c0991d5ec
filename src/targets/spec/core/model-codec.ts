/**
 * A model's changes since set-up as bytes, with shared references and cycles intact. What existed at set-up goes by its
 * number. The format is JSON, as `v8.serialize` does not give the same bytes for the same values.
 */

import { type Container, type ContainerKind, contentsOf, emptyContainer, kindOf, setContents } from "./containers.ts";

/** Booleans and null stand for themselves. All else is text whose first letter tells the type. */
type Atom = string | boolean | null;
/** A container of set-up by its number or a new one by its kind, then its contents. */
type Row = [number | ContainerKind, Atom[]];

export function encodeModel(written: ReadonlySet<Container>, sharedIds: ReadonlyMap<object, number>): Uint8Array {
  const queue = [...written].filter((container) => sharedIds.has(container));
  const rowOf = new Map<object, number>();
  const encode = (value: unknown): Atom => {
    if (value === null || typeof value === "boolean") return value;
    if (typeof value === "string") return `s${value}`;
    if (typeof value === "bigint") return `b${value}`;
    if (typeof value === "number") return Object.is(value, -0) ? "n-0" : `n${value}`;
    if (value === undefined) return "u";
    if (sharedIds.has(value)) return `i${sharedIds.get(value)}`;
    if (!rowOf.has(value)) rowOf.set(value, queue.push(value as Container) - 1);
    return `r${rowOf.get(value)}`;
  };
  const rows: Row[] = [];
  for (const container of queue) {
    rows.push([sharedIds.get(container) ?? (kindOf(container) as ContainerKind), contentsOf(container).map(encode)]);
  }
  return Buffer.from(JSON.stringify(rows));
}

export interface DecodedModel {
  /** Containers of set-up, with the contents that they are to have. */
  rewritten: [Container, unknown[]][];
  created: Container[];
}

export function decodeModel(bytes: Uint8Array, shared: readonly object[]): DecodedModel {
  const rows: Row[] = JSON.parse(new TextDecoder().decode(bytes));
  const containers = rows.map(([id]) => (typeof id === "number" ? (shared[id] as Container) : emptyContainer(id)));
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
        return containers[Number(text)];
      default:
        return undefined;
    }
  };
  const decoded: DecodedModel = { rewritten: [], created: [] };
  rows.forEach(([id, atoms], row) => {
    if (typeof id === "number") {
      decoded.rewritten.push([containers[row], atoms.map(decode)]);
    } else {
      setContents(containers[row], atoms.map(decode));
      decoded.created.push(containers[row]);
    }
  });
  return decoded;
}
