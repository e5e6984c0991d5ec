/**
 * The failures of one step. A known failure may fire on a third of all calls, so a muted one costs only a look-up,
 * and its message is never worded.
 */

import type { CallTrace, SourcePlace } from "../../chain/trace.ts";
import type { Failure } from "../../search/target.ts";
import type { Json } from "../../support/json.ts";
import type { Impact } from "../results.ts";

export type { Impact };

/** Where a failure arose. Finding that out is slow, so it is mostly left until a finding is explained. */
export interface FailureSource {
  place?: SourcePlace;
  /** The check that failed, when that was a call of its own. */
  trace?: CallTrace;
  /** The calls that a check made to see the failure. A report shows them after the sequence, and no file keeps them. */
  checkCalls?: CheckCall[];
}

export interface CheckCall {
  action: string;
  args: Json[];
  sender: string;
  trace: CallTrace;
}

/** What a built-in check adds to a failure. */
export interface FailureDetails {
  /** The check's name, as in `profit`. */
  check?: string;
  /** The function that is most to blame, as in `Vault.withdraw`. */
  function?: string;
  impact?: Impact[];
}

export type ReportedFailure = Failure & FailureSource & FailureDetails;

/** A key that ends in fuzzed text would otherwise give findings without end. */
const MAX_KEYS_PER_GROUP = 64;

/** A lead's key begins so, to keep it from hiding the same finding. */
export const LEAD_KEY = "lead ";

export function doubting<Harm extends Pick<Failure, "message" | "isLead">>(
  harm: Harm,
  doubt: string | undefined,
): Harm {
  if (harm.isLead || doubt === undefined) return harm;
  return { ...harm, isLead: true, message: `${harm.message} That may rest on ${doubt}.` };
}

export class Failures {
  /** Those that are not muted, each key once. */
  readonly reported: ReportedFailure[] = [];
  /** The key of everything that failed, muted or not, in order. A key may repeat. */
  readonly keys: string[] = [];
  /** Gives what the present state rests on, where no real transactions may lead to it. All that fails there is a lead. */
  doubt: () => string | undefined = () => undefined;
  #muted: ReadonlySet<string> = new Set();
  readonly #fullGroups = new Map<string, boolean>();

  /** Whether anything failed in this step, muted or not. */
  get any(): boolean {
    return this.keys.length > 0;
  }

  get muted(): ReadonlySet<string> {
    return this.#muted;
  }

  /** Mutes exactly these keys. */
  mute(keys: Iterable<string>): void {
    this.#muted = new Set(keys);
    this.#fullGroups.clear();
  }

  clear(): void {
    if (this.keys.length === 0) return;
    this.keys.length = 0;
    this.reported.length = 0;
  }

  /** Forgets all but the first `count` of `keys`. */
  truncate(count: number): void {
    this.keys.length = count;
    const kept = this.reported.filter(({ key }) => this.keys.includes(key));
    this.reported.splice(0, this.reported.length, ...kept);
  }

  /**
   * Notes a failure, and tells whether it is news, which the caller then words and pushes to `reported`. `group` is a
   * prefix of the key: once many keys with that prefix are muted, all of them are.
   */
  note(key: string, group?: string): boolean {
    this.keys.push(key);
    if (this.#muted.has(key) || (group !== undefined && this.#isFull(group))) return false;
    return !this.reported.some((other) => other.key === key);
  }

  /** Equal keys are one finding, and keys are stored, so a key holds no value that varies from hit to hit. */
  report<Details extends Omit<ReportedFailure, "key">>(key: string, describe: () => Details): void {
    const doubt = key.startsWith(LEAD_KEY) ? undefined : this.doubt();
    const own = doubt === undefined ? key : LEAD_KEY + key;
    if (this.note(own)) this.reported.push({ key: own, ...doubting(describe(), doubt) });
  }

  #isFull(group: string): boolean {
    let isFull = this.#fullGroups.get(group);
    if (isFull === undefined) {
      isFull = [...this.#muted].filter((key) => key.startsWith(group)).length >= MAX_KEYS_PER_GROUP;
      this.#fullGroups.set(group, isFull);
    }
    return isFull;
  }
}
