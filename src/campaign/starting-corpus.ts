import type { Call } from "../search/target.ts";
import { InputError } from "../support/errors.ts";
import type { StoredCall, Subject } from "../targets/subject.ts";

export interface StartingCorpus {
  sequences: Call[][];
  /** The sequences that cannot run whole. They may fit again on another branch or under another config. */
  unfit: StoredCall[][];
  staleCalls: number;
}

/** Restores what still fits the contracts, and counts the calls that do not. */
export function restoreCorpus(subject: Subject, corpus: readonly (readonly StoredCall[])[]): StartingCorpus {
  const restore = (stored: readonly StoredCall[]): Call[] | undefined => {
    try {
      return subject.restoreCalls(stored);
    } catch (error) {
      if (error instanceof InputError) return undefined;
      throw error;
    }
  };
  const unfit: StoredCall[][] = [];
  let staleCalls = 0;
  const sequences = corpus.map((stored) => {
    const calls = restore(stored) ?? stored.flatMap((call) => restore([call]) ?? []);
    staleCalls += stored.length - calls.length;
    if (calls.length < stored.length || calls.length > subject.sequenceLength) unfit.push([...stored]);
    return calls;
  });
  return { sequences, unfit, staleCalls };
}
