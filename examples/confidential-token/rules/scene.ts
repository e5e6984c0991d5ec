/** The declared posture, the model, and the wallets. None of it takes an answer from the back end's state. */

import { type Address, type Hex, type SpecBuilder, ZERO_ADDRESS } from "cupel";
import {
  type Backend,
  byToken,
  hashWords,
  modOrder,
  type Opening,
  Operation,
  type Statement,
  TOKENS,
  type TokenName,
  UNIT,
} from "../backends/backend.ts";

const STARTING_BALANCE = 20n * UNIT;
const NOTHING: Opening = Object.freeze({ amount: 0n, blinding: 0n });

export type Holding = { registered: boolean; frozen: boolean; nonce: bigint; spendable: Opening; pending: Opening };
export type Owner = { token: TokenName; caller: Address };
export type Withdrawal = Owner & { amount: bigint };
export type Transfer = Withdrawal & { to: Address };
export type Proven = { statement: Statement; proof: Hex; spent: Opening };
export type Scene = ReturnType<typeof setScene>;

function plus(a: Opening, b: Opening, sign = 1n): Opening {
  return { amount: a.amount + sign * b.amount, blinding: modOrder(a.blinding + sign * b.blinding) };
}

/** Each amount in whole tokens, from one to `most`. */
export function amountsUpTo(most: bigint): bigint[] {
  return Array.from({ length: Number(most / UNIT) }, (_, index) => BigInt(index + 1) * UNIT);
}

export function setScene(s: SpecBuilder, open: (s: SpecBuilder, accounts: readonly Address[]) => Backend) {
  const users = s.actors("alice", "bob", "carol");
  // Carol starts with a pending deposit and Dave frozen. Erin may register later, and Mallory never does.
  const [dave, erin, mallory] = s.actors("dave", "erin", "mallory");
  const accounts = [...users, dave, erin, mallory];
  const backend = open(s, accounts);
  const secretKeys = new Map(
    accounts.map((account) => [account, s.secret("key", modOrder(hashWords(BigInt(account))))]),
  );
  const secretKeyOf = (account: Address): bigint => secretKeys.get(account) as bigint;
  const keyOf = (account: Address) => backend.commit({ amount: 0n, blinding: secretKeyOf(account) });

  const blank = (): Holding => ({ registered: false, frozen: false, nonce: 0n, spendable: NOTHING, pending: NOTHING });
  const model = s.model(
    byToken(() => ({ deposited: 0n, withdrawn: 0n, holdings: new Map(accounts.map((account) => [account, blank()])) })),
  );
  const holding = (token: TokenName, account: Address): Holding => model[token].holdings.get(account) as Holding;
  const supply = (token: TokenName): bigint => model[token].deposited - model[token].withdrawn;

  function prove(
    { token, caller }: Owner,
    operation: bigint,
    spent: Opening,
    note = 0n,
    recipient = ZERO_ADDRESS,
  ): Proven {
    const { spendable, nonce } = holding(token, caller);
    const statement: Statement = {
      chainId: backend.chainId,
      token: backend.addressOf(token),
      operation,
      sender: caller,
      key: keyOf(caller),
      recipient,
      spendable: backend.commit(spendable),
      commitment: backend.commit(spent),
      note,
      nonce,
    };
    return { statement, spent, proof: backend.prove(statement, { secretKey: secretKeyOf(caller), spendable, spent }) };
  }

  /** Proofs are made anew from the model in every run, so those of a shrunk sequence fit it. */
  const proofs = {
    register: (owner: Owner): Proven => prove(owner, Operation.Register, NOTHING),
    withdraw: ({ amount, ...owner }: Withdrawal): Proven =>
      prove(owner, Operation.Withdraw, { amount, blinding: 0n }, s.disclose(amount)),
    transfer({ token, caller, to, amount }: Transfer): Proven {
      const context = [BigInt(backend.addressOf(token)), holding(token, caller).nonce, BigInt(to), amount];
      const spent = { amount, blinding: s.secret("blinding", modOrder(hashWords(secretKeyOf(caller), ...context))) };
      // The note lets the sender recover the amount from the chain. The recipient gets the opening through the model.
      const note = amount ^ hashWords(secretKeyOf(caller), backend.commit(spent).x);
      return prove({ token, caller }, Operation.Transfer, spent, note, to);
    },
  };

  /** Sends the call that a statement describes. */
  function send({ token, caller }: Owner, statement: Statement, proof: Hex): unknown {
    const { operation, key, recipient, commitment, note } = statement;
    const calls = backend.at(token, caller);
    if (operation === Operation.Register) return calls.register(key, proof);
    return operation === Operation.Withdraw
      ? calls.withdraw(note, proof)
      : calls.transfer(recipient, commitment, note, proof);
  }

  function spend({ token, caller }: Owner, spent: Opening): void {
    const own = holding(token, caller);
    Object.assign(own, { spendable: plus(own.spendable, spent, -1n), nonce: own.nonce + 1n });
  }

  function receive(token: TokenName, to: Address, opening: Opening): void {
    holding(token, to).pending = plus(holding(token, to).pending, opening);
  }

  /** What each operation does to the model. */
  const effects = {
    register({ token, caller }: Owner): void {
      holding(token, caller).registered = true;
    },
    deposit({ token, to, amount }: Transfer): void {
      receive(token, to, { amount, blinding: 0n });
      model[token].deposited += amount;
      s.disclose(supply(token));
    },
    merge({ token, caller }: Owner): void {
      const own = holding(token, caller);
      Object.assign(own, { spendable: plus(own.spendable, own.pending), pending: NOTHING, nonce: own.nonce + 1n });
    },
    transfer(transfer: Transfer, spent: Opening): void {
      spend(transfer, spent);
      receive(transfer.token, transfer.to, spent);
    },
    withdraw(withdrawal: Withdrawal, spent: Opening): void {
      spend(withdrawal, spent);
      model[withdrawal.token].withdrawn += spent.amount;
      s.disclose(supply(withdrawal.token));
    },
  };

  for (const token of TOKENS) {
    for (const caller of [...users, dave]) {
      const funding = { token, caller, to: caller, amount: s.disclose(STARTING_BALANCE) };
      const { statement, proof } = proofs.register(funding);
      send(funding, statement, proof);
      effects.register(funding);
      backend.at(token, caller).deposit(caller, STARTING_BALANCE);
      effects.deposit(funding);
      backend.at(token, caller).merge();
      effects.merge(funding);
    }
    const unmerged = { token, caller: dave, to: users[2], amount: STARTING_BALANCE };
    backend.at(token, dave).deposit(unmerged.to, unmerged.amount);
    effects.deposit(unmerged);
    backend.at(token, s.deployer).setFrozen(dave, true);
    holding(token, dave).frozen = true;
  }

  return { backend, users, dave, erin, mallory, accounts, keyOf, holding, supply, proofs, send, effects };
}
