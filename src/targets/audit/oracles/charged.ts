/** The outsider orders a service, such as a flash loan, in the name of a contract, which then pays for it. */

import { asBuffer, fromHex, selectorOf } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import { withoutParameters } from "../callees.ts";
import { difference } from "../play/assets.ts";
import type { Move } from "../play/moves.ts";
import { TRANSFER } from "../play/outsider.ts";
import { amountsIn, type Harm, impactOf } from "./check.ts";
import type { Inquiry } from "./inquiry.ts";

/** An ERC-3156 lender calls this, and so do most others, under names of their own. */
const CALLBACK_NAME = /^on[A-Z]|callback|^execute(Operation)?$|^receiveFlash/i;

function names(data: Uint8Array, address: Address): boolean {
  return asBuffer(data).includes(asBuffer(fromHex(address)));
}

/** Whether the callee paid the contract, and called it back. A contract that is only swept gets nothing first. */
function isServed({ stage: { chain, mover } }: Inquiry, move: Move, victim: Address): boolean {
  const made = mover.undoing(() => mover.framesOf(move) ?? []).filter(({ caller }) => caller === move.to);
  const isPaid = made.some(({ address, input, value }) =>
    address === victim ? value > 0n : selectorOf(input) === TRANSFER && names(input, victim),
  );
  return (
    isPaid &&
    made.some(
      ({ address, selector }) => address === victim && CALLBACK_NAME.test(chain.decoder.functionName(selector) ?? ""),
    )
  );
}

export function chargedToAnother(inquiry: Inquiry): Harm | undefined {
  const { stage, start, moves } = inquiry;
  const move = moves[moves.length - 1];
  const called = start.functionOf(move);
  if (!called || !stage.system.callingBack.includes(called.key)) return undefined;
  for (const { address: victim, callee } of start.contracts) {
    if (!callee.isOwn || victim === move.to || !names(move.data, victim) || !isServed(inquiry, move, victim)) continue;
    // Making the call once more shows what each one costs.
    const before = start.assets.heldBy(victim);
    const change = stage.mover.undoing(() =>
      stage.mover.succeeds(move) ? difference(start.assets.heldBy(victim), before) : [],
    );
    const asset = change.findIndex((amount) => amount < 0n);
    if (asset < 0 || change.some((amount) => amount > 0n) || !inquiry.deeds()) continue;
    const name = inquiry.nameOf(victim);
    return {
      subject: withoutParameters(called.key),
      message: `${name} asks for nothing, and pays ${amountsIn(start, change, -1n)} each time that the outsider names it.`,
      isLead: false,
      impact: impactOf(start, name, change),
      size: -change[asset],
      proof: { kind: "paid", user: victim, steps: [], asset, short: -change[asset], isRefusing: false },
    };
  }
  return undefined;
}
