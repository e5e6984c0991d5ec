/** The two ways in which a spec's code stops early. */

/** Where a rule was written. Its stack is only read if the rule has to be named. */
export type Site = Error;

export function here(): Site {
  return new Error();
}

/** A misuse of the API. It is reported at `site`, or else at the spec's line that caused it. */
export class SpecError extends Error {
  readonly site: Site;

  constructor(message: string, site?: Site) {
    super(message);
    this.site = site ?? this;
  }
}

export function requireFunction<Run>(run: Run, what: string): Run {
  if (typeof run !== "function") throw new SpecError(`${what} must be a function, as in () => ….`);
  return run;
}

export const FAILED_ASSERT = "Panic(0x01)";

/** The system under test said no. Most steps end in one, so it is no `Error`, which would capture a stack. */
export class Refusal {
  /** In the form of `ErrorName`. */
  readonly error: string;
  readonly args: readonly unknown[];
  /** Set outside a handler's call, where a refusal is not expected: what was refused, and where it was asked. */
  readonly unexpected: { what: string; site: Site } | undefined;

  /** It is frozen, so that one can be thrown again and again. */
  constructor(error: string, args: readonly unknown[] = [], unexpected?: Refusal["unexpected"]) {
    this.error = error;
    this.args = Object.freeze(args);
    this.unexpected = unexpected;
    Object.freeze(this);
  }
}

export function doesNotRepeat(what: string, site?: Site): SpecError {
  const advice = "Keep state that changes in s.model(), and take time from s.now() and randomness from inputs.";
  return new SpecError(`The spec does not repeat: ${what}. ${advice}`, site);
}
