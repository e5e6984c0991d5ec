/** Runs checks, and words what fails. Wording is slow, so it is left out for failures that are already known. */

import type { SourcePlace } from "../../../chain/trace.ts";
import type { ReportedFailure } from "../../runtime/failures.ts";
import type { Runtime } from "../../runtime/runtime.ts";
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
  | { kind: "reads"; reads: readonly Observation[]; passingReads?: readonly Observation[] };

export interface Breach extends ReportedFailure {
  /** The rule's line in the spec. A check that is written elsewhere has a `place` instead. */
  site?: Site;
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
  /** The call should have been refused, so the model has not followed it and nothing can be held against that. */
  diverged = false;
  /** An adapter has failed, so whatever else fails in this step only follows from that. */
  abandoned = false;
  redact: (text: string) => string = (text) => text;
  private readonly runtime: Runtime;
  private readonly system: System;
  private readonly names: Names;

  constructor(runtime: Runtime, system: System, names: Names) {
    this.runtime = runtime;
    this.system = system;
    this.names = names;
  }

  beginStep(): void {
    this.diverged = false;
    this.abandoned = false;
  }

  abandon(): void {
    this.abandoned = this.diverged = true;
  }

  /** Once in a step, however many rules share the property. */
  count(property: Property): void {
    if (!this.abandoned) this.runtime.count(property);
  }

  /** `where` tells apart failures of one property. */
  fail(property: Property, where: string, site: Site, word: () => Wording): void {
    if (this.abandoned) return;
    this.runtime.failures.report(where ? `${property.name} in ${where}` : property.name, (): Omit<Breach, "key"> => {
      const { detail, evidence, place } = word();
      const claim = property.description?.replace(/([^.!?])$/, "$1.");
      const message = [claim, this.redact(detail)].filter(Boolean).join(" ");
      return { name: property.name, message, site, place, evidence };
    });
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
    if (answer === true) throw doesNotRepeat(`${rule.property.name} failed, then held in the same state`, rule.site);
    const mismatch = takeMismatch();
    const sentences: string[] = [];
    if (mismatch && answer === false) {
      sentences.push(`Expected ${this.names.show(mismatch.expected)}, but got ${this.names.show(mismatch.actual)}.`);
    }
    const texts = [...new Set(reads.map((read) => read.text).reverse())].slice(0, SHOWN_READS).reverse();
    if (texts.length > 0) sentences.push(`Last read: ${texts.join("; ")}.`);
    const { recorder } = this.runtime;
    const expected = [mismatch?.expected, mismatch?.actual].filter((value) => typeof value === "bigint");
    const holds = (): boolean => answerOf(rule, run) === true;
    const passingReads = recorder && this.system.passingReads(holds, reads, [...expected, ...recorder.numbers()]);
    return {
      detail: sentences.join(" ") || "The check returned false.",
      evidence: { kind: "reads", reads, passingReads },
    };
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
  throw new SpecError(`The check of ${rule.property.name} must return true or false, but returned ${got}.`, rule.site);
}
