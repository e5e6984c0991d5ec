/** ERC-721. A collection may refuse any transfer. */

import { CREATE2_FACTORY, toAddress, ZERO_ADDRESS } from "../../../../chain/index.ts";
import type { Address } from "../../../../evm/index.ts";
import { collectionRules, OPERATOR_ABI } from "./collections.ts";
import { operate, type ProbeCall, RECEIVER, SPENDER, withSubject } from "./probe.ts";
import { richest, type Standard } from "./standard.ts";

interface Token {
  id: bigint;
  owner: Address;
}

const TRANSFER = "Transfer(address,address,uint256)";
const APPROVAL = "Approval(address,address,uint256)";
const TRANSFER_FROM = "transferFrom(address,address,uint256)";
const SAFE_TRANSFER_FROM = "safeTransferFrom(address,address,uint256)";

const move = (from: Address, { id, owner }: Token, to: Address, signature = TRANSFER_FROM): ProbeCall => ({
  from,
  signature,
  args: [owner, to, id],
});
const approve = (from: Address, { id }: Token): ProbeCall => ({
  from,
  signature: "approve(address,uint256)",
  args: [SPENDER, id],
});

const rule = withSubject<Token>;

export const erc721: Standard<Token> = {
  name: "ERC-721",
  abi: [
    ...["balanceOf(address)", "ownerOf(uint256)", "approve(address,uint256)", "getApproved(uint256)"],
    ...[TRANSFER_FROM, SAFE_TRANSFER_FROM, TRANSFER, APPROVAL, ...OPERATOR_ABI],
  ],
  subjectOf(probe, { accounts, ids }) {
    const holder = richest(probe, accounts, probe.contract, 1n);
    if (!holder) return undefined;
    const listed = probe.peek("tokenOfOwnerByIndex(address,uint256)", [holder.account, 0n]);
    for (const id of listed === undefined ? ids : [listed]) {
      const owner = toAddress(probe.peek("ownerOf(uint256)", [id]) ?? 0n);
      if (accounts.includes(owner)) return { id, owner };
    }
    return undefined;
  },
  rules: [
    ...collectionRules("0x80ac58cd"),
    rule("stranger-transfer", "transferFrom", (probe, token) =>
      probe.mustRevert(move(SPENDER, token, RECEIVER), "A stranger can transfer a holder's token."),
    ),
    rule("stranger-safe-transfer", "safeTransferFrom", (probe, token) =>
      probe.mustRevert(move(SPENDER, token, RECEIVER, SAFE_TRANSFER_FROM), "A stranger can transfer a holder's token."),
    ),
    rule("stranger-approval", "approve", (probe, token) =>
      probe.mustRevert(approve(SPENDER, token), "A stranger can approve itself for a holder's token."),
    ),
    rule("wrong-owner", "transferFrom", (probe, token) =>
      probe.mustRevert(
        move(SPENDER, { ...token, owner: SPENDER }, RECEIVER),
        "A token can be transferred from an account that does not own it.",
      ),
    ),
    rule("to-zero", "transferFrom", (probe, token) =>
      probe.mustRevert(move(token.owner, token, ZERO_ADDRESS), "A token can be transferred to the zero address."),
    ),
    rule("unsafe-receiver", "safeTransferFrom", (probe, token) =>
      probe.mustRevert(
        move(token.owner, token, CREATE2_FACTORY, SAFE_TRANSFER_FROM),
        "A safe transfer goes to a contract that does not accept it.",
      ),
    ),
    rule("transfer-moves", "transferFrom", (probe, token) => {
      const before = probe.read("before", "balanceOf(address)", [token.owner]);
      probe.mustEmit(move(token.owner, token, RECEIVER), [TRANSFER], "A transfer emits no Transfer.");
      const owner = probe.read("owner", "ownerOf(uint256)", [token.id]);
      probe.require(owner, "==", BigInt(RECEIVER), () => "After a transfer, the receiver does not own the token.");
      const after = probe.read("afterwards", "balanceOf(address)", [token.owner]);
      probe.require(
        operate(after, "+", 1n),
        "==",
        before,
        () => `A transfer takes the sender's balance from ${before.value} to ${after.value}.`,
      );
    }),
    rule("self-transfer", "transferFrom", (probe, token) => {
      const before = probe.read("before", "balanceOf(address)", [token.owner]);
      probe.make(move(token.owner, token, token.owner));
      const after = probe.read("afterwards", "balanceOf(address)", [token.owner]);
      probe.require(
        after,
        "==",
        before,
        () => `A transfer to oneself takes the balance from ${before.value} to ${after.value}.`,
      );
    }),
    rule("approval-cleared", "transferFrom", (probe, token) => {
      probe.mustEmit(approve(token.owner, token), [APPROVAL], "An approval emits no Approval.");
      probe.make(move(token.owner, token, RECEIVER));
      probe.mustRevert(
        move(SPENDER, { ...token, owner: RECEIVER }, SPENDER),
        "An approval outlasts a transfer, so the token can be taken back from its new owner.",
      );
    }),
  ],
};
