/** Runs checks, and words what fails. Wording is slow, so it is left out for failures that are already known. */

import type { SourcePlace } from "../../../chain/trace.ts";
import type { ReportedFailure } from "../../runtime/failures.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { takeMismatch } from "./compare.ts";
import type { Property, Rule } from "./definition.ts";
import { doesNotRepeat, Refusal, type Site, SpecError } from "./errors.ts";
import type { Model } from "./model.ts";
import type { Names } from "./names.ts";
import type { Observation, System } from "./system.ts";

/** What an exported test would have to state. */
export type SpecEvidence =
  /** `error` is what the call should have reverted with; without it, the call should have succeeded. */
  | { kind: "outcome"; error?: string; args?: readonly unknown[] }
  | { kind: "assert" }
  | { kind: "change"; change: Observation }
  | { kind: "reads"; reads: readonly Observation[]; passingReads?: readonly Observation[] };

export interface SpecFailure extends ReportedFailure {
  /** The rule's line in the spec. A check that is written elsewhere has a `place` instead. */
  site?: Site;
  evidence?: SpecEvidence;
}

export interface Wording {
  detail: string;
  /** Where that is not the rule's own line. */
  place?: SourcePlace;
  evidence?: SpecEvidence;
}

const SHOWN_READS = 4;
/** It is kept in the chain's state, so that it rolls back and is saved with the sequence. */
const MODEL_IN_DOUBT = "model in doubt";

export class PropertyChecker {
  /** The call should have been refused, so the model has not followed it and nothing can be held against that. */
  diverged = false;
  /** An adapter has failed, so whatever else fails in this step only follows from that. */
  abandoned = false;
  /** How many of the step's failures were of checks on its effects. The search can go on behind those. */
  failedChecks = 0;
  /** A check that relies on the model has failed in this step. */
  #doubtsModel = false;
  #readsBeforeStep = 0;
  readonly #model: Model;
  redact: (text: string) => string = (text) => text;
  readonly #runtime: Runtime;
  readonly #system: System;
  readonly #names: Names;

  constructor(runtime: Runtime, system: System, names: Names, model: Model) {
    this.#model = model;
    this.#runtime = runtime;
    this.#system = system;
    this.#names = names;
  }

  beginStep(): void {
    this.diverged = false;
    this.abandoned = false;
    this.#doubtsModel = false;
    this.failedChecks = 0;
    this.#readsBeforeStep = this.#model.reads;
  }

  /**
   * Decides whether a step that succeeded stays. A call that should have been refused is undone, since the model has not
   * followed it. Behind a failed check the search goes on, and if that check read the model, the model is not trusted.
   */
  keepsStep(): boolean {
    if (this.diverged || this.#runtime.failures.keys.length > this.failedChecks) return false;
    if (this.#doubtsModel) this.#runtime.chain.stash.setWord(MODEL_IN_DOUBT, 1n);
    return true;
  }

  abandon(): void {
    this.abandoned = this.diverged = true;
  }

  /** Once in a step, however many rules share the property. */
  count(property: Property): void {
    if (!this.abandoned) this.#runtime.count(property);
  }

  /** Like `fail`, for a check on what the step did. `readsBefore` is the model's count when the check began. */
  failCheck(
    property: Property,
    where: string,
    site: Site,
    word: () => Wording,
    readsBefore = this.#readsBeforeStep,
  ): void {
    const { keys } = this.#runtime.failures;
    const [earlier, readsModel] = [keys.length, this.#model.reads > readsBefore];
    this.fail(property, where, site, word, readsBefore);
    this.failedChecks += keys.length - earlier;
    this.#doubtsModel ||= readsModel;
  }

  /** `where` tells apart failures of one property. */
  fail(property: Property, where: string, site: Site, word: () => Wording, readsBefore = this.#readsBeforeStep): void {
    // What rests on a model that an earlier failure has put in doubt would only repeat that failure.
    const isMoot = this.#model.reads > readsBefore && this.#runtime.chain.stash.word(MODEL_IN_DOUBT) !== 0n;
    if (this.abandoned || isMoot) return;
    this.#runtime.failures.report(
      where ? `${property.name} in ${where}` : property.name,
      (): Omit<SpecFailure, "key"> => {
        const { detail, evidence, place } = word();
        const claim = property.description?.replace(/([^.!?])$/, "$1.");
        const message = [claim, this.redact(detail)].filter(Boolean).join(" ");
        return { name: property.name, message, site, place, evidence };
      },
    );
  }

  /** Counts a check, and tells whether it held. A view that reverts in it makes it fail. */
  check(rule: Rule<unknown>, where: string, run: () => unknown): boolean {
    this.count(rule.property);
    const { reads } = this.#model;
    if (answerOf(rule, run) === true) return true;
    this.failCheck(rule.property, where, rule.site, () => this.#explain(rule, run), reads);
    return false;
  }

  #explain(rule: Rule<unknown>, run: () => unknown): Wording {
    let answer: boolean | Refusal | undefined;
    takeMismatch();
    const reads = this.#system.observe(() => {
      answer = answerOf(rule, run);
    });
    if (answer === true) throw doesNotRepeat(`${rule.property.name} failed, then held in the same state`, rule.site);
    const mismatch = takeMismatch();
    const sentences: string[] = [];
    if (mismatch && answer === false) {
      sentences.push(`Expected ${this.#names.show(mismatch.expected)}, but got ${this.#names.show(mismatch.actual)}.`);
    }
    const texts = [...new Set(reads.map((read) => read.text).reverse())].slice(0, SHOWN_READS).reverse();
    if (texts.length > 0) sentences.push(`Last read: ${texts.join("; ")}.`);
    const { recorder } = this.#runtime;
    const expected = [mismatch?.expected, mismatch?.actual].filter((value) => typeof value === "bigint");
    const holds = (): boolean => answerOf(rule, run) === true;
    const passingReads = recorder && this.#system.passingReads(holds, reads, [...expected, ...recorder.numbers()]);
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
