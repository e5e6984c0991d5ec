/** A lead: the second depositor gets a smaller part of the shares than it has paid of the assets. */

import { readWord } from "../../../chain/index.ts";
import { isVault } from "../../recording/contracts.ts";
import { withoutParameters } from "../callees.ts";
import { difference, TOTAL_SUPPLY } from "../play/assets.ts";
import { BYSTANDER } from "../play/outsider.ts";
import { asBystander, withNumber } from "../play/templates.ts";
import type { AuditCheck } from "./check.ts";
import { isGift } from "./donation.ts";

/** In percent. Fees and rounding take less than this. */
const LOST_SHARE = 10n;
/** Fewer assets or shares may lose that much to rounding alone. */
const MIN_AMOUNT = 10n ** 6n;

export const dilution: AuditCheck = {
  name: "dilution",
  description: "The first depositor cannot take a part of the next one's deposit. That is only ever a lead.",
  judge(inquiry, isWorthConfirming) {
    const { stage, start, events, moves } = inquiry;
    const { assets, capital } = start;
    const [first, gift] = moves;
    const called = start.contractAt(first.to)?.callee.isOwn && start.functionOf(first);
    const isOpening = events.length === moves.length + 1 && moves.length <= 2 && (!gift || isGift(inquiry, gift));
    if (!called || !isOpening || first.callbacks) return undefined;
    const balance = difference(assets.heldByOutsider(), capital);
    const share = balance.findIndex((amount, index) => amount > 0n && assets.all[index].isReceipt);
    const paidIn = balance.flatMap((amount, index) => (amount < 0n ? index : []));
    const { token, isNft } = assets.all[share] ?? {};
    // ERC-4626 has a check of its own for this.
    if (!token || isNft || paidIn.length !== 1 || isVault(token.artifact)) return undefined;
    const [asset] = paidIn;
    const outlay = -balance[asset];
    const isOnlyHolder = stage.mover.ask(token.address, TOTAL_SUPPLY) === balance[share];
    if (!isOnlyHolder || outlay < MIN_AMOUNT || (!gift && balance[share] < MIN_AMOUNT) || !isWorthConfirming())
      return undefined;

    const deposited = -(inquiry.deeds()?.[0].gain[asset] ?? 0n);
    // A gift makes a share so dear that a deposit just short of its price is rounded away.
    const payment = gift ? outlay - 1n : outlay;
    let data = asBystander(first.data);
    for (let at = 4; at + 32 <= data.length; at += 32)
      if (readWord(data, at) === deposited) data = withNumber(data, at, payment);
    const nextDeposit = (): bigint[] => {
      const before = assets.heldBy(BYSTANDER);
      stage.mover.run({ from: BYSTANDER, to: first.to, data, value: first.value === 0n ? 0n : payment });
      return difference(assets.heldBy(BYSTANDER), before);
    };
    const isClearlyLess = (shares: bigint, fair: bigint): boolean => 100n * shares < (100n - 2n * LOST_SHARE) * fair;
    const change = stage.mover.undoing(nextDeposit);
    if (change[asset] !== -payment || !isClearlyLess(change[share], balance[share])) return undefined;
    const withoutGift = (): bigint => {
      stage.replay(events.slice(0, -1));
      return nextDeposit()[share];
    };
    // A gift that the price does not count is not to blame.
    if (gift && !isClearlyLess(change[share], stage.mover.undoing(withoutGift))) return undefined;
    const subject = withoutParameters(called.key);
    const message =
      `The outsider pays ${assets.describe(asset, outlay)}${gift ? ", partly as a gift," : ""} and has ${assets.describe(share, balance[share])}. ` +
      `The next depositor pays ${gift ? "1 wei less" : "the same"}, and gets ${assets.describe(share, change[share])}.`;
    return {
      subject: gift ? `${subject} after a gift` : subject,
      blamed: subject,
      message,
      isLead: true,
      impact: [],
      size: 0n,
    };
  },
};
