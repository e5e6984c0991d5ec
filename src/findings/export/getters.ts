/** Finds the public getters through which a test can reach the contracts that set-up created. */

import type { AbiFunction } from "abitype";
import { AbiValueError, type Chain, functionCoder, ZERO_ADDRESS } from "../../chain/index.ts";
import { type Address, type Snapshot, Status } from "../../evm/index.ts";
import type { Artifact } from "../../project/index.ts";
import type { InnerCreation } from "../../targets/runtime/script.ts";

const GAS = 5_000_000;
/** How far a getter that takes an index is followed. */
const MAX_INDEX = 16n;

export interface Getter {
  owner: Address;
  item: AbiFunction;
  /** Its argument, if it takes one. */
  argument?: bigint;
  /** The place in the array that it returns, if it returns one. */
  element?: number;
}

/** A proxy is called as what it delegates to. */
export function interfaceOf(chain: Chain, address: Address): Artifact | undefined {
  const implementation = chain.implementationOf(address);
  return (implementation && chain.identify(implementation)) ?? chain.identify(address);
}

/**
 * For each creation that a getter returns in the state at `moment`, the last getter of its shortest path. A path starts
 * at one of `roots`, or else at a contract whose address follows from its creator's.
 */
export function findGetters(
  chain: Chain,
  moment: Snapshot,
  roots: readonly Address[],
  creations: ReadonlyMap<Address, InnerCreation>,
): Map<Address, Getter> {
  const { state } = chain.evm;
  const now = state.snapshot();
  state.travel(now, Math.min(moment, now));
  const found = new Map<Address, Getter>();
  const reached = new Set<Address>();
  const explore = (starts: readonly Address[]): void => {
    const owners = [...starts];
    for (const start of starts) reached.add(start);
    for (const owner of owners) {
      for (const [address, getter] of addressesIn(chain, owner)) {
        if (!creations.has(address) || reached.has(address)) continue;
        found.set(address, getter);
        reached.add(address);
        owners.push(address);
      }
    }
  };
  explore(roots);
  for (const { address, creator, nonce } of creations.values()) {
    if (nonce !== undefined && reached.has(creator) && !reached.has(address)) explore([address]);
  }
  state.restore(now);
  return found;
}

function* addressesIn(chain: Chain, owner: Address): Generator<[Address, Getter]> {
  const getters = (interfaceOf(chain, owner)?.abi ?? []).filter(
    (item): item is AbiFunction =>
      item.type === "function" &&
      (item.stateMutability === "view" || item.stateMutability === "pure") &&
      item.outputs.length === 1 &&
      (item.outputs[0].type === "address" || item.outputs[0].type === "address[]"),
  );
  const plain = getters.filter(({ inputs }) => inputs.length === 0);
  for (const item of plain.filter(({ outputs }) => outputs[0].type === "address")) {
    yield [ask(chain, owner, item, []) as Address, { owner, item }];
  }
  for (const item of plain.filter(({ outputs }) => outputs[0].type !== "address")) {
    const addresses = (ask(chain, owner, item, []) ?? []) as Address[];
    for (const [element, address] of addresses.entries()) yield [address, { owner, item, element }];
  }
  for (const item of getters) {
    if (item.inputs.length !== 1 || item.inputs[0].internalType !== "uint256" || item.outputs[0].type !== "address")
      continue;
    for (let argument = 0n; argument < MAX_INDEX; argument++) {
      const address = ask(chain, owner, item, [argument]) as Address | undefined;
      if (address === undefined) break;
      yield [address, { owner, item, argument }];
    }
  }
}

function ask(chain: Chain, to: Address, item: AbiFunction, args: unknown[]): unknown {
  const { input, output } = functionCoder(item);
  const outcome = chain.evm.call({ from: ZERO_ADDRESS, to, data: input.encode(args), gas: GAS, static: true });
  try {
    return outcome.status === Status.Success ? output.decode(outcome.output)[0] : undefined;
  } catch (error) {
    if (error instanceof AbiValueError) return undefined;
    throw error;
  }
}
