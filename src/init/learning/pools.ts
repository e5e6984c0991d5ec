/** Chooses the functions that get a handler, and a pool for each argument, from what the tests passed. */

import type { AbiFunction, AbiParameter } from "abitype";
import {
  AbiValueError,
  type Chain,
  componentsOf,
  elementOf,
  functionCoder,
  selectorOf,
  signatureOf,
  toHex,
  ZERO_ADDRESS,
} from "../../chain/index.ts";
import type { Address } from "../../evm/index.ts";
import { changesState, functionsIn } from "../../targets/recording/contracts.ts";
import type { RecordedStep } from "../../targets/recording/steps.ts";
import { identifierOf } from "../../targets/spec/declarations.ts";
import { type Enums, enumsOf, membersOf } from "../../targets/spec/onchain/enums.ts";
import type { DraftCallee, DraftPool, DraftStart, Input, IssuedIds, NamedContract } from "../draft.ts";
import { isFungible, isLikeFunding } from "../funding.ts";
import { unusedName } from "../start.ts";
import { abiValueOf, Evaluator, greatest, type Invocation } from "../terms.ts";
import { FRESH_HASH, plainName } from "./issuing.ts";

const RECEIVE: AbiFunction = { type: "function", name: "receive", inputs: [], outputs: [], stateMutability: "payable" };
const WEI: AbiParameter = { name: "wei", type: "uint256" };
const MAX_LISTED = 4;
const MAX_EXAMPLES = 3;
/** An argument that has worked with more values than this is not what stops a call. */
const MAX_FUSSY_VALUES = 8;
/** Numbers up to this are taken for ids and counts, whose pools stay small so that they meet what exists. */
const SMALL = 50n;
const YEAR = 365n * 86_400n;
/** After these, most of a sequence tests little. */
const DISRUPTIVE = /^(renounce|transferOwnership|pause|kill|shutdown|destroy|revokeRole|upgrade)/i;
const DISRUPTIVE_WEIGHT = 0.2;
/** A setter of an address may cut the system off from one of its parts. */
const SETTER = /^(set|update|change)/;
const ID_NAME = /(id|key|hash)$/;
const TOKEN_NAME = /token|asset|collateral|currency|underlying/i;
/** A name that goes on past that word, as `tokenHolder` does, may well be a person's. */
const MORE_THAN_TOKEN = new RegExp(`(${TOKEN_NAME.source})(?!address|addr|out|${TOKEN_NAME.source})[a-z]{4,}`, "i");

/** A struct as an array of its fields, to any depth. */
function plain(parameter: AbiParameter, value: unknown): unknown {
  const list = elementOf(parameter);
  if (list) return (value as unknown[]).map((member) => plain(list.element, member));
  if (parameter.type !== "tuple") return value;
  return componentsOf(parameter).map((field, index) =>
    plain(field, Array.isArray(value) ? value[index] : Reflect.get(value as object, field.name ?? "")),
  );
}

export function plainArguments(parameters: readonly AbiParameter[], values: readonly unknown[]): unknown[] {
  return parameters.map((parameter, index) => plain(parameter, values[index]));
}

function parametersOf({ inputs, stateMutability }: AbiFunction): AbiParameter[] {
  return stateMutability === "payable" ? [...inputs, WEI] : [...inputs];
}

/** The step as a call of that function, if it is one. */
export function invocationOf(
  step: RecordedStep,
  { contract, item, isReceive }: Pick<DraftCallee, "contract" | "item" | "isReceive">,
): Invocation | undefined {
  if (step.kind !== "call" || step.to !== contract.address) return undefined;
  if (isReceive ? step.data.length > 0 : step.data.length < 4 || selectorOf(step.data) !== functionCoder(item).selector)
    return undefined;
  try {
    const args = isReceive ? [] : plainArguments(item.inputs, functionCoder(item).input.decode(step.data));
    return { caller: step.from, args: item.stateMutability === "payable" ? [...args, step.value] : args };
  } catch (error) {
    if (error instanceof AbiValueError) return undefined;
    throw error;
  }
}

export function distinct<Value>(values: readonly Value[]): Value[] {
  const keyOf = (value: Value): string =>
    JSON.stringify(value, (_, member) => (typeof member === "bigint" ? `${member}n` : member));
  return [...new Map(values.map((value) => [keyOf(value), value])).values()];
}

/** Whether some of its values come from earlier calls. */
function issuesInto(pool: DraftPool): boolean {
  if (pool.kind === "tuple") return pool.fields.some((field) => issuesInto(field.pool));
  return pool.kind === "array" ? issuesInto(pool.element.pool) : pool.kind === "issued" && pool.ids.sources.size > 0;
}

/** Each row has a value for every input. A struct that varies freely may still hold a fussy field, such as a pool's key. */
function narrowInputs(
  inputs: readonly Input[],
  working: readonly (readonly unknown[])[],
  examples: readonly (readonly unknown[])[],
): void {
  for (const [index, input] of inputs.entries()) {
    const { pool } = input;
    const [values, chosen] = [working, examples].map((rows) => rows.map((row) => row[index]));
    const isFree = distinct(values).length > MAX_FUSSY_VALUES;
    if (!isFree && !issuesInto(pool) && !(pool.kind === "range" && pool.max <= SMALL)) {
      input.pool = { kind: "list", values: distinct(chosen) };
    } else if (pool.kind === "tuple") narrowInputs(pool.fields, values as unknown[][], chosen as unknown[][]);
  }
}

/** Rounds up to one significant digit, so that a bound reads well. */
function rounded(value: bigint): bigint {
  const unit = 10n ** BigInt(`${value}`.length - 1);
  return ((value + unit - 1n) / unit) * unit;
}

export class Pools {
  readonly callees: DraftCallee[] = [];
  /** The calls that succeeded in the tests and the set-up. */
  readonly examples = new Map<DraftCallee, Invocation[]>();
  readonly ids: IssuedIds[] = [];
  /** The pool of each argument that is an address. */
  readonly alternatives: Address[][] = [];
  readonly #chain: Chain;
  readonly #start: DraftStart;
  readonly #enums: Enums;
  /** Every value that any function was given, by its type and by the name of its parameter. */
  readonly #seen = new Map<string, unknown[]>();

  constructor(chain: Chain, start: DraftStart, steps: readonly RecordedStep[]) {
    this.#chain = chain;
    this.#start = start;
    this.#enums = enumsOf(chain.build);
    const succeeded = steps.filter((step) => step.kind === "call" && step.succeeded);
    for (const contract of start.contracts) {
      const receives = contract.artifact.abi.some(({ type }) => type === "receive");
      for (const item of [...functionsIn(contract.artifact).filter(changesState), ...(receives ? [RECEIVE] : [])]) {
        const callee: DraftCallee = { label: "", contract, item, isReceive: item === RECEIVE, inputs: [], weight: 1 };
        const all = succeeded.flatMap((step) => invocationOf(step, callee) ?? []);
        for (const { args } of all)
          for (const [index, parameter] of parametersOf(item).entries()) this.#note(parameter, args[index]);
        const examples = contract.isUnderTest ? all : all.filter(({ args }) => !isLikeFunding(start, item, args));
        if (!contract.isUnderTest && examples.length === 0) continue;
        this.callees.push(callee);
        this.examples.set(callee, examples);
      }
    }
    for (const callee of this.callees) {
      const { contract, item } = callee;
      const isOverloaded = functionsIn(contract.artifact).some((other) => other !== item && other.name === item.name);
      const isAlone = this.callees.every((other) => other.contract === contract);
      callee.label = `${isAlone ? "" : `${contract.name}.`}${isOverloaded ? signatureOf(item) : item.name}`;
      const rewires = SETTER.test(item.name) && item.inputs.length === 1 && item.inputs[0].type === "address";
      if (rewires || DISRUPTIVE.test(item.name)) callee.weight = DISRUPTIVE_WEIGHT;
      for (const [index, parameter] of parametersOf(item).entries()) {
        const wanted = identifierOf(parameter.name?.replace(/^_+(?=[a-z])|_+$/gi, ""), index);
        const isTaken = unusedName(wanted, start.named) !== wanted;
        const name =
          parameter === WEI ? "wei" : unusedName(isTaken ? `${wanted}Arg` : wanted, [...start.named, ...callee.inputs]);
        const seen = (this.examples.get(callee) ?? []).map(({ args }) => args[index]);
        callee.inputs.push(this.#inputOf(name, parameter, seen, callee));
      }
    }
  }

  /** For a function that hardly ever accepts mixed values, as with a signature: each fussy argument is one that has worked. */
  narrow(callee: DraftCallee, successes: readonly Invocation[]): void {
    const working = [...(this.examples.get(callee) ?? []), ...successes].map(({ args }) => args);
    const examples = distinct(working).slice(0, MAX_EXAMPLES);
    narrowInputs(callee.inputs, working, examples);
  }

  #note(parameter: AbiParameter, value: unknown): void {
    const list = elementOf(parameter);
    if (list)
      for (const member of value as unknown[])
        this.#note({ ...list.element, name: parameter.name?.replace(/s$/, "") }, member);
    else if (parameter.type === "tuple")
      componentsOf(parameter).forEach((field, index) => void this.#note(field, (value as unknown[])[index]));
    else {
      for (const key of [parameter.type, `${parameter.type} ${plainName(parameter.name)}`]) {
        this.#seen.set(key, distinct([...(this.#seen.get(key) ?? []), value]));
      }
    }
  }

  #inputOf(name: string, parameter: AbiParameter, seen: readonly unknown[], callee: DraftCallee): Input {
    return { name, parameter, pool: this.#poolOf(parameter, seen, callee) };
  }

  #poolOf(parameter: AbiParameter, own: readonly unknown[], callee: DraftCallee): DraftPool {
    const { type } = parameter;
    const list = elementOf(parameter);
    if (list) {
      const member = { ...list.element, name: parameter.name?.replace(/s$/, "") };
      const element = this.#inputOf("", member, own.flat(), callee);
      const longest = Math.min(MAX_LISTED, Math.max(2, ...own.map((array) => (array as unknown[]).length)));
      return { kind: "array", element, min: list.length ?? 1, max: list.length ?? longest };
    }
    if (type === "tuple") {
      const fields = componentsOf(parameter).map((field, index) =>
        this.#inputOf(
          field.name ?? "",
          field,
          own.map((value) => (value as unknown[])[index]),
          callee,
        ),
      );
      return { kind: "tuple", fields };
    }
    const listed = (values: readonly unknown[]): DraftPool => ({ kind: "list", values: distinct(values) });
    const members = membersOf(parameter, this.#enums);
    if (members) return listed(members.map((_, index) => BigInt(index)));
    if (type === "bool") return listed([false, true]);
    const alike = parameter.name ? (this.#seen.get(`${type} ${plainName(parameter.name)}`) ?? []) : [];
    const isId = ID_NAME.test(plainName(parameter.name));
    const hashes = type === "uint256" ? (alike as bigint[]).filter((id) => id >> 160n > 0n) : [];
    if (isId && hashes.length > 0) return this.#issued(parameter, [...hashes.slice(0, MAX_LISTED), 0n]);
    if (type.includes("int")) return this.#rangeOf(parameter, (own.length > 0 ? own : alike) as bigint[]);
    if (type === "address") {
      const addresses = this.#addressesOf(parameter, (own.length > 0 ? own : alike) as Address[], callee);
      this.alternatives.push(addresses);
      return listed(addresses);
    }
    const seen = distinct([...own, ...alike]).slice(0, MAX_LISTED);
    if (type === "string") return listed([...seen, "a"]);
    if (type === "bytes") return listed([...seen, "0x"]);
    const size = type === "function" ? 24 : Number(type.slice("bytes".length));
    const known =
      seen.length > 0
        ? seen
        : [...this.#rolesOf(parameter, callee), ...(this.#seen.get(type) ?? [])].slice(0, MAX_LISTED);
    const values = [...known, FRESH_HASH.slice(0, 2 + 2 * size), toHex(new Uint8Array(size))];
    return isId && size === 32 ? this.#issued(parameter, values) : listed(values);
  }

  #issued(parameter: AbiParameter, values: readonly unknown[]): DraftPool {
    const isSame = ({ parameter: { type, name } }: IssuedIds): boolean =>
      type === parameter.type && plainName(name) === plainName(parameter.name);
    let ids = this.ids.find(isSame);
    if (!ids) {
      const stem = identifierOf(parameter.name?.replace(/^_+|_+$/g, ""), 0).replace(/^./, (first) =>
        first.toUpperCase(),
      );
      const name = unusedName(`known${stem}s`, [...this.#start.named, ...this.ids]);
      ids = { name, parameter, values: distinct(values), sources: new Map() };
      this.ids.push(ids);
    }
    return { kind: "issued", ids };
  }

  /** The contract's own constants, for an argument that names a role. */
  #rolesOf({ name = "", type }: AbiParameter, { contract }: DraftCallee): unknown[] {
    if (type !== "bytes32" || !/role/i.test(name)) return [];
    const getters = functionsIn(contract.artifact).filter(
      (item) => /^[A-Z_]+$/.test(item.name) && item.inputs.length === 0 && item.outputs[0]?.type === type,
    );
    return getters.flatMap((item) => this.#ask(contract, item, "bytes32") ?? []);
  }

  #ask(contract: NamedContract, item: AbiFunction, sort: "address" | "bytes32"): unknown {
    const value = new Evaluator(this.#chain).valueOf(
      { kind: "view", id: "", sort, contract, item },
      { caller: ZERO_ADDRESS, args: [] },
    );
    return value === undefined ? undefined : abiValueOf(sort, value);
  }

  #rangeOf({ name = "", type }: AbiParameter, seen: readonly bigint[]): DraftPool {
    const isSigned = !type.startsWith("u");
    const limit = (1n << BigInt(Number(type.replace(/\D/g, "")) - Number(isSigned))) - 1n;
    const sizes = seen.map((value) => (value < 0n ? -value : value)).filter((size) => size < limit / 2n);
    const now = this.#chain.evm.state.environment("timestamp");
    let max: bigint;
    if (/deadline|expir|until|timestamp|unlock(At|Time)|(start|end)(Time|At)?$/i.test(name)) {
      max = rounded(greatest([...sizes, now]) + 2n * YEAR);
    } else if (sizes.some((size) => size > 0n)) {
      const largest = greatest(sizes);
      max = largest <= SMALL ? largest + 3n : rounded(2n * largest);
    } else if (/(^_?|[a-z])(id|index|idx|nonce|count|epoch|round|slot)_?$/i.test(name) || sizes.length > 0) max = 3n;
    else if (/bps|fee|percent|rate|ratio|basis/i.test(name)) max = 10_000n;
    else if (/duration|period|delay|seconds|time/i.test(name)) max = YEAR;
    else max = this.#usualAmount();
    if (max > limit) max = limit;
    return { kind: "range", min: isSigned ? -max : 0n, max };
  }

  #usualAmount(): bigint {
    const amounts = ["amount", "value", "assets", "wei"].flatMap(
      (name) => (this.#seen.get(`uint256 ${name}`) ?? []) as bigint[],
    );
    const usual = amounts.filter((amount) => amount > 0n && amount < 2n ** 128n).sort((a, b) => (a < b ? -1 : 1));
    return usual.length > 0 ? rounded(2n * usual[usual.length >> 1]) : 10n ** 21n;
  }

  #addressesOf(
    { name = "", internalType = "" }: AbiParameter,
    seen: readonly Address[],
    { contract, item }: DraftCallee,
  ): Address[] {
    const { accounts, contracts, named } = this.#start;
    // Any other code would make every rule void.
    if (/^upgrade/i.test(item.name)) {
      const getter = functionsIn(contract.artifact).find(
        (one) => one.name === "implementation" && one.inputs.length === 0,
      );
      const current =
        this.#chain.implementationOf(contract.address) ?? (getter && this.#ask(contract, getter, "address"));
      if (current) return [current as Address, ZERO_ADDRESS];
    }
    const isAccount = (address: Address): boolean => accounts.some((one) => one.address === address);
    const hasName = (address: Address): boolean => named.some((one) => one.address === address);
    const others = seen.filter((address) => address !== ZERO_ADDRESS && !isAccount(address));
    const wanted = this.#chain.build.artifacts.find((artifact) => internalType === `contract ${artifact.name}`);
    const word = plainName(name).replace(/address|addr/, "");
    const fitting = contracts.filter((one) => {
      const offered = functionsIn(one.artifact).map(signatureOf);
      if (functionsIn(wanted).length > 0)
        return functionsIn(wanted).every((needed) => offered.includes(signatureOf(needed)));
      if (TOKEN_NAME.test(name) && isFungible(one)) return true;
      return (
        one !== contract &&
        word.length > 4 &&
        [one.name, one.artifact.name].some((text) => text.toLowerCase().endsWith(word))
      );
    });
    const known = distinct([...others.filter(hasName), ...others.filter((address) => !hasName(address)).slice(0, 2)]);
    const usesContracts = known.some((address) => this.#chain.evm.state.codeBase(address) >= 0);
    const found =
      seen.some(isAccount) || (seen.length > 0 && !usesContracts) ? [] : fitting.map(({ address }) => address);
    const people =
      seen.some(isAccount) || (!usesContracts && (found.length === 0 || (!wanted && MORE_THAN_TOKEN.test(name))))
        ? accounts.map(({ address }) => address)
        : [];
    const chosen = distinct([...people, ...known, ...found.slice(0, MAX_LISTED)]);
    // A setter that is only ever given the value that it has would show no effect.
    const spare = chosen.length < 2 && SETTER.test(item.name) ? accounts.slice(-1) : [];
    return [...chosen, ...spare.map(({ address }) => address), ZERO_ADDRESS];
  }
}
