// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IEscrowManager} from "./Interfaces.sol";

/// A module that sells escrowed units. Buyers pay off chain, and an operator reports whether they did.
contract Marketplace {
    enum Status {
        None,
        Pending,
        Paid,
        Unpaid,
        Settled
    }

    struct Offer {
        address seller;
        bool cancelled;
        uint256 escrowId;
        uint256 total;
        uint256 available;
        uint256 inDeals;
        uint256 sold;
    }

    struct Deal {
        address buyer;
        Status status;
        uint64 deadline;
        uint256 offerId;
        uint256 amount;
    }

    uint64 private constant PAYMENT_PERIOD = 4 days;
    uint64 private constant DISPUTE_PERIOD = 3 days;

    IEscrowManager private immutable escrowManager;
    address private immutable operator;
    Offer[] private offers;
    Deal[] private deals;

    error Unauthorized();
    error NotSeller(address caller);
    error OfferCancelled();
    error OfferStillOpen();
    error NotAvailable(uint256 amount, uint256 available);
    error NothingToWithdraw();
    error WrongStatus(Status status);
    error TooEarly(uint256 deadline);

    constructor(IEscrowManager escrowManager_, address operator_) {
        (escrowManager, operator) = (escrowManager_, operator_);
    }

    function registerOffer(address token, uint256 tokenId, uint256 total) external {
        uint256 escrowId = escrowManager.createEscrow(total, msg.sender, token, tokenId);
        offers.push(Offer(msg.sender, false, escrowId, total, total, 0, 0));
    }

    function acceptOffer(uint256 offerId, uint256 amount) external {
        Offer storage offer = offers[offerId];
        if (offer.cancelled) revert OfferCancelled();
        if (amount == 0 || amount > offer.available) revert NotAvailable(amount, offer.available);
        offer.available -= amount;
        offer.inDeals += amount;
        deals.push(Deal(msg.sender, Status.Pending, uint64(block.timestamp) + PAYMENT_PERIOD, offerId, amount));
    }

    /// Returns what is available to the seller. Open deals stay funded.
    function cancelOffer(uint256 offerId) external {
        Offer storage offer = _ownOffer(offerId);
        if (offer.cancelled) revert OfferCancelled();
        offer.cancelled = true;
        if (offer.available > 0) _returnAvailable(offer);
    }

    /// Returns the units that unpaid deals gave back after the offer was cancelled.
    function withdrawAvailable(uint256 offerId) external {
        Offer storage offer = _ownOffer(offerId);
        if (!offer.cancelled) revert OfferStillOpen();
        if (offer.available == 0) revert NothingToWithdraw();
        _returnAvailable(offer);
    }

    function resolvePayment(uint256 dealId, bool paid) external {
        if (msg.sender != operator) revert Unauthorized();
        Deal storage deal = deals[dealId];
        if (deal.status != Status.Pending) revert WrongStatus(deal.status);
        if (!paid && block.timestamp < deal.deadline) revert TooEarly(deal.deadline);
        deal.status = paid ? Status.Paid : Status.Unpaid;
        deal.deadline = uint64(block.timestamp) + DISPUTE_PERIOD;
    }

    function settleDeal(uint256 dealId) external {
        Deal storage deal = deals[dealId];
        Offer storage offer = offers[deal.offerId];
        Status status = deal.status;
        if (status != Status.Paid && status != Status.Unpaid) revert WrongStatus(status);
        if (status == Status.Unpaid && block.timestamp < deal.deadline) revert TooEarly(deal.deadline);
        deal.status = Status.Settled;
        offer.inDeals -= deal.amount;
        if (status == Status.Paid) {
            offer.sold += deal.amount;
            escrowManager.claim(offer.escrowId, deal.amount, deal.buyer);
        } else {
            offer.available += deal.amount;
        }
    }

    function getOffer(uint256 offerId) external view returns (Offer memory) {
        return offers[offerId];
    }

    function _ownOffer(uint256 offerId) private view returns (Offer storage offer) {
        offer = offers[offerId];
        if (msg.sender != offer.seller) revert NotSeller(msg.sender);
    }

    function _returnAvailable(Offer storage offer) private {
        uint256 amount = offer.available;
        offer.available = 0;
        escrowManager.withdraw(offer.escrowId, amount);
    }
}
