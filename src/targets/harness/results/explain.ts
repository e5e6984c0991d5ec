/** Runs a call slowly, to say what it did and where its failures arose. */

import { toHex } from "../../../chain/index.ts";
import { type Call, Verdict } from "../../../search/target.ts";
import type { TracedStep } from "../../runtime/chain-target.ts";
import type { ExplainedStep } from "../../subject.ts";
import type { HarnessTransaction } from "../calls/executor.ts";
import type { HarnessFailure } from "../failures/outcome-classifier.ts";
import { placeOf } from "../failures/places.ts";
import type { OpenHarness } from "../open-harness.ts";

export interface PlayedStep {
  transactions: HarnessTransaction[];
  succeeded: boolean;
}

/** Runs the rest of a call that the executor has begun, and lists its transactions. */
export function playStep({ executor, created, chain }: OpenHarness, call: Call, at: number): PlayedStep {
  const transactions: HarnessTransaction[] = [];
  const before = chain.evm.state.snapshot();
  executor.onTransaction = (transaction) => transactions.push(transaction);
  try {
    const succeeded = executor.finish(call, at) === Verdict.Success;
    if (succeeded && executor.changedCode && created.open) created.admit(before);
    return { transactions, succeeded };
  } finally {
    executor.onTransaction = undefined;
  }
}

export function describeTransaction(harness: OpenHarness, { handler, to, data, callback }: HarnessTransaction): string {
  const { chain } = harness;
  const own =
    handler.kind === "function"
      ? chain.decoder.describeCall(to, data)
      : `${chain.nameOf(to)}.${handler.kind}(${data.length > 0 ? toHex(data) : ""})`;
  return callback ? `${own}, calling back ${describeTransaction(harness, callback)}` : own;
}

function describeStep(harness: OpenHarness, call: Call, transactions: readonly HarnessTransaction[]): string {
  const texts = transactions.map((transaction) => describeTransaction(harness, transaction));
  if (harness.handlers.length === 0) return "no call";
  if (texts.length === 0) return `${harness.actions[call.action].key} (skipped)`;
  return texts.length > 1 ? `in one transaction: ${texts.join("; ")}` : texts[0];
}

/** Makes the call with tracing on and no oracle, and leaves the state as it was. */
export function traceCall(harness: OpenHarness, call: Call): TracedStep {
  const { chain, executor, classifier, runtime } = harness;
  return runtime.state.undoing(() => {
    classifier.begin();
    const at = executor.begin(call);
    const traced = chain.trace(() => playStep(harness, call, at));
    const { transactions } = traced.value;
    const value = transactions.reduce((sum, transaction) => sum + transaction.value, 0n);
    const step: ExplainedStep = {
      text: describeStep(harness, call, transactions),
      sender: chain.nameOf(executor.senders[executor.sender].address),
      ...(value > 0n ? { value: String(value) } : {}),
      ...(executor.seconds > 0 ? { seconds: String(executor.seconds) } : {}),
      ...(executor.blocks > 0 ? { blocks: String(executor.blocks) } : {}),
      ...(executor.gasPrice > 0n ? { gasPrice: String(executor.gasPrice) } : {}),
      traces: traced.calls,
      changes: traced.changes,
    };
    const failures = runtime.failures.reported as HarnessFailure[];
    return { step, failures: failures.map((failure) => ({ ...failure, place: placeOf(failure, traced) })) };
  });
}
