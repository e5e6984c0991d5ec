import type { Address, EnvironmentKey, Hardfork } from "../../../src/evm/index.ts";
import { Random } from "../../../src/search/random.ts";
import { address, words } from "./assemble.ts";
import { randomProgram } from "./programs.ts";
import { randomWord } from "./values.ts";

export interface Scenario {
  hardfork: Hardfork;
  contracts: { address: Address; code: Uint8Array; balance: bigint; storage: bigint[] }[];
}

/** Always from `SENDER` to the first contract. */
export interface Transaction {
  data: Uint8Array;
  value: bigint;
  gas: number;
}

/** What any correct EVM agrees on. `state` has each value that differs from the scenario's. */
export interface Result {
  ending: "success" | "revert" | "halt";
  output: string;
  gasUsed: number;
  gasRefund: number;
  logs: string[];
  state: Record<string, string>;
}

export const SENDER = address(0x5e4de4);
export const SENDER_BALANCE = 10n ** 20n;
export const BLOB_HASHES = [(1n << 248n) + 7n, (1n << 248n) + 9n];
export const ENVIRONMENT: Record<EnvironmentKey, bigint> = {
  coinbase: 0xc014ba5en,
  timestamp: 1_700_000_000n,
  number: 20_000_000n,
  prevrandao: 2n ** 255n + 12345n,
  gasLimit: 30_000_000n,
  chainId: 1n,
  baseFee: 7n,
  blobBaseFee: 3n,
  gasPrice: 11n,
};

export function lone(code: Uint8Array): Scenario {
  return { hardfork: "osaka", contracts: [{ address: address(0xa0), code, balance: 0n, storage: [] }] };
}

/** Three contracts that mostly call later ones, and the calls to try on them. */
export function randomScenario(seed: number): { scenario: Scenario; transaction(): Transaction } {
  const random = new Random(BigInt(seed));
  const recent = random.pick(["cancun", "prague", "osaka", "osaka"] as const);
  // The programs use newer opcodes freely, so on an older hardfork many end early.
  const hardfork = seed % 20 === 0 ? "shanghai" : recent;
  const places = [0xa0a0n, 0xb0n << 152n, (1n << 160n) - 1n];
  const contracts = places.map((place, index) => {
    const later = places.slice(index + 1);
    const accounts = [...later, ...later, ...later, random.pick([1n, 2n, 3n, 4n, 4n]), 0xdeadn];
    return {
      address: address(place),
      code: randomProgram(random, { accounts, hasClz: hardfork === "osaka" || random.chance(0.1) }),
      balance: random.pick([0n, 5000n]),
      storage: [0n, 1n, 2n, randomWord(random)],
    };
  });
  const transaction = () => ({
    data: words(...[0, 1, 2, 3].map(() => randomWord(random))).slice(0, random.chance(0.8) ? 128 : random.index(128)),
    value: random.pick([0n, 0n, 77n]),
    gas: 600_000,
  });
  return { scenario: { hardfork, contracts }, transaction };
}
