/** Who gained and lost what over a sequence: ether by its balances, and tokens by their events. */

import { type Chain, fromHex } from "../chain/index.ts";
import type { TokenTransfer, TraceNode } from "../chain/trace.ts";
import { type Address, Status } from "../evm/index.ts";
import { type AssetUnits, assetChange, ETHER } from "../support/amounts.ts";
import { readWord, toText } from "../support/bytes.ts";
import type { Impact } from "../targets/runtime/failures.ts";
import type { ExplainedStep } from "../targets/subject.ts";

const SYMBOL = fromHex("95d89b41");
const DECIMALS = fromHex("313ce567");
const VIEW_GAS = 200_000;
const MAX_SYMBOL_LENGTH = 32;
const INTEGER = /^\d+$/;

function view(chain: Chain, to: Address, data: Uint8Array): Uint8Array {
  const { state } = chain.evm;
  const before = state.snapshot();
  const { status, output } = chain.evm.call({ from: to, to, data, gas: VIEW_GAS, static: true });
  state.restore(before);
  return status === Status.Success && output.length >= 32 ? output : new Uint8Array(32);
}

/** A token that does not say its symbol, or that only the sequence creates, goes by its contract's name. */
function assetAt(chain: Chain, { token, tokenName, isUnique }: TokenTransfer): AssetUnits {
  // A redacted address is no address.
  if (!token.startsWith("0x")) return { symbol: token, decimals: 0 };
  const address = token as Address;
  const output = view(chain, address, SYMBOL);
  // Some old tokens return a `bytes32`.
  const text = output.length >= 96 ? output.subarray(64, 64 + Number(readWord(output, 32))) : output;
  const symbol = toText(text.subarray(0, MAX_SYMBOL_LENGTH)).replace(/\0+$/, "") || tokenName;
  const decimals = isUnique ? 0n : readWord(view(chain, address, DECIMALS));
  return { symbol, decimals: decimals <= 77n ? Number(decimals) : 0 };
}

function lastingTransfers(node: TraceNode): TokenTransfer[] {
  if (node.type !== "call") return node.transfer ? [node.transfer] : [];
  return node.succeeded ? node.children.flatMap(lastingTransfers) : [];
}

/** Those who gained come first. What a report hides, such as a secret amount, is left out. */
export function impactOf(chain: Chain, steps: readonly ExplainedStep[]): Impact[] {
  const totals = new Map<AssetUnits, Map<string, bigint>>([[ETHER, new Map()]]);
  const add = (asset: AssetUnits, account: string | undefined, amount: bigint): void => {
    const accounts = totals.get(asset) ?? new Map<string, bigint>();
    totals.set(asset, accounts);
    if (account !== undefined) accounts.set(account, (accounts.get(account) ?? 0n) + amount);
  };
  for (const { contract, variable, before, after } of steps.flatMap(({ changes }) => changes)) {
    const isKnown = variable === "ether balance" && INTEGER.test(before) && INTEGER.test(after);
    if (isKnown) add(ETHER, contract, BigInt(after) - BigInt(before));
  }
  const transfers = steps.flatMap(({ traces }) => traces.flatMap(lastingTransfers));
  // A wrapper that is built on a standard token announces each deposit twice.
  const mintsByTransfer = new Set(
    transfers.filter((one) => !one.wraps && !(one.from && one.to)).map(({ token }) => token),
  );
  const assets = new Map<string, AssetUnits>();
  for (const transfer of transfers) {
    const { token, from, to, amount, wraps } = transfer;
    if (!INTEGER.test(amount) || (wraps && mintsByTransfer.has(token))) continue;
    let asset = assets.get(token);
    if (!asset) {
      asset = assetAt(chain, transfer);
      const { symbol } = asset;
      if ([ETHER, ...assets.values()].some((other) => other.symbol === symbol))
        asset.symbol = `${symbol} (${transfer.tokenName})`;
      assets.set(token, asset);
    }
    add(asset, from, -BigInt(amount));
    add(asset, to, BigInt(amount));
  }
  const impact = [...totals].flatMap(([asset, accounts]) =>
    [...accounts].flatMap(([account, amount]) =>
      amount === 0n ? [] : [{ account, asset: asset.symbol, amount: String(amount), text: assetChange(amount, asset) }],
    ),
  );
  return [...impact.filter(({ amount }) => amount[0] !== "-"), ...impact.filter(({ amount }) => amount[0] === "-")];
}
