/** What a target counts. Each batch hands its counts over as one typed table, and the campaign adds the tables up. */

import { Verdict } from "../../search/target.ts";
import type { Outcomes } from "../results.ts";
import type { WarningCode } from "./warnings.ts";

/** Counts by a name that users chose, which may be `__proto__`. Make one with `byName`. */
export type ByName<Count = number> = { [name: string]: Count };

export function byName<Count = number>(): ByName<Count> {
  return Object.create(null);
}

export type HandlerCounts = {
  /** By the caller's name, which is empty where none was drawn. */
  callers: ByName<Outcomes>;
  /** By error, without the values of any one revert. */
  reverts: ByName;
  /** How often each guard, by its index, was the first to fail. */
  guards: ByName;
  /** Steps in which something failed, muted or not. */
  failed: number;
  /** Steps in which an assertion failed and was caught. */
  caught: number;
  /** It is above 0 once a success has changed the state. */
  changed: number;
};

/** Zeros are left out. */
export type Counts = {
  /** By the index of the action. */
  handlers?: ByName<HandlerCounts>;
  /** By the index of the property. */
  checks?: ByName;
  /** Calls of cheatcodes that are not available. */
  cheatcodes?: ByName;
  /** By message. */
  warnings?: { [Code in WarningCode]?: ByName };
};

export interface Property {
  readonly name: string;
  description?: string;
  /**
   * It has been checked only if one of these has succeeded: a check that no call ever got to proves nothing. An empty
   * list asks for nothing. Default: any handler that is meant to change the system.
   */
  needs?: readonly HandlerStats[];
  /** Since the counts were last handed over. Use `Runtime.count`. */
  checks: number;
  lastStep: number;
}

export function newProperty(name: string, description?: string, needs?: Property["needs"]): Property {
  return { name, description, needs, checks: 0, lastStep: -1 };
}

export interface HandlerTraits {
  name: string;
  /** The errors that it predicts, in order. */
  guards?: readonly string[];
  /** It tests a refusal, so never succeeding is right. */
  mustRevert?: boolean;
  /** Its success shows nothing about the system: it only reads, waits or bundles other calls. */
  idle?: boolean;
  /** It is there to change the state, so successes that never do are worth a warning. */
  shouldChange?: boolean;
  /** Nobody expects it to succeed, as with a fallback, so that is worth no warning. */
  mayStayDead?: boolean;
  /** It is left out of the summary unless it was called, as its contract may never be created. */
  onlyIfCalled?: boolean;
}

/** Where a verdict is counted among a caller's three numbers. */
const COLUMNS: Record<Verdict, number> = {
  [Verdict.Success]: 0,
  [Verdict.Revert]: 1,
  [Verdict.OutOfGas]: 1,
  [Verdict.Skip]: 2,
};

/** The callers of one target, numbered so that counting a call takes no look-up. */
export class Callers {
  readonly names: string[] = [];
  /** The first ones were declared, and reports keep their order. The rest joined in an order that depends on the worker. */
  declared = 0;
  readonly #indices = new Map<string, number>();

  declare(names: readonly string[]): void {
    for (const name of names) this.indexOf(name);
    this.declared = this.names.length;
  }

  indexOf(name: string): number {
    let index = this.#indices.get(name);
    if (index === undefined) {
      index = this.names.push(name) - 1;
      this.#indices.set(name, index);
    }
    return index;
  }
}

/** The counters of one action. */
export class HandlerStats {
  readonly traits: HandlerTraits;
  failed = 0;
  caught = 0;
  /** Whether its next success should be looked at for a change of state. One in a batch is enough. */
  awaitsChange: boolean;
  /** Three numbers for each caller. */
  readonly #outcomes: number[] = [];
  readonly #reverts = new Map<string, { count: number }>();
  readonly #reached: number[];
  #isUsed = false;

  constructor(traits: HandlerTraits) {
    this.traits = traits;
    this.awaitsChange = traits.shouldChange === true;
    this.#reached = (traits.guards ?? []).map(() => 0);
  }

  /** `caller` is from `Callers`. */
  count(caller: number, verdict: Verdict): void {
    const outcomes = this.#outcomes;
    while (outcomes.length <= 3 * caller) outcomes.push(0, 0, 0);
    outcomes[3 * caller + COLUMNS[verdict]]++;
    this.#isUsed = true;
  }

  countError(error: string): void {
    const entry = this.#reverts.get(error);
    if (entry) entry.count++;
    else this.#reverts.set(error, { count: 1 });
  }

  reach(guard: number): void {
    this.#reached[guard]++;
    this.#isUsed = true;
  }

  /** Its counts since the last time, if it has any. */
  drain(callers: Callers): HandlerCounts | undefined {
    if (!this.#isUsed && this.failed === 0) return undefined;
    const { failed, caught } = this;
    const changed = Number(!this.awaitsChange);
    this.awaitsChange = this.traits.shouldChange === true;
    const counts: HandlerCounts = { callers: byName(), reverts: byName(), guards: byName(), failed, caught, changed };
    const outcomes = this.#outcomes;
    for (let at = 0; at < outcomes.length; at += 3) {
      if (outcomes[at] + outcomes[at + 1] + outcomes[at + 2] === 0) continue;
      const name = callers.names[at / 3];
      counts.callers[name] = { successes: outcomes[at], reverts: outcomes[at + 1], skips: outcomes[at + 2] };
    }
    for (const [error, { count }] of this.#reverts) counts.reverts[error] = count;
    for (const [guard, count] of this.#reached.entries()) if (count > 0) counts.guards[guard] = count;
    outcomes.fill(0);
    this.#reverts.clear();
    this.#reached.fill(0);
    this.failed = this.caught = 0;
    this.#isUsed = false;
    return counts;
  }
}
