import type { Runtime } from "./runtime.ts";
import type { StateWatch } from "./state.ts";
import type { Property } from "./stats.ts";

const NO_KEYS: readonly string[] = [];

/**
 * A check that does not run again while nothing that it read has changed. Whether it runs depends on the worker's past,
 * which must not show: so a skipped run is counted, charged and failed exactly as the last real one was.
 */
export class CachedCheck {
  readonly #runtime: Runtime;
  readonly #property: Property | undefined;
  readonly #evaluate: () => boolean;
  #watch: StateWatch | undefined;
  #epoch = -1;
  #answered = false;
  #cost = 0;
  #failedKeys = NO_KEYS;

  /**
   * `evaluate` reports what fails and adds to the cost, as any hook of an oracle does. It returns false if it gave no
   * answer, as when it rejects the state, and then the property is not counted.
   */
  constructor(runtime: Runtime, property: Property | undefined, evaluate: () => boolean) {
    this.#runtime = runtime;
    this.#property = property;
    this.#evaluate = evaluate;
  }

  /** Pass `force` while comparisons are logged, since a skipped run logs none. */
  check(force: boolean): void {
    const runtime = this.#runtime;
    const logs = force && !runtime.evm.coverage.isComparisonLogFull;
    if (logs || runtime.explaining || !this.#isFresh()) this.#run();
    else {
      runtime.cost += this.#cost;
      if (this.#failedKeys !== NO_KEYS) runtime.failures.keys.push(...this.#failedKeys);
    }
    if (this.#answered && this.#property) runtime.count(this.#property);
  }

  /** Says, during `evaluate` or after it, that the answer depends on something that no watch sees. */
  expire(): void {
    this.#epoch = -1;
  }

  /** Call it after running code that may have used cheatcodes. Unknown ones are counted, so none may be skipped. */
  noteCheatcodes(): void {
    if (this.#runtime.collectUnknownCheatcodes()) this.expire();
  }

  #isFresh(): boolean {
    return this.#epoch === this.#runtime.epoch && !(this.#watch as StateWatch).stale;
  }

  #run(): void {
    const runtime = this.#runtime;
    const { failures, cost } = runtime;
    const earlier = failures.keys.length;
    // The watch is made after set-up, so that it covers every part of the state.
    this.#watch ??= runtime.state.watch();
    this.#epoch = runtime.epoch;
    this.#watch.begin();
    try {
      this.#answered = this.#evaluate();
    } finally {
      this.#watch.end();
    }
    this.#cost = runtime.cost - cost;
    this.#failedKeys = failures.keys.length > earlier ? failures.keys.slice(earlier) : NO_KEYS;
    // A failure that is news has to be worded each time.
    if (this.#failedKeys !== NO_KEYS && this.#failedKeys.some((key) => !failures.muted.has(key))) this.expire();
  }
}
