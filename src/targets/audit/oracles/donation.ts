/** A gift to a contract must not stop it: a function that worked before the gift has to work after it. */

import { readWord, toAddress } from "../../../chain/index.ts";
import { Status } from "../../../evm/index.ts";
import { withoutParameters } from "../callees.ts";
import { difference } from "../play/assets.ts";
import type { Move } from "../play/moves.ts";
import { argumentsOf, largestThat, templateOf, withNumber } from "../play/templates.ts";
import { LONG_WAITS, type World } from "../play/world.ts";
import { amountsIn, type Harm } from "./check.ts";
import type { Inquiry } from "./inquiry.ts";

/** A gift of more than this share of the system's size may simply fill it up. */
const SMALL_SHARE = 10_000n;
const MAX_SERVICES = 32;

const servicesIn = new WeakMap<World, () => Move[]>();

export function isGift({ start }: Inquiry, move: Move): boolean {
  if (move.isForced) return true;
  const isTransfer =
    start.assets.tokens.includes(move.to) && start.functionOf(move)?.key.endsWith(".transfer(address,uint256)");
  return isTransfer === true && start.contractAt(toAddress(readWord(move.data, 4))) !== undefined;
}

/** Whether the function can still be used in some way: later, or with another amount. */
function isMended({ stage: { mover }, start }: Inquiry, move: Move): boolean {
  const works = (data: Uint8Array, value = move.value): boolean =>
    mover.undoing(() => mover.succeeds({ ...move, data, value }));
  const called = start.functionOf(move);
  const args = called?.entry === "function" && argumentsOf(called.item, move.data);
  const { data, numbers } = args ? templateOf(called, args) : { data: move.data, numbers: [] };
  return (
    numbers.some(({ at }) => largestThat((amount) => works(withNumber(data, at, amount))) !== undefined) ||
    (move.value > 0n && largestThat((value) => works(data, value)) !== undefined) ||
    [0n, ...LONG_WAITS].some((seconds) =>
      mover.undoing(() => {
        mover.wait(seconds);
        return works(data);
      }),
    )
  );
}

export function blockedByDonation(inquiry: Inquiry): Harm | undefined {
  const { stage, start, events, moves } = inquiry;
  const { mover, chain, system } = stage;
  if (events.length !== 2 || !isGift(inquiry, moves[0])) return undefined;
  const cost = difference(start.assets.heldByOutsider(), start.capital);
  if (cost.some((amount, index) => -amount * SMALL_SHARE > start.scales[index])) return undefined;
  const passes = (move: Move): boolean => mover.undoing(() => mover.succeeds(move));
  // A token's own functions may need the very tokens that were given away.
  const isService = (move: Move): boolean =>
    !/transfer|burn/i.test(start.functionOf(move)?.item.name ?? "burn") && passes(move);
  if (!servicesIn.has(start))
    servicesIn.set(
      start,
      start.lazily(() => system.services.filter(isService).slice(0, MAX_SERVICES)),
    );
  const move = servicesIn
    .get(start)?.()
    .find((service) => !passes(service) && !isMended(inquiry, service));
  const called = move && start.functionOf(move);
  if (!called) return undefined;
  const status = mover.run(move);
  const error = status === Status.Success ? "" : chain.decoder.describeFailure({ status, output: mover.lane.output() });
  const subject = withoutParameters(called.key);
  const message = `After the outsider gives away ${amountsIn(start, cost, -1n)}, ${subject} fails for everybody: ${error}.`;
  return {
    subject,
    message,
    isLead: false,
    impact: [],
    size: 0n,
    proof: { kind: "succeeds", move, isRefusing: false },
  };
}
