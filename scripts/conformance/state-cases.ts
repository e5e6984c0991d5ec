import type { Address, Evm, Fork, State } from "../../src/evm/index.ts";
import {
  type Accounts,
  type AccountsJson,
  applyChanges,
  differences,
  loadAccounts,
  parseAccounts,
} from "./accounts.ts";
import type { Authorization } from "./authorizations.ts";
import { execute } from "./execute.ts";
import { logsHash, stateRoot } from "./roots.ts";
import { blobBaseFee, type Transaction, whyInvalid } from "./transaction.ts";
import { bytesOf, type Case, forks, mismatch, withEngine } from "./vectors.ts";

interface Expectation {
  indexes: { data: number; gas: number; value: number };
  hash: string;
  logs: string;
  state?: AccountsJson;
  expectException?: string;
}

interface StateTest {
  env: Record<`current${string}`, string>;
  pre: AccountsJson;
  transaction: {
    sender: Address;
    to: Address | "";
    nonce: string;
    data: string[];
    gasLimit: string[];
    value: string[];
    gasPrice?: string;
    maxFeePerGas: string;
    maxPriorityFeePerGas: string;
    accessLists?: ({ address: Address; storageKeys: string[] }[] | null)[];
    blobVersionedHashes?: string[];
    maxFeePerBlobGas: string;
    authorizationList?: Authorization[];
  };
  post: Record<string, Expectation[]>;
}

function transactionOf({ transaction: json }: StateTest, { indexes }: Expectation): Transaction {
  const accessList = json.accessLists?.[indexes.data] ?? [];
  return {
    sender: json.sender,
    to: json.to || undefined,
    nonce: BigInt(json.nonce),
    value: BigInt(json.value[indexes.value]),
    data: bytesOf(json.data[indexes.data]),
    gasLimit: BigInt(json.gasLimit[indexes.gas]),
    maxFee: BigInt(json.gasPrice ?? json.maxFeePerGas),
    maxPriorityFee: BigInt(json.gasPrice ?? json.maxPriorityFeePerGas),
    accessList: accessList.map(({ address, storageKeys }) => ({ address, slots: storageKeys.map(BigInt) })),
    blobs: json.blobVersionedHashes && {
      hashes: json.blobVersionedHashes.map(BigInt),
      maxFee: BigInt(json.maxFeePerBlobGas),
    },
    authorizations: json.authorizationList,
  };
}

function loadBlock(fork: Fork, state: State, { env }: StateTest): void {
  state.setEnvironment("chainId", 1n);
  state.setEnvironment("coinbase", BigInt(env.currentCoinbase));
  state.setEnvironment("timestamp", BigInt(env.currentTimestamp));
  state.setEnvironment("number", BigInt(env.currentNumber));
  state.setEnvironment("prevrandao", BigInt(env.currentRandom ?? 0));
  state.setEnvironment("gasLimit", BigInt(env.currentGasLimit));
  state.setEnvironment("baseFee", BigInt(env.currentBaseFee));
  state.setEnvironment("blobBaseFee", blobBaseFee(fork, BigInt(env.currentExcessBlobGas ?? 0)));
}

function run(fork: Fork, evm: Evm, test: StateTest, before: Accounts, expected: Expectation): string[] {
  loadBlock(fork, evm.state, test);
  loadAccounts(evm.state, before);
  const start = evm.state.snapshot();
  const transaction = transactionOf(test, expected);
  const invalid = whyInvalid(fork, evm.state, transaction);
  if (Boolean(invalid) !== Boolean(expected.expectException)) {
    return mismatch("validity", invalid ?? "valid", expected.expectException ?? "valid");
  }
  const outcome = invalid ? undefined : execute(fork, evm, transaction);
  const logs = outcome ? evm.logs().filter((log) => !log.reverted) : [];
  const after = applyChanges(before, evm.state.changes(start));
  const problems = [
    ...mismatch("state root", stateRoot(after), expected.hash),
    ...mismatch(`hash of ${logs.length} logs`, logsHash(logs), expected.logs),
  ];
  if (problems.length === 0) return [];
  const diff = expected.state
    ? differences(after, parseAccounts(expected.state))
    : differences(after, before).map((line) => line.replace(", expected", ", was"));
  const price = evm.state.environment("gasPrice");
  const ending = `status ${outcome?.status}, gas ${outcome?.gasUsed}, refund ${outcome?.gasRefund}, gas price ${price}`;
  return [...problems, ending, ...diff.slice(0, 12)];
}

/** Cases for forks that the engine does not have are left out. */
export function* stateCases(file: string, tests: Record<string, StateTest>): Generator<Case> {
  for (const [name, test] of Object.entries(tests)) {
    const before = parseAccounts(test.pre);
    for (const [forkName, expectations] of Object.entries(test.post)) {
      const fork = forks.find((known) => known === forkName.toLowerCase());
      if (!fork) continue;
      for (const expected of expectations) {
        const { data, gas, value } = expected.indexes;
        yield {
          name: `state/${file} ${name} ${fork} d${data}g${gas}v${value}`,
          run: (tier) => withEngine(fork, tier, (evm) => run(fork, evm, test, before, expected)),
        };
      }
    }
  }
}
