/** A lead: a function pays more when it is called back than the same calls do in a row. */

import { readWord, toAddress } from "../../../chain/index.ts";
import type { Frame } from "../../../evm/index.ts";
import { withoutParameters } from "../callees.ts";
import { difference } from "../play/assets.ts";
import type { Move } from "../play/moves.ts";
import { isOutsider, OUTSIDER, TRANSFER, TRANSFER_FROM } from "../play/outsider.ts";
import { type AuditCheck, amountsIn } from "./check.ts";
import type { Inquiry } from "./inquiry.ts";

/** What a contract believes that it has paid the outsider, in the token that the outsider poses as. */
function posedPayment({ address, selector, input, reverted }: Frame): bigint {
  if (address !== OUTSIDER || reverted) return 0n;
  const names = (at: number): boolean => isOutsider(toAddress(readWord(input, at)));
  if (selector === TRANSFER && input.length >= 68) return names(4) ? readWord(input, 36) : 0n;
  if (selector !== TRANSFER_FROM || input.length < 100) return 0n;
  return BigInt(Number(names(36)) - Number(names(4))) * readWord(input, 68);
}

/** The outsider's gain in each asset, and last in its own token. Undefined if the `outer` call fails. */
function gainBy({ stage, start }: Inquiry, moves: readonly Move[], outer: Move): bigint[] | undefined {
  const { mover } = stage;
  return mover.undoing(() => {
    const before = start.assets.heldByOutsider();
    let posed = 0n;
    for (const move of moves) {
      const frames = mover.framesOf(move);
      if (!frames && move === outer) return undefined;
      for (const frame of frames ?? []) posed += posedPayment(frame);
    }
    return [...difference(start.assets.heldByOutsider(), before), posed];
  });
}

export const reentry: AuditCheck = {
  name: "reentry",
  description: "A function pays no more when it is called back. Short of a profit, that is only ever a lead.",
  judge(inquiry, isWorthConfirming) {
    const { stage, start, events } = inquiry;
    const last = events[events.length - 1];
    if (last.kind !== "move" || !last.move.callbacks?.some(({ to }) => start.contractAt(to)?.callee.isOwn))
      return undefined;
    const { callbacks, ...outer } = last.move;
    const called = start.contractAt(outer.to)?.callee.isOwn && start.functionOf(outer);
    if (!called || !isWorthConfirming() || !inquiry.deeds()) return undefined;
    stage.replay(events.slice(0, -1));
    const nested = gainBy(inquiry, [last.move], last.move);
    const inTurn = gainBy(inquiry, [outer, ...callbacks], outer);
    // A flash loan is repaid in its callback, so it has no such second form.
    if (!nested || !inTurn) return undefined;
    const excess = difference(nested, inTurn);
    const reversed = difference(nested, gainBy(inquiry, [...callbacks, outer], outer) ?? inTurn);
    const asset = excess.findIndex((more, index) => more > 0n && reversed[index] > 0n && nested[index] > 0n);
    const isReal = asset < start.assets.all.length;
    // Paying twice in its own token for a second payment of a real one is an ordinary trade.
    if (asset < 0 || excess.slice(0, -1).some((more) => more < 0n)) return undefined;
    const subject = withoutParameters(called.key);
    const message = isReal
      ? `${subject} pays ${amountsIn(start, excess.slice(0, -1), 1n)} more when it is called back than the same calls do in a row.`
      : `${subject} takes any token. With one that calls back, as ERC-777's do, it pays ${nested[asset]} where the same calls in a row pay ${inTurn[asset]}.`;
    return { subject, message, isLead: true, impact: [], size: isReal ? excess[asset] : 0n };
  },
};
