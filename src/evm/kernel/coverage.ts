/** Features seen for the first time. */

import {
  FEATURE_RANGE,
  FRESH,
  FRESH_COUNT,
  FRESH_LIMIT,
  OPEN_VIEWS,
  QUIET,
  SEEN,
  SEEN_PAGE_BITS,
  SEEN_PAGES,
} from "../layout";
import { hasOption } from "./cells";
import { gasLeft } from "./gas";

export function addFeature(feature: i32): void {
  const count = load<i32>(FRESH_COUNT);
  if (load<u8>(SEEN + feature) !== 0 || count === FRESH_LIMIT) return;
  store<u8>(SEEN + feature, 1);
  store<u8>(SEEN_PAGES + (feature >> SEEN_PAGE_BITS), 1);
  store<i32>(FRESH + 4 * count, feature);
  store<i32>(FRESH_COUNT, count + 1);
}

export function coverEdge(edge: i32, gas: i64): void {
  // A remembered answer would hide the edge from a later call that is not quiet.
  if (hasOption(QUIET)) store<i32>(OPEN_VIEWS, 0);
  else if (gasLeft(gas) >= 0) addFeature(edge);
}

/** Moves the edges from `first` on to the range for failed transactions, where they do not hide a later success. */
export function demoteEdges(first: i32): void {
  const count = load<i32>(FRESH_COUNT);
  store<i32>(FRESH_COUNT, min(first, count));
  for (let index = first; index < count; index++) {
    const feature = load<i32>(FRESH + 4 * index);
    store<u8>(SEEN + feature, 0);
    addFeature(feature < FEATURE_RANGE ? feature + FEATURE_RANGE : feature);
  }
}
