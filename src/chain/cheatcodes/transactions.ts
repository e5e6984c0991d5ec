/** Whole transactions inside a test: with their own sender, nonce, fees and warm set. */

import { type Address, type EnvironmentKey, type Hex, hardforkHas, type Outcome, Status } from "../../evm/index.ts";
import { load } from "../../support/lazy.ts";
import { fromHex, toHex } from "../bytes.ts";
import { BLOB_HASHES } from "./block.ts";
import { type CheatCall, type CheatChain, CheatError, ensure, type Family } from "./cheat.ts";
import { type Delegation, delegate, signerOf } from "./delegations.ts";

type Quantity = bigint | number | string;

/** As an envelope or a node's answer has it. */
export interface SignedTransaction {
  from: Address;
  to?: Address | null;
  data?: Hex;
  value?: Quantity;
  gas?: Quantity;
  nonce?: Quantity;
  chainId?: Quantity | null;
  gasPrice?: Quantity;
  maxFeePerGas?: Quantity;
  maxPriorityFeePerGas?: Quantity;
  accessList?: readonly { address: Address; storageKeys: readonly Hex[] }[];
  blobVersionedHashes?: readonly Hex[];
  authorizationList?: readonly {
    address: Address;
    chainId: Quantity;
    nonce: Quantity;
    yParity: Quantity;
    r: Quantity;
    s: Quantity;
  }[];
}

const MAX_TYPE = 4;
const RLP_LIST = 0xc0;
const BASE_GAS = 21_000;
const CREATION_GAS = 32_000;
const AUTHORIZATION_GAS = 25_000;
/** Given back for an authority that exists already. */
const AUTHORIZATION_REFUND = 12_500;

const min = (a: bigint, b: bigint): bigint => (a < b ? a : b);

/** Changes some values of the environment while `run` runs. */
export function withEnvironment<Value>(
  { evm: { state } }: CheatChain,
  values: Partial<Record<EnvironmentKey, bigint>>,
  run: () => Value,
): Value {
  const keys = Object.keys(values) as EnvironmentKey[];
  const before = keys.map((key) => state.environment(key));
  for (const key of keys) state.setEnvironment(key, values[key] as bigint);
  try {
    return run();
  } finally {
    for (const [index, key] of keys.entries()) state.setEnvironment(key, before[index]);
  }
}

/** What a transaction pays before it runs, and the least that it pays in all. */
function costsOf(
  { evm }: CheatChain,
  transaction: SignedTransaction,
  data: Uint8Array,
): { intrinsic: number; floor: number } {
  const { to, accessList = [], authorizationList = [] } = transaction;
  const tokens = data.reduce((sum, byte) => sum + (byte === 0 ? 1 : 4), 0);
  const listed = accessList.reduce((sum, { storageKeys }) => sum + 2400 + 1900 * storageKeys.length, 0);
  const metered = hardforkHas(evm.hardfork, "meteredCreationCode") ? 2 * Math.ceil(data.length / 32) : 0;
  return {
    intrinsic:
      BASE_GAS + 4 * tokens + listed + AUTHORIZATION_GAS * authorizationList.length + (to ? 0 : CREATION_GAS + metered),
    floor: hardforkHas(evm.hardfork, "calldataFloor") ? BASE_GAS + 10 * tokens : 0,
  };
}

/** Returns the refund. */
function authorize(chain: CheatChain, { authorizationList = [] }: SignedTransaction): number {
  const { state } = chain.evm;
  let refund = 0;
  for (const { address, chainId, nonce, yParity, r, s } of authorizationList) {
    if (BigInt(chainId) !== 0n && BigInt(chainId) !== state.environment("chainId")) continue;
    const word = (value: Quantity): Hex => `0x${BigInt(value).toString(16).padStart(64, "0")}`;
    const delegation: Delegation = [BigInt(yParity), word(r), word(s), BigInt(nonce), address];
    const authority = signerOf(chain, delegation, BigInt(chainId) === 0n);
    if (!authority || state.nonce(authority) !== BigInt(nonce)) continue;
    if (BigInt(nonce) > 0n || state.balance(authority) > 0n) refund += AUTHORIZATION_REFUND;
    delegate(chain, authority, address);
    state.setNonce(authority, BigInt(nonce) + 1n);
  }
  return refund;
}

/** Throws for one that no block could hold. The fee of blobs is not charged. */
export function runTransaction(chain: CheatChain, transaction: SignedTransaction): Outcome {
  const { evm, stash } = chain;
  const { state } = evm;
  const { from, to, maxFeePerGas, maxPriorityFeePerGas = 0, chainId, blobVersionedHashes } = transaction;
  const [data, value, limit] = [
    fromHex(transaction.data ?? "0x"),
    BigInt(transaction.value ?? 0),
    BigInt(transaction.gas ?? 0),
  ];
  const baseFee = state.environment("baseFee");
  const maxPrice = BigInt(maxFeePerGas ?? transaction.gasPrice ?? 0);
  const gasPrice = maxFeePerGas === undefined ? maxPrice : min(maxPrice, baseFee + BigInt(maxPriorityFeePerGas));
  const { intrinsic, floor } = costsOf(chain, transaction, data);
  const invalid = "transaction validation error:";
  ensure(!BigInt(chainId ?? 0) || BigInt(chainId ?? 0) === state.environment("chainId"), `${invalid} invalid chain ID`);
  ensure(limit >= Math.max(intrinsic, floor), `${invalid} call gas cost exceeds the gas limit`);
  ensure(maxPrice >= baseFee, `${invalid} gas price is less than basefee`);
  const [funds, needed] = [state.balance(from), limit * maxPrice + value];
  ensure(funds >= needed, `${invalid} lack of funds (${funds}) for max fee (${needed})`);

  state.setBalance(from, funds - limit * gasPrice);
  if (to) state.setNonce(from, state.nonce(from) + 1n);
  const authorityRefund = authorize(chain, transaction);
  const accessList = transaction.accessList?.map(({ address, storageKeys }) => ({
    address,
    slots: storageKeys.map(BigInt),
  }));
  const request = { from, origin: from, value, gas: limit - BigInt(intrinsic), accessList, isolated: true };
  const outerBlobs = stash.get(BLOB_HASHES);
  if (blobVersionedHashes ?? outerBlobs) stash.set(BLOB_HASHES, blobVersionedHashes);
  const refundBefore = evm.call({ from, to: from, data: new Uint8Array(0), gas: 0, static: true }).gasRefund;
  const outcome = withEnvironment(chain, { gasPrice }, () =>
    to ? evm.call({ ...request, to, data }) : evm.create({ ...request, code: data }),
  );
  if (blobVersionedHashes ?? outerBlobs) stash.set(BLOB_HASHES, outerBlobs);

  const spent = intrinsic + outcome.gasUsed;
  const refund = authorityRefund + Math.max(0, outcome.gasRefund - refundBefore);
  const share = hardforkHas(evm.hardfork, "smallerRefunds") ? 5 : 2;
  const used = BigInt(Math.max(floor, spent - Math.min(refund, Math.floor(spent / share))));
  const credit = (account: Address, amount: bigint): void =>
    amount > 0n ? state.setBalance(account, BigInt.asUintN(256, state.balance(account) + amount)) : undefined;
  credit(from, (limit - used) * gasPrice);
  credit(`0x${state.environment("coinbase").toString(16).padStart(40, "0")}`, used * (gasPrice - baseFee));
  return outcome;
}

function decode(encoded: Hex): SignedTransaction {
  const envelopes = load("ox/TxEnvelope") as typeof import("ox/TxEnvelope");
  const { recoverAddress } = load("ox/Secp256k1") as typeof import("ox/Secp256k1");
  const undecodable = "failed to decode RLP-encoded transaction:";
  // A typed transaction is a byte and then a list. The reasons are forge's.
  const [first = 0, second = 0] = fromHex(encoded);
  ensure((first <= MAX_TYPE ? second : first) >= RLP_LIST, `${undecodable} unexpected string`);
  try {
    const envelope = envelopes.deserialize(encoded);
    ensure("r" in envelope, "Unexpected type flag, or no signature");
    const signature = envelope as Parameters<typeof recoverAddress>[0]["signature"];
    const from = recoverAddress({ payload: envelopes.getSignPayload(envelope as never), signature });
    return { ...envelope, from: from.toLowerCase() } as SignedTransaction;
  } catch (error) {
    throw new CheatError(`${undecodable} ${(error as Error).message.split("\n")[0]}`);
  }
}

function execute({ chain }: CheatCall, encoded: Hex): Uint8Array {
  const transaction = { ...decode(encoded), gasPrice: 0, maxFeePerGas: undefined };
  const [given, expected] = [BigInt(transaction.nonce ?? 0), chain.evm.state.nonce(transaction.from)];
  const side = given < expected ? "low" : "high";
  ensure(given === expected, `transaction execution failed: nonce ${given} too ${side}, expected ${expected}`);
  const outcome = withEnvironment(chain, { baseFee: 0n }, () => runTransaction(chain, transaction));
  ensure(outcome.status !== Status.Revert, `transaction reverted: ${toHex(outcome.output)}`);
  ensure(outcome.status === Status.Success, `transaction halted: ${chain.decoder.describeFailure(outcome)}`);
  return outcome.output;
}

export const TRANSACTIONS: Family[] = [
  {
    about: "Runs a signed transaction, which pays its fee. Nothing is sent anywhere.",
    forms: {
      "broadcastRawTransaction(bytes)": ({ chain }, encoded: Hex) => void runTransaction(chain, decode(encoded)),
    },
  },
  {
    about: "Runs one with no fee, and returns its output. Its nonce must fit, and it must succeed.",
    forms: { "executeTransaction(bytes) returns (bytes)": execute },
  },
];
