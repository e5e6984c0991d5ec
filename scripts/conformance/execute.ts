import { type Address, type Evm, type Hardfork, hardforkHas, type Outcome, Status } from "../../src/evm/index.ts";
import { authorize, delegateOf } from "./authorizations.ts";
import { blobGas, floorGas, intrinsicGas, type Transaction } from "./transaction.ts";
import { addressOf } from "./vectors.ts";

const min = (a: bigint, b: bigint): bigint => (a < b ? a : b);
const max = (a: bigint, b: bigint): bigint => (a > b ? a : b);

/** Runs a valid transaction and settles its fees. */
export function execute(hardfork: Hardfork, evm: Evm, transaction: Transaction): Outcome {
  const { state } = evm;
  const { sender, to, data, gasLimit } = transaction;
  const credit = (address: Address, amount: bigint): void => state.setBalance(address, state.balance(address) + amount);
  const baseFee = state.environment("baseFee");
  const gasPrice = min(transaction.maxFee, baseFee + transaction.maxPriorityFee);
  state.setEnvironment("gasPrice", gasPrice);
  evm.blobHashes = () => transaction.blobs?.hashes ?? [];
  credit(sender, -(gasLimit * gasPrice + blobGas(transaction) * state.environment("blobBaseFee")));
  // A creation raises the nonce by itself.
  if (to) state.setNonce(sender, transaction.nonce + 1n);

  const { refund, warm } = authorize(state, transaction.authorizations ?? []);
  const delegate = to && hardforkHas(hardfork, "delegations") && delegateOf(state.code(to));
  if (delegate) warm.push(delegate);
  const request = {
    from: sender,
    value: transaction.value,
    gas: gasLimit - intrinsicGas(hardfork, transaction),
    accessList: [...transaction.accessList, ...warm.map((address) => ({ address, slots: [] }))],
  };
  const outcome = to ? evm.call({ ...request, to, data }) : evm.create({ ...request, code: data });

  // `gasUsed` is rounded above 2^53, which only a frame that burns everything reaches.
  const spent = outcome.status >= Status.OutOfGas ? gasLimit : gasLimit - request.gas + BigInt(outcome.gasUsed);
  const maxRefund = spent / (hardforkHas(hardfork, "smallerRefunds") ? 5n : 2n);
  const refunded = min(maxRefund, refund + (outcome.status === Status.Success ? BigInt(outcome.gasRefund) : 0n));
  const paid = max(spent - refunded, floorGas(hardfork, transaction));
  credit(sender, (gasLimit - paid) * gasPrice);
  credit(addressOf(state.environment("coinbase")), paid * (gasPrice - baseFee));
  return outcome;
}
