/** ERC-4626. A vault may refuse any deposit or withdrawal, and may take fees. */

import { toAddress } from "../../../../chain/index.ts";
import type { Address } from "../../../../evm/index.ts";
import {
  operate,
  type Probe,
  type ProbeCall,
  type ProbeValue,
  RECEIVER,
  SPENDER,
  type StandardRule,
  withSubject,
} from "./probe.ts";
import { richest, type Standard } from "./standard.ts";

interface Depositor {
  account: Address;
  asset: Address;
  /** What it can spare for one deposit. */
  amount: bigint;
}

const DEPOSIT = "Deposit(address,address,uint256,uint256)";
const WITHDRAW = "Withdraw(address,address,address,uint256,uint256)";
const MIN_ASSETS = 1000n;
/** Amounts stay far from where a product of two of them overflows. */
const MAX_AMOUNT = 10n ** 24n;
/** A conversion of this many units at once is compared with that of one unit. */
const MANY = 1000n;
/** An asset that keeps shares gives balances that are off by this much. */
const ROUNDING = 2n;

type Entry = "deposit" | "mint";
type Exit = "withdraw" | "redeem";

const capitalized = (name: string): string => name[0].toUpperCase() + name.slice(1);
const quote = (probe: Probe, name: string, amount: bigint): ProbeValue =>
  probe.read("quoted", `${name}(uint256)`, [amount]);
const sharesOf = (probe: Probe, name: string, account: Address): ProbeValue =>
  probe.read(name, "balanceOf(address)", [account]);
const assetsOf = (probe: Probe, name: string, account: Address, { asset }: Depositor): ProbeValue =>
  probe.read(name, "balanceOf(address)", [account], asset);
const enter = (from: Address, name: Entry, amount: bigint): ProbeCall => ({
  from,
  signature: `${name}(uint256,address)`,
  args: [amount, from],
});
const leave = (from: Address, name: Exit, amount: bigint, owner: Address): ProbeCall => ({
  from,
  signature: `${name}(uint256,address,address)`,
  args: [amount, RECEIVER, owner],
});

/** Some tokens take a new allowance only in place of none. */
function allow(probe: Probe, from: Address, { asset: to }: Depositor): void {
  if (probe.peek("allowance(address,address)", [from, probe.contract], to) === 2n ** 256n - 1n) return;
  for (const amount of [0n, 2n ** 256n - 1n])
    probe.make({ from, to, signature: "approve(address,uint256)", args: [probe.contract, amount] });
}

/** The argument of an entry that pays in about the depositor's amount. */
function entryAmount(probe: Probe, name: Entry, depositor: Depositor): bigint {
  allow(probe, depositor.account, depositor);
  return name === "deposit"
    ? depositor.amount
    : probe.need(probe.peek("convertToShares(uint256)", [depositor.amount / 2n]));
}

/** Deposits, and gives the argument of an exit that takes about a third of that out. */
function exitAmount(probe: Probe, name: Exit, depositor: Depositor): bigint {
  const shares = probe.make(enter(depositor.account, "deposit", entryAmount(probe, "deposit", depositor)));
  probe.assume(shares >= 3n);
  return (name === "redeem" ? shares : depositor.amount) / 3n;
}

const rule = withSubject<Depositor>;

const entryRules = (["deposit", "mint"] as const).flatMap((name) => [
  rule(`${name}-preview`, `preview${capitalized(name)}`, (probe, depositor) => {
    const { account } = depositor;
    const amount = entryAmount(probe, name, depositor);
    const quoted = quote(probe, `preview${capitalized(name)}`, amount);
    const held = (label: string): ProbeValue =>
      name === "deposit" ? sharesOf(probe, label, account) : assetsOf(probe, label, account, depositor);
    const before = held("before");
    probe.make(enter(account, name, amount));
    const after = held("afterwards");
    if (name === "deposit") {
      probe.require(
        after,
        ">=",
        operate(before, "+", quoted),
        () =>
          `previewDeposit(${amount}) promises ${quoted.value} shares, and the deposit gives ${after.value - before.value}.`,
      );
    } else {
      const most = operate(operate(after, "+", quoted), "+", ROUNDING);
      probe.require(
        before,
        "<=",
        most,
        () =>
          `previewMint(${amount}) asks for ${quoted.value} assets, and the mint takes ${before.value - after.value}.`,
      );
    }
  }),
  rule(`${name}-event`, name, (probe, depositor) =>
    probe.mustEmit(
      enter(depositor.account, name, entryAmount(probe, name, depositor)),
      [DEPOSIT],
      `${name} emits no Deposit.`,
    ),
  ),
]);

const exitRules = (["withdraw", "redeem"] as const).flatMap((name) => [
  rule(`${name}-preview`, `preview${capitalized(name)}`, (probe, depositor) => {
    const { account } = depositor;
    const amount = exitAmount(probe, name, depositor);
    const quoted = quote(probe, `preview${capitalized(name)}`, amount);
    const held = (label: string): ProbeValue =>
      name === "withdraw" ? sharesOf(probe, label, account) : assetsOf(probe, label, RECEIVER, depositor);
    const before = held("before");
    // An asset that takes a fee on each transfer pays less than the vault sent, which is not the vault's doing.
    probe.assume(name === "withdraw" || movesWhole(probe, depositor));
    probe.make(leave(account, name, amount, account));
    const after = held("afterwards");
    if (name === "withdraw") {
      probe.require(
        before,
        "<=",
        operate(after, "+", quoted),
        () =>
          `previewWithdraw(${amount}) asks for ${quoted.value} shares, and the withdrawal burns ${before.value - after.value}.`,
      );
    } else {
      probe.require(
        operate(after, "+", ROUNDING),
        ">=",
        operate(before, "+", quoted),
        () =>
          `previewRedeem(${amount}) promises ${quoted.value} assets, and redeeming pays ${after.value - before.value}.`,
      );
    }
  }),
  rule(`${name}-event`, name, (probe, depositor) => {
    const call = leave(depositor.account, name, exitAmount(probe, name, depositor), depositor.account);
    probe.mustEmit(call, [WITHDRAW], `${name} emits no Withdraw.`);
  }),
  rule(`${name}-by-stranger`, name, (probe, depositor) => {
    const call = leave(SPENDER, name, exitAmount(probe, name, depositor), depositor.account);
    const before = sharesOf(probe, "before", depositor.account);
    probe.attempt(call);
    probe.require(
      sharesOf(probe, "afterwards", depositor.account),
      ">=",
      before,
      () => `A stranger can ${name} against a holder's shares with no allowance.`,
    );
  }),
  rule(`${name}-allowance`, name, (probe, depositor) => {
    const { account } = depositor;
    const amount = exitAmount(probe, name, depositor);
    const shares = name === "redeem" ? amount : probe.need(probe.peek("previewWithdraw(uint256)", [amount]));
    probe.assume(shares < MAX_AMOUNT ** 2n);
    probe.make({ from: account, signature: "approve(address,uint256)", args: [SPENDER, shares] });
    probe.make(leave(SPENDER, name, amount, account));
    const left = probe.read("left", "allowance(address,address)", [account, SPENDER]);
    probe.require(left, "<", shares, () => `${name} does not use up the spender's allowance of shares.`);
  }),
  // A vault that has lent its assets out, or locks them for a while, often overstates this on purpose.
  {
    ...rule(`${name}-maximum`, `max${capitalized(name)}`, (probe, depositor) => {
      const { account } = depositor;
      exitAmount(probe, name, depositor);
      const most = probe.need(probe.peek(`max${capitalized(name)}(address)`, [account]));
      probe.assume(most < MAX_AMOUNT ** 2n);
      probe.need(probe.peek(`preview${capitalized(name)}(uint256)`, [most]));
      probe.mustSucceed(
        leave(account, name, most, account),
        `max${capitalized(name)} gives ${most}, and ${name} then reverts for that amount.`,
      );
    }),
    isAdvice: true,
  },
]);

function movesWhole(probe: Probe, { account, asset, amount }: Depositor): boolean {
  const { state } = probe.chain.evm;
  const before = state.snapshot();
  const held = probe.peek("balanceOf(address)", [SPENDER], asset) ?? 0n;
  probe.peek("transfer(address,uint256)", [SPENDER, amount], asset, account);
  const isWhole = probe.peek("balanceOf(address)", [SPENDER], asset) === held + amount;
  state.restore(before);
  return isWhole;
}

/** What rounds down gives no more for a thousand single units than `whole` gives for a thousand, and what rounds up no less. */
function roundingRule(name: string, direction: "down" | "up", whole: string, isAdvice: boolean): StandardRule<unknown> {
  return {
    id: `${name}-rounding`,
    function: name,
    isAdvice,
    check(probe) {
      const [one, many] = [quote(probe, name, 1n), quote(probe, whole, MANY)];
      const breach = (): string =>
        `${name} does not round ${direction}: it gives ${one.value} for 1, where ${whole} gives ${many.value} for ${MANY}.`;
      probe.require(operate(one, "*", MANY), direction === "down" ? "<=" : ">=", many, breach);
    },
  };
}

const viewRules = [
  "totalAssets()",
  ...["Deposit", "Mint", "Withdraw", "Redeem"].map((name) => `max${name}(address)`),
].map((signature): StandardRule<unknown> => {
  const name = signature.slice(0, signature.indexOf("("));
  const call = { from: SPENDER, signature, args: signature.endsWith("()") ? [] : [RECEIVER] };
  return {
    id: `${name}-answers`,
    function: name,
    check(probe) {
      const asset = toAddress(probe.peek("asset()") ?? 0n);
      // A test of something else may give the vault an asset that is no token.
      probe.assume(probe.peek("balanceOf(address)", [probe.contract], asset) !== undefined);
      // Sums overflow where a test has minted nearly all that a word holds.
      probe.assume(
        [asset, probe.contract].every((token) => (probe.peek("totalSupply()", [], token) ?? 0n) < MAX_AMOUNT ** 2n),
      );
      // Or where it has asked for more decimals than there can be.
      probe.assume(probe.peek("decimals()") !== undefined);
      probe.mustSucceed(call, `${name} reverts.`);
    },
  };
});

const callerRules = ["convertToShares", "convertToAssets"].map((name) =>
  rule(`${name}-caller`, name, (probe, { account, amount }) => {
    const forStranger = quote(probe, name, amount);
    const forDepositor = probe.need(probe.peek(`${name}(uint256)`, [amount], probe.contract, account));
    probe.require(
      forStranger,
      "==",
      forDepositor,
      () => `${name}(${amount}) gives ${forStranger.value} to one caller and ${forDepositor} to another.`,
    );
  }),
);

/** The first depositor buys one share and donates, so that the next deposit is rounded down in its favour. */
const inflation = rule("inflation", "deposit", (probe, depositor) => {
  const { account, asset: to, amount } = depositor;
  probe.assume(probe.peek("totalSupply()") === 0n);
  const gift = amount / 4n;
  const pay = (payee: Address, value: bigint): bigint =>
    probe.make({ from: account, to, signature: "transfer(address,uint256)", args: [payee, value] });
  pay(SPENDER, 2n * gift);
  for (const user of [account, SPENDER]) allow(probe, user, depositor);
  const shares = probe.make(enter(account, "deposit", 1n));
  pay(probe.contract, gift);
  probe.make(enter(SPENDER, "deposit", 2n * gift));
  const worth = quote(probe, "previewRedeem", shares);
  probe.require(
    worth,
    "<=",
    gift + gift / 10n,
    () =>
      `The first depositor can inflate the share price: 1 unit and a donation of ${gift} are worth ${worth.value} after the next deposit.`,
  );
});

export const erc4626: Standard<Depositor> = {
  name: "ERC-4626",
  abi: [
    ...["asset()", "totalAssets()", "convertToShares(uint256)", "convertToAssets(uint256)"],
    ...[
      "deposit(uint256,address)",
      "mint(uint256,address)",
      "withdraw(uint256,address,address)",
      "redeem(uint256,address,address)",
    ],
    ...["Deposit", "Mint", "Withdraw", "Redeem"].flatMap((name) => [`max${name}(address)`, `preview${name}(uint256)`]),
  ],
  subjectOf(probe, { accounts }) {
    const asset = toAddress(probe.peek("asset()") ?? 0n);
    const holder = richest(probe, accounts, asset, MIN_ASSETS);
    if (!holder) return undefined;
    // An odd amount is more likely to be rounded.
    const amount = (holder.balance / 3n < MAX_AMOUNT ? holder.balance / 3n : MAX_AMOUNT) | 1n;
    return { account: holder.account, asset, amount };
  },
  rules: [
    ...viewRules,
    ...callerRules,
    ...entryRules,
    ...exitRules,
    roundingRule("convertToShares", "down", "convertToShares", false),
    roundingRule("convertToAssets", "down", "convertToAssets", false),
    roundingRule("previewDeposit", "down", "convertToShares", true),
    roundingRule("previewRedeem", "down", "convertToAssets", true),
    roundingRule("previewMint", "up", "convertToAssets", true),
    roundingRule("previewWithdraw", "up", "convertToShares", true),
    { ...inflation, isAdvice: true },
  ],
};
