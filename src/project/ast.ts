/** Lookups in the syntax trees of one compilation. */

import type { AstNode, StandardOutput } from "./solc/standard-json.ts";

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
  /** Structs of files and libraries, which no contract inherits. */
  readonly freeStructs: AstNode[] = [];

  constructor(output: StandardOutput) {
    for (const [path, { ast }] of Object.entries(output.sources ?? {})) {
      for (const node of ast?.nodes ?? []) {
        for (const declaration of [node, ...(node.nodes ?? [])]) this.declarations.set(declaration.id, declaration);
        if (node.nodeType === "ContractDefinition")
          this.contracts.set(node.id, { id: `${path}:${node.name}`, path, node });
        const free = node.contractKind === "library" ? (node.nodes ?? []) : [node];
        this.freeStructs.push(...free.filter(({ nodeType }) => nodeType === "StructDefinition"));
      }
    }
  }

  /** The contract and its bases, nearest first. */
  family(contract: AstNode): AstNode[] {
    return (contract.linearizedBaseContracts ?? []).flatMap((id) => this.declarations.get(id) ?? []);
  }

  /** What can end up on chain when the roots are deployed: they, what they create, and libraries that need linking. */
  deployable(roots: readonly string[]): ContractNode[] {
    const wanted = new Set(roots);
    const reached = new Set([...this.contracts.values()].filter(({ id, node }) => wanted.has(id) || isLinked(node)));
    for (const { node } of reached) {
      for (const id of this.family(node).flatMap((member) => member.contractDependencies ?? [])) {
        const created = this.contracts.get(id);
        if (created) reached.add(created);
      }
    }
    return [...reached].filter(({ node }) => kindOf(node) === "contract" || kindOf(node) === "library");
  }
}

export function kindOf(contract: AstNode): "contract" | "abstract" | "interface" | "library" {
  if (contract.contractKind === "interface" || contract.contractKind === "library") return contract.contractKind;
  return contract.abstract || contract.fullyImplemented === false ? "abstract" : "contract";
}

function isLinked(contract: AstNode): boolean {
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
