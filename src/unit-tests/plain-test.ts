/** One test without parameters, in the state that `setUp` left. */

import type { AbiFunction } from "abitype";
import { type CallTrace, classifyRevert, concatBytes, functionCoder, keccak, skipReason } from "../chain/index.ts";
import { type Outcome, Status } from "../evm/index.ts";
import { type Deployment, preludeOf, runStage } from "../targets/harness/deployment.ts";
import { admitsFailure, OWN_FAILURE } from "../targets/harness/failures/legacy-assertions.ts";
import type { TestResult } from "./results.ts";

type Judgement = Pick<TestResult, "status" | "reason">;

const ZERO_ARGUMENT_BYTES = 8192;

/** With `explain`, even a test that passes is run again for its logs and trace. */
export function runPlainTest(deployment: Deployment, item: AbiFunction, explain: boolean): TestResult {
  const { chain, rules, address } = deployment;
  const { state } = chain.evm;
  const { signature: name, selector, input } = functionCoder(item);
  const call = (): Outcome =>
    chain.evm.call({ from: rules.deployer, to: address, data: input.encode([]), gas: rules.callGas });

  const afterSetUp = state.snapshot();
  try {
    for (const data of preludeOf(deployment, selector)) {
      const reason = runStage(deployment, "beforeTestSetup", data);
      if (reason !== undefined) return { name, status: "skipped", reason };
    }
    const start = state.snapshot();
    const outcome = call();
    const result = { name, ...judge(deployment, outcome), gas: outcome.gasUsed };
    if (result.status !== "failed" && !explain) return result;
    state.restore(start);
    const { calls, place: reverted, flagPlace, console: logs } = chain.trace(call);
    const place = reverted ?? flagPlace;
    return { ...result, place: result.status === "failed" ? place : undefined, logs, trace: calls[0] as CallTrace };
  } finally {
    state.restore(afterSetUp);
  }
}

/** For a test with parameters: what it tells `vm.skip` when they are all zero or empty. */
export function reasonToSkip({ chain: { evm }, rules, address }: Deployment, item: AbiFunction): string | undefined {
  const data = concatBytes(keccak(functionCoder(item).signature).subarray(0, 4), new Uint8Array(ZERO_ARGUMENT_BYTES));
  const before = evm.state.snapshot();
  const { status, output } = evm.call({ from: rules.deployer, to: address, data, gas: rules.callGas });
  evm.state.restore(before);
  return status === Status.Revert ? skipReason(output) : undefined;
}

function judge(deployment: Deployment, outcome: Outcome): Judgement {
  const { cheats, decoder } = deployment.chain;
  if (outcome.status === Status.Success) {
    if (admitsFailure(deployment)) return { status: "failed", reason: OWN_FAILURE };
    return cheats.failedFlag ? { status: "failed", reason: cheats.lastFailure ?? "fail()" } : { status: "passed" };
  }
  const revert = classifyRevert(outcome);
  if (revert.kind === "skipped") return { status: "skipped", reason: revert.text };
  if (revert.kind === "rejected") return { status: "failed", reason: "vm.assume rejected the only case" };
  return { status: "failed", reason: cheats.failedAssertion(outcome.output) ?? decoder.describeFailure(outcome) };
}
