/** Takes out of the system all that one account can, by the calls that tests show and those whose names suggest it. */

import { functionCoder, readWord, toHex } from "../../../chain/index.ts";
import type { Address, Snapshot } from "../../../evm/index.ts";
import type { AuditedContract } from "../callees.ts";
import type { Habits } from "../habits.ts";
import type { AuditedSystem, Callee, CalleeFunction } from "../system.ts";
import { type Assets, difference, type Holdings } from "./assets.ts";
import { AMOUNT_NAME, type ExitTemplate, exitTemplatesOf, type Place, sharedTemplates } from "./exit-templates.ts";
import type { Move, Mover } from "./moves.ts";
import { ACCOMPLICE, BYSTANDER, OUTSIDER } from "./outsider.ts";
import { ID_NAME, largestThat, withAccount, withNumber } from "./templates.ts";

/** A call and what it paid its caller, or some seconds to wait. */
export type ExitStep = ExitCall | { seconds: bigint };

type ExitCall = { move: Move; key: string; paid: Holdings };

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
  contract: AuditedContract;
  called: CalleeFunction;
  /** It is worth making even if it pays nothing yet. */
  prepares: boolean;
  /** It may cost one asset to free another. */
  repays: boolean;
  /** It may take shares now, to pay for them later. */
  isRequest: boolean;
  /** One call of it is enough, with the largest amount that works. */
  takesAmount: boolean;
  /** The outsider has made its approvals already, and leaves its debts unpaid. */
  isUsersOnly: boolean;
  /** The tests' users only pay others with it, or run up a debt, so it is no part of what they can take out. */
  isOutsidersOnly: boolean;
  templates: Map<Address, ExitTemplate[]>;
}

/** One account's attempt to take everything out, with what is known of the present state. */
interface Withdrawal {
  account: Address;
  effort: Effort;
  held: Holdings | undefined;
  ids?: readonly bigint[];
  /** By contract. */
  amounts: Map<Address, readonly bigint[]>;
  /** By the call that an amount was found for: what is left under this much is not worth another search. */
  crumbs: Map<string, bigint>;
}

/** A call of an exit, in which one number at a time is varied. */
interface Trial {
  exit: Exit;
  move: Move;
  mayPrepare: boolean;
  /** The last try that went through took something from the account, and gave it nothing. */
  isWasteful: boolean;
}

function forgetHoldings(withdrawal: Withdrawal): void {
  withdrawal.held = undefined;
  withdrawal.amounts.clear();
}

const PAYING_NAME =
  /withdraw|redeem|claim|exit|unstake|unlock|release|harvest|collect|finali[sz]e|refund|cancel|burn|leave|unwrap|getReward|^remove|complete|reclaim|cashOut|payout/i;
const PREPARING_NAME =
  /^(request|queue|cooldown|unlock|unstake|unbond|undelegate|initiate|begin(Un|With|Ex|Red)|start(Un|With|Ex|Red|Cool))/i;
const LOAN_NAME = /^(borrow|draw)|loan/i;
const BORROWING_NAME = /^(borrow|draw)/i;
const REPAYING_NAME = /^(repay|close)/i;
const SMALL_NUMBER = 1000n;
/** No counter or timestamp gets this far. */
const MIN_SURE_AMOUNT = 10n ** 12n;
const MAX_AMOUNT = 2n ** 128n;
/** A guard that refuses all of these and one wei as well will refuse any amount. */
const SAMPLE_AMOUNTS = [10n ** 7n, 10n ** 18n];
const MAX_PASSES = 3;
const MAX_AMOUNTS = 8;
const MAX_VIEW_WORDS = 6;
const IDS = Array.from({ length: 24 }, (_, id) => BigInt(id));
const QUICK_IDS = 4;
/** How many bits of an amount are searched for. A claim that stops short of the last wei still holds after rounding. */
const AMOUNT_BITS = { quick: 10n, thorough: 14n, exact: 256n };

function isAmountSized(number: bigint): boolean {
  return number >= MIN_SURE_AMOUNT && number < MAX_AMOUNT;
}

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
  readonly #questions = new Map<Callee, Map<Address, Uint8Array[]>>();

  constructor(
    mover: Mover,
    assets: Assets,
    contracts: readonly AuditedContract[],
    system: AuditedSystem,
    habits: Habits,
  ) {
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
        if (!(isExit || habits.spendings.has(key)) || habits.gated.has(key) || /^(safeT|t)ransfer/.test(item.name))
          continue;
        this.#exits.push({
          contract,
          called,
          prepares,
          repays,
          isRequest: PREPARING_NAME.test(item.name),
          takesAmount:
            item.inputs.some(({ name = "" }) => AMOUNT_NAME.test(name)) &&
            !item.inputs.some(({ name = "" }) => ID_NAME.test(name)),
          isUsersOnly: /^(approve|setApprovalForAll|repay)/.test(item.name),
          isOutsidersOnly: !isExit || BORROWING_NAME.test(item.name),
          templates: sharedTemplates(system, `${contract.callee.id} ${key} ${assets.tokens}`),
        });
      }
    }
    this.#exits.sort((a, b) => rankOf(a) - rankOf(b));
  }

  /** The chain is left in the state after the steps. */
  withdrawAll(account: Address, effort: Effort): ExitStep[] {
    const { state } = this.#mover.chain.evm;
    const steps: ExitStep[] = [];
    const withdrawal: Withdrawal = { account, effort, held: undefined, amounts: new Map(), crumbs: new Map() };
    let [paidSteps, paidState] = [0, state.snapshot()];
    for (const seconds of [0n, ...effort.waits]) {
      const [count, before] = [steps.length, state.snapshot()];
      if (seconds > 0n) {
        this.#mover.wait(seconds);
        steps.push({ seconds });
        forgetHoldings(withdrawal);
      }
      // A pass ends early where the one before made its last call, since nothing has changed from there on.
      for (let pass = 0, end = this.#exits.length; pass < MAX_PASSES && end > 0; pass++) {
        const [done, limit] = [steps.length, end];
        end = 0;
        for (let index = 0; index < this.#exits.length && (index < limit || steps.length > done); index++) {
          const exit = this.#exits[index];
          for (let turn = 0; turn < (pass === 0 && !exit.takesAmount ? effort.repeats : 1); turn++) {
            const step = this.#make(withdrawal, exit, pass + turn === 0);
            if (!step) break;
            end = index + 1;
            steps.push(step);
            if (!step.paid.some((amount) => amount > 0n)) break;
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

  /** Makes the call, with a `number` at one place if given, and keeps it only if it gets the account further. */
  #attempt(withdrawal: Withdrawal, trial: Trial, at = -1, number = 0n): ExitCall | undefined {
    const { account: from, effort } = withdrawal;
    const { exit, mayPrepare } = trial;
    const assets = this.#assets;
    const mover = this.#mover;
    const { state } = mover.chain.evm;
    const held = this.#heldIn(withdrawal);
    const before = state.snapshot();
    const { timesCalled } = mover;
    if (!(at < 0 ? mover.succeeds(trial.move) : mover.succeedsWith(trial.move, at, number))) return undefined;
    const move = at < 0 ? trial.move : { ...trial.move, data: withNumber(trial.move.data, at, number) };
    const callsBack = !effort.isUser && mover.timesCalled > timesCalled;
    const hasWritten = state.countWrites(before, state.snapshot()) > 0;
    const change = hasWritten ? difference(assets.heldBy(from), held) : [];
    const pays = change.some((amount) => amount > 0n);
    const costs = assets.hasMoved(change, -1);
    const givesUpShares = change.some((amount) => amount < 0n) && !exit.isRequest;
    const isProgress =
      exit.repays && effort.isUser
        ? pays || (costs && mayPrepare)
        : !costs && (pays || (exit.prepares && mayPrepare && hasWritten && !givesUpShares));
    trial.isWasteful = hasWritten && !pays && change.some((amount) => amount < 0n);
    if (isProgress && !(pays && effort.isUser && this.#paysAnyone(exit, move, before))) {
      const made = { move, key: exit.called.key, paid: change.map((amount) => (amount > 0n ? amount : 0n)) };
      return pays && callsBack && from === OUTSIDER ? this.#reenter(withdrawal, made, before) : made;
    }
    state.restore(before);
    return undefined;
  }

  /** Makes the call again from inside itself, and keeps that if it pays more than the same two calls in a row. */
  #reenter(withdrawal: Withdrawal, made: ExitCall, before: Snapshot): ExitCall {
    const mover = this.#mover;
    const { state } = mover.chain.evm;
    const { move } = made;
    const inTurn = mover.undoing(() => {
      mover.run(move);
      return this.#assets.heldBy(move.from);
    });
    state.restore(before);
    const nested = { ...move, callbacks: [move] };
    const after = mover.succeeds(nested) ? this.#assets.heldBy(move.from) : inTurn;
    if (
      after.some((amount, index) => amount > inTurn[index]) &&
      after.every((amount, index) => amount >= inTurn[index])
    ) {
      return {
        ...made,
        move: nested,
        paid: difference(after, this.#heldIn(withdrawal)).map((amount) => (amount > 0n ? amount : 0n)),
      };
    }
    state.restore(before);
    mover.run(move);
    return made;
  }

  #heldIn(withdrawal: Withdrawal): Holdings {
    withdrawal.held ??= this.#assets.heldBy(withdrawal.account);
    return withdrawal.held;
  }

  #make(withdrawal: Withdrawal, exit: Exit, mayPrepare: boolean): ExitCall | undefined {
    if (withdrawal.effort.isUser ? exit.isOutsidersOnly : exit.isUsersOnly) return undefined;
    // A loan would tie up the collateral that the accomplice has been handed.
    if (withdrawal.account === ACCOMPLICE && LOAN_NAME.test(exit.called.item.name)) return undefined;
    const trialOf = (data: Uint8Array): Trial => ({
      exit,
      move: { from: withdrawal.account, to: exit.contract.address, data, value: 0n },
      mayPrepare,
      isWasteful: false,
    });
    let made: ExitCall | undefined;
    for (const template of this.#templatesOf(exit, withdrawal.account)) {
      const trial = trialOf(template.data);
      for (const number of template.varied) made ??= this.#vary(withdrawal, trial, number);
      if (template.numbers.length === 0 || withdrawal.effort.isThorough) made ??= this.#attempt(withdrawal, trial);
      // The tests' id may be somebody else's, and then the amount has to be found for each of the account's own.
      const { id, amount } = template;
      if (made || !id || !amount) continue;
      for (const own of this.#idsOf(withdrawal).slice(0, MAX_AMOUNTS))
        made ??= this.#vary(withdrawal, trialOf(withNumber(template.data, id.at, own)), amount);
    }
    if (made) forgetHoldings(withdrawal);
    return made;
  }

  /** Tries amounts, or ids, in one place of the calldata. */
  #vary(withdrawal: Withdrawal, trial: Trial, { at, isNamedId, isNamedAmount }: Place): ExitCall | undefined {
    const mover = this.#mover;
    const { state } = mover.chain.evm;
    const { effort, crumbs } = withdrawal;
    const { contract, prepares, repays } = trial.exit;
    const { data } = trial.move;
    const given = (number: bigint): ExitCall | undefined => this.#attempt(withdrawal, trial, at, number);
    const works = (number: bigint): boolean => mover.undoing(() => mover.succeedsWith(trial.move, at, number));
    // The next step may need all of a debt to be repaid, or all of a stake to be unlocked.
    const bits = AMOUNT_BITS[!effort.isThorough ? "quick" : prepares || repays ? "exact" : "thorough"];
    const search = (start: bigint): bigint | undefined => {
      if (!effort.isThorough) return largestThat(works, { from: start, bits });
      const call = contract.address + toHex(withNumber(data, at, 0n));
      const most = largestThat(works, { from: start, least: crumbs.get(call), bits });
      if (most !== undefined && !crumbs.has(call)) crumbs.set(call, 1n + (most >> (bits - 2n)));
      return most;
    };
    // What the tests passed says more than a name does.
    const isId = isNamedId && !isAmountSized(readWord(data, at));
    const before = state.snapshot();
    for (const amount of isId ? [] : this.#amountsOf(withdrawal, contract)) {
      trial.isWasteful = false;
      const made = given(amount);
      // The amounts fall, and less would be wasted as well.
      if (!made && trial.isWasteful && !effort.isThorough) break;
      if (!made) continue;
      if (!works(amount) || made.paid.every((paid) => paid === 0n)) return made;
      // It would pay again, so the amount was only a guess.
      state.restore(before);
      return given(search(amount) ?? amount) ?? given(amount);
    }
    const mayBeId = isId || (!isNamedAmount && readWord(data, at) < SMALL_NUMBER);
    for (const id of mayBeId ? this.#idsOf(withdrawal) : []) {
      const made = given(id);
      if (made) return made;
    }
    const refusalOf = (number: bigint): number => (works(number) ? -1 : mover.lastRefusal);
    const isHopeless = (first = refusalOf(1n)): boolean =>
      first >= 0 && SAMPLE_AMOUNTS.every((number) => refusalOf(number) === first);
    const most = effort.isThorough && !isId && !isHopeless() ? search(0n) : undefined;
    return most === undefined ? undefined : given(most);
  }

  /** Whether a bystander would have been paid by the same call, in the state `before` it. */
  #paysAnyone({ called }: Exit, move: Move, before: Snapshot): boolean {
    const mover = this.#mover;
    const { state } = mover.chain.evm;
    return mover.undoing(() => {
      state.travel(state.snapshot(), before);
      const held = this.#assets.heldBy(BYSTANDER);
      const data = withAccount(called, move.data, move.from, BYSTANDER);
      if (!mover.succeeds({ ...move, from: BYSTANDER, data })) return false;
      return difference(this.#assets.heldBy(BYSTANDER), held).some((amount) => amount > 0n);
    });
  }

  /** An id is a small number or a hash. */
  #idsOf(withdrawal: Withdrawal): readonly bigint[] {
    const { isThorough, hints } = withdrawal.effort;
    const counted = isThorough ? IDS : IDS.slice(0, QUICK_IDS);
    withdrawal.ids ??= [
      ...hints
        .filter((hint) => hint >= counted.length && (hint < SMALL_NUMBER || hint > MAX_AMOUNT))
        .slice(-MAX_AMOUNTS),
      ...counted,
    ];
    return withdrawal.ids;
  }

  /** What the contract's views say that the account has, its shares, and its hints: the largest first. */
  #amountsOf(withdrawal: Withdrawal, { address, callee }: AuditedContract): readonly bigint[] {
    const known = withdrawal.amounts.get(address);
    if (known) return known;
    const mover = this.#mover;
    const { account } = withdrawal;
    const { hints } = withdrawal.effort;
    const held = this.#heldIn(withdrawal);
    const byAccount = this.#questions.get(callee) ?? new Map<Address, Uint8Array[]>();
    const questions =
      byAccount.get(account) ??
      callee.views.flatMap((item) => (item.inputs.length === 1 ? [functionCoder(item).input.encode([account])] : []));
    this.#questions.set(callee, byAccount.set(account, questions));
    const sorted: bigint[] = [];
    // This runs for each judgement, and there are too few amounts to pay for a set and a sort.
    const add = (amount: bigint): void => {
      if (amount <= 0n || amount >= MAX_AMOUNT) return;
      let at = 0;
      while (at < sorted.length && sorted[at] > amount) at++;
      if (at < sorted.length && sorted[at] === amount) return;
      for (let to = sorted.length; to > at; to--) sorted[to] = sorted[to - 1];
      sorted[at] = amount;
    };
    for (const [index, amount] of held.entries()) if (this.#assets.all[index].isReceipt) add(amount);
    for (const hint of hints.slice(-MAX_AMOUNTS)) add(hint);
    for (const question of questions) {
      const words = Math.min(mover.view(address, question), MAX_VIEW_WORDS);
      for (let index = 0; index < words; index++) add(mover.wordAt(index));
    }
    withdrawal.amounts.set(address, sorted);
    return sorted;
  }

  #templatesOf({ called, templates }: Exit, account: Address): ExitTemplate[] {
    const known = templates.get(account) ?? exitTemplatesOf(this.#system, this.#assets.tokens, called, account);
    templates.set(account, known);
    return known;
  }
}
