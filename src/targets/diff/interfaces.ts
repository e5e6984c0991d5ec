/** What two revisions of a contract differ in before any call: their functions, and where their storage lies. */

import { signatureOf } from "../../chain/index.ts";
import type { Artifact, StorageLayout, StorageMember } from "../../project/build.ts";
import type { Failure } from "../../search/target.ts";
import { functionsIn } from "../recording/contracts.ts";

/** Room that a contract keeps for later variables. */
const GAP = /^_*gap/i;
const ADDRESS_LIKE = /^(contract .*|address payable)$/;

function functionChanges(earlier: Artifact, present: Artifact): Failure[] {
  const [before, after] = [earlier, present].map((artifact) => [
    ...functionsIn(artifact).map(signatureOf),
    ...artifact.abi.flatMap(({ type }) => (type === "receive" || type === "fallback" ? `${type}()` : [])),
  ]);
  const only = (own: string[], other: string[], change: string): Failure[] =>
    own
      .filter((signature) => !other.includes(signature))
      .map((signature) => ({
        key: `${present.id}.${signature} ${change}`,
        name: `${present.name}.${signature.slice(0, signature.indexOf("("))}: ${change}`,
        message: `The function ${present.name}.${signature} was ${change}`,
      }));
  return [...only(before, after, "removed"), ...only(after, before, "added")];
}

class LayoutComparison {
  readonly #earlier: StorageLayout["types"];
  readonly #present: StorageLayout["types"];
  /** A struct can hold a mapping to itself. */
  readonly #open = new Set<string>();

  constructor(earlier: StorageLayout, present: StorageLayout) {
    this.#earlier = earlier.types;
    this.#present = present.types;
  }

  /** What an upgrade would do to each earlier variable that it harms. A variable may be renamed, and more may follow. */
  harms(earlier: readonly StorageMember[], present: readonly StorageMember[]): string[] {
    const placeOf = ({ slot, offset }: StorageMember): string =>
      `slot ${slot}${offset > 0 ? ` at byte ${offset}` : ""}`;
    const startOf = ({ slot, offset }: StorageMember): bigint => BigInt(slot) * 32n + BigInt(offset);
    return earlier.flatMap((old) => {
      if (GAP.test(old.label)) return [];
      const namesakes = present.filter(({ label }) => label === old.label);
      if (namesakes.length > 0 && namesakes.every((member) => startOf(member) !== startOf(old))) {
        return `${old.label} moves from ${placeOf(old)} to ${placeOf(namesakes[0])}`;
      }
      const end = startOf(old) + BigInt(this.#earlier[old.type].numberOfBytes);
      const heir = present.find(
        (member) =>
          startOf(member) < end && startOf(old) < startOf(member) + BigInt(this.#present[member.type].numberOfBytes),
      );
      if (!heir || GAP.test(heir.label)) return [];
      const isRenamed = heir.label === old.label || !earlier.some(({ label }) => label === heir.label);
      if (isRenamed && startOf(heir) === startOf(old) && this.#reads(old.type, heir.type)) return [];
      const [was, is] = [this.#earlier[old.type].label, this.#present[heir.type].label];
      if (heir.label === old.label && was === is)
        return `${old.label} in ${placeOf(old)} keeps its type, ${was}, whose members have changed`;
      return `${was} ${old.label} in ${placeOf(old)} would be read as ${is} ${heir.label}`;
    });
  }

  /** Whether a value of the earlier type reads the same as the present one. */
  #reads(earlierId: string, presentId: string): boolean {
    const [old, type] = [this.#earlier[earlierId], this.#present[presentId]];
    if (old.encoding !== type.encoding) return false;
    if (this.#open.has(`${earlierId} ${presentId}`)) return true;
    this.#open.add(`${earlierId} ${presentId}`);
    try {
      if (old.key && old.value && type.key && type.value)
        return this.#reads(old.key, type.key) && this.#reads(old.value, type.value);
      if (old.members && type.members) return this.harms(old.members, type.members).length === 0;
      if (old.base && type.base) {
        const hasSameStride = this.#earlier[old.base].numberOfBytes === this.#present[type.base].numberOfBytes;
        return (
          hasSameStride && BigInt(type.numberOfBytes) >= BigInt(old.numberOfBytes) && this.#reads(old.base, type.base)
        );
      }
      const plain = (label: string): string => label.replace(ADDRESS_LIKE, "address").replace(/^enum .*/, "enum");
      return plain(old.label) === plain(type.label) && old.numberOfBytes === type.numberOfBytes;
    } finally {
      this.#open.delete(`${earlierId} ${presentId}`);
    }
  }
}

function layoutChanges(earlier: Artifact, present: Artifact): Failure[] {
  const [before, after] = [earlier.storageLayout, present.storageLayout];
  const harms = new LayoutComparison(before, after).harms(before.storage, after.storage);
  const message = `An upgrade would corrupt the storage of ${present.name}: ${harms.join("; ")}`;
  return harms.length > 0
    ? [{ key: `${present.id} storage layout`, name: `${present.name}: storage layout`, message }]
    : [];
}

export function interfaceChanges(earlier: Artifact, present: Artifact): Failure[] {
  return [...layoutChanges(earlier, present), ...functionChanges(earlier, present)];
}
