/** Tries a transaction and an assertion on a copy of a test's chain, out of sight of its pranks and expectations. */

import { Chain, fromHex } from "../chain/index.ts";
import { type Address, type Hex, type Outcome, type Snapshot, Status } from "../evm/index.ts";
import { assertionAddress } from "./addresses.ts";
import { logTo } from "./console.ts";
import { type Constructed, construct, type Rejected } from "./construct.ts";
import { AssertionRunner, type Fault, type Terms } from "./runner.ts";
import { inertWarnings } from "./triggers.ts";

export interface SandboxTrial extends Omit<Terms, "defaultSpec"> {
  /** For a creation, `to` is the new address. */
  transaction: { from: Address; to: Address; value: bigint; data: Uint8Array; creates: boolean; gas: number };
  createData: Hex;
  /** The selector of the one assertion function to run. Default: all that are triggered. */
  only?: number;
}

export type SandboxResult =
  | { kind: "passed" }
  /** No assertion function was triggered. */
  | { kind: "idle" }
  /** The assertion could not be set up. */
  | { kind: "rejected"; reason: string }
  /** The transaction itself failed. */
  | { kind: "reverted"; outcome: Outcome }
  | { kind: "failed"; fault: Fault; output: Uint8Array };

export class Sandbox {
  readonly #original: Chain;
  readonly #copy: Chain;
  readonly #runner: AssertionRunner;
  readonly #blank: Snapshot;
  readonly #warn: (message: string) => void;
  /** A test with parameters arms the same assertion in every case. */
  #last: { createData: Hex; made: Constructed | Rejected } | undefined;

  constructor(original: Chain, warn: (message: string) => void) {
    this.#warn = warn;
    this.#original = original;
    this.#copy = new Chain(original.build, {
      evm: { hardfork: original.evm.hardfork },
      cheats: original.cheats.options,
    });
    const { source, sourceOfPartition } = original.evm.state;
    if (source) this.#copy.evm.state.setSource(source);
    this.#copy.evm.state.sourceOfPartition = sourceOfPartition;
    this.#runner = new AssertionRunner(this.#copy, (text) => logTo(original, text));
    this.#blank = this.#copy.evm.state.snapshot();
  }

  attempt(trial: SandboxTrial): SandboxResult {
    if (this.#last?.createData !== trial.createData) {
      this.#last = { createData: trial.createData, made: construct(fromHex(trial.createData), assertionAddress(0)) };
    }
    const { made } = this.#last;
    if ("stage" in made) {
      const reason = this.#copy.decoder.describeFailure(made.outcome);
      return {
        kind: "rejected",
        reason: `The assertion's ${made.stage} failed, in its world with no other contract: ${reason}`,
      };
    }
    const { evm, storage } = this.#copy;
    const runner = this.#runner;
    evm.state.restore(this.#blank);
    storage.forget();
    this.#copy.applyDelta(this.#original.evm.state.delta(evm.state.beginning));
    const checks = runner
      .install(made, { ...trial, defaultSpec: "Legacy" })
      .filter(({ selector }) => selector === (trial.only ?? selector));

    for (const check of checks) for (const warning of inertWarnings(check.triggers)) this.#warn(warning);

    const { from, to, value, data, creates, gas } = trial.transaction;
    runner.transaction.begin();
    const outcome = creates
      ? evm.create({ from, at: to, value, code: data, gas })
      : evm.call({ from, to, value, data, gas });
    if (outcome.status !== Status.Success) return { kind: "reverted", outcome };
    runner.transaction.end();

    let ran = false;
    for (const check of checks) {
      for (const call of runner.dueList(check)) {
        ran = true;
        const status = runner.run(check, call);
        if (status !== Status.Success)
          return { kind: "failed", fault: runner.fault(check, status), output: evm.lane.output() };
      }
    }
    return { kind: ran ? "passed" : "idle" };
  }
}
