/** A deploy script is often written for a real network: it asks for the chain's id, and names contracts that live there. */

import { isServiceAddress } from "../../../chain/addresses.ts";
import { pushedConstants } from "../../../chain/code/disassemble.ts";
import { type Chain, selectorOf, toAddress } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import { MOCKS_PATH, type MockName } from "../../../project/mocks.ts";
import { InputError } from "../../../support/errors.ts";
import { looksLikeAddress } from "../../chain-values.ts";
import type { Deployment } from "../../harness/deployment.ts";
import { openSetUp, type PlannedSetUp } from "../set-ups.ts";
import { mockWith } from "./needs.ts";
import { recordUsers } from "./users.ts";

/** A local node, mainnet, Sepolia, Goerli, Base, Arbitrum, Optimism, Polygon and BNB Chain. */
const CHAIN_IDS = [31337n, 1n, 11155111n, 5n, 8453n, 42161n, 10n, 137n, 56n];
/** A stand-in lets the script get further, to the next one that it needs. */
const MAX_ROUNDS = 6;

export interface GuessedNetwork {
  setUp: PlannedSetUp;
  guesses: string[];
}

function onNetwork(setUp: PlannedSetUp, chainId: bigint, standIns: ReadonlyMap<Address, MockName>): PlannedSetUp {
  const { scene } = setUp;
  const genesis = [...standIns].map(([address, mock]) => {
    const { runtime } = scene.build.artifacts.find(({ id }) => id === `${MOCKS_PATH}:${mock}`) ?? {};
    return { address, balance: 0n, nonce: 1n, code: runtime?.object ?? "", storage: [] };
  });
  const rules = { ...scene.rules, environment: { ...scene.rules.environment, chainId } };
  return { ...setUp, scene: { ...scene, rules, genesis } };
}

/** Runs the script and its first users. It notes the addresses that the code names, and what is called on those. */
function rehearse(setUp: PlannedSetUp, called: Map<Address, Set<string>>): Deployment | undefined {
  const name = (address: Address): void => {
    if (!isServiceAddress(address) && !called.has(address)) called.set(address, new Set());
  };
  const onChain = (chain: Chain): void => {
    chain.evm.observe({
      // A call at depth 0 is Cupel's own, and says nothing of what the code expects there.
      enter({ kind, address, input, depth }) {
        if (kind.startsWith("create")) {
          for (const one of pushedConstants(input).filter(looksLikeAddress).map(toAddress)) name(one);
        } else if (depth > 0 && input.length >= 4) {
          // The optimizer shifts an address that shares its slot, and then no constant shows it.
          if (looksLikeAddress(BigInt(address)) && chain.evm.state.code(address).length === 0) name(address);
          called.get(address)?.add(chain.decoder.functionName(selectorOf(input))?.split("(")[0] ?? "");
        }
        return undefined;
      },
    });
  };
  try {
    const deployment = openSetUp(setUp, { onChain, guessed: (_, address) => name(address) });
    recordUsers(deployment.chain, deployment.rules.deployer, () => true);
    return deployment;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** Each named address gets code while it is tried, since Solidity calls no address that has none. */
function standInsOn(setUp: PlannedSetUp, chainId: bigint): Map<Address, MockName> | undefined {
  const called = new Map<Address, Set<string>>();
  const standIns = (): Map<Address, MockName> =>
    new Map([...called].map(([address, names]) => [address, mockWith([...names]) ?? "MockBlank"]));
  let tried: Map<Address, MockName> = new Map();
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const runs = rehearse(onNetwork(setUp, chainId, tried), called) !== undefined;
    const next = standIns();
    const isSettled = next.size === tried.size && [...next].every(([address, mock]) => tried.get(address) === mock);
    if (isSettled) return runs ? new Map([...next].filter(([address]) => called.get(address)?.size)) : undefined;
    tried = next;
  }
  return undefined;
}

/** The script's build must hold Cupel's mocks. Undefined if no guess lets the script run. */
export function guessNetwork(setUp: PlannedSetUp): GuessedNetwork | undefined {
  const own = setUp.scene.rules.environment.chainId;
  for (const chainId of CHAIN_IDS) {
    const standIns = standInsOn(setUp, chainId);
    if (!standIns) continue;
    const guesses = [
      ...(chainId === own ? [] : [`It was run with the chain id ${chainId}.`]),
      ...[...new Set(standIns.values())].map((mock) => {
        const addresses = [...standIns].flatMap(([address, one]) => (one === mock ? address : []));
        const what = mock === "MockBlank" ? "A contract that answers with zeros" : `A standard ${mock.slice(4)}`;
        return `${what} stands in for ${addresses.join(", ")}.`;
      }),
    ];
    return { setUp: onNetwork(setUp, chainId, standIns), guesses };
  }
  return undefined;
}
