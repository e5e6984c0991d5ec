/** States a harness's failure for an exported test. The bug may be fixed by now, so this follows from the key alone. */

import { CHEATCODE_ADDRESS, functionCoder } from "../../../chain/index.ts";
import type { Failure } from "../../../search/target.ts";
import { binary, type Expectation, type StatedCheck, type Statement } from "../../runtime/script.ts";
import type { ScriptRecorder } from "../../runtime/script-recorder.ts";
import { ASSERTION_PANIC } from "../dialects.ts";
import type { HarnessCheck } from "../failures/checks.ts";
import { type Cause, causeOf, FLAG_SLOT } from "../failures/outcome-classifier.ts";
import { assertionEvents } from "../failures/signals.ts";
import type { OpenHarness } from "../open-harness.ts";

const TRUE = functionCoder("f() returns (bool)").output.encode([true]);
const FLAG_IS_CLEAR: Statement = {
  kind: "require",
  condition: binary({ kind: "slot", address: CHEATCODE_ADDRESS, slot: FLAG_SLOT }, "==", { kind: "number", value: 0n }),
};

export function stateFailure(
  harness: OpenHarness,
  failure: Failure,
  recorder: ScriptRecorder,
): StatedCheck | undefined {
  const cause = causeOf(failure);
  if (cause === undefined) return undefined;
  const after = cause === "flag" ? [FLAG_IS_CLEAR] : [];
  const check = harness.checker.all.find(({ key }) => failure.key.startsWith(`${key} `));
  if (!check) return { must: ofHandler(harness, cause), after };

  const { rules } = harness.deployment;
  const data = functionCoder(`${check.name}()`).input.encode([]);
  const [call] = recorder.record(() =>
    harness.runtime.state.undoing(() =>
      harness.chain.evm.call({ from: rules.checker, to: check.contract.address, data, gas: rules.checkGas }),
    ),
  );
  return { after: [{ ...call, must: ofCheck(harness, check, cause), isCheck: true } as Statement, ...after] };
}

function noEvent({ chain }: OpenHarness): Expectation {
  return { kind: "notEmit", signatures: [...assertionEvents(chain.build).keys()] };
}

function ofHandler(harness: OpenHarness, cause: Cause): Expectation {
  const { panics } = harness.deployment.rules;
  if (cause === "event") return noEvent(harness);
  if (cause === "invalid") return { kind: "notInvalid" };
  if (cause === "revert") return { kind: "succeed", orSkip: true };
  return { kind: "notAssert", panics, messages: cause === "flag" || panics.includes(ASSERTION_PANIC) };
}

function ofCheck(harness: OpenHarness, { role }: HarnessCheck, cause: Cause): Expectation {
  if (cause === "event") return noEvent(harness);
  if (role === "inverted") return { kind: "revert" };
  return role === "property" ? { kind: "return", data: TRUE } : { kind: "succeed" };
}
