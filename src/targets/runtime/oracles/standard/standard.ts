import type { Address } from "../../../../evm/index.ts";
import type { Probe, StandardRule } from "./probe.ts";

/** What a standard's rules may use to bring a contract into a state in which they can be tried. */
export interface Resources {
  /** Accounts without code, which may hold tokens. */
  accounts: readonly Address[];
  /** Numbers that may be the ids of tokens. */
  ids: readonly bigint[];
}

export interface Standard<Subject = never> {
  name: string;
  /** A contract whose ABI has all of these functions and events claims to follow it. */
  abi: readonly string[];
  /** What the rules are tried with, such as a holder. They get undefined where the state has none. */
  subjectOf(probe: Probe, resources: Resources): Subject | undefined;
  rules: readonly StandardRule<Subject | undefined>[];
}

/** The account that holds most of a token, if any holds enough for every rule. */
export function richest(
  probe: Probe,
  accounts: readonly Address[],
  token: Address,
  least: bigint,
): { account: Address; balance: bigint } | undefined {
  let best: { account: Address; balance: bigint } | undefined;
  for (const account of accounts) {
    const balance = probe.peek("balanceOf(address)", [account], token) ?? 0n;
    if (balance >= least && balance > (best?.balance ?? 0n)) best = { account, balance };
  }
  return best;
}
