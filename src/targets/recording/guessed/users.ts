/** Users for contracts that a set-up deploys and no test ever uses, so that they hold something to lose. */

import type { Chain } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import type { Artifact } from "../../../project/index.ts";
import { type LiveContract, liveContracts } from "../contracts.ts";
import { recordSteps } from "../recorder.ts";
import type { RecordedStep } from "../steps.ts";
import { accountNamed, type Placed } from "./deployer.ts";
import { OrdinaryUse, USERS, WEALTH } from "./ordinary-use.ts";

export function placed(contracts: readonly LiveContract[]): Placed[] {
  return contracts.flatMap(({ artifact, address }) => (artifact ? { artifact, address } : []));
}

/**
 * The steps by which two users are funded, and pay into those of the project's contracts that hold nothing and are
 * `isUnused`. There are none if nobody can pay in. The chain is left as it was.
 */
export function recordUsers(
  chain: Chain,
  deployer: Address,
  isUnused: (artifact: Artifact) => boolean,
): RecordedStep[] {
  const { state } = chain.evm;
  const live = liveContracts(chain);
  const own = placed(live.filter(({ provenance }) => provenance === "own"));
  const others = placed(live.filter(({ provenance }) => provenance !== "own"));
  const users = new OrdinaryUse(chain, deployer, USERS.map(accountNamed), own, others);
  const empty = own.filter(({ artifact, address }) => isUnused(artifact) && !users.holdsAssets(address));
  if (empty.length === 0) return [];
  const begin = (): void => {
    for (const name of USERS) {
      state.setBalance(accountNamed(name), WEALTH);
      chain.label(accountNamed(name), name);
    }
  };
  const before = state.snapshot();
  begin();
  const [funding, payments] = [users.fund(), users.find("payments", empty)];
  state.restore(before);
  if (payments.length === 0) return [];
  const steps = recordSteps(chain, () => {
    begin();
    for (const use of [...funding, ...payments]) users.make(use);
  });
  state.restore(before);
  return steps;
}
