import { fromHex as encodeRlp } from "ox/Rlp";
import type { Address, Hex } from "../../evm/index.ts";
import { ecrecover } from "../../evm/precompiles/signatures.ts";
import { checksum, concatBytes, fromHex, keccak, NO_BYTES, toHex, wordToBytes } from "../bytes.ts";
import { byName, type CheatCall, type CheatChain, ensure, type Family, sameFor } from "./cheat.ts";
import { addressOf, sign } from "./keys.ts";

export type Delegation = [parity: bigint, r: Hex, s: Hex, nonce: bigint, implementation: Address];

interface Request {
  implementation: Address;
  key: bigint;
  nonce?: bigint;
  crossChain?: boolean;
}

/** Counts the broadcast calls that have used delegations up. It is part of the keys of those that wait for the next. */
const ROUND = "delegation round";
const WAITING = "waiting delegations";
const DELEGATION = "(uint8,bytes32,bytes32,uint64,address)";

function quantity(value: bigint): Hex {
  return `0x${toHex(wordToBytes(value))
    .slice(2)
    .replace(/^(?:00)+/, "")}`;
}

function digestOf(chain: CheatChain, implementation: Address, nonce: bigint, crossChain: boolean): Uint8Array {
  const chainId = crossChain ? 0n : chain.evm.state.environment("chainId");
  return keccak(
    concatBytes(Uint8Array.of(5), fromHex(encodeRlp([quantity(chainId), implementation, quantity(nonce)]))),
  );
}

function nonceKey({ stash }: CheatChain, authority: Address): string {
  return `delegation nonce ${stash.word(ROUND)} ${authority}`;
}

export function hasDelegations({ stash }: CheatChain): boolean {
  return stash.word(WAITING) !== 0n;
}

/** A broadcast call carries the delegations that wait. Gives 1 if its sender has signed one, which raises that nonce. */
export function useDelegations(chain: CheatChain, sender: Address): bigint {
  const { stash } = chain;
  if (!hasDelegations(chain)) return 0n;
  const hasSigned = stash.word(nonceKey(chain, sender)) !== 0n;
  stash.setWord(ROUND, stash.word(ROUND) + 1n);
  stash.setWord(WAITING, 0n);
  return BigInt(hasSigned);
}

export function signerOf(
  chain: CheatChain,
  [parity, r, s, nonce, implementation]: Delegation,
  crossChain: boolean,
): Address | undefined {
  const digest = digestOf(chain, implementation, nonce, crossChain);
  const signer = ecrecover.run(concatBytes(digest, wordToBytes(parity + 27n), fromHex(r), fromHex(s)));
  return signer?.length ? toHex(signer, 12) : undefined;
}

export function delegate({ evm }: CheatChain, authority: Address, implementation: Address): void {
  evm.state.setCode(authority, BigInt(implementation) === 0n ? NO_BYTES : fromHex(`ef0100${implementation.slice(2)}`));
}

/** As under forge, the account's own nonce stays, and each delegation takes the one after the last. */
function nextNonce({ chain }: CheatCall, authority: Address): bigint {
  return chain.stash.word(nonceKey(chain, authority)) || chain.evm.state.nonce(authority);
}

function signDelegation(call: CheatCall, { implementation, key, nonce, crossChain = false }: Request): Delegation {
  const used = nonce ?? nextNonce(call, addressOf(key));
  const [v, r, s] = sign(call, key, toHex(digestOf(call.chain, implementation, used, crossChain)));
  return [BigInt(v - 27), r, s, used, implementation];
}

function attach(call: CheatCall, delegation: Delegation, crossChain = false): void {
  const { chain } = call;
  const [, , , nonce, implementation] = delegation;
  const authority = signerOf(chain, delegation, crossChain);
  ensure(authority !== undefined, "the signature is not valid");
  const expected = nextNonce(call, authority);
  ensure(nonce === expected, `invalid nonce for ${checksum(authority)}: expected ${expected}, got ${nonce}`);
  delegate(chain, authority, implementation);
  chain.stash.setWord(nonceKey(chain, authority), nonce + 1n);
  chain.stash.setWord(WAITING, 1n);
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
