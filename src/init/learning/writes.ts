/** Learns what a function's successes change, by variable and key, and what each of those variables then holds. */

import { type Chain, isToolAddress, type PathStep } from "../../chain/index.ts";
import type { Address } from "../../evm/index.ts";
import type { DraftCallee, DraftPlace, DraftStart, Effect, NamedContract } from "../draft.ts";
import { constant, type DraftTerm, type Evaluator, partsOf, read, type Sort, sortOf } from "../terms.ts";
import { type Reads, shapeOf, type Valued } from "./reads.ts";
import type { CallSample, Sampler } from "./sampler.ts";

export interface WriteContext {
  chain: Chain;
  start: DraftStart;
  sampler: Sampler;
  evaluator: Evaluator;
  reads: Reads;
  /** Addresses that one argument chooses from. */
  alternatives: readonly (readonly unknown[])[];
}

/** One variable that one call changed. `known` are the terms' values before that call. */
interface Occurrence {
  path: readonly PathStep[];
  known: readonly Valued[];
}

interface Shape {
  contract: NamedContract;
  variable: string;
  sort: Sort | undefined;
  occurrences: Occurrence[];
}

type Path = (DraftTerm | string)[];

/** With fewer successes, a function has likely not shown all that it does. */
const MIN_SUCCESSES = 6;
/** Entries of one mapping that one function may name, as a transfer names two. */
const MAX_ENTRIES = 3;
/** With more of a struct's fields written, the struct is named whole. */
const MAX_FIELDS = 3;
const MAX_EFFECTS = 10;

const idOf = (path: Path): string => path.map((step) => (typeof step === "string" ? step : step.id)).join("|");
const lengthOf = (path: Path): number =>
  path.reduce((sum, step) => sum + (typeof step === "string" ? 0 : partsOf(step).length), 0);

/** A few choices that together account for every occurrence, or undefined. Each occurrence lists those that fit it. */
function cover(options: readonly Path[][]): Path[] | undefined {
  const chosen: Path[] = [];
  let left = options;
  while (left.length > 0) {
    const counts = new Map<string, { path: Path; count: number }>();
    for (const path of left.flat()) counts.set(idOf(path), { path, count: (counts.get(idOf(path))?.count ?? 0) + 1 });
    const [best] = [...counts.values()].sort((a, b) => b.count - a.count || lengthOf(a.path) - lengthOf(b.path));
    // What accounts for only a few is more likely one value of many.
    if (!best || chosen.length === MAX_ENTRIES || best.count < options.length / (2 * MAX_ENTRIES)) return undefined;
    chosen.push(best.path);
    left = left.filter((paths) => !paths.some((path) => idOf(path) === idOf(best.path)));
  }
  return chosen;
}

export function learnWrites(
  callee: DraftCallee,
  successes: readonly CallSample[],
  given: readonly DraftTerm[],
  context: WriteContext,
): { changes: DraftPlace[] | undefined; effects: Effect[] } {
  const { chain, start, sampler, evaluator, reads } = context;
  if (successes.length < MIN_SUCCESSES) return { changes: undefined, effects: [] };
  const counters = given.filter((term) => term.kind === "read" && term.sort === "number" && term.path.length === 0);
  const terms = [
    ...given,
    ...counters.map((of): DraftTerm => ({ kind: "next", id: `${of.id} + 1`, sort: "number", of })),
  ];
  const shapes = new Map<string, Shape>();
  const whole = new Set<NamedContract>();
  const payees: { address: Address; known: readonly Valued[] }[] = [];
  let isNameable = true;

  const knowns = successes.map((sample) => {
    sampler.enter(sample.state);
    const known = terms.map((term): Valued => [term, evaluator.valueOf(term, sample) ?? 0n]);
    const before = chain.evm.state.snapshot();
    chain.evm.record({ preimages: true });
    sampler.send(callee, sample);
    chain.evm.record({ preimages: false });
    const writes = chain.evm.state.changes(before);
    const isNew = (address: Address): boolean =>
      writes.some((write) => write.kind === "code" && write.address === address);
    for (const write of writes)
      if (write.kind === "balance" && !isNew(write.address)) payees.push({ address: write.address, known });
    for (const change of chain.storage.changes(before)) {
      const { address, variable, path, type } = change;
      if (isNew(address) || isToolAddress(address)) continue;
      const named = start.contracts.find((one) => one.address === address);
      const contract = reads.ownerOf(address, variable);
      if (!named) isNameable = false;
      else if (!contract?.isUnderTest) whole.add(named);
      if (!contract || variable === undefined) continue;
      const key = shapeOf(contract, change);
      const shape = shapes.get(key) ?? { contract, variable, sort: sortOf(type, reads.enums), occurrences: [] };
      shapes.set(key, shape);
      shape.occurrences.push({ path, known });
    }
    return known;
  });

  // Where a caller chooses the token, a function that has moved one of them can move the others.
  for (const choices of context.alternatives) {
    const others = start.contracts.filter(({ address, isUnderTest }) => !isUnderTest && choices.includes(address));
    if (others.some((one) => whole.has(one))) for (const one of others) whole.add(one);
  }
  const places: DraftPlace[] = [...whole].map((contract) => ({ kind: "storage", contract, path: [] }));
  const variables: DraftTerm[] = [];
  for (const { contract, variable, sort, occurrences } of shapes.values()) {
    const full = occurrences[0].path.length;
    for (let depth = full; depth >= 0; depth--) {
      const paths = cover(occurrences.map(({ path, known }) => reads.pathsOf(path.slice(0, depth), known)));
      if (!paths) continue;
      if (!whole.has(contract))
        places.push(...paths.map((path): DraftPlace => ({ kind: "storage", contract, variable, path })));
      if (sort && depth === full) variables.push(...paths.map((path) => read(contract, variable, path, sort)));
      break;
    }
  }
  const ownersOf = ({ address, known }: (typeof payees)[number]): Path[] =>
    reads
      .readingsOf({ kind: "key", type: "address", value: address, encoded: new Uint8Array(0) }, known)
      .map((term) => [term]);
  const owners = cover(payees.map(ownersOf));
  places.push(
    ...(owners ?? [[undefined]]).map(
      ([owner]): DraftPlace => ({ kind: "ether", owner: owner as DraftTerm | undefined }),
    ),
  );
  if (!owners && payees.some(({ address }) => !start.named.some((one) => one.address === address))) isNameable = false;

  const effects = learnEffects(callee, successes, knowns, variables, context);
  return { changes: isNameable ? merged(places) : undefined, effects };
}

/** Leaves out what a shorter path covers, and names a struct whole where many of its fields are written. */
function merged(places: readonly DraftPlace[]): DraftPlace[] {
  const keyOf = (place: DraftPlace): string =>
    place.kind === "ether"
      ? `ether|${place.owner?.id}|`
      : `${[place.contract.name, place.variable ?? [], place.path.length > 0 ? idOf(place.path) : []].flat().join("|")}|`;
  const parentOf = (place: DraftPlace): DraftPlace | undefined =>
    place.kind === "storage" && typeof place.path.at(-1) === "string"
      ? { ...place, path: place.path.slice(0, -1) }
      : undefined;
  const widened = places.map((place) => {
    const parent = parentOf(place);
    const siblings = parent ? places.filter((other) => keyOf(other).startsWith(keyOf(parent))) : [];
    return parent && siblings.length > MAX_FIELDS ? parent : place;
  });
  const unique = [...new Map(widened.map((place) => [keyOf(place), place])).values()];
  return unique.filter((place) => !unique.some((other) => other !== place && keyOf(place).startsWith(keyOf(other))));
}

function learnEffects(
  callee: DraftCallee,
  successes: readonly CallSample[],
  knowns: readonly (readonly Valued[])[],
  variables: readonly DraftTerm[],
  { sampler, evaluator, reads }: WriteContext,
): Effect[] {
  const histories = variables.map((): { before: bigint | undefined; after: bigint | undefined }[] => []);
  for (const sample of variables.length > 0 ? successes : []) {
    sampler.enter(sample.state);
    const located = (variables as (DraftTerm & { kind: "read" })[]).map((term) => {
      const place = evaluator.placeOf(term, sample);
      return { term, place, before: evaluator.at(term, place) };
    });
    sampler.send(callee, sample);
    for (const [index, { term, place, before }] of located.entries())
      histories[index].push({ before, after: evaluator.at(term, place) });
  }

  const effects = variables.flatMap((variable, index): Effect[] => {
    const { sort } = variable;
    if (histories[index].some(({ before }) => before === undefined)) return [];
    const history = histories[index] as { before: bigint; after: bigint }[];
    const explain = (how: Effect["how"], values: readonly bigint[], fixed: readonly bigint[]): Effect[] => {
      if (fixed.includes(values[0]) && values.every((value) => value === values[0]))
        return [{ variable, how, value: constant(sort, values[0]) }];
      // A value that never varied could be the same as anything.
      if (values.every((value) => value === values[0])) return [];
      const position = knowns[0].findIndex(
        ([term], column) =>
          term.sort === sort &&
          term.id !== variable.id &&
          values.every((value, row) => knowns[row][column][1] === value),
      );
      return position < 0 ? [] : [{ variable, how, value: knowns[0][position][0] }];
    };
    const fixed = reads.enums[sort]?.map((_, member) => BigInt(member)) ?? (sort === "bool" ? [0n, 1n] : [0n]);
    const becomes = explain(
      "becomes",
      history.map(({ after }) => after),
      fixed,
    );
    if (sort !== "number" && sort !== "signed") return becomes;
    const grows = explain(
      "grows by",
      history.map(({ before, after }) => after - before),
      [1n],
    );
    const shrinks = explain(
      "shrinks by",
      history.map(({ before, after }) => before - after),
      [1n],
    );
    const wasUnset = history.every(({ before }) => before === 0n);
    return (wasUnset ? [...becomes, ...grows] : [...grows, ...shrinks, ...becomes]).slice(0, 1);
  });
  return effects.slice(0, MAX_EFFECTS);
}
