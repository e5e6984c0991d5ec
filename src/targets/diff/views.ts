/** Chooses the views to ask after a call has written differently in the two versions. */

import {
  type Chain,
  concatBytes,
  fromHex,
  functionCoder,
  selectorToHex,
  toHex,
  wordToBytes,
} from "../../chain/index.ts";
import type { Address, Snapshot } from "../../evm/index.ts";
import { rangeOf } from "../../search/codec.ts";
import type { Param } from "../../search/target.ts";
import type { HarnessHandler } from "../harness/calls/handlers.ts";
import { changesState, functionsIn } from "../recording/contracts.ts";
import type { SideTransaction } from "./side.ts";

export interface View extends SideTransaction {
  handler: HarnessHandler;
}

/** Asking is dearer than the call was. The search also calls views as it calls anything else. */
export const MAX_VIEWS = 64;
const MAX_INPUTS = 3;
const WORD_KINDS: Param["kind"][] = ["uint", "int", "bool", "address", "choice", "fixedBytes"];

export function wordsOf(data: Uint8Array): bigint[] {
  return Array.from({ length: Math.min(data.length >> 5, 16) }, (_, index) =>
    BigInt(toHex(data, 32 * index, 32 * index + 32)),
  );
}

function candidatesFor(param: Param, seen: readonly bigint[], accounts: ReadonlySet<bigint>): bigint[] {
  if (param.kind === "fixedBytes")
    return [...seen.filter((word) => word >> 200n > 0n), ...(param.suggestions ?? []), 0n];
  if (param.kind === "address") {
    const isAddress = (word: bigint): boolean => accounts.has(word) || (word >> 160n === 0n && word >> 128n > 0n);
    return [...new Set([...seen.filter(isAddress), ...accounts, 0n])];
  }
  const numbers = [
    ...seen
      .filter((word) => !accounts.has(word))
      .sort((a, b) => (a < b ? -1 : 1))
      .slice(0, 3),
    1n,
    0n,
    2n,
  ];
  return [...new Set(numbers)].filter((word) => word <= rangeOf(param)[1]);
}

/** Index lists in order of their sum, so that every list's first candidates come before any list's late ones. */
function* combinations(lengths: readonly number[]): Generator<number[]> {
  function* withSum(index: number, sum: number): Generator<number[]> {
    if (index === lengths.length) return sum === 0 ? yield [] : undefined;
    for (let first = 0; first <= sum && first < lengths[index]; first++) {
      for (const rest of withSum(index + 1, sum - first)) yield [first, ...rest];
    }
  }
  const greatest = lengths.reduce((sum, length) => sum + length - 1, 0);
  for (let sum = 0; sum <= greatest; sum++) yield* withSum(0, sum);
}

/** The views without arguments of the contracts that a call has made. What they show is blamed on that call. */
export function viewsOfCreated(chain: Chain, before: Snapshot, from: Address, creator: HarnessHandler): View[] {
  return chain.evm.state.changes(before).flatMap((write) => {
    if (write.kind !== "code") return [];
    const to = write.address;
    return functionsIn(chain.identify(chain.implementationOf(to) ?? to))
      .filter((item) => !changesState(item) && item.inputs.length === 0)
      .map((item) => ({
        handler: { ...creator, item },
        from,
        to,
        value: 0n,
        data: functionCoder(item).input.encode([]),
      }));
  });
}

export class Views {
  readonly #handlers: readonly HarnessHandler[];
  readonly #accounts: ReadonlySet<bigint>;
  readonly #from: Address;
  #plain: View[] | undefined;

  /** `accounts` are the senders and the contracts. */
  constructor(handlers: readonly HarnessHandler[], accounts: readonly Address[]) {
    const takesWords = ({ inputs }: HarnessHandler): boolean =>
      inputs.length <= MAX_INPUTS && inputs.every(({ kind }) => WORD_KINDS.includes(kind));
    this.#handlers = handlers.filter((handler) => handler.view && takesWords(handler));
    this.#accounts = new Set(accounts.map(BigInt));
    this.#from = accounts[0];
  }

  /** The views of these contracts that take no arguments. */
  plain(contracts: ReadonlySet<Address>): Iterable<View> {
    this.#plain ??= [...this.choose((address) => contracts.has(address), [], 1)].filter(
      ({ data }) => data.length === 4,
    );
    return this.#plain;
  }

  /** Views of the contracts that `isAffected`, with arguments from the words that the call was seen to handle. `keys` come first. */
  *choose(
    isAffected: (address: Address) => boolean,
    seen: readonly bigint[],
    limit = MAX_VIEWS,
    keys: readonly bigint[] = [],
  ): Generator<View> {
    const listOf = (param: Param): bigint[] => [
      ...keys.filter((key) => param.kind === "fixedBytes" || key <= rangeOf(param)[1]),
      ...candidatesFor(param, seen, this.#accounts),
    ];
    let open = this.#handlers.flatMap((handler) => {
      const instances = handler.instances.filter(({ address }) => isAffected(address));
      const lists = instances.length > 0 ? handler.inputs.map(listOf) : [];
      return instances.map(({ address: to }) => ({
        handler,
        to,
        lists,
        order: combinations(lists.map(({ length }) => length)),
      }));
    });
    // Every view is asked once, however many there are.
    for (let count = 0; open.length > 0 && count < limit; ) {
      const unfinished: typeof open = [];
      for (const entry of open) {
        const { handler, to, lists, order } = entry;
        const indices = order.next().value as number[] | undefined;
        if (!indices) continue;
        const args = indices.map((index, input) => wordToBytes(lists[input][index]));
        yield {
          handler,
          from: this.#from,
          to,
          value: 0n,
          data: concatBytes(fromHex(selectorToHex(handler.selector)), ...args),
        };
        unfinished.push(entry);
        if (args.length > 0) count++;
      }
      open = unfinished;
    }
  }
}
