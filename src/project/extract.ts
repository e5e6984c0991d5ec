/** From solc's output to artifacts. */

import type { Abi, AbiParameter } from "abitype";
import * as AbiItem from "ox/AbiItem";
import { type Ast, docOf, kindOf } from "./ast.ts";
import type { Artifact, Bytecode } from "./build.ts";
import type { AstNode, BytecodeOutput, StandardOutput } from "./solc/standard-json.ts";
import { storageLayoutOf } from "./storage-layout.ts";

export function extractArtifacts(ast: Ast, analysis: StandardOutput, code: StandardOutput): Artifact[] {
  const enums = new Map<string, string[]>();
  for (const { nodeType, canonicalName, name, members = [] } of ast.declarations.values()) {
    if (nodeType === "EnumDefinition")
      enums.set(
        `enum ${canonicalName ?? name}`,
        members.map((member) => member.name),
      );
  }
  return [...ast.contracts.values()].map(({ id, path, node }) => {
    const { abi: given = [], storageLayout } = analysis.contracts?.[path]?.[node.name] ?? {};
    const abi = withMutability(given);
    const { bytecode, deployedBytecode } = code.contracts?.[path]?.[node.name]?.evm ?? {};
    const family = ast.family(node);
    return {
      id,
      name: node.name,
      path,
      kind: kindOf(node),
      abi,
      creation: toBytecode(bytecode),
      runtime: toBytecode(deployedBytecode),
      storageLayout: storageLayoutOf(ast, node, storageLayout),
      unit: 0,
      bases: family.slice(1).map((base) => base.name),
      enums: enumsIn(abi, enums),
      docs: docsOf(family, abi),
    };
  });
}

/** Before 0.4.16 an ABI had only `constant` and `payable`. */
function withMutability(abi: Abi): Abi {
  return abi.map((item) => {
    if (item.type === "event" || item.type === "error" || item.stateMutability) return item;
    const { constant, payable } = item as { constant?: boolean; payable?: boolean };
    return { ...(item as object), stateMutability: payable ? "payable" : constant ? "view" : "nonpayable" };
  }) as Abi;
}

function toBytecode(output: BytecodeOutput | undefined): Bytecode {
  const links = Object.entries(output?.linkReferences ?? {}).flatMap(([path, libraries]) =>
    Object.entries(libraries).map(([name, places]) => [`${path}:${name}`, places.map(({ start }) => start)]),
  );
  const immutables = Object.values(output?.immutableReferences ?? {}).flatMap((places) =>
    places.map(({ start }) => start),
  );
  return {
    object: (output?.object ?? "").replace(/__.{38}/g, "0".repeat(40)),
    sourceMap: output?.sourceMap ?? "",
    links: Object.fromEntries(links),
    ...(immutables.length > 0 && { immutables: immutables.sort((a, b) => a - b) }),
  };
}

function enumsIn(abi: Abi, known: Map<string, string[]>): Record<string, string[]> {
  const found: Record<string, string[]> = {};
  const visit = (parameter: AbiParameter): void => {
    const type = parameter.internalType?.replace(/\[.*/, "") ?? "";
    const members = known.get(type);
    if (members) found[type] = members;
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
