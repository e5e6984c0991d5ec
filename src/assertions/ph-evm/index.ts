/** The PhEvm contract, through which an assertion sees the transaction. */

import { selectorOf } from "../../chain/index.ts";
import type { Message, Reply } from "../../evm/index.ts";
import { type HostFunctions, HostTable } from "../host-table.ts";
import { ARITHMETIC_FUNCTIONS } from "./arithmetic.ts";
import { CALL_FUNCTIONS } from "./calls.ts";
import { explainDeclined } from "./fast.ts";
import { LOG_FUNCTIONS } from "./logs.ts";
import { READY_MADE_FUNCTIONS } from "./ready-made.ts";
import type { AssertionContext } from "./run.ts";
import { STORAGE_FUNCTIONS } from "./storage.ts";

const noFlow = (): bigint[] => Array(7).fill(0n);

const OTHER_FUNCTIONS: HostFunctions<AssertionContext> = {
  "log(string)": (run, text: string) => run.log(text),
  // Upstream answers with zeros under any trigger but their own, and those are inert here.
  "outflowContext() returns (uint256[7])": noFlow,
  "inflowContext() returns (uint256[7])": noFlow,
  "outflowRate() returns (uint256[7])": noFlow,
  "inflowRate() returns (uint256[7])": noFlow,
  "anomalyContext(address) returns (uint256)": () => 0n,
};

let table: HostTable<AssertionContext> | undefined;

/** Answers what `answerFast` did not. Undefined for a function that Cupel does not have. */
export function answer(run: AssertionContext, message: Message): Reply | undefined {
  table ??= new HostTable({
    ...ARITHMETIC_FUNCTIONS,
    ...CALL_FUNCTIONS,
    ...LOG_FUNCTIONS,
    ...STORAGE_FUNCTIONS,
    ...READY_MADE_FUNCTIONS,
    ...OTHER_FUNCTIONS,
  });
  run.gas = message.gas;
  const reply = table.answer(run, message) ?? explainDeclined(selectorOf(message.input), message.input.length);
  return reply && { ...reply, gasUsed: message.gas - run.gas };
}
