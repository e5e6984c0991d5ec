/** ERC-1155. A collection may refuse any transfer. */

import { CREATE2_FACTORY, ZERO_ADDRESS } from "../../../../chain/index.ts";
import type { Address } from "../../../../evm/index.ts";
import { collectionRules, OPERATOR_ABI } from "./collections.ts";
import { operate, type Probe, type ProbeCall, type ProbeValue, RECEIVER, SPENDER, withSubject } from "./probe.ts";
import type { Standard } from "./standard.ts";

interface Holding {
  id: bigint;
  owner: Address;
  balance: bigint;
}

const SINGLE = "safeTransferFrom(address,address,uint256,uint256,bytes)";
const BATCH = "safeBatchTransferFrom(address,address,uint256[],uint256[],bytes)";
const EVENTS = [
  "TransferSingle(address,address,address,uint256,uint256)",
  "TransferBatch(address,address,address,uint256[],uint256[])",
];
/** Every account is asked about every id. */
const MAX_QUESTIONS = 256;

const single = (from: Address, { id, owner }: Holding, to: Address, amount: bigint): ProbeCall => ({
  from,
  signature: SINGLE,
  args: [owner, to, id, amount, "0x"],
});
const batch = (from: Address, { owner }: Holding, to: Address, ids: bigint[], amounts: bigint[]): ProbeCall => ({
  from,
  signature: BATCH,
  args: [owner, to, ids, amounts, "0x"],
});
const balanceOf = (probe: Probe, name: string, account: Address, { id }: Holding): ProbeValue =>
  probe.read(name, "balanceOf(address,uint256)", [account, id]);

/** All of the holding goes to `to`. */
function requireMove(probe: Probe, held: Holding, to: Address, call: ProbeCall): void {
  const before = balanceOf(probe, "before", to, held);
  probe.mustEmit(call, EVENTS, "A transfer emits neither TransferSingle nor TransferBatch.");
  const after = balanceOf(probe, "afterwards", to, held);
  const expected = to === held.owner ? before : operate(before, "+", held.balance);
  const what = to === held.owner ? "to oneself takes the" : "takes the receiver's";
  probe.require(
    after,
    "==",
    expected,
    () => `A transfer of ${held.balance} ${what} balance from ${before.value} to ${after.value}.`,
  );
  if (to !== held.owner)
    probe.require(
      balanceOf(probe, "left", held.owner, held),
      "==",
      0n,
      () => "The sender keeps what it has transferred.",
    );
}

const rule = withSubject<Holding>;

export const erc1155: Standard<Holding> = {
  name: "ERC-1155",
  abi: ["balanceOf(address,uint256)", SINGLE, BATCH, ...EVENTS, ...OPERATOR_ABI],
  subjectOf(probe, { accounts, ids }) {
    const pairs = ids.flatMap((id) => accounts.map((owner) => ({ id, owner }))).slice(0, MAX_QUESTIONS);
    for (const { id, owner } of pairs) {
      const balance = probe.peek("balanceOf(address,uint256)", [owner, id]) ?? 0n;
      if (balance > 0n && balance >> 255n === 0n) return { id, owner, balance };
    }
    return undefined;
  },
  rules: [
    ...collectionRules("0xd9b67a26"),
    rule("stranger-transfer", "safeTransferFrom", (probe, held) =>
      probe.mustRevert(single(SPENDER, held, RECEIVER, 1n), "A stranger can transfer a holder's tokens."),
    ),
    rule("stranger-batch", "safeBatchTransferFrom", (probe, held) =>
      probe.mustRevert(batch(SPENDER, held, RECEIVER, [held.id], [1n]), "A stranger can transfer a holder's tokens."),
    ),
    rule("to-zero", "safeTransferFrom", (probe, held) =>
      probe.mustRevert(single(held.owner, held, ZERO_ADDRESS, 1n), "Tokens can be transferred to the zero address."),
    ),
    rule("beyond-balance", "safeTransferFrom", (probe, held) =>
      probe.mustRevert(single(held.owner, held, RECEIVER, held.balance + 1n), "An account can send more than it has."),
    ),
    rule("repeated-id", "safeBatchTransferFrom", (probe, held) =>
      probe.mustRevert(
        batch(held.owner, held, RECEIVER, [held.id, held.id], [held.balance, held.balance]),
        "A batch that names an id twice can send more than the account has.",
      ),
    ),
    rule("lengths-differ", "safeBatchTransferFrom", (probe, held) =>
      probe.mustRevert(
        batch(held.owner, held, RECEIVER, [held.id], [1n, 1n]),
        "A batch may have more amounts than ids.",
      ),
    ),
    rule("unsafe-receiver", "safeTransferFrom", (probe, held) =>
      probe.mustRevert(
        single(held.owner, held, CREATE2_FACTORY, 1n),
        "Tokens go to a contract that does not accept them.",
      ),
    ),
    rule("transfer-moves", "safeTransferFrom", (probe, held) =>
      requireMove(probe, held, RECEIVER, single(held.owner, held, RECEIVER, held.balance)),
    ),
    rule("self-transfer", "safeTransferFrom", (probe, held) =>
      requireMove(probe, held, held.owner, single(held.owner, held, held.owner, held.balance)),
    ),
    rule("batch-moves", "safeBatchTransferFrom", (probe, held) =>
      requireMove(probe, held, RECEIVER, batch(held.owner, held, RECEIVER, [held.id], [held.balance])),
    ),
    rule("self-batch", "safeBatchTransferFrom", (probe, held) =>
      requireMove(probe, held, held.owner, batch(held.owner, held, held.owner, [held.id], [held.balance])),
    ),
  ],
};
