/** EIP-2612 signatures, made from the standard and not from the token's answers. */

import { secp256k1 } from "@noble/curves/secp256k1.js";
import { type Address, encode, type Hex, keccak256 } from "cupel";

export type Permit = { token: Address; owner: Address; spender: Address; value: bigint; deadline: bigint };

const hex = (bytes: Uint8Array): Hex => `0x${Buffer.from(bytes).toString("hex")}`;
const bytes = (text: Hex): Uint8Array => Buffer.from(text.slice(2), "hex");
const hashText = (text: string): Hex => keccak256(hex(Buffer.from(text)));

const DOMAIN = hashText("EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)");
const PERMIT = hashText("Permit(address owner,address spender,uint256 value,uint256 nonce,uint256 deadline)");

export function addressOf(key: Hex): Address {
  return `0x${keccak256(hex(secp256k1.getPublicKey(bytes(key), false).subarray(1))).slice(-40)}`;
}

/** 65 bytes: r, s and v. */
export function sign(key: Hex, chainId: bigint, permit: Permit, nonce: bigint): Hex {
  const { token, owner, spender, value, deadline } = permit;
  const parts = [
    encode("bytes32, bytes32, bytes32, uint256, address", DOMAIN, hashText("Coin"), hashText("1"), chainId, token),
    encode("bytes32, address, address, uint256, uint256, uint256", PERMIT, owner, spender, value, nonce, deadline),
  ];
  const digest = keccak256(`0x1901${parts.map((part) => keccak256(part).slice(2)).join("")}`);
  const [recovery, ...rs] = secp256k1.sign(bytes(digest), bytes(key), { prehash: false, format: "recovered" });
  return hex(Uint8Array.of(...rs, 27 + recovery));
}

export function split(signature: Hex): [v: bigint, r: Hex, s: Hex] {
  return [BigInt(`0x${signature.slice(130)}`), `0x${signature.slice(2, 66)}`, `0x${signature.slice(66, 130)}`];
}

/** The other signature that `ecrecover` takes for the same signer. */
export function mirrored(signature: Hex): Hex {
  const [v, r, s] = split(signature);
  return `${r}${encode("uint256", secp256k1.Point.Fn.ORDER - BigInt(s)).slice(2)}${(55n - v).toString(16)}`;
}
