/** States an audit's finding as a test that starts from the project's own set-up. */

import { asBuffer, type Chain, fromHex, STASH_ADDRESS } from "../../chain/index.ts";
import type { Address, Write } from "../../evm/index.ts";
import { isDriver } from "../recording/contracts.ts";
import { openSetUp } from "../recording/set-ups.ts";
import { playStep, type RecordedStep } from "../recording/steps.ts";
import { openChain } from "../runtime/open-chain.ts";
import { binary, type Expression, isTransaction, type Statement, type TestScript } from "../runtime/script.ts";
import { ScriptRecorder } from "../runtime/script-recorder.ts";
import { contractsOn } from "./callees.ts";
import type { Proof } from "./oracles/check.ts";
import type { AuditPlan } from "./plan.ts";
import { Assets, BALANCE_OF } from "./play/assets.ts";
import type { ExitStep } from "./play/exits.ts";
import type { Event } from "./play/history.ts";
import { type LoanNeeds, lend } from "./play/loan.ts";
import { type Move, Mover } from "./play/moves.ts";
import { ACCOMPLICE, OUTSIDER, STRANGER_NAMES } from "./play/outsider.ts";
import type { Stage } from "./play/stage.ts";
import type { World } from "./play/world.ts";

export interface Exported {
  stage: Stage;
  plan: AuditPlan;
  /** Calls that fail are among them, as a fix makes them do. */
  events: readonly Event[];
  proofs: readonly Proof[];
}

const ASSERTION_PANIC = 1;

function movesOf({ events, proofs }: Exported): Move[] {
  const proving = proofs.flatMap((proof) => ("move" in proof ? proof.move : []));
  return [...events.flatMap((event) => (event.kind === "move" ? event.move : [])), ...proving];
}

/** A test lends and approves only what its calls use. */
function needsOf(exported: Exported): LoanNeeds {
  const { stage, events } = exported;
  const { mover, chain } = stage;
  const moves = movesOf(exported);
  const used = new Set<string>();
  const stop = chain.evm.observe({
    enter({ address, caller, input, value }) {
      for (const stranger of STRANGER_NAMES.keys()) {
        if (caller === stranger && value > 0n) used.add(`${stranger} undefined`);
        if (caller !== stranger && !asBuffer(input).includes(asBuffer(fromHex(stranger)))) continue;
        used.add(`${stranger} ${address}`).add(`${stranger} ${address} ${caller}`);
      }
      return undefined;
    },
  });
  stage.fromNow(() => {
    stage.replay(events);
    for (const move of moves.slice(events.filter(({ kind }) => kind === "move").length)) mover.run(move);
  });
  stop();
  for (const { from, value } of moves) if (value > 0n) used.add(`${from} undefined`);
  // Such a check may need an account that holds each token.
  const needsHolder = exported.proofs.some(({ kind }) => kind === "stated");
  return (borrower, token, spender) =>
    used.has(`${borrower} ${token}${spender ? ` ${spender}` : ""}`) ||
    (needsHolder && borrower === ACCOMPLICE && token !== undefined && spender === undefined);
}

/** A test contract's notes to itself, and the cheatcodes' own state, are no part of a finding. */
function withoutBookkeeping(chain: Chain, step: RecordedStep): RecordedStep {
  const matters = (write: Write): boolean => {
    const artifact = write.kind === "storage" && chain.identify(write.address);
    return write.kind !== "storage" || (write.address !== STASH_ADDRESS && !(artifact && isDriver(artifact)));
  };
  return step.kind === "writes" ? { ...step, writes: step.writes.filter(matters) } : step;
}

function sum(terms: readonly Expression[]): Expression {
  return terms.reduce((left, right) => binary(left, "+", right));
}

function heldBy({ assets }: World, asset: number, holders: readonly Address[]): Expression {
  const tokens = asset === 0 ? assets.wrappers : [assets.all[asset].token];
  return sum(
    holders.flatMap((account): Expression[] => [
      ...(asset === 0 ? [{ kind: "ether" as const, account }] : []),
      ...tokens.map((token) => ({
        kind: "view" as const,
        to: token?.address as Address,
        data: BALANCE_OF.input.encode([account]),
      })),
    ]),
  );
}

class TestWriter {
  readonly #exported: Exported;
  readonly #world: World;
  readonly #needs: LoanNeeds;
  readonly #recorder: ScriptRecorder;
  readonly #mover: Mover;
  readonly #assets: Assets;
  readonly #first: Statement[] = [];

  /** It brings the world up again on a chain of its own, by the test's real `setUp` where there is one. */
  constructor(exported: Exported, world: World) {
    const { plan, stage } = exported;
    const { source, setUp, turns } = world.scenario;
    this.#exported = exported;
    this.#world = world;
    this.#needs = needsOf(exported);
    let recorder: ScriptRecorder | undefined;
    const onChain = (chain: Chain): void => {
      recorder = new ScriptRecorder(chain);
    };
    const conditions = plan.conditions[source.id];
    const { build, outside, fork } = plan;
    const scene = conditions && { build, contract: source.id, ...conditions, outside, fork, seed: 0n };
    const { chain } = scene ? openSetUp({ ...source, scene }, { onChain }) : openChain(plan, plan.settings, onChain);
    const earlier = [
      ...(scene ? [] : [...plan.system.setUp, ...setUp]),
      ...turns.slice(0, world.name.turns).flatMap(({ steps }) => steps),
    ];
    for (const step of earlier) playStep(chain, scene ? withoutBookkeeping(chain, step) : step);
    this.#recorder = recorder as ScriptRecorder;
    this.#recorder.standIns = [OUTSIDER];
    this.#mover = new Mover(chain);
    const contracts = contractsOn(chain, plan.system);
    this.#assets = new Assets(this.#mover, contracts, plan.system.receipts);
    const accounts = stage.system.accounts.map(({ address }) => address);
    lend({ mover: this.#mover, assets: this.#assets, contracts, accounts }, this.#needs);
  }

  write(): TestScript {
    const recorder = this.#recorder;
    const { events, proofs } = this.#exported;
    const { chain } = this.#mover;
    const setUp = recorder.takeSetUp();
    const before = proofs.map((proof) =>
      proof.kind === "slot kept" ? chain.evm.state.storage(proof.address, proof.slot) : 0n,
    );
    const { scenario, name } = this.#world;
    let turn = name.turns;
    const calls = events.flatMap((event) =>
      recorder.record(() => {
        if (event.kind === "move") this.#mover.run(event.move);
        else if (event.kind === "wait") this.#mover.wait(event.seconds);
        else if (event.kind === "turn")
          for (const step of scenario.turns[turn++].steps) playStep(chain, withoutBookkeeping(chain, step));
      }),
    );
    const checks = proofs.flatMap((proof, index) => this.#state(proof, before[index]));
    if (checks.length === 0)
      checks.push({ kind: "skip", reason: "the flaw is gone, so what it did is not known. Use cupel replay." });
    return { chain, standIns: recorder.standIns, setUp, body: [...this.#first, ...calls, ...checks] };
  }

  #play(steps: readonly ExitStep[], isRefusing: boolean): Statement[] {
    const mover = this.#mover;
    mover.refuses = isRefusing;
    const statements = steps.flatMap((step) =>
      this.#recorder.record(() => ("seconds" in step ? mover.wait(step.seconds) : mover.run(step.move))),
    );
    mover.refuses = false;
    return statements;
  }

  #state(proof: Proof, wordBefore: bigint): Statement[] {
    const number = (value: bigint): Expression => ({ kind: "number", value });
    if (proof.kind === "stated") return proof.state(this.#recorder);
    if (proof.kind === "no gain") return [{ kind: "require", condition: this.#hasNoGain() }];
    if (proof.kind === "slot kept") {
      const { address, slot } = proof;
      return [{ kind: "require", condition: binary({ kind: "slot", address, slot }, "==", number(wordBefore)) }];
    }
    if (proof.kind === "paid") {
      const { user, steps, asset, short, isRefusing } = proof;
      const exits = this.#play(steps, isRefusing);
      const least = this.#assets.heldBy(user)[asset] + (short + 1n) / 2n;
      return [
        ...exits,
        { kind: "require", condition: binary(heldBy(this.#world, asset, [user]), ">=", number(least)) },
      ];
    }
    const { move } = proof;
    const must =
      proof.kind === "no panic"
        ? { kind: "notAssert" as const, panics: [ASSERTION_PANIC] }
        : { kind: proof.kind === "refused" ? ("revert" as const) : ("succeed" as const) };
    const statements = this.#play([{ move, key: "", paid: [] }], proof.kind === "succeeds" && proof.isRefusing);
    return statements.map((statement) =>
      isTransaction(statement) ? { ...statement, must, isCheck: true } : statement,
    );
  }

  /** The outsider has no more of anything, or else it has paid with something. */
  #hasNoGain(): Expression {
    const world = this.#world;
    const moves = movesOf(this.#exported);
    const hasAccomplice = moves.some(
      ({ from, data }) => from === ACCOMPLICE || asBuffer(data).includes(asBuffer(fromHex(ACCOMPLICE))),
    );
    const holders = hasAccomplice ? [OUTSIDER, ACCOMPLICE] : [OUTSIDER];
    const comparisons = world.assets.all.flatMap(({ token, symbol }, asset) => {
      const tokens =
        asset === 0 ? [undefined, ...world.assets.wrappers.map(({ address }) => address)] : [token?.address];
      const isUsed = holders.some((holder) => tokens.some((one) => this.#needs(holder, one)));
      const isPaid = asset === 0 && holders.some((holder) => this.#assets.balance(undefined, holder) > 0n);
      if (!isUsed && !isPaid && asset > 0) return [];
      const name = `${
        symbol
          .replace(/[^A-Za-z\d]/g, "")
          .toLowerCase()
          .replace(/^\d+/, "") || "asset"
      }${asset > 0 && world.assets.all.some((other, index) => index < asset && other.symbol === symbol) ? asset : ""}Before`;
      return [{ name, now: heldBy(world, asset, holders), isIdle: !isUsed && !isPaid }];
    });
    const counted = comparisons.some(({ isIdle }) => !isIdle)
      ? comparisons.filter(({ isIdle }) => !isIdle)
      : comparisons;
    this.#first.push(...counted.map(({ name, now }): Statement => ({ kind: "let", name, value: now })));
    const compare = (operator: "<" | "<="): Expression[] =>
      counted.map(({ name, now }) => binary(now, operator, { kind: "variable", name }));
    const hasNoMore = compare("<=").reduce((left, right) => binary(left, "&&", right));
    return counted.length === 1
      ? hasNoMore
      : [hasNoMore, ...compare("<")].reduce((left, right) => binary(left, "||", right));
  }
}

/** What a test can still ask once the flaw is fixed, and the check no longer says what it found. */
export function proofsOnceFixed(stage: Stage, check: string | undefined, last: Move | undefined): Proof[] {
  if (check === "profit") return [{ kind: "no gain" }];
  if (check !== "loss" && check !== "lockout") {
    const isRefused = last && !stage.fromNow(() => stage.mover.succeeds(last));
    return last && check === "assert"
      ? [{ kind: "no panic", move: last }]
      : isRefused
        ? [{ kind: "refused", move: last }]
        : [];
  }
  const position = stage.position() as World;
  return position.claims().flatMap(({ user, steps: planned, outcome }): Proof[] => {
    const waits = planned.flatMap((step) => ("seconds" in step ? step.seconds : []));
    const steps = stage.fromNow(() => {
      stage.mover.refuses = check === "lockout";
      return position.exits.withdrawAll(user, position.effortOf(user, waits));
    });
    const paid = steps.flatMap((step) =>
      "paid" in step ? step.paid.flatMap((amount, asset) => (amount > 0n ? asset : [])) : [],
    );
    const assets =
      paid.length > 0 ? new Set(paid) : outcome.flatMap((amount, asset) => (amount > 0n && asset > 0 ? asset : []));
    return [...assets].map((asset, index) => ({
      kind: "paid",
      user,
      steps: index === 0 ? steps : [],
      asset,
      short: 0n,
      isRefusing: check === "lockout",
    }));
  });
}

export function scriptOfFinding(exported: Exported, world: World): TestScript {
  return new TestWriter(exported, world).write();
}
