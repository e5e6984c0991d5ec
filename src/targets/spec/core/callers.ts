/**
 * Picks a caller from a role that depends on the state. An index would name another address as soon as the shrinker
 * drops the step that added an earlier one. So each address gets a score from the word, and the highest wins.
 */

import { type Site, SpecError } from "./errors.ts";
import { MISSING_WORD, NOTHING } from "./pools.ts";

const ADDRESS = /^0x[0-9a-fA-F]{40}$/;
const MAX_REMEMBERED = 4096;
const hashes = new Map<unknown, number>();

export function pickCaller(pool: readonly unknown[], word: bigint, site: Site): unknown {
  if (word === MISSING_WORD) return NOTHING;
  const salt = Math.imul(Number(word & 0xffffffffn), 0x9e3779b1);
  let picked: unknown = NOTHING;
  let best = -1;
  for (let index = 0; index < pool.length; index++) {
    const member = pool[index];
    let score = Math.imul(hashOfCaller(member, site) ^ salt, 0x85ebca6b);
    score = Math.imul(score ^ (score >>> 15), 0xc2b2ae35) >>> 1;
    if (score > best) [picked, best] = [member, score];
  }
  return picked;
}

/** The least word that picks a member. One comes up in about as many tries as the pool has members. */
export function wordOfCaller(pool: readonly unknown[], caller: unknown, site: Site): bigint | undefined {
  if (!pool.includes(caller)) return undefined;
  for (let word = 0n; word < 100 * pool.length; word++) if (pickCaller(pool, word, site) === caller) return word;
  return undefined;
}

/** Throws for what is no address. */
export function hashOfCaller(caller: unknown, site: Site): number {
  let hash = hashes.get(caller);
  if (hash !== undefined) return hash;
  if (typeof caller !== "string" || !ADDRESS.test(caller)) {
    throw new SpecError("A caller must be an address: an actor, or a contract's .address.", site);
  }
  hash = 0;
  for (const digit of Buffer.from(caller.slice(2), "hex")) hash = Math.imul(hash ^ digit, 0x01000193) ^ (hash >>> 13);
  if (hashes.size === MAX_REMEMBERED) hashes.clear();
  hashes.set(caller, hash);
  return hash;
}
