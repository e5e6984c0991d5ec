/**
 * What a test can take as given for one call, as it does with `vm.store` or `vm.mockCall`: a number that many calls
 * would have to lead to, another constructor argument, or another answer from a contract that is not the project's.
 */

import { bitsOf, type Chain, type StorageValue, wordToBytes } from "../../chain/index.ts";
import { type Address, type Reply, Status } from "../../evm/index.ts";
import { sourceMapOf } from "../../project/source-map.ts";

export type Bits = Pick<StorageValue, "slot" | "offset" | "size">;

/** Numbers are unsigned, as they are stored. */
export type Premise =
  | ({ kind: "variable"; address: Address; value: bigint } & Bits)
  | { kind: "immutable"; address: Address; name: string; value: bigint }
  | ({ kind: "answer" } & FixedAnswer)
  | { kind: "prevrandao"; value: bigint }
  | { kind: "origin"; account: Address };

/** Calls whose input begins with `data` get the reply, and do not run. */
export interface FixedAnswer {
  to: Address;
  data: Uint8Array;
  reply: Reply;
}

export function readBits({ evm }: Chain, address: Address, bits: Bits): bigint {
  return bitsOf(bits, evm.state.storage(address, bits.slot));
}

function writeBits(chain: Chain, address: Address, bits: Bits, value: bigint): void {
  const { state } = chain.evm;
  const flipped = readBits(chain, address, bits) ^ BigInt.asUintN(8 * bits.size, value);
  state.setStorage(address, bits.slot, state.storage(address, bits.slot) ^ (flipped << BigInt(8 * bits.offset)));
}

/** How much more the other version holds in a variable. That gap is kept, unless the number would wrap round. */
export function gapOf(shown: Chain, other: Chain, premise: Extract<Premise, { kind: "variable" }>): bigint {
  const { address, value, size } = premise;
  const gap = readBits(other, address, premise) - readBits(shown, address, premise);
  return BigInt.asUintN(8 * size, value + gap) === value + gap ? gap : 0n;
}

/** Where the code at an address holds each of its immutable unsigned numbers, by name. */
export function immutablesAt(chain: Chain, address: Address): Map<string, number[]> {
  const { build } = chain;
  const artifact = chain.identify(address);
  const places = new Map<string, number[]>();
  for (const at of artifact?.runtime.immutables ?? []) {
    const range = artifact && sourceMapOf(build, artifact).at(at - 1)?.range;
    // A getter's code is mapped to the whole declaration.
    const name = range && /(\w+)\s*(=[^;]*)?$/.exec(build.sources[range.path].slice(range.start, range.end))?.[1];
    if (name) places.set(name, [...(places.get(name) ?? []), at]);
  }
  const isNumber = (name: string): boolean => {
    const declaration = new RegExp(String.raw`\buint\d*\s+(\w+\s+)*immutable\s+(\w+\s+)*${name}\b`);
    return Object.values(build.sources).some((source) => source.includes(name) && declaration.test(source));
  };
  return new Map([...places].filter(([name]) => isNumber(name)));
}

/** Returns the function that gives both chains a premise's state. The others hold no state. */
export function stateSetter(shown: Chain, other: Chain): (premise: Premise) => void {
  const known = new Map<string, number[] | undefined>();
  const placesOf = (chain: Chain, address: Address, name: string): number[] => {
    const key = `${chain === shown} ${address} ${name}`;
    if (!known.has(key)) known.set(key, immutablesAt(chain, address).get(name));
    return known.get(key) ?? [];
  };
  return (premise) => {
    if (premise.kind === "variable") {
      const { address, value } = premise;
      writeBits(other, address, premise, value + gapOf(shown, other, premise));
      writeBits(shown, address, premise, value);
    }
    for (const chain of [shown, other]) {
      const { state } = chain.evm;
      if (premise.kind === "prevrandao") state.setEnvironment("prevrandao", premise.value);
      if (premise.kind !== "immutable") continue;
      const code = state.code(premise.address);
      for (const at of placesOf(chain, premise.address, premise.name)) code.set(wordToBytes(premise.value), at);
      state.setCode(premise.address, code);
    }
  };
}

/** As in `Pool.debts[alice] is 5`. The chain has run the call that reads it. */
export function describePremise(chain: Chain, premise: Premise): string {
  const { decoder, storage } = chain;
  switch (premise.kind) {
    case "variable": {
      const { address, slot, offset, size, value } = premise;
      const [place] = storage.locate(address, slot).filter((one) => one.offset === offset);
      const number = place.type.startsWith("int") ? BigInt.asIntN(8 * size, value) : value;
      const after = place.type === "bool" ? value !== 0n : number;
      const described = storage.describe({ ...place, address, before: after, after });
      return `${described.contract}.${described.variable} is ${described.after}`;
    }
    case "immutable":
      return `${chain.nameOf(premise.address)} was deployed with ${premise.name} = ${premise.value}`;
    case "prevrandao":
      return `block.prevrandao is ${premise.value}`;
    case "origin":
      return `tx.origin is ${chain.nameOf(premise.account)}`;
    case "answer": {
      const { to, data, reply } = premise;
      if (data.length === 0) return `${chain.nameOf(to)} refuses ether`;
      const outputs = decoder.call(to, data)?.coder.item.outputs;
      const outcome =
        reply.status === Status.Success ? `returns ${decoder.describeData(reply.output, outputs)}` : "reverts";
      return `${decoder.describeCall(to, data)} ${outcome}`;
    }
  }
}
