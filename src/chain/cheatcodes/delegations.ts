import { fromHex as encodeRlp } from "ox/Rlp";
import type { Address, Hex } from "../../evm/index.ts";
import { ecrecover } from "../../evm/precompiles/signatures.ts";
import { checksum, concatBytes, fromHex, keccak, NO_BYTES, toHex, wordToBytes } from "../bytes.ts";
import { byName, type CheatCall, ensure, type Family, sameFor } from "./cheat.ts";
import { addressOf, sign } from "./keys.ts";

type Delegation = [parity: bigint, r: Hex, s: Hex, nonce: bigint, implementation: Address];

interface Request {
  implementation: Address;
  key: bigint;
  nonce?: bigint;
  crossChain?: boolean;
}

const DELEGATION = "(uint8,bytes32,bytes32,uint64,address)";

function quantity(value: bigint): Hex {
  return `0x${toHex(wordToBytes(value))
    .slice(2)
    .replace(/^(?:00)+/, "")}`;
}

function digestOf({ chain }: CheatCall, implementation: Address, nonce: bigint, crossChain: boolean): Uint8Array {
  const chainId = crossChain ? 0n : chain.evm.state.environment("chainId");
  return keccak(
    concatBytes(Uint8Array.of(5), fromHex(encodeRlp([quantity(chainId), implementation, quantity(nonce)]))),
  );
}

/** As under forge, the account's own nonce stays, and each delegation takes the one after the last. */
function nextNonce({ chain }: CheatCall, authority: Address): bigint {
  return chain.stash.word(`delegation nonce ${authority}`) || chain.evm.state.nonce(authority);
}

function signDelegation(call: CheatCall, { implementation, key, nonce, crossChain = false }: Request): Delegation {
  const used = nonce ?? nextNonce(call, addressOf(key));
  const [v, r, s] = sign(call, key, toHex(digestOf(call, implementation, used, crossChain)));
  return [BigInt(v - 27), r, s, used, implementation];
}

function attach(call: CheatCall, [parity, r, s, nonce, implementation]: Delegation, crossChain = false): void {
  const digest = digestOf(call, implementation, nonce, crossChain);
  const signer = ecrecover.run(concatBytes(digest, wordToBytes(parity + 27n), fromHex(r), fromHex(s)));
  ensure(signer !== undefined && signer.length > 0, "the signature is not valid");
  const authority = toHex(signer, 12);
  const expected = nextNonce(call, authority);
  ensure(nonce === expected, `invalid nonce for ${checksum(authority)}: expected ${expected}, got ${nonce}`);
  const { evm, stash } = call.chain;
  evm.state.setCode(authority, BigInt(implementation) === 0n ? NO_BYTES : fromHex(`ef0100${implementation.slice(2)}`));
  stash.setWord(`delegation nonce ${authority}`, nonce + 1n);
}

function signatures(name: string): string[] {
  return ["", ", uint64 nonce", ", bool crossChain"].map(
    (tail) => `${name}(address implementation, uint256 key${tail}) returns (${DELEGATION})`,
  );
}

export const DELEGATIONS: Family[] = [
  {
    about: "Sign an EIP-7702 delegation, and make the signer's account run the implementation's code.",
    summary:
      "`signDelegation` and `signAndAttachDelegation`, each `(address implementation, uint256 key, [uint64 nonce or bool crossChain])`; `attachDelegation(delegation, [bool crossChain])`",
    forms: {
      ...byName(signatures("signDelegation"), signDelegation),
      ...byName(signatures("signAndAttachDelegation"), (call, request: Request) => {
        const delegation = signDelegation(call, request);
        attach(call, delegation, request.crossChain);
        return delegation;
      }),
      ...sameFor([`attachDelegation(${DELEGATION})`, `attachDelegation(${DELEGATION},bool)`], attach),
    },
  },
];
