/** Runs the properties and objectives. One whose inputs have not changed since it last ran keeps its answer. */

import { type Chain, functionCoder } from "../../../chain/index.ts";
import { type Account, accountOf, type Lane, Status, type Watch } from "../../../evm/index.ts";
import { describeDoc } from "../../../project/doc-text.ts";
import type { Failure } from "../../../search/target.ts";
import { readWord } from "../../../support/bytes.ts";
import { type Deployment, functionsOf } from "../deployment.ts";
import type { HarnessPlan } from "../plan.ts";
import type { Judge, Suspect } from "./judge.ts";
import { type CheckRole, checkRoleOf } from "./roles.ts";

export interface Check extends Suspect {
  role: CheckRole;
  contract: Account;
  selector: number;
  description: string | undefined;
  watch: Watch;
  /** It may have called an unknown cheatcode. Those calls are counted, so none may depend on a watch. */
  volatile: boolean;
  /** What it last said. */
  answered: boolean;
  gas: number;
  failures: readonly Failure[];
  score: bigint | undefined;
  /** Answers since the counters were drained, kept ones included. */
  count: number;
}

const NONE: readonly Failure[] = [];

export function checksOf({ chain, rules, fuzzed }: Deployment, plan: HarnessPlan): Check[] {
  if (plan.tests) return [];
  return fuzzed.flatMap(({ artifact, address }) =>
    functionsOf(artifact).flatMap((item) => {
      const role = checkRoleOf(item, rules);
      if (!role || (role !== "closing" && plan.invariants?.includes(item.name) === false)) return [];
      const { signature, selector } = functionCoder(item);
      return {
        key: `${artifact.name}.${signature}`,
        name: item.name,
        identities: new Map(),
        role,
        contract: accountOf(address),
        selector,
        description: describeDoc(artifact.docs[signature]),
        watch: chain.evm.watch(),
        volatile: false,
        answered: false,
        gas: 0,
        failures: NONE,
        score: undefined,
        count: 0,
      };
    }),
  );
}

export class Checker {
  readonly all: readonly Check[];
  /** Those that run after every call, and those that run at the end of a sequence. */
  readonly regular: readonly Check[];
  readonly closing: readonly Check[];
  readonly objectives: readonly Check[];
  readonly scores: (bigint | undefined)[];
  /**
   * Closing checks that fail right after set-up. They say how much a whole run did, such as that some deposit
   * succeeded, so a short sequence that fails them proves nothing.
   */
  readonly demanding: readonly Check[];
  unsupported = new Map<string, number>();
  private readonly chain: Chain;
  private readonly lane: Lane;
  private readonly judge: Judge;
  private readonly caller: Account;
  private readonly gas: number;

  constructor({ chain, rules }: Deployment, checks: readonly Check[], judge: Judge) {
    this.chain = chain;
    this.lane = chain.evm.lane;
    this.judge = judge;
    this.caller = accountOf(rules.checker);
    this.gas = rules.checkGas;
    this.all = checks;
    this.regular = checks.filter(({ role }) => role !== "closing");
    this.closing = checks.filter(({ role }) => role === "closing");
    this.objectives = checks.filter(({ role }) => role === "objective");
    this.scores = this.objectives.map(() => undefined);
    this.demanding = this.closing.filter((check) => {
      judge.begin();
      this.evaluate(check);
      return judge.failed;
    });
  }

  /**
   * Runs the regular checks, all of them if `force` is set. Returns their gas, skipped ones included: a watch errs
   * toward stale in ways that depend on the worker's past, and that must not show.
   */
  run(force: boolean): number {
    const { regular, objectives } = this;
    let gas = 0;
    for (let index = 0; index < regular.length; index++) {
      const check = regular[index];
      if (force || check.volatile || check.watch.stale) this.evaluate(check);
      else if (check.failures !== NONE) this.judge.failures.push(...check.failures);
      gas += check.gas;
      if (check.answered) check.count++;
    }
    for (let index = 0; index < objectives.length; index++) this.scores[index] = objectives[index].score;
    return gas;
  }

  close(): number {
    const { judge } = this;
    let gas = 0;
    for (const check of this.closing) {
      const earlier = judge.failures.length;
      judge.failed = false;
      this.evaluate(check);
      gas += check.gas;
      const isDemanding = this.demanding.includes(check);
      if (isDemanding) judge.failures.length = earlier;
      if (check.answered && !(isDemanding && judge.failed)) check.count++;
    }
    return gas;
  }

  /** Runs a check and drops its writes. */
  evaluate(check: Check): void {
    const { lane, judge } = this;
    const { state } = this.chain.evm;
    lane.aim(this.caller, check.contract);
    lane.words[(lane.inputEnd >>> 2) - 1] = check.selector;

    const before = state.snapshot();
    this.chain.cheats.lastFailure = undefined;
    check.watch.begin();
    const status = lane.call(4, this.gas);
    check.watch.end();
    check.gas = lane.gasUsed;
    check.volatile = lane.calledHost && this.collectUnsupported();

    if (check.role === "objective") {
      check.answered = status === Status.Success && lane.outputSize >= 32;
      check.score = check.answered ? BigInt.asIntN(256, readWord(lane.output())) : undefined;
    } else {
      const earlier = judge.failures.length;
      check.answered = judge.check(check, check.role, status);
      check.failures = judge.failures.length > earlier ? judge.failures.slice(earlier) : NONE;
    }
    // Only now, since the judge has to see DSTest's flag.
    state.restore(before);
  }

  /** Takes over the chain's count of calls to unknown cheatcodes. Returns whether there were any. */
  collectUnsupported(): boolean {
    const counts = Object.entries(this.chain.cheats.drainUnsupported());
    for (const [name, count] of counts) this.unsupported.set(name, (this.unsupported.get(name) ?? 0) + count);
    return counts.length > 0;
  }
}
