/** The ways to turn one asset into another, found by trying, with which the outsider buys back what it owes. */

import type { Address } from "../../../evm/index.ts";
import { sampleArguments } from "../../recording/sample-arguments.ts";
import type { AuditedContract } from "../callees.ts";
import type { Habits } from "../habits.ts";
import { type Assets, difference, type Holdings } from "./assets.ts";
import type { Move, Mover } from "./moves.ts";
import { OUTSIDER } from "./outsider.ts";
import { templateOf, withAddress, withNumber } from "./templates.ts";

export interface TradeRoute {
  contract: Address;
  sells: number;
  buys: number;
  /** How much the contract holds of what it is sold, or else the size of the system in that. */
  reserve: bigint;
  move(from: Address, amount: bigint): Move;
}

const TRADING_NAME = /swap|buy|sell|exchange|trade|convert/i;
const PERSON_NAME = /^_?(to|recipient|receiver|beneficiary|account)_?$/i;
const MAX_TOKENS = 4;

export class Trades {
  readonly #mover: Mover;
  readonly #assets: Assets;
  readonly #scales: Holdings;
  /** One for each contract and pair of assets. */
  readonly routes: TradeRoute[] = [];

  /** The outsider has its loan. `scales` give the size of the system in each asset. */
  constructor(mover: Mover, assets: Assets, contracts: readonly AuditedContract[], habits: Habits, scales: Holdings) {
    this.#mover = mover;
    this.#assets = assets;
    const tokens = assets.tokens.slice(0, MAX_TOKENS);
    const pairs = tokens.flatMap((first) => tokens.flatMap((second) => (first === second ? [] : [[first, second]])));
    this.#scales = scales;
    for (const { address: to, callee } of contracts) {
      // A set-up may count in single wei, far below one whole unit.
      const sizes = [
        ...scales.flatMap((scale) => [scale / 1000n, scale / 1_000_000n]),
        ...assets.heldBy(to).map((held) => held / 10n),
      ];
      const trialAmounts = [...new Set(sizes)].filter(Boolean);
      for (const called of callee.functions) {
        const { key, item } = called;
        if (habits.gated.has(key) || !(TRADING_NAME.test(item.name) || habits.trades.has(key))) continue;
        const seen = new Set<string>();
        for (const [variant, pair] of [...pairs, ...pairs.slice(0, 1), tokens, tokens].entries()) {
          let named = 0;
          const args = sampleArguments(item.inputs, {
            number: ({ type, name = "" }) =>
              /^u?int128$|^uint8$/.test(type) && name.length === 1 ? BigInt((variant + named++) % 2) : 1n,
            address: ({ name = "" }) =>
              PERSON_NAME.test(name) && !/^to$/.test(named === 1 ? name : "")
                ? OUTSIDER
                : (pair[named++ % 2] ?? OUTSIDER),
            flag: variant % 2 === 0,
            length: 2,
          });
          const { data, numbers } = templateOf(called, args, 1n);
          if (seen.has(data.join()) || !seen.add(data.join())) continue;
          const ways = numbers.map(({ at }): TradeRoute["move"] => (from, amount) => {
            return { from, to, data: withNumber(withAddress(data, OUTSIDER, from), at, amount), value: 0n };
          });
          if (item.stateMutability === "payable") {
            ways.push((from, value) => ({ from, to, data: withAddress(data, OUTSIDER, from), value }));
          }
          for (const move of ways) trialAmounts.some((amount) => this.#learn(move, amount));
        }
      }
    }
  }

  #learn(move: TradeRoute["move"], amount: bigint): boolean {
    const mover = this.#mover;
    const held = this.#assets.heldBy(OUTSIDER);
    const change = mover.undoing(() =>
      mover.succeeds(move(OUTSIDER, amount)) ? difference(this.#assets.heldBy(OUTSIDER), held) : [],
    );
    const [sells, buys] = [
      change.indexOf(-amount),
      change.findIndex((gain, asset) => gain > 0n && !this.#assets.all[asset].isReceipt),
    ];
    if (sells < 0 || buys < 0) return false;
    const contract = move(OUTSIDER, amount).to;
    const isKnown = this.routes.some(
      (route) => route.contract === contract && route.sells === sells && route.buys === buys,
    );
    const reserve = this.#assets.heldBy(contract)[sells] || this.#scales[sells];
    if (!isKnown) this.routes.push({ contract, sells, buys, reserve, move });
    return true;
  }

  /** Sells what the outsider has beyond its `capital` for what it lacks. The chain is left in the state after that. */
  buyBack(capital: Holdings): Move[] {
    const moves: Move[] = [];
    if (this.routes.length === 0) return moves;
    let balance = difference(this.#assets.heldByOutsider(), capital);
    for (const { sells, buys, move } of this.routes) {
      if (balance[sells] <= 0n || balance[buys] >= 0n) continue;
      const sale = move(OUTSIDER, balance[sells]);
      if (!this.#mover.succeeds(sale)) continue;
      moves.push(sale);
      balance = difference(this.#assets.heldByOutsider(), capital);
    }
    return moves;
  }
}
