/** `staticcallAt`, as a nested call on the lane. It comes from the adopter, and its gas is charged to the assertion. */

import { LANE_INPUT_LIMIT, RETURN_END, Status, WORD } from "../../evm/index.ts";
import { copyWord, writeSmall } from "../../support/words.ts";
import { ANSWER, copyAddress, DECLINED, MAX_ANSWER, numberAt } from "./in-place.ts";
import type { AssertionContext } from "./run.ts";

const HEAD = 5 * WORD;
/** The offset of the result, `ok`, the offset of the data, and its length. */
const ANSWER_HEAD = 4 * WORD;

export function staticCallAt(run: AssertionContext, args: number, size: number): number {
  const { evm } = run.chain;
  const { lane, state } = evm;
  const { words, bytes, inputEnd } = lane;
  if (size < HEAD) return DECLINED;
  const position = run.transaction.position(numberAt(run, args - 3 * WORD), numberAt(run, args - 4 * WORD));
  const offset = numberAt(run, args - WORD);
  if (position < 0 || offset + WORD > size) return DECLINED;
  const length = numberAt(run, args - offset);
  if (offset + WORD + length > size || length > LANE_INPUT_LIMIT) return DECLINED;
  const gas = evm.hostGas;
  const limit = Math.min(gas, numberAt(run, args - 2 * WORD));
  copyWord(run.adopter.limbs, 0, words, lane.sender);
  copyAddress(run, args, words, lane.target);

  // The lane still holds calldata that is in use: the run's selector, or that of a `staticcallAt` further up.
  const selector = words[inputEnd / 4 - 1];
  const outer = run.staticCalls++ > 0 ? bytes.slice(inputEnd - length, inputEnd) : undefined;
  const dataEnd = args - offset - WORD;
  bytes.copyWithin(inputEnd - length, dataEnd - length, dataEnd);
  const here = state.snapshot();
  run.forks.switchTo(position);
  const status = lane.peek(length, limit, true);
  state.restore(here);
  run.staticCalls--;
  if (outer) bytes.set(outer, inputEnd - length);
  words[inputEnd / 4 - 1] = selector;

  evm.hostGas = gas - lane.gasUsed;
  const { outputSize } = lane;
  if (outputSize > MAX_ANSWER) return DECLINED;
  const padded = Math.ceil(outputSize / WORD) * WORD;
  const outputEnd = RETURN_END - ANSWER_HEAD;
  bytes.copyWithin(outputEnd - outputSize, RETURN_END - outputSize, RETURN_END);
  if (padded > outputSize) bytes.fill(0, outputEnd - padded, outputEnd - outputSize);
  writeSmall(words, ANSWER, WORD);
  writeSmall(words, ANSWER - 8, status === Status.Success ? 1 : 0);
  writeSmall(words, ANSWER - 16, 2 * WORD);
  writeSmall(words, ANSWER - 24, outputSize);
  return ANSWER_HEAD + padded;
}
