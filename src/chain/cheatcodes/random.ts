/** Each value is a hash of the seed, the draws so far and the transaction's calldata, so a replay sees the same. */

import { concatBytes, keccakWord, toAddress, wordToBytes } from "../bytes.ts";
import { type CheatCall, type CheatChain, ensure, type Family } from "./cheat.ts";
import { toSetting } from "./writes.ts";

const DRAWN = "last random value";
const CHOSEN_SEED = "chosen seed";
const MAX_BYTES = 2n ** 20n;

/**
 * The draws of a check are dropped with its other writes, so it would see one value for good. This differs between
 * states, and does not depend on the order in which a worker wrote them.
 */
function stateDigest({ evm, setUp, genesis }: CheatChain): Uint8Array {
  evm.expireOpenWatches();
  const writes = evm.state.changes(setUp ?? genesis, evm.transactionStart);
  return wordToBytes(writes.reduce((sum, write) => sum ^ keccakWord(toSetting(write, "after").join()), 0n));
}

function draw({ chain }: CheatCall): bigint {
  const { stash, cheats, evm } = chain;
  const source = stash.word(CHOSEN_SEED) === 0n ? [wordToBytes(cheats.seed), evm.running()[0].input] : [];
  if (source.length > 0 && evm.isWatched) source.push(stateDigest(chain));
  const value = keccakWord(concatBytes(wordToBytes(stash.word(DRAWN)), ...source));
  stash.setWord(DRAWN, value);
  return value;
}

function drawBits(call: CheatCall, bits = 256n): bigint {
  ensure(bits <= 256n, "number of bits cannot exceed 256");
  return BigInt.asUintN(Number(bits), draw(call));
}

function drawSigned(call: CheatCall, bits = 256n): bigint {
  return BigInt.asIntN(Number(bits), drawBits(call, bits));
}

function drawBetween(call: CheatCall, min: bigint, max: bigint): bigint {
  ensure(min <= max, "min must be less than or equal to max");
  return min + (draw(call) % (max - min + 1n));
}

/** Any value of the range but `current`. */
function drawOther(call: CheatCall, current: bigint, min: bigint, max: bigint): bigint {
  ensure(min < max && min <= current && current <= max, `cannot bound ${current} in [${min}, ${max}] range`);
  const value = drawBetween(call, min, max - 1n);
  return value < current ? value : value + 1n;
}

function drawBytes(call: CheatCall, length: bigint): Uint8Array {
  ensure(length <= MAX_BYTES, `the length cannot exceed ${MAX_BYTES}`);
  const words = Array.from({ length: Math.ceil(Number(length) / 32) }, () => wordToBytes(draw(call)));
  return concatBytes(...words).subarray(0, Number(length));
}

function ascending(a: bigint, b: bigint): number {
  return Number(a - b);
}

export const RANDOM: Family[] = [
  {
    about: "Values that follow from the run's seed and the calls so far.",
    forms: {
      "randomUint() returns (uint256)": drawBits,
      "randomUint(uint256 bits) returns (uint256)": drawBits,
      "randomUint(uint256 min, uint256 max) returns (uint256)": drawBetween,
      "randomInt() returns (int256)": drawSigned,
      "randomInt(uint256 bits) returns (int256)": drawSigned,
      "randomAddress() returns (address)": (call) => toAddress(draw(call)),
      "randomBool() returns (bool)": (call) => drawBits(call, 1n) === 1n,
      "randomBytes(uint256 length) returns (bytes)": drawBytes,
      "randomBytes4() returns (bytes4)": (call) => drawBytes(call, 4n),
      "randomBytes8() returns (bytes8)": (call) => drawBytes(call, 8n),
    },
  },
  {
    about: "Such a value in the range, other than `current`. It is not forge-std's `bound`.",
    forms: {
      "bound(uint256 current, uint256 min, uint256 max) returns (uint256)": drawOther,
      "bound(int256 current, int256 min, int256 max) returns (int256)": drawOther,
    },
  },
  {
    about: "From here on, the values follow from this seed alone.",
    forms: {
      "setSeed(uint256)": ({ chain: { stash } }, seed: bigint) => {
        stash.setWord(CHOSEN_SEED, 1n);
        stash.setWord(DRAWN, seed);
      },
    },
  },
  {
    about: "Reorder an array.",
    forms: {
      "sort(uint256[]) returns (uint256[])": (_, values: bigint[]) => values.sort(ascending),
      "shuffle(uint256[]) returns (uint256[])": (call, values: bigint[]) =>
        values
          .map((value) => [draw(call), value])
          .sort(([a], [b]) => ascending(a, b))
          .map(([, value]) => value),
    },
  },
];
