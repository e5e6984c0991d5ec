/** ABI data as Solidity source: typed literals where they give the very same bytes, and hex where they do not. */

import type { AbiFunction, AbiParameter } from "abitype";
import {
  AbiValueError,
  type Chain,
  coderOf,
  componentsOf,
  elementOf,
  equalBytes,
  fromHex,
  readWord,
  signatureOf,
  toAddress,
  toHex,
  toInteger,
  toText,
  ZERO_ADDRESS,
} from "../../chain/index.ts";
import type { Address } from "../../evm/index.ts";
import type { Artifact } from "../../project/index.ts";
import { solidityString } from "../../support/printable.ts";
import type { KnownSecrets } from "../../targets/secrets/secrets.ts";
import { type SecretExpression, secretBytes, secretWord } from "../../targets/secrets/solidity.ts";
import { numberLiteral } from "./numbers.ts";
import { Inexpressible, type TestScope } from "./scope.ts";

/** More elements than this in one assignment could make the stack too deep. */
const ELEMENTS_PER_LINE = 4;

export interface LiteralContext {
  chain: Chain;
  scope: TestScope;
  secrets: KnownSecrets | undefined;
  /** The test can import the project's types and use the syntax of Solidity 0.8. */
  isTyped: boolean;
  /** An expression of type `address`. */
  address(address: Address): string;
  /** Whether that expression is anything but the number itself. */
  isNamed(address: Address): boolean;
  /** An expression of the contract type that is given. */
  as(type: string, address: Address): string;
  /** Adds a line before the statement that is being written. */
  prepare(line: string): void;
}

export class Literals {
  readonly #context: LiteralContext;

  constructor(context: LiteralContext) {
    this.#context = context;
  }

  /**
   * The arguments that encode to `data`. `user` is the contract that takes them. With `isCast`, each shows its own type,
   * as overloads and `abi.encode` need.
   */
  arguments(parameters: readonly AbiParameter[], data: Uint8Array, user?: Artifact, isCast = false): string[] {
    const values = decodeExactly(parameters, data);
    if (!values) throw new Inexpressible();
    return parameters.map((parameter, index) => this.#literal(parameter, values[index], user, isCast));
  }

  /** An expression of type `bytes`, for calldata or revert data whose function or error is `item`. */
  withSignature(item: Pick<AbiFunction, "name" | "inputs"> | undefined, data: Uint8Array): string {
    const args = item && this.#encodable(item.inputs, data.subarray(4));
    if (!item || !args) return this.#raw(data);
    return `abi.encodeWithSignature(${[`"${signatureOf(item)}"`, ...args].join(", ")})`;
  }

  calldata(to: Address, data: Uint8Array): string {
    return this.withSignature(this.#context.chain.decoder.call(to, data)?.coder.item, data);
  }

  revertData(data: Uint8Array): string {
    return this.withSignature(this.#context.chain.decoder.error(data), data);
  }

  /** An expression of type `bytes`, for data that holds these parameters. */
  encoded(parameters: readonly AbiParameter[] | undefined, data: Uint8Array): string {
    const args = parameters?.length ? this.#encodable(parameters, data) : undefined;
    return args ? `abi.encode(${args.join(", ")})` : this.#raw(data);
  }

  /** An expression of type `uint256` that reads the environment, if the word holds a secret. */
  secretWord(word: bigint): string | undefined {
    const { secrets } = this.#context;
    return secrets && this.#noted(secretWord(secrets, word));
  }

  hex(data: Uint8Array): string {
    return this.#secretBytes(data) ?? `hex"${toHex(data).slice(2)}"`;
  }

  number(value: bigint): string {
    const secret = this.secretWord(value);
    if (secret) return secret;
    const { address, isNamed, isTyped } = this.#context;
    const isAddress = value >> 128n > 0n && value >> 160n === 0n && isNamed(toAddress(value));
    if (isAddress) return `uint160(${address(toAddress(value))})`;
    return isTyped ? numberLiteral(value) : String(value);
  }

  word(value: bigint): string {
    const number = this.number(value);
    const isShort = value >> 64n === 0n || !/^\d+$/.test(number);
    return isShort ? `bytes32(uint256(${number}))` : `bytes32(0x${value.toString(16).padStart(64, "0")})`;
  }

  #secretBytes(data: Uint8Array): string | undefined {
    const { secrets } = this.#context;
    return secrets && this.#noted(secretBytes(secrets, data));
  }

  #noted(expression: SecretExpression | undefined): string | undefined {
    Object.assign(this.#context.scope.variables, expression?.variables);
    return expression?.solidity;
  }

  /** `abi.encode` takes the wire types, so nothing is imported for a flat value. */
  #encodable(parameters: readonly AbiParameter[], data: Uint8Array): string[] | undefined {
    const isFlat = ({ type }: AbiParameter): boolean => !type.startsWith("tuple") && !type.endsWith("]");
    if (!this.#context.isTyped && !parameters.every(isFlat)) return undefined;
    const wire = parameters.map((parameter) => (isFlat(parameter) ? { type: parameter.type } : parameter));
    try {
      const values = decodeExactly(wire, data);
      return values && wire.map((one, at) => this.#literal(one, values[at], undefined, one.type.startsWith("bytes")));
    } catch (error) {
      if (error instanceof Inexpressible) return undefined;
      throw error;
    }
  }

  #literal(parameter: AbiParameter, value: unknown, user: Artifact | undefined, isCast: boolean): string {
    const { scope, address, as } = this.#context;
    const { type, internalType = type } = parameter;
    if (elementOf(parameter)) return this.#array(parameter, value as unknown[], user);
    if (type === "tuple") {
      const fields = componentsOf(parameter).map(
        (field, index) => `${field.name}: ${this.#literal(field, (value as unknown[])[index], user, false)}`,
      );
      return `${scope.typeOf(parameter, user)}({${fields.join(", ")}})`;
    }
    if (internalType.startsWith("contract ")) return as(scope.typeOf(parameter, user), value as Address);
    if (internalType === "address payable") return `payable(${address(value as Address)})`;
    if (internalType.startsWith("enum ")) {
      const member = scope.build.artifacts.find(({ enums }) => enums[internalType])?.enums[internalType][Number(value)];
      if (member === undefined) throw new Inexpressible();
      return `${scope.typeOf(parameter, user)}.${member}`;
    }
    if (internalType !== type) return `${scope.typeOf(parameter, user)}.wrap(${this.#elementary(type, value, false)})`;
    return this.#elementary(type, value, isCast);
  }

  #elementary(type: string, value: unknown, isCast: boolean): string {
    const cast = (text: string): string => (isCast ? `${type}(${text})` : text);
    if (type === "address") return this.#context.address(value as Address);
    if (type === "bool") return String(value);
    if (typeof value === "bigint") {
      const secret = this.secretWord(BigInt.asUintN(256, value));
      if (secret)
        return type === "uint256" ? secret : `${type}(${type.startsWith("u") ? secret : `int256(${secret})`})`;
      if (type.startsWith("u")) return cast(this.number(value));
      const limit = 2n ** (BigInt(type.slice(3)) - 1n);
      const bound = value === -limit ? "min" : value === limit - 1n ? "max" : undefined;
      if (bound && this.#context.isTyped) return `type(${type}).${bound}`;
      return cast(value < 0n && this.#context.isTyped ? numberLiteral(value) : String(value));
    }
    const bytes = fromHex(value as string);
    if (type === "string") {
      const secret = this.#secretBytes(bytes);
      if (secret) return `string(${secret})`;
      const isText = equalBytes(Buffer.from(toText(bytes)), bytes);
      return isText ? cast(solidityString(toText(bytes))) : `string(abi.encodePacked(${this.hex(bytes)}))`;
    }
    if (type === "bytes") {
      const text = this.#bytes(bytes);
      return text.endsWith('"') ? cast(text) : text;
    }
    if (!type.startsWith("bytes")) throw new Inexpressible();
    const secret = this.secretWord(toInteger(bytes) << BigInt(256 - 8 * bytes.length));
    if (secret) return bytes.length === 32 ? `bytes32(${secret})` : `${type}(bytes32(${secret}))`;
    const text = toText(bytes).replace(/\0+$/, "");
    if (/^[ -~]{3,}$/.test(text)) return cast(solidityString(text));
    if (bytes.length === 32) return this.word(toInteger(bytes));
    return bytes.length === 20 ? `bytes20(uint160(${toInteger(bytes)}))` : `${type}(${toHex(bytes)})`;
  }

  #array(parameter: AbiParameter, values: readonly unknown[], user: Artifact | undefined): string {
    const { scope, prepare } = this.#context;
    const { element: wire, length } = elementOf(parameter) as NonNullable<ReturnType<typeof elementOf>>;
    const element = { ...wire, internalType: parameter.internalType?.replace(/\[\d*\]$/, "") };
    const type = scope.typeOf(parameter, user);
    if (values.length === 0) return `new ${type}(0)`;
    const name = scope.variable(parameter.name || "values");
    const items = values.map((value) => this.#literal(element, value, user, false));
    prepare(`${type} memory ${name}${length === undefined ? ` = new ${type}(${values.length})` : ""};`);
    const perLine = items.some((item) => item.length > 24) ? 1 : ELEMENTS_PER_LINE;
    for (let start = 0; start < items.length; start += perLine) {
      const part = items.slice(start, start + perLine);
      const places = part.map((_, index) => `${name}[${start + index}]`);
      prepare(part.length === 1 ? `${places[0]} = ${part[0]};` : `(${places.join(", ")}) = (${part.join(", ")});`);
    }
    return name;
  }

  /** Bytes often hold a call, as in a multicall or a proxy's initializer. */
  #bytes(data: Uint8Array): string {
    const item = this.#context.chain.decoder.call(ZERO_ADDRESS, data)?.coder.item;
    return this.withSignature(item, data);
  }

  #raw(data: Uint8Array): string {
    const secret = this.#secretBytes(data);
    if (secret) return secret;
    if (data.length > 0 && data.every((byte) => byte === 0)) return `new bytes(${data.length})`;
    if (data.every((byte) => byte >= 0x20 && byte < 0x7f)) return solidityString(toText(data));
    const head = data.length % 32;
    const words = Array.from({ length: data.length >> 5 }, (_, index) => readWord(data, head + 32 * index));
    // An address among the words has to be written by its name, since the test's may differ.
    const hasAddress = words.some((word) => word >> 160n === 0n && this.#context.isNamed(toAddress(word)));
    if (head === 0 && words.length <= 12 && (hasAddress || words.every((word) => word >> 128n === 0n))) {
      return `abi.encode(${words.map((word) => this.#wordOfData(word)).join(", ")})`;
    }
    if (head !== 4 || !hasAddress || words.length > 12) return this.hex(data);
    return `abi.encodeWithSelector(${[toHex(data, 0, 4), ...words.map((word) => this.#wordOfData(word))].join(", ")})`;
  }

  #wordOfData(word: bigint): string {
    const { address, isNamed } = this.#context;
    return word >> 160n === 0n && isNamed(toAddress(word)) ? address(toAddress(word)) : this.number(word);
  }
}

/** Strings come as hex and tuples as arrays. Undefined unless the values encode to the same bytes again. */
function decodeExactly(parameters: readonly AbiParameter[], data: Uint8Array): unknown[] | undefined {
  const bare = (parameter: AbiParameter): AbiParameter => ({
    type: parameter.type.replace(/^string/, "bytes"),
    ...("components" in parameter ? { components: parameter.components.map(bare) } : {}),
  });
  const coder = coderOf(parameters.map(bare));
  try {
    const values = coder.decode(data);
    return equalBytes(coder.encode(values), data) ? values : undefined;
  } catch (error) {
    if (error instanceof AbiValueError) return undefined;
    throw error;
  }
}
