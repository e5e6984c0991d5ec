/** The forms in which a secret may turn up. Each has a name, so that a stored call can refer to it. */

import { load } from "../../support/lazy.ts";
import { parseInteger } from "../../support/numbers.ts";

export interface Secret {
  /** `$NAME` for an environment variable, and `@name` for what a spec marked. */
  name: string;
  value: string | bigint | Uint8Array;
}

export interface SecretForm {
  secret: string;
  /** As in `text`, `number`, or `number2` for the second number of a list. */
  name: string;
  bytes: Buffer;
}

/** Anything shorter turns up by accident, as a length, an offset or a word such as `true`. */
const MIN_NUMBER_BYTES = 3;
const MIN_TEXT_BYTES = 5;
/** The first accounts of a mnemonic are the ones that people use. */
const DERIVED_KEYS = 10;

const NUMBERS = /\b(?:0x[\da-f]+|[\da-f]{32,}|\d+(?:\.\d+)?(?:e\d+)?)\b/gi;
const MNEMONIC = /^[a-z]{3,8}( [a-z]{3,8}){11,23}$/;

export function bytesOfHex(digits: string): Buffer {
  return Buffer.from(digits.length % 2 === 0 ? digits : `0${digits}`, "hex");
}

/** A negative number is taken as the EVM holds it. */
export function bytesOfNumber(value: bigint): Buffer {
  return bytesOfHex((value < 0n ? BigInt.asUintN(256, value) : value).toString(16));
}

export function withoutLeadingZeros(bytes: Buffer): Buffer {
  const first = bytes.findIndex((byte) => byte !== 0);
  return bytes.subarray(first < 0 ? bytes.length : first);
}

function numberBytes(written: string): Buffer {
  const value = /^0x/i.test(written) ? undefined : parseInteger(written);
  return value === undefined ? bytesOfHex(written.replace(/^0x/i, "")) : bytesOfNumber(value);
}

function derivedKeys(mnemonic: string): Buffer[] {
  const { mnemonicToSeedSync }: typeof import("@scure/bip39") = load("@scure/bip39");
  const { HDKey }: typeof import("@scure/bip32") = load("@scure/bip32");
  const parent = HDKey.fromMasterSeed(mnemonicToSeedSync(mnemonic)).derive("m/44'/60'/0'/0");
  return Array.from({ length: DERIVED_KEYS }, (_, index) => Buffer.from(parent.deriveChild(index).privateKey ?? []));
}

export function formsOf({ name: secret, value }: Secret): SecretForm[] {
  const forms: SecretForm[] = [];
  const addText = (name: string, text: string): void => {
    const bytes = Buffer.from(text);
    if (bytes.length >= MIN_TEXT_BYTES) forms.push({ secret, name, bytes });
  };
  const addNumber = (name: string, bytes: Buffer): void => {
    if (withoutLeadingZeros(bytes).length < MIN_NUMBER_BYTES) return;
    forms.push({ secret, name, bytes });
    // These are what `vm.toString` makes of it.
    addText(`${name}-decimal`, BigInt(`0x${bytes.toString("hex")}`).toString());
    addText(`${name}-hex`, bytes.toString("hex"));
  };

  if (typeof value === "bigint") addNumber("number", bytesOfNumber(value));
  else if (typeof value !== "string") addNumber("number", Buffer.from(value));
  else if (/^-\d+$/.test(value)) {
    if (value.length > MIN_TEXT_BYTES) addNumber("number", bytesOfNumber(BigInt(value)));
  } else {
    const numbers = value.match(NUMBERS) ?? [];
    const isOneNumber = numbers[0] === value.trim();
    // The text of a small number would be found wherever that number is.
    if (!isOneNumber || withoutLeadingZeros(numberBytes(value.trim())).length >= MIN_NUMBER_BYTES)
      addText("text", value);
    for (const [index, written] of numbers.entries()) {
      addNumber(isOneNumber ? "number" : `number${index + 1}`, numberBytes(written));
    }
    const keys = MNEMONIC.test(value) ? derivedKeys(value) : [];
    for (const [index, key] of keys.entries()) addNumber(`key${index}`, key);
  }
  return forms;
}
