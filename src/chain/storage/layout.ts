/** One contract's storage layout: from a slot to the values in it, and from a name to its slot. */

import type { Artifact, StorageType } from "../../project/build.ts";
import { InputError } from "../../support/errors.ts";
import { onFirstUse } from "../../support/lazy.ts";
import { coderOf } from "../abi/coders.ts";
import { concatBytes, fromHex, fromText, keccakWord, readWord, toHex, toText, wordToBytes } from "../bytes.ts";
import { pushedConstants } from "../code/disassemble.ts";
import { Preimages } from "./preimages.ts";
import type { PathStep, StorageValue } from "./types.ts";
import { dataSlotOf, isBytes, parameterOf } from "./values.ts";

/** A value of any type, which may span slots. */
interface Region {
  variable: string;
  baseSlot: bigint;
  path: readonly PathStep[];
  type: StorageType;
  slot: bigint;
  offset: number;
}

/** Array elements that are searched for hashes the compiler worked out. */
const FOLDED_ELEMENTS = 16n;

function slotsOf(type: StorageType): bigint {
  return (BigInt(type.numberOfBytes) + 31n) / 32n;
}

function covers(region: Region, slot: bigint): boolean {
  return region.slot <= slot && slot < region.slot + slotsOf(region.type);
}

function fixedLength(array: StorageType): bigint {
  return BigInt(/(\d+)\]$/.exec(array.label)?.[1] ?? 0);
}

function toValue({ variable, baseSlot, path, type, slot, offset }: Region): StorageValue {
  if (type.encoding !== "dynamic_array") {
    return { variable, baseSlot, path, type: type.label, slot, offset, size: Number(type.numberOfBytes) };
  }
  return { variable, baseSlot, path: [...path, { kind: "length" }], type: "uint256", slot, offset, size: 32 };
}

export class Layout {
  readonly variables: readonly string[];
  readonly #artifact: Artifact;
  readonly #literals: () => Iterable<bigint>;
  readonly #types: Record<string, StorageType>;
  readonly #roots: Region[];
  readonly #arrayStarts: Preimages;
  readonly #folded = onFirstUse(() => {
    const { creation, runtime } = this.#artifact;
    const pushed = [creation, runtime].flatMap(({ object }) => pushedConstants(fromHex(object)));
    return this.#foldedHashes(new Set([...pushed, ...this.#literals()]));
  });

  /** `literals` are words that the source may use as constant keys. */
  constructor(artifact: Artifact, literals: () => Iterable<bigint>) {
    this.#literals = literals;
    this.#artifact = artifact;
    this.#types = artifact.storageLayout.types;
    this.#roots = artifact.storageLayout.storage.map(({ label, slot, offset, type }) => {
      return { variable: label, baseSlot: BigInt(slot), path: [], type: this.#types[type], slot: BigInt(slot), offset };
    });
    this.variables = this.#roots.map((root) => root.variable);
    this.#arrayStarts = this.#foldedHashes(new Set());
  }

  /** With `guess`, it also tries the mapping keys that the optimizer may have hashed while compiling. */
  valuesAt(slot: bigint, preimages: Preimages, guess: boolean): StorageValue[] {
    const sources = [preimages, guess ? this.#folded() : this.#arrayStarts];
    return this.#leavesAt(slot, sources)
      .filter((leaf) => leaf.type.encoding !== "mapping")
      .map(toValue);
  }

  /**
   * Undefined when there is no such variable. Throws `InputError` for a path that its type does not have, or that stops
   * short of a single value unless `hashed` is given; that gets the hashes on the way.
   */
  find(variable: string, path: readonly unknown[], hashed?: Preimages): StorageValue | undefined {
    let region = this.#roots.findLast((root) => root.variable === variable);
    if (!region) return undefined;
    for (const [index, step] of path.entries()) {
      if (step === "length" && region.type.encoding === "dynamic_array" && index === path.length - 1) {
        return toValue(region);
      }
      const inner = this.#step(region, step, hashed);
      if (!inner) throw new InputError(`${this.#artifact.name}.${variable}: ${region.type.label} has no ${step}.`);
      region = inner;
    }
    const { members, base, key, label } = region.type;
    if (!hashed && (members || base || key)) {
      throw new InputError(`${this.#artifact.name}.${variable} leads to a ${label}. Add a key, an index or a field.`);
    }
    return toValue(region);
  }

  #step(region: Region, step: unknown, hashed?: Preimages): Region | undefined {
    const { type } = region;
    if (type.members) return this.#fields(region)[type.members.findIndex((member) => member.label === step)];
    if (type.key) {
      const encoded = this.#encodeKey(this.#types[type.key].label, step);
      const input = concatBytes(encoded, wordToBytes(region.slot));
      const hash = keccakWord(input);
      hashed?.add(hash, input);
      return this.#entry(region, encoded, hash);
    }
    if (!type.base || (typeof step !== "bigint" && typeof step !== "number") || step < 0) return undefined;
    if (type.encoding === "inplace") {
      return step < fixedLength(type) ? this.#element(region, region.slot, BigInt(step)) : undefined;
    }
    hashed?.add(dataSlotOf(region.slot), wordToBytes(region.slot));
    return this.#element(region, dataSlotOf(region.slot), BigInt(step));
  }

  #encodeKey(label: string, key: unknown): Uint8Array {
    if (label === "string") return fromText(String(key));
    if (label === "bytes") return key instanceof Uint8Array ? key : fromHex(String(key));
    const parameter = parameterOf(label);
    // A user-defined value type may wrap an address or bytes32.
    return coderOf(parameter.type).encode([parameter.internalType ? BigInt(key as bigint) : key]);
  }

  /** The regions without parts that lie in a slot. For the data of a long string, that string. */
  #leavesAt(slot: bigint, sources: readonly Preimages[]): Region[] {
    const declared = this.#roots.filter((root) => covers(root, slot));
    if (declared.length > 0) return declared.flatMap((root) => this.#descend(root, slot));
    const preimage = sources[0].below(slot) ?? sources[1].below(slot);
    if (!preimage) return [];
    const key = preimage.input.subarray(0, -32);
    const parentSlot = readWord(preimage.input, key.length);
    const [parent] = this.#leavesAt(parentSlot, sources);
    if (parent?.slot !== parentSlot) return [];
    if (parent.type.encoding === "mapping") {
      const entry = this.#entry(parent, key, preimage.hash);
      return entry && covers(entry, slot) ? this.#descend(entry, slot) : [];
    }
    if (key.length > 0) return [];
    if (parent.type.encoding === "bytes") return [parent];
    if (parent.type.encoding !== "dynamic_array") return [];
    return this.#elementsAt(parent, preimage.hash, slot).flatMap((element) => this.#descend(element, slot));
  }

  #descend(region: Region, slot: bigint): Region[] {
    const { type } = region;
    if (type.encoding !== "inplace" || !(type.members || type.base)) return [region];
    const parts = type.members
      ? this.#fields(region).filter((field) => covers(field, slot))
      : this.#elementsAt(region, region.slot, slot, fixedLength(type));
    return parts.flatMap((part) => this.#descend(part, slot));
  }

  #inside(parent: Region, step: PathStep, type: string | undefined, slot: bigint, offset: number): Region {
    const { variable, baseSlot } = parent;
    return { variable, baseSlot, path: [...parent.path, step], type: this.#types[type ?? ""], slot, offset };
  }

  #fields(struct: Region): Region[] {
    return (struct.type.members ?? []).map(({ label, type, slot, offset }) =>
      this.#inside(struct, { kind: "field", name: label }, type, struct.slot + BigInt(slot), offset),
    );
  }

  #entry(mapping: Region, encoded: Uint8Array, slot: bigint): Region | undefined {
    const type = this.#types[mapping.type.key ?? ""].label;
    let value: unknown;
    if (isBytes(type)) value = type === "string" ? toText(encoded) : toHex(encoded);
    else if (encoded.length === 32) [value] = coderOf(parameterOf(type).type).decode(encoded);
    else return undefined;
    return this.#inside(mapping, { kind: "key", type, value, encoded }, mapping.type.value, slot, 0);
  }

  /** Small elements share slots; large ones take several. */
  #packing(array: Region): { size: bigint; perSlot: bigint; slots: bigint } {
    const element = this.#types[array.type.base ?? ""];
    const size = BigInt(element.numberOfBytes);
    return { size, perSlot: size < 32n ? 32n / size : 1n, slots: slotsOf(element) };
  }

  #element(array: Region, start: bigint, index: bigint): Region {
    const { size, perSlot, slots } = this.#packing(array);
    const slot = start + (index / perSlot) * slots;
    return this.#inside(array, { kind: "index", index }, array.type.base, slot, Number((index % perSlot) * size));
  }

  #elementsAt(array: Region, start: bigint, slot: bigint, length?: bigint): Region[] {
    const { perSlot, slots } = this.#packing(array);
    const first = ((slot - start) / slots) * perSlot;
    return Array.from({ length: Number(perSlot) }, (_, index) => first + BigInt(index))
      .filter((index) => length === undefined || index < length)
      .map((index) => this.#element(array, start, index));
  }

  /** The optimizer hashes constant slots and keys itself. So try every constant as a key. */
  #foldedHashes(constants: ReadonlySet<bigint>): Preimages {
    const folded = new Preimages();
    const keys = [...constants].map(wordToBytes);
    const visit = (region: Region): void => {
      const { type, slot } = region;
      if (type.members) for (const field of this.#fields(region)) visit(field);
      else if (type.encoding === "mapping") {
        const parent = wordToBytes(slot);
        for (const key of keys) {
          const input = concatBytes(key, parent);
          const hash = keccakWord(input);
          folded.add(hash, input);
          const entry = constants.has(hash) && this.#entry(region, input.subarray(0, 32), hash);
          if (entry) visit(entry);
        }
      } else if (type.encoding !== "inplace") folded.add(dataSlotOf(slot), wordToBytes(slot));
      else if (type.base) {
        for (let index = 0n; index < fixedLength(type) && index < FOLDED_ELEMENTS; index++) {
          visit(this.#element(region, slot, index));
        }
      }
    };
    for (const root of this.#roots) visit(root);
    return folded;
  }
}
