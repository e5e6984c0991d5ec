/** ERC-20. A token may refuse a transfer, take a fee, or round its balances, and none of that is held against it. */

import type { Address } from "../../../../evm/index.ts";
import { operate, type Probe, type ProbeCall, type ProbeValue, RECEIVER, SPENDER, withSubject } from "./probe.ts";
import { richest, type Standard } from "./standard.ts";

interface Holder {
  account: Address;
  balance: bigint;
}

const TRANSFER = "Transfer(address,address,uint256)";
const APPROVAL = "Approval(address,address,uint256)";
/** A token that keeps shares gives balances that are off by this much. */
const ROUNDING = 4n;
const MIN_BALANCE = 8n * ROUNDING;
/** Some tokens keep allowances in 96 bits, and take the largest for no limit. */
const MAX_AMOUNT = 2n ** 90n;

const half = ({ balance }: Holder): bigint => (balance / 2n < MAX_AMOUNT ? balance / 2n : MAX_AMOUNT);
const balanceOf = (probe: Probe, name: string, account: Address): ProbeValue =>
  probe.read(name, "balanceOf(address)", [account]);
const transfer = (from: Address, to: Address, amount: bigint): ProbeCall => ({
  from,
  signature: "transfer(address,uint256)",
  args: [to, amount],
});
const approve = (from: Address, amount: bigint): ProbeCall => ({
  from,
  signature: "approve(address,uint256)",
  args: [SPENDER, amount],
});
const spend = (owner: Address, to: Address, amount: bigint): ProbeCall => ({
  from: SPENDER,
  signature: "transferFrom(address,address,uint256)",
  args: [owner, to, amount],
});

/** A transfer may first pay out interest, which shows in the supply or is no longer due the second time. */
function requireNoGain(probe: Probe, accounts: Address[], call: ProbeCall, what: string): void {
  const held = (name: string): ProbeValue =>
    accounts.map((account) => balanceOf(probe, name, account)).reduce((a, b) => operate(a, "+", b));
  probe.attempt(transfer(accounts[0], SPENDER, 1n));
  const [before, supply] = [held("before"), probe.peek("totalSupply()")];
  probe.make(call);
  probe.assume(probe.peek("totalSupply()") === supply);
  const after = held("afterwards");
  probe.require(
    after,
    "<=",
    operate(before, "+", ROUNDING),
    () => `${what} makes ${after.value - before.value} units out of nothing.`,
  );
}

function requireRefusal(probe: Probe, call: ProbeCall, most: bigint, breach: string): void {
  const before = balanceOf(probe, "before", RECEIVER);
  probe.attempt(call);
  probe.require(
    balanceOf(probe, "afterwards", RECEIVER),
    "<=",
    most === 0n ? before : operate(before, "+", most),
    () => breach,
  );
}

const rule = withSubject<Holder>;

export const erc20: Standard<Holder> = {
  name: "ERC-20",
  abi: [
    ...["totalSupply()", "balanceOf(address)", "allowance(address,address)", "approve(address,uint256)"],
    ...["transfer(address,uint256)", "transferFrom(address,address,uint256)", TRANSFER, APPROVAL],
  ],
  subjectOf: (probe, { accounts }) => richest(probe, accounts, probe.contract, MIN_BALANCE),
  rules: [
    rule("transfer-conserves", "transfer", (probe, holder) => {
      requireNoGain(probe, [holder.account, RECEIVER], transfer(holder.account, RECEIVER, half(holder)), "A transfer");
    }),
    rule("self-transfer", "transfer", (probe, holder) => {
      requireNoGain(
        probe,
        [holder.account],
        transfer(holder.account, holder.account, half(holder)),
        "A transfer to oneself",
      );
    }),
    rule("self-transfer-from", "transferFrom", (probe, holder) => {
      probe.make(approve(holder.account, half(holder)));
      requireNoGain(
        probe,
        [holder.account],
        spend(holder.account, holder.account, half(holder)),
        "A transfer from an account to itself",
      );
    }),
    rule("beyond-balance", "transfer", (probe, holder) => {
      probe.assume(holder.balance < MAX_AMOUNT ** 2n);
      const call = transfer(holder.account, RECEIVER, 4n * holder.balance);
      requireRefusal(probe, call, 2n * holder.balance, "An account can send more than it has.");
    }),
    rule("no-allowance", "transferFrom", (probe, holder) => {
      requireRefusal(
        probe,
        spend(holder.account, RECEIVER, half(holder)),
        0n,
        "A stranger can move a holder's tokens with no allowance.",
      );
    }),
    rule("allowance-spent", "transferFrom", (probe, holder) => {
      const amount = half(holder) / 2n;
      probe.make(approve(holder.account, amount));
      probe.make(spend(holder.account, RECEIVER, amount));
      requireRefusal(probe, spend(holder.account, RECEIVER, amount), 0n, "An allowance can be spent twice.");
    }),
    {
      id: "approve-overwrites",
      function: "approve",
      check(probe, holder) {
        const owner = holder?.account ?? RECEIVER;
        probe.make(approve(owner, 100n));
        probe.make(approve(owner, 0n));
        const left = probe.read("allowance", "allowance(address,address)", [owner, SPENDER]);
        probe.require(left, "==", 0n, () => `An allowance of 100 that is then set to 0 is ${left.value}.`);
      },
    },
    {
      id: "approval-event",
      function: "approve",
      check: (probe, holder) =>
        probe.mustEmit(approve(holder?.account ?? RECEIVER, 100n), [APPROVAL], "An approval emits no Approval."),
    },
    rule("transfer-event", "transfer", (probe, holder) => {
      probe.mustEmit(transfer(holder.account, RECEIVER, half(holder)), [TRANSFER], "A transfer emits no Transfer.");
    }),
    rule("transfer-from-event", "transferFrom", (probe, holder) => {
      probe.make(approve(holder.account, half(holder)));
      probe.mustEmit(
        spend(holder.account, RECEIVER, half(holder)),
        [TRANSFER],
        "A transfer by a spender emits no Transfer.",
      );
    }),
    rule("zero-transfer", "transfer", (probe, holder) => {
      // Twice, so that a limit on how often one may transfer is not taken for a refusal of zero.
      probe.make(transfer(holder.account, RECEIVER, half(holder) / 2n));
      probe.make(transfer(holder.account, RECEIVER, half(holder) / 2n));
      const call = transfer(holder.account, RECEIVER, 0n);
      probe.mustSucceed(call, "A transfer of zero reverts.");
      probe.mustEmit(call, [TRANSFER], "A transfer of zero emits no Transfer.");
    }),
  ],
};
