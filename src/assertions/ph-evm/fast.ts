/** The functions that nearly every assertion calls, answered in the engine's memory with no allocation. */

import { functionCoder } from "../../chain/index.ts";
import { type Reply, WORD } from "../../evm/index.ts";
import { copyWord, writeSmall } from "../../support/words.ts";
import { refuse } from "../host-table.ts";
import { ForkType } from "../transaction.ts";
import { ANY_KIND, callInputs } from "./call-inputs.ts";
import { ANSWER, DECLINED, numberAt } from "./in-place.ts";
import type { AssertionContext } from "./run.ts";
import { staticCallAt } from "./static-call.ts";

interface FastFunction {
  name: string;
  inputSize: number;
  /** `args` is the end of the arguments, and `size` their size. Returns the size of the answer. */
  answer(run: AssertionContext, args: number, size: number): number;
  /** Why it may decline. */
  refusal?: string;
}

function switchTo(run: AssertionContext, type: number, id: number): number {
  const position = run.transaction.position(type, id);
  if (position < 0) return DECLINED;
  run.forks.switchTo(position);
  return 0;
}

function adopter(run: AssertionContext): number {
  copyWord(run.adopter.limbs, 0, run.chain.evm.lane.words, ANSWER);
  return WORD;
}

/** The one id serves for the states before and after the call. */
function context({ call, chain, transaction }: AssertionContext): number {
  if (call < 0) return DECLINED;
  const { words } = chain.evm.lane;
  writeSmall(words, ANSWER, 0);
  words[ANSWER + 7] = transaction.selectorOf(call);
  writeSmall(words, ANSWER - 8, call);
  writeSmall(words, ANSWER - 16, call);
  return 3 * WORD;
}

const NO_SUCH_CALL = "no call has that id";
const TOO_LONG = "the answer is too long";

const FUNCTIONS: [signature: string, answer: FastFunction["answer"], refusal?: string][] = [
  ["forkPreTx()", (run) => switchTo(run, ForkType.PreTransaction, 0)],
  ["forkPostTx()", (run) => switchTo(run, ForkType.PostTransaction, 0)],
  ["forkPreState()", (run) => switchTo(run, ForkType.PreTransaction, 0)],
  ["forkPostState()", (run) => switchTo(run, ForkType.PostTransaction, 0)],
  ["forkPreCall(uint256)", (run, args) => switchTo(run, ForkType.PreCall, numberAt(run, args)), NO_SUCH_CALL],
  ["forkPostCall(uint256)", (run, args) => switchTo(run, ForkType.PostCall, numberAt(run, args)), NO_SUCH_CALL],
  [
    "staticcallAt(address,bytes,uint64,(uint8,uint256))",
    staticCallAt,
    "the transaction has no such point, or the calldata is malformed",
  ],
  ["getAssertionAdopter()", adopter],
  ["context()", context, "this run was not started by registerFnCallTrigger"],
  [
    "getCallInputs(address,bytes4)",
    (run, args) => callInputs(run, args, run.dialect === "early" ? ANY_KIND : "call"),
    TOO_LONG,
  ],
  ["getAllCallInputs(address,bytes4)", (run, args) => callInputs(run, args, ANY_KIND), TOO_LONG],
  ["getStaticCallInputs(address,bytes4)", (run, args) => callInputs(run, args, "staticcall"), TOO_LONG],
  ["getDelegateCallInputs(address,bytes4)", (run, args) => callInputs(run, args, "delegatecall"), TOO_LONG],
  ["getCallCodeInputs(address,bytes4)", (run, args) => callInputs(run, args, "callcode"), TOO_LONG],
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

export function answerFast(run: AssertionContext, inputEnd: number, inputSize: number): number {
  const found = inputSize < 4 ? undefined : lookUp(run.transaction.memory.getInt32(inputEnd - 4, true));
  return found && inputSize >= found.inputSize ? found.answer(run, inputEnd - 4, inputSize - 4) : DECLINED;
}

/** Undefined if the function is not one of these. */
export function explainDeclined(selector: number, inputSize: number): Reply | undefined {
  const found = lookUp(selector);
  return found && refuse(`${found.name}: ${inputSize < found.inputSize ? "the calldata is too short" : found.refusal}`);
}
