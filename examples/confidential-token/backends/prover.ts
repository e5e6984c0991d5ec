/**
 * Proves what `src/Verifier.sol` verifies. Unaudited teaching code: it does not run in constant time.
 *
 * The prover knows the opening of every point, so each multiplication is by one of two fixed bases, from a table.
 */

import { normalizeZ } from "@noble/curves/abstract/curve.js";
import { bn254 } from "@noble/curves/bn254.js";
import { encode, type Hex } from "cupel";
import {
  BITS,
  hashWords,
  modOrder,
  type Opening,
  Operation,
  type Point,
  type Statement,
  UNIT,
  type Witness,
} from "./backend.ts";

const Curve = bn254.G1.Point;
type CurvePoint = typeof Curve.BASE;

const CHALLENGE_MASK = (1n << 128n) - 1n;
const TABLE_WINDOW = 8;

/** The first point whose x is at least a hash, so that nobody knows it as a multiple of G. */
function hashToCurve(text: string): CurvePoint {
  const { Fp } = bn254.fields;
  for (let x = Fp.create(hashWords(BigInt(`0x${Buffer.from(text).toString("hex")}`))); ; x++) {
    const square = Fp.create(x ** 3n + 3n);
    const y = Fp.pow(square, (Fp.ORDER + 1n) / 4n);
    if (Fp.sqr(y) === square) return Curve.fromAffine({ x, y });
  }
}

const G = Curve.fromAffine(Curve.BASE.toAffine()).precompute(TABLE_WINDOW);
const H = hashToCurve("confidential token H").precompute(TABLE_WINDOW);

function combine(ofG: bigint, ofH: bigint): CurvePoint {
  const first = ofG < 0n ? G.multiplyUnsafe(-ofG).negate() : G.multiplyUnsafe(ofG);
  return first.add(H.multiplyUnsafe(modOrder(ofH)));
}

export function commit({ amount, blinding }: Opening): Point {
  return combine(amount / UNIT, blinding).toAffine();
}

export function hashStatement(statement: Statement): bigint {
  const { chainId, token, operation, sender, key, recipient, spendable, commitment, note, nonce } = statement;
  const parties = hashWords(BigInt(token), BigInt(sender), BigInt(recipient));
  const points = hashWords(key.x, key.y, spendable.x, spendable.y, commitment.x, commitment.y);
  return hashWords(chainId, operation, parties, points, note, nonce);
}

/** A proof that one commitment holds 0 or 1. The branch that is not true is simulated. */
interface BitProof {
  /** The commitment, then the first message of each branch. */
  points: CurvePoint[];
  respond(challenge: bigint): bigint[];
}

function proveBit(bit: bigint, blinding: bigint, random: () => bigint): BitProof {
  const [mask, fakeResponse, fakeChallenge] = [random(), random(), random() & CHALLENGE_MASK];
  const real = combine(0n, mask);
  const fake = combine(bit === 1n ? fakeChallenge : -fakeChallenge, fakeResponse + fakeChallenge * blinding);
  return {
    points: [combine(bit, blinding), ...(bit === 0n ? [real, fake] : [fake, real])],
    respond(challenge) {
      const realChallenge = challenge ^ fakeChallenge;
      const response = modOrder(mask - realChallenge * blinding);
      return bit === 0n ? [realChallenge, response, fakeResponse] : [fakeChallenge, fakeResponse, response];
    },
  };
}

/** Highest bit first. Out of range, the bits are wrong and their sum is not the commitment. */
function proveRange({ amount, blinding }: Opening, random: () => bigint): BitProof[] {
  let rest = blinding;
  return Array.from({ length: BITS }, (_, index) => {
    const position = BigInt(BITS - 1 - index);
    const share = position === 0n ? modOrder(rest) : random();
    rest -= share << position;
    return proveBit(((amount / UNIT) >> position) & 1n, share, random);
  });
}

/** The openings that an operation proves to be in range. */
export function rangesOf(operation: bigint, { spendable, spent }: Witness): Opening[] {
  const remainder = { amount: spendable.amount - spent.amount, blinding: spendable.blinding - spent.blinding };
  if (operation === Operation.Register) return [];
  return operation === Operation.Withdraw ? [remainder] : [remainder, { ...spent, amount: spent.amount - UNIT }];
}

export function prove(statement: Statement, witness: Witness): Hex {
  // The randomness follows from the statement and the key, so a proof does not depend on what was proved before it.
  let transcript = hashStatement(statement);
  const seed = hashWords(transcript, witness.secretKey, witness.spent.blinding);
  let draws = 0n;
  const random = (): bigint => modOrder((hashWords(seed, draws++) << 256n) + hashWords(seed, draws++));

  const mask = random();
  const bits = rangesOf(statement.operation, witness).flatMap((opening) => proveRange(opening, random));
  const [first, ...points] = normalizeZ(Curve, [combine(0n, mask), ...bits.flatMap((bit) => bit.points)]).map(
    (point) => {
      const { x, y } = point.toAffine();
      return [x, y];
    },
  );
  transcript = hashWords(transcript, ...first);
  for (let at = 0; at < points.length; at += 3) transcript = hashWords(transcript, ...points.slice(at, at + 3).flat());

  const challenge = transcript & CHALLENGE_MASK;
  const words = [
    challenge,
    modOrder(mask - challenge * witness.secretKey),
    ...bits.flatMap((bit, index) => [...points[3 * index], ...bit.respond(challenge)]),
  ];
  return encode(`uint256[${words.length}]`, words);
}
