import type { Address, Contract, ContractName } from "../api/contracts.ts";

/**
 * `fee` keeps a hundredth of each transfer. `hooks` calls the sender and the recipient, as ERC-777 does. `false` moves
 * nothing and returns false. `silent` works, but returns no data.
 */
export type Misbehaviour = "fee" | "hooks" | "false" | "silent";

export interface HostileParties {
  /**
   * An actor that is a contract. When a handler's call reaches it, it can call any other handler in the middle of that
   * call. Invariants and assertions judge such a step.
   *
   * @example
   * const mallory = s.reentrant("mallory");
   * s.handler("withdraw").from([alice, mallory]).call(() => vault.withdraw());
   */
  reentrant(name: string): Address;
  /**
   * An ERC-20 token that anyone can mint, and a handler by which the search switches it between honesty and each of
   * its misbehaviours. Default: all of them.
   *
   * @example
   * const token = s.hostileToken("EVIL", ["fee", "hooks"]);
   * token.mint(alice, 1000n);
   */
  hostileToken(symbol: string, misbehaviours?: readonly Misbehaviour[]): Contract<"MockHostileERC20" & ContractName>;
}
