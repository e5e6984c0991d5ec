/** Holds what a call really changed against the locations that it may change. */

import type { Chain, PathStep, VariableChange } from "../../../chain/index.ts";
import type { Address, Snapshot } from "../../../evm/index.ts";
import { matches } from "../core/compare.ts";
import { type Site, SpecError } from "../core/errors.ts";
import type { Observation } from "../core/system.ts";
import { type Place, placeOf } from "./locations.ts";

export interface StrayChange extends Observation {
  address: Address;
  /** Absent for ether. */
  slot?: bigint;
  /** The bits of the slot that were not allowed to change. */
  mask: bigint;
}

type Span = NonNullable<Place["span"]>;

const WHOLE_WORD = (1n << 256n) - 1n;

/** Net changes count, so a lock that is set and cleared is none. A contract that the call made may hold anything. */
export function findStrayChange(
  chain: Chain,
  before: Snapshot,
  locations: readonly unknown[],
  site: Site,
): StrayChange | undefined {
  const allowed = toPlaces(locations, site);
  const changes = chain.evm.state.changes(before);
  const isNew = (address: Address): boolean =>
    changes.some((other) => other.kind === "code" && other.address === address && other.before.length === 0);
  let named: VariableChange[] | undefined;
  for (const change of changes) {
    if (change.kind !== "storage" && change.kind !== "balance") continue;
    const { address } = change;
    const own = allowed.filter((place) => place.address === address);
    if (change.kind !== "storage") {
      if (own.some((place) => !place.path) || isNew(address)) continue;
      return {
        address,
        mask: WHOLE_WORD,
        text: `the ether of ${chain.nameOf(address)}: ${change.before} → ${change.after}`,
      };
    }
    if (((change.before ^ change.after) & ~allowedBits(chain, change.slot, own)) === 0n || isNew(address)) continue;
    // What lies behind a hash, such as an unlisted key of an allowed mapping, is known by name alone. The compiler
    // hashes constant keys itself, so the listed ones are made known first.
    if (!named) for (const place of allowed) if (place.path?.length) spanOf(chain, place);
    named ??= chain.storage.changes(before);
    const stray = named.find(
      (value) =>
        value.address === address &&
        !own.some((place) => covers(place, value)) &&
        (bitsOf(value) & ~allowedBits(chain, value.slot, own)) !== 0n,
    );
    if (!stray) continue;
    const { contract, variable, before: from, after: to } = chain.storage.describe(stray);
    return { address, slot: stray.slot, mask: bitsOf(stray), text: `${contract}.${variable}: ${from} → ${to}` };
  }
  return undefined;
}

function toPlaces(locations: readonly unknown[], site: Site): Place[] {
  const places = Array.isArray(locations) ? locations.map(placeOf) : [undefined];
  if (places.every((place) => place !== undefined)) return places;
  throw new SpecError(
    "changes() needs an array of locations, as in [token.storage.balanceOf(to), s.etherOf(to)].",
    site,
  );
}

function allowedBits(chain: Chain, slot: bigint, places: readonly Place[]): bigint {
  let bits = 0n;
  for (const place of places) {
    if (!place.path) continue;
    if (place.path.length === 0) return WHOLE_WORD;
    place.span ??= spanOf(chain, place);
    const { span } = place;
    if (span.size >= 32 && slot >= span.slot && slot - span.slot < span.size / 32) return WHOLE_WORD;
    if (slot === span.slot) bits |= bitsOf(span);
  }
  return bits;
}

function spanOf(chain: Chain, { address, path = [] }: Place): Span {
  return chain.storage.place(address, path[0] as string, ...path.slice(1));
}

function bitsOf({ offset, size }: Span): bigint {
  return ((1n << BigInt(8 * Math.min(size, 32))) - 1n) << BigInt(8 * offset);
}

export function covers({ path }: Place, change: VariableChange): boolean {
  if (!path || path[0] !== change.variable || path.length - 1 > change.path.length) return false;
  return path.slice(1).every((step, index) => matches(stepValue(change.path[index]), step));
}

export function stepValue(step: PathStep): unknown {
  if (step.kind === "key") return step.value;
  if (step.kind === "index") return step.index;
  return step.kind === "field" ? step.name : "length";
}
