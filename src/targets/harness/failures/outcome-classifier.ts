/**
 * Decides what the last transaction's outcome means. A known failure may fire on a third of all calls, so telling
 * that it is known takes only numbers; text is made for the rest.
 */

import { CHEATCODE_ADDRESS, type Chain, toHex } from "../../../chain/index.ts";
import { type Lane, Status } from "../../../evm/index.ts";
import { type Failure, Verdict } from "../../../search/target.ts";
import type { Failures, ReportedFailure } from "../../runtime/failures.ts";
import type { Deployment } from "../deployment.ts";
import { ASSERTION_PANIC, type HarnessRules } from "../dialects.ts";
import { Labels, labelStart, mix } from "./labels.ts";
import { CLAMP_FAIL, type Reason, Reasons } from "./reasons.ts";
import type { CheckRole } from "./roles.ts";
import { Signals } from "./signals.ts";
import { Sites } from "./sites.ts";

/** A function that can fail: a handler or a check. */
export interface FailureOwner {
  key: string;
  name: string;
  /** A failed assertion in it is no finding. */
  exempt?: boolean;
  /** Its failures so far, by a hash of their cause, site and label. */
  identities: Map<number, Identity>;
}

interface Identity {
  key: string;
  /** What stands before the label in the key. Labels made of fuzzed text are muted together. */
  group: string;
}

/** How a failure showed. It is the second word of the failure's key, which exported tests go by. */
const CAUSES = ["panic", "invalid", "assertion", "revert", "event", "flag", "false", "returned"] as const;
export type Cause = (typeof CAUSES)[number];

export interface HarnessFailure extends ReportedFailure {
  cause: Cause;
  /** For a failure that a log told of, the index of that log. */
  log?: number;
}

/** For a stored finding, which has only its key. */
export function causeOf(failure: Failure): Cause | undefined {
  return CAUSES.find((cause) => failure.key.includes(` ${cause}@`));
}

/** How one failure showed. */
interface Sighting {
  cause: Cause;
  site: number;
  /** The text that an assertion gave. */
  label?: Uint8Array;
  /** The label is the property's name, as with a library of properties. */
  namedByLabel?: boolean;
  reason?: Reason;
  log?: number;
}

const LABEL_SEPARATOR = " | ";
const MAX_IDENTITIES = 4096;
/** As in `GLOB-01` or `P12`. Such a property is one finding, whichever handler trips it. */
const PROPERTY_ID = /^[A-Z]+[-_\d][A-Z\d_-]*\b/;
export const FLAG_SLOT = BigInt(toHex(Buffer.from("failed".padEnd(32, "\0"))));

const utf8 = new TextDecoder();

export class OutcomeClassifier {
  /** Why the last handler call did not succeed. */
  reason: Reason | undefined;
  readonly #failures: Failures;
  readonly #chain: Chain;
  readonly #lane: Lane;
  readonly #rules: HarnessRules;
  readonly #labels: Labels;
  readonly #reasons: Reasons;
  readonly #signals: Signals;
  readonly #sites: Sites;
  #status: Status = Status.Success;

  constructor({ chain, rules, artifact }: Deployment, failures: Failures) {
    this.#failures = failures;
    this.#chain = chain;
    this.#lane = chain.evm.lane;
    this.#rules = rules;
    this.#labels = new Labels(chain.build.literals.strings);
    this.#reasons = new Reasons(chain, rules, this.#labels);
    this.#signals = new Signals(chain, artifact);
    this.#sites = new Sites(chain);
    chain.evm.flagRevert(CLAMP_FAIL);
  }

  begin(): void {
    this.reason = undefined;
    this.#chain.cheats.lastFailure = undefined;
  }

  /** With `mustSucceed`, any revert is a failure. */
  call(handler: FailureOwner, status: Status, mustSucceed: boolean): Verdict {
    this.#status = status;
    if (status === Status.Success) {
      this.#quietFailures(handler, true);
      return Verdict.Success;
    }
    const rules = this.#rules;
    const reason = this.#reasons.read(status);
    this.reason = reason;
    if (reason.kind === "skip") return Verdict.Skip;
    const isAssertion = reason.kind === "assertion" || reason.panic === ASSERTION_PANIC;
    const asserted = isAssertion ? rules.assertions && !handler.exempt : rules.panics.includes(reason.panic);
    // An event and the panic that follows it are one failure.
    const signalled = this.#lane.sawFlaggedLog && (asserted || this.#eventsCount()) && this.#events(handler);
    if (!signalled && (asserted || mustSucceed)) this.#revert(handler, reason, asserted, true);
    return status === Status.OutOfGas ? Verdict.OutOfGas : Verdict.Revert;
  }

  /** Returns whether the check gave an answer, as opposed to rejecting the state. */
  check(check: FailureOwner, role: CheckRole, status: Status): boolean {
    this.#status = status;
    if (status !== Status.Success) {
      const reason = this.#reasons.read(status);
      if (reason.kind === "skip") return false;
      if (role !== "inverted") this.#revert(check, reason, reason.kind !== "other", false);
    } else if (role === "inverted") {
      this.#report(check, { cause: "returned", site: 0 });
    } else if (!this.#quietFailures(check, false) && role === "property" && !this.#lane.returnedTrue) {
      this.#report(check, { cause: "false", site: 0 });
    }
    return true;
  }

  #eventsCount(): boolean {
    return this.#rules.assertions && this.#rules.assertionEvents;
  }

  /** What can fail in a call that succeeds. */
  #quietFailures(owner: FailureOwner, isHandler: boolean): boolean {
    const lane = this.#lane;
    const chain = this.#chain;
    const signalled = lane.sawFlaggedLog && this.#eventsCount() && this.#events(owner);
    if (!lane.calledHost || !chain.cheats.failedFlag) return signalled;
    const { lastFailure, lastFailureCaller } = chain.cheats;
    const message = lastFailure === undefined ? this.#signals.flagMessage() : Buffer.from(lastFailure);
    const site = lastFailure === undefined ? 0 : lastFailureCaller;
    if (this.#rules.assertions || !isHandler) this.#report(owner, { cause: "flag", site, label: message });
    // Left standing, the flag would fail every later call.
    chain.evm.state.setStorage(CHEATCODE_ADDRESS, FLAG_SLOT, 0n);
    return true;
  }

  #events(owner: FailureOwner): boolean {
    let found = false;
    for (let index = 0; index < this.#lane.logCount; index++) {
      const text = this.#signals.assertionEvent(index);
      if (text === undefined) continue;
      found = true;
      this.#report(owner, { cause: "event", site: this.#lane.logSite(index), label: text, log: index });
    }
    return found;
  }

  #revert(owner: FailureOwner, reason: Reason, asserted: boolean, isHandler: boolean): void {
    const log = reason.panic === ASSERTION_PANIC ? this.#signals.labelLog() : -1;
    const label = log >= 0 ? this.#signals.text(log) : undefined;
    const cause = !asserted
      ? "revert"
      : this.#status === Status.Invalid
        ? "invalid"
        : reason.kind === "panic"
          ? "panic"
          : "assertion";
    // A library's assertions all fail at the same few sites, so its label alone says which property broke.
    if (label?.length) this.#report(owner, { cause, site: 0, label, namedByLabel: isHandler, log });
    else this.#report(owner, { cause, site: this.#sites.read(), reason });
  }

  #report(owner: FailureOwner, sighting: Sighting): void {
    const { cause, site, label, namedByLabel, reason, log } = sighting;
    const hash = mix(mix(CAUSES.indexOf(cause) + 1, site), label ? this.#labels.read(label) : (reason?.hash ?? 0));
    let identity = owner.identities.get(hash);
    if (identity === undefined) {
      const text = label ? this.#labels.text() : (reason?.name ?? "");
      const scope = namedByLabel && PROPERTY_ID.test(text) ? "any handler" : owner.key;
      const place = `${scope} ${cause}@${site.toString(36)}`;
      identity = { group: place + LABEL_SEPARATOR, key: text ? place + LABEL_SEPARATOR + text : place };
      if (owner.identities.size >= MAX_IDENTITIES) owner.identities.clear();
      owner.identities.set(hash, identity);
    }
    const { key, group } = identity;
    if (!this.#failures.note(key, group)) return;
    const name = label && namedByLabel ? utf8.decode(label.subarray(labelStart(label, label.length))) : owner.name;
    const failure: HarnessFailure = { key, name, message: this.#describe(owner, sighting), cause, log };
    this.#failures.reported.push(failure);
  }

  #describe(owner: FailureOwner, { cause, label: bytes, namedByLabel, log }: Sighting): string {
    const label = bytes ? utf8.decode(bytes) : "";
    const chain = this.#chain;
    if (cause === "event" && log !== undefined) return `emitted ${chain.decoder.describeEvent(chain.evm.logs()[log])}`;
    if (cause === "false") return "returned false";
    if (cause === "returned") return "did not revert";
    const values = cause === "flag" ? this.#signals.flagValues() : "";
    if (label) return `assertion failed${namedByLabel ? ` in ${owner.name}` : ""}: ${label}${values}`;
    if (cause === "flag") return "assertion failed: the test's failed flag was set";
    const output = this.#lane.output();
    const asserted = cause === "assertion" ? chain.cheats.failedAssertion(output) : undefined;
    if (asserted !== undefined)
      return asserted.startsWith("assertion failed") ? asserted : `assertion failed: ${asserted}`;
    const reason = chain.decoder.describeFailure({ status: this.#status, output });
    return cause === "revert" && this.#status === Status.Revert ? `reverted: ${reason}` : reason;
  }
}
