/**
 * A contract may get another address in the other version: `CREATE2` hashes its code, and one more deployment shifts
 * every later one. That is no difference, so addresses are translated on the way there and back.
 */

import { type Chain, fromHex } from "../../chain/index.ts";
import type { Address, Snapshot } from "../../evm/index.ts";
import type { Stateful } from "../runtime/state.ts";

/** In the shown version, and in the other. */
type Pair = [Address, Address];

/** Replaces each occurrence of a pair's first bytes by its second, of the same length. */
export function replaceBytes(data: Uint8Array, pairs: readonly Uint8Array[][]): Uint8Array {
  if (pairs.length === 0) return data;
  const [source, result] = [Buffer.from(data), Uint8Array.from(data)];
  for (const [from, to] of pairs) {
    for (let at = source.indexOf(from); at >= 0; at = source.indexOf(from, at + from.length)) result.set(to, at);
  }
  return result;
}

interface Created {
  address: Address;
  name: string | undefined;
  label: string | undefined;
}

function createdSince(chain: Chain, since: Snapshot): Created[] {
  return chain.evm.state.changes(since).flatMap((write) => {
    if (write.kind !== "code" || write.after.length === 0) return [];
    const { address } = write;
    return { address, name: chain.identify(address)?.name, label: chain.accounts.labelOf(address) };
  });
}

export class MovedAddresses implements Stateful {
  #pairs: Pair[] = [];
  #afterSetUp = 0;

  get any(): boolean {
    return this.#pairs.length > 0;
  }

  /** The contracts that have moved, by their addresses in the shown version. */
  get shown(): Address[] {
    return this.#pairs.map(([shown]) => shown);
  }

  /**
   * Pairs up what the two chains have created since these positions: by kind and label, and else by kind and order.
   * Returns both addresses of each contract that has moved.
   */
  learn(shown: Chain, shownSince: Snapshot, other: Chain, otherSince: Snapshot): Address[] {
    const known = this.#pairs.length;
    const [singles, twins] = [new Set(createdSince(shown, shownSince)), new Set(createdSince(other, otherSince))];
    for (const isByLabel of [true, false]) {
      for (const single of singles) {
        const { address, name, label } = single;
        if (isByLabel && label === undefined) continue;
        const twin = [...twins].find((one) => one.name === name && (!isByLabel || one.label === label));
        if (!twin) continue;
        singles.delete(single);
        twins.delete(twin);
        if (twin.address !== address) this.#pairs.push([address, twin.address]);
      }
    }
    return this.#pairs.slice(known).flat();
  }

  /**
   * The pairs, closed into a permutation. An address that only the other version's contract has must stand for an empty
   * one there, or a call that names it would tell the versions apart.
   */
  #permutation(): Pair[] {
    const sources = new Map(this.#pairs.map(([shown, other]) => [other, shown]));
    const moved = new Set(sources.values());
    const headOf = (address: Address): Address =>
      sources.has(address) ? headOf(sources.get(address) as Address) : address;
    const ends = [...sources.keys()].filter((address) => !moved.has(address));
    return [...this.#pairs, ...ends.map((end): Pair => [end, headOf(end)])];
  }

  toOther(address: Address): Address {
    return (this.any && this.#permutation().find(([shown]) => shown === address)?.[1]) || address;
  }

  toShown(address: Address): Address {
    return (this.any && this.#permutation().find(([, other]) => other === address)?.[0]) || address;
  }

  bytesToOther(data: Uint8Array): Uint8Array {
    return replaceBytes(
      data,
      this.#permutation().map((pair) => pair.map(fromHex)),
    );
  }

  bytesToShown(data: Uint8Array): Uint8Array {
    return replaceBytes(
      data,
      this.#permutation().map((pair) => pair.map(fromHex).reverse()),
    );
  }

  seal(): void {
    this.#afterSetUp = this.#pairs.length;
  }

  mark(): number {
    return this.#pairs.length;
  }

  rewind(mark: number): void {
    this.#pairs.length = mark;
  }

  save(): Uint8Array {
    return Buffer.from(JSON.stringify(this.#pairs));
  }

  reset(saved?: Uint8Array): void {
    if (saved) this.#pairs = JSON.parse(Buffer.from(saved).toString());
    else this.rewind(this.#afterSetUp);
  }
}
