/** One look at a sequence by the audit's checks. They share what is slow to work out: who gained what from each call. */

import { asBuffer, CHEATCODE_ADDRESS, selectorOf, signatureOf, type VariableChange } from "../../../chain/index.ts";
import type { Address, Frame } from "../../../evm/index.ts";
import { blankAt, hasFunctions, isDriver, provenanceOf, realBasesOf } from "../../recording/contracts.ts";
import { withoutParameters } from "../callees.ts";
import { createdIn, observing } from "../learning/examples.ts";
import { difference, type Holdings } from "../play/assets.ts";
import type { Event } from "../play/history.ts";
import type { Move } from "../play/moves.ts";
import { ACCOMPLICE, BYSTANDER, OUTSIDER, TRANSFER, TRANSFER_FROM } from "../play/outsider.ts";
import type { Stage } from "../play/stage.ts";
import type { World } from "../play/world.ts";
import type { CalleeFunction } from "../system.ts";

/** One event of the history, with what it did. */
export interface Deed {
  event: Event;
  /** These two are set for a call of the outsider's. */
  move?: Move;
  called?: CalleeFunction;
  /** The change in the outsider's holdings. */
  gain: Holdings;
  /** The changes in everybody else's, where there are any. */
  flows: Map<Address, Holdings>;
  changes: VariableChange[];
  isSigned: boolean;
  /** A contract called the outsider to move tokens. */
  posesAsToken: boolean;
  created: Address[];
  /** The contract that ran the outsider's code as its own. */
  delegator?: Address;
}

const MAX_PARTIES = 48;
export const TRANSFERS = [TRANSFER, TRANSFER_FROM];

function mentions(data: Uint8Array, account: Address): boolean {
  return asBuffer(data).includes(account.slice(2), 0, "hex");
}

export class Inquiry {
  readonly stage: Stage;
  readonly events: readonly Event[];
  /** The outsider's calls among them. */
  readonly moves: Move[] = [];
  readonly start: World;
  /** The world that the honest turns alone have led to. */
  readonly position: World;
  /** Says which made-up answer the calls that have been played again depend on. */
  standIn: string | undefined;
  #calledKeys: Set<string | undefined> | undefined;
  #answered: { question: unknown; answer: unknown } | undefined;
  readonly #traced = new Map<number, Deed[] | undefined>();

  constructor(stage: Stage) {
    this.stage = stage;
    this.events = [...stage.history.events];
    for (const event of this.events) if (event.kind === "move") this.moves.push(event.move);
    this.start = stage.start;
    this.position = stage.position() as World;
  }

  /** The functions that the outsider has called, by itself or in a call back. */
  get calledKeys(): ReadonlySet<string | undefined> {
    if (this.#calledKeys) return this.#calledKeys;
    const keys = new Set<string | undefined>();
    for (const move of this.moves) {
      keys.add(this.start.functionOf(move)?.key);
      if (move.callbacks) for (const callback of move.callbacks) keys.add(this.start.functionOf(callback)?.key);
    }
    this.#calledKeys = keys;
    return keys;
  }

  /** The function of the outsider's most unusual call: one that calls back, or neither pays in nor takes out. */
  blame(deeds: readonly Deed[]): string | undefined {
    const { payouts } = this.stage.habits;
    const own = deeds.filter(({ move, called }) => move && called && this.start.contractAt(move.to)?.callee.isOwn);
    const isPlain = ({ gain, called }: Deed): boolean => gain.some(Boolean) || payouts.has(called?.key ?? "");
    const culprit =
      own.find(({ move }) => move?.callbacks) ??
      own.findLast((deed) => !isPlain(deed) && !/^approve/.test(deed.called?.item.name ?? ""));
    return culprit?.called && withoutParameters(culprit.called.key);
  }

  /** Gives the last answer again if the question is the same, for checks that share one. */
  once<Given, Answer>(question: (inquiry: Inquiry, given: Given) => Answer, given: Given): Answer {
    if (this.#answered?.question !== question) this.#answered = { question, answer: question(this, given) };
    return this.#answered.answer as Answer;
  }

  nameOf(address: Address): string {
    return this.stage.chain.nameOf(address);
  }

  /**
   * Plays the history again, and then `further` calls. Undefined if the outsider has reached what exists only in
   * tests: a cheatcode, a test contract, a mock's helper, or the bystander by which the checks measure.
   */
  deeds(further: readonly Move[] = []): Deed[] | undefined {
    if (!this.#traced.has(further.length)) {
      this.#traced.set(
        further.length,
        this.stage.mover.undoing(() => this.#trace(this.#with(further))),
      );
    }
    return this.#traced.get(further.length);
  }

  /** What the last event did to the variables, and to the assets of some contracts. It costs far less than `deeds`. */
  lastEffects(holders: readonly Address[]): Pick<Deed, "changes" | "flows"> {
    const { stage, start, events } = this;
    const effects: Pick<Deed, "changes" | "flows"> = { changes: [], flows: new Map() };
    stage.mover.undoing(() =>
      stage.replay(events, (event, play) => {
        if (event !== events[events.length - 1]) return void play();
        const before = holders.map((holder) => start.assets.heldBy(holder));
        effects.changes = observing(stage.chain, start.contracts, play).changes;
        for (const [index, holder] of holders.entries())
          effects.flows.set(holder, difference(start.assets.heldBy(holder), before[index]));
      }),
    );
    return effects;
  }

  /** What the outsider's calls, with `further` ones, have given to each other party. It costs far less than `deeds`. */
  netFlows(further: readonly Move[]): Map<Address, Holdings> {
    const { stage, start } = this;
    const parties = this.#parties();
    const look = start.assets.follow(parties);
    let net: Holdings[] = parties.map(() => start.capital.map(() => 0n));
    let before: Holdings[] | undefined;
    const addSince = (earlier: Holdings[]): void => {
      net = look().map((held, party) => difference(net[party], difference(earlier[party], held)));
    };
    stage.mover.undoing(() => {
      stage.replay(this.#with(further), ({ kind }, play) => {
        if (before && kind !== "move") addSince(before);
        before = kind === "move" ? (before ?? look()) : undefined;
        play();
      });
      if (before) addSince(before);
    });
    return new Map(parties.flatMap((party, index) => (net[index].some(Boolean) ? [[party, net[index]]] : [])));
  }

  #with(further: readonly Move[]): Event[] {
    return [...this.events, ...further.map((move): Event => ({ kind: "move", move }))];
  }

  #parties(): Address[] {
    return [...this.start.contracts, ...this.stage.system.accounts].slice(0, MAX_PARTIES).map(({ address }) => address);
  }

  #trace(events: readonly Event[]): Deed[] | undefined {
    const { stage, start } = this;
    const { chain, mover } = stage;
    const { assets, contracts } = start;
    const parties = this.#parties();
    const deeds: Deed[] = [];
    let isFair = !this.#calls().some(({ data }) => mentions(data, BYSTANDER));
    let before: Holdings[] | undefined;
    const holdings = assets.follow([OUTSIDER, ACCOMPLICE, ...parties]);
    const look = (): Holdings[] => {
      const [outsider, accomplice, ...others] = holdings();
      return [outsider.map((amount, asset) => amount + accomplice[asset]), ...others];
    };
    stage.replay(events, (event, play) => {
      const earlier = before ?? look();
      const move = event.kind === "move" ? event.move : undefined;
      mover.delegator = undefined;
      let posesAsToken = false;
      let created: Address[] = [];
      const { changes, isSigned } = observing(chain, contracts, () => {
        play();
        const frames = move && !move.isForced ? chain.evm.frames() : [];
        if (move && frames.some((frame) => this.#isOutOfReach(frame, move))) isFair = false;
        for (const frame of frames) this.standIn ??= this.#standInOf(frame);
        posesAsToken = frames.some(({ address, selector }) => address === OUTSIDER && TRANSFERS.includes(selector));
        created = createdIn(frames);
      });
      const { delegator } = mover;
      before = look();
      const [gain, ...others] = before.map((held, index) => difference(held, earlier[index]));
      const flows = new Map(
        others.flatMap((flow, index) => (flow.some(Boolean) ? [[parties[index], flow] as const] : [])),
      );
      deeds.push({
        event,
        move,
        called: move && start.functionOf(move),
        gain,
        flows,
        changes,
        isSigned,
        posesAsToken,
        created,
        delegator,
      });
    });
    return isFair ? deeds : undefined;
  }

  /** A blank answers zero to everything, and a test's authority may let everybody in. */
  #standInOf({ address, input, isStatic, output }: Frame): string | undefined {
    const { chain } = this.stage;
    const blank = blankAt(chain, address);
    if (blank) return blank;
    const artifact = chain.identify(address);
    const isAboutOutsider = [OUTSIDER, ACCOMPLICE].some((account) => mentions(input, account));
    if (!isStatic || !isAboutOutsider || provenanceOf(chain.build, artifact) !== "mock") return undefined;
    const asked = chain.decoder.call(address, input)?.coder.item;
    if (!artifact || asked?.outputs[0]?.type !== "bool" || output.at(31) !== 1) return undefined;
    const isInherited = realBasesOf(chain.build, artifact).some((base) => hasFunctions(base, signatureOf(asked)));
    return isInherited ? undefined : `the mock ${artifact.name}, whose ${asked.name} lets it in`;
  }

  /** The system may call a mock's helper by itself. It is out of reach when the outsider chose the call. */
  #isOutOfReach({ address, input, reverted, isStatic }: Frame, move: Move): boolean {
    if (reverted || isStatic || input.length < 4) return false;
    const artifact = this.stage.chain.identify(address);
    const isHelper = this.start.contractAt(address)?.callee.helpers.includes(selectorOf(input));
    if (address !== CHEATCODE_ADDRESS && !isHelper && !(artifact && isDriver(artifact))) return false;
    const selector = asBuffer(input.subarray(0, 4));
    return this.#calls(move).some(({ data }) => asBuffer(data).includes(selector, 4));
  }

  #calls(...further: Move[]): Move[] {
    return [...this.moves, ...further].flatMap((one) => [one, ...(one.callbacks ?? [])]);
  }
}
