/** Values, types and a draft's terms as Solidity expressions, with the structs that they need. */

import type { AbiParameter } from "abitype";
import { checksum } from "ox/Address";
import { componentsOf, elementOf, signatureOf, toHex } from "../../chain/index.ts";
import type { Build } from "../../project/build.ts";
import { solidityString } from "../../support/printable.ts";
import type { DraftHandler, Named } from "../draft.ts";
import { plainArguments } from "../learning/pools.ts";
import { abiValueOf, type Comparison, type DraftTerm } from "../terms.ts";
import { textsByHash } from "./expressions.ts";
import { block, identifier, numberText } from "./solidity-text.ts";
import { stepsInto } from "./storage-path.ts";

export class SolidityValues {
  readonly #named: readonly Named[];
  readonly #texts: Map<string, string>;
  /** Each struct's name and declaration, by its fields. */
  readonly #structs = new Map<string, { name: string; text: string[] }>();

  constructor(named: readonly Named[], build: Build) {
    this.#named = named;
    this.#texts = textsByHash(build);
  }

  /** The declarations of the structs that have been used so far. */
  get structs(): string[][] {
    return [...this.#structs.values()].map(({ text }) => text);
  }

  address(address: string): string {
    const named = this.#named.find((one) => one.address === address);
    if (named) return identifier(named.name);
    return BigInt(address) === 0n ? "address(0)" : checksum(address);
  }

  type(parameter: AbiParameter): string {
    const list = elementOf(parameter);
    if (list) return `${this.type(list.element)}[${list.length ?? ""}]`;
    if (parameter.type !== "tuple") return parameter.type.replace("function", "bytes24");
    return this.struct(
      parameter.internalType?.replace(/\[.*/, "").replace(/.*[ .]/, "") ?? "Tuple",
      componentsOf(parameter),
    );
  }

  struct(wanted: string, fields: readonly AbiParameter[]): string {
    const body = fields.map((field, index) => `${this.type(field)} ${identifier(field.name || `field${index}`)};`);
    const key = body.join();
    const name = this.#structs.get(key)?.name ?? `${wanted}${this.#structs.size + 1}`;
    this.#structs.set(key, { name, text: block(`struct ${name}`, body) });
    return name;
  }

  scalar({ type }: AbiParameter, value: unknown): string {
    if (typeof value === "boolean") return `${value}`;
    if (typeof value === "bigint" || typeof value === "number") return `${type}(${numberText(BigInt(value))})`;
    if (type === "address") return this.address(value as string);
    if (type === "string") return `string(${solidityString(value as string)})`;
    const hex = value instanceof Uint8Array ? toHex(value) : (value as string);
    const text = type === "bytes32" && this.#texts.get(hex);
    if (text) return `keccak256(${solidityString(text)})`;
    return type === "bytes32" && BigInt(hex) === 0n ? "bytes32(0)" : `${this.type({ type })}(hex"${hex.slice(2)}")`;
  }

  /** Statements that give `target` a value. */
  assign(target: string, parameter: AbiParameter, value: unknown): string[] {
    const list = elementOf(parameter);
    const members = value as unknown[];
    if (list) {
      const made = list.length === undefined ? [`${target} = new ${this.type(parameter)}(${members.length});`] : [];
      return [...made, ...members.flatMap((member, index) => this.assign(`${target}[${index}]`, list.element, member))];
    }
    if (parameter.type !== "tuple") return [`${target} = ${this.scalar(parameter, value)};`];
    return componentsOf(parameter).flatMap((field, index) =>
      this.assign(`${target}.${identifier(field.name || `field${index}`)}`, field, members[index]),
    );
  }

  /** Arrays and structs are built in variables, whose statements are added to `text`. */
  arguments(inputs: readonly AbiParameter[], values: readonly unknown[], text: string[]): string[] {
    return plainArguments(inputs, values).map((value, index) => {
      if (!Array.isArray(value)) return this.scalar(inputs[index], value);
      const name = `value${text.length}`;
      text.push(`${this.type(inputs[index])} memory ${name};`, ...this.assign(name, inputs[index], value));
      return name;
    });
  }

  calldata(item: DraftHandler["item"], values: readonly unknown[], text: string[]): string {
    return `abi.encodeWithSignature(${[`"${signatureOf(item)}"`, ...this.arguments(item.inputs, values, text)].join(", ")})`;
  }

  /** The arguments of `load` for a variable, without its contract. */
  place({ contract, variable, path }: DraftTerm & { kind: "read" }): { slot: string; offset: string; size: string } {
    let [slot, offset, size] = ["", "0", "32"];
    for (const step of stepsInto(contract, variable, path)) {
      const bytes = BigInt(step.type.numberOfBytes);
      [offset, size] = ["0", `${bytes}`];
      if (step.kind === "key") slot = `entry(abi.encode(${this.term(step.term)}), ${slot})`;
      else if (step.kind === "field") {
        const own = step.slot.length > 20 ? `0x${BigInt(step.slot).toString(16).padStart(64, "0")}` : step.slot;
        slot = slot === "" ? own : own === "0" ? slot : `${slot} + ${own}`;
        offset = `${step.offset}`;
      } else if (step.kind === "index") {
        const [start, index] = [step.isDynamic ? `entry("", ${slot})` : slot, `(${this.term(step.term)})`];
        slot = bytes > 16n ? `${start} + ${index} * ${(bytes + 31n) / 32n}` : `${start} + ${index} / ${32n / bytes}`;
        if (bytes <= 16n) offset = `(${index} % ${32n / bytes}) * ${bytes}`;
      }
    }
    return { slot, offset, size };
  }

  /** As one word, in the way that the ABI pads it. A signed value of storage is not extended. */
  word(term: DraftTerm): string {
    if (term.kind === "read") {
      const { slot, offset, size } = this.place(term);
      return `load(${this.address(term.contract.address)}, ${slot}, ${offset}, ${size})`;
    }
    if (term.kind === "view") return `ask(${this.address(term.contract.address)}, "${signatureOf(term.item)}")`;
    const text = this.term(term);
    return term.sort === "bool"
      ? `(${text} ? 1 : 0)`
      : term.sort === "address"
        ? `uint160(${text})`
        : `uint256(${text})`;
  }

  term(term: DraftTerm): string {
    const { sort } = term;
    switch (term.kind) {
      case "caller":
        return "call.caller";
      case "now":
        return "block.timestamp";
      case "next":
        return `${this.term(term.of)} + 1`;
      case "input":
        return `x.${term.names.map(identifier).join(".")}${term.isLength ? ".length" : ""}`;
      case "constant":
        return this.scalar(
          { type: sort === "signed" ? "int256" : /^(number|enum)/.test(sort) ? "uint256" : sort },
          abiValueOf(sort, term.value),
        );
      default: {
        const word = this.word(term);
        const bits = term.kind === "read" ? 8 * Number(this.place(term).size) : 256;
        if (sort === "signed") return `int256(int${bits}(uint${bits}(${word})))`;
        return sort === "address"
          ? `address(uint160(${word}))`
          : sort === "bool"
            ? `(${word} != 0)`
            : sort === "bytes32"
              ? `bytes32(${word})`
              : word;
      }
    }
  }

  comparison({ left, operator, right }: Comparison): string {
    return `${this.term(left)} ${operator.slice(0, 2)} ${this.term(right)}`;
  }
}
