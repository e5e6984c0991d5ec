import type { Call } from "../search/target.ts";
import { InputError } from "../support/errors.ts";
import type { StoredCall, Subject } from "../targets/subject.ts";

/** Restores what still fits the contracts, and counts the calls that do not. */
export function restoreCorpus(
  subject: Subject,
  corpus: readonly (readonly StoredCall[])[],
): { sequences: Call[][]; staleCalls: number } {
  const restore = (stored: readonly StoredCall[]): Call[] | undefined => {
    try {
      return subject.restoreCalls(stored);
    } catch (error) {
      if (error instanceof InputError) return undefined;
      throw error;
    }
  };
  let staleCalls = 0;
  const sequences = corpus.map((stored) => {
    const calls = restore(stored) ?? stored.flatMap((call) => restore([call]) ?? []);
    staleCalls += stored.length - calls.length;
    return calls;
  });
  return { sequences, staleCalls };
}
