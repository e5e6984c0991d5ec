/** Room in the regions that grow. The memory is made larger only when one of them needs it. */

import { MAX_PAGES } from "../layout";
import { growMemory, passLimit } from "./host";

const GROWTH_PAGES = 256;

/** Makes sure that the memory reaches this far. */
export function reachTo(end: i32): void {
  const missing = (end >> 16) + 1 - memory.size();
  if (missing > 0) growMemory(min(missing + GROWTH_PAGES, MAX_PAGES - memory.size()));
}

/** Where the bytes go that do not fit in the first part of a region. `top` is the end of what it holds. */
export function placeInAnnex(top: i32, bytes: i32, annex: i32, annexEnd: i32, limit: i32): i32 {
  const start = max(top, annex);
  if (bytes > annexEnd - start) passLimit(limit);
  reachTo(start + bytes);
  return start;
}
