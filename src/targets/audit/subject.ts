/** An audit as the search sees it: the outsider's calls on the worlds of one system. */

import { NO_BYTES, toAddress } from "../../chain/index.ts";
import { type Address, optimiseJavaScriptEarly, type Snapshot, Status } from "../../evm/index.ts";
import type { Counters } from "../../search/counters.ts";
import { type Call, type Failure, type KnownTuple, type Values, Verdict } from "../../search/target.ts";
import { LIMBS, wordFromLimbs } from "../../support/words.ts";
import { ChainTarget, type TracedStep } from "../runtime/chain-target.ts";
import type { KnownContract } from "../runtime/encodings.ts";
import { openChain } from "../runtime/open-chain.ts";
import type { StepInfo } from "../runtime/oracle.ts";
import { Runtime } from "../runtime/runtime.ts";
import type { Statement, TestScript } from "../runtime/script.ts";
import type { ScriptRecorder } from "../runtime/script-recorder.ts";
import { HandlerStats } from "../runtime/stats.ts";
import type { Summary } from "../runtime/summary.ts";
import type { OpenOptions } from "../runtime/target-plan.ts";
import { warnOf } from "../runtime/warnings.ts";
import type { Refined, StoredCall } from "../subject.ts";
import { type AuditActions, actionsOf, CONTROLS, Control } from "./actions.ts";
import { describeStep } from "./describe.ts";
import { proofsOnceFixed, scriptOfFinding } from "./export.ts";
import { exampleTuples, nestedCallees, outsidersDictionary } from "./offered-values.ts";
import { assertOracle } from "./oracles/assert.ts";
import { Judgement } from "./oracles/check.ts";
import { CHECKS } from "./oracles/index.ts";
import type { AuditPlan } from "./plan.ts";
import type { Event } from "./play/history.ts";
import { MoveReader } from "./play/move-reader.ts";
import type { Move } from "./play/moves.ts";
import { ACCOMPLICE, OUTSIDER } from "./play/outsider.ts";
import { Stage } from "./play/stage.ts";
import type { World } from "./play/world.ts";
import { reachOf, whyVacuous } from "./reach.ts";
import { Refiner } from "./refiner.ts";
import { RevertNames } from "./revert-names.ts";
import { seedsOf } from "./seeds/index.ts";
import { CallStore } from "./stored-calls.ts";

/** What a step costs outside the EVM, in the search's unit of gas. */
const STEP_COST = 20_000;
/** The search keeps a state for each new feature, and these are the target's own. */
const OWN_FEATURES = 3 << 22;
const ONLY_START: readonly number[] = [Control.Start];

function openStage(plan: AuditPlan, { onChain, oracles = [] }: OpenOptions): [Stage, Judgement] {
  // The recording holds all that the cheatcodes did, so the audit itself reaches no file, variable or command.
  const runtime = new Runtime(openChain({ ...plan, outside: undefined }, plan.settings, onChain));
  const stage = new Stage(runtime, plan.system);
  const judgement = new Judgement(stage);
  runtime.addOracle(assertOracle(stage));
  for (const check of CHECKS) runtime.addOracle(judgement.oracleOf(check));
  runtime.seal(oracles, [OUTSIDER, ACCOMPLICE, ...plan.system.accounts.map(({ address }) => address)]);
  return [stage, judgement];
}

export class AuditSubject extends ChainTarget {
  readonly stage: Stage;
  readonly #plan: AuditPlan;
  readonly #judgement: Judgement;
  readonly #built: AuditActions;
  readonly #store: CallStore;
  readonly #refiner: Refiner;
  readonly #reader: MoveReader;
  readonly #errors: RevertNames;
  readonly #richest: World;
  readonly #available = new Map<World, readonly number[]>();
  /** The outsider's calls in the last step, whether or not they succeeded. */
  #made: readonly Move[] = [];

  constructor(plan: AuditPlan, options: OpenOptions = {}) {
    optimiseJavaScriptEarly();
    const [stage, judgement] = openStage(plan, options);
    const richest = stage.world(plan.system.richestWorld);
    const built = actionsOf(plan.system, richest);
    const handlers = built.actions.map(({ key }, action) => {
      const handler = built.handlers[built.handlerOf[action]];
      const isCounted = built.plainAction[built.handlerOf[action]] === action;
      return new HandlerStats({ name: key, idle: !handler?.callee.isOwn, mayStayDead: true, onlyIfCalled: !isCounted });
    });
    super(stage.runtime, {
      name: plan.name,
      actions: built.actions,
      handlers,
      sequenceLength: plan.depth,
      stepCost: STEP_COST,
    });
    this.stage = stage;
    this.#plan = plan;
    this.#judgement = judgement;
    this.#built = built;
    this.#richest = richest;
    this.#store = new CallStore(plan.system, built);
    this.#refiner = new Refiner(this, stage, judgement, this.#store);
    this.#reader = new MoveReader(stage, built.handlers);
    this.#errors = new RevertNames(stage.chain);
    stage.runtime.callers.declare(["outsider", "accomplice"]);
  }

  protected perform({ call }: StepInfo): Verdict {
    const { stage, runtime } = this;
    const { gasUsed } = stage.mover;
    stage.isJudged = false;
    stage.failedMove = undefined;
    this.#made = [];
    const hasStarted = stage.history.events.length > 0;
    if (!hasStarted) this.#start(call.action === Control.Start ? call.words[0] : 0);
    let verdict: Verdict;
    if (call.action === Control.Start) verdict = hasStarted ? Verdict.Skip : Verdict.Success;
    else verdict = call.action < CONTROLS.length ? this.#control(call) : this.#call(call);
    if (!hasStarted && verdict !== Verdict.Success) {
      // The search takes a step that did not succeed to have left the state as it was.
      this.chain.evm.state.restore(this.chain.setUp as Snapshot);
      stage.history.rewind(0);
      stage.failedMove = undefined;
    }
    runtime.cost += stage.mover.gasUsed - gasUsed;
    return verdict;
  }

  #start(world: number): void {
    this.stage.world(world).enter();
    this.stage.history.events.push({ kind: "start", world });
    this.chain.evm.coverage.add(OWN_FEATURES + world);
  }

  #control({ action, words }: Call): Verdict {
    const { stage } = this;
    const { events } = stage.history;
    if (action === Control.Wait) {
      const seconds = wordFromLimbs(words, 0);
      stage.mover.wait(seconds);
      events.push({ kind: "wait", seconds });
      return Verdict.Success;
    }
    if (action === Control.Next) return this.#takeTurn();
    if (action === Control.ForceEther)
      return this.#forceEther(toAddress(wordFromLimbs(words, 0)), wordFromLimbs(words, LIMBS));
    if (action === Control.CashOut) {
      this.#made = stage.hasCashedOut ? [] : stage.aside(() => stage.cashOut());
      for (const move of this.#made) if (stage.mover.succeeds(move)) events.push({ kind: "move", move, isExit: true });
    }
    stage.isJudged = action === Control.CashOut ? this.#made.length > 0 : events[events.length - 1].kind === "move";
    return stage.isJudged ? Verdict.Success : Verdict.Skip;
  }

  #forceEther(to: Address, value: bigint): Verdict {
    const { stage } = this;
    const move = { from: OUTSIDER, to, data: NO_BYTES, value, isForced: true };
    if (!stage.start.contractAt(to)?.callee.isOwn || !stage.mover.succeeds(move)) return Verdict.Skip;
    this.#made = [move];
    stage.history.events.push({ kind: "move", move });
    return Verdict.Success;
  }

  #takeTurn(): Verdict {
    const { stage } = this;
    const { state } = this.chain.evm;
    const { events } = stage.history;
    // The assets and the callees are those of the start, so a turn that deploys more belongs to another world.
    if (stage.position(1)?.contracts.length !== stage.start.contracts.length) return Verdict.Skip;
    const before = state.snapshot();
    if (!stage.playTurn(events.filter(({ kind }) => kind === "turn").length)) {
      state.restore(before);
      return Verdict.Revert;
    }
    events.push({ kind: "turn" });
    return Verdict.Success;
  }

  #call({ action, words }: Call): Verdict {
    const { stage, runtime } = this;
    const { mover, history } = stage;
    const { handlers, handlerOf, plainAction } = this.#built;
    const plain = plainAction[handlerOf[action]];
    const move = this.chain.evm.quietly(() =>
      this.#reader.read(stage.start, handlers[handlerOf[action]], words, plain !== action),
    );
    if (!move) return Verdict.Skip;
    this.#made = [move];
    const { state, lane } = this.chain.evm;
    const before = state.snapshot();
    mover.delegator = undefined;
    runtime.beforeTransaction();
    const status = mover.run(move);
    const verdict =
      status === Status.Success ? Verdict.Success : status === Status.OutOfGas ? Verdict.OutOfGas : Verdict.Revert;
    const stats = this.handlers[plain];
    stats.count(move.from === OUTSIDER ? 0 : 1, verdict);
    if (verdict !== Verdict.Success) {
      stats.countError(this.#errors.ofLastCall(status));
      stage.failedMove = { move, status };
      return verdict;
    }
    const made = mover.asMade(move);
    for (const callback of made.callbacks ?? []) {
      const key = stage.start.functionOf(callback)?.key;
      this.handlers[plainAction[handlers.findIndex(({ called }) => called.key === key)]]?.count(0, Verdict.Success);
    }
    const isDelegated = mover.delegator !== undefined;
    if (isDelegated || state.countWrites(before, state.snapshot()) > 0) {
      history.events.push({
        kind: "move",
        move: made,
        result: lane.outputSize >= 32 ? mover.wordAt(0) : undefined,
        isDelegated,
      });
    }
    runtime.afterTransaction();
    return verdict;
  }

  protected repeat({ before }: StepInfo, afterEach: (before: Snapshot) => void): void {
    const { state } = this.chain.evm;
    if (this.#made.length === 0) return;
    state.travel(state.snapshot(), before);
    for (const move of this.#made) {
      const start = state.snapshot();
      this.stage.mover.run(move);
      afterEach(start);
    }
  }

  protected traceStep(call: Call): TracedStep {
    const { stage } = this;
    const earlier = stage.history.events.length;
    const before = this.chain.evm.state.snapshot();
    const failures = [...this.run(call, false).failures];
    const added = stage.history.events.slice(earlier);
    const step = stage.fromNow(() => {
      const { state } = this.chain.evm;
      state.travel(state.snapshot(), before);
      return describeStep(stage, added, this.#made, CONTROLS[call.action] ?? this.actions[call.action].key);
    });
    return { step, failures };
  }

  override available(): readonly number[] {
    if (this.stage.history.events.length === 0) return ONLY_START;
    const world = this.stage.start;
    let available = this.#available.get(world);
    if (!available) {
      const { actions, handlers, handlerOf } = this.#built;
      const hasTurns = world.name.turns < world.scenario.turns.length;
      available = [...actions.keys()].filter((action) => {
        if (action < CONTROLS.length) return action !== Control.Start && (action !== Control.Next || hasTurns);
        return world.instancesOf(handlers[handlerOf[action]].callee).length > 0;
      });
      this.#available.set(world, available);
    }
    return available;
  }

  override dictionary(): Values {
    return outsidersDictionary(super.dictionary(), this.stage.system, this.#richest);
  }

  protected override knownContracts(): KnownContract[] {
    return nestedCallees(this.#richest);
  }

  override setUpTuples(): KnownTuple[] {
    return exampleTuples(this.stage.system, this.#built);
  }

  override summarize(counters: Counters): Summary {
    const summary = super.summarize(counters);
    const left = "Not audited, since no test or script deploys them (--setup guess does)";
    summary.warnings.push(...warnOf("uncallable-target", left, this.#plan.undeployed ?? []));
    return { ...summary, vacuous: whyVacuous(reachOf(this.stage.system, summary)) };
  }

  /** The outsider has nobody's key. It may use any signature that a test shows, as it could one from the mempool. */
  override sign(): undefined {
    return undefined;
  }

  seeds(): StoredCall[][] {
    return seedsOf(this.stage, this.#store);
  }

  storeCalls(calls: readonly Call[]): StoredCall[] {
    return calls.map((call) => this.#store.store(call));
  }

  restoreCalls(stored: readonly StoredCall[]): Call[] {
    return stored.map((call) => this.#store.restore(call));
  }

  refine(shrunk: readonly Call[], failure: Failure): Refined | undefined {
    return this.explaining(() => this.#refiner.refine(shrunk, failure));
  }

  /** The test is recorded on a chain of its own, so that it can start from the project's real set-up. */
  override script(_recorder: ScriptRecorder, calls: readonly Call[], failure: Failure): TestScript | undefined {
    const { stage } = this;
    const check = ["assert", ...CHECKS.map(({ name }) => name)].find((name) => failure.key.startsWith(`${name} `));
    const events: Event[] = [];
    for (const call of calls) {
      const earlier = stage.history.events.length;
      this.run(call, false);
      events.push(...stage.history.events.slice(earlier));
      if (stage.failedMove) events.push({ kind: "move", move: stage.failedMove.move });
    }
    if (check === undefined) {
      const state = (recorder: ScriptRecorder): Statement[] =>
        this.runtime.oracles.flatMap((oracle) => oracle.state?.(failure, recorder)?.after ?? []);
      const world = events.length > 0 ? stage.start : stage.world(0);
      return scriptOfFinding({ stage, plan: this.#plan, events, proofs: [{ kind: "stated", state }] }, world);
    }
    if (stage.history.events.length === 0) return undefined;
    this.check("end");
    const harm = this.#judgement.harms.get(failure.key);
    const proofs = harm?.proof
      ? [harm.proof]
      : proofsOnceFixed(stage, check, stage.failedMove?.move ?? this.#made.at(-1));
    const isLastProven = proofs.some(
      (proof) => "move" in proof && events.some((event) => event.kind === "move" && event.move === proof.move),
    );
    const closing = (harm?.closingMoves ?? []).map((move): Event => ({ kind: "move", move }));
    const made = [...(isLastProven ? events.slice(0, -1) : events), ...closing];
    return scriptOfFinding({ stage, plan: this.#plan, events: made, proofs }, stage.start);
  }
}
