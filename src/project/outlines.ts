/** Contracts as the scan sees them: what they inherit, and which one a name means. */

import { InputError } from "../support/errors.ts";
import { isNamedBy, splitReference } from "./artifacts.ts";
import type { Outline } from "./project.ts";
import type { Declaration } from "./scan.ts";
import type { SourceFile, Sources } from "./sources.ts";

export interface Declared {
  source: SourceFile;
  contract: Declaration;
}

export function idOf({ source, contract }: Declared): string {
  return `${source.name}:${contract.name}`;
}

export function declaredIn(files: readonly SourceFile[]): Declared[] {
  return files.flatMap((source) => source.contracts.map((contract) => ({ source, contract })));
}

export function outline(sources: Sources, files: readonly SourceFile[]): Outline[] {
  const parents = new Map<Declaration, Declared[]>();
  const parentsOf = ({ source, contract }: Declared): Declared[] => {
    const found = parents.get(contract) ?? contract.bases.flatMap((base) => lookUp(sources, source, base) ?? []);
    parents.set(contract, found);
    return found;
  };
  return declaredIn(files).map((declared) => {
    const family = new Map([[declared.contract, declared]]);
    for (const member of family.values()) for (const parent of parentsOf(member)) family.set(parent.contract, parent);
    const members = [...family.keys()];
    const functions = new Map<string, Outline["functions"][number]>();
    for (const member of members) {
      for (const entry of member.functions) functions.set(entry.hasParameters ? `${entry.name}(` : entry.name, entry);
    }
    return {
      id: idOf(declared),
      name: declared.contract.name,
      path: declared.source.name,
      kind: declared.contract.kind,
      functions: [...functions.values()],
      asserts: members.some((member) => member.asserts),
      endpoints: endpointsOf(members),
      bases: [...family.values()].slice(1).map(idOf),
    };
  });
}

/** `family` is nearest first. Where a contract has several bases, that is not the order in which `super` visits them. */
function endpointsOf(family: readonly Declaration[]): Outline["endpoints"] {
  const endpoints = family.flatMap(({ stages }) => stages.creation?.endpoints ?? []);
  const setUps = family.flatMap(({ stages }) => stages.setUp ?? []);
  const isLine = family.every(
    ({ bases }, index) => bases.length <= 1 || !family.slice(index + 1).some(({ stages }) => stages.setUp),
  );
  for (const [index, setUp] of setUps.entries()) {
    if (!isLine && index < setUps.length - 1 && setUp !== family[0].stages.setUp) break;
    endpoints.push(...setUp.endpoints);
    if (!setUp.callsSuper) break;
  }
  return endpoints;
}

/** Follows imports, aliases and namespaces from a file to the contract that a name means there. */
function lookUp(sources: Sources, from: SourceFile, name: string): Declared | undefined {
  const queue = new Map<string, [SourceFile, string]>([["", [from, name]]]);
  for (const [source, wanted] of queue.values()) {
    const contract = source.contracts.find((candidate) => candidate.name === wanted);
    if (contract) return { source, contract };
    const [head, ...rest] = wanted.split(".");
    for (const [index, target] of sources.importsOf(source).entries()) {
      const { symbols, namespace } = source.imports[index];
      const original = symbols ? symbols.find(([local]) => local === head)?.[1] : head;
      if (!target || original === undefined || (namespace !== undefined && namespace !== head)) continue;
      const next = (namespace === undefined ? [original, ...rest] : rest).join(".");
      queue.set(`${target.name}:${next}`, [target, next]);
    }
  }
  return undefined;
}

/** The contracts that a reference can mean, from the first group of files that has any. */
export function matching(reference: string, groups: readonly (() => SourceFile[])[]): Declared[] {
  const [, name] = splitReference(reference);
  for (const group of groups) {
    const matches = declaredIn(
      group().filter((source) => source.contracts.some((contract) => contract.name === name)),
    ).filter(({ source, contract }) => isNamedBy({ name: contract.name, path: source.name }, reference));
    const exact = matches.filter((match) => idOf(match) === reference);
    if (matches.length > 0) return exact.length > 0 ? exact : matches;
  }
  return [];
}

export function onlyMatch(reference: string, matches: readonly Declared[]): Declared {
  if (matches.length === 0) throw new InputError(`The project has no contract named ${reference}.`);
  if (matches.length > 1) {
    throw new InputError(`${reference} could mean ${matches.map(idOf).join(" or ")}. Use one of these full names.`);
  }
  return matches[0];
}
