/** `getCallInputs` and its kin, straight from the engine's frame records. */

import { type FrameKind, WORD } from "../../evm/index.ts";
import { copyWord, writeSmall } from "../../support/words.ts";
import { ANSWER, copyAddress, DECLINED, MAX_ANSWER } from "./in-place.ts";
import type { AssertionContext } from "./run.ts";

export const ANY_KIND = undefined;
const CALL_INPUTS_HEAD = 7;

const target = new Uint32Array(8);

/** Answers with the seven fields of today's `CallInputs`. Early's decoder follows the offsets and skips the last. */
export function callInputs(run: AssertionContext, args: number, kind: FrameKind | undefined): number {
  const { transaction } = run;
  const { memory } = transaction;
  const { lane, frameRecords: records } = run.chain.evm;
  const { words, bytes } = lane;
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
    const wholeSize = records.inputSize(record);
    const size = wholeSize < 4 ? wholeSize : wholeSize - 4;
    const head = ANSWER - 8 * written;
    writeSmall(words, offset, (written - 2) * WORD);
    offset -= 8;
    writeSmall(words, head, CALL_INPUTS_HEAD * WORD);
    writeSmall(words, head - 8, records.gas(record) % 2 ** 32);
    words[head - 7] = records.gas(record) / 2 ** 32;
    copyWord(words, records.limbsOf(record, "codeAddress"), words, head - 16);
    copyWord(words, records.limbsOf(record, "address"), words, head - 24);
    copyWord(words, records.limbsOf(record, "caller"), words, head - 32);
    copyWord(words, records.limbsOf(record, "value"), words, head - 40);
    writeSmall(words, head - 48, id);
    writeSmall(words, head - 56, size);

    const dataWords = Math.ceil(size / WORD);
    const dataEnd = (head - 56) * 4;
    if (size % WORD !== 0) writeSmall(words, head - 56 - 8 * dataWords, 0);
    bytes.copyWithin(dataEnd - size, records.inputStart(record), records.inputStart(record) + size);
    written += CALL_INPUTS_HEAD + 1 + dataWords;
    if (written * WORD > MAX_ANSWER) return DECLINED;
  }
  return written * WORD;
}

function nextOfKind(
  { transaction, chain }: AssertionContext,
  from: number,
  selector: number,
  kind: FrameKind | undefined,
): number {
  let id = transaction.nextCall(from, target, selector);
  while (id >= 0 && kind !== ANY_KIND && chain.evm.frameRecords.kind(transaction.recordOf(id)) !== kind) {
    id = transaction.nextCall(id + 1, target, selector);
  }
  return id;
}
