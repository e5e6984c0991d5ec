/** The cheatcodes that create, select and move forks. */

import type { Address, Hex } from "../../../evm/index.ts";
import { type CheatCall, type Family, sameFor } from "../cheat.ts";
import { type ForkPoint, Forks } from "./forks.ts";
import { Persistence } from "./persistence.ts";

function forksOf({ chain }: CheatCall): Forks {
  return chain.cheats.part(Forks);
}

function activeId(call: CheatCall): bigint {
  return BigInt(forksOf(call).requireActive().id);
}

function creatingForms(name: string): string[] {
  return ["", ", uint256 block", ", bytes32 transaction"].map(
    (point) => `${name}(string url${point}) returns (uint256)`,
  );
}

function eachAccount(change: "add" | "remove"): (call: CheatCall, ...accounts: (Address | Address[])[]) => void {
  return ({ chain }, ...accounts) => {
    for (const account of accounts.flat()) chain.cheats.part(Persistence)[change](account);
  };
}

export const FORK_SELECTION: Family[] = [
  {
    about: "A fork of a URL or alias, at the run's block for that chain, at a block, or just before a transaction.",
    summary: "`createFork(string url, [uint256 block or bytes32 transaction])`, and `createSelectFork` likewise",
    forms: {
      ...sameFor(creatingForms("createFork"), (call, named: string, point: ForkPoint) =>
        forksOf(call).create(named, point),
      ),
      ...sameFor(creatingForms("createSelectFork"), (call, named: string, point: ForkPoint) => {
        const id = forksOf(call).create(named, point);
        forksOf(call).select(id);
        return id;
      }),
    },
  },
  {
    about: "Switch to a fork, with its own state and block values; and the id of the one in use.",
    forms: {
      "selectFork(uint256 id)": (call, id: bigint) => forksOf(call).select(id),
      "activeFork() returns (uint256)": activeId,
    },
  },
  {
    about: "Moves a fork, by default the active one. What was written on it is dropped.",
    summary: "`rollFork([uint256 id], uint256 block or bytes32 transaction)`",
    forms: {
      ...sameFor(["rollFork(uint256)", "rollFork(bytes32)"], (call, point: ForkPoint) =>
        forksOf(call).roll(activeId(call), point),
      ),
      ...sameFor(["rollFork(uint256,uint256)", "rollFork(uint256,bytes32)"], (call, id: bigint, point: ForkPoint) =>
        forksOf(call).roll(id, point),
      ),
    },
  },
  {
    about: "Runs one of the chain's own transactions on a fork.",
    forms: {
      "transact(bytes32 transaction)": (call, hash: Hex) => forksOf(call).transact(activeId(call), hash),
      "transact(uint256 id, bytes32 transaction)": (call, id: bigint, hash: Hex) => forksOf(call).transact(id, hash),
    },
  },
  {
    about:
      "A persistent account is the same on every fork. The test contract, its caller and its libraries start as such.",
    summary: "`makePersistent`, `revokePersistent`, each for one or several accounts; `isPersistent(address)`",
    forms: {
      ...sameFor(
        ["address", "address,address", "address,address,address", "address[]"].map(
          (types) => `makePersistent(${types})`,
        ),
        eachAccount("add"),
      ),
      ...sameFor(["revokePersistent(address)", "revokePersistent(address[])"], eachAccount("remove")),
      "isPersistent(address) returns (bool)": ({ chain }, account: Address) => {
        chain.cheats.part(Persistence).prepare();
        return chain.cheats.part(Persistence).has(account);
      },
    },
  },
];
