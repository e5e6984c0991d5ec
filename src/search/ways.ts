/** The ways in which each failure has been reached: by which action, and whether time passed before it. */

import { VARIANTS } from "./tuning.ts";

export type KnownWays = ReadonlyMap<string, readonly number[]>;

export function wayOf(action: number, passesTime: boolean): number {
  return 2 * action + Number(passesTime);
}

/** Returns whether the way is new and there was room for it. Lists are replaced and never changed, as copies share them. */
export function addWay(ways: Map<string, readonly number[]>, key: string, way: number): boolean {
  const known = ways.get(key) ?? [];
  let alike = 0;
  for (const other of known) {
    if (other === way) return false;
    if (other % 2 === way % 2) alike++;
  }
  if (alike < VARIANTS.maxCandidates) ways.set(key, [...known, way]);
  return alike < VARIANTS.maxCandidates;
}
