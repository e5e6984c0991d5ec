/** ABI parameters as the search's parameters. */

import type { AbiParameter } from "abitype";
import type { Param } from "../search/target.ts";
import { InputError } from "../support/errors.ts";

/** `enums` is `Artifact.enums`: an enum becomes a choice, so that only its members are ever drawn. */
export function paramOf(parameter: AbiParameter, enums: Record<string, string[]> = {}): Param {
  const { type } = parameter;
  const name = parameter.name ?? "";

  const array = /^(.*)\[(\d*)\]$/.exec(type);
  if (array) {
    const element = paramOf({ ...parameter, type: array[1] }, enums);
    return array[2] === "" ? { kind: "array", name, element } : { kind: "array", name, element, length: +array[2] };
  }
  if ("components" in parameter) {
    return { kind: "tuple", name, fields: parameter.components.map((field) => paramOf(field, enums)) };
  }

  const members = parameter.internalType?.startsWith("enum ") && enums[parameter.internalType.replace(/\[.*/, "")];
  if (members) return { kind: "choice", name, count: members.length };
  if (type === "bool" || type === "address" || type === "bytes" || type === "string") return { kind: type, name };
  // An external function is an address and a selector.
  if (type === "function") return { kind: "fixedBytes", name, size: 24 };

  const [, family, width] = /^(uint|int|bytes|ufixed|fixed)(\d+)/.exec(type) ?? [];
  if (!family) throw new InputError(`The parameter ${name} has the type ${type}, which is not an ABI type.`);
  if (family === "bytes") return { kind: "fixedBytes", name, size: +width };
  return { kind: family.startsWith("u") ? "uint" : "int", name, bits: +width };
}
