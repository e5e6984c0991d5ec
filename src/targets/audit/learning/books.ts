/** Finds the stored amounts whose sum follows what a contract holds, from the calls of its tests. */

import type { VariableChange } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import type { Books } from "../system.ts";

/** What one call did to one contract. */
export interface Posting {
  contract: string;
  key: string;
  /** The change in all of its assets together. */
  held: bigint;
  /** The change in the supply of its own shares, if their price can move. */
  issued?: bigint;
  /** By field, as in `pools.balance`, over all keys. */
  fields: Map<string, bigint>;
}

/** A test's first NFT has the id 1, and so the stored id seems to count it. */
const ID_FIELD = /(^|[._])ids?$|[a-z](Id|ID)s?$/;
const MAX_CANDIDATES = 14;
const MAX_FIELDS = 3;
/** The books have to explain this share of the functions that move assets, and at least two. */
const MIN_EXPLAINED = 0.7;

export function fieldChanges(changes: readonly VariableChange[], contract: Address): Map<string, bigint> {
  const fields = new Map<string, bigint>();
  for (const { address, variable, path, before, after } of changes) {
    if (address !== contract || variable === undefined || typeof before !== "bigint" || typeof after !== "bigint")
      continue;
    if (path.some(({ kind }) => kind === "length")) continue;
    const field = [variable, ...path.flatMap((step) => (step.kind === "field" ? step.name : []))].join(".");
    fields.set(field, (fields.get(field) ?? 0n) + after - before);
  }
  return fields;
}

export function booked(fields: ReadonlyMap<string, bigint>, books: readonly string[]): bigint {
  return books.reduce((sum, field) => sum + (fields.get(field) ?? 0n), 0n);
}

function subsetsOf(fields: readonly string[], size: number): string[][] {
  if (size === 0) return [[]];
  return fields.flatMap((field, index) => subsetsOf(fields.slice(index + 1), size - 1).map((rest) => [field, ...rest]));
}

export function findBooks(postings: readonly Posting[]): Books[] {
  return [...new Set(postings.map(({ contract }) => contract))].flatMap((contract) => {
    const own = postings.filter((posting) => posting.contract === contract);
    const moving = new Set(own.flatMap(({ key, held }) => (held === 0n ? [] : key)));
    // Shares follow the assets only for as long as the tests leave their price at one.
    const countsShares = (field: string): boolean =>
      own.every(({ fields, issued }) => (fields.get(field) ?? 0n) === issued);
    const candidates = [...new Set(own.flatMap(({ held, fields }) => (held === 0n ? [] : [...fields.keys()])))].filter(
      (field) => !countsShares(field) && !ID_FIELD.test(field),
    );
    let best: { fields: string[]; score: number } | undefined;
    for (let size = 1; size <= MAX_FIELDS; size++) {
      for (const fields of subsetsOf(candidates.slice(0, MAX_CANDIDATES), size)) {
        const broken = new Set(own.flatMap((one) => (booked(one.fields, fields) === one.held ? [] : one.key)));
        const explained = [...moving].filter((key) => !broken.has(key)).length;
        const score = explained - broken.size;
        if (explained >= Math.max(2, MIN_EXPLAINED * moving.size) && score > (best?.score ?? 0))
          best = { fields, score };
      }
    }
    return best ? [{ contract, fields: best.fields }] : [];
  });
}
