/** The default back end: the Solidity token, with real proofs. */

import { type Address, MAX_UINT256, type SpecBuilder } from "cupel";
import { type Backend, BITS, byToken } from "./backend.ts";
import { commit, prove, rangesOf } from "./prover.ts";

const FUNDS = 10n ** 30n;
/** To prove and to verify one bit. The search paces itself by this estimate. */
const BIT_MILLISECONDS = 2;
const MOST_REMEMBERED = 5000;

export function realBackend(s: SpecBuilder, accounts: readonly Address[]): Backend {
  const verifier = s.deploy("Verifier");
  const deployed = byToken((name) => {
    const asset = s.deploy("Asset");
    const token = s.deploy("ConfidentialToken", asset.address, verifier.address);
    s.label(name, token.address);
    for (const account of accounts) {
      asset.mint(account, FUNDS);
      asset.as(account).approve(token.address, MAX_UINT256);
    }
    return { asset, token };
  });

  return {
    chainId: s.chainId(),
    addressOf: (name) => deployed[name].token.address,
    at: (name, caller) => deployed[name].token.as(caller),
    ledgers: () =>
      byToken((name) => {
        const { asset, token } = deployed[name];
        return {
          totalShielded: token.totalShielded(),
          held: asset.balanceOf(token.address),
          accounts: Object.fromEntries(accounts.map((account) => [account, token.accountOf(account)])),
        };
      }),
    commit: rememberedCommit,
    prove(statement, witness) {
      s.spend(rangesOf(statement.operation, witness).length * BITS * BIT_MILLISECONDS);
      return rememberedProve(statement, witness);
    },
    verify: (statement, proof) => verifier.verify(statement, proof),
  };
}

/** A cache of a pure function is no state: it changes no answer. */
function remembered<Args extends unknown[], Result>(compute: (...args: Args) => Result): (...args: Args) => Result {
  const results = new Map<string, Result>();
  return (...args) => {
    const key = JSON.stringify(args, (_, value) => (typeof value === "bigint" ? value.toString(16) : value));
    if (results.size === MOST_REMEMBERED) results.clear();
    if (!results.has(key)) results.set(key, compute(...args));
    return results.get(key) as Result;
  };
}

const rememberedCommit = remembered(commit);
const rememberedProve = remembered(prove);
