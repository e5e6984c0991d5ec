/** Lookups in the syntax trees of one compilation. */

import type { AstNode, StandardOutput } from "../solc/standard-json.ts";

export interface ContractNode {
  id: string;
  path: string;
  node: AstNode;
}

export class Ast {
  /** By node id. */
  readonly contracts = new Map<number, ContractNode>();
  /** Everything declared in a file or directly in a contract, by node id. */
  readonly declarations = new Map<number, AstNode>();
  readonly #places = new Map<number, string>();

  /** It holds only those of the output's files that are named. */
  constructor(output: StandardOutput, paths: readonly string[]) {
    for (const path of paths) {
      for (const node of output.sources?.[path].ast?.nodes ?? []) {
        for (const declaration of [node, ...(node.nodes ?? [])]) {
          this.declarations.set(declaration.id, declaration);
          this.#places.set(declaration.id, path);
        }
        if (node.nodeType === "ContractDefinition")
          this.contracts.set(node.id, { id: `${path}:${node.name}`, path, node });
      }
    }
  }

  /** A node's id counts the nodes of other files too. This names it the same way in every compilation. */
  stableId(id: number): string {
    const node = this.declarations.get(id);
    return node ? `@${this.#places.get(id)}:${node.src.split(":")[0]}` : "";
  }

  /** The contract and its bases, nearest first. */
  family(contract: AstNode): AstNode[] {
    return (contract.linearizedBaseContracts ?? []).flatMap((id) => this.declarations.get(id) ?? []);
  }

  /** The ids of the contracts whose code it holds. Before 0.8.4, solc counted a contract's bases among them. */
  createdBy(contract: AstNode): string[] {
    const dependencies = this.family(contract).flatMap((member) => member.contractDependencies ?? []);
    const created = dependencies.flatMap((id) => this.contracts.get(id) ?? []).filter(({ node }) => node !== contract);
    return [...new Set(created.map(({ id }) => id))].sort();
  }
}

export function kindOf(contract: AstNode): "contract" | "abstract" | "interface" | "library" {
  if (contract.contractKind === "interface" || contract.contractKind === "library") return contract.contractKind;
  return contract.abstract || contract.fullyImplemented === false ? "abstract" : "contract";
}

export function isLinked(contract: AstNode): boolean {
  const isCallable = ({ nodeType, visibility }: AstNode): boolean =>
    nodeType === "FunctionDefinition" && (visibility === "public" || visibility === "external");
  return contract.contractKind === "library" && (contract.nodes ?? []).some(isCallable);
}

export function docOf({ documentation }: AstNode): string {
  return (typeof documentation === "string" ? documentation : documentation?.text) ?? "";
}

/** Every node of the trees, in no particular order. */
export function* nodesUnder(trees: readonly AstNode[]): Generator<AstNode> {
  const pending: object[] = [...trees];
  for (let item = pending.pop(); item; item = pending.pop()) {
    if ("nodeType" in item) yield item as AstNode;
    for (const child of Object.values(item)) if (typeof child === "object" && child !== null) pending.push(child);
  }
}

/** Numbers come from the types of constant expressions, so `10 ** 18` and `1 days` count with their values. */
export function literalsOf(trees: readonly AstNode[]): { numbers: string[]; strings: string[] } {
  const numbers = new Set<string>();
  const strings = new Set<string>();
  for (const node of nodesUnder(trees)) {
    const rational = /^t_rational_(minus_)?(\d{1,78})_by_1$/.exec(node.typeDescriptions?.typeIdentifier ?? "");
    if (rational) numbers.add(`${rational[1] ? "-" : ""}${rational[2]}`);
    else if (node.nodeType.endsWith("Literal") && typeof node.value === "string") {
      if (node.kind !== "number") {
        if (node.kind !== "bool") strings.add(node.value);
      } else if (/^(0x[0-9a-f]+|\d+)$/i.test(node.value)) numbers.add(BigInt(node.value).toString());
    }
  }
  return { numbers: [...numbers].sort(), strings: [...strings].sort() };
}
