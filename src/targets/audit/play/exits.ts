/** Takes out of the system all that one account can, by the calls that tests show and those whose names suggest it. */

import { functionCoder, readWord } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import { sampleArguments } from "../../recording/sample-arguments.ts";
import type { Contract } from "../callees.ts";
import type { Habits } from "../habits.ts";
import type { AuditedSystem, CalleeFunction } from "../system.ts";
import { type Assets, difference, type Holdings } from "./assets.ts";
import type { Move, Mover } from "./moves.ts";
import { BYSTANDER } from "./outsider.ts";
import {
  argumentsOf,
  largestThat,
  mapLeaves,
  type Template,
  templateOf,
  withAddress,
  withNumber,
} from "./templates.ts";

/** A call and what it paid its caller, or some seconds to wait. */
export type ExitStep = { move: Move; key: string; paid: Holdings } | { seconds: bigint };

export interface Effort {
  /** Each is tried in turn, and kept if a call works after it. */
  waits: readonly bigint[];
  /** Also searches for the largest amount that works, and tries more ids. */
  isThorough: boolean;
  /** A user repays debts to free its collateral, and leaves alone what is there for anyone to take. */
  isUser: boolean;
  /** How often one function is called in a row while it pays. */
  repeats: number;
  /** Amounts and ids that the account has used or been given. */
  hints: readonly bigint[];
}

interface Exit {
  contract: Contract;
  called: CalleeFunction;
  /** It is worth making even if it pays nothing yet. */
  prepares: boolean;
  /** It may cost one asset to free another. */
  repays: boolean;
  templates: Map<Address, Template[]>;
}

const PAYING_NAME =
  /withdraw|redeem|claim|exit|unstake|unlock|release|harvest|collect|finali[sz]e|refund|cancel|burn|leave|unwrap|getReward|removeLiquidity|removeCollateral|complete|reclaim|cashOut|payout/i;
const PREPARING_NAME =
  /^(request|queue|cooldown|unlock|unstake|unbond|undelegate|initiate|begin(Un|With|Ex|Red)|start(Un|With|Ex|Red|Cool))/i;
const REPAYING_NAME = /^(repay|close)/i;
const ID_NAME = /id$|ids$|^_?(i|idx|index|nonce|epoch|round|pid)_?$|index$/i;
const AMOUNT_NAME = /amount|amt|share|asset|value|wad|liquidity|quantity/i;
const TOKEN_NAME = /token|asset|currency|collateral/i;
const SMALL_NUMBER = 1000n;
const MAX_TEMPLATES = 3;
const MAX_PASSES = 3;
const MAX_AMOUNTS = 8;
const MAX_VIEW_WORDS = 6;
const IDS = { quick: 4, thorough: 24 };

/** Rewards are claimed before the stake leaves, and an emergency exit that forfeits them comes last. */
function rankOf({ called: { item }, repays }: Exit): number {
  if (repays) return 0;
  return /emergency|cancel|burn/i.test(item.name) ? 3 : /claim|harvest|reward|collect/i.test(item.name) ? 1 : 2;
}

export class Exits {
  readonly #mover: Mover;
  readonly #assets: Assets;
  readonly #system: AuditedSystem;
  readonly #exits: Exit[] = [];
  readonly #questions = new Map<string, Uint8Array[]>();

  constructor(mover: Mover, assets: Assets, contracts: readonly Contract[], system: AuditedSystem, habits: Habits) {
    this.#mover = mover;
    this.#assets = assets;
    this.#system = system;
    for (const contract of contracts) {
      if (assets.wrappers.includes(contract)) continue;
      for (const called of contract.callee.functions) {
        const { key, item } = called;
        const prepares = habits.preparations.has(key) || PREPARING_NAME.test(item.name);
        const repays = REPAYING_NAME.test(item.name);
        const isExit = prepares || repays || habits.payouts.has(key) || PAYING_NAME.test(item.name);
        if (!isExit || habits.gated.has(key) || /^(safeT|t)ransfer/.test(item.name)) continue;
        this.#exits.push({ contract, called, prepares, repays, templates: new Map() });
      }
    }
    this.#exits.sort((a, b) => rankOf(a) - rankOf(b));
  }

  /** The chain is left in the state after the steps. */
  withdrawAll(account: Address, effort: Effort): ExitStep[] {
    const { state } = this.#mover.chain.evm;
    const steps: ExitStep[] = [];
    let [paidSteps, paidState] = [0, state.snapshot()];
    for (const seconds of [0n, ...effort.waits]) {
      const [count, before] = [steps.length, state.snapshot()];
      if (seconds > 0n) {
        this.#mover.wait(seconds);
        steps.push({ seconds });
      }
      for (let pass = 0, done = -1; pass < MAX_PASSES && done < steps.length; pass++) {
        done = steps.length;
        for (const exit of this.#exits) {
          for (let turn = 0; turn < (pass === 0 ? effort.repeats : 1); turn++) {
            const step = this.#make(account, exit, effort, pass + turn === 0);
            if (step) steps.push(step);
            if (!step?.paid.some((amount) => amount > 0n)) break;
            [paidSteps, paidState] = [steps.length, state.snapshot()];
          }
        }
      }
      if (seconds === 0n || steps.length > count + 1) continue;
      state.restore(before);
      steps.length = count;
    }
    state.restore(paidState);
    return steps.slice(0, paidSteps);
  }

  #make(from: Address, exit: Exit, effort: Effort, mayPrepare: boolean): Extract<ExitStep, { move: Move }> | undefined {
    if (exit.repays && !effort.isUser && !PAYING_NAME.test(exit.called.item.name) && exit.called.item.inputs.length > 0)
      return undefined;
    const mover = this.#mover;
    const assets = this.#assets;
    const { state } = mover.chain.evm;
    const to = exit.contract.address;
    const held = assets.heldBy(from);
    let made: Extract<ExitStep, { move: Move }> | undefined;
    const attempt = (data: Uint8Array): boolean => {
      const move = { from, to, data, value: 0n };
      const before = state.snapshot();
      if (!mover.succeeds(move)) return false;
      const hasWritten = state.countWrites(before, state.snapshot()) > 0;
      const change = hasWritten ? difference(assets.heldBy(from), held) : [];
      const pays = change.some((amount) => amount > 0n);
      const costs = assets.hasMoved(change, -1);
      const givesUpShares = change.some((amount) => amount < 0n) && !PREPARING_NAME.test(exit.called.item.name);
      const isProgress =
        exit.repays && effort.isUser
          ? pays || (costs && mayPrepare)
          : !costs && (pays || (exit.prepares && mayPrepare && hasWritten && !givesUpShares));
      if (isProgress && !(pays && effort.isUser && this.#paysAnyone(move, before))) {
        made = { move, key: exit.called.key, paid: change.map((amount) => (amount > 0n ? amount : 0n)) };
      } else state.restore(before);
      return made !== undefined;
    };
    let amounts: bigint[] | undefined;
    for (const { data, numbers } of this.#templatesOf(exit, from)) {
      if (numbers.length === 0 && attempt(data)) return made;
      for (const { at, name } of numbers) {
        const recorded = readWord(data, at);
        const mayBeId = !AMOUNT_NAME.test(name) && (ID_NAME.test(name) || recorded < SMALL_NUMBER);
        amounts ??= this.#amountsOf(from, exit.contract, held, effort);
        const given = (number: bigint): boolean => attempt(withNumber(data, at, number));
        if (!ID_NAME.test(name) && amounts.some(given)) return made;
        if (mayBeId && this.#idsOf(effort).some(given)) return made;
        if (effort.isThorough && !ID_NAME.test(name)) {
          const works = (number: bigint): boolean =>
            mover.undoing(() => mover.succeeds({ from, to, data: withNumber(data, at, number), value: 0n }));
          const most = largestThat(works);
          if (most !== undefined && given(most)) return made;
        }
      }
      if (numbers.length > 0 && attempt(data)) return made;
    }
    return undefined;
  }

  /** Whether a bystander would have been paid by the same call, in the state `before` it. */
  #paysAnyone(move: Move, before: number): boolean {
    const mover = this.#mover;
    const { state } = mover.chain.evm;
    return mover.undoing(() => {
      state.travel(state.snapshot(), before);
      const held = this.#assets.heldBy(BYSTANDER);
      const data = withAddress(move.data, move.from, BYSTANDER);
      if (!mover.succeeds({ ...move, from: BYSTANDER, data })) return false;
      return difference(this.#assets.heldBy(BYSTANDER), held).some((amount) => amount > 0n);
    });
  }

  #idsOf({ isThorough, hints }: Effort): bigint[] {
    const counted = Array.from({ length: isThorough ? IDS.thorough : IDS.quick }, (_, id) => BigInt(id));
    return [...new Set([...hints.slice(-MAX_AMOUNTS), ...counted])];
  }

  /** What the contract's views say that the account has, its shares, and its hints: the largest first. */
  #amountsOf(account: Address, { address, callee }: Contract, held: Holdings, { hints }: Effort): bigint[] {
    const mover = this.#mover;
    const key = `${callee.id} ${account}`;
    const questions =
      this.#questions.get(key) ??
      callee.views.flatMap((item) => (item.inputs.length === 1 ? [functionCoder(item).input.encode([account])] : []));
    this.#questions.set(key, questions);
    const amounts = new Set([
      ...held.filter((_, index) => this.#assets.all[index].isReceipt),
      ...hints.slice(-MAX_AMOUNTS),
    ]);
    for (const question of questions) {
      const words = Math.min(mover.view(address, question), MAX_VIEW_WORDS);
      for (let index = 0; index < words; index++) amounts.add(mover.wordAt(index));
    }
    return [...amounts].filter((amount) => amount > 0n && amount >> 128n === 0n).sort((a, b) => (a < b ? 1 : -1));
  }

  /** The tests' own calls with this account in their caller's place, or else plain arguments. */
  #templatesOf({ called, templates }: Exit, account: Address): Template[] {
    const known = templates.get(account);
    if (known) return known;
    const { item, key } = called;
    const { examples, accounts } = this.#system;
    const isPerson = (value: unknown): boolean => accounts.some(({ address }) => address === value);
    const recorded = examples.flatMap((example) => {
      const args =
        example.key === key && example.succeeded && called.entry === "function" && argumentsOf(item, example.data);
      if (!args || (example.hasCredential && example.from !== account)) return [];
      return [
        mapLeaves(item.inputs, args, (_, value) => (isPerson(value) && !example.hasCredential ? account : value)),
      ];
    });
    const namesToken = item.inputs.some(({ type, name = "" }) => type === "address" && TOKEN_NAME.test(name));
    const sampled = (namesToken ? this.#assets.tokens : [account]).map((token) =>
      sampleArguments(item.inputs, {
        number: () => 0n,
        address: ({ name = "" }) => (TOKEN_NAME.test(name) ? token : account),
        flag: true,
        length: 1,
      }),
    );
    const distinct = new Map<string, Template>();
    for (const args of recorded.length > 0 && !namesToken ? recorded : [...recorded, ...sampled]) {
      const template = templateOf(called, args);
      const shape = template.numbers
        .reduce((data, { at }) => withNumber(data, at, readWord(data, at) === 0n ? 0n : 1n), template.data)
        .join();
      if (!distinct.has(shape) && distinct.size < MAX_TEMPLATES + (namesToken ? sampled.length : 0))
        distinct.set(shape, template);
    }
    templates.set(account, [...distinct.values()]);
    return [...distinct.values()];
  }
}
