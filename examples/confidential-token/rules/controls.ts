/** Negative controls. Each breaks one rule, with all else valid, the proof included. */

import type { Address, SpecBuilder } from "cupel";
import { SUPPLY_CAP, type TokenName, UNIT } from "../backends/backend.ts";
import type { Operations } from "./operations.ts";
import type { Owner, Scene } from "./scene.ts";

export function defineControls(s: SpecBuilder, scene: Scene, operations: Operations) {
  const { backend, mallory, holding, supply, proofs } = scene;
  const { register, deposit, merge, transfer, withdraw, setFrozen } = operations;
  const freeze = (token: TokenName, account: Address) => backend.at(token, s.deployer).setFrozen(account, true);
  const overdraft = ({ token, caller }: Owner) => ({ amount: holding(token, caller).spendable.amount + UNIT });
  const pendingOf = ({ token, caller }: Owner) => holding(token, caller).pending.amount;

  const byCaller = Object.entries({ deposit, merge, transfer, withdraw }) as [string, typeof merge][];
  const byRecipient = Object.entries({ deposit, transfer }) as [string, typeof deposit][];

  return [
    ...byCaller.map(([name, handler]) =>
      s
        .control(`${name}ByFrozen: A frozen account cannot ${name}`, handler)
        .after(({ token, caller }) => freeze(token, caller))
        .refusedWith("AccountFrozen", ({ caller }) => [caller]),
    ),
    ...byCaller.slice(1).map(([name, handler]) =>
      s
        .control(`${name}ByUnregistered: An unregistered account cannot ${name}`, handler)
        .with(() => ({ caller: mallory }))
        .refusedWith("NotRegistered", () => [mallory]),
    ),
    ...byRecipient.flatMap(([name, handler]) => [
      s
        .control(`${name}ToFrozen: No ${name} reaches a frozen account`, handler)
        .skipIf(({ caller, to }) => caller === to)
        .after(({ token, to }) => freeze(token, to))
        .refusedWith("AccountFrozen", ({ to }) => [to]),
      s
        .control(`${name}ToUnregistered: No ${name} reaches an unregistered account`, handler)
        .with(() => ({ to: mallory }))
        .refusedWith("NotRegistered", () => [mallory]),
    ]),

    s
      .control("zeroDeposit", deposit)
      .with(() => ({ amount: 0n }))
      .refusedWith("ZeroAmount"),
    s
      .control("zeroWithdrawal", withdraw)
      .with(() => ({ amount: 0n }))
      .refusedWith("ZeroAmount"),
    s
      .control("zeroTransfer: The range proof is on the amount less one, so nothing cannot be sent", transfer)
      .with(() => ({ amount: 0n }))
      .refusedWith("InvalidProof"),
    s
      .control("fractionalDeposit", deposit)
      .with(({ amount }) => ({ amount: amount - 1n }))
      .refusedWith("NotWholeUnits"),
    s
      .control("depositPastCap: Every balance stays within what a range proof covers", deposit)
      .with(({ token }) => ({ amount: SUPPLY_CAP - supply(token) + UNIT }))
      .refusedWith("SupplyCapExceeded"),

    s.control("transferOverdraft", transfer).with(overdraft).refusedWith("InvalidProof"),
    s.control("withdrawalOverdraft", withdraw).with(overdraft).refusedWith("InvalidProof"),
    s
      .control("unmergedSpending: What is pending cannot be spent", withdraw)
      .skipIf((owner) => pendingOf(owner) === 0n)
      .with((owner) => ({ amount: holding(owner.token, owner.caller).spendable.amount + pendingOf(owner) }))
      .refusedWith("InvalidProof"),

    s
      .control("secondRegistration", register)
      .after((owner) => {
        const { statement, proof } = proofs.register(owner);
        scene.send(owner, statement, proof);
      })
      .refusedWith("AlreadyRegistered"),
    s
      .control("freezeByOutsider: Only the admin freezes and thaws", setFrozen)
      .with(({ account }) => ({ caller: account }))
      .refusedWith("Unauthorized"),
  ];
}
