/** Ethereum's operations on a pairing curve, from encoded input to encoded output. Bad input gives `undefined`. */

import { fromInteger } from "../../support/bytes.ts";
import { FIELD_SIZE, type Mcl, startMcl } from "./mcl.ts";
import { isZero } from "./precompile.ts";

export type Group = "G1" | "G2";

export interface CurveFormat {
  mclCurve: number;
  /** Bytes of an encoded field element, and how many of them may be other than zero. */
  encodedSize: number;
  significantSize: number;
  imaginaryFirst: boolean;
  /** Every point of the curve over the base field is in the subgroup. */
  primeOrderG1: boolean;
}

/** Field elements in one coordinate. */
const degree: Record<Group, number> = { G1: 1, G2: 2 };
/** The largest value, an element of the pairing's target group. */
const REGISTER_SIZE = 12 * FIELD_SIZE;

export class PairingCurve {
  readonly #format: CurveFormat;
  readonly #call: Mcl["call"];
  readonly #memory: WebAssembly.Memory;
  /** Addresses of places for values. */
  readonly #registers: Record<"total" | "first" | "second" | "term" | "bytes", number>;

  constructor(format: CurveFormat) {
    this.#format = format;
    ({ call: this.#call, memory: this.#memory } = startMcl(format.mclCurve));
    const register = (): number => this.#call.malloc(REGISTER_SIZE);
    this.#registers = { total: register(), first: register(), second: register(), term: register(), bytes: register() };
  }

  /** Two points, which need not be in the subgroup. */
  add(group: Group, input: Uint8Array): Uint8Array | undefined {
    const { total, first } = this.#registers;
    if (!this.#readPoint(group, total, input, 0)) return undefined;
    if (!this.#readPoint(group, first, input, this.#pointSize(group))) return undefined;
    this.#call[`mclBn${group}_add`](total, total, first);
    return this.#writePoint(group, total);
  }

  /** The sum over pairs of a point and a 32-byte scalar. */
  multiply(group: Group, input: Uint8Array): Uint8Array | undefined {
    const { total, first, second, bytes } = this.#registers;
    const pointSize = this.#pointSize(group);
    this.#call[`mclBn${group}_clear`](total);
    for (let at = 0; at < input.length; at += pointSize + 32) {
      if (!this.#readMember(group, first, input, at)) return undefined;
      this.#view(bytes, 32).set(input.subarray(at + pointSize, at + pointSize + 32));
      this.#call.mclBnFr_setBigEndianMod(second, bytes, 32);
      this.#call[`mclBn${group}_mul`](first, first, second);
      this.#call[`mclBn${group}_add`](total, total, first);
    }
    return this.#writePoint(group, total);
  }

  /** Whether the product of the pairings is one, as a word. */
  checkPairing(input: Uint8Array): Uint8Array | undefined {
    const { total, first, second, term } = this.#registers;
    const firstSize = this.#pointSize("G1");
    this.#call.mclBnGT_setInt32(total, 1);
    for (let at = 0; at < input.length; at += firstSize + this.#pointSize("G2")) {
      if (!this.#readMember("G1", first, input, at)) return undefined;
      if (!this.#readMember("G2", second, input, at + firstSize)) return undefined;
      if (this.#call.mclBnG1_isZero(first) || this.#call.mclBnG2_isZero(second)) continue;
      this.#call.mclBn_millerLoop(term, first, second);
      this.#call.mclBnGT_mul(total, total, term);
    }
    this.#call.mclBn_finalExp(total, total);
    return fromInteger(BigInt(this.#call.mclBnGT_isOne(total)));
  }

  /** From one coordinate's worth of field elements to a point. */
  map(group: Group, input: Uint8Array): Uint8Array | undefined {
    const { total, first } = this.#registers;
    if (!this.#readElements(group, first, input)) return undefined;
    this.#call[group === "G1" ? "mclBnFp_mapToG1" : "mclBnFp2_mapToG2"](total, first);
    return this.#writePoint(group, total);
  }

  #pointSize(group: Group): number {
    return 2 * degree[group] * this.#format.encodedSize;
  }

  #view(address: number, size: number): Uint8Array {
    return new Uint8Array(this.#memory.buffer, address, size);
  }

  #elementAddress(group: Group, value: number, index: number): number {
    return value + FIELD_SIZE * (group === "G2" && this.#format.imaginaryFirst ? index ^ 1 : index);
  }

  #readElements(group: Group, value: number, encoded: Uint8Array): boolean {
    const { encodedSize, significantSize } = this.#format;
    const bytes = this.#view(this.#registers.bytes, encodedSize);
    for (let index = 0; index * encodedSize < encoded.length; index++) {
      bytes.set(encoded.subarray(index * encodedSize, (index + 1) * encodedSize));
      if (!isZero(bytes.reverse().subarray(significantSize))) return false;
      const element = this.#elementAddress(group, value, index);
      // Refuses a number that is not below the modulus.
      if (this.#call.mclBnFp_deserialize(element, this.#registers.bytes, significantSize) === 0) return false;
    }
    return true;
  }

  #readPoint(group: Group, point: number, input: Uint8Array, start: number): boolean {
    const encoded = input.subarray(start, start + this.#pointSize(group));
    this.#call[`mclBn${group}_clear`](point);
    if (isZero(encoded)) return true;
    const z = point + 2 * degree[group] * FIELD_SIZE;
    this.#call.mclBnFp_setInt32(z, 1);
    return this.#readElements(group, point, encoded) && this.#call[`mclBn${group}_isValid`](point) === 1;
  }

  #readMember(group: Group, point: number, input: Uint8Array, start: number): boolean {
    if (!this.#readPoint(group, point, input, start)) return false;
    return (group === "G1" && this.#format.primeOrderG1) || this.#call[`mclBn${group}_isValidOrder`](point) === 1;
  }

  #writePoint(group: Group, point: number): Uint8Array {
    const { encodedSize, significantSize } = this.#format;
    const output = new Uint8Array(this.#pointSize(group));
    if (this.#call[`mclBn${group}_isZero`](point)) return output;
    this.#call[`mclBn${group}_normalize`](point, point);
    for (let index = 0; index < 2 * degree[group]; index++) {
      this.#call.mclBnFp_serialize(this.#registers.bytes, significantSize, this.#elementAddress(group, point, index));
      const bigEndian = this.#view(this.#registers.bytes, significantSize).reverse();
      output.set(bigEndian, (index + 1) * encodedSize - significantSize);
    }
    return output;
  }
}
