/** Names the slots of any account, through proxies, from the layouts of a build and the hashes that the chain made. */

import type { Address, Evm, Snapshot, Write } from "../../evm/index.ts";
import type { Artifact } from "../../project/build.ts";
import { InputError } from "../../support/errors.ts";
import type { Accounts } from "../accounts.ts";
import { lowerCase, STASH_ADDRESS } from "../addresses.ts";
import type { Decoder } from "../decoder.ts";
import { memoize } from "../memo.ts";
import type { StateChange } from "../trace.ts";
import { Layout } from "./layout.ts";
import { Preimages } from "./preimages.ts";
import type { PathStep, StorageValue, VariableChange } from "./types.ts";
import { bitsOf, decodeBits, isBytes, parameterOf, readValue } from "./values.ts";
import { WELL_KNOWN_SLOTS } from "./well-known.ts";

type StorageWrite = Extract<Write, { kind: "storage" }>;

const CAPACITY = 50_000;

function changeOf(address: Address, value: StorageValue, before: unknown, after: unknown): VariableChange {
  const { variable, baseSlot, path, type, slot, offset, size } = value;
  return { address, variable, baseSlot, path, type, slot, offset, size, before, after };
}

function unnamed({ address, slot, before, after }: StorageWrite): VariableChange {
  const whole = { baseSlot: slot, path: [], type: "uint256", slot, offset: 0, size: 32 };
  return { address, variable: undefined, ...whole, before, after };
}

export class StorageNames {
  readonly #evm: Evm;
  readonly #accounts: Accounts;
  readonly #decoder: Decoder;
  readonly #layoutOf = memoize((artifact: Artifact) => new Layout(artifact, () => this.#decoder.literalWords()));
  readonly #declared = new Map<Address, Artifact[]>();
  readonly #delegates = new Map<Address, Artifact[]>();
  readonly #preimages = new Preimages();
  readonly #located = new Map<Layout, Map<bigint, readonly StorageValue[]>>();
  /** Whether the last transaction has been read since the current question began. */
  #learned = false;

  constructor(evm: Evm, accounts: Accounts, decoder: Decoder) {
    this.#evm = evm;
    this.#accounts = accounts;
    this.#decoder = decoder;
  }

  /**
   * Net storage changes between two positions, one for each value that differs; packed values come apart and a long
   * string is one. Mapping keys need `evm.record({ preimages: true })`; proxies other than ERC-1967, beacons and
   * clones need `frames: true` or `useLayout`. Only the last transaction's are read: call `learn` after earlier ones.
   */
  changes(from: Snapshot, to?: Snapshot): VariableChange[] {
    const changes: VariableChange[] = [];
    const strings = new Map<string, [Address, StorageValue]>();
    let address: Address | undefined;
    let layouts: Layout[] = [];
    this.#learned = false;
    for (const write of this.#evm.state.changes(from, to)) {
      if (write.kind !== "storage" || write.address === STASH_ADDRESS) continue;
      if (write.address !== address) layouts = this.#layoutsAt(write.address);
      address = write.address;
      let unexplained = write.before ^ write.after;
      for (const value of this.#locate(address, layouts, write.slot)) {
        const [before, after] = [bitsOf(value, write.before), bitsOf(value, write.after)];
        if (before === after) continue;
        unexplained = value.size === 32 ? 0n : unexplained ^ ((before ^ after) << BigInt(8 * value.offset));
        if (isBytes(value.type)) strings.set(`${address} ${value.slot}`, [address, value]);
        else changes.push(changeOf(address, value, decodeBits(value, before), decodeBits(value, after)));
      }
      if (unexplained !== 0n) changes.push(unnamed(write));
    }
    if (strings.size === 0) return changes;
    const [before, after] = [this.#readerAt(from), this.#readerAt(to ?? this.#evm.state.snapshot())];
    for (const [owner, value] of strings.values()) {
      changes.push(changeOf(owner, value, before(owner, value), after(owner, value)));
    }
    return changes;
  }

  /** The values in a slot; empty when no layout explains it. */
  locate(address: Address, slot: bigint): readonly StorageValue[] {
    this.#learned = false;
    return this.#locate(lowerCase(address), this.#layoutsAt(lowerCase(address)), slot);
  }

  /** Reads a variable, private or not, by mapping keys, indices and field names (`"length"` for an array's). */
  read(address: Address, variable: string, ...path: unknown[]): unknown {
    return this.readerOf(address, variable, path)();
  }

  /** The same for a variable that is read often, as finding its slot takes hashes. */
  readerOf(address: Address, variable: string, path: readonly unknown[]): () => unknown {
    const value = this.#find(address, variable, path);
    const load = (slot: bigint): bigint => this.#evm.state.storage(address, slot);
    return () => readValue(value, load);
  }

  /** Where a variable or any part of it lies. A struct may span slots; a mapping or dynamic array is its first slot. */
  place(address: Address, variable: string, ...path: unknown[]): StorageValue {
    return this.#find(address, variable, path, this.#preimages);
  }

  /** The names of the variables at an address, through proxies. */
  variables(address: Address): string[] {
    return [...new Set(this.#layoutsAt(lowerCase(address)).flatMap((layout) => layout.variables))];
  }

  /** Declares for good that an address keeps its storage as an artifact does. */
  useLayout(address: Address, artifact: Artifact): void {
    include(this.#declared, lowerCase(address), artifact);
  }

  /** The same until `forget`. */
  noteDelegation(address: Address, artifact: Artifact): void {
    include(this.#delegates, address, artifact);
  }

  /** Keeps the hashes and delegate calls of the last transaction. */
  learn(): void {
    if (this.#preimages.size > CAPACITY) this.forget();
    for (const [hash, input] of this.#evm.preimages()) this.#preimages.add(hash, input);
    for (const frame of this.#evm.frames()) {
      const artifact = frame.kind === "delegatecall" && this.#accounts.identify(frame.codeAddress);
      if (artifact) this.noteDelegation(frame.address, artifact);
    }
    this.#learned = true;
  }

  /** Drops all that was learned. Call it for each batch, so that no name depends on what a worker ran before. */
  forget(): void {
    this.#preimages.clear();
    this.#delegates.clear();
    this.#located.clear();
  }

  /** `balances[alice]`, `5`, `4`. */
  describe(change: VariableChange): StateChange {
    const contract = this.#accounts.nameOf(change.address);
    if (change.variable === undefined) {
      const [slot, before, after] = [change.slot, change.before, change.after].map((word) =>
        this.#decoder.describeWord(word as bigint),
      );
      return { contract, variable: `slot ${slot}`, before, after };
    }
    const variable = change.variable + change.path.map((step) => this.#describeStep(step)).join("");
    const [before, after] = [change.before, change.after].map((value) => this.#describeValue(value, change.type));
    return { contract, variable, before, after };
  }

  #describeValue(value: unknown, type: string): string {
    return this.#decoder.describeValue(value, parameterOf(type));
  }

  #describeStep(step: PathStep): string {
    if (step.kind === "key") return `[${this.#describeValue(step.value, step.type)}]`;
    if (step.kind === "index") return `[${step.index}]`;
    return step.kind === "field" ? `.${step.name}` : ".length";
  }

  #find(address: Address, variable: string, path: readonly unknown[], hashed?: Preimages): StorageValue {
    for (const layout of this.#layoutsAt(lowerCase(address))) {
      const value = layout.find(variable, path, hashed);
      if (value) return value;
    }
    throw new InputError(`${this.#accounts.nameOf(address)} has no state variable named ${variable}.`);
  }

  #layoutsAt(address: Address): Layout[] {
    const implementation = this.#accounts.implementationOf(address);
    const artifacts = [
      ...(this.#declared.get(address) ?? []),
      implementation && this.#accounts.identify(implementation),
      this.#accounts.identify(address),
      ...(this.#delegates.get(address) ?? []),
    ];
    return artifacts.filter((artifact) => artifact !== undefined).map(this.#layoutOf);
  }

  #locate(address: Address, layouts: readonly Layout[], slot: bigint): readonly StorageValue[] {
    for (const layout of layouts) {
      const known = this.#located.get(layout)?.get(slot);
      if (known) return known;
    }
    const wellKnown = WELL_KNOWN_SLOTS.get(slot);
    if (wellKnown) return [wellKnown];
    if (!this.#learned) this.learn();
    const current = this.#delegates.has(address) ? this.#layoutsAt(address) : layouts;
    for (const guess of [false, true]) {
      for (const layout of current) {
        const values = layout.valuesAt(slot, this.#preimages, guess);
        if (values.length === 0) continue;
        this.#located.set(layout, (this.#located.get(layout) ?? new Map()).set(slot, values));
        return values;
      }
    }
    return [];
  }

  #readerAt(position: Snapshot): (address: Address, value: StorageValue) => unknown {
    const earlier = new Map<string, bigint>();
    for (const write of this.#evm.state.changes(position)) {
      if (write.kind === "storage") earlier.set(`${write.address} ${write.slot}`, write.before);
    }
    return (address, value) =>
      readValue(value, (slot) => earlier.get(`${address} ${slot}`) ?? this.#evm.state.storage(address, slot));
  }
}

function include(lists: Map<Address, Artifact[]>, address: Address, artifact: Artifact): void {
  const list = lists.get(address) ?? [];
  if (!list.includes(artifact)) lists.set(address, [...list, artifact]);
}
