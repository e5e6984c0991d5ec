import { Common, Mainnet } from "@ethereumjs/common";
import { getOpcodesForHF, paramsEVM } from "@ethereumjs/evm";

/** Opcode numbers come from the reference EVM, so a slip in our own table cannot hide. */
const { opcodes } = getOpcodesForHF(new Common({ chain: Mainnet, hardfork: "osaka", params: paramsEVM }));
const numbers = new Map([...opcodes].map(([number, { fullName }]) => [fullName, number]));
numbers.set("PUSH0", 0x5f).set("INVALID", 0xfe);

/**
 * A number is pushed, bytes are copied as they are, and a string holds words: a mnemonic, a number to push, `name:`
 * for a JUMPDEST, `name=` for a position without one, and `@name` to push either.
 */
export type Assembly = string | number | bigint | Uint8Array | Assembly[];

export function assemble(...program: Assembly[]): Uint8Array {
  const bytes: number[] = [];
  const positions = new Map<string, number>();
  const references: [number, string][] = [];

  function push(value: bigint) {
    const digits = value === 0n ? "" : BigInt.asUintN(256, value).toString(16);
    const data = Buffer.from(digits.length % 2 ? `0${digits}` : digits, "hex");
    bytes.push(0x5f + data.length, ...data);
  }

  function word(text: string) {
    if (/^-?\d/.test(text)) return push(BigInt(text));
    if (text.startsWith("@")) return references.push([bytes.push(0x62, 0, 0, 0) - 3, text.slice(1)]);
    if (/[:=]$/.test(text)) {
      positions.set(text.slice(0, -1), bytes.length);
      return text.endsWith(":") && bytes.push(0x5b);
    }
    bytes.push(numbers.get(text) ?? unknown(text));
  }

  function emit(item: Assembly) {
    if (Array.isArray(item)) item.forEach(emit);
    else if (item instanceof Uint8Array) for (const byte of item) bytes.push(byte);
    else if (typeof item === "string") item.match(/\S+/g)?.forEach(word);
    else push(BigInt(item));
  }

  emit(program);
  const code = Buffer.from(bytes);
  for (const [at, name] of references) code.writeUIntBE(positions.get(name) ?? unknown(name), at, 3);
  return new Uint8Array(code);
}

function unknown(name: string): never {
  throw new Error(`Nothing is called ${name}`);
}

export const RETURN_TOP = "0 MSTORE 32 0 RETURN";

/** Creation code that deploys this code. */
export function deploying(code: Uint8Array): Uint8Array {
  return assemble(code.length, "DUP1 @code 0 CODECOPY 0 RETURN code=", code);
}

export const hex = (bytes: Uint8Array) => `0x${Buffer.from(bytes).toString("hex")}` as const;
export const address = (number: number | bigint) => `0x${number.toString(16).padStart(40, "0")}` as const;
export const words = (...values: bigint[]) =>
  new Uint8Array(
    Buffer.from(values.map((value) => BigInt.asUintN(256, value).toString(16).padStart(64, "0")).join(""), "hex"),
  );
