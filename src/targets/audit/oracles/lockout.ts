/** A call that worked for somebody else no longer does, and neither time nor that user can mend it. */

import { functionCoder } from "../../../chain/index.ts";
import { Status } from "../../../evm/index.ts";
import { withoutParameters } from "../callees.ts";
import type { Habits } from "../habits.ts";
import { difference, type Holdings } from "../play/assets.ts";
import type { Move } from "../play/moves.ts";
import { BYSTANDER } from "../play/outsider.ts";
import { asBystander } from "../play/templates.ts";
import { LONG_WAITS, type World } from "../play/world.ts";
import type { AuditCheck, Harm } from "./check.ts";
import { blockedByDonation } from "./donation.ts";
import type { Inquiry } from "./inquiry.ts";
import { harmOf, shortfallOf } from "./shortfall.ts";

const plainCalls = new WeakMap<World, Move[]>();

/** The calls without arguments by which anybody can move the system on. */
function plainCallsIn(world: World, { gated }: Habits): Move[] {
  const known =
    plainCalls.get(world) ??
    world.contracts.flatMap(({ address: to, callee }) =>
      callee.functions.flatMap(({ key, item, entry }): Move[] => {
        const isPlain = entry === "function" && item.inputs.length === 0 && item.stateMutability !== "payable";
        if (!callee.isOwn || !isPlain || gated.has(key)) return [];
        return [{ from: BYSTANDER, to, data: functionCoder(item).input.encode([]), value: 0n }];
      }),
    );
  plainCalls.set(world, known);
  return known;
}

/** What the next stranger would do to the contracts that the outsider has called: outbid it, or move them on. */
function followingCalls({ start, moves, stage }: Inquiry): Move[] {
  const calls = plainCallsIn(start, stage.habits).filter(({ to }) => moves.some((move) => move.to === to));
  const bid = moves.findLast(({ value, isForced }) => value > 0n && !isForced);
  if (!bid) return calls;
  const { to, data, value } = bid;
  return [{ from: BYSTANDER, to, data: asBystander(data), value: value + value / 2n + 1n }, ...calls];
}

/** A call that pays the outsider on its way, and so fails for everybody once the outsider refuses to be paid. */
function blockedByRefusal(inquiry: Inquiry): Harm | undefined {
  const { stage, start } = inquiry;
  const { mover, chain } = stage;
  const others = stage.system.accounts.map(({ address }) => address);
  for (const move of followingCalls(inquiry)) {
    const { timesCalled } = mover;
    if (!mover.undoing(() => mover.succeeds(move)) || mover.timesCalled === timesCalled) continue;
    const [isPaid, servesOthers] = mover.undoing(() => {
      const [own, before] = [start.assets.heldByOutsider(), others.map((account) => start.assets.heldBy(account))];
      mover.run(move);
      const hasGained = (now: Holdings, earlier: Holdings): boolean =>
        start.assets.hasMoved(difference(now, earlier), 1);
      return [
        hasGained(start.assets.heldByOutsider(), own),
        others.some((account, index) => hasGained(start.assets.heldBy(account), before[index])),
      ];
    });
    // A call that only ever pays the outsider harms nobody else by failing. Nor does a copy of the outsider's own call
    // that refunds nothing, and only calls it because the outsider named itself as a token.
    if (move.value === 0n ? !servesOthers : !isPaid) continue;
    mover.refuses = true;
    const errors = [0n, ...LONG_WAITS].map((seconds) =>
      mover.undoing(() => {
        mover.wait(seconds);
        const status = mover.run(move);
        return status === Status.Success
          ? undefined
          : chain.decoder.describeFailure({ status, output: mover.lane.output() });
      }),
    );
    mover.refuses = false;
    const called = start.functionOf(move);
    if (!called || errors.includes(undefined) || !inquiry.deeds()) continue;
    const subject = withoutParameters(called.key);
    const message = `${subject} fails for everybody else once the outsider refuses to be paid: ${errors[0]}.`;
    return {
      subject,
      message,
      isLead: false,
      impact: [],
      size: 0n,
      proof: { kind: "succeeds", move, isRefusing: true },
    };
  }
  return undefined;
}

export const lockout: AuditCheck = {
  name: "lockout",
  description: "A stranger cannot stop a user from taking its assets out.",
  judge(inquiry, isWorthConfirming) {
    const found = shortfallOf(inquiry, isWorthConfirming);
    if (!found?.blocked) return blockedByRefusal(inquiry) ?? blockedByDonation(inquiry);
    const exit = withoutParameters(found.blocked.key);
    const cause = found.isRefusing ? "once the outsider refuses to be paid, " : "";
    const { error } = found.blocked;
    return harmOf(
      inquiry,
      found,
      exit,
      (user, amount) => `${user} can no longer take out ${amount}, since ${cause}${exit} fails: ${error}.`,
    );
  },
};
