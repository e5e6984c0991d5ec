/** Finds the state that a function looks at, as terms: each variable that it reads, keyed by what the call was given. */

import { type Chain, keccakWord, type PathStep, type StorageValue } from "../../chain/index.ts";
import type { Address } from "../../evm/index.ts";
import { spread } from "../../support/spread.ts";
import { changesState, functionsIn } from "../../targets/recording/contracts.ts";
import { type Enums, enumsOf } from "../../targets/spec/onchain/enums.ts";
import type { DraftCallee, DraftStart, NamedContract } from "../draft.ts";
import {
  CALLER,
  constant,
  type DraftTerm,
  type Evaluator,
  inputTerms,
  integerOf,
  NOW,
  partsOf,
  read,
  type Sort,
  sortOf,
  sortOfParameter,
} from "../terms.ts";
import type { CallSample, Sampler } from "./sampler.ts";

/** A term with its value in one call. */
export type Valued = readonly [term: DraftTerm, value: bigint];

const TRACED_PER_OUTCOME = 10;
const MAX_READ_TERMS = 48;
const MAX_VIEW_TERMS = 16;
/** Equal values leave open which of them a key was. */
const MAX_READINGS_OF_ONE = 8;
/** In terms, itself included. Longer ones are no longer read at a glance. */
const MAX_TERM_SIZE = 6;
/** A term stands for a read if it fits this share of the calls that make such a read. */
const FITTING_SHARE = 0.8;

export class Reads {
  readonly enums: Enums;
  readonly #chain: Chain;
  readonly #start: DraftStart;
  readonly #sampler: Sampler;
  readonly #evaluator: Evaluator;
  readonly #hashes: ReadonlySet<bigint>;

  constructor(chain: Chain, start: DraftStart, sampler: Sampler, evaluator: Evaluator) {
    this.#chain = chain;
    this.#start = start;
    this.#sampler = sampler;
    this.#evaluator = evaluator;
    this.enums = enumsOf(chain.build);
    this.#hashes = new Set(chain.build.literals.strings.map(keccakWord));
  }

  /** The contract at an address, if a spec can name that variable of it. */
  ownerOf(address: Address, variable: string | undefined): NamedContract | undefined {
    const contract = this.#start.contracts.find((one) => one.address === address);
    return contract?.artifact.storageLayout.storage.some(({ label }) => label === variable) ? contract : undefined;
  }

  /** What a step of a path may have been: a field's name, or the terms that had the key's value. */
  readingsOf(step: PathStep, known: readonly Valued[]): (DraftTerm | string)[] {
    if (step.kind === "field") return [step.name];
    if (step.kind === "length") return ["length"];
    const sort = step.kind === "index" ? "number" : sortOf(step.type, this.enums);
    const key = step.kind === "index" ? step.index : integerOf(step.value);
    if (!sort || key === undefined) return [];
    const terms = known.flatMap(([term, value]) =>
      term.sort === sort && value === key && term.kind !== "now" ? [term] : [],
    );
    return this.#hasName(sort, key) ? [...terms, constant(sort, key)] : terms;
  }

  pathsOf(path: readonly PathStep[], known: readonly Valued[]): (DraftTerm | string)[][] {
    return path.reduce<(DraftTerm | string)[][]>(
      (paths, step) =>
        paths
          .flatMap((start) => this.readingsOf(step, known).map((reading) => [...start, reading]))
          .slice(0, MAX_READINGS_OF_ONE),
      [[]],
    );
  }

  /** The inputs, the caller and the time, then what the function reads, then its contract's plain getters. */
  termsOf(callee: DraftCallee): DraftTerm[] {
    const given = [...inputTerms(callee.inputs, this.enums), CALLER, NOW];
    const fits = new Map<string, { term: DraftTerm; shape: string; calls: number }>();
    const shapes = new Map<string, number>();
    for (const sample of this.#someOf(callee)) {
      const found = this.#trace(callee, sample, given);
      for (const shape of found.shapes) shapes.set(shape, (shapes.get(shape) ?? 0) + 1);
      for (const [term, shape] of found.terms)
        fits.set(term.id, { term, shape, calls: (fits.get(term.id)?.calls ?? 0) + 1 });
    }
    const reads = [...fits.values()]
      .filter(({ shape, calls }) => calls >= FITTING_SHARE * (shapes.get(shape) ?? 0))
      .map(({ term }) => term)
      .sort((a, b) => partsOf(a).length - partsOf(b).length)
      .slice(0, MAX_READ_TERMS);
    return [...given, ...reads, ...this.#viewsOf(callee.contract)];
  }

  #hasName(sort: Sort, value: bigint): boolean {
    if (sort === "address") return value === 0n || this.#start.named.some(({ address }) => BigInt(address) === value);
    return sort === "bytes32" ? value === 0n || this.#hashes.has(value) : sort !== "number" && sort !== "signed";
  }

  /** Constants, immutables and what lies in slots that no layout describes can be had only through a getter. */
  #viewsOf(contract: NamedContract): DraftTerm[] {
    const variables = contract.artifact.storageLayout.storage.map(({ label }) => label.replace(/^(s_|_+)/, ""));
    const views = functionsIn(contract.artifact).flatMap((item): DraftTerm[] => {
      const sort = item.outputs.length === 1 && sortOfParameter(item.outputs[0], this.enums);
      if (!sort || sort === "bytes32" || changesState(item) || item.inputs.length > 0 || variables.includes(item.name))
        return [];
      return [{ kind: "view", id: `${contract.name}.${item.name}()`, sort, contract, item }];
    });
    return views.slice(0, MAX_VIEW_TERMS);
  }

  /** A few calls for each outcome, spread over the run. */
  #someOf(callee: DraftCallee): CallSample[] {
    const groups = new Map<string | undefined, CallSample[]>();
    for (const sample of this.#sampler.samples.get(callee) ?? []) {
      const group = groups.get(sample.revert?.site) ?? [];
      groups.set(sample.revert?.site, group);
      group.push(sample);
    }
    return [...groups.values()].flatMap((group) => spread(group, TRACED_PER_OUTCOME));
  }

  #trace(
    callee: DraftCallee,
    sample: CallSample,
    given: readonly DraftTerm[],
  ): { terms: [DraftTerm, shape: string][]; shapes: Set<string> } {
    const { evm, storage } = this.#chain;
    const slots = new Map<string, [Address, bigint]>();
    this.#sampler.enter(sample.state);
    const stop = evm.observe({
      storage: (access, address, slot) => void (access === "read" && slots.set(`${address} ${slot}`, [address, slot])),
    });
    evm.record({ preimages: true });
    this.#sampler.send(callee, sample);
    evm.record({ preimages: false });
    stop();
    storage.learn();
    const values = [...slots.values()].flatMap(([address, slot]) =>
      storage.locate(address, slot).map((value): [Address, StorageValue] => [address, value]),
    );

    this.#sampler.enter(sample.state);
    const known = given.map((term): Valued => [term, this.#evaluator.valueOf(term, sample) ?? 0n]);
    const terms: [DraftTerm, string][] = [];
    const shapes = new Set<string>();
    for (const [address, value] of values) {
      const contract = this.ownerOf(address, value.variable);
      const sort = sortOf(value.type, this.enums);
      if (!contract || !sort) continue;
      const shape = shapeOf(contract, value);
      shapes.add(shape);
      for (const path of this.pathsOf(value.path, known)) {
        const term = read(contract, value.variable, path, sort);
        if (partsOf(term).length > MAX_TERM_SIZE || known.some(([other]) => other.id === term.id)) continue;
        known.push([term, this.#evaluator.at(term as DraftTerm & { kind: "read" }, value) ?? 0n]);
        terms.push([term, shape]);
      }
    }
    return { terms, shapes };
  }
}

/** Equal for all entries of one mapping, and for the same field of them. */
export function shapeOf(
  { name }: NamedContract,
  { variable, path }: { variable?: string; path: readonly PathStep[] },
): string {
  return [name, variable, ...path.map((step) => (step.kind === "field" ? step.name : step.kind))].join(" ");
}
