/** The rules that ERC-721 and ERC-1155 have in common. */

import type { Address } from "../../../../evm/index.ts";
import { type ProbeCall, RECEIVER, SPENDER, type StandardRule } from "./probe.ts";

export const APPROVAL_FOR_ALL = "ApprovalForAll(address,address,bool)";
export const OPERATOR_ABI = ["setApprovalForAll(address,bool)", "isApprovedForAll(address,address)", APPROVAL_FOR_ALL];

export function setOperator(from: Address, approved: boolean): ProbeCall {
  return { from, signature: "setApprovalForAll(address,bool)", args: [SPENDER, approved] };
}

export function collectionRules(interfaceId: string): StandardRule<unknown>[] {
  return [
    {
      id: "interface",
      function: "supportsInterface",
      check(probe) {
        const answer = probe.read("supported", "supportsInterface(bytes4)", [interfaceId]);
        probe.require(answer, "==", 1n, () => `supportsInterface(${interfaceId}) is false.`);
      },
    },
    {
      id: "operator-event",
      function: "setApprovalForAll",
      check: (probe) =>
        probe.mustEmit(
          setOperator(RECEIVER, true),
          [APPROVAL_FOR_ALL],
          "Approving an operator emits no ApprovalForAll.",
        ),
    },
    {
      id: "operator-revoked",
      function: "setApprovalForAll",
      check(probe) {
        probe.make(setOperator(RECEIVER, true));
        probe.make(setOperator(RECEIVER, false));
        const approved = probe.read("approved", "isApprovedForAll(address,address)", [RECEIVER, SPENDER]);
        probe.require(approved, "==", 0n, () => "An operator stays approved after it is revoked.");
      },
    },
  ];
}
