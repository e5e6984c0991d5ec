/** The test double: the simulator behind an adapter, and a prover that only looks at the witness. */

import { type Address, adapter, equal, type SpecBuilder } from "cupel";
import { type Backend, byToken, Operation, UNIT } from "./backend.ts";
import { addressOf, CHAIN_ID, commit, Simulator, tagOf } from "./simulator.ts";

const Tokens = adapter("simulator", () => new Simulator(), { copy: (simulator) => simulator.copy() });

export function doubleBackend(s: SpecBuilder, accounts: readonly Address[]): Backend {
  const simulator = s.connect(Tokens);
  byToken((token) => simulator.create(token, s.deployer, accounts));

  return {
    chainId: CHAIN_ID,
    addressOf,
    at: (token, caller) => ({
      register: (key, proof) => simulator.register(token, caller, key, proof),
      deposit: (to, amount) => simulator.deposit(token, caller, to, amount),
      merge: () => simulator.merge(token, caller),
      transfer: (to, commitment, note, proof) => simulator.transfer(token, caller, to, commitment, note, proof),
      withdraw: (amount, proof) => simulator.withdraw(token, caller, amount, proof),
      setFrozen: (account, frozen) => simulator.setFrozen(token, caller, account, frozen),
    }),
    ledgers: () => simulator.ledgers(),
    commit,
    prove(statement, { secretKey, spendable, spent }) {
      const isTrue =
        equal(statement.key, commit({ amount: 0n, blinding: secretKey })) &&
        equal([statement.spendable, statement.commitment], [commit(spendable), commit(spent)]) &&
        spent.amount <= spendable.amount &&
        (statement.operation !== Operation.Transfer || spent.amount >= UNIT);
      return tagOf(statement, isTrue);
    },
    verify: (statement, proof) => proof === tagOf(statement, true),
  };
}
