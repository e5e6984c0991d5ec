/** `getCallInputs` and its kin, straight from the engine's frame records. */

import {
  RECORD_ADDRESS,
  RECORD_BYTES,
  RECORD_CALLER,
  RECORD_CODE_ADDRESS,
  RECORD_GAS,
  RECORD_INPUT_SIZE,
  RECORD_KIND,
  RECORD_VALUE,
  WORD,
} from "../../evm/layout.ts";
import { copyWord, writeSmall } from "../../search/words.ts";
import { ANSWER, copyAddress, DECLINED, MAX_ANSWER } from "./in-place.ts";
import type { Run } from "./run.ts";

export const ANY_KIND = 0;
const CALL_INPUTS_HEAD = 7;

const target = new Uint32Array(8);

/** Answers with the seven fields of today's `CallInputs`. Early's decoder follows the offsets and skips the last. */
export function callInputs(run: Run, args: number, kind: number): number {
  const { transaction } = run;
  const { memory } = transaction;
  const { words, bytes } = run.chain.evm.lane;
  copyAddress(run, args, target, 0);
  const selector = memory.getUint32(args - WORD - 4, true);

  let count = 0;
  for (let id = nextOfKind(run, 0, selector, kind); id >= 0; id = nextOfKind(run, id + 1, selector, kind)) count++;
  writeSmall(words, ANSWER, WORD);
  writeSmall(words, ANSWER - 8, count);

  let written = 2 + count;
  let offset = ANSWER - 16;
  for (let id = nextOfKind(run, 0, selector, kind); id >= 0; id = nextOfKind(run, id + 1, selector, kind)) {
    const record = transaction.recordOf(id);
    const wholeSize = words[(record + RECORD_INPUT_SIZE) >> 2];
    const size = wholeSize < 4 ? wholeSize : wholeSize - 4;
    const head = ANSWER - 8 * written;
    writeSmall(words, offset, (written - 2) * WORD);
    offset -= 8;
    writeSmall(words, head, CALL_INPUTS_HEAD * WORD);
    writeSmall(words, head - 8, words[(record + RECORD_GAS) >> 2]);
    words[head - 7] = words[(record + RECORD_GAS + 4) >> 2];
    copyWord(words, (record + RECORD_CODE_ADDRESS) >> 2, words, head - 16);
    copyWord(words, (record + RECORD_ADDRESS) >> 2, words, head - 24);
    copyWord(words, (record + RECORD_CALLER) >> 2, words, head - 32);
    copyWord(words, (record + RECORD_VALUE) >> 2, words, head - 40);
    writeSmall(words, head - 48, id);
    writeSmall(words, head - 56, size);

    const dataWords = Math.ceil(size / WORD);
    const dataEnd = (head - 56) * 4;
    if (size % WORD !== 0) writeSmall(words, head - 56 - 8 * dataWords, 0);
    bytes.copyWithin(dataEnd - size, record + RECORD_BYTES, record + RECORD_BYTES + size);
    written += CALL_INPUTS_HEAD + 1 + dataWords;
    if (written * WORD > MAX_ANSWER) return DECLINED;
  }
  return written * WORD;
}

function nextOfKind({ transaction }: Run, from: number, selector: number, kind: number): number {
  let id = transaction.nextCall(from, target, selector);
  while (id >= 0 && kind !== ANY_KIND && transaction.memory.getUint8(transaction.recordOf(id) + RECORD_KIND) !== kind) {
    id = transaction.nextCall(id + 1, target, selector);
  }
  return id;
}
