import type { StorageType } from "../../project/build.ts";
import type { NamedContract } from "../draft.ts";
import type { DraftTerm } from "../terms.ts";

/** One step into a variable. `type` is where it leads. */
export type StorageStep = { type: StorageType } & (
  | { kind: "key"; term: DraftTerm }
  | { kind: "index"; term: DraftTerm; isDynamic: boolean }
  | { kind: "field"; name: string; slot: string; offset: number }
  | { kind: "length" }
);

const LENGTH: StorageType = { encoding: "inplace", label: "uint256", numberOfBytes: "32" };

/** The variable itself, as a field of its contract, and then each step of the path. */
export function stepsInto(
  { artifact }: NamedContract,
  variable: string,
  path: readonly (DraftTerm | string)[],
): StorageStep[] {
  const { storage, types } = artifact.storageLayout;
  let type: StorageType = { ...LENGTH, members: storage };
  return [variable, ...path].map((step): StorageStep => {
    const outer = type;
    if (typeof step !== "string") {
      type = types[(outer.value ?? outer.base) as string];
      return outer.key
        ? { kind: "key", term: step, type }
        : { kind: "index", term: step, isDynamic: outer.encoding === "dynamic_array", type };
    }
    const member = outer.members?.findLast(({ label }) => label === step);
    if (!member) return { kind: "length", type: LENGTH };
    type = types[member.type];
    return { kind: "field", name: step, slot: member.slot, offset: member.offset, type };
  });
}
