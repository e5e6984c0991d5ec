/** Values, pools, terms and conditions, as a spec writes them. */

import type { AbiParameter } from "abitype";
import { componentsOf, elementOf, keccak, signatureOf, toHex, ZERO_ADDRESS } from "../../chain/index.ts";
import type { Build } from "../../project/build.ts";
import { functionsIn } from "../../targets/recording/contracts.ts";
import { type Enums, enumsOf, membersOf } from "../../targets/spec/onchain/enums.ts";
import type { DraftCallee, DraftStart, Input, NamedContract } from "../draft.ts";
import { FRESH_TEXT } from "../learning/issuing.ts";
import { abiValueOf, type Comparison, type Condition, type DraftTerm, dependsOnState, partsOf } from "../terms.ts";
import { array, arrow, type CodeLayout, call, chain, flat, object } from "./layout.ts";
import { stepsInto } from "./storage-path.ts";

const MAX_WORD = (1n << 256n) - 1n;

export function numberText(value: bigint): string {
  if (value === MAX_WORD) return "MAX_UINT256";
  if (value < 0n) return numberText(-value).includes(" ") ? `${value}n` : `-${numberText(-value)}`;
  const zeros = /0*$/.exec(`${value}`)?.[0].length ?? 0;
  if (zeros < 9) return `${value < 10_000n ? value : `${value}`.replace(/\B(?=(\d{3})+$)/g, "_")}n`;
  const leading = value / 10n ** BigInt(zeros);
  return `${leading === 1n ? "" : `${leading}n * `}10n ** ${zeros}n`;
}

/** The texts of the sources, by their hashes. */
export function textsByHash(build: Build): Map<string, string> {
  const texts = [FRESH_TEXT, ...build.literals.strings.filter((text) => /^[\w .:-]{1,60}$/.test(text))];
  return new Map(texts.map((text) => [toHex(keccak(text)), text]));
}

/** The names that a function of the inputs has to take. */
export function parametersFor(
  terms: readonly (DraftTerm | undefined)[],
  { inputs }: DraftCallee,
  withCaller = true,
): string {
  const parts = terms.flatMap((term) => (term ? partsOf(term) : []));
  const names = inputs
    .map(({ name }) => name)
    .filter((name) => parts.some((part) => part.kind === "input" && part.names[0] === name));
  if (withCaller && parts.some(({ kind }) => kind === "caller")) names.push("caller");
  return names.length > 0 ? `{ ${names.join(", ")} }` : "";
}

export class Expressions {
  readonly #start: DraftStart;
  readonly #enums: Enums;
  readonly #texts: Map<string, string>;

  constructor(start: DraftStart, build: Build) {
    this.#start = start;
    this.#enums = enumsOf(build);
    this.#texts = textsByHash(build);
  }

  address(address: string): string {
    if (address === ZERO_ADDRESS) return "ZERO_ADDRESS";
    const contract = this.#start.contracts.find((one) => one.address === address);
    if (contract) return `${contract.name}.address`;
    return this.#start.named.find((one) => one.address === address)?.name ?? JSON.stringify(address);
  }

  value(parameter: AbiParameter, value: unknown): CodeLayout {
    const list = elementOf(parameter);
    if (list) return array((value as unknown[]).map((member) => this.value(list.element, member)));
    if (parameter.type === "tuple") {
      const fields = componentsOf(parameter);
      const members = fields.map((field, index) =>
        this.value(field, Array.isArray(value) ? value[index] : Reflect.get(value as object, field.name ?? "")),
      );
      return fields.every(({ name }) => name)
        ? object(fields.map(({ name = "" }, index) => [name, members[index]]))
        : array(members);
    }
    const member = membersOf(parameter, this.#enums)?.[Number(value)];
    if (member) return JSON.stringify(member);
    if (typeof value === "bigint" || typeof value === "number") return numberText(BigInt(value));
    if (parameter.type === "address") return this.address(value as string);
    if (parameter.type !== "bytes32") return JSON.stringify(value instanceof Uint8Array ? toHex(value) : value);
    const text = this.#texts.get(value as string);
    return text
      ? `s.hash(${JSON.stringify(text)})`
      : BigInt(value as string) === 0n
        ? "ZERO_HASH"
        : JSON.stringify(value);
  }

  values(parameter: AbiParameter, values: readonly unknown[]): CodeLayout {
    return array(values.map((value) => this.value(parameter, value)));
  }

  pool({ parameter, pool }: Input): CodeLayout {
    switch (pool.kind) {
      case "issued":
        return pool.ids.sources.size > 0 ? arrow("", pool.ids.name) : this.values(parameter, pool.ids.values);
      case "range":
        return call("range", numberText(pool.min), numberText(pool.max));
      case "array":
        return call(
          "arrayOf",
          this.pool(pool.element),
          object([
            ["min", `${pool.min}`],
            ["max", `${pool.max}`],
          ]),
        );
      case "tuple": {
        const isNamed = pool.fields.every(({ name }) => name);
        const fields = pool.fields.map((field) => [field.name, this.pool(field)] as const);
        return call("tuple", isNamed ? object(fields) : array(fields.map(([, code]) => code)));
      }
      case "list": {
        const { accounts } = this.#start;
        const hasAll = accounts.every(({ address }) => pool.values.includes(address));
        const rest = hasAll
          ? pool.values.filter((value) => !accounts.some(({ address }) => address === value))
          : pool.values;
        if (hasAll && rest.length === 0) return "accounts";
        return array([...(hasAll ? ["...accounts"] : []), ...rest.map((value) => this.value(parameter, value))]);
      }
    }
  }

  /** How a contract's function is named after the contract's variable. */
  member({ artifact }: NamedContract, item: DraftCallee["item"]): string {
    const rivals = functionsIn(artifact).filter(
      ({ name, inputs }) => name === item.name && inputs.length === item.inputs.length,
    );
    return rivals.length > 1 ? `[${JSON.stringify(signatureOf(item))}]` : `.${item.name}`;
  }

  /** With `isAfter`, the code runs after the call, and the keys are still those from before it. */
  location(contract: NamedContract, variable: string, path: readonly (DraftTerm | string)[], isAfter = false): string {
    const steps = stepsInto(contract, variable, path);
    return steps.reduce((text, step, index) => {
      if (step.kind === "field" || step.kind === "length")
        return `${text}.${step.kind === "field" ? step.name : "length"}`;
      const key = flat(this.term(step.term, isAfter));
      return step.kind === "key" && steps[index - 1].kind === "key"
        ? `${text.slice(0, -1)}, ${key})`
        : `${text}(${key})`;
    }, `${contract.name}.storage`);
  }

  /** The term's value before the call, also from code that runs after it. */
  term(term: DraftTerm, isAfter = false): CodeLayout {
    if (term.kind === "next") return `${flat(this.term(term.of, isAfter))} + 1n`;
    if (isAfter && dependsOnState(term) && term.kind !== "now") return call("before", arrow("", this.term(term)));
    switch (term.kind) {
      case "caller":
        return "caller";
      case "now":
        return "s.now()";
      case "input":
        return term.isLength ? `BigInt(${term.names.join(".")}.length)` : term.names.join(".");
      case "view":
        return `${term.contract.name}${this.member(term.contract, term.item)}()`;
      case "read":
        return call("s.read", this.location(term.contract, term.variable, term.path));
      case "constant": {
        const { sort, value } = term;
        const type = sort === "number" || sort === "signed" ? "int256" : sort.startsWith("enum") ? "uint8" : sort;
        return this.value({ type, internalType: sort }, abiValueOf(sort, value));
      }
    }
  }

  comparison({ left, operator, right }: Comparison): CodeLayout {
    if (left.sort !== "bool" || right.kind !== "constant") return chain(operator, [this.term(left), this.term(right)]);
    const wantsTrue = (operator === "===") === (right.value !== 0n);
    return wantsTrue ? this.term(left) : `!${flat(this.term(left))}`;
  }

  condition({ join, parts }: Condition): CodeLayout {
    return chain(
      join,
      parts.map((part) => this.comparison(part)),
    );
  }
}
