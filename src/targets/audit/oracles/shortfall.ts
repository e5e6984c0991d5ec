/** Whether a user who did nothing can take out less than before the outsider's last run of calls. */

import { toHex } from "../../../chain/index.ts";
import type { SourcePlace } from "../../../chain/trace.ts";
import { type Address, Status } from "../../../evm/index.ts";
import { readWord } from "../../../support/bytes.ts";
import { onFirstUse } from "../../../support/lazy.ts";
import { withoutParameters } from "../callees.ts";
import { difference, type Holdings } from "../play/assets.ts";
import type { ExitStep } from "../play/exits.ts";
import type { Event } from "../play/history.ts";
import { ACCOMPLICE, OUTSIDER } from "../play/outsider.ts";
import { withNumber } from "../play/templates.ts";
import { LONG_WAITS, type UserClaim } from "../play/world.ts";
import type { CalleeFunction } from "../system.ts";
import { amountsIn, type Harm, impactOf, type Proof } from "./check.ts";
import type { Deed, Inquiry } from "./inquiry.ts";
import { guardOf, refusingMockOf } from "./refusal.ts";

export interface Shortfall {
  user: Address;
  asset: number;
  amount: bigint;
  /** The exit that worked and now reverts for good, if that is the cause. */
  blocked?: { key: string; error: string };
  /** An exit that now reverts, and works only for less. */
  limited?: { key: string; error: string };
  /** The line that refuses the exit, where the outsider took nothing away. Only an explanation has it. */
  guard?: SourcePlace;
  /** It happens only while the outsider refuses to be paid. */
  isRefusing: boolean;
  /** The function of the outsider's last call that is no exit of its own. */
  culprit: string;
  doubt?: string;
  proof: Proof;
}

/** What a user ends with, counting what it is paid and not what it repays. */
interface Take {
  holdings: bigint[];
  /** The part of that which the steps paid. */
  paid: bigint[];
  steps: ExitStep[];
  failures: Map<ExitStep, string>;
}

/** Less than a thousandth, or than a few units, is rounding. */
const ROUNDING = { share: 1000n, units: 10n };
/**
 * The outsider's own outlay makes an attack of it only if that is a hundredth of the harm, or small for the system. The
 * latter is taken in proportion to the part of its claim that the user loses, since any business is cheap in small amounts.
 */
const CHEAP = { ofHarm: 100n, ofScale: 10_000n };

const MAX_UPKEEP_IDS = 32;

function isMaterial({ start }: Inquiry, asset: number, amount: bigint, whole: bigint): boolean {
  return amount > (start.assets.all[asset].isNft ? 0n : ROUNDING.units) && amount * ROUNDING.share > whole;
}

/** The cheap look: the calls that worked in the tests' own world, as they were. */
function looksShort({ stage: { mover }, position }: Inquiry, { user, steps, outcome }: UserClaim): boolean {
  return mover.undoing(() => {
    for (const step of steps) {
      if ("seconds" in step) mover.wait(step.seconds);
      else if (!mover.succeeds(step.move)) return true;
    }
    return position.assets
      .heldBy(user)
      .some(
        (amount, index) =>
          amount + ROUNDING.units < outcome[index] || (amount < outcome[index] && position.assets.all[index].isNft),
      );
  });
}

/** Makes the steps, and then whatever else pays, with these waits. */
function takeOf(
  { stage: { mover }, position }: Inquiry,
  user: Address,
  plan: readonly ExitStep[],
  waits?: readonly bigint[],
): Take {
  const { assets, exits } = position;
  return mover.undoing(() => {
    const wallet = assets.heldBy(user);
    const take: Take = { holdings: [], paid: wallet.map(() => 0n), steps: [], failures: new Map() };
    const add = (change: Holdings): void => {
      take.paid = take.paid.map((sum, index) => sum + (change[index] > 0n ? change[index] : 0n));
    };
    for (const step of plan) {
      take.steps.push(step);
      if ("seconds" in step) {
        mover.wait(step.seconds);
        continue;
      }
      const before = assets.heldBy(user);
      const status = mover.run(step.move);
      if (status === Status.Success) add(difference(assets.heldBy(user), before));
      else take.failures.set(step, mover.chain.decoder.describeFailure({ status, output: mover.lane.output() }));
    }
    for (const step of waits ? exits.withdrawAll(user, position.effortOf(user, waits)) : []) {
      take.steps.push(step);
      if ("move" in step) add(step.paid);
    }
    take.holdings = wallet.map((amount, index) => amount + take.paid[index]);
    return take;
  });
}

/** The asset that the user is materially short of, unless it has more of another. */
function shortAsset(inquiry: Inquiry, due: Take, got: Take): number {
  const change = difference(got.holdings, due.holdings);
  if (
    change.some(
      (amount, index) =>
        isMaterial(inquiry, index, amount, due.paid[index]) ||
        (amount > 0n && due.paid[index] === 0n && amount > ROUNDING.units),
    )
  )
    return -1;
  return change.findIndex((amount, index) => isMaterial(inquiry, index, -amount, due.paid[index]));
}

/** The outsider's calls since the last thing that it is not to blame for. Relaying a signed call once is such a thing. */
function lastRun({ stage, position }: Inquiry, deeds: readonly Deed[]): number {
  const { habits } = stage;
  const { scenario, name } = position;
  const honest = [...scenario.setUp, ...scenario.turns.slice(0, name.turns).flatMap(({ steps }) => steps)];
  const spent = new Set(honest.flatMap((step) => (step.kind === "call" ? habits.credentialsIn(step) : [])));
  let first = 0;
  for (const [index, { move }] of deeds.entries()) {
    const credentials = move ? [move, ...(move.callbacks ?? [])].flatMap((one) => habits.credentialsIn(one)) : [];
    if (!move || credentials.some((word) => !spent.has(word))) first = index + 1;
    for (const word of credentials) spent.add(word);
  }
  return first;
}

function isNetGain(deeds: readonly Deed[]): boolean {
  return (deeds[0]?.gain ?? []).some((_, asset) => deeds.reduce((sum, { gain }) => sum + gain[asset], 0n) > 0n);
}

/** Whether one call paid the outsider again, and more than it had put in since the time before. */
function isPaidTwice(run: readonly Deed[], payments: readonly Deed[]): boolean {
  const callOf = ({ move }: Deed): string => `${move?.from} ${move?.to} ${move && toHex(move.data)}`;
  return payments.some((payment, index) => {
    const former = payments.slice(0, index).findLast((other) => callOf(other) === callOf(payment));
    return former !== undefined && isNetGain(run.slice(run.indexOf(former) + 1, run.indexOf(payment) + 1));
  });
}

/** Undefined where the outsider only did business, as in a trade, a loan or a higher bid. */
function doubtOf(
  inquiry: Inquiry,
  deeds: readonly Deed[],
  run: readonly Deed[],
  found: Shortfall,
  claimed: bigint,
  isDelayed: boolean,
): { doubt?: string } | undefined {
  const { stage, start } = inquiry;
  const { assets, capital, scales } = start;
  const balance = difference(assets.heldByOutsider(), capital);
  const isBase = (index: number): boolean => !assets.all[index].isReceipt;
  const hasTraded = balance.some(
    (amount, owed) =>
      amount < 0n &&
      isBase(owed) &&
      deeds.some(({ gain }) => gain.some((got, index) => got > 0n && index !== owed && isBase(index))),
  );
  if (hasTraded) return undefined;
  const calls = run.flatMap(({ move }) => (move ? [move, ...(move.callbacks ?? [])] : []));
  const called = calls.flatMap((move) => start.functionOf(move) ?? []);
  if (called.some((one) => stage.habits.paysByDesign(one))) return undefined;
  const isCheap = balance.every(
    (amount, index) =>
      !isBase(index) ||
      -amount * CHEAP.ofScale * (claimed > found.amount ? claimed : found.amount) <= scales[index] * found.amount ||
      (index === found.asset && !isDelayed && -amount * CHEAP.ofHarm <= found.amount),
  );
  if (!isCheap)
    return found.blocked ? { doubt: `It costs the outsider ${amountsIn(start, balance, -1n)}.` } : undefined;
  const earlier = deeds.slice(0, deeds.length - run.length);
  const staked = earlier.findIndex(({ gain }) => gain.some((amount) => amount < 0n));
  const payments = run.filter(({ gain }) => gain.some((amount) => amount > 0n));
  const isCashingOut = staked >= 0 && payments.length > 0;
  // Whoever got in before a user may get out at that user's cost, as on any curve.
  if (isCashingOut && !found.blocked && earlier.slice(staked).some(({ event }) => event.kind === "turn"))
    return undefined;
  const isOwnExit = (one: CalleeFunction): boolean =>
    run.some((deed) => deed.called === one && deed.gain.some((amount) => amount > 0n));
  const chore = called.find((one) => stage.habits.isAnyonesBusiness(one) && !isOwnExit(one));
  if (chore) return { doubt: `${withoutParameters(chore.key)} may be meant for anyone to call.` };
  if (!isCashingOut) return {};
  const isShared = [OUTSIDER, ACCOMPLICE].every((sender) => isNetGain(run.filter(({ move }) => move?.from === sender)));
  const reenters = payments.some(({ move }) => move?.callbacks?.length);
  if (!reenters && !isPaidTwice(run, payments) && !isShared) {
    return {
      doubt: "The outsider only takes out what it had earned, so the tests may have funded the system too thinly.",
    };
  }
  return {};
}

/** Whether the user loses only by leaving early, as with a penalty. `before` are the events that the outsider's run follows. */
function isMendedByWaiting(
  inquiry: Inquiry,
  user: Address,
  before: readonly Event[],
  due: Take,
  asset: number,
): boolean {
  const { stage } = inquiry;
  const wait = [{ seconds: LONG_WAITS[LONG_WAITS.length - 2] }];
  const dueLater = stage.mover.undoing(() => {
    stage.replay(before);
    return takeOf(inquiry, user, wait, []);
  });
  const shortLater = dueLater.holdings[asset] - takeOf(inquiry, user, wait, []).holdings[asset];
  return dueLater.holdings[asset] >= due.holdings[asset] && !isMaterial(inquiry, asset, shortLater, due.paid[asset]);
}

/** Whether a blocked exit works again once time has passed and the tests' upkeep is done, as when a lock lapses. */
function isMendedByUpkeep(inquiry: Inquiry, user: Address, plan: readonly ExitStep[], due: Take): boolean {
  const { mover, habits } = inquiry.stage;
  const calls = new Map(habits.upkeep.map((example) => [example.key, example]));
  if (calls.size === 0) return false;
  return mover.undoing(() => {
    mover.wait(LONG_WAITS[LONG_WAITS.length - 2]);
    for (const { to, data } of calls.values()) {
      // A small number is an id, and the outsider's calls have made the next ones.
      const takesId = data.length === 36 && readWord(data, 4) < MAX_UPKEEP_IDS;
      const forms = takesId
        ? Array.from({ length: MAX_UPKEEP_IDS }, (_, id) => withNumber(data, 4, BigInt(id)))
        : [data];
      for (const form of forms) mover.run({ from: user, to, data: form, value: 0n });
    }
    return shortAsset(inquiry, due, takeOf(inquiry, user, plan, [])) < 0;
  });
}

function confirm(inquiry: Inquiry, { user, steps }: UserClaim, isRefusing: boolean): Shortfall | undefined {
  const { stage, position, events } = inquiry;
  const { mover } = stage;
  const deeds = inquiry.deeds();
  if (!deeds) return undefined;
  const first = lastRun(inquiry, deeds);
  const run = deeds.slice(first);
  if (run.length === 0 && !isRefusing) return undefined;
  const firstWait = steps.findIndex((step) => "seconds" in step);
  for (const plan of firstWait > 0 ? [steps.slice(0, firstWait), steps] : [steps]) {
    const due = mover.undoing(() => {
      if (!isRefusing) stage.replay(events.slice(0, first + 1));
      return takeOf(inquiry, user, plan, []);
    });
    mover.refuses = isRefusing;
    const got = takeOf(inquiry, user, plan, []);
    // An exit that still works for a smaller amount is not blocked.
    const isRetried = (step: ExitStep): boolean =>
      "move" in step &&
      got.steps
        .slice(plan.length)
        .some((other) => "move" in other && other.key === step.key && other.paid.some(Boolean));
    const refused = [...got.failures].filter(([step]) => !due.failures.has(step));
    const blocked = refused.find(([step]) => isRefusing || !isRetried(step));
    const waits = blocked
      ? [...position.waits, ...LONG_WAITS]
      : plan.flatMap((step) => ("seconds" in step ? step.seconds : []));
    const isShort = (take: Take): boolean => shortAsset(inquiry, due, take) >= 0;
    const isForGood =
      isShort(got) &&
      (!blocked || isShort(takeOf(inquiry, user, plan, waits))) &&
      isShort(takeOf(inquiry, user, [], waits));
    mover.refuses = false;
    if (!isForGood) continue;

    const asset = shortAsset(inquiry, due, got);
    const amount = due.holdings[asset] - got.holdings[asset];
    const isDelayed = plan.some((step) => "seconds" in step);
    // Whoever joins a pool thins out what the others will earn in the time to come.
    if (isDelayed && !blocked && 10n * amount < 9n * due.paid[asset]) continue;
    if (!blocked && isMendedByWaiting(inquiry, user, events.slice(0, first + 1), due, asset)) continue;
    const blame = (isRefusing ? deeds : run).filter(({ called }) => called);
    const culprit = blame.findLast(({ gain }) => !gain.some((one) => one > 0n)) ?? blame[blame.length - 1];
    const stopped = isRefusing ? [...got.failures][0] : blocked;
    const [exit, error] = stopped ?? refused[0] ?? [];
    const refusal =
      exit && "move" in exit
        ? { key: exit.key, error: (isRefusing ? refusalError(inquiry, user, due.steps) : undefined) ?? error }
        : undefined;
    const upToRefusal = refusal && !isRefusing ? plan.slice(0, plan.indexOf(exit) + 1) : undefined;
    const found: Shortfall = {
      user,
      asset,
      amount,
      blocked: stopped && refusal,
      limited: stopped ? undefined : refusal,
      guard: upToRefusal && guardOf(inquiry, run, upToRefusal),
      isRefusing,
      culprit: culprit?.called ? withoutParameters(culprit.called.key) : "forced ether",
      proof: { kind: "paid", user, steps: due.steps, asset, short: amount, isRefusing },
    };
    const verdict = isRefusing ? {} : doubtOf(inquiry, deeds, run, found, due.paid[asset], isDelayed);
    if (!verdict) continue;
    const hasTaken = deeds.reduce((sum, { gain }) => sum + gain[asset], 0n) > 0n;
    const mock = upToRefusal && !verdict.doubt && !hasTaken ? refusingMockOf(inquiry, upToRefusal) : undefined;
    if (mock) return { ...found, doubt: `It is the mock ${mock} that refuses, so the fault may be the mock's.` };
    const isTemporary =
      got.failures.size > 0 && !isRefusing && !verdict.doubt && isMendedByUpkeep(inquiry, user, plan, due);
    return {
      ...found,
      ...(isTemporary ? { doubt: "That ends with time, after a call that anybody may make." } : verdict),
    };
  }
  return undefined;
}

/** Why the exits that work while the outsider accepts payment fail once it refuses. */
function refusalError(inquiry: Inquiry, user: Address, steps: readonly ExitStep[]): string | undefined {
  const { mover } = inquiry.stage;
  mover.refuses = true;
  const [error] = takeOf(inquiry, user, steps).failures.values();
  mover.refuses = false;
  return error;
}

function find(inquiry: Inquiry, isWorthConfirming: () => boolean): Shortfall | undefined {
  const { mover } = inquiry.stage;
  const { assets, capital } = inquiry.start;
  const hasTraded = onFirstUse(() => {
    const balance = difference(assets.heldByOutsider(), capital);
    return assets.hasMoved(balance, 1) && assets.hasMoved(balance, -1);
  });
  let lead: Shortfall | undefined;
  for (const claim of inquiry.position.claims()) {
    const { timesCalled } = mover;
    const isSuspect = looksShort(inquiry, claim) && !hasTraded();
    const paysOutsider = mover.timesCalled > timesCalled;
    if (!(isSuspect || paysOutsider) || !isWorthConfirming()) continue;
    const found =
      (isSuspect ? confirm(inquiry, claim, false) : undefined) ??
      (paysOutsider ? confirm(inquiry, claim, true) : undefined);
    if (found && !found.doubt) return found;
    lead ??= found;
  }
  return lead;
}

/** The loss and the lock-out check ask the same question, and it is answered once. */
export function shortfallOf(inquiry: Inquiry, isWorthConfirming: () => boolean): Shortfall | undefined {
  return inquiry.once(find, isWorthConfirming);
}

/** `sentence` is given the user's name and the amount. */
export function harmOf(
  inquiry: Inquiry,
  found: Shortfall,
  subject: string,
  sentence: (user: string, amount: string) => string,
): Harm {
  const { start } = inquiry;
  const { user, asset, amount, doubt, guard, proof } = found;
  const balance = difference(start.assets.heldByOutsider(), start.capital);
  const lost = start.capital.map((_, index) => (index === asset ? -amount : 0n));
  return {
    subject,
    message: sentence(inquiry.nameOf(user), start.assets.describe(asset, amount)) + (doubt ? ` ${doubt}` : ""),
    isLead: doubt !== undefined,
    impact: [...impactOf(start, inquiry.nameOf(user), lost), ...impactOf(start, "outsider", balance)],
    size: amount,
    place: guard,
    proof,
  };
}
