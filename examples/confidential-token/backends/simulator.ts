/** The token's rules with no cryptography. Commitments add up but hide nothing, and anyone could make a proof. */

import { createHash } from "node:crypto";
import { type Address, type Hex, refuse, ZERO_ADDRESS } from "cupel";
import {
  type Account,
  IDENTITY,
  type Ledger,
  modOrder,
  type Opening,
  Operation,
  type Point,
  type Statement,
  SUPPLY_CAP,
  type TokenName,
  UNIT,
} from "./backend.ts";

export const CHAIN_ID = 1n;
const EMPTY: Account = { key: IDENTITY, spendable: IDENTITY, pending: IDENTITY, nonce: 0n, frozen: false };

type Event = [name: string, ...args: unknown[]];
type Token = Ledger & { admin: Address };

export function addressOf(token: TokenName): Address {
  return `0x${createHash("sha1").update(token).digest("hex")}`;
}

export function commit({ amount, blinding }: Opening): Point {
  return { x: modOrder(3n * (amount / UNIT) + 5n * blinding), y: modOrder(7n * blinding) };
}

/** Stands for a proof: a hash of the statement, and of whether the prover found it true. */
export function tagOf(statement: Statement, isTrue: boolean): Hex {
  const fields = Object.entries(statement).map(([name, value]) => [
    name,
    typeof value === "object" ? Object.values(value) : value,
  ]);
  return `0x${createHash("shake256", { outputLength: 128 })
    .update(`${isTrue} ${fields.sort().join(";")}`)
    .digest("hex")}`;
}

function add(a: Point, b: Point, sign = 1n): Point {
  return { x: modOrder(a.x + sign * b.x), y: modOrder(a.y + sign * b.y) };
}

export class Simulator {
  /** Replaced and never changed, so a copy can share it. */
  #tokens = {} as Record<TokenName, Token>;

  copy(): Simulator {
    const copy = new Simulator();
    copy.#tokens = this.#tokens;
    return copy;
  }

  create(token: TokenName, admin: Address, accounts: readonly Address[]): void {
    const empty = Object.fromEntries(accounts.map((account) => [account, EMPTY]));
    this.#set(token, { admin, totalShielded: 0n, held: 0n, accounts: empty });
  }

  ledgers(): Record<TokenName, Ledger> {
    return this.#tokens;
  }

  register(token: TokenName, caller: Address, key: Point, proof: Hex): Event {
    if (this.#isRegistered(token, caller)) refuse("AlreadyRegistered");
    this.#verify(token, caller, { operation: Operation.Register, key }, proof);
    this.#change(token, caller, () => ({ key }));
    return ["Registered", caller];
  }

  deposit(token: TokenName, caller: Address, to: Address, amount: bigint): Event {
    this.#admit(token, [to], [caller, to]);
    const commitment = this.#publicCommitment(amount);
    if (this.#tokens[token].totalShielded + amount > SUPPLY_CAP) refuse("SupplyCapExceeded");
    this.#change(token, to, ({ pending }) => ({ pending: add(pending, commitment) }));
    this.#shield(token, amount);
    return ["Deposited", to, amount];
  }

  merge(token: TokenName, caller: Address): Event {
    this.#admit(token, [caller]);
    this.#change(token, caller, ({ spendable, pending, nonce }) => ({
      spendable: add(spendable, pending),
      pending: IDENTITY,
      nonce: nonce + 1n,
    }));
    return ["Merged", caller];
  }

  transfer(token: TokenName, caller: Address, to: Address, commitment: Point, note: bigint, proof: Hex): Event {
    this.#admit(token, [caller, to]);
    this.#verify(token, caller, { operation: Operation.Transfer, recipient: to, commitment, note }, proof);
    this.#spend(token, caller, commitment);
    this.#change(token, to, ({ pending }) => ({ pending: add(pending, commitment) }));
    return ["Transferred", caller, to, commitment, note];
  }

  withdraw(token: TokenName, caller: Address, amount: bigint, proof: Hex): Event {
    this.#admit(token, [caller]);
    const commitment = this.#publicCommitment(amount);
    this.#verify(token, caller, { operation: Operation.Withdraw, commitment, note: amount }, proof);
    this.#spend(token, caller, commitment);
    this.#shield(token, -amount);
    return ["Withdrawn", caller, amount];
  }

  setFrozen(token: TokenName, caller: Address, account: Address, frozen: boolean): Event {
    if (caller !== this.#tokens[token].admin) refuse("Unauthorized");
    this.#change(token, account, () => ({ frozen }));
    return ["FrozenSet", account, frozen];
  }

  #account(token: TokenName, account: Address): Account {
    return this.#tokens[token].accounts[account] ?? EMPTY;
  }

  #isRegistered(token: TokenName, account: Address): boolean {
    return this.#account(token, account).key.x !== 0n;
  }

  #admit(token: TokenName, registered: Address[], thawed = registered): void {
    for (const account of registered) if (!this.#isRegistered(token, account)) refuse("NotRegistered", account);
    for (const account of thawed) if (this.#account(token, account).frozen) refuse("AccountFrozen", account);
  }

  #publicCommitment(amount: bigint): Point {
    if (amount === 0n) refuse("ZeroAmount");
    if (amount % UNIT !== 0n) refuse("NotWholeUnits");
    return commit({ amount, blinding: 0n });
  }

  #verify(token: TokenName, sender: Address, given: Partial<Statement> & { operation: bigint }, proof: Hex): void {
    const { key, spendable, nonce } = this.#account(token, sender);
    const own = { chainId: CHAIN_ID, token: addressOf(token), sender, key, spendable, nonce };
    const statement = { ...own, recipient: ZERO_ADDRESS, commitment: IDENTITY, note: 0n, ...given };
    if (proof !== tagOf(statement, true)) refuse("InvalidProof");
  }

  #spend(token: TokenName, owner: Address, commitment: Point): void {
    this.#change(token, owner, ({ spendable, nonce }) => ({
      spendable: add(spendable, commitment, -1n),
      nonce: nonce + 1n,
    }));
  }

  #shield(token: TokenName, amount: bigint): void {
    const { totalShielded, held } = this.#tokens[token];
    this.#set(token, { totalShielded: totalShielded + amount, held: held + amount });
  }

  #change(token: TokenName, owner: Address, change: (account: Account) => Partial<Account>): void {
    const account = this.#account(token, owner);
    this.#set(token, { accounts: { ...this.#tokens[token].accounts, [owner]: { ...account, ...change(account) } } });
  }

  #set(token: TokenName, change: Partial<Token>): void {
    this.#tokens = { ...this.#tokens, [token]: { ...this.#tokens[token], ...change } };
  }
}
