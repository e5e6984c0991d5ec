/** Which accounts are the same on every fork. Such an account has a home: the partition that holds it for all. */

import { type Address, homeSlot } from "../../../evm/index.ts";
import { CREATE2_FACTORY, STASH_ADDRESS } from "../../addresses.ts";
import type { CheatChain } from "../cheat.ts";
import { readAccount, writeAccount } from "../writes.ts";

const HAS_HOMES = "founders have homes";
/** The accounts that cheatcodes made persistent. */
const CHOSEN = "persistent accounts";

export class Persistence {
  readonly #chain: CheatChain;
  /** What the run itself put there during set-up: the harness, its deployer, libraries and assertions. */
  readonly #founders = new Set<Address>([CREATE2_FACTORY]);
  #testContract: Address | undefined;

  constructor(chain: CheatChain) {
    this.#chain = chain;
  }

  /** Later additions would depend on what a worker has run. */
  addFounder(address: Address): void {
    if (this.#chain.setUp !== undefined) return;
    this.#founders.add(address);
    if (this.#chain.stash.word(HAS_HOMES) !== 0n) this.#settle(address);
  }

  noteDeployment(deployer: Address, address: Address): void {
    for (const founder of [deployer, address]) this.addFounder(founder);
    if (this.#chain.setUp === undefined) this.#testContract = address;
  }

  isFounder(address: Address): boolean {
    return this.#founders.has(address);
  }

  /** From inside a cheatcode. */
  testContract(): Address {
    const { setUp, evm } = this.#chain;
    return (setUp !== undefined && this.#testContract) || evm.running()[0].address;
  }

  /** From inside a cheatcode, before any fork but the first is entered. */
  prepare(): void {
    const { stash, evm } = this.#chain;
    if (stash.word(HAS_HOMES) !== 0n) return;
    stash.setWord(HAS_HOMES, 1n);
    for (const address of [...this.#founders, this.testContract(), evm.running()[0].caller]) this.#settle(address);
  }

  has(address: Address): boolean {
    return this.#chain.evm.state.storage(STASH_ADDRESS, homeSlot(address)) !== 0n;
  }

  add(address: Address): void {
    const { stash } = this.#chain;
    this.prepare();
    if (this.has(address)) return;
    this.#settle(address);
    stash.set(CHOSEN, [...(stash.get<Address[]>(CHOSEN) ?? []).filter((other) => other !== address), address]);
  }

  /** The active fork keeps the account as it is now. */
  remove(address: Address): void {
    const { stash, evm } = this.#chain;
    this.prepare();
    const isAbroad = evm.state.partitionOf(address) !== evm.state.environment("partition");
    const account = isAbroad ? readAccount(this.#chain, address) : undefined;
    stash.setSlot(homeSlot(address), 0n);
    if (account) writeAccount(this.#chain, address, account);
  }

  /** An account that was made persistent where it does not exist takes its state from the next fork. */
  adoptEmptyAccounts(partition: bigint): void {
    const { stash, evm } = this.#chain;
    const { state } = evm;
    for (const address of stash.get<Address[]>(CHOSEN) ?? []) {
      const exists = state.codeBase(address) !== -1 || state.balance(address) > 0n || state.nonce(address) > 0n;
      if (!exists && this.has(address)) stash.setSlot(homeSlot(address), partition + 1n);
    }
  }

  #settle(address: Address): void {
    const { stash, evm } = this.#chain;
    stash.setSlot(homeSlot(address), evm.state.partitionOf(address) + 1n);
  }
}
