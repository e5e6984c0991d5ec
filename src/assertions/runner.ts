/** Runs Solidity assertions against a recorded transaction, and leaves no trace of the runs in the state. */

import { type Chain, classifyRevert, selectorOf, selectorToHex, ZERO_ADDRESS } from "../chain/index.ts";
import { type Account, type Address, accountOf, type Reply, type Status } from "../evm/index.ts";
import { ASSERTION_CALLER, PH_EVM } from "./addresses.ts";
import type { Constructed } from "./construct.ts";
import { AssertionForks } from "./forks.ts";
import { refuse } from "./host-table.ts";
import { answerFast } from "./ph-evm/fast.ts";
import { DECLINED } from "./ph-evm/in-place.ts";
import { answer } from "./ph-evm/index.ts";
import type { AssertionContext, PrecompileDialect } from "./ph-evm/run.ts";
import { type AssertionSpec, forbiddenName } from "./specs.ts";
import { RecordedTransaction } from "./transaction.ts";
import { fires, type Trigger } from "./triggers.ts";

export const DEFAULT_ASSERTION_GAS = 3_000_000;
/** Each run counts as a transaction, so its limit includes this. */
export const BASE_GAS = 21_000;

const CALLER = accountOf(ASSERTION_CALLER);

export interface Terms {
  adopter: Address;
  dialect: PrecompileDialect;
  gas: number;
  /** For an assertion that registers none. */
  defaultSpec: AssertionSpec;
}

/** One function of an installed assertion. */
export interface AssertionFunction {
  readonly assertion: Account;
  readonly selector: number;
  readonly triggers: readonly Trigger[];
  readonly adopter: Account;
  readonly dialect: PrecompileDialect;
  readonly spec: AssertionSpec;
  readonly gas: number;
}

export type Fault = "violated" | "panicked" | "out of gas" | "unsupported call" | "forbidden call";

/** Stands for the whole transaction where a call's id is expected. */
const NO_CALL = -1;

export class AssertionRunner {
  readonly transaction: RecordedTransaction;
  /** The first selector that the last run asked of PhEvm in vain. */
  unsupported: number | undefined;
  /** The first function that the last run called although its spec forbids it. */
  forbidden: string | undefined;
  /** What `due` found: the id of the call that each run is for, or -1. */
  readonly dueCalls: number[] = [];
  readonly #chain: Chain;
  readonly #run: AssertionContext;
  #spec: AssertionSpec = "Experimental";
  #running = false;

  constructor(chain: Chain, log: (text: string) => void) {
    const { evm } = chain;
    this.#chain = chain;
    this.transaction = new RecordedTransaction(evm);
    const run: AssertionContext = {
      chain,
      transaction: this.transaction,
      forks: new AssertionForks(evm),
      adopter: accountOf(ZERO_ADDRESS),
      dialect: "current",
      call: NO_CALL,
      gas: 0,
      staticCalls: 0,
      log,
    };
    this.#run = run;
    evm.serve(PH_EVM, (message): Reply => {
      if (!this.#running) return refuse("PhEvm answers only while an assertion function runs");
      const forbidden = forbiddenName(this.#spec, selectorOf(message.input));
      this.forbidden ??= forbidden;
      if (forbidden) return refuse(`${forbidden} is not allowed under the ${this.#spec} spec`);
      const reply = answer(run, message);
      if (reply) return reply;
      this.unsupported ??= selectorOf(message.input);
      return refuse(`PhEvm has no function with the selector ${selectorToHex(selectorOf(message.input))}`);
    });
    chain.label(PH_EVM, "ph");
    evm.serveRaw(PH_EVM, (inputEnd, inputSize) => {
      const isForbidden = forbiddenName(this.#spec, this.transaction.memory.getInt32(inputEnd - 4, true)) !== undefined;
      return this.#running && !isForbidden ? answerFast(run, inputEnd, inputSize) : DECLINED;
    });
  }

  /** Puts the assertion into the state. */
  install(
    { address, code, storage, triggers, spec }: Constructed,
    { adopter, dialect, gas, defaultSpec }: Terms,
  ): AssertionFunction[] {
    const { state } = this.#chain.evm;
    this.#chain.keepOnEveryFork(address);
    state.setCode(address, code);
    state.setBalance(address, 2n ** 256n - 1n);
    for (const [slot, value] of storage) state.setStorage(address, slot, value);
    const shared = {
      assertion: accountOf(address),
      adopter: accountOf(adopter),
      dialect,
      gas,
      spec: spec ?? defaultSpec,
    };
    return [...triggers].map(([selector, list]) => ({ ...shared, selector, triggers: list }));
  }

  /** How often the check has to run for the transaction that just ended. The runs are in `dueCalls`. */
  due({ triggers, adopter }: AssertionFunction): number {
    const { transaction, dueCalls } = this;
    let count = 0;
    let once = false;
    for (const trigger of triggers) {
      if (trigger.kind !== "eachCall") once ||= fires(trigger, transaction, adopter);
      else {
        let id = transaction.nextCall(0, adopter.limbs, trigger.selector);
        for (; id >= 0; id = transaction.nextCall(id + 1, adopter.limbs, trigger.selector)) dueCalls[count++] = id;
      }
    }
    if (once) dueCalls[count++] = NO_CALL;
    return count;
  }

  dueList(check: AssertionFunction): number[] {
    const count = this.due(check);
    return this.dueCalls.slice(0, count);
  }

  /** Afterwards the lane describes the run. */
  run(check: AssertionFunction, call: number): Status {
    const { lane } = this.#chain.evm;
    const { words } = lane;
    const run = this.#run;
    run.adopter = check.adopter;
    run.dialect = check.dialect;
    run.call = call;
    run.staticCalls = 0;
    run.forks.begin(check.assertion, this.transaction.after);
    this.unsupported = this.forbidden = undefined;
    this.#spec = check.spec;

    lane.aim(CALLER, check.assertion);
    words[lane.inputEnd / 4 - 1] = check.selector;
    this.#running = true;
    try {
      return lane.inspect(4, check.gas - BASE_GAS);
    } finally {
      this.#running = false;
    }
  }

  /** Why the run that just ended with this status failed. */
  fault(check: AssertionFunction, status: Status): Fault {
    const { lane } = this.#chain.evm;
    if (this.unsupported !== undefined) return "unsupported call";
    if (this.forbidden !== undefined) return "forbidden call";
    const { kind } = classifyRevert({ status, output: lane.output() });
    if (kind === "panic") return "panicked";
    // When a call runs dry, its caller keeps a 64th of the gas and passes on an empty revert.
    const drained = kind === "empty" && lane.gasUsed > (check.gas - BASE_GAS) * 0.9;
    return kind === "out of gas" || drained ? "out of gas" : "violated";
  }
}
