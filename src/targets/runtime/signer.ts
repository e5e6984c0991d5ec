/**
 * Makes the signatures in a call's arguments valid. An account only ever signs for itself: the signer is the caller of
 * the contract that checks the signature, or a stranger if that caller's key is unknown. Another account's signature
 * may be presented only once that account has given it in this very sequence. So a sound permit raises no alarm.
 */

import {
  addressOf,
  type Chain,
  CURVE_ORDER,
  fromHex,
  isSignaturePublished,
  keccakWord,
  signDigest,
  toHex,
} from "../../chain/index.ts";
import type { Address, Frame, Hex } from "../../evm/index.ts";
import type { Values } from "../../search/target.ts";
import { onFirstUse } from "../../support/lazy.ts";

export const ECRECOVER: Address = "0x0000000000000000000000000000000000000001";
const MIN_DISTINCT_BYTES = 12;
/** Nobody has the key of an address as short as the usual senders', so none is looked for. */
const MIN_KEYED_ADDRESS = 2n ** 128n;

/** What became of the signatures in one call's arguments. */
export interface Review {
  hasSignature: boolean;
  isRewritten: boolean;
  /** The r of each that the caller gave as its own. */
  given: Hex[];
}

export class Signer {
  readonly #chain: Chain;
  readonly #givenKey: (account: Address) => bigint | undefined;
  readonly #strangerKey = onFirstUse(() => keccakWord("stranger"));
  readonly #knownAddresses: () => ReadonlySet<bigint>;
  /** Tests keep a key as a constant or in storage, or make it by hashing a name. */
  readonly #keysOfSetUp: () => ReadonlyMap<Address, bigint>;

  constructor(chain: Chain, dictionary: () => Values, givenKey: (account: Address) => bigint | undefined) {
    const values = onFirstUse(dictionary);
    this.#chain = chain;
    this.#givenKey = givenKey;
    this.#knownAddresses = onFirstUse(() => new Set([...values().addresses, BigInt(addressOf(this.#strangerKey()))]));
    this.#keysOfSetUp = onFirstUse(() => {
      const keys = [...values().words, ...values().bytes.map((text) => keccakWord(text))];
      return new Map(keys.filter((key) => key > 0n && key < CURVE_ORDER).map((key) => [addressOf(key), key]));
    });
  }

  /** Looks at the recoveries among a transaction's frames, and rewrites in `data` the first signature that must change. */
  sign(frames: readonly Frame[], data: Buffer, review: Review): void {
    for (const frame of frames) {
      if (frame.codeAddress !== ECRECOVER || frame.input.length < 128 || review.isRewritten) continue;
      review.hasSignature ||= data.indexOf(frame.input.subarray(64, 96)) >= 0;
      const place = locate(frame.input, data);
      if (place === undefined) continue;
      // A malformed signature stays, since what the code makes of a failed recovery must be tested too.
      if (![27, 28].includes(frame.input[63])) continue;
      const key = this.#keyFor(frame, frames);
      const signer = frame.output.length > 0 ? toHex(frame.output, 12) : undefined;
      if (signer === addressOf(key)) review.given.push(toHex(frame.input, 64, 96));
      else if (signer === undefined || !this.#mayBePresented(signer, frame, frames)) {
        const [v, r, s] = signDigest(toHex(frame.input, 0, 32), key);
        data.set(fromHex(r), place.r);
        data.set(fromHex(s), place.r + 32);
        if (place.v === undefined) data[place.r + 32] |= (v - 27) << 7;
        else data[place.v] += v - frame.input[63];
        review.isRewritten = true;
      }
    }
  }

  /** Whether a signature that is not the caller's is real, and not one that the search took from another sequence. */
  #mayBePresented(signer: Address, { input, reverted, parent }: Frame, frames: readonly Frame[]): boolean {
    if (isSignaturePublished(this.#chain, toHex(input, 64, 96))) return true;
    if (this.#keyOf(signer) !== undefined) return false;
    const wasActedOn = !reverted && frames[parent].after > frames[parent].before;
    return wasActedOn || this.#knownAddresses().has(BigInt(signer));
  }

  #keyFor(recovery: Frame, frames: readonly Frame[]): bigint {
    for (let frame = frames[recovery.parent]; frame !== undefined; frame = frames[frame.parent]) {
      const key = this.#keyOf(frame.caller);
      if (key !== undefined) return key;
    }
    return this.#strangerKey();
  }

  #keyOf(account: Address): bigint | undefined {
    const given = this.#givenKey(account);
    if (given !== undefined || BigInt(account) < MIN_KEYED_ADDRESS || this.#chain.identify(account)) return given;
    const named = keccakWord(this.#chain.nameOf(account));
    return addressOf(named) === account ? named : this.#keysOfSetUp().get(account);
  }
}

/** Where the recovery's r and v stand in the data. Its s follows r. An ERC-2098 signature has no v of its own. */
function locate(recovery: Uint8Array, data: Buffer): { r: number; v: number | undefined } | undefined {
  const [v, r, s] = [recovery[63], recovery.subarray(64, 96), recovery.subarray(96, 128)];
  // A plain number could be found in the wrong place.
  if (new Set(r).size < MIN_DISTINCT_BYTES) return undefined;
  for (let at = data.indexOf(r); at >= 0 && at + 64 <= data.length; at = data.indexOf(r, at + 1)) {
    if ((data[at + 32] ^ s[0]) & 0x7f || !data.subarray(at + 33, at + 64).equals(s.subarray(1))) continue;
    const isWordOfV = (end: number): boolean =>
      end >= 31 && data[end] === v && data.subarray(end - 31, end).every((byte) => byte === 0);
    // The orders are (v, r, s) and (r, s, v) as words, and r, s and v packed.
    const place = [at - 1, at + 95].find(isWordOfV) ?? (data[at + 64] === v ? at + 64 : undefined);
    return { r: at, v: place };
  }
  return undefined;
}
