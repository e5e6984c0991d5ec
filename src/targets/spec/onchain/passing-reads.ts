/**
 * Looks for answers of the chain on which a failed check would have held, so that an exported test can pass once the bug
 * is fixed. The check itself is asked, with one word after another of what it reads replaced by a likely number.
 */

import { fromHex, readWord, toHex, wordToBytes } from "../../../chain/index.ts";
import { type Evm, Status } from "../../../evm/index.ts";
import type { Reading } from "./readings.ts";

const MAX_TRIES = 3000;
/** How many readings may be replaced at once. A check of several conditions reads on after each that holds. */
const MAX_REPLACED = 4;
/** Of the latest readings, how many are suspected. */
const MAX_SUSPECTS = 3;

export interface CheckUnderTest {
  evm: Evm;
  /** Whether the state before the call is being read. That is never replaced. */
  isLookingBack(): boolean;
  run(): { holds: boolean; reads: Reading[] };
}

/** What to give in place of the true answer, by `placeOf`. */
type Replacements = ReadonlyMap<string, { reading: Reading; output: Uint8Array }>;

/** `numbers` are those of the calls that were made. */
export function findPassingReads(
  check: CheckUnderTest,
  failing: Reading[],
  numbers: readonly bigint[],
): Reading[] | undefined {
  let tries = 0;
  const search = (reads: Reading[], replaced: Replacements): Reading[] | undefined => {
    const known = [...new Set([...numbers, ...reads.flatMap((reading) => wordsOf(outputOf(reading)))])];
    const suspects = reads.filter((reading) => !reading.earlier && !replaced.has(placeOf(reading)));
    const further: [Reading[], Replacements][] = [];
    for (const reading of suspects.reverse().slice(0, MAX_SUSPECTS)) {
      for (const output of alternatives(outputOf(reading), known)) {
        if (++tries > MAX_TRIES) return undefined;
        const next = new Map(replaced).set(placeOf(reading), { reading, output });
        const result = runWith(check, next);
        if (result.holds) return result.reads;
        if (result.reads.length > reads.length) further.push([result.reads, next]);
      }
    }
    const [best] = further;
    return best && replaced.size + 1 < MAX_REPLACED ? search(...best) : undefined;
  };
  return search(failing, new Map());
}

function placeOf(reading: Reading): string {
  if (reading.kind === "view") return `${reading.to} ${reading.data}`;
  return reading.kind === "other" ? "" : `${reading.address} ${reading.kind === "slot" ? reading.slot : "ether"}`;
}

function outputOf(reading: Reading): Uint8Array {
  if (reading.kind === "view") return fromHex(reading.succeeded ? reading.output : "");
  return reading.kind === "other" ? fromHex("") : wordToBytes(reading.kind === "slot" ? reading.word : reading.wei);
}

function wordsOf(data: Uint8Array): bigint[] {
  return Array.from({ length: data.length >> 5 }, (_, index) => readWord(data, 32 * index));
}

/** The answer with one word replaced: by a known number, or by itself with such a number added or taken away. */
function* alternatives(output: Uint8Array, numbers: readonly bigint[]): Generator<Uint8Array> {
  for (const [index, word] of wordsOf(output).entries()) {
    const steps = [...numbers, 1n];
    const candidates = new Set([...steps.flatMap((step) => [word + step, word - step]), ...numbers, 0n]);
    for (const candidate of candidates) {
      if (candidate === word || candidate !== BigInt.asUintN(256, candidate)) continue;
      const changed = output.slice();
      changed.set(wordToBytes(candidate), 32 * index);
      yield changed;
    }
  }
}

function runWith(
  { evm, isLookingBack, run }: CheckUnderTest,
  replaced: Replacements,
): ReturnType<CheckUnderTest["run"]> {
  const before = evm.state.snapshot();
  for (const { reading, output } of replaced.values()) {
    if (reading.kind === "slot") evm.state.setStorage(reading.address, reading.slot, readWord(output));
    if (reading.kind === "ether") evm.state.setBalance(reading.address, readWord(output));
  }
  const stop = evm.observe({
    enter: ({ depth, address, input }) => {
      const replacement = depth === 0 && !isLookingBack() ? replaced.get(`${address} ${toHex(input)}`) : undefined;
      return replacement && { status: Status.Success, output: replacement.output };
    },
  });
  try {
    return run();
  } finally {
    stop();
    evm.state.restore(before);
  }
}
