/** Gives the strangers their capital. It is a debt: only what they hold beyond it is a gain. */

import { functionCoder } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import { hasFunctions } from "../../recording/contracts.ts";
import type { AuditedContract } from "../callees.ts";
import { type Asset, type Assets, BALANCE_OF, largest, TOTAL_SUPPLY, WRAP } from "./assets.ts";
import type { Mover } from "./moves.ts";
import { ACCOMPLICE, BYSTANDER, OUTSIDER } from "./outsider.ts";

export interface LoanTerms {
  mover: Mover;
  assets: Assets;
  contracts: readonly AuditedContract[];
  /** The accounts that tests and scripts use. */
  accounts: readonly Address[];
}

/** Whether a stranger is to have a token, or with none ether; or with a `spender`, to approve that contract. */
export type LoanNeeds = (borrower: Address, token: Address | undefined, spender?: Address) => boolean;

const BORROWERS = [OUTSIDER, ACCOMPLICE, BYSTANDER];
/** The loan is this many times the largest holding, which moves any price in the system as far as a flash loan could. */
const LEVERAGE = 100n;
const MIN_UNITS = 10_000n;
/** Tests hand out amounts near the limits of their types, which say nothing of the system's scale. */
const MAX_PLAUSIBLE = 2n ** 93n;
const MAX_UINT = 2n ** 256n - 1n;

/** The size of the system in one asset: the most that one of its contracts holds, and at least one whole unit. */
export function scaleOf({ assets, contracts }: LoanTerms, { token, decimals }: Asset): bigint {
  const held = contracts.map(({ address }) => assets.balance(token?.address, address));
  return largest([10n ** BigInt(decimals), ...held.filter((amount) => amount < MAX_PLAUSIBLE)]);
}

/** Adds to the one slot that a view reads its answer from. Returns false if there is no such slot. */
function raise(mover: Mover, token: Address, question: Uint8Array, amount: bigint): boolean {
  const { evm } = mover.chain;
  const read: [Address, bigint][] = [];
  const stop = evm.observe({ storage: (_, address, slot) => void read.push([address, slot]) });
  const before = mover.ask(token, question);
  stop();
  return read.reverse().some(([address, slot]) => {
    const word = evm.state.storage(address, slot);
    if (before === undefined || word + amount > MAX_UINT) return false;
    const snapshot = evm.state.snapshot();
    evm.state.setStorage(address, slot, word + amount);
    if (mover.ask(token, question) === before + amount) return true;
    evm.state.restore(snapshot);
    return false;
  });
}

/** Whether a token keeps nothing for its holders but balances, allowances and nonces. */
function isPlain({ artifact }: AuditedContract): boolean {
  const { storage = [], types = {} } = artifact?.storageLayout ?? {};
  return (
    storage.length > 0 &&
    storage.every(({ label, type }) => types[type].encoding !== "mapping" || /balance|allow|nonce/i.test(label))
  );
}

function lendToken(terms: LoanTerms, token: AuditedContract, amount: bigint, borrowers: readonly Address[]): void {
  const { mover, assets, accounts } = terms;
  const { address: to } = token;
  const invent = (borrower: Address): boolean => raise(mover, to, BALANCE_OF.input.encode([borrower]), amount);
  // A token may add to a balance unchecked, since it knows that its supply fits.
  const hasRoom = (mover.ask(to, TOTAL_SUPPLY) ?? 0n) + BigInt(BORROWERS.length) * amount <= MAX_UINT;
  if ((!token.callee.isOwn || isPlain(token)) && hasRoom && borrowers.every(invent)) {
    raise(mover, to, TOTAL_SUPPLY, BigInt(borrowers.length) * amount);
    return;
  }
  // A token that keeps more than balances, or has no room, is only ever moved by its own code.
  const held = accounts.map((account) => assets.balance(to, account));
  const most = largest(held);
  const from = accounts[held.indexOf(most)];
  // Whoever can borrow a majority may outvote the rest by design.
  const spare = most / (hasFunctions(token.artifact, "getVotes(address)") ? 1000n : 6n);
  if (spare === 0n) return;
  for (const borrower of borrowers) {
    const data = functionCoder("transfer(address,uint256)").input.encode([borrower, spare < amount ? spare : amount]);
    mover.run({ from, to, data, value: 0n });
  }
}

/** The strangers also approve every contract and take up their votes, as any user would. */
export function lend(terms: LoanTerms, needs: LoanNeeds = () => true): void {
  const { mover, assets, contracts, accounts } = terms;
  const { state } = mover.chain.evm;
  for (const asset of assets.all) {
    const { token, isNft, isReceipt, decimals } = asset;
    if (isNft || isReceipt) continue;
    const wallets = accounts.map((account) => assets.balance(token?.address, account));
    const wrapped = token ? [] : contracts.map(({ address }) => assets.heldBy(address)[0]);
    const sizes = [scaleOf(terms, asset), ...wallets, ...wrapped].filter((held) => held < MAX_PLAUSIBLE);
    const amount = largest([MIN_UNITS * 10n ** BigInt(decimals), LEVERAGE * largest(sizes)]);
    if (token) {
      lendToken(
        terms,
        token,
        amount,
        BORROWERS.filter((borrower) => needs(borrower, token.address)),
      );
      continue;
    }
    for (const from of BORROWERS) {
      const wrappers = assets.wrappers.filter(({ address }) => needs(from, address));
      state.setBalance(from, state.balance(from) + amount * BigInt(Number(needs(from, undefined)) + wrappers.length));
      for (const { address: to } of wrappers) mover.run({ from, to, data: WRAP, value: amount });
    }
  }
  const tokens = [...assets.all.flatMap(({ token, isNft }) => (token ? [{ token, isNft }] : []))];
  for (const { token, isNft } of [...tokens, ...assets.wrappers.map((token) => ({ token, isNft: false }))]) {
    for (const from of hasFunctions(token.artifact, "delegate(address)", "getVotes(address)") ? BORROWERS : []) {
      const data = functionCoder("delegate(address)").input.encode([from]);
      if (needs(from, token.address)) mover.run({ from, to: token.address, data, value: 0n });
    }
    for (const { address: spender, callee } of contracts) {
      const isPlainToken = !callee.isOwn && callee.functions.every(({ item }) => /transfer/i.test(item.name));
      if (spender === token.address || isPlainToken) continue;
      const data = isNft
        ? functionCoder("setApprovalForAll(address,bool)").input.encode([spender, true])
        : functionCoder("approve(address,uint256)").input.encode([spender, MAX_UINT]);
      for (const from of BORROWERS)
        if (needs(from, token.address, spender)) mover.run({ from, to: token.address, data, value: 0n });
    }
  }
}
