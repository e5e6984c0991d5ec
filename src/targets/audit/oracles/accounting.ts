/** A lead: a contract's stored amounts stop following the assets that it holds, as they do in its other functions. */

import { toHex } from "../../../chain/index.ts";
import { withoutParameters } from "../callees.ts";
import { booked, fieldChanges } from "../learning/books.ts";
import { OUTSIDER } from "../play/outsider.ts";
import type { AuditCheck } from "./check.ts";
import type { Deed, Inquiry } from "./inquiry.ts";

/** A gap of less than a thousandth of the call's amounts is rounding or interest. */
const ROUNDING_SHARE = 1000n;
const ROUNDING_UNITS = 10n;

function magnitude(amount: bigint): bigint {
  return amount < 0n ? -amount : amount;
}

function follows(stored: bigint, held: bigint): boolean {
  const gap = magnitude(stored - held);
  return gap <= ROUNDING_UNITS || gap * ROUNDING_SHARE < magnitude(stored);
}

function lastFunctionOf({ events, position, start }: Inquiry): string | undefined {
  const last = events[events.length - 1];
  if (last.kind === "move") return start.functionOf(last.move)?.key;
  const call = last.kind === "turn" ? position.scenario.turns[position.name.turns - 1].steps.at(-1) : undefined;
  return call?.kind === "call" ? start.functionOf(call)?.key : undefined;
}

/** How often the last call names the outsider. One that also names it as a token is a case of its own. */
function namesOfOutsider({ moves }: Inquiry): number {
  return moves.length > 0 ? toHex(moves[moves.length - 1].data).split(OUTSIDER.slice(2)).length - 1 : 0;
}

export const accounting: AuditCheck = {
  name: "accounting",
  description: "A contract's stored amounts follow what it holds. A gap is only ever a lead.",
  judgesHonestCalls: true,
  judge(inquiry, isWorthConfirming) {
    const { stage, start } = inquiry;
    const key = stage.system.books.length > 0 ? lastFunctionOf(inquiry) : undefined;
    if (!key || !isWorthConfirming(`${key} ${namesOfOutsider(inquiry)}`)) return undefined;
    const keepers = start.contracts.flatMap((contract) => {
      const books = stage.system.books.find((one) => one.contract === contract.callee.name);
      return books ? [{ ...contract, books }] : [];
    });
    const last = inquiry.lastEffects(keepers.map(({ address }) => address));
    for (const { address, callee, books } of keepers) {
      const stored = booked(fieldChanges(last.changes, address), books.fields);
      const flow = last.flows.get(address) ?? [];
      const held = start.assets.total(flow);
      // A call that leaves the books alone pays fees or rewards, which they do not count.
      if (stored === 0n || follows(stored, held)) continue;
      // Ether that is sent along with a payment in tokens is a fee or a gift.
      const [ether = 0n] = flow;
      if (ether > 0n && follows(stored, held - ether)) continue;
      // The books may be catching up with a gift, as a pool's reserves do.
      const isUnbooked = ({ flows, changes }: Deed): boolean =>
        flows.has(address) && booked(fieldChanges(changes, address), books.fields) === 0n;
      const deeds = inquiry.deeds();
      if (!deeds || deeds.some(isUnbooked)) continue;
      const deed = deeds[deeds.length - 1];
      const sum = books.fields.join(" + ");
      const blamed = withoutParameters(key);
      const message = deed.posesAsToken
        ? `${callee.name} takes any token, and ${sum} counts what it asked for. A token that keeps a fee or does not pay leaves it short.`
        : `${sum} follows what ${callee.name} holds in its other functions. Here it changes by ${stored}, and the holdings by ${held}.`;
      const subject = deed.posesAsToken ? `${callee.name} with a hostile token` : blamed;
      return { subject, blamed, message, isLead: true, impact: [], size: 0n };
    }
    return undefined;
  },
};
