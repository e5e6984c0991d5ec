/** The operations with their guards, in the contract's order, and the five invariants. */

import { type Address, equal, type Hex, type Outcome, type SpecBuilder } from "cupel";
import { IDENTITY, type Statement, SUPPLY_CAP, TOKENS, type TokenName } from "../backends/backend.ts";
import { amountsUpTo, type Owner, type Proven, type Scene } from "./scene.ts";

export type Operations = ReturnType<typeof defineOperations>;

const OWNERSHIP = "ownership: Only its owner changes an account, though others can add to what is pending";
export const REPLAY = "replay-protection: An accepted proof is refused when it is sent again";

export function otherToken(token: TokenName): TokenName {
  return token === TOKENS[0] ? TOKENS[1] : TOKENS[0];
}

export function defineOperations(s: SpecBuilder, scene: Scene) {
  const { backend, users, dave, erin, accounts, holding, supply, proofs, effects } = scene;
  const members = [...users, dave, erin];
  const accepted = s.model<(Owner & { id: number; statement: Statement; proof: Hex })[]>([]);

  const registered = ({ token }: { token: TokenName }) => members.filter((one) => holding(token, one).registered);
  const spendable = ({ token, caller }: Owner) => amountsUpTo(holding(token, caller).spendable.amount);
  const unregistered = (token: TokenName, account: Address) =>
    !holding(token, account).registered && ([account] as const);
  const frozen = (token: TokenName, account: Address) => holding(token, account).frozen && ([account] as const);
  const send = (owner: Owner, proven: Proven): Proven => {
    scene.send(owner, proven.statement, proven.proof);
    return proven;
  };
  const remember = ({ token, caller }: Owner, { statement, proof }: Proven) =>
    accepted.push({ id: accepted.length + 1, token, caller, statement: structuredClone(statement), proof });

  /** Compares every account of both tokens, less what the call may change. */
  function onlyOwnerChanges(call: Owner & { to?: Address; account?: Address }, { before }: Outcome, ownsIt = true) {
    const protectedParts = () => {
      const ledgers = backend.ledgers();
      return TOKENS.flatMap((token) =>
        accounts.map((account) => {
          const { frozen, pending, ...own } = ledgers[token].accounts[account];
          const is = (party?: Address) => token === call.token && account === party;
          const isOwner = ownsIt && is(call.caller);
          return [!is(call.account) && frozen, !isOwner && !is(call.to) && pending, !isOwner && own];
        }),
      );
    };
    const earlier = before(protectedParts);
    return protectedParts().every((parts, index) => equal(parts, earlier[index]));
  }

  const register = s
    .handler("register")
    .weight(0.5)
    .inputs({ token: TOKENS })
    .from([erin, dave])
    .call((inputs) => send(inputs, proofs.register(inputs)))
    .guard("AlreadyRegistered", ({ token, caller }) => holding(token, caller).registered)
    .update(effects.register)
    .onSuccess(OWNERSHIP, onlyOwnerChanges);

  const deposit = s
    .handler("deposit")
    .inputs({ token: TOKENS, to: members, amount: () => [...amountsUpTo(SUPPLY_CAP / 4n), SUPPLY_CAP] })
    .from(members)
    .call(({ token, caller, to, amount }) => backend.at(token, caller).deposit(to, s.disclose(amount)))
    .guard("NotRegistered", ({ token, to }) => unregistered(token, to))
    .guard("AccountFrozen", ({ token, caller, to }) => frozen(token, caller) || frozen(token, to))
    .guard("SupplyCapExceeded", ({ token, amount }) => supply(token) + amount > SUPPLY_CAP)
    .update(effects.deposit)
    .onSuccess(OWNERSHIP, (inputs, outcome) => onlyOwnerChanges(inputs, outcome, false));

  const merge = s
    .handler("merge")
    .inputs({ token: TOKENS })
    .from(members)
    .call(({ token, caller }) => backend.at(token, caller).merge())
    .guard("NotRegistered", ({ token, caller }) => unregistered(token, caller))
    .guard("AccountFrozen", ({ token, caller }) => frozen(token, caller))
    .update(effects.merge)
    .onSuccess(OWNERSHIP, onlyOwnerChanges);

  const transfer = s
    .handler("transfer")
    .inputs({ token: TOKENS })
    .from(registered)
    .inputs({ to: registered, amount: spendable })
    .secret("amount")
    .call((inputs) => send(inputs, proofs.transfer(inputs)))
    .guard("AccountFrozen", ({ token, caller, to }) => frozen(token, caller) || frozen(token, to))
    .update((inputs, { result }) => effects.transfer(inputs, result.spent))
    .update((inputs, { result }) => remember(inputs, result))
    .onSuccess(OWNERSHIP, onlyOwnerChanges);

  const withdraw = s
    .handler("withdraw")
    .inputs({ token: TOKENS })
    .from(registered)
    .inputs({ amount: spendable })
    .call((inputs) => send(inputs, proofs.withdraw(inputs)))
    .guard("AccountFrozen", ({ token, caller }) => frozen(token, caller))
    .update((inputs, { result }) => effects.withdraw(inputs, result.spent))
    .update((inputs, { result }) => remember(inputs, result))
    .onSuccess(OWNERSHIP, onlyOwnerChanges);

  const setFrozen = s
    .handler("setFrozen")
    .weight(0.5)
    .inputs({ token: TOKENS, account: members, frozen: [false, true] })
    .from(s.deployer)
    .call(({ token, caller, account, frozen }) => backend.at(token, caller).setFrozen(account, frozen))
    .update(({ token, account, frozen }) => Object.assign(holding(token, account), { frozen }))
    .onSuccess(OWNERSHIP, onlyOwnerChanges);

  const replay = s
    .handler("replay: Sends an accepted proof again, as anyone and to either token")
    .inputs({ sent: accepted, elsewhere: [false, true] })
    .from(({ sent }) => [sent.caller, ...users.filter((user) => user !== sent.caller).slice(0, 1)])
    .call(({ sent, elsewhere, caller }) =>
      scene.send({ token: elsewhere ? otherToken(sent.token) : sent.token, caller }, sent.statement, sent.proof),
    )
    .refusedWith("*")
    .ids({ rightError: REPLAY });

  // The commitment is the same again, so only the nonce can tell the second withdrawal from the first.
  const replayAfterRefund = s
    .control("replayAfterRefund: Withdraws, puts the amount back, and sends the same proof", withdraw)
    .id(REPLAY)
    .after((inputs) => {
      send(inputs, proofs.withdraw(inputs));
      backend.at(inputs.token, inputs.caller).deposit(inputs.caller, inputs.amount);
      backend.at(inputs.token, inputs.caller).merge();
    })
    .refusedWith("InvalidProof");

  s.invariant("conservation: The hidden balances add up to deposits less withdrawals, which the token holds", () => {
    const ledgers = backend.ledgers();
    return TOKENS.every((token) => {
      const amounts = accounts
        .map((one) => holding(token, one))
        .flatMap((own) => [own.spendable.amount, own.pending.amount]);
      const sum = amounts.reduce((total, amount) => total + amount);
      const { totalShielded, held } = ledgers[token];
      return amounts.every((amount) => amount >= 0n) && equal([supply(token), totalShielded, held], [sum, sum, sum]);
    });
  });

  s.invariant("commitment-consistency: Every stored commitment opens as the model says", () => {
    const ledgers = backend.ledgers();
    return TOKENS.every((token) =>
      accounts.every((account) => {
        const { registered, spendable, pending, nonce, frozen } = holding(token, account);
        const key = registered ? scene.keyOf(account) : IDENTITY;
        const expected = { key, spendable: backend.commit(spendable), pending: backend.commit(pending), nonce, frozen };
        return equal({ token, account, ...ledgers[token].accounts[account] }, { token, account, ...expected });
      }),
    );
  });

  s.leaks("privacy: No transfer amount, blinding or secret key shows in public");

  return { register, deposit, merge, transfer, withdraw, setFrozen, replay, replayAfterRefund };
}
