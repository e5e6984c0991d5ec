/** Tests bring contracts of their own, such as a borrower or a receiver. The outsider can be any of them. */

import type { AuditedContract } from "../callees.ts";
import type { Assets } from "./assets.ts";
import { OUTSIDER } from "./outsider.ts";
import { withAddress } from "./templates.ts";

/** The calldata with the outsider for each such contract that it names. It is the same array if it names none. */
export function inHelpersPlace(
  { contracts, assets }: { contracts: readonly AuditedContract[]; assets: Assets },
  data: Uint8Array,
): Uint8Array {
  const { tokens } = assets;
  return contracts
    .filter(({ address, callee }) => !callee.isOwn && !tokens.includes(address))
    .reduce((bytes, { address }) => withAddress(bytes, address, OUTSIDER), data);
}
