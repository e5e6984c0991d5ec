/** The outsider ends with no less of any asset and more of one, at somebody's cost, in a way that no test's user does. */

import type { Address } from "../../../evm/index.ts";
import { withoutParameters } from "../callees.ts";
import { difference, type Holdings, largest } from "../play/assets.ts";
import type { Event } from "../play/history.ts";
import type { Move } from "../play/moves.ts";
import { BYSTANDER } from "../play/outsider.ts";
import { asBystander } from "../play/templates.ts";
import { type AuditCheck, amountsIn, type Harm, impactOf } from "./check.ts";
import type { Deed, Inquiry } from "./inquiry.ts";

/** A gain under a billionth of the system's size is rounding, and counts only if it can be had again and again. */
const DUST_SHARE = 10n ** 9n;
const DUST_UNITS = 10n;
const DUST_ROUNDS = 3;
/** A caller's cut of up to a tenth of what its call pays to others is a fee for making that call. */
const FEE_SHARE = 10n;

type Doubt = { excused: true } | { lead: string } | undefined;
const EXCUSED = { excused: true } as const;

function isGain(change: Holdings): boolean {
  return change.every((amount) => amount >= 0n) && change.some((amount) => amount > 0n);
}

/** Whether each loser would make the same trades without the outsider's calls to anybody else. */
function isArbitrage(
  { stage, start, events }: Inquiry,
  closing: readonly Move[],
  losers: [Address, Holdings][],
): boolean {
  const all = [...events, ...closing.map((move) => ({ kind: "move" as const, move }))];
  return losers.every(([loser, flow]) => {
    if (!start.assets.hasMoved(flow, 1)) return false;
    let alone = flow.map(() => 0n);
    stage.mover.undoing(() =>
      stage.replay(all, (event, play) => {
        if (event.kind === "move" && event.move.to !== loser) return;
        const before = start.assets.heldBy(loser);
        play();
        if (event.kind === "move") alone = difference(start.assets.heldBy(loser), difference(before, alone));
      }),
    );
    return flow.every((amount, index) => amount === alone[index]);
  });
}

function repeats({ stage, start }: Inquiry, moves: readonly Move[]): boolean {
  for (let round = 0; round < DUST_ROUNDS; round++) {
    const before = start.assets.heldByOutsider();
    for (const move of moves) stage.mover.run(move);
    if (!isGain(difference(start.assets.heldByOutsider(), before))) return false;
  }
  return true;
}

/** Time pays by design whoever has something at stake, and makes things free to take. */
function doubtAboutTime(inquiry: Inquiry, deeds: readonly Deed[], asset: number): Doubt {
  const { stage, start, events } = inquiry;
  let held = start.capital.map(() => 0n);
  let [hasStaked, hasWaited] = [false, false];
  for (const { event, gain } of deeds) {
    held = held.map((amount, index) => amount + gain[index]);
    if (event.kind !== "wait") continue;
    hasWaited = true;
    hasStaked ||= start.assets.hasMoved(held, -1);
  }
  const isWait = ({ kind }: Event): boolean => kind === "wait";
  if (
    !hasWaited ||
    gainsBy(
      inquiry,
      events.filter((event) => !isWait(event)),
    )
  )
    return undefined;
  const isIncome = ({ called }: Deed): boolean => called !== undefined && stage.habits.incomes.has(called.key);
  if (deeds.reduce((sum, deed) => sum + (isIncome(deed) ? 0n : deed.gain[asset]), 0n) <= 0n) return EXCUSED;
  if (hasStaked) return { lead: "It takes a stake and some time, so it may be meant as income." };
  const afterWaits = events.filter(({ kind }, index) => kind !== "move" || index > events.findLastIndex(isWait));
  return gainsBy(inquiry, afterWaits) ? { lead: "It takes some time to pass first, so it may be meant." } : undefined;
}

/** Whether it pays any stranger on sight, as it paid a user of the tests. */
function isWelcomeGift({ stage, start }: Inquiry, { move, called }: Deed): boolean {
  if (!move || !stage.habits.windfalls.has(called?.key ?? "")) return false;
  return stage.fromSetUp(() => {
    start.enter();
    const before = start.assets.heldBy(BYSTANDER);
    stage.mover.run({ from: BYSTANDER, to: move.to, data: asBystander(move.data), value: 0n });
    return isGain(difference(start.assets.heldBy(BYSTANDER), before));
  });
}

/** Whether the outsider gains as well when it makes its callbacks afterwards, as calls of their own. */
function gainsWithoutCallbacks(inquiry: Inquiry): boolean {
  const flat = inquiry.events.flatMap((event): Event[] => {
    if (event.kind !== "move") return [event];
    const { callbacks = [], ...outer } = event.move;
    return [outer, ...callbacks].map((move): Event => ({ kind: "move", move }));
  });
  return gainsBy(inquiry, flat);
}

/** Whether the outsider gains by other events than those that happened. */
function gainsBy({ stage, start }: Inquiry, events: readonly Event[]): boolean {
  return stage.mover.undoing(() => {
    stage.replay(events);
    stage.cashOut();
    return isGain(difference(start.assets.heldByOutsider(), start.capital));
  });
}

function doubtOf(
  inquiry: Inquiry,
  deeds: readonly Deed[],
  net: Deed["flows"],
  payments: readonly Deed[],
  asset: number,
): Doubt {
  const { stage, position } = inquiry;
  const { habits } = stage;
  const isFee = ({ gain, flows }: Deed): boolean =>
    gain[asset] > 0n && largest([...flows.values()].map((flow) => flow[asset])) >= FEE_SHARE * gain[asset];
  const isMeant = (deed: Deed): boolean =>
    isFee(deed) || (deed.called !== undefined && (habits.paysByDesign(deed.called) || isWelcomeGift(inquiry, deed)));
  const isReentrant = payments.some(({ move }) => move?.callbacks?.some(({ to }) => to === move.to));
  // The other payments may only give the outsider back what it had paid in.
  const unexplained = deeds.reduce(
    (sum, deed) => sum + (payments.includes(deed) && isMeant(deed) ? 0n : deed.gain[asset]),
    0n,
  );
  if (unexplained <= 0n) {
    return isReentrant
      ? { lead: "The function pays strangers by design, but here it is called back while it does." }
      : EXCUSED;
  }
  const { scenario, name } = position;
  const donatedTo = scenario.turns.slice(0, name.turns).flatMap((turn) => turn.donatedTo);
  const drawsOnDonation = [net, ...payments.map(({ flows }) => flows)].some((flows) =>
    donatedTo.some((contract) => flows.get(contract)?.some((amount) => amount < 0n)),
  );
  if (drawsOnDonation)
    return { lead: "The test had sent that contract assets without calling it, so they may be free to take." };
  return isReentrant && !gainsWithoutCallbacks(inquiry) ? undefined : doubtAboutTime(inquiry, deeds, asset);
}

function judge(inquiry: Inquiry, isWorthConfirming: () => boolean): Harm | undefined {
  const { stage, start, events } = inquiry;
  const { assets, capital, scales } = start;
  // What comes of other people's later calls is a matter of ordering, as with a sandwich or joining before income arrives.
  const firstMove = events.findIndex(({ kind }) => kind === "move");
  if (events.findLastIndex(({ kind }) => kind === "turn") > firstMove) return undefined;
  const soFar = difference(assets.heldByOutsider(), capital);
  const closingMoves = stage.hasCashedOut || isGain(soFar) ? [] : stage.cashOut();
  const gain = closingMoves.length === 0 ? soFar : difference(assets.heldByOutsider(), capital);
  if (!isGain(gain)) return undefined;
  // Most gains are the tests' own kind of income over time, which needs no closer look.
  const made = [...inquiry.moves, ...closingMoves];
  const isIncome = (move: Move): boolean => stage.habits.incomes.has(start.functionOf(move)?.key ?? "");
  const isEarned =
    events.some(({ kind }) => kind === "wait") && made.some(isIncome) && !made.some(({ callbacks }) => callbacks);
  if (isEarned || !isWorthConfirming()) return undefined;

  const net = inquiry.netFlows(closingMoves);
  const isVictim = (party: Address): boolean => start.contractAt(party)?.callee.isOwn ?? true;
  // The finding is about the asset of which most is gained, for the system's size, among those that a victim has lost.
  const weights = gain.map((amount, index) => {
    const hasVictim = [...net].some(([party, flow]) => flow[index] < 0n && isVictim(party));
    return amount === 0n ? 0n : hasVictim ? 2n + (amount * DUST_SHARE * DUST_SHARE) / scales[index] : 1n;
  });
  const asset = weights.indexOf(largest(weights));
  const losers = [...net]
    .filter(([party, flow]) => flow[asset] < 0n && isVictim(party))
    .sort(([, a], [, b]) => (a[asset] < b[asset] ? -1 : 1));
  const { token, isNft, decimals } = assets.all[asset];
  const isMinted = ![...net.values()].some((flow) => flow[asset] < 0n);
  if (losers.length === 0 && !(isMinted && token?.callee.isOwn && !isNft && gain[asset] >= 10n ** BigInt(decimals)))
    return undefined;

  const deeds = inquiry.deeds(closingMoves);
  if (!deeds) return undefined;
  const loser = losers[0]?.[0];
  const taken = ({ move, flows, gain }: Deed): bigint =>
    !move ? 0n : loser ? -(flows.get(loser)?.[asset] ?? 0n) : gain[asset];
  const payments = deeds.filter((deed) => taken(deed) > 0n);
  const main = payments.find((deed) => taken(deed) === largest(payments.map(taken)));
  if (!main?.called) return undefined;
  let doubt = doubtOf(inquiry, deeds, net, payments, asset);
  if (isMinted && stage.habits.incomes.has(main.called.key)) doubt = EXCUSED;
  if (!doubt && losers.length > 0 && isArbitrage(inquiry, closingMoves, losers) && net.size > 1) {
    doubt = { lead: "Each trade is at a standing price, so this may be arbitrage." };
  }
  if (doubt && "excused" in doubt) return undefined;
  // A set-up may count in single wei, and what it put there on purpose is no rounding.
  const hadAtFirst = loser && start.name.turns === 0 ? assets.heldBy(loser)[asset] - losers[0][1][asset] : undefined;
  const isMostOfIt = hadAtFirst !== undefined && gain[asset] > DUST_UNITS && 10n * gain[asset] >= hadAtFirst;
  const isDust = !isNft && !isMostOfIt && gain[asset] * DUST_SHARE < scales[asset];
  if (isDust && (doubt || !repeats(inquiry, made))) return undefined;

  const subject = withoutParameters(main.called.key);
  const losses = losers.map(([party, flow]) => `${inquiry.nameOf(party)} loses ${amountsIn(start, flow, -1n)}`);
  const cost = losses.length > 0 ? `, and ${losses.slice(0, 2).join(", and ")}` : " that nothing pays for";
  const again = isDust ? ", each time that it does this" : "";
  return {
    subject: isDust ? `${subject} by rounding` : subject,
    blamed: inquiry.blame(deeds) ?? subject,
    isDust,
    message: `The outsider gains ${amountsIn(start, gain, 1n)}${cost}${again}.${doubt ? ` ${doubt.lead}` : ""}`,
    isLead: doubt !== undefined,
    impact: [
      ...impactOf(start, "outsider", gain),
      ...[...net].flatMap(([party, flow]) => impactOf(start, inquiry.nameOf(party), flow)),
    ],
    size: gain[asset],
    closingMoves,
    proof: { kind: "no gain" },
  };
}

export const profit: AuditCheck = {
  name: "profit",
  description: "A stranger cannot end with more of one asset and no less of any other, at somebody's cost.",
  judge,
};
