/** Feedback for a search. A feature is a number below 2^24, and its range, `feature >>> 22`, is its kind. */

import type { Heap } from "./heap.ts";
import type { Kernel } from "./kernel-instance.ts";
import * as layout from "./layout.ts";
import { COMPARISON_COUNT, FRESH_COUNT, SEEN, SEEN_PAGE_BITS, SEEN_PAGES } from "./layout.ts";

export class Coverage {
  /** Features first seen since `clear`: the first `count` entries. */
  readonly fresh: Uint32Array;
  /**
   * Entries of 18 numbers: a site, a kind (0 a branch, 1 `a == b`, 2 `a < b`, 3 signed `a < b`), then a and b.
   * A site is `base + 2 * pc + outcome`. A branch has no operands. At most 8,192 entries.
   * A frame that runs out of gas leaves none.
   */
  readonly comparisons: Uint32Array;
  readonly #heap: Heap;
  readonly #kernel: Kernel;

  constructor(heap: Heap, kernel: Kernel) {
    this.#heap = heap;
    this.#kernel = kernel;
    const { buffer } = heap.memory;
    this.fresh = new Uint32Array(buffer, layout.FRESH, layout.FRESH_LIMIT);
    this.comparisons = new Uint32Array(
      buffer,
      layout.COMPARISONS,
      (layout.COMPARISON_LIMIT * layout.COMPARISON_BYTES) / 4,
    );
  }

  /**
   * An edge of kind 0 (in a transaction that succeeded) or 1 (that did not) is
   * `(kind << 22) + base(code) + 2 * pc + (taken ? 1 : 0)`, for the JUMPI at pc. Kind 2 is a new kind of write.
   * Immutables, constructor arguments and metadata do not change the base.
   */
  base(code: Uint8Array): number {
    const template = this.#kernel.findTemplate(this.#heap.stage(code), code.length, false);
    return this.#heap.int(template + layout.TEMPLATE_EDGE_BASE);
  }

  /** Gives a contract its own base although another has the same instructions. Call it before that code is deployed. */
  separate(code: Uint8Array): void {
    this.#kernel.separateTemplate(this.#heap.stage(code), code.length);
  }

  get count(): number {
    return this.#heap.int(FRESH_COUNT);
  }

  get comparisonCount(): number {
    return this.#heap.int(COMPARISON_COUNT);
  }

  get isComparisonLogFull(): boolean {
    return this.comparisonCount === layout.COMPARISON_LIMIT;
  }

  /** Empties `fresh` and the comparison log. They grow over several transactions until then. */
  clear(): void {
    this.#heap.setInt(FRESH_COUNT, 0);
    this.#heap.setInt(COMPARISON_COUNT, 0);
  }

  /** Reports a feature of kind 3, for callers with feedback of their own. */
  add(feature: number): void {
    this.#kernel.addFeature(feature & (4 * layout.FEATURE_RANGE - 1));
  }

  #mark(features: ArrayLike<number>, seen: number): void {
    const { bytes } = this.#heap;
    for (let index = 0; index < features.length; index++) {
      const feature = features[index] & 0xffffff;
      bytes[SEEN + feature] = seen;
      bytes[SEEN_PAGES + (feature >> SEEN_PAGE_BITS)] = 1;
    }
  }

  learn(features: ArrayLike<number>): void {
    this.#mark(features, 1);
  }

  forget(features: ArrayLike<number>): void {
    this.#mark(features, 0);
    // A remembered static call would not report its edges again. It has no features of the other kinds.
    for (let index = 0; index < features.length; index++) {
      if (features[index] < layout.FEATURE_RANGE) this.#heap.setInt(layout.VIEWS_ARE_DUE, 1);
    }
  }

  forgetAll(): void {
    const { bytes, words } = this.#heap;
    for (let page = 0; page < (4 * layout.FEATURE_RANGE) >> SEEN_PAGE_BITS; page++) {
      if (bytes[SEEN_PAGES + page] === 0) continue;
      // V8 fills shared memory one element at a time, so wider elements are faster.
      words.fill(0, (SEEN + (page << SEEN_PAGE_BITS)) >> 2, (SEEN + ((page + 1) << SEEN_PAGE_BITS)) >> 2);
      bytes[SEEN_PAGES + page] = 0;
    }
    this.#heap.setInt(layout.VIEWS_ARE_DUE, 1);
  }
}
