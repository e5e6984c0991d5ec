/** What is at an address, and what to call it. */

import type { Address, State, Write } from "../evm/index.ts";
import type { Artifact, Build } from "../project/build.ts";
import { CHEATCODE_ADDRESS, CONSOLE_ADDRESS, CREATE2_FACTORY, lowerCase } from "./addresses.ts";
import { checksum, toAddress, toHex } from "./bytes.ts";
import { type CodeIndex, codeIndexOf } from "./code/code-index.ts";
import { memoize } from "./memo.ts";
import type { Stash } from "./stash.ts";
import { BEACON_SLOT, IMPLEMENTATION_SLOT } from "./storage/well-known.ts";

/** ERC-1167, its shorter variants and clones with immutable arguments, then an EIP-7702 delegation. */
const CLONE = /^0x(?:(?:[0-9a-f]{2}){0,72}?73([0-9a-f]{40})5af4|ef0100([0-9a-f]{40})$)/;
const CLONE_PREFIX_SIZE = 96;
const CACHE_CAPACITY = 4096;

const FIXED_NAMES: Record<Address, string> = {
  [CHEATCODE_ADDRESS]: "vm",
  [CONSOLE_ADDRESS]: "console",
  [CREATE2_FACTORY]: "Create2Factory",
};

/** Some harnesses ask for a label in every call, and a string that is known is found sooner than one that is built. */
const labelKey = memoize((address: Address) => `label ${lowerCase(address)}`);

/** Names seen during a trace, kept even when a revert undoes them. */
export interface Sightings {
  labels: Map<Address, string>;
  artifacts: Map<Address, Artifact>;
}

export class Accounts {
  readonly codes: CodeIndex;
  sightings: Sightings | undefined;
  readonly #state: State;
  readonly #stash: Stash;
  readonly #identified = new Map<Address, { base: number; artifact: Artifact | undefined }>();
  /** A suffix for each contract of set-up, once that is over. Namesakes are numbered in order of creation. */
  #suffixes: Map<Address, string> | undefined;

  constructor(build: Build, state: State, stash: Stash) {
    this.codes = codeIndexOf(build);
    this.#state = state;
    this.#stash = stash;
  }

  identify(address: Address): Artifact | undefined {
    const base = this.#state.codeBase(address);
    if (base === -1) return this.sightings?.artifacts.get(address);
    const known = this.#identified.get(address);
    if (known?.base === base) return known.artifact;
    const matches = this.codes.runtime(this.#state.code(address));
    if (matches.length > 1) {
      // Equal code shares a base, so this answer cannot be kept. Without metadata, only the deployer can tell.
      const deployed = this.#stash.get<string>(`artifact ${lowerCase(address)}`);
      const closest = matches.filter((match) => match.distance === matches[0].distance);
      return (closest.find((match) => match.artifact.id === deployed) ?? closest[0]).artifact;
    }
    if (this.#identified.size >= CACHE_CAPACITY) this.#identified.clear();
    this.#identified.set(address, { base, artifact: matches[0]?.artifact });
    return matches[0]?.artifact;
  }

  noteDeployment(address: Address, artifact: Artifact): void {
    if (this.identify(address) !== artifact) this.#stash.set(`artifact ${address}`, artifact.id);
  }

  implementationOf(address: Address): Address | undefined {
    if (this.#state.codeBase(address) === -1) return undefined;
    const implementation = this.#state.storage(address, IMPLEMENTATION_SLOT);
    if (implementation !== 0n) return toAddress(implementation);
    const beacon = this.#state.storage(address, BEACON_SLOT);
    if (beacon !== 0n) return this.#beaconTarget(toAddress(beacon));
    if (this.identify(address)) return undefined;
    const code = this.#state.code(address);
    const clone = CLONE.exec(toHex(code, 0, Math.min(code.length, CLONE_PREFIX_SIZE)));
    return clone ? `0x${clone[1] ?? clone[2]}` : undefined;
  }

  /** Read from its storage, since a call would replace the engine's record of the last transaction. */
  #beaconTarget(beacon: Address): Address | undefined {
    const variable = this.identify(beacon)?.storageLayout.storage.find(({ label }) => /implementation/i.test(label));
    return variable && toAddress(this.#state.storage(beacon, BigInt(variable.slot)) >> BigInt(8 * variable.offset));
  }

  label(address: Address, name: string): void {
    this.#stash.set(labelKey(address), name);
    this.sightings?.labels.set(lowerCase(address), name);
  }

  labelOf(address: Address): string | undefined {
    return this.#stash.get<string>(labelKey(address));
  }

  nameOf(anyCase: Address): string {
    const address = lowerCase(anyCase);
    const label = this.sightings?.labels.get(address) ?? this.labelOf(address) ?? FIXED_NAMES[address];
    if (label !== undefined) return label;
    const contract = this.#contractName(address);
    if (contract === undefined) return shortAddress(address);
    if (!this.#suffixes) return contract;
    return this.#suffixes.has(address) ? contract + this.#suffixes.get(address) : `${contract}@${address.slice(2, 6)}`;
  }

  finishSetUp(writes: readonly Write[]): void {
    this.#suffixes = this.#number(writes);
  }

  #contractName(address: Address): string | undefined {
    const implementation = this.implementationOf(address);
    const behind = implementation && this.identify(implementation);
    return behind ? `proxy(${behind.name})` : this.identify(address)?.name;
  }

  #number(writes: readonly Write[]): Map<Address, string> {
    const namesakes = new Map<string | undefined, Set<Address>>();
    for (const write of writes) {
      if (write.kind !== "code") continue;
      const name = this.#contractName(write.address);
      namesakes.set(name, (namesakes.get(name) ?? new Set<Address>()).add(write.address));
    }
    const suffixes = new Map<Address, string>();
    for (const group of namesakes.values()) {
      for (const [index, address] of [...group].entries()) suffixes.set(address, group.size > 1 ? `#${index + 1}` : "");
    }
    return suffixes;
  }
}

function shortAddress(address: Address): string {
  const word = BigInt(address);
  if (word === 0n) return "address(0)";
  return word < 2n ** 64n ? `0x${word.toString(16)}` : checksum(address);
}
