/** The lists of types that sources pass to `abi.decode`, which tell the search what a `bytes` argument may hold. */

import type { AbiParameter } from "abitype";
import type { AstNode } from "../solc/standard-json.ts";
import { type Ast, nodesUnder } from "./ast.ts";

const ELEMENTARY = /^(u?int\d+|bytes\d*|string|bool|address)$/;
/** A struct cannot be encoded if it holds itself, so anything deeper than this is given up on. */
const MAX_NESTING = 8;

/** A list of one word is left out, since every check of a returned `bool` decodes one, and any 32 bytes fit it. */
export function decodedTypesOf(trees: readonly AstNode[], ast: Ast): AbiParameter[][] {
  const declared = new Map([...ast.declarations.values()].map((node) => [node.canonicalName, node]));
  const parameterOf = (typeString = "", name = "", depth = 0): AbiParameter | undefined => {
    const plain = typeString.replace(/ (memory|calldata|storage( ref| pointer)?|payable)\b/g, "");
    const [, keyword, base, brackets] = /^(?:(struct|enum|contract) )?([\w$.]+)((?:\[\d*\])*)$/.exec(plain) ?? [];
    if (base === undefined || depth > MAX_NESTING) return undefined;
    if (keyword === "contract") return { name, type: `address${brackets}` };
    if (keyword === "enum") return { name, type: `uint8${brackets}` };
    if (ELEMENTARY.test(base)) return { name, type: base + brackets };
    const { members, underlyingType } = declared.get(base) ?? {};
    if (underlyingType) return parameterOf(underlyingType.typeDescriptions?.typeString + brackets, name, depth + 1);
    const components = members?.map((member) =>
      parameterOf(member.typeDescriptions?.typeString, member.name, depth + 1),
    );
    return components?.every((one) => one !== undefined) ? { name, type: `tuple${brackets}`, components } : undefined;
  };

  const lists = new Map<string, AbiParameter[]>();
  for (const { expression, typeDescriptions } of nodesUnder(trees)) {
    if (!expression?.typeDescriptions?.typeIdentifier?.startsWith("t_function_abidecode")) continue;
    const result = typeDescriptions?.typeString ?? "";
    const types = (/^tuple\((.*)\)$/.exec(result)?.[1] ?? result).split(",").map((type) => parameterOf(type));
    if (!types.every((type) => type !== undefined)) continue;
    if (types.length > 1 || /^(tuple|bytes$|string)|\[/.test(types[0].type)) lists.set(JSON.stringify(types), types);
  }
  return [...lists.keys()].sort().map((key) => lists.get(key) as AbiParameter[]);
}
