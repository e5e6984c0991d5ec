/**
 * Storage layouts that solc does not give: ERC-7201 namespaces, and everything before 0.5.13. They are worked out from
 * the syntax tree by the rules in "Layout of State Variables in Storage" of the Solidity manual.
 */

import { keccakWord, wordToBytes } from "../../support/bytes.ts";
import type { StorageLayout, StorageMember, StorageType } from "../build.ts";
import type { AstNode } from "../solc/standard-json.ts";
import { type Ast, docOf } from "./ast.ts";

type Types = StorageLayout["types"];

const KEY_WITH_ID = /(t_(?:struct|enum|contract|userDefinedValueType)\([\w$]+\))(\d+)/g;

export function storageLayoutOf(ast: Ast, contract: AstNode, given: StorageLayout | undefined): StorageLayout {
  const stable = (key: string): string => key.replace(KEY_WITH_ID, (_, lead, id) => lead + ast.stableId(Number(id)));
  const memberOf = ({ label, slot, offset, type }: StorageMember): StorageMember => ({
    label,
    slot,
    offset,
    type: stable(type),
  });
  const entries = Object.entries(given?.types ?? {}).map(([key, type]): [string, StorageType] => {
    const id = /^t_userDefinedValueType\(.*\)(\d+)$/.exec(key)?.[1];
    return [
      stable(key),
      {
        ...type,
        label: underlyingOf(ast.declarations.get(Number(id))) ?? type.label,
        key: type.key && stable(type.key),
        value: type.value && stable(type.value),
        base: type.base && stable(type.base),
        members: type.members?.map(memberOf),
      },
    ];
  });
  const types: Types = Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
  const members = ast
    .family(contract)
    .reverse()
    .flatMap((member) => member.nodes ?? []);
  const isStored = (node: AstNode): boolean => node.nodeType === "VariableDeclaration" && !node.constant;
  const storage = given ? given.storage.map(memberOf) : pack(ast, members.filter(isStored), 0n, types).members;
  return { storage: [...storage, ...packNamespaces(ast, members, types)], types };
}

/** The namespaces that a file declares at its top or in a library. */
export function freeNamespacesOf(ast: Ast, tree: AstNode): StorageLayout {
  const nodes = (tree.nodes ?? []).flatMap((node) => (node.contractKind === "library" ? (node.nodes ?? []) : [node]));
  const types: Types = {};
  return { storage: packNamespaces(ast, nodes, types), types };
}

/** A free namespace belongs to whoever uses it. Their slots cannot collide, so every contract lists them all. */
export function withNamespaces(own: StorageLayout, namespaces: readonly StorageLayout[]): StorageLayout {
  const all = [own, ...namespaces];
  return { storage: all.flatMap(({ storage }) => storage), types: Object.assign({}, ...all.map(({ types }) => types)) };
}

function packNamespaces(ast: Ast, nodes: readonly AstNode[], types: Types): StorageMember[] {
  return nodes.flatMap((node) => {
    const namespace = namespaceOf(node);
    return namespace ? pack(ast, node.members ?? [], namespaceSlot(namespace), types).members : [];
  });
}

function namespaceOf(node: AstNode): string | undefined {
  return node.nodeType === "StructDefinition"
    ? /@custom:storage-location\s+erc7201:(\S+)/.exec(docOf(node))?.[1]
    : undefined;
}

function namespaceSlot(id: string): bigint {
  return keccakWord(wordToBytes(keccakWord(id) - 1n)) & ~0xffn;
}

function pack(
  ast: Ast,
  variables: AstNode[],
  first: bigint,
  types: Types,
): { members: StorageMember[]; slots: bigint } {
  let byte = 0n;
  const members = variables.map((variable) => {
    const type = describe(ast, variable.typeName ?? variable, types);
    const size = BigInt(types[type].numberOfBytes);
    if ((byte % 32n) + size > 32n) byte = slotsFor(byte) * 32n;
    const member = { label: variable.name, slot: String(first + byte / 32n), offset: Number(byte % 32n), type };
    byte += size;
    return member;
  });
  return { members, slots: slotsFor(byte) };
}

function slotsFor(bytes: bigint): bigint {
  return (bytes + 31n) / 32n;
}

/** Adds a type to the table and returns its key. */
function describe(ast: Ast, node: AstNode, types: Types): string {
  const label = (node.typeDescriptions?.typeString ?? node.name).replace(/ storage (ref|pointer)/g, "");
  const key = `t_${label}${ast.stableId(node.referencedDeclaration ?? -1)}`;
  if (types[key]) return key;
  // Entered first, since a struct may hold a mapping or an array of itself.
  const type: StorageType = { encoding: "inplace", label, numberOfBytes: "32" };
  types[key] = type;
  const declaration = ast.declarations.get(node.referencedDeclaration ?? -1);
  const length = /\[(\d+)\]$/.exec(label)?.[1];
  if (node.keyType && node.valueType) {
    type.encoding = "mapping";
    type.key = describe(ast, node.keyType, types);
    type.value = describe(ast, node.valueType, types);
  } else if (node.baseType) {
    type.base = describe(ast, node.baseType, types);
    const size = BigInt(types[type.base].numberOfBytes);
    if (length === undefined) type.encoding = "dynamic_array";
    else {
      const perSlot = 32n / size;
      type.numberOfBytes = String(
        perSlot > 0n ? ((BigInt(length) + perSlot - 1n) / perSlot) * 32n : BigInt(length) * size,
      );
    }
  } else if (declaration?.nodeType === "StructDefinition") {
    const { members, slots } = pack(ast, declaration.members ?? [], 0n, types);
    type.members = members;
    type.numberOfBytes = String(slots * 32n);
  } else if (label === "string" || label === "bytes") {
    type.encoding = "bytes";
  } else {
    type.label = underlyingOf(declaration) ?? label;
    type.numberOfBytes = String(valueSize(type.label));
  }
  return key;
}

/** A user-defined value type goes by the type that it wraps, as it does in an ABI. */
function underlyingOf(declaration: AstNode | undefined): string | undefined {
  return declaration?.underlyingType?.typeDescriptions?.typeString;
}

function valueSize(label: string): number {
  const [, family, width] = /^(u?int|bytes|u?fixed)(\d+)/.exec(label) ?? [];
  if (family) return family === "bytes" ? Number(width) : Number(width) / 8;
  if (/^(address|contract )/.test(label)) return 20;
  if (label.startsWith("function")) return label.includes(" external") ? 24 : 8;
  return /^(bool|enum )/.test(label) ? 1 : 32;
}
