/** Derives wrong claims from a valid one. Each keeps the types of the original, so that it reaches the verifier. */

import { fromHex, toHex } from "../../../chain/bytes.ts";
import type { Random } from "../../../search/random.ts";
import type { MutationKind, ValidClaim } from "./api.ts";

export type ProofStatement = Record<string, unknown>;
export type Valid = ValidClaim<unknown, ProofStatement>;

export interface Mutation {
  /** Reads after "with", as in `to and from swapped`. It holds no value, since one may be secret. */
  name: string;
  proof?: unknown;
  statement?: ProofStatement;
}

export interface MutationContext {
  random: Random;
  actors: readonly string[];
}

const HEX = /^0x([0-9a-f]{2})*$/i;
const WORD = 32;
const APPENDED = "appended";

export const MUTATIONS: Record<MutationKind, (valid: Valid, mutating: MutationContext) => Mutation[]> = {
  proof: ({ proof, foreign = [] }, { random }) => [
    ...damaged(proof, "the proof", random).map(([name, proof]) => ({ name, proof })),
    ...foreign.map((proof, index) => ({ name: `foreign proof ${index + 1}`, proof })),
  ],

  values: ({ statement, others = {} }, mutating) => {
    const entries = Object.entries(statement);
    const changes = entries.flatMap(([key, value]) =>
      (others[key] ?? changed(value, mutating)).map((other) => ({
        name: `${key} changed`,
        statement: { ...statement, [key]: other },
      })),
    );
    const swaps = entries.flatMap(([key, value], index) =>
      entries
        .slice(index + 1)
        .filter(([, other]) => shapeOf(other) === shapeOf(value))
        .map(([otherKey, other]) => ({
          name: `${key} and ${otherKey} swapped`,
          statement: { ...statement, [key]: other, [otherKey]: value },
        })),
    );
    return [...changes, ...swaps];
  },

  empties: ({ statement }) =>
    Object.entries(statement).map(([key, value]) => ({
      name: `${key} emptied`,
      statement: { ...statement, [key]: emptied(value) },
    })),

  list: ({ statement }) => {
    const entries = Object.entries(statement);
    return [
      { name: "a public input appended", statement: { ...statement, [APPENDED]: entries.at(-1)?.[1] ?? 1n } },
      ...entries.map(([key], index) => ({
        name: `${key} dropped`,
        statement: Object.fromEntries(entries.toSpliced(index, 1)),
      })),
      { name: "no public inputs", statement: {} },
    ];
  },

  // The step sends the original first.
  replay: () => [{ name: "a replay" }],
};

export function permutations({ statement }: Valid, { random }: MutationContext): Mutation[] {
  const entries = Object.entries(statement);
  return [
    { name: "the public inputs reversed", statement: Object.fromEntries(entries.toReversed()) },
    { name: "the public inputs shuffled", statement: Object.fromEntries(random.shuffle(entries)) },
  ];
}

/** Bytes, hex and other text are damaged as bytes. A structure is damaged one part at a time. */
function damaged(proof: unknown, what: string, random: Random): [name: string, proof: unknown][] {
  if (proof instanceof Uint8Array) return damagedBytes(proof, what, random);
  if (typeof proof === "string") {
    const isHex = HEX.test(proof);
    return damagedBytes(isHex ? fromHex(proof) : Buffer.from(proof), what, random).map(([name, bytes]) => [
      name,
      isHex ? toHex(bytes) : Buffer.from(bytes).toString(),
    ]);
  }
  return changedParts(proof, what, random);
}

function damagedBytes(bytes: Uint8Array, what: string, random: Random): [string, Uint8Array][] {
  const { length } = bytes;
  const copy = (size: number): Uint8Array => Uint8Array.from({ length: size }, (_, index) => bytes[index] ?? 0);
  const flip = (at: number): [string, Uint8Array] => {
    const flipped = copy(length);
    flipped[at] ^= 1 << random.index(8);
    return [`a bit flipped in byte ${at} of ${what}`, flipped];
  };
  const extended: [string, Uint8Array][] = [
    [`a byte added to ${what}`, copy(length + 1)],
    [`a word added to ${what}`, copy(length + WORD)],
  ];
  if (length === 0) return extended;
  return [
    ...[0, random.index(length), random.index(length), length - 1].map(flip),
    [`the last byte of ${what} cut`, copy(length - 1)],
    [`the last word of ${what} cut`, copy(Math.max(0, length - WORD))],
    ...extended,
    [`${what} emptied`, new Uint8Array()],
    [`${what} zeroed`, new Uint8Array(length)],
    [`random bytes as ${what}`, bytes.map(() => random.index(256))],
  ];
}

/** One copy for each number, text or bytes in the value, with a bit of that part flipped. Lengths stay. */
function changedParts(value: unknown, what: string, random: Random): [string, unknown][] {
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) {
    return [[`${what} changed`, flipped(value, random)]];
  }
  return Object.entries(value).flatMap(([key, member]) =>
    changedParts(member, `${key} of ${what}`, random).map(([name, other]): [string, unknown] => [
      name,
      Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [key]: other }),
    ]),
  );
}

function changed(value: unknown, { random, actors }: MutationContext): unknown[] {
  const others = actors.includes(value as string) ? actors.filter((actor) => actor !== value) : [];
  if (others.length > 0) return [random.pick(others)];
  return changedParts(value, "", random).map(([, other]) => other);
}

/** Only the lowest bit of a number, so that it stays within its type. */
function flipped(value: unknown, random: Random): unknown {
  if (typeof value === "bigint") return value ^ 1n;
  if (typeof value === "number") return value + (value % 2 === 0 ? 1 : -1);
  if (typeof value === "boolean") return !value;
  if (typeof value === "string")
    return HEX.test(value) ? toHex(flipped(fromHex(value), random) as Uint8Array) : `${value}x`;
  if (!(value instanceof Uint8Array)) return value;
  if (value.length === 0) return Uint8Array.of(1);
  const at = random.index(value.length);
  return value.map((byte, index) => (index === at ? byte ^ 1 : byte));
}

function emptied(value: unknown): unknown {
  if (typeof value === "bigint") return 0n;
  if (typeof value === "number") return 0;
  if (typeof value === "boolean") return false;
  if (typeof value === "string") return HEX.test(value) ? "0x".padEnd(value.length, "0") : "";
  if (value instanceof Uint8Array) return new Uint8Array(value.length);
  if (Array.isArray(value)) return value.map(emptied);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, emptied(member)]));
}

/** Values of one shape can stand in for each other. */
function shapeOf(value: unknown): string {
  if (typeof value === "string") return HEX.test(value) ? `hex${value.length}` : "text";
  if (value instanceof Uint8Array) return `bytes${value.length}`;
  if (typeof value !== "object" || value === null) return typeof value;
  return `{${Object.entries(value).map(([key, member]) => `${key}:${shapeOf(member)}`)}}`;
}
