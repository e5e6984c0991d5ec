/** The authorization list of EIP-7702. */

import { RLP } from "@ethereumjs/rlp";
import type { Address, State } from "../../src/evm/index.ts";
import { ecrecover } from "../../src/evm/precompiles/signatures.ts";
import { fromInteger } from "../../src/support/bytes.ts";
import { keccak256 } from "./roots.ts";
import { bytesOf, hexOf } from "./vectors.ts";

export type Authorization = { address: Address } & Record<"chainId" | "nonce" | "v" | "r" | "s", string>;

const DELEGATION_PREFIX = "ef0100";
const SIGNING_PREFIX = 5;
const HALF_ORDER = 0x7fffffffffffffffffffffffffffffff5d576e7357a4501ddfe92f46681b20a0n;
const EXISTING_ACCOUNT_REFUND = 12_500n;

export function delegateOf(code: Uint8Array): Address | undefined {
  const delegates = code.length === 23 && hexOf(code).startsWith(DELEGATION_PREFIX, 2);
  return delegates ? hexOf(code.subarray(3)) : undefined;
}

function signerOf({ chainId, address, nonce, v, r, s }: Authorization): Address | undefined {
  if (BigInt(s) > HALF_ORDER) return undefined;
  const digest = keccak256(Uint8Array.of(SIGNING_PREFIX, ...RLP.encode([BigInt(chainId), address, BigInt(nonce)])));
  const signature = [BigInt(v) + 27n, BigInt(r), BigInt(s)].map((word) => fromInteger(word));
  const signer = ecrecover.run(Buffer.concat([digest, ...signature]));
  return signer?.length ? hexOf(signer.subarray(12)) : undefined;
}

/** Sets each valid delegation, and returns the gas to refund and the accounts that became warm. */
export function authorize(state: State, list: Authorization[]): { refund: bigint; warm: Address[] } {
  const warm: Address[] = [];
  let refund = 0n;
  for (const authorization of list) {
    const [chainId, nonce] = [BigInt(authorization.chainId), BigInt(authorization.nonce)];
    if ((chainId !== 0n && chainId !== state.environment("chainId")) || nonce >= 2n ** 64n - 1n) continue;
    const signer = signerOf(authorization);
    if (!signer) continue;
    warm.push(signer);
    const code = state.code(signer);
    if ((code.length > 0 && !delegateOf(code)) || state.nonce(signer) !== nonce) continue;
    if (nonce > 0n || code.length > 0 || state.balance(signer) > 0n) refund += EXISTING_ACCOUNT_REFUND;
    const clears = BigInt(authorization.address) === 0n;
    state.setCode(signer, bytesOf(clears ? "" : DELEGATION_PREFIX + authorization.address.slice(2)));
    state.setNonce(signer, nonce + 1n);
  }
  return { refund, warm };
}
