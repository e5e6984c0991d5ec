/// <reference path="./.cupel/types.d.ts" />
import { type Address, range, spec } from "cupel";
import { deploy } from "./deploy.ts";

type Offer = { id: bigint; seller: Address; available: bigint; cancelled: boolean };
type Status = "Pending" | "Paid" | "Unpaid" | "Settled";
type Deal = { id: bigint; offer: Offer; buyer: Address; amount: bigint; status: Status; deadline: bigint };

const DAY = 86_400n;
const description = "An escrow's life under the marketplace module: funded by an offer, and drained by its deals.";

export default spec({ name: "marketplace", description, calls: 200_000 }, (s) => {
  const { escrow, assetManager, market, admin, users, bond } = deploy(s);
  escrow.as(admin).setAssetManager(assetManager.address);

  const { offers, deals } = s.model({ offers: [] as Offer[], deals: [] as Deal[] });
  const held = (offer: Offer) => escrow.getEscrow(market.getOffer(offer.id).escrowId).amount;
  const latest = () => offers[offers.length - 1];

  s.invariant("ESCR-02: An offer's escrow holds what is available or in deals", () =>
    offers.every((offer) => {
      const { available, inDeals } = market.getOffer(offer.id);
      return held(offer) === available + inDeals;
    }),
  );

  s.handler("registerOffer: Puts units up for sale")
    .from(users)
    .inputs({ total: range(1n, 100n) })
    .skipIf(() => offers.length === 4)
    .call(({ total }) => market.registerOffer(bond.token, bond.id, total))
    .ids({ mustSucceed: "OFER-13: A valid offer is never refused" })
    .update(({ total, caller }) =>
      offers.push({ id: BigInt(offers.length), seller: caller, available: total, cancelled: false }),
    )
    .onSuccess("ESCR-10: The offer has an escrow", () => market.getOffer(latest().id).escrowId > 0n)
    .onSuccess("ESCR-11: The escrow holds the total", ({ total }) => held(latest()) === total);

  s.handler("acceptOffer: Opens a deal")
    .from(users)
    .inputs({ offer: offers })
    .inputs({ amount: ({ offer }) => range(1n, offer.available + 1n) })
    .call(({ offer, amount }) => market.acceptOffer(offer.id, amount))
    .guard("OfferCancelled", ({ offer }) => offer.cancelled)
    .guard("NotAvailable", ({ offer, amount }) => amount > offer.available && [amount, offer.available])
    .update(({ offer, amount, caller }) => {
      offer.available -= amount;
      deals.push({
        id: BigInt(deals.length),
        offer,
        buyer: caller,
        amount,
        status: "Pending",
        deadline: s.now() + 4n * DAY,
      });
    })
    .changes("DEAL-01: A deal's terms are the marketplace's own matter", () => [market.storage]);

  s.handler("cancelOffer: Closes an offer, and returns what is available")
    .inputs({ offer: offers })
    .only(({ offer }) => [offer.seller], "NotSeller", { args: ({ caller }) => [caller] })
    .call(({ offer }) => market.cancelOffer(offer.id))
    .guard("OfferCancelled", ({ offer }) => offer.cancelled)
    .update(({ offer }) => Object.assign(offer, { cancelled: true, available: 0n }))
    .onSuccess("ESCR-12: The escrow falls by what was available", ({ offer }, { before, delta }) => {
      return delta(() => held(offer)) === -before(() => offer.available);
    });

  s.handler("withdrawAvailable: Returns what came back after the offer was cancelled")
    .inputs({ offer: offers })
    .only(({ offer }) => [offer.seller], "NotSeller", { args: ({ caller }) => [caller] })
    .call(({ offer }) => market.withdrawAvailable(offer.id))
    .guard("OfferStillOpen", ({ offer }) => !offer.cancelled)
    .guard("NothingToWithdraw", ({ offer }) => offer.available === 0n)
    .update(({ offer }) => Object.assign(offer, { available: 0n }))
    .onSuccess("ESCR-14: The escrow falls by what is withdrawn", ({ offer }, { before, delta }) => {
      return delta(() => held(offer)) === -before(() => offer.available);
    });

  s.handler("resolvePayment: Reports whether the buyer paid")
    .inputs({ deal: deals, paid: [false, true] })
    .only(admin, "Unauthorized")
    .call(({ deal, paid }) => market.resolvePayment(deal.id, paid))
    .guard("WrongStatus", ({ deal }) => deal.status !== "Pending" && [deal.status])
    .guard("TooEarly", ({ deal, paid }) => !paid && s.now() < deal.deadline && [deal.deadline])
    .update(({ deal, paid }) => Object.assign(deal, { status: paid ? "Paid" : "Unpaid", deadline: s.now() + 3n * DAY }))
    .changes("DEAL-02: Only that deal changes", ({ deal }) => [market.storage.deals(deal.id)]);

  s.handler("settlePaidDeal: Hands the units to the buyer")
    .inputs({ deal: () => deals.filter((deal) => deal.status !== "Unpaid") })
    .call(({ deal }) => market.settleDeal(deal.id))
    .guard("WrongStatus", ({ deal }) => deal.status !== "Paid" && [deal.status])
    .update(({ deal }) => Object.assign(deal, { status: "Settled" }))
    .onSuccess("ESCR-13: The deal's amount moves from the escrow to the buyer", ({ deal }, { delta }) => {
      return delta(() => held(deal.offer)) === -deal.amount && delta(() => bond.balanceOf(deal.buyer)) === deal.amount;
    });

  s.handler("settleUnpaidDeal: Makes the units available again")
    .inputs({ deal: () => deals.filter((deal) => deal.status === "Unpaid") })
    .call(({ deal }) => market.settleDeal(deal.id))
    .guard("TooEarly", ({ deal }) => s.now() < deal.deadline && [deal.deadline])
    .update(({ deal }) => {
      deal.status = "Settled";
      deal.offer.available += deal.amount;
    })
    .changes("ESCR-15: The escrow is left alone", () => [market.storage]);

  s.handler("wait: Lets time pass")
    .inputs({ days: range(1n, 5n) })
    .call(({ days }) => s.wait(days * DAY));
});
