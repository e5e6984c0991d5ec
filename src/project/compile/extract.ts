/** From solc's output to artifacts. */

import type { Abi, AbiParameter } from "abitype";
import * as AbiItem from "ox/AbiItem";
import type { Artifact, Bytecode } from "../build.ts";
import type { AstNode, BytecodeOutput, ContractOutput } from "../solc/standard-json.ts";
import { type Ast, type ContractNode, docOf, kindOf } from "./ast.ts";
import { storageLayoutOf } from "./storage-layout.ts";

export function describeContract(
  ast: Ast,
  { id, path, node }: ContractNode,
  { abi: given = [], storageLayout }: ContractOutput,
): Omit<Artifact, "creation" | "runtime" | "unit"> {
  const abi = withMutability(given);
  const family = ast.family(node);
  return {
    id,
    name: node.name,
    path,
    kind: kindOf(node),
    abi,
    storageLayout: storageLayoutOf(ast, node, storageLayout),
    bases: family.slice(1).map((base) => base.name),
    enums: enumsIn(abi, ast),
    docs: docsOf(family, abi),
  };
}

/** Before 0.4.16 an ABI had only `constant` and `payable`. */
function withMutability(abi: Abi): Abi {
  return abi.map((item) => {
    if (item.type === "event" || item.type === "error" || item.stateMutability) return item;
    const { constant, payable } = item as { constant?: boolean; payable?: boolean };
    return { ...(item as object), stateMutability: payable ? "payable" : constant ? "view" : "nonpayable" };
  }) as Abi;
}

export function toBytecode(output: BytecodeOutput | undefined): Bytecode {
  const links = Object.entries(output?.linkReferences ?? {}).flatMap(([path, libraries]) =>
    Object.entries(libraries).map(([name, places]) => [`${path}:${name}`, places.map(({ start }) => start)]),
  );
  const immutables = Object.values(output?.immutableReferences ?? {}).flatMap((places) =>
    places.map(({ start }) => start),
  );
  return {
    object: (output?.object ?? "").replace(/__.{38}/g, "0".repeat(40)),
    sourceMap: output?.sourceMap ?? "",
    links: Object.fromEntries(links.sort(([a], [b]) => (a < b ? -1 : 1))),
    ...(immutables.length > 0 && { immutables: immutables.sort((a, b) => a - b) }),
  };
}

function enumsIn(abi: Abi, ast: Ast): Record<string, string[]> {
  const found: Record<string, string[]> = {};
  const visit = (parameter: AbiParameter): void => {
    const type = parameter.internalType?.replace(/\[.*/, "") ?? "";
    if (type.startsWith("enum ") && !Object.hasOwn(found, type)) {
      const declaration = [...ast.declarations.values()].findLast(
        ({ nodeType, canonicalName, name }) =>
          nodeType === "EnumDefinition" && type === `enum ${canonicalName ?? name}`,
      );
      if (declaration?.members) found[type] = declaration.members.map(({ name }) => name);
    }
    if ("components" in parameter) parameter.components.forEach(visit);
  };
  for (const item of abi) {
    if ("inputs" in item) item.inputs?.forEach(visit);
    if ("outputs" in item) item.outputs?.forEach(visit);
  }
  return found;
}

/** A function that has no comment of its own takes that of the nearest one that it overrides. */
function docsOf(family: AstNode[], abi: Abi): Record<string, string> {
  const docs: Record<string, string> = docOf(family[0]) ? { "": docOf(family[0]) } : {};
  const documented = family
    .flatMap((member) => member.nodes ?? [])
    .filter((node) => node.nodeType === "FunctionDefinition" && docOf(node));
  for (const item of abi) {
    if (item.type !== "function") continue;
    const node = documented.find(
      ({ name, functionSelector, visibility }) =>
        name === item.name &&
        (functionSelector ? `0x${functionSelector}` === AbiItem.getSelector(item) : visibility !== "internal"),
    );
    if (node) docs[AbiItem.getSignature(item)] = docOf(node);
  }
  return docs;
}
