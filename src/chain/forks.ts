/** Forking: from flags and config files before set-up, and by cheatcode during it. One chain at a time. */

import type { StateSource } from "../evm/index.ts";
import { type Fork, type ForkPlan, openFork } from "../fork/index.ts";
import { InputError } from "../support/errors.ts";
import { type Chain, type CheatCall, CheatError } from "./index.ts";

/** Answers are only recorded up to a limit, so a flood of empty ones could hide one that matters. */
const MOST_HARMLESS_ANSWERS = 1000;

const sources = new WeakMap<Chain, StateSource>();

/** The state under a chain, if it has forked. */
export function sourceOf(chain: Chain): StateSource | undefined {
  return sources.get(chain);
}

/**
 * Call it once the chain has its starting block values, before anything is deployed. Returns a function to call when
 * set-up is over: the source of state is no part of a snapshot, so it must not change after that.
 */
export function enableForks(chain: Chain, plan: ForkPlan): () => void {
  const { cheats, evm } = chain;
  const forks: Fork[] = [];
  let active: bigint | undefined;
  let settled = false;
  const knowsSecrets = (url: string): boolean => {
    const answers = Object.values(cheats.outside.answers);
    // A server's own URL is no secret from it.
    const isSecret = (value: unknown): boolean => value !== null && value !== url;
    return (
      answers.length > MOST_HARMLESS_ANSWERS || answers.some((answer) => "value" in answer && isSecret(answer.value))
    );
  };

  const requireSetUp = (): void => {
    if (settled) throw new CheatError("a fork can be created or selected only in a constructor or setUp");
  };
  const create = (named: string, block?: bigint): bigint => {
    requireSetUp();
    return BigInt(forks.push(openFork(plan, named, block, knowsSecrets)) - 1);
  };
  const select = (id: bigint): bigint => {
    if (id === active) return id;
    requireSetUp();
    const fork = forks[Number(id)];
    if (!fork) throw new CheatError(`there is no fork with id ${id}`);
    // The fork of a flag or config file only lies under the first one that the contracts select.
    if (active !== undefined && active !== initial && forks[Number(active)].block.hash !== fork.block.hash) {
      throw new CheatError("Cupel forks one chain at one block, and another fork has been selected already");
    }
    fork.select(evm);
    sources.set(chain, fork.source);
    active = id;
    return id;
  };

  for (const parameters of ["string", "string,uint256"]) {
    cheats.define(`createFork(${parameters}) returns (uint256)`, (_: CheatCall, named: string, block?: bigint) =>
      create(named, block),
    );
    cheats.define(`createSelectFork(${parameters}) returns (uint256)`, (_: CheatCall, named: string, block?: bigint) =>
      select(create(named, block)),
    );
  }
  cheats.define("selectFork(uint256)", (_: CheatCall, id: bigint) => void select(id));
  cheats.define("activeFork() returns (uint256)", () => {
    if (active === undefined) throw new CheatError("no active fork");
    return active;
  });
  // The alias stands in for its URL, which the fork cheatcodes accept as well; so a key never reaches a trace.
  cheats.define("rpcUrl(string) returns (string)", (_: CheatCall, alias: string) => {
    if (!Object.hasOwn(plan.aliases, alias) && plan.given === undefined)
      throw new CheatError(`invalid rpc url: ${alias}`);
    return alias;
  });
  // With one fork, every account is persistent.
  for (const parameters of ["address", "address,address", "address,address,address", "address[]"]) {
    cheats.define(`makePersistent(${parameters})`, () => {});
  }

  const named = plan.given ?? plan.configured;
  const initial = named === undefined ? undefined : create(named);
  if (initial !== undefined) select(initial);
  return () => {
    settled = true;
    if (plan.required && active === undefined) {
      throw new InputError(`Block ${plan.block} is to be forked, but nothing names the chain. Pass --fork URL.`);
    }
  };
}
