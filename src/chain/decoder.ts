/** Calls, events and reverts as values and as text. */

import { type Abi, type AbiEvent, type AbiFunction, type AbiParameter, parseAbi } from "abitype";
import { type Address, type Log, type Reply, Status } from "../evm/index.ts";
import type { Artifact, Build } from "../project/build.ts";
import { onFirstUse } from "../support/lazy.ts";
import { AbiValueError } from "./abi/buffers.ts";
import { Catalog } from "./abi/catalog.ts";
import { codecOf, componentsOf, elementOf } from "./abi/codecs.ts";
import { type Coder, coderOf, type FunctionCoder, functionCoder, signatureOf } from "./abi/coders.ts";
import type { Accounts } from "./accounts.ts";
import { CHEATCODE_ADDRESS } from "./addresses.ts";
import { fromHex, keccak, selectorOf, selectorToHex, toAddress, toHex, wordToHex } from "./bytes.ts";
import type { Outside } from "./cheatcodes/outside.ts";
import { memoize } from "./memo.ts";
import { classifyRevert, panicName } from "./reverts.ts";

export interface Decoded {
  name: string;
  signature: string;
  inputs: readonly AbiParameter[];
  args: unknown[];
}

const PANICS: Record<number, string> = {
  0: "generic panic",
  1: "assertion failed",
  17: "arithmetic overflow or underflow",
  18: "division or modulo by zero",
  33: "value out of range for an enum",
  34: "badly encoded storage byte array",
  49: "pop from an empty array",
  50: "array index out of bounds",
  65: "too much memory allocated",
  81: "call to an unset function variable",
};

const HALTS: Record<number, string> = {
  [Status.OutOfGas]: "out of gas",
  [Status.Invalid]: "INVALID opcode",
  [Status.UndefinedOpcode]: "undefined opcode",
  [Status.Fault]: "halted: a bad jump, stack bounds, a write in a static call, or a failed creation or precompile",
};

const SHOWN_BYTES = 160;
const SHOWN_ELEMENTS = 32;
/** Bytes that hold calls that hold bytes are decoded this deep. */
const MAX_NESTING = 4;

/** How an event's values are spread over its topics and its data. */
const eventShape = memoize((item: AbiEvent) => ({
  signature: signatureOf(item),
  data: coderOf(item.inputs.filter((input) => !input.indexed)),
  // An indexed string, array or struct is only a hash.
  topics: item.inputs.filter((input) => input.indexed).map((input) => (isWord(input) ? coderOf([input]) : undefined)),
  inputs: item.inputs.map((input) => (input.indexed && !isWord(input) ? { ...input, type: "bytes32" } : input)),
}));

function isWord(parameter: AbiParameter): boolean {
  return parameter.type !== "tuple" && !elementOf(parameter) && codecOf(parameter).size === 32;
}

/** The first result for an item whose types the data fits. */
function firstFit<Item, Result>(items: readonly Item[], decode: (item: Item) => Result): Result | undefined {
  for (const item of items) {
    try {
      const result = decode(item);
      if (result) return result;
    } catch (error) {
      if (!(error instanceof AbiValueError)) throw error;
    }
  }
  return undefined;
}

function shortHex(hex: string): string {
  const size = hex.length / 2 - 1;
  return size <= SHOWN_BYTES ? hex : `${hex.slice(0, 2 + 2 * SHOWN_BYTES)}… (${size} bytes)`;
}

/** What the decoder asks of the cheatcodes. */
interface Cheatcodes {
  readonly outside: Outside;
  coderOf(selector: number): FunctionCoder | undefined;
}

export class Decoder {
  /** The lists of types that the sources pass to `abi.decode`. */
  readonly decodedTypes: readonly (readonly AbiParameter[])[];
  #nesting = 0;
  readonly #accounts: Accounts;
  readonly #cheats: Cheatcodes;
  readonly #contracts: () => Catalog;
  #catalog: Catalog | undefined;
  readonly #abis: Abi[];
  readonly #enums: () => Record<string, string[]>;
  readonly #numbers: readonly string[];
  /** The string literals of the sources by their hashes, which is how roles and type hashes are made. */
  readonly #hashedTexts: () => Map<string, string>;
  readonly #catalogOf = memoize((artifact: Artifact) => new Catalog([artifact.abi]));

  constructor(build: Build, accounts: Accounts, cheats: Cheatcodes) {
    this.decodedTypes = build.units.flatMap((unit) => unit.decodedTypes);
    this.#accounts = accounts;
    this.#cheats = cheats;
    this.#numbers = build.literals.numbers;
    this.#hashedTexts = onFirstUse(() => new Map(build.literals.strings.map((text) => [toHex(keccak(text)), text])));
    this.#contracts = onFirstUse(
      () => new Catalog(build.artifacts.filter(({ kind }) => kind !== "interface").map(({ abi }) => abi)),
    );
    this.#abis = build.artifacts.map((artifact) => artifact.abi);
    this.#enums = onFirstUse(() => Object.assign({}, ...build.artifacts.map((artifact) => artifact.enums)));
  }

  /** Adds an ABI that the build does not have. */
  learn(abi: Abi): void {
    this.#abis.push(abi);
    this.#catalog = undefined;
  }

  #everything(): Catalog {
    const builtIn = ["error Error(string)", "error Panic(uint256)", "error CheatcodeError(string)"];
    this.#catalog ??= new Catalog([parseAbi(builtIn), ...this.#abis]);
    return this.#catalog;
  }

  /** The contract at the address is asked first, then the whole build. Undefined when nothing fits. */
  call(to: Address, data: Uint8Array): (Decoded & { coder: FunctionCoder }) | undefined {
    if (data.length < 4) return undefined;
    const decode = (coder: FunctionCoder): Decoded & { coder: FunctionCoder } => {
      const { name, signature } = coder;
      return { name, signature, inputs: coder.item.inputs, args: coder.input.decode(data), coder };
    };
    const cheatcode = to === CHEATCODE_ADDRESS ? this.#cheats.coderOf(selectorOf(data)) : undefined;
    if (cheatcode) return firstFit([cheatcode], decode);
    return this.#ask(to, (catalog) =>
      firstFit(catalog.find("function", toHex(data, 0, 4)), (item) => decode(functionCoder(item))),
    );
  }

  /** The name of any function in the build that has this selector. */
  functionName(selector: number): string | undefined {
    const [item] = this.#everything().find("function", selectorToHex(selector));
    return item && signatureOf(item);
  }

  /** Whether some contract of the build, as opposed to an interface, has this selector. */
  isContractFunction(selector: number): boolean {
    return this.#contracts().find("function", selectorToHex(selector)).length > 0;
  }

  event(log: Pick<Log, "address" | "topics" | "data">): (Decoded & { item: AbiEvent }) | undefined {
    return this.#ask(log.address, (catalog) =>
      firstFit(catalog.find("event", log.topics[0]), (item) => {
        const { signature, data, topics, inputs } = eventShape(item);
        if (topics.length !== log.topics.length - 1) return undefined;
        const plain = data.decode(log.data);
        const indexed = log.topics.slice(1).map((topic, index) => topics[index]?.decode(fromHex(topic))[0] ?? topic);
        const args = item.inputs.map((input) => (input.indexed ? indexed : plain).shift());
        return { name: item.name, signature, inputs, args, item };
      }),
    );
  }

  /** `Error`, `Panic`, `CheatcodeError` or a custom error. */
  error(output: Uint8Array): Decoded | undefined {
    if (output.length < 4) return undefined;
    return firstFit(this.#everything().find("error", toHex(output, 0, 4)), (item) => {
      const args = coderOf(item.inputs).decode(output.subarray(4));
      return { name: item.name, signature: signatureOf(item), inputs: item.inputs, args };
    });
  }

  /** `Vault.deposit(5, alice)`. */
  describeCall(to: Address, data: Uint8Array): string {
    const contract = this.#accounts.nameOf(to);
    const call = this.call(to, data);
    if (call) return `${contract}.${this.#describe(call)}`;
    if (data.length > 0) return `${contract}.fallback(${shortHex(toHex(data))})`;
    const entries = this.#accounts.identify(this.#accounts.implementationOf(to) ?? to)?.abi.map(({ type }) => type);
    return `${contract}.${entries?.includes("fallback") && !entries.includes("receive") ? "fallback" : "receive"}()`;
  }

  describeEvent(log: Pick<Log, "address" | "topics" | "data">): string {
    const event = this.event(log);
    return event ? this.#describe(event) : `log(${[...log.topics, shortHex(toHex(log.data))].join(", ")})`;
  }

  /** `Error("too low")`, `Panic(0x11): arithmetic overflow or underflow`, `Unauthorized(alice)`, `out of gas`. */
  describeFailure({ status, output }: Pick<Reply, "status" | "output">): string {
    if (status in HALTS) return HALTS[status];
    const revert = classifyRevert({ status, output });
    switch (revert.kind) {
      case "empty":
        return "reverted without a reason";
      case "rejected":
        return "rejected by vm.assume";
      case "skipped":
        return revert.text === "" ? "skipped" : `skipped: ${revert.text}`;
      case "cheatcode":
        return this.#cheats.outside.conceal(revert.text);
      case "panic":
        return `${panicName(revert.code)}: ${PANICS[revert.code] ?? "unknown code"}`;
      default: {
        const error = this.error(output);
        return error ? this.#describe(error) : `unknown error ${shortHex(toHex(output))}`;
      }
    }
  }

  /** With addresses by name, enums by member and strings quoted. */
  describeValue(value: unknown, parameter: AbiParameter): string {
    const list = elementOf(parameter);
    if (list) {
      const values = value as unknown[];
      const shown = values.slice(0, SHOWN_ELEMENTS).map((member) => this.describeValue(member, list.element));
      return `[${shown.join(", ")}${values.length > shown.length ? `, … (${values.length} in all)` : ""}]`;
    }
    if (parameter.type === "tuple") {
      const components = componentsOf(parameter);
      if (Array.isArray(value)) return `(${this.describeValues(value, components)})`;
      const field = (component: AbiParameter): string =>
        `${component.name}: ${this.describeValue(Reflect.get(value as object, component.name ?? ""), component)}`;
      return `{${components.map(field).join(", ")}}`;
    }
    if (parameter.type === "address") return this.#accounts.nameOf(value as Address);
    if (parameter.type === "string") return JSON.stringify(this.#cheats.outside.conceal(value as string));
    if (parameter.type === "bytes")
      return this.#describeBytes(value instanceof Uint8Array ? value : fromHex(value as string));
    const hashed = parameter.type === "bytes32" ? this.#hashedTexts().get(value as string) : undefined;
    if (hashed !== undefined) return `keccak256(${JSON.stringify(hashed)})`;
    return this.#enumMember(value, parameter) ?? String(value);
  }

  /** A word of unknown type, in the form that it most likely has. */
  describeWord(word: bigint): string {
    if (word < 2n ** 140n) return `${word}`;
    if (word < 2n ** 160n) return this.#accounts.nameOf(toAddress(word));
    return this.describeValue(wordToHex(word), { type: "bytes32" });
  }

  describeValues(values: readonly unknown[], parameters: readonly AbiParameter[]): string {
    return parameters.map((parameter, index) => this.describeValue(values[index], parameter)).join(", ");
  }

  /** Encoded values as text, or as hex when they are not of these types. */
  describeData(data: Uint8Array, parameters: readonly AbiParameter[] | undefined): string {
    const describe = (types: readonly AbiParameter[]): string =>
      this.describeValues(coderOf(types).decode(data), types);
    if (data.length === 0 || parameters?.length === 0) return "";
    return firstFit(parameters ? [parameters] : [], describe) ?? shortHex(toHex(data));
  }

  /** The number literals of the sources, and the hashes of their string literals. */
  literalWords(): bigint[] {
    return [...this.#numbers, ...this.#hashedTexts().keys()].map((literal) => BigInt.asUintN(256, BigInt(literal)));
  }

  /** Bytes that are exactly a known call, or values of types that the sources decode, are shown as that. */
  #describeBytes(data: Uint8Array): string {
    const decodeExactly = (coder: Coder): unknown[] | undefined => {
      const values = coder.decode(data);
      return Buffer.compare(coder.encode(values), data) === 0 ? values : undefined;
    };
    const asCall = (item: AbiFunction): string | undefined => {
      const args = decodeExactly(functionCoder(item).input);
      return args && `${item.name}(${this.describeValues(args, item.inputs)})`;
    };
    const asValues = (types: readonly AbiParameter[]): string | undefined => {
      const values = decodeExactly(coderOf(types));
      return values && `abi.encode(${this.describeValues(values, types)})`;
    };
    const hex = toHex(data);
    if (this.#nesting >= MAX_NESTING) return shortHex(hex);
    this.#nesting++;
    try {
      if (data.length % 32 === 0) return firstFit(this.decodedTypes, asValues) ?? shortHex(hex);
      const items = data.length % 32 === 4 ? this.#everything().find("function", toHex(data, 0, 4)) : [];
      return firstFit(items, asCall) ?? shortHex(hex);
    } finally {
      this.#nesting--;
    }
  }

  #enumMember(value: unknown, { internalType }: AbiParameter): string | undefined {
    if (!internalType?.startsWith("enum ")) return undefined;
    const type = internalType.replace(/\[.*/, "");
    const member = this.#enums()[type]?.[Number(value)];
    return member && `${type.replace(/.*[ .]/, "")}.${member}`;
  }

  #describe({ name, args, inputs }: Decoded): string {
    return `${name}(${this.describeValues(args, inputs)})`;
  }

  #ask<Result>(address: Address, question: (catalog: Catalog) => Result | undefined): Result | undefined {
    const own = (at: Address | undefined): Result | undefined => {
      const artifact = at && this.#accounts.identify(at);
      return artifact && question(this.#catalogOf(artifact));
    };
    return own(address) ?? own(this.#accounts.implementationOf(address)) ?? question(this.#everything());
  }
}
