/** A contract's ABI and storage layout as TypeScript, so that a wrong name or argument fails in the editor. */

import type { AbiFunction, AbiParameter } from "abitype";
import { componentsOf, elementOf } from "../../chain/abi/codecs.ts";
import { signatureOf } from "../../chain/index.ts";
import type { Artifact, StorageLayout, StorageMember } from "../../project/build.ts";
import { type Enums, membersOf } from "./onchain/enums.ts";

/** Arguments may be read-only, and an enum's may be a number, so that invalid ones can be tried. */
type Direction = "in" | "out";

const KEYWORDS = new Set(
  (
    "await break case catch class const continue debugger default delete do else enum export extends false finally for " +
    "function if import in instanceof new null return super switch this throw true try typeof var void while with yield " +
    "arguments eval implements interface let package private protected public static"
  ).split(" "),
);

/** The body of one member of `CupelContracts`. */
export function declarationOf(artifact: Artifact, everyEnum: Enums): string {
  const enums = { ...everyEnum, ...artifact.enums };
  const { abi, storageLayout } = artifact;
  const tuples = (type: "error" | "event"): string[] => {
    const items = abi.flatMap((item) => (item.type === type ? [item] : []));
    return [...new Set(items.map(({ name }) => name))].map((name) => {
      const shapes = items
        .filter((item) => item.name === name)
        .map(({ inputs }) => `[${listOf(inputs, "out", enums)}]`);
      return `${name}: ${shapes.join(" | ")};`;
    });
  };
  const functions = abi.filter((item) => item.type === "function");
  const inputs = abi.find((item) => item.type === "constructor")?.inputs ?? [];
  const isDeployable = artifact.kind === "contract" || artifact.kind === "library";
  return [
    `deploy: ${isDeployable ? `[${listOf(inputs, "in", enums)}]` : "[notDeployable: never]"};`,
    ...block(
      "functions",
      functions.flatMap((item) => methodsOf(item, functions, enums)),
    ),
    ...block("errors", tuples("error")),
    ...block("events", tuples("event")),
    ...block("storage", fieldsOf(storageLayout.storage, storageLayout, enums, [])),
  ].join("\n");
}

export function identifierOf(name: string | undefined, index: number): string {
  if (!name) return `arg${index}`;
  return KEYWORDS.has(name) ? `${name}_` : name;
}

function block(name: string, members: readonly string[]): string[] {
  return members.length === 0 ? [`${name}: unknown;`] : [`${name}: {`, ...members.map((member) => `  ${member}`), "};"];
}

function methodsOf(item: AbiFunction, all: readonly AbiFunction[], enums: Enums): string[] {
  const { name, inputs, outputs } = item;
  const result =
    outputs.length > 1
      ? `[${listOf(outputs, "out", enums)}]`
      : outputs.length === 1
        ? typeOf(outputs[0], "out", enums)
        : "void";
  const shape = `(${listOf(inputs, "in", enums)}): ${result};`;
  const namesakes = all.filter((other) => other.name === name);
  const isAmbiguous = namesakes.some((other) => other !== item && other.inputs.length === inputs.length);
  return [
    ...(isAmbiguous ? [] : [`"${name}"${shape}`]),
    ...(namesakes.length > 1 ? [`"${signatureOf(item)}"${shape}`] : []),
  ];
}

function listOf(parameters: readonly AbiParameter[], direction: Direction, enums: Enums): string {
  return parameters
    .map((parameter, index) => `${identifierOf(parameter.name, index)}: ${typeOf(parameter, direction, enums)}`)
    .join(", ");
}

function typeOf(parameter: AbiParameter, direction: Direction, enums: Enums): string {
  const list = elementOf(parameter);
  const isHashed =
    "indexed" in parameter && parameter.indexed && (list || /^(tuple|string|bytes)$/.test(parameter.type));
  if (isHashed) return "Hex";
  if (list) return `${direction === "in" ? "Readonly" : ""}Array<${typeOf(list.element, direction, enums)}>`;
  if (parameter.type === "tuple") {
    const fields = componentsOf(parameter);
    if (fields.some(({ name }) => !name)) return `[${listOf(fields, direction, enums)}]`;
    return `{ ${fields.map((field) => `${field.name}: ${typeOf(field, direction, enums)}`).join("; ")} }`;
  }
  return scalarOf(parameter.type, membersOf(parameter, enums), direction);
}

/** `type` is an ABI type, or a label from the storage layout. */
function scalarOf(type: string, members: readonly string[] | undefined, direction: Direction): string {
  if (members)
    return [...members.map((member) => `"${member}"`), ...(direction === "in" ? ["bigint"] : [])].join(" | ");
  if (/^(address|contract )/.test(type)) return "Address";
  if (/^(bytes\d*$|function)/.test(type)) return "Hex";
  if (type === "string") return "string";
  return type === "bool" ? "boolean" : "bigint";
}

function fieldsOf(
  members: readonly StorageMember[],
  layout: StorageLayout,
  enums: Enums,
  outer: readonly string[],
): string[] {
  const firsts = members.filter(({ label }, index) => members.findIndex((other) => other.label === label) === index);
  return firsts.map(({ label, type }) => `readonly ${label}: ${locationOf(type, layout, enums, outer)};`);
}

function locationOf(id: string, layout: StorageLayout, enums: Enums, outer: readonly string[]): string {
  if (outer.includes(id)) return "Location";
  const { label, members, key, value, base, encoding } = layout.types[id];
  const inner = [...outer, id];
  if (members) return `Location & { ${fieldsOf(members, layout, enums, inner).join(" ")} }`;
  if (base) {
    const length = encoding === "dynamic_array" ? " readonly length: Variable<bigint>;" : "";
    return `Location & { (index: bigint): ${locationOf(base, layout, enums, inner)};${length} }`;
  }
  if (!key || !value) return `Variable<${scalarOf(label, enums[label], "out")}>`;
  // A nested mapping takes any number of its keys at once.
  const keys: string[] = [];
  const calls: string[] = [];
  for (let type = layout.types[id]; type.key && type.value; type = layout.types[type.value]) {
    const keyLabel = layout.types[type.key].label;
    keys.push(`key${keys.length + 1}: ${scalarOf(keyLabel, enums[keyLabel], "in")}`);
    calls.push(`(${keys.join(", ")}): ${locationOf(type.value, layout, enums, inner)};`);
  }
  return `Location & { ${calls.join(" ")} }`;
}
