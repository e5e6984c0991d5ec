/** BLAKE2b's compression function (RFC 7693) with a chosen number of rounds, which no hash library offers. */

import { asBuffer } from "../../support/bytes.ts";
import type { Precompile } from "./precompile.ts";

const INPUT_SIZE = 213;

const IV = BigUint64Array.of(
  0x6a09e667f3bcc908n,
  0xbb67ae8584caa73bn,
  0x3c6ef372fe94f82bn,
  0xa54ff53a5f1d36f1n,
  0x510e527fade682d1n,
  0x9b05688c2b3e6c1fn,
  0x1f83d9abfb41bd6bn,
  0x5be0cd19137e2179n,
);

/** The order of the message words in each of ten rounds, one hex digit a word. */
const SIGMA = [
  "0123456789abcdef",
  "ea489fd61c02b753",
  "b8c052fdae367194",
  "7931dcbe265a40f8",
  "905724afe1bc683d",
  "2c6a0b834d75fe19",
  "c51fed4a0763928b",
  "db7ec13950f4862a",
  "6fe9b308c2d714a5",
  "a2847615fb9e3cd0",
].map((row) => Uint8Array.from(row, (digit) => Number.parseInt(digit, 16)));

// V8 keeps this arithmetic in machine words as long as every step is cut to 64 bits.
const v = new BigUint64Array(16);
const message = new BigUint64Array(16);

function mix(a: number, b: number, c: number, d: number, x: number, y: number): void {
  v[a] += v[b] + message[x];
  v[d] ^= v[a];
  v[d] = (v[d] >> 32n) | (v[d] << 32n);
  v[c] += v[d];
  v[b] ^= v[c];
  v[b] = (v[b] >> 24n) | (v[b] << 40n);
  v[a] += v[b] + message[y];
  v[d] ^= v[a];
  v[d] = (v[d] >> 16n) | (v[d] << 48n);
  v[c] += v[d];
  v[b] ^= v[c];
  v[b] = (v[b] >> 63n) | (v[b] << 1n);
}

function rounds(input: Uint8Array): number {
  return input.length === INPUT_SIZE ? asBuffer(input).readUInt32BE(0) : 0;
}

export const blake2f: Precompile = {
  price: rounds,
  run(input: Uint8Array): Uint8Array | undefined {
    const final = input[INPUT_SIZE - 1];
    if (input.length !== INPUT_SIZE || final > 1) return undefined;
    const words = new BigUint64Array(Uint8Array.from(input.subarray(4, INPUT_SIZE - 1)).buffer);
    const state = words.slice(0, 8);
    message.set(words.subarray(8, 24));
    v.set(state);
    v.set(IV, 8);
    v[12] ^= words[24];
    v[13] ^= words[25];
    if (final) v[14] = ~v[14];
    for (let round = 0, count = rounds(input); round < count; round++) {
      const order = SIGMA[round % 10];
      for (let i = 0; i < 4; i++) mix(i, 4 + i, 8 + i, 12 + i, order[2 * i], order[2 * i + 1]);
      for (let i = 0; i < 4; i++) {
        mix(i, 4 + ((i + 1) & 3), 8 + ((i + 2) & 3), 12 + ((i + 3) & 3), order[8 + 2 * i], order[9 + 2 * i]);
      }
    }
    return new Uint8Array(state.map((word, i) => word ^ v[i] ^ v[i + 8]).buffer);
  },
};
