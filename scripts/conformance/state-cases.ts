import {
  type Address,
  type Evm,
  HARDFORKS,
  type Hardfork,
  hardforkHas,
  type Snapshot,
  type State,
} from "../../src/evm/index.ts";
import {
  type Accounts,
  type AccountsJson,
  applyChanges,
  differences,
  isEmpty,
  loadAccounts,
  parseAccounts,
} from "./accounts.ts";
import type { Authorization } from "./authorizations.ts";
import { execute } from "./execute.ts";
import { logsHash, stateRoot } from "./roots.ts";
import { blobBaseFee, type Transaction, whyInvalid } from "./transaction.ts";
import { bytesOf, type Case, mismatch, withEngine } from "./vectors.ts";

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
    hasFeeCaps: json.gasPrice === undefined,
    accessList: accessList.map(({ address, storageKeys }) => ({ address, slots: storageKeys.map(BigInt) })),
    blobs: json.blobVersionedHashes && {
      hashes: json.blobVersionedHashes.map(BigInt),
      maxFee: BigInt(json.maxFeePerBlobGas),
    },
    authorizations: json.authorizationList,
  };
}

function loadBlock(hardfork: Hardfork, state: State, { env }: StateTest): void {
  state.setEnvironment("chainId", 1n);
  state.setEnvironment("coinbase", BigInt(env.currentCoinbase));
  state.setEnvironment("timestamp", BigInt(env.currentTimestamp));
  state.setEnvironment("number", BigInt(env.currentNumber));
  state.setEnvironment(
    "prevrandao",
    BigInt((hardforkHas(hardfork, "prevrandao") ? env.currentRandom : env.currentDifficulty) ?? 0),
  );
  state.setEnvironment("gasLimit", BigInt(env.currentGasLimit));
  state.setEnvironment("baseFee", hardforkHas(hardfork, "baseFee") ? BigInt(env.currentBaseFee) : 0n);
  state.setEnvironment("blobBaseFee", blobBaseFee(hardfork, BigInt(env.currentExcessBlobGas ?? 0)));
}

const RIPEMD160: Address = "0x0000000000000000000000000000000000000003";

/** The engine cannot tell an empty account from none, but the state root can until it is touched (EIP-161). */
function touched(evm: Evm, start: Snapshot): Address[] {
  // A touch of this one precompile outlasts a revert, because mainnet once did so by mistake.
  const frames = evm
    .frames()
    .filter(({ reverted, address, depth }) => !reverted || (address === RIPEMD160 && depth > 0));
  const written = evm.state.writes(start).flatMap((write) => (write.kind === "environment" ? [] : write.address));
  return [...frames.map(({ address }) => address), ...written];
}

function run(hardfork: Hardfork, evm: Evm, test: StateTest, before: Accounts, expected: Expectation): string[] {
  loadBlock(hardfork, evm.state, test);
  loadAccounts(evm.state, before);
  const start = evm.state.snapshot();
  const transaction = transactionOf(test, expected);
  const invalid = whyInvalid(hardfork, evm.state, transaction);
  if (Boolean(invalid) !== Boolean(expected.expectException)) {
    return mismatch("validity", invalid ?? "valid", expected.expectException ?? "valid");
  }
  const hasEmptyAccount = [...before.values()].some(isEmpty);
  evm.record({ frames: hasEmptyAccount });
  const outcome = invalid ? undefined : execute(hardfork, evm, transaction);
  const logs = outcome ? evm.logs().filter((log) => !log.reverted) : [];
  const after = applyChanges(before, evm.state.changes(start), outcome && hasEmptyAccount ? touched(evm, start) : []);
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

export function* stateCases(file: string, tests: Record<string, StateTest>): Generator<Case> {
  for (const [name, test] of Object.entries(tests)) {
    const before = parseAccounts(test.pre);
    for (const [hardforkName, expectations] of Object.entries(test.post)) {
      const hardfork = HARDFORKS.find((known) => known === hardforkName.toLowerCase());
      if (!hardfork) throw new Error(`${file}: ${name} is for ${hardforkName}, which the engine does not have.`);
      for (const expected of expectations) {
        const { data, gas, value } = expected.indexes;
        yield {
          name: `state/${file} ${name} ${hardfork} d${data}g${gas}v${value}`,
          run: (tier) => withEngine(hardfork, tier, (evm) => run(hardfork, evm, test, before, expected)),
        };
      }
    }
  }
}
