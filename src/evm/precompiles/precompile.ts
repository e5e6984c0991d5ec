/** What every precompile is made of, and the byte handling that they share. */

export interface Precompile {
  price(input: Uint8Array): number;
  /** `undefined` for input that the precompile rejects. */
  run(input: Uint8Array): Uint8Array | undefined;
  /** Running costs less than looking the result up. */
  cheap?: boolean;
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** A slice of the input as if zeros followed it for ever. */
export function padded(input: Uint8Array, start: number, length: number): Uint8Array {
  const slice = new Uint8Array(length);
  slice.set(input.subarray(start, start + length));
  return slice;
}

export function toInteger(bytes: Uint8Array): bigint {
  return BigInt(`0x0${asBuffer(bytes).toString("hex")}`);
}

export function fromInteger(value: bigint, length: number = 32): Uint8Array {
  return new Uint8Array(Buffer.from(value.toString(16).padStart(2 * length, "0"), "hex"));
}

export function isZero(bytes: Uint8Array): boolean {
  return bytes.every((byte) => byte === 0);
}
