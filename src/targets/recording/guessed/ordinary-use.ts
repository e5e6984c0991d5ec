/**
 * Without tests, nobody has put anything into the contracts that a stranger could take. So two users are funded, and
 * make the calls by which they pay in, and later those by which they are paid.
 */

import type { AbiFunction } from "abitype";
import { type Chain, functionCoder, NO_BYTES, readWord } from "../../../chain/index.ts";
import { type Address, Status } from "../../../evm/index.ts";
import { changesState, functionsIn, hasFunctions } from "../contracts.ts";
import { sampleArguments } from "../sample-arguments.ts";
import { passTime } from "../steps.ts";
import type { Placed } from "./deployer.ts";
import { needOf } from "./needs.ts";

const GAS = 30_000_000;
export const USERS = ["alice", "bob"];
const ONE = 10n ** 18n;
export const WEALTH = 1_000_000n * ONE;
const MAX = 2n ** 256n - 1n;
/** How long the users wait before they take their assets out. */
const WAIT_SECONDS = 31n * 86_400n;
const BLOCK_SECONDS = 12n;
const AMOUNTS = [100n * ONE, ONE, ONE / 100n, 1000n, 1n, 0n];
const IDS = [0n, 1n, 2n, 3n];
const ID_NAME = /id$|index|^i$|^idx|number$/i;
/** These move a token between accounts, which puts nothing into the system. */
const TOKEN_FUNCTIONS =
  /^(approve|transfer|transferFrom|safeTransferFrom|safeBatchTransferFrom|setApprovalForAll|burn\w*|permit)$/;

/** An exit that takes two steps is asked for first. */
const REQUEST_NAME = /request|queue|initiate|cooldown|unstake|unbond|undelegate/i;

type Purpose = "payments" | "requests" | "exits";

export interface Use {
  from: Address;
  to: Address;
  data: Uint8Array;
  value: bigint;
}

export class OrdinaryUse {
  readonly #chain: Chain;
  readonly #deployer: Address | undefined;
  readonly #users: readonly Address[];
  readonly #contracts: readonly Placed[];
  readonly #mocks: readonly Placed[];
  readonly #tokens: readonly Placed[];
  readonly #collections: readonly Placed[];

  constructor(
    chain: Chain,
    deployer: Address | undefined,
    users: readonly Address[],
    contracts: readonly Placed[],
    mocks: readonly Placed[],
  ) {
    this.#chain = chain;
    this.#deployer = deployer;
    this.#users = users;
    this.#contracts = contracts;
    this.#mocks = mocks;
    const all = [...mocks, ...contracts];
    this.#tokens = all.filter(({ artifact }) =>
      hasFunctions(artifact, "balanceOf(address)", "transfer(address,uint256)"),
    );
    this.#collections = all.filter(({ artifact }) => hasFunctions(artifact, "setApprovalForAll(address,bool)"));
  }

  /** The calls that give each user some of every token and approve the project's contracts. It makes them, too. */
  fund(): Use[] {
    const deployer = this.#deployer as Address;
    const uses: Use[] = [];
    const attempt = (from: Address, to: Address, signature: string, args: unknown[], value = 0n): boolean => {
      const use = { from, to, value, data: functionCoder(signature).input.encode(args) };
      const { state } = this.#chain.evm;
      const before = state.snapshot();
      const isDone = this.make(use) && state.changes(before).length > 0;
      if (isDone) uses.push(use);
      return isDone;
    };
    for (const [index, user] of [...this.#users, deployer].entries()) {
      for (const { artifact, address: token } of this.#tokens) {
        const share = this.#balance(token, deployer) / 4n;
        if (this.#isWrapper(artifact, token)) attempt(user, token, "deposit()", [], WEALTH / 2n);
        else if (share > 0n && user === deployer) continue;
        else if (share > 0n) attempt(deployer, token, "transfer(address,uint256)", [user, share]);
        else if (hasFunctions(artifact, "mint(address,uint256)"))
          attempt(deployer, token, "mint(address,uint256)", [user, WEALTH]);
      }
      for (const { artifact, address } of this.#collections) {
        const id = BigInt(index + 1);
        if (artifact.name === "MockERC1155")
          attempt(deployer, address, "mint(address,uint256,uint128)", [user, 1n, 1000n]);
        else if (hasFunctions(artifact, "mint(address,uint256)"))
          attempt(deployer, address, "mint(address,uint256)", [user, id]);
      }
      for (const { address: spender } of this.#contracts) {
        const others = (assets: readonly Placed[]): Address[] =>
          assets.map(({ address }) => address).filter((address) => address !== spender);
        for (const token of others(this.#tokens)) attempt(user, token, "approve(address,uint256)", [spender, MAX]);
        for (const one of others(this.#collections))
          attempt(user, one, "setApprovalForAll(address,bool)", [spender, true]);
      }
    }
    return uses;
  }

  /** One call of each function by which a user pays in, or is paid. It makes them, too. */
  find(wanted: Purpose, contracts: readonly Placed[] = this.#contracts): Use[] {
    const uses: Use[] = [];
    // Often only the owner can seed a pool or fund a reward.
    const owner = wanted === "payments" && this.#deployer ? [this.#deployer] : [];
    for (const user of [...owner, ...this.#users]) {
      for (const contract of contracts) {
        const isToken = [...this.#tokens, ...this.#collections].includes(contract);
        const items = functionsIn(contract.artifact).filter(
          (item) =>
            changesState(item) &&
            !(isToken && TOKEN_FUNCTIONS.test(item.name)) &&
            (wanted !== "requests" || REQUEST_NAME.test(item.name)),
        );
        const takesEther = wanted === "payments" && contract.artifact.abi.some(({ type }) => type === "receive");
        for (const item of [...items, ...(takesEther ? [undefined] : [])]) {
          const use = this.#variants(user, contract, item).find((one) => this.#keepIf(one, wanted));
          if (use) uses.push(use);
        }
      }
    }
    return uses;
  }

  holdsAssets(address: Address): boolean {
    return this.#holdings(address).some((amount) => amount > 0n);
  }

  #isWrapper(artifact: Placed["artifact"], token: Address): boolean {
    return this.#mocks.some(({ address }) => address === token) && hasFunctions(artifact, "deposit()");
  }

  wait(): void {
    passTime(this.#chain, WAIT_SECONDS, WAIT_SECONDS / BLOCK_SECONDS);
  }

  make(use: Use): boolean {
    return this.#chain.evm.call({ ...use, gas: GAS }).status === Status.Success;
  }

  #keepIf(use: Use, wanted: Purpose): boolean {
    const { state } = this.#chain.evm;
    const before = state.snapshot();
    const held = this.#holdings(use.from);
    const succeeded = this.make(use);
    const now = succeeded ? this.#holdings(use.from) : held;
    // A vault's own shares are what a payment buys, so only other assets tell which way a call goes.
    const changes = now.flatMap((amount, index) => (this.#assets()[index] === use.to ? [] : amount - held[index]));
    const isPaid = changes.some((change) => change > 0n);
    const isWanted = { payments: changes.some((change) => change < 0n), requests: succeeded && !isPaid, exits: isPaid }[
      wanted
    ];
    if (!isWanted) state.restore(before);
    return isWanted;
  }

  /** Ether comes first, as undefined. */
  #assets(): (Address | undefined)[] {
    const nfts = this.#collections.filter(({ artifact }) => hasFunctions(artifact, "balanceOf(address)"));
    return [undefined, ...[...this.#tokens, ...nfts].map(({ address }) => address)];
  }

  #holdings(user: Address): bigint[] {
    return this.#assets().map((asset) => (asset ? this.#balance(asset, user) : this.#chain.evm.state.balance(user)));
  }

  #balance(to: Address, owner: Address): bigint {
    const data = functionCoder("balanceOf(address)").input.encode([owner]);
    const { status, output } = this.#chain.evm.call({ from: owner, to, data, gas: GAS, static: true });
    return status === Status.Success && output.length >= 32 ? readWord(output) : 0n;
  }

  /** Without a function, the call sends ether alone. */
  #variants(from: Address, { artifact, address: to }: Placed, item: AbiFunction | undefined): Use[] {
    if (!item) return [{ from, to, data: NO_BYTES, value: ONE }];
    const { build, evm } = this.#chain;
    const offered = this.#contracts.map((contract) => contract.artifact).filter((other) => other !== artifact);
    const beneficiary = from === this.#deployer ? this.#users[0] : from;
    const later = evm.state.environment("timestamp") + 7n * 86_400n;
    const uses = AMOUNTS.flatMap((amount) =>
      IDS.flatMap((id) => {
        let tokens = 0;
        const args = sampleArguments(item.inputs, {
          flag: false,
          length: 1,
          number: ({ name = "" }) => {
            if (ID_NAME.test(name)) return id;
            if (/deadline|expir|until|end|unlock/i.test(name)) return later;
            if (/duration|period/i.test(name)) return 7n * 86_400n;
            return /^_?min/i.test(name) ? 0n : /^_?max/i.test(name) ? MAX : amount;
          },
          address: (parameter) => {
            const need = needOf(parameter, offered, build);
            const isKind = ({ artifact: other }: Placed): boolean =>
              need.kind === "contract" ? other === need.artifact : need.kind === "mock" && other.name === need.mock;
            const fitting = [...this.#mocks, ...this.#contracts].filter(isKind);
            const choices = fitting.length === 0 && need.kind === "mock" ? this.#tokens : fitting;
            return choices[tokens++ % choices.length]?.address ?? beneficiary;
          },
        });
        const data = functionCoder(item).input.encode(args);
        return (item.stateMutability === "payable" ? [amount, 0n] : [0n]).map((value) => ({ from, to, data, value }));
      }),
    );
    return [...new Map(uses.map((use) => [`${use.value} ${use.data}`, use])).values()];
  }
}
