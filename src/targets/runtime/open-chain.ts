/** The one place where a plan becomes a chain. */

import type { CheatRules, OutsideAccess } from "../../chain/cheatcodes/options.ts";
import { Chain } from "../../chain/index.ts";
import type { Address, EnvironmentKey, EvmOptions, Snapshot } from "../../evm/index.ts";
import type { ForkPlan } from "../../fork/plan.ts";
import type { Build } from "../../project/build.ts";

/** What the user and the project chose, for every kind of target. */
export interface ChainPlan {
  build: Build;
  /** Addresses for libraries, by name. */
  libraries?: Record<string, Address>;
  outside?: OutsideAccess;
  fork?: ForkPlan;
  /** For the `random*` cheatcodes. */
  seed?: bigint;
}

/** What the kind of target, or the fuzzer whose rules it follows, chooses. */
export interface ChainSettings {
  evm?: EvmOptions;
  cheats?: Partial<CheatRules>;
  /** The first block's values. A fork replaces them. */
  environment?: Partial<Record<EnvironmentKey, bigint>>;
}

export interface OpenChain {
  chain: Chain;
  /** The state before the target deployed anything. */
  origin: Snapshot;
  /** Ends set-up, and returns the state after it. */
  finishSetUp(): Snapshot;
}

/** `onChain` gets the chain before anything is deployed on it. */
export function openChain(plan: ChainPlan, settings: ChainSettings, onChain?: (chain: Chain) => void): OpenChain {
  const { build, libraries, outside, fork, seed } = plan;
  const chain = new Chain(build, {
    evm: settings.evm,
    cheats: { rules: settings.cheats, outside, seed, fork },
    libraries,
  });
  const { state } = chain.evm;
  for (const [key, value] of Object.entries(settings.environment ?? {})) {
    state.setEnvironment(key as EnvironmentKey, value);
  }
  chain.forks.start();
  onChain?.(chain);
  return { chain, origin: state.snapshot(), finishSetUp: () => chain.finishSetUp() };
}
