/** Runs checks, and words what fails. Wording is slow, so it is left out for failures that are already known. */

import type { CallTrace, SourcePlace } from "../../../chain/trace.ts";
import type { Failure } from "../../../search/target.ts";
import { takeMismatch } from "./compare.ts";
import type { Property, Rule } from "./definition.ts";
import { doesNotRepeat, Refusal, type Site, SpecError } from "./errors.ts";
import type { Names } from "./names.ts";
import type { Observation, System } from "./system.ts";

/** What an exported test would have to state. */
export type Evidence =
  /** `error` is what the call should have reverted with; without it, the call should have succeeded. */
  | { kind: "outcome"; error?: string; args?: readonly unknown[] }
  | { kind: "assert" }
  | { kind: "change"; change: Observation }
  | { kind: "reads"; reads: readonly Observation[] };

export interface Breach extends Failure {
  site: Site;
  /** For a check that is written in Solidity. */
  place?: SourcePlace;
  trace?: CallTrace;
  evidence?: Evidence;
}

export interface Wording {
  detail: string;
  /** Where that is not the rule's own line. */
  place?: SourcePlace;
  evidence?: Evidence;
}

const SHOWN_READS = 4;

export class Judge {
  breaches: Breach[] = [];
  /** Some property failed in this step, known or not. */
  failed = false;
  /** The call should have been refused, so the model has not followed it and nothing can be held against that. */
  diverged = false;
  /** An adapter has failed, so whatever else fails in this step only follows from that. */
  abandoned = false;
  redact: (text: string) => string = (text) => text;
  muted: ReadonlySet<string> = new Set();
  private step = 0;
  private readonly system: System;
  private readonly names: Names;

  constructor(system: System, names: Names) {
    this.system = system;
    this.names = names;
  }

  beginStep(): void {
    if (this.breaches.length > 0) this.breaches = [];
    this.step++;
    this.failed = false;
    this.diverged = false;
    this.abandoned = false;
  }

  abandon(): void {
    this.abandoned = this.failed = this.diverged = true;
  }

  /** Once in a step, however many rules share the property. */
  count(property: Property): void {
    if (this.abandoned) return;
    if (property.lastStep !== this.step) property.checks++;
    property.lastStep = this.step;
  }

  /** `where` tells apart failures of one property. */
  fail(property: Property, where: string, site: Site, word: () => Wording): void {
    if (this.abandoned) return;
    this.failed = true;
    const key = where ? `${property.id} in ${where}` : property.id;
    if (this.muted.has(key) || this.breaches.some((breach) => breach.key === key)) return;
    const { detail, evidence, place } = word();
    const claim = property.description?.replace(/([^.!?])$/, "$1.");
    const message = [claim, this.redact(detail)].filter(Boolean).join(" ");
    this.breaches.push({ key, name: property.id, message, site, place, evidence });
  }

  /** Counts a check, and tells whether it held. A view that reverts in it makes it fail. */
  check(rule: Rule<unknown>, where: string, run: () => unknown): boolean {
    this.count(rule.property);
    if (answerOf(rule, run) === true) return true;
    this.fail(rule.property, where, rule.site, () => this.explain(rule, run));
    return false;
  }

  private explain(rule: Rule<unknown>, run: () => unknown): Wording {
    let answer: boolean | Refusal | undefined;
    takeMismatch();
    const reads = this.system.observe(() => {
      answer = answerOf(rule, run);
    });
    if (answer === true) throw doesNotRepeat(`${rule.property.id} failed, then held in the same state`, rule.site);
    const mismatch = takeMismatch();
    const sentences: string[] = [];
    if (mismatch && answer === false) {
      sentences.push(`Expected ${this.names.show(mismatch.expected)}, but got ${this.names.show(mismatch.actual)}.`);
    }
    const texts = [...new Set(reads.map((read) => read.text).reverse())].slice(0, SHOWN_READS).reverse();
    if (texts.length > 0) sentences.push(`Last read: ${texts.join("; ")}.`);
    return { detail: sentences.join(" ") || "The check returned false.", evidence: { kind: "reads", reads } };
  }
}

function answerOf(rule: Rule<unknown>, run: () => unknown): boolean | Refusal {
  let answer: unknown;
  try {
    answer = run();
  } catch (thrown) {
    if (thrown instanceof Refusal) return thrown;
    throw thrown;
  }
  if (typeof answer === "boolean") return answer;
  const got = answer instanceof Promise ? "a promise" : typeof answer === "object" ? "an object" : String(answer);
  throw new SpecError(`The check of ${rule.property.id} must return true or false, but returned ${got}.`, rule.site);
}
