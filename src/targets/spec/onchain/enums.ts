/** A spec knows an enum's members by name, and the ABI by number. */

import type { AbiParameter } from "abitype";
import { componentsOf, elementOf } from "../../../chain/abi/codecs.ts";
import type { Build } from "../../../project/build.ts";

export type Enums = Record<string, string[]>;
type Convert = (value: unknown) => unknown;

export function enumsOf(build: Build): Enums {
  return Object.assign({}, ...build.artifacts.map((artifact) => artifact.enums));
}

export function membersOf(parameter: AbiParameter, enums: Enums): string[] | undefined {
  return parameter.internalType?.startsWith("enum ") ? enums[parameter.internalType.replace(/\[.*/, "")] : undefined;
}

/** What is no member is left as it is, for the coder to judge. */
export function convertEnum(members: readonly string[], to: "name" | "number", value: unknown): unknown {
  if (to === "name") return members[Number(value)] ?? value;
  const index = members.indexOf(value as string);
  return index < 0 ? value : BigInt(index);
}

/** Converts a list of values, or a struct's fields. Undefined when they hold no enum. */
export function enumConverter(
  parameters: readonly AbiParameter[],
  enums: Enums,
  to: "name" | "number",
): Convert | undefined {
  const converters = parameters.map((parameter) => converterOf(parameter, enums, to));
  if (converters.every((convert) => !convert)) return undefined;
  const apply = (value: unknown, index: number): unknown => converters[index]?.(value) ?? value;
  return (values) => {
    if (Array.isArray(values)) return values.map(apply);
    if (typeof values !== "object" || values === null) return values;
    const fields: Record<string, unknown> = {};
    for (const [index, { name = "" }] of parameters.entries()) fields[name] = apply(Reflect.get(values, name), index);
    return fields;
  };
}

function converterOf(parameter: AbiParameter, enums: Enums, to: "name" | "number"): Convert | undefined {
  const list = elementOf(parameter);
  if (list) {
    const convert = converterOf(list.element, enums, to);
    return convert && ((values) => (Array.isArray(values) ? values.map(convert) : values));
  }
  const members = membersOf(parameter, enums);
  return members ? (value) => convertEnum(members, to, value) : enumConverter(componentsOf(parameter), enums, to);
}
