/** A harness's properties, invariants and objectives, as an oracle. */

import { functionCoder } from "../../../chain/index.ts";
import { type Account, accountOf, Status } from "../../../evm/index.ts";
import { describeDoc } from "../../../project/doc-text.ts";
import { readWord } from "../../../support/bytes.ts";
import { CachedCheck } from "../../runtime/cached-check.ts";
import type { FailureSource, ReportedFailure } from "../../runtime/failures.ts";
import type { Objective, Oracle, Remarks, StepInfo } from "../../runtime/oracle.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { newProperty, type Property } from "../../runtime/stats.ts";
import { times } from "../../runtime/summary.ts";
import { type Deployment, functionsOf } from "../deployment.ts";
import type { HarnessPlan } from "../plan.ts";
import type { FailureOwner, HarnessFailure, OutcomeClassifier } from "./outcome-classifier.ts";
import { firstLineOf, placeOf } from "./places.ts";
import { type CheckRole, checkRoleOf } from "./roles.ts";
import { VerdictWatch } from "./verdicts.ts";

/** A function of the harness that is called to judge a state. */
export interface HarnessCheck extends FailureOwner, Objective {
  name: string;
  role: CheckRole;
  contract: Account;
  selector: number;
  /** Undefined for an objective. */
  property: Property | undefined;
}

export function checksOf({ rules, fuzzed }: Deployment, plan: HarnessPlan): HarnessCheck[] {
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
        property: role === "objective" ? undefined : newProperty(item.name, describeDoc(artifact.docs[signature])),
        score: undefined,
      };
    }),
  );
}

export class Checker implements Oracle {
  readonly all: readonly HarnessCheck[];
  readonly properties: readonly Property[];
  readonly objectives: readonly HarnessCheck[];
  readonly #runtime: Runtime;
  readonly #classifier: OutcomeClassifier;
  readonly #caller: Account;
  readonly #gas: number;
  /** Those that run after every call, each with its cached answer. */
  readonly #regular: readonly HarnessCheck[];
  readonly #cached: readonly CachedCheck[];
  /** Those that run at the end of a sequence. */
  readonly #closing: readonly HarnessCheck[];
  /**
   * Closing checks that fail right after set-up, with their messages. They say how much a whole run did, such as that
   * some deposit succeeded, so a short sequence that fails them proves nothing.
   */
  readonly #failingFromSetUp = new Map<HarnessCheck, string>();
  /** While a finding is explained, the check that reported each key. */
  readonly #reporters = new Map<string, HarnessCheck>();

  constructor(runtime: Runtime, { rules }: Deployment, checks: readonly HarnessCheck[], classifier: OutcomeClassifier) {
    this.#runtime = runtime;
    this.#classifier = classifier;
    this.#caller = accountOf(rules.checker);
    this.#gas = rules.checkGas;
    this.all = checks;
    this.properties = checks.flatMap(({ property }) => property ?? []);
    this.objectives = checks.filter(({ role }) => role === "objective");
    this.#regular = checks.filter(({ role }) => role !== "closing");
    this.#closing = checks.filter(({ role }) => role === "closing");
    this.#cached = this.#regular.map((check) => {
      const cached: CachedCheck = new CachedCheck(runtime, check.property, () => {
        const answered = this.#evaluate(check);
        if (runtime.evm.lane.calledHost) cached.noteCheatcodes();
        return answered;
      });
      return cached;
    });
  }

  /** Call it once, in the state after set-up. */
  tryClosingChecks(): void {
    const { failures } = this.#runtime;
    for (const check of this.#closing) {
      this.#evaluate(check);
      if (failures.any) this.#failingFromSetUp.set(check, failures.reported[0].message);
      failures.clear();
    }
  }

  atStart(): void {
    for (const cached of this.#cached) cached.check(true);
  }

  afterCall({ probe, changed }: StepInfo): void {
    const cached = this.#cached;
    for (let index = 0; index < cached.length; index++) cached[index].check(probe && changed);
  }

  atEnd(): void {
    const { failures } = this.#runtime;
    for (const check of this.#closing) {
      const earlier = failures.keys.length;
      const answered = this.#evaluate(check);
      if (this.#failingFromSetUp.has(check) && failures.keys.length > earlier) failures.truncate(earlier);
      else if (answered) this.#runtime.count(check.property as Property);
    }
  }

  explain(failure: ReportedFailure): FailureSource {
    const { chain } = this.#runtime;
    const check = this.#reporters.get(failure.key) as HarnessCheck;
    const traced = chain.trace(() => this.#evaluate(check));
    const place = placeOf(failure as HarnessFailure, traced) ?? firstLineOf(chain, check.contract.address, check);
    return { place, trace: traced.calls.at(-1) };
  }

  repeat(afterEach: () => void): void {
    for (const check of this.#regular) {
      const { score } = check;
      this.#evaluate(check);
      check.score = score;
      afterEach();
    }
  }

  undecided(states: Iterable<void>): Property[] {
    const { chain, evm, failures } = this.#runtime;
    const open = new Map(
      this.#regular.flatMap((check) => {
        const watch = check.property && VerdictWatch.of(chain, check.contract.address, check);
        return watch ? [[check, watch] as const] : [];
      }),
    );
    if (open.size === 0) return [];
    // Following a check's jumps is slow, so it is done only when something that the check read has changed.
    const looks = [...open].map(
      ([check, watch]) =>
        new CachedCheck(this.#runtime, undefined, () => {
          if (!open.has(check)) return true;
          const stop = evm.observe(watch);
          const earlier = failures.keys.length;
          this.#evaluate(check);
          stop();
          if (watch.isReached || failures.keys.length > earlier) open.delete(check);
          return true;
        }),
    );
    for (const _ of states) {
      for (const look of looks) look.check(false);
      if (open.size === 0) break;
    }
    return [...open.keys()].flatMap(({ property }) => property ?? []);
  }

  summarize(checksOf: (property: Property) => number): Remarks {
    const failing = [...this.#failingFromSetUp].map(([{ name, property }, message]) => ({
      name,
      message,
      passes: checksOf(property as Property),
    }));
    const unmet = failing.find(({ passes }) => passes === 0);
    return {
      warnings: failing.map(({ name, passes }) => ({
        code: "fails-from-set-up",
        message:
          `${name} fails right after setUp, so it asks that a run has done enough, and failing it is no finding. ` +
          `It passed ${times(passes)}.`,
      })),
      vacuous: unmet && `${unmet.name} never passed, from set-up on: ${unmet.message}.`,
    };
  }

  /** Runs a check and drops its writes. Returns whether it gave an answer, as opposed to rejecting the state. */
  #evaluate(check: HarnessCheck): boolean {
    const runtime = this.#runtime;
    const { lane, state } = runtime.evm;
    const earlier = runtime.failures.keys.length;
    lane.aim(this.#caller, check.contract);
    lane.words[(lane.inputEnd >>> 2) - 1] = check.selector;

    const before = state.snapshot();
    runtime.chain.cheats.lastFailure = undefined;
    const status = lane.call(4, this.#gas);
    runtime.cost += lane.gasUsed;

    let answered: boolean;
    if (check.role === "objective") {
      answered = status === Status.Success && lane.outputSize >= 32;
      check.score = answered ? BigInt.asIntN(256, readWord(lane.output())) : undefined;
    } else {
      answered = this.#classifier.check(check, check.role, status);
    }
    // The writes are dropped only now, since DSTest's flag is among them and had to be seen.
    state.restore(before);
    if (runtime.explaining) for (const key of runtime.failures.keys.slice(earlier)) this.#reporters.set(key, check);
    return answered;
  }
}
