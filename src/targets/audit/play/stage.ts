/** An open audit: the chain with a system on it, its worlds, and the history of the present sequence. */

import type { Chain } from "../../../chain/index.ts";
import { asBuffer, functionCoder, keccak, readWord } from "../../../chain/index.ts";
import type { Snapshot, Status } from "../../../evm/index.ts";
import { hasFailed, playStep } from "../../recording/steps.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { Habits } from "../habits.ts";
import type { AuditedSystem } from "../system.ts";
import { difference } from "./assets.ts";
import { type Event, History } from "./history.ts";
import { type Move, Mover } from "./moves.ts";
import { ACCOMPLICE, OUTSIDER } from "./outsider.ts";
import { World, type WorldContext } from "./world.ts";

/** How often the outsider calls a function again that has just paid it. */
const MAX_REPEATS = 12;
const APPROVE = asBuffer(keccak("approve(address,uint256)").subarray(0, 4));
const ACCOMPLICE_WORD = BigInt(ACCOMPLICE);
/** What lies between these two is most likely an address. */
const LARGEST_AMOUNT = 2n ** 128n;
const SMALLEST_HASH = 2n ** 200n;

/** An approval inside a call has its selector, two words, and a length before it. */
function forwardsApproval(data: Uint8Array): boolean {
  return data.length >= 4 + 32 + 4 + 2 * 32 && asBuffer(data).includes(APPROVE, 4);
}

export class Stage implements WorldContext {
  readonly runtime: Runtime;
  readonly chain: Chain;
  readonly system: AuditedSystem;
  readonly habits: Habits;
  readonly mover: Mover;
  readonly history: History;
  /** The checks are to judge the state after the present step. */
  isJudged = false;
  /** The outsider's call in the present step, if it failed. */
  failedMove: { move: Move; status: Status } | undefined;
  readonly #worlds: (World | undefined)[] = [];
  readonly #indices = new Map<string, number>();
  #afterSetUp: Snapshot | undefined;

  /** Plays the system's set-up. The runtime is not sealed yet. */
  constructor(runtime: Runtime, system: AuditedSystem) {
    this.runtime = runtime;
    this.chain = runtime.chain;
    this.system = system;
    runtime.preexisting = system.preexisting;
    this.habits = new Habits(system);
    this.mover = new Mover(this.chain);
    this.history = runtime.state.add(new History());
    runtime.failures.doubt = () => this.#posing();
    for (const step of system.setUp) playStep(this.chain, step);
    for (const [index, { scenario, turns }] of system.worlds.entries())
      this.#indices.set(`${scenario} ${turns}`, index);
  }

  get #base(): Snapshot {
    this.#afterSetUp ??= this.chain.setUp;
    return this.#afterSetUp ?? this.chain.evm.state.snapshot();
  }

  /** Runs calls that the search learns nothing from, and undoes them. Their gas is charged to the step. */
  aside<Value>(run: () => Value): Value {
    const { mover, runtime } = this;
    const { gasUsed } = mover;
    try {
      return this.chain.evm.quietly(() => mover.undoing(run));
    } finally {
      runtime.cost += mover.gasUsed - gasUsed;
      mover.gasUsed = gasUsed;
    }
  }

  /** The same at no cost, for what is remembered: whether a worker has worked it out before must not show. */
  fromNow<Value>(run: () => Value): Value {
    const { mover, runtime } = this;
    const { timesCalled, refuses, delegator } = mover;
    const { cost } = runtime;
    mover.refuses = false;
    try {
      return this.aside(run);
    } finally {
      Object.assign(mover, { timesCalled, refuses, delegator });
      runtime.cost = cost;
    }
  }

  fromSetUp<Value>(run: () => Value): Value {
    return this.fromNow(() => {
      this.#goToSetUp();
      return run();
    });
  }

  #goToSetUp(): void {
    const { state } = this.chain.evm;
    state.travel(state.snapshot(), this.#base);
  }

  changesSinceSetUp(): Uint8Array {
    return this.chain.evm.state.delta(this.#base);
  }

  world(index: number): World {
    this.#worlds[index] ??= this.fromSetUp(() => new World(this, this.system.worlds[index]));
    return this.#worlds[index];
  }

  indexOf(scenario: number, turns: number): number | undefined {
    return this.#indices.get(`${scenario} ${turns}`);
  }

  /** The world that the sequence began in. */
  get start(): World {
    return this.world((this.history.events[0] as Extract<Event, { kind: "start" }>).world);
  }

  get hasCashedOut(): boolean {
    const last = this.history.events.at(-1);
    return last?.kind === "move" && last.isExit === true;
  }

  /** The world that the honest turns alone would have led to, or with `ahead` will lead to. */
  position(ahead = 0): World | undefined {
    const { scenario, turns } = this.start.name;
    let taken = ahead;
    for (const { kind } of this.history.events) if (kind === "turn") taken++;
    if (taken === 0) return this.start;
    const index = this.indexOf(scenario, turns + taken);
    return index === undefined ? undefined : this.world(index);
  }

  #posing(): string | undefined {
    const posed = this.history.events.length > 0 ? this.position()?.posedAs : undefined;
    return posed && `a call that the test makes in the name of ${this.chain.nameOf(posed)}`;
  }

  /** Plays the turn that has this many before it since the start. Returns whether all of its calls succeeded. */
  playTurn(taken: number): boolean {
    const { scenario, name } = this.start;
    return scenario.turns[name.turns + taken].steps.every((step) => !hasFailed(playStep(this.chain, step)));
  }

  /**
   * Takes the chain back to the start, and plays the events again without touching the history. `around` may watch an
   * event, or leave it out by not calling `play`.
   */
  replay(events: readonly Event[], around: (event: Event, play: () => boolean) => void = (_, play) => play()): void {
    this.#goToSetUp();
    let taken = 0;
    for (const event of events) {
      if (event.kind === "start") this.world(event.world).enter();
      else if (event.kind === "move") around(event, () => this.mover.succeeds(event.move));
      else if (event.kind === "turn") around(event, () => this.playTurn(taken++));
      else {
        around(event, () => {
          this.mover.wait(event.seconds);
          return true;
        });
      }
    }
  }

  /** A contract that forwards calls may have been made to approve the outsider. */
  #spendAllowances(): Move[] {
    const { assets } = this.start;
    const moves: Move[] = [];
    for (const event of this.history.events) {
      if (event.kind !== "move" || !forwardsApproval(event.move.data)) continue;
      const owner = event.move.to;
      for (const to of assets.tokens) {
        const allowed =
          this.mover.ask(to, functionCoder("allowance(address,address)").input.encode([owner, OUTSIDER])) ?? 0n;
        const held = assets.balance(to, owner);
        const data = functionCoder("transferFrom(address,address,uint256)").input.encode([
          owner,
          OUTSIDER,
          allowed < held ? allowed : held,
        ]);
        const move = { from: OUTSIDER, to, data, value: 0n };
        if (allowed > 0n && held > 0n && this.mover.succeeds(move)) moves.push(move);
      }
    }
    return moves;
  }

  /** The outsider takes out all that it can at once, and buys back what it owes. Returns the calls that it made. */
  cashOut(): Move[] {
    const { exits, trades, capital, assets } = this.start;
    const moves: Move[] = [];
    const hints: bigint[] = [];
    const senders = new Set([OUTSIDER]);
    for (const event of this.history.events) {
      if (event.kind !== "move") continue;
      for (const { from, data, value } of [event.move, ...(event.move.callbacks ?? [])]) {
        senders.add(from);
        hints.push(value);
        for (let at = 4; at + 32 <= data.length && at < 4 + 32 * 4; at += 32) hints.push(readWord(data, at));
      }
      if (event.result !== undefined) hints.push(event.result);
    }
    if (hints.includes(ACCOMPLICE_WORD)) senders.add(ACCOMPLICE);
    const numbers = hints.filter((hint) => hint > 0n && (hint < LARGEST_AMOUNT || hint > SMALLEST_HASH));
    const effort = { waits: [], isThorough: false, isUser: false, repeats: MAX_REPEATS, hints: numbers };
    moves.push(...this.#spendAllowances());
    for (const sender of senders) {
      for (const step of exits.withdrawAll(sender, effort)) if ("move" in step) moves.push(step.move);
    }
    if (difference(assets.heldByOutsider(), capital).some((amount) => amount < 0n))
      moves.push(...trades().buyBack(capital));
    return moves;
  }
}
