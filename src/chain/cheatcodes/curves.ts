/** Arithmetic and signatures on secp256k1 with a chosen nonce, and Ed25519. */

import type { Hex } from "../../evm/index.ts";
import { load } from "../../support/lazy.ts";
import { concatBytes, fromHex, wordToBytes } from "../bytes.ts";
import { CheatError, ensure, type Family } from "./cheat.ts";

type Secp256k1 = typeof import("@noble/curves/secp256k1.js").secp256k1;
type Point = Secp256k1["Point"]["BASE"];

function curve(): Secp256k1["Point"] {
  return (load("@noble/curves/secp256k1.js").secp256k1 as Secp256k1).Point;
}

function ed25519(): typeof import("@noble/curves/ed25519.js").ed25519 {
  return load("@noble/curves/ed25519.js").ed25519;
}

/** With `z`, the coordinates are projective. */
function pointAt(name: string, x: bigint, y: bigint, z?: bigint): Point {
  const { Fp, ZERO } = curve();
  const invalid = `invalid secp256k1 ${name}`;
  ensure(
    [x, y, z ?? 0n].every((coordinate) => coordinate < Fp.ORDER),
    invalid,
  );
  if (z === 0n) ensure(x === 0n && y !== 0n, invalid);
  if (z === 0n || (z === undefined && x === 0n && y === 0n)) return ZERO;
  try {
    const point = curve().fromAffine({ x: Fp.div(x, z ?? 1n), y: Fp.div(y, z ?? 1n) });
    point.assertValidity();
    return point;
  } catch {
    throw new CheatError(invalid);
  }
}

function times(point: Point, scalar: bigint): Point {
  return point.multiplyUnsafe(scalar % curve().Fn.ORDER);
}

function affine(point: Point): bigint[] {
  return point.is0() ? [0n, 0n] : [point.x, point.y];
}

function projective(point: Point): bigint[] {
  return point.is0() ? [0n, 1n, 0n] : [point.x, point.y, 1n];
}

function signWithNonce(_: unknown, key: bigint, digest: Hex, nonce: bigint): unknown[] {
  const { Fn, BASE } = curve();
  ensure(key < Fn.ORDER, "invalid private key scalar");
  ensure(key !== 0n, "private key cannot be 0");
  ensure(nonce < Fn.ORDER, "invalid nonce scalar");
  ensure(nonce !== 0n, "nonce cannot be 0");
  const { x, y } = BASE.multiply(nonce);
  const r = Fn.create(x);
  const s = Fn.div(Fn.create(BigInt(digest) + r * key), nonce);
  const isHigh = s > Fn.ORDER / 2n;
  return [27n + ((y & 1n) ^ BigInt(isHigh)), wordToBytes(r), wordToBytes(isHigh ? Fn.ORDER - s : s)];
}

function verifyEd25519(_: unknown, signature: Hex, namespace: Hex, message: Hex, key: Hex): boolean {
  const signed = concatBytes(fromHex(namespace), fromHex(message));
  return fromHex(signature).length === 64 && ed25519().verify(fromHex(signature), signed, fromHex(key));
}

const words = (count: number): string => Array(count).fill("uint256").join(",");

export const CURVES: Family[] = [
  {
    about: "Sign on secp256k1 with a nonce of your choice.",
    forms: {
      "signWithNonceUnsafe(uint256 key, bytes32 digest, uint256 nonce) returns (uint8, bytes32, bytes32)":
        signWithNonce,
    },
  },
  {
    about: "Add and multiply points of secp256k1.",
    summary: "`ecAddAffine`, `ecMulAffine`, `ecAddProjective`, `ecMulProjective`",
    forms: {
      [`ecAddAffine(${words(4)}) returns (${words(2)})`]: (_, ...[x, y, u, v]: bigint[]) =>
        affine(pointAt("first point", x, y).add(pointAt("second point", u, v))),
      [`ecMulAffine(${words(3)}) returns (${words(2)})`]: (_, ...[x, y, scalar]: bigint[]) =>
        affine(times(pointAt("point", x, y), scalar)),
      [`ecAddProjective(${words(6)}) returns (${words(3)})`]: (_, ...[x, y, z, u, v, w]: bigint[]) =>
        projective(pointAt("first point", x, y, z).add(pointAt("second point", u, v, w))),
      [`ecMulProjective(${words(4)}) returns (${words(3)})`]: (_, ...[x, y, z, scalar]: bigint[]) =>
        projective(times(pointAt("point", x, y, z), scalar)),
    },
  },
  {
    about: "Ed25519. The salt is the private key, and the namespace is signed in front of the message.",
    forms: {
      "createEd25519Key(bytes32 salt) returns (bytes32 publicKey, bytes32 key)": (_, key: Hex) => [
        ed25519().getPublicKey(fromHex(key)),
        key,
      ],
      "publicKeyEd25519(bytes32 key) returns (bytes32)": (_, key: Hex) => ed25519().getPublicKey(fromHex(key)),
      "signEd25519(bytes namespace, bytes message, bytes32 key) returns (bytes)": (
        _,
        namespace: Hex,
        message: Hex,
        key: Hex,
      ) => ed25519().sign(concatBytes(fromHex(namespace), fromHex(message)), fromHex(key)),
      "verifyEd25519(bytes signature, bytes namespace, bytes message, bytes32 publicKey) returns (bool)": verifyEd25519,
    },
  },
];
