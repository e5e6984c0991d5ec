/** What the audit's checks have in common: when they run, how they report, and how they spare themselves repeats. */

import type { SourcePlace } from "../../../chain/trace.ts";
import type { Address } from "../../../evm/index.ts";
import { assetChange } from "../../../support/amounts.ts";
import { doubting, type Impact, LEAD_KEY } from "../../runtime/failures.ts";
import type { Oracle } from "../../runtime/oracle.ts";
import type { Statement } from "../../runtime/script.ts";
import type { ScriptRecorder } from "../../runtime/script-recorder.ts";
import { newProperty } from "../../runtime/stats.ts";
import { withoutParameters } from "../callees.ts";
import type { Holdings } from "../play/assets.ts";
import type { ExitStep } from "../play/exits.ts";
import type { Event } from "../play/history.ts";
import type { Move } from "../play/moves.ts";
import type { Stage } from "../play/stage.ts";
import type { World } from "../play/world.ts";
import { Inquiry } from "./inquiry.ts";

/** What an exported test must do after the sequence, and find, to see that the flaw is gone. */
export type Proof =
  /** A check that any target can have states itself. */
  | { kind: "stated"; state(recorder: ScriptRecorder): Statement[] }
  /** The outsider is no richer in any asset, unless it is poorer in another. */
  | { kind: "no gain" }
  | { kind: "no panic"; move: Move }
  | { kind: "refused"; move: Move }
  | { kind: "succeeds"; move: Move; isRefusing: boolean }
  | { kind: "slot kept"; address: Address; slot: bigint }
  /** After these steps the user holds more of the asset than it does now, when it is `short` by so much. */
  | { kind: "paid"; user: Address; steps: ExitStep[]; asset: number; short: bigint; isRefusing: boolean };

export interface Harm {
  /** Tells it from other harm of the same check, as in `Vault.withdraw`. */
  subject: string;
  /** The function that the finding is named after, where the calls as a whole point to another than `subject`. */
  blamed?: string;
  /** One sentence. */
  message: string;
  /** There is doubt, so it is for a person to judge. */
  isLead: boolean;
  /** It is a few wei at a time, and must not hide a larger harm by the same functions. */
  isDust?: boolean;
  impact: Impact[];
  /** The line that keeps a user from its assets. */
  place?: SourcePlace;
  /** Grows with the harm, in any unit. Amounts are raised while it does. */
  size: bigint;
  /** Calls that the outsider makes after the sequence to complete it. */
  closingMoves?: Move[];
  /** A lead is never exported, and needs none. */
  proof?: Proof;
}

export interface AuditCheck {
  name: string;
  description: string;
  /** It has something to say even where the outsider has made no call. */
  judgesHonestCalls?: boolean;
  /** It may change the state, which is put back. `isWorthConfirming` is to be asked before any slow work, with a `pattern` if less than all the calls tell like cases. */
  judge(inquiry: Inquiry, isWorthConfirming: (pattern?: string) => boolean): Harm | undefined;
}

/** A suspicion that came to nothing this often in a batch, after the same functions, is not looked into again. */
const MAX_ACQUITTALS = 3;

/** Finding a known harm again may cost this much for each step of the search, in gas. */
const ALLOWANCE_FOR_REPEATS = 10_000;
/** What looking into one event costs outside the EVM, in the same unit. On a simple contract that is nearly all. */
const COST_PER_EVENT = 600_000;

interface Acquittals {
  count: number;
  /** It came to nothing because it had been reported before. */
  isKnownFinding: boolean;
}

export function impactOf({ assets }: World, account: string, change: Holdings): Impact[] {
  return change.flatMap((amount, index) => {
    if (amount === 0n) return [];
    const text = assetChange(amount, assets.all[index]);
    return [{ account, asset: assets.all[index].symbol, amount: String(amount), text }];
  });
}

/** As in `5 ETH and 100 USD`, of the amounts that have the sign. */
export function amountsIn({ assets }: World, change: Holdings, sign: 1n | -1n): string {
  return change
    .flatMap((amount, index) => (amount * sign > 0n ? assets.describe(index, amount * sign) : []))
    .join(" and ");
}

function patternOf({ events, calledKeys }: Inquiry): string {
  const kinds = new Set(calledKeys);
  for (const { kind } of events) if (kind !== "move") kinds.add(kind);
  return [...kinds].sort().join();
}

/** Turns checks into oracles. One sequence gives at most one finding: that of the first check that fails. */
export class Judgement {
  /** What each failure of the last judgement was, by its key. */
  readonly harms = new Map<string, Harm>();
  /** While it is set, no check is made after the one of this name. */
  lastCheck: string | undefined;
  readonly #stage: Stage;
  #inquiry: Inquiry | undefined;
  #isSettled = false;
  /** The patterns that checks have asked about in this judgement. */
  #suspicions: Acquittals[] = [];
  #first: AuditCheck | undefined;
  /**
   * The last events of the histories in which this batch has found no harm. Many tries leave a history as it was. The
   * set is weak, since holding the events for a whole batch would cost a tenth of the time in collection.
   */
  #cleared = new WeakSet<Event>();

  /** What this batch may still spend on finding again what has been reported. */
  #allowance = 0;

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  oracleOf(check: AuditCheck): Oracle {
    const stage = this.#stage;
    const property = newProperty(check.name, check.description, []);
    const acquittals = new Map<string, Acquittals>();
    const culprits = new Map<string, Harm>();
    this.#first ??= check;
    const judge = (): void => {
      if (check === this.#first) this.#begin();
      if (!this.#inquiry) return;
      stage.runtime.count(property);
      const isDue = this.#inquiry.moves.length > 0 || check.judgesHonestCalls;
      if (isDue && !this.#isSettled && !this.#passesOver(this.#inquiry, culprits))
        this.#judge(check, this.#inquiry, acquittals, culprits);
      this.#isSettled ||= check.name === this.lastCheck;
    };
    return {
      properties: [property],
      beginBatch: () => {
        acquittals.clear();
        culprits.clear();
        this.#cleared = new WeakSet();
        this.#allowance = 0;
      },
      afterCall: () => {
        if (check === this.#first) this.#allowance += ALLOWANCE_FOR_REPEATS;
        if (stage.isJudged) judge();
      },
      atEnd: judge,
    };
  }

  #begin(): void {
    const { events } = this.#stage.history;
    const last = events[events.length - 1];
    const isOpen = events.some(({ kind }) => kind === "move" || kind === "turn") && !this.#cleared.has(last);
    this.#inquiry = isOpen ? new Inquiry(this.#stage) : undefined;
    if (isOpen) this.#cleared.add(last);
    this.#isSettled = false;
    this.#suspicions = [];
    this.harms.clear();
  }

  /** Where most sequences have a flaw that is known, only a sample of those that call its function is looked into. */
  #passesOver(inquiry: Inquiry, culprits: ReadonlyMap<string, Harm>): boolean {
    if (this.#allowance >= 0 || culprits.size === 0 || this.#stage.runtime.explaining) return false;
    const known = [...culprits].filter(([key]) => inquiry.calledKeys.has(key));
    this.#isSettled = known.some(([, { isLead }]) => !isLead);
    return known.length > 0;
  }

  #judge(check: AuditCheck, inquiry: Inquiry, acquittals: Map<string, Acquittals>, culprits: Map<string, Harm>): void {
    const { runtime } = this.#stage;
    const { failures, cost } = runtime;
    let pattern: string | undefined;
    const isWorthConfirming = (given?: string): boolean => {
      pattern ??= given ?? patternOf(inquiry);
      return this.#stage.runtime.explaining || (acquittals.get(pattern)?.count ?? 0) < MAX_ACQUITTALS;
    };
    const found = this.#stage.aside(() => check.judge(inquiry, isWorthConfirming));
    const harm = found && doubting(found, inquiry.standIn ?? failures.doubt());
    const known = failures.reported.length;
    if (harm) {
      const { subject, blamed = subject, message, isLead, impact, place } = harm;
      const key = `${isLead ? LEAD_KEY : ""}${check.name} ${subject}`;
      this.harms.set(key, harm);
      this.#cleared.delete(inquiry.events[inquiry.events.length - 1]);
      this.#isSettled = !isLead;
      failures.report(key, () => ({
        name: `${check.name}: ${blamed}`,
        message,
        isLead,
        check: check.name,
        function: blamed,
        impact,
        place,
      }));
      // The shrinker needs an answer for every sequence that it tries.
      if (failures.reported.length > known) this.#allowance = Number.POSITIVE_INFINITY;
      else {
        this.#allowance -= runtime.cost - cost + COST_PER_EVENT * inquiry.events.length;
        for (const move of inquiry.moves) {
          const called = inquiry.start.functionOf(move)?.key;
          if (called && withoutParameters(called) === subject) culprits.set(called, harm);
        }
      }
    }
    if (pattern !== undefined) {
      const record = acquittals.get(pattern) ?? { count: 0, isKnownFinding: false };
      acquittals.set(pattern, record);
      this.#suspicions.push(record);
      // The later checks would only say again what is passed over here.
      const isPassedOver = record.count++ >= MAX_ACQUITTALS && !this.#stage.runtime.explaining;
      this.#isSettled ||= isPassedOver && record.isKnownFinding;
    }
    // One check may report what an earlier one has looked into, as lock-out does for loss.
    for (const record of harm ? this.#suspicions : []) {
      if (failures.reported.length > known) record.count = Number.NEGATIVE_INFINITY;
      else record.isKnownFinding ||= !harm?.isLead;
    }
  }
}
