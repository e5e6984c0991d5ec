/** What every precompile is made of, and the byte handling that they share. */

export interface Precompile {
  price(input: Uint8Array): number;
  /** `undefined` for input that the precompile rejects. */
  run(input: Uint8Array): Uint8Array | undefined;
  /** Running costs less than looking the result up. */
  cheap?: boolean;
}

/** A slice of the input as if zeros followed it for ever. */
export function padded(input: Uint8Array, start: number, length: number): Uint8Array {
  const slice = new Uint8Array(length);
  slice.set(input.subarray(start, start + length));
  return slice;
}

export function isZero(bytes: Uint8Array): boolean {
  return bytes.every((byte) => byte === 0);
}
