/** `contract.storage`: paths into a contract's variables, checked against its layout as they are taken. */

import type { Address } from "../../../evm/index.ts";
import type { StorageLayout, StorageMember, StorageType } from "../../../project/build.ts";
import { SpecError } from "../core/errors.ts";
import { convertEnum, type Enums } from "./enums.ts";

export interface Place {
  address: Address;
  /** The variable's name, then keys, indices and fields. Empty for all of the storage; absent for the ether. */
  path?: readonly unknown[];
  type?: StorageType;
  /** These are filled in when they are first needed. */
  read?: () => unknown;
  span?: { slot: bigint; offset: number; size: number };
}

const places = new WeakMap<object, Place>();
const LENGTH: StorageType = { encoding: "inplace", label: "uint256", numberOfBytes: "32" };
/** Locations are kept, since finding a slot takes a hash. Past this many in one contract, they are made anew. */
const MAX_KEPT = 20_000;

export function placeOf(location: unknown): Place | undefined {
  return places.get(location as object);
}

export function etherLocation(address: Address): object {
  const location = {};
  places.set(location, { address });
  return location;
}

export function storageOf(address: Address, name: string, layout: StorageLayout, enums: Enums): object {
  let kept = 0;
  let generation = 0;
  const locate = (path: readonly unknown[], type: StorageType | undefined): object => {
    const children = new Map<unknown, object>();
    let born = generation;
    const child = (step: unknown, make: () => object): object => {
      if (born !== generation) children.clear();
      born = generation;
      let found = children.get(step);
      if (!found) {
        if (++kept % MAX_KEPT === 0) generation++;
        found = make();
        children.set(step, found);
      }
      return found;
    };
    const what = path.length === 0 ? name : `${name}'s ${path[0]}`;
    const members: readonly StorageMember[] = type ? (type.members ?? []) : layout.storage;
    const byKey = (key: unknown): object => {
      const inner = type?.value ?? type?.base;
      if (!type || !inner) throw new SpecError(`${what} is given more keys than it has.`);
      const names = type.key && enums[layout.types[type.key].label];
      return locate([...path, names ? convertEnum(names, "number", key) : key], layout.types[inner]);
    };
    const byName = (field: string): object => {
      if (field === "length" && type?.encoding === "dynamic_array") return locate([...path, field], LENGTH);
      const member = members.find(({ label }) => label === field);
      if (member) return locate([...path, field], layout.types[member.type]);
      const known = members.length > 0 ? ` It has ${members.map(({ label }) => label).join(", ")}.` : "";
      throw new SpecError(`${what} has no ${type ? "field" : "variable"} ${field}.${known}`);
    };
    const location: object = new Proxy(() => {}, {
      get: (_, field) => (typeof field === "symbol" ? undefined : child(field, () => byName(field))),
      apply(_, __, [key, ...more]: unknown[]): unknown {
        const found = child(key, () => byKey(key));
        return more.length > 0 ? Reflect.apply(found as () => unknown, undefined, more) : found;
      },
    });
    places.set(location, { address, path, type });
    return location;
  };
  return locate([], undefined);
}
