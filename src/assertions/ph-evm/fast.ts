/**
 * The functions that nearly every assertion calls, answered in the engine's memory with no allocation. Byte strings
 * lie back to front there, so ABI word k of one that ends at `end` is the 32 bytes below `end - 32 * k`.
 */

import { functionCoder } from "../../chain/index.ts";
import type { Reply } from "../../evm/index.ts";
import {
  CALL,
  CALLCODE,
  DELEGATECALL,
  RECORD_ADDRESS,
  RECORD_BYTES,
  RECORD_CALLER,
  RECORD_CODE_ADDRESS,
  RECORD_GAS,
  RECORD_INPUT_SIZE,
  RECORD_KIND,
  RECORD_VALUE,
  RETURN_END,
  STATICCALL,
  WORD,
} from "../../evm/layout.ts";
import { refuse } from "../host-table.ts";
import { copyWord, putNumber } from "../raw.ts";
import { ForkType } from "../transaction.ts";
import type { Run } from "./run.ts";

/** In place of the size of an answer. */
export const DECLINED = -1;

const ANY_KIND = 0;
/** The limb index of the answer's first word. */
const ANSWER = (RETURN_END - WORD) / 4;
const CALL_INPUTS_HEAD = 7;

interface FastFunction {
  name: string;
  inputSize: number;
  /** `args` is the end of the arguments. Returns the size of the answer. */
  answer(run: Run, args: number): number;
  /** Why it may decline. */
  refusal?: string;
}

const target = new Uint32Array(5);

function switchTo(run: Run, type: number, id: number): number {
  const position = run.transaction.position(type, id);
  if (position < 0) return DECLINED;
  run.forks.switchTo(position);
  return 0;
}

/** Infinity for 2^32 or more. */
function firstNumber({ transaction: { memory } }: Run, args: number): number {
  for (let at = args - WORD + 4; at < args; at += 4) if (memory.getUint32(at) !== 0) return Number.POSITIVE_INFINITY;
  return memory.getUint32(args - WORD, true);
}

/** Answers with the seven fields of today's `CallInputs`. Early's decoder follows the offsets and skips the last. */
function callInputs(run: Run, args: number, kind: number): number {
  const { transaction } = run;
  const { memory } = transaction;
  const { words, bytes } = run.chain.evm.lane;
  for (let limb = 0; limb < 5; limb++) target[limb] = memory.getUint32(args - WORD + 4 * limb, true);
  const selector = memory.getUint32(args - WORD - 4, true);

  let count = 0;
  for (let id = nextOfKind(run, 0, selector, kind); id >= 0; id = nextOfKind(run, id + 1, selector, kind)) count++;
  putNumber(words, ANSWER, WORD);
  putNumber(words, ANSWER - 8, count);

  let written = 2 + count;
  let offset = ANSWER - 16;
  for (let id = nextOfKind(run, 0, selector, kind); id >= 0; id = nextOfKind(run, id + 1, selector, kind)) {
    const record = transaction.recordOf(id);
    const wholeSize = words[(record + RECORD_INPUT_SIZE) >> 2];
    const size = wholeSize < 4 ? wholeSize : wholeSize - 4;
    const head = ANSWER - 8 * written;
    putNumber(words, offset, (written - 2) * WORD);
    offset -= 8;
    putNumber(words, head, CALL_INPUTS_HEAD * WORD);
    putNumber(words, head - 8, words[(record + RECORD_GAS) >> 2]);
    words[head - 7] = words[(record + RECORD_GAS + 4) >> 2];
    copyWord(words, (record + RECORD_CODE_ADDRESS) >> 2, words, head - 16);
    copyWord(words, (record + RECORD_ADDRESS) >> 2, words, head - 24);
    copyWord(words, (record + RECORD_CALLER) >> 2, words, head - 32);
    copyWord(words, (record + RECORD_VALUE) >> 2, words, head - 40);
    putNumber(words, head - 48, id);
    putNumber(words, head - 56, size);

    const dataWords = Math.ceil(size / WORD);
    const dataEnd = (head - 56) * 4;
    if (size % WORD !== 0) putNumber(words, head - 56 - 8 * dataWords, 0);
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

function adopter(run: Run): number {
  copyWord(run.adopter.limbs, 0, run.chain.evm.lane.words, ANSWER);
  return WORD;
}

/** The one id serves for the states before and after the call. */
function context({ call, chain, transaction }: Run): number {
  if (call < 0) return DECLINED;
  const { words } = chain.evm.lane;
  putNumber(words, ANSWER, 0);
  words[ANSWER + 7] = transaction.selectorOf(call);
  putNumber(words, ANSWER - 8, call);
  putNumber(words, ANSWER - 16, call);
  return 3 * WORD;
}

/** Far more than any gas limit lets an assertion copy. */
const MAX_ANSWER = 8 * 2 ** 20;
const NO_SUCH_CALL = "no call has that id";
const TOO_LONG = "the answer is too long";

const FUNCTIONS: [signature: string, answer: FastFunction["answer"], refusal?: string][] = [
  ["forkPreTx()", (run) => switchTo(run, ForkType.PreTransaction, 0)],
  ["forkPostTx()", (run) => switchTo(run, ForkType.PostTransaction, 0)],
  ["forkPreState()", (run) => switchTo(run, ForkType.PreTransaction, 0)],
  ["forkPostState()", (run) => switchTo(run, ForkType.PostTransaction, 0)],
  ["forkPreCall(uint256)", (run, args) => switchTo(run, ForkType.PreCall, firstNumber(run, args)), NO_SUCH_CALL],
  ["forkPostCall(uint256)", (run, args) => switchTo(run, ForkType.PostCall, firstNumber(run, args)), NO_SUCH_CALL],
  ["getAssertionAdopter()", adopter],
  ["context()", context, "this run was not started by registerFnCallTrigger"],
  [
    "getCallInputs(address,bytes4)",
    (run, args) => callInputs(run, args, run.dialect === "early" ? ANY_KIND : CALL),
    TOO_LONG,
  ],
  ["getAllCallInputs(address,bytes4)", (run, args) => callInputs(run, args, ANY_KIND), TOO_LONG],
  ["getStaticCallInputs(address,bytes4)", (run, args) => callInputs(run, args, STATICCALL), TOO_LONG],
  ["getDelegateCallInputs(address,bytes4)", (run, args) => callInputs(run, args, DELEGATECALL), TOO_LONG],
  ["getCallCodeInputs(address,bytes4)", (run, args) => callInputs(run, args, CALLCODE), TOO_LONG],
];

let bySelector: Map<number, FastFunction> | undefined;

/** Selectors are keyed as signed numbers, which V8 hashes without allocating. */
function lookUp(selector: number): FastFunction | undefined {
  bySelector ??= new Map(
    FUNCTIONS.map(([signature, answer, refusal]) => {
      const { selector, name, item } = functionCoder(signature);
      return [selector | 0, { name, inputSize: 4 + WORD * item.inputs.length, answer, refusal }];
    }),
  );
  return bySelector.get(selector | 0);
}

export function answerFast(run: Run, inputEnd: number, inputSize: number): number {
  const found = inputSize < 4 ? undefined : lookUp(run.transaction.memory.getInt32(inputEnd - 4, true));
  return found && inputSize >= found.inputSize ? found.answer(run, inputEnd - 4) : DECLINED;
}

/** Undefined if the function is not one of these. */
export function explainDeclined(selector: number, inputSize: number): Reply | undefined {
  const found = lookUp(selector);
  return found && refuse(`${found.name}: ${inputSize < found.inputSize ? "the calldata is too short" : found.refusal}`);
}
