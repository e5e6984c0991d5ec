/** What a target and its oracles share: the chain, the state, and the failures, cost and counts of the present step. */

import type { Chain } from "../../chain/index.ts";
import type { Address, Evm } from "../../evm/index.ts";
import { ChainState } from "./chain-state.ts";
import { Failures } from "./failures.ts";
import type { OpenChain } from "./open-chain.ts";
import type { DeployedContract, Oracle, OracleContext, OracleFactory, StepInfo } from "./oracle.ts";
import type { ScriptRecorder } from "./script-recorder.ts";
import { CompositeState } from "./state.ts";
import { byName, Callers, type Counts, type Property } from "./stats.ts";
import type { WarningCode } from "./warnings.ts";

type Hook = "atStart" | "beforeTransaction" | "afterTransaction" | "afterCall" | "atEnd";

export class Runtime {
  readonly chain: Chain;
  readonly evm: Evm;
  /** The chain and all else that rolls back with it. */
  readonly state = new CompositeState();
  readonly chainState: ChainState;
  readonly failures = new Failures();
  readonly callers = new Callers();
  /** What set-up hashed, for the dictionary. */
  readonly setUpPreimages: Uint8Array[] = [];
  /** Contracts that were on a forked chain before set-up, and are under test all the same. */
  preexisting: readonly Address[] = [];
  /** Of the step so far, in gas: see `StepResult.cost`. */
  cost = 0;
  /** A finding is being explained, so no check is skipped, and each may take its time to say where it failed. */
  explaining = false;
  /** Set while a finding is being exported. */
  recorder: ScriptRecorder | undefined;
  /** An oracle is at work, so the calls that are being made are no part of the step. */
  isJudging = false;
  /** It changes whenever cached answers must be dropped. */
  epoch = 0;
  readonly #oracles: Oracle[] = [];
  /** The oracles that have each hook, so that a step pays only for those. */
  readonly #hooked: Record<Hook, Oracle[]> = {
    atStart: [],
    beforeTransaction: [],
    afterTransaction: [],
    afterCall: [],
    atEnd: [],
  };
  #step = 0;
  #probing = false;
  #cheatcodes = byName();
  #warnings: NonNullable<Counts["warnings"]> = {};

  constructor(opened: OpenChain) {
    this.chain = opened.chain;
    this.evm = opened.chain.evm;
    this.chainState = this.state.add(new ChainState(opened));
  }

  get oracles(): readonly Oracle[] {
    return this.#oracles;
  }

  /** Whether any oracle looks at single transactions. */
  get watchesTransactions(): boolean {
    return this.#hooked.beforeTransaction.length + this.#hooked.afterTransaction.length > 0;
  }

  /** Only during set-up. Oracles are asked in the order in which they were added. */
  addOracle<Added extends Oracle>(oracle: Added): Added {
    this.#oracles.push(oracle);
    for (const [hook, oracles] of Object.entries(this.#hooked)) if (oracle[hook as Hook]) oracles.push(oracle);
    return oracle;
  }

  /** Adds the oracles that the user asked for, and ends set-up. */
  seal(factories: readonly OracleFactory[], senders: OracleContext["senders"]): void {
    if (factories.length > 0) {
      const contracts = this.chainState.setUpWrites().flatMap((write): DeployedContract[] => {
        const artifact = write.kind === "code" && this.chain.identify(write.address);
        return artifact ? [{ artifact, address: write.address }] : [];
      });
      for (const factory of factories) this.addOracle(factory({ runtime: this, contracts, senders }));
    }
    this.state.seal();
  }

  beginStep(probe: boolean): void {
    const comparisons = probe || this.chain.logsEveryStep;
    if (comparisons !== this.#probing) {
      this.#probing = comparisons;
      this.evm.record({ comparisons });
    }
    this.#step++;
    this.isJudging = false;
    this.cost = 0;
    this.evm.coverage.clear();
    this.failures.clear();
  }

  /** A target calls these two around each transaction of a step, the second only if it succeeded. */
  beforeTransaction(): void {
    for (const oracle of this.#hooked.beforeTransaction) oracle.beforeTransaction?.();
  }

  afterTransaction(): void {
    this.isJudging = true;
    for (const oracle of this.#hooked.afterTransaction) {
      const known = this.failures.reported.length;
      oracle.afterTransaction?.();
      if (this.explaining) this.#explain(oracle, known);
    }
    this.isJudging = false;
  }

  afterCall(step: StepInfo): void {
    this.isJudging = true;
    const oracles = this.#hooked.afterCall;
    for (let index = 0; index < oracles.length; index++) {
      const known = this.failures.reported.length;
      oracles[index].afterCall?.(step);
      if (this.explaining) this.#explain(oracles[index], known);
    }
    this.isJudging = false;
  }

  check(hook: "atStart" | "atEnd"): void {
    this.isJudging = true;
    for (const oracle of this.#hooked[hook]) {
      const known = this.failures.reported.length;
      oracle[hook]?.();
      if (this.explaining) this.#explain(oracle, known);
    }
    this.isJudging = false;
  }

  #explain(oracle: Oracle, known: number): void {
    for (const failure of this.failures.reported.slice(known)) Object.assign(failure, oracle.explain?.(failure));
  }

  /** Counts a check of the property: once in a step, however many rules share it. */
  count(property: Property): void {
    if (property.lastStep !== this.#step) property.checks++;
    property.lastStep = this.#step;
  }

  /** However often a message is given, the summary has it once. */
  warn(code: WarningCode, message: string): void {
    const messages = this.#warnings[code] ?? byName();
    this.#warnings[code] = messages;
    messages[message] = 1;
  }

  /** Takes over the chain's count of calls to unknown cheatcodes, and tells whether there were any. */
  collectUnknownCheatcodes(): boolean {
    const counts = this.chain.cheats.drainUnsupported();
    let any = false;
    for (const name in counts) {
      this.#cheatcodes[name] = (this.#cheatcodes[name] ?? 0) + counts[name];
      any = true;
    }
    return any;
  }

  /** What belongs to no one handler or property, since the last time. */
  drainCounts(): Pick<Counts, "cheatcodes" | "warnings"> {
    this.collectUnknownCheatcodes();
    const counts = { cheatcodes: this.#cheatcodes, warnings: this.#warnings };
    this.#cheatcodes = byName();
    this.#warnings = {};
    return counts;
  }

  /**
   * Runs calls again with their frames and hashes recorded. The search must not notice, so they leave no change, no
   * feature, no failure and no count behind.
   */
  inspecting<Value>(run: () => Value): Value {
    const { evm, failures, cost } = this;
    const { coverage, recording } = evm;
    const [keys, reported] = [failures.keys.splice(0), failures.reported.splice(0)];
    const known = coverage.count;
    this.collectUnknownCheatcodes();
    evm.record({ frames: true, preimages: true, comparisons: false });
    try {
      return this.state.undoing(run);
    } finally {
      evm.record(recording);
      this.chain.cheats.drainUnsupported();
      coverage.forget(coverage.fresh.slice(known, coverage.count));
      failures.clear();
      failures.keys.push(...keys);
      failures.reported.push(...reported);
      this.cost = cost;
    }
  }
}
