/** esbuild turns each top-level `const` into a `var`, which V8 must load and check wherever it is used. */

import { type AnyNode, type Pattern, parse } from "acorn";

function namesIn(pattern: Pattern | null): string[] {
  switch (pattern?.type) {
    case "Identifier":
      return [pattern.name];
    case "ArrayPattern":
      return pattern.elements.flatMap(namesIn);
    case "ObjectPattern":
      return pattern.properties.flatMap((member) => namesIn(member.type === "Property" ? member.value : member));
    case "AssignmentPattern":
      return namesIn(pattern.left);
    case "RestElement":
      return namesIn(pattern.argument);
    default:
      return [];
  }
}

function addAssignedNames(value: unknown, names: Set<string>): void {
  if (typeof value !== "object" || value === null) return;
  const node = value as AnyNode;
  const isLoop = node.type === "ForInStatement" || node.type === "ForOfStatement";
  const target =
    node.type === "UpdateExpression"
      ? node.argument
      : isLoop || node.type === "AssignmentExpression"
        ? node.left
        : null;
  for (const name of namesIn(target as Pattern | null)) names.add(name);
  for (const child of Object.values(node)) addAssignedNames(child, names);
}

/** The same module, with `const` for each top-level variable whose name is never assigned to. */
export function withConstants(code: string): string {
  const { body } = parse(code, { ecmaVersion: "latest", sourceType: "module" });
  const assigned = new Set<string>();
  addAssignedNames(body, assigned);
  const parts: string[] = [];
  let copied = 0;
  for (const node of body) {
    if (node.type !== "VariableDeclaration" || node.kind !== "var") continue;
    if (node.declarations.some(({ id, init }) => !init || namesIn(id).some((name) => assigned.has(name)))) continue;
    parts.push(code.slice(copied, node.start), "const");
    copied = node.start + "var".length;
  }
  return parts.join("") + code.slice(copied);
}
