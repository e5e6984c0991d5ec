/** The assets of a world, and who holds how much of each. */

import { AbiValueError, coderOf, functionCoder } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import { assetAmount } from "../../../support/amounts.ts";
import { hasFunctions, isVault } from "../../recording/contracts.ts";
import type { AuditedContract } from "../callees.ts";
import type { Mover } from "./moves.ts";
import { ACCOMPLICE, BYSTANDER, OUTSIDER } from "./outsider.ts";

export interface Asset {
  /** Ether has none. */
  token: AuditedContract | undefined;
  symbol: string;
  decimals: number;
  isNft: boolean;
  /** A share or receipt: it stands for other assets, and is got by paying them in. */
  isReceipt: boolean;
}

/** One amount for each asset, in their order. */
export type Holdings = readonly bigint[];

export const BALANCE_OF = functionCoder("balanceOf(address)");
export const TOTAL_SUPPLY = functionCoder("totalSupply()").input.encode([]);
export const WRAP = functionCoder("deposit()").input.encode([]);

const ETHER: Asset = { token: undefined, symbol: "ETH", decimals: 18, isNft: false, isReceipt: false };
const MAX_ASSETS = 24;
const MAX_SYMBOL_LENGTH = 24;

function symbolOf(mover: Mover, { address }: AuditedContract): string {
  if (mover.view(address, functionCoder("symbol()").input.encode([])) >= 3) {
    try {
      const [symbol] = coderOf("string").decode(mover.lane.output()) as [string];
      if (symbol !== "" && symbol.length <= MAX_SYMBOL_LENGTH) return symbol;
    } catch (error) {
      if (!(error instanceof AbiValueError)) throw error;
    }
  }
  return mover.chain.nameOf(address);
}

/** Whether paying ether in gives the same amount of the token. */
function wrapsEther(mover: Mover, { address: to, artifact }: AuditedContract): boolean {
  if (!hasFunctions(artifact, "deposit()")) return false;
  return mover.undoing(() => {
    const held = (): bigint => mover.ask(to, BALANCE_OF.input.encode([BYSTANDER])) ?? 0n;
    const before = held();
    mover.chain.evm.state.setBalance(BYSTANDER, 1000n);
    return mover.succeeds({ from: BYSTANDER, to, data: WRAP, value: 1000n }) && held() === before + 1000n;
  });
}

export class Assets {
  /** Ether comes first. */
  readonly all: Asset[] = [ETHER];
  /** Wrapped ether that is not under audit counts as ether. */
  readonly wrappers: AuditedContract[] = [];
  /** The addresses of every token, wrapped ether included. */
  readonly tokens: readonly Address[];
  readonly #mover: Mover;
  readonly #questions = new Map<Address, Uint8Array>();

  constructor(mover: Mover, contracts: readonly AuditedContract[], receipts: readonly Address[]) {
    this.#mover = mover;
    for (const token of contracts) {
      const { address, artifact, callee } = token;
      const isNft = hasFunctions(artifact, "balanceOf(address)", "ownerOf(uint256)");
      if (!isNft && !hasFunctions(artifact, "balanceOf(address)", "transfer(address,uint256)")) continue;
      if (this.all.length >= MAX_ASSETS || mover.ask(address, this.#question(BYSTANDER)) === undefined) continue;
      const wraps = wrapsEther(mover, token);
      if (wraps && !callee.isOwn) {
        this.wrappers.push(token);
        continue;
      }
      const isShare = isVault(artifact) || hasFunctions(artifact, "getReserves()");
      const isUnissued = callee.isOwn && mover.ask(address, TOTAL_SUPPLY) === 0n;
      const declared = mover.ask(address, functionCoder("decimals()").input.encode([]));
      this.all.push({
        token,
        symbol: symbolOf(mover, token),
        decimals: declared !== undefined && declared <= 77n ? Number(declared) : 0,
        isNft,
        isReceipt: wraps || isShare || isUnissued || receipts.includes(address),
      });
    }
    this.tokens = [...this.all.flatMap(({ token }) => token ?? []), ...this.wrappers].map(({ address }) => address);
  }

  #question(holder: Address): Uint8Array {
    let data = this.#questions.get(holder);
    if (!data) {
      data = BALANCE_OF.input.encode([holder]);
      this.#questions.set(holder, data);
    }
    return data;
  }

  /** Of one token, or with no token of plain ether. */
  balance(token: Address | undefined, holder: Address): bigint {
    if (token === undefined) return this.#mover.chain.evm.state.balance(holder);
    return this.#mover.ask(token, this.#question(holder)) ?? 0n;
  }

  /** Of one asset. Where a contract holds wrapped ether, that is the amount that its functions take. */
  amountHeld(asset: number, holder: Address): bigint {
    const tokens = asset === 0 ? [undefined, ...this.wrappers] : [this.all[asset].token];
    return largest(tokens.map((token) => this.balance(token?.address, holder)));
  }

  /** Wrapped ether counts as ether. */
  #held(asset: number, holder: Address): bigint {
    let held = this.balance(this.all[asset].token?.address, holder);
    if (asset > 0) return held;
    for (const { address } of this.wrappers) held = address === holder ? 0n : held + this.balance(address, holder);
    return held;
  }

  heldBy(holder: Address): bigint[] {
    return this.all.map((_, asset) => this.#held(asset, holder));
  }

  /** Gives a function that tells what each of them holds. It asks again only for an asset whose answers may have changed. */
  follow(holders: readonly Address[]): () => Holdings[] {
    const mover = this.#mover;
    const last: { amounts: bigint[]; gas: number }[] = [];
    const amountsOf = (asset: number): bigint[] => {
      const watch = mover.watchOf(asset);
      // A watch errs by what this worker has done before, which must not show in the cost.
      if (last[asset] && !watch.stale) mover.gasUsed += last[asset].gas;
      else {
        const { gasUsed } = mover;
        watch.begin();
        const amounts = holders.map((holder) => this.#held(asset, holder));
        watch.end();
        last[asset] = { amounts, gas: mover.gasUsed - gasUsed };
      }
      return last[asset].amounts;
    };
    return () => {
      const byAsset = this.all.map((_, asset) => amountsOf(asset));
      return holders.map((_, holder) => byAsset.map((amounts) => amounts[holder]));
    };
  }

  /** The outsider's and its accomplice's together. */
  heldByOutsider(): bigint[] {
    const others = this.heldBy(ACCOMPLICE);
    return this.heldBy(OUTSIDER).map((amount, index) => amount + others[index]);
  }

  /** Whether a change has a rise, or with a `sign` of -1 a fall, in an asset that is no receipt. */
  hasMoved(change: Holdings, sign: 1 | -1): boolean {
    return change.some((amount, index) => !this.all[index].isReceipt && (sign > 0 ? amount > 0n : amount < 0n));
  }

  /** The sum of a change over all assets but receipts. It means something only beside sums of the same assets. */
  total(change: Holdings): bigint {
    return change.reduce((sum, amount, index) => (this.all[index].isReceipt ? sum : sum + amount), 0n);
  }

  /** As in `1,250.5 USD`, or `3 wei of USD`. */
  describe(index: number, amount: bigint): string {
    return assetAmount(amount, this.all[index]);
  }
}

export function difference(after: Holdings, before: Holdings): bigint[] {
  return after.map((amount, index) => amount - before[index]);
}

export function largest(amounts: Iterable<bigint>): bigint {
  let most = 0n;
  for (const amount of amounts) if (amount > most) most = amount;
  return most;
}
