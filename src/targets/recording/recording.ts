/** Runs a set-up and its unit tests once, and keeps what each did. */

import type { AbiFunction } from "abitype";
import { type Chain, functionCoder, toAddress, ZERO_ADDRESS } from "../../chain/index.ts";
import { type Address, Status } from "../../evm/index.ts";
import type { Deployment } from "../harness/deployment.ts";
import { functionsIn, provenanceOf } from "./contracts.ts";
import { recordSteps, StepRecorder } from "./recorder.ts";
import { arbitraryStyle, sampleArguments } from "./sample-arguments.ts";
import { openSetUp, type PlannedSetUp, type SetUpSource } from "./set-ups.ts";
import type { RecordedStep } from "./steps.ts";

export interface RecordedTest {
  name: string;
  steps: RecordedStep[];
  /** Cupel made it up, so it shows nothing of what the project means. */
  isInvented?: boolean;
}

/** Plain data. */
export interface Recording {
  source: SetUpSource;
  /** The address of the test or script. */
  driver?: Address;
  /** From an empty chain. */
  setUp: RecordedStep[];
  /** The tests that pass. Each begins in the state that set-up left. */
  tests: RecordedTest[];
  failedTests: string[];
  /** Contracts that were there before set-up, as on a fork. */
  preexisting?: Address[];
  /** What was made up to let a script run. */
  guesses: string[];
}

/** A test with parameters is tried with this many sets of arguments, and the first that passes is kept. */
const ARGUMENT_TRIES = 4;
/** A test that loops over thousands of calls shows nothing that its first ones do not. */
const MAX_TEST_STEPS = 200;

function recordTest({ chain, rules, address }: Deployment, item: AbiFunction): RecordedStep[] | undefined {
  const { evm } = chain;
  for (let variant = 0; variant < (item.inputs.length === 0 ? 1 : ARGUMENT_TRIES); variant++) {
    const data = functionCoder(item).input.encode(sampleArguments(item.inputs, arbitraryStyle(variant)));
    const before = evm.state.snapshot();
    let passed = false;
    const steps = recordSteps(chain, () => {
      const { status } = evm.call({ from: rules.deployer, to: address, data, gas: rules.callGas });
      passed = status === Status.Success && !chain.cheats.failedFlag;
    });
    evm.state.restore(before);
    if (passed) return steps.slice(0, MAX_TEST_STEPS);
  }
  return undefined;
}

/** Accounts and mocks that the test has not labelled go by the names of its variables. */
export function labelByVariables({ chain, address, artifact }: Deployment): void {
  const { storage, types } = artifact.storageLayout;
  for (const { label, slot, offset, type } of storage) {
    if (!/^(address|contract )/.test(types[type].label)) continue;
    const named = toAddress(chain.evm.state.storage(address, BigInt(slot)) >> BigInt(8 * offset));
    const isNameless =
      chain.evm.state.codeBase(named) < 0 || provenanceOf(chain.build, chain.identify(named)) === "mock";
    if (isNameless && named !== ZERO_ADDRESS && named !== address && chain.labelOf(named) === undefined)
      chain.label(named, label);
  }
}

/** Throws `InputError` if set-up fails. Returns the reason if it asks to be skipped. */
export function recordSetUp(setUp: PlannedSetUp): Recording | { skipped: string } {
  const guesses: string[] = [];
  let recorder: StepRecorder | undefined;
  const onChain = (chain: Chain): void => {
    recorder = new StepRecorder(chain);
  };
  const deployment = openSetUp(setUp, { onChain, guessed: (note) => guesses.push(note) });
  if (deployment.skipped !== undefined) return { skipped: deployment.skipped };
  labelByVariables(deployment);
  const { kind, id, name } = setUp;
  const steps = recorder?.finish() ?? [];
  const recording: Recording = {
    source: { kind, id, name },
    driver: deployment.address,
    setUp: steps,
    tests: [],
    failedTests: [],
    guesses,
  };
  for (const item of functionsIn(deployment.artifact)) {
    if (kind !== "test" || !/^test(?!Fail)/.test(item.name)) continue;
    const steps = recordTest(deployment, item);
    if (steps) recording.tests.push({ name: item.name, steps });
    else recording.failedTests.push(item.name);
  }
  return recording;
}
