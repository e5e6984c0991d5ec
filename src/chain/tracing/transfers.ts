/** Reads the events with which tokens say that they have moved. */

import type { Log } from "../../evm/index.ts";
import { readWord, toAddress } from "../../support/bytes.ts";
import type { CheatChain } from "../cheatcodes/cheat.ts";
import type { TokenTransfer } from "../trace.ts";

/** `Transfer(address,address,uint256)` of ERC-20 and ERC-721, and wrapped ether's `Deposit` and `Withdrawal`. */
const TRANSFER = "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef";
const DEPOSIT = "0xe1fffcc4923d04b559f4d29a8bfc6cda04eb5b0d3c460751c2402c5c5cc9109c";
const WITHDRAWAL = "0x7fcf532c15f0a6db0bd6d0e038bea71d30d808c7d98cb3bf7268a95bf5081b65";

export function transferOf(chain: CheatChain, { address, topics, data }: Log): TokenTransfer | undefined {
  const [event, ...indexed] = topics;
  const words = [
    ...indexed.map(BigInt),
    ...Array.from({ length: Math.min(3, data.length >>> 5) }, (_, at) => readWord(data, 32 * at)),
  ];
  const holder = (word: bigint): string | undefined =>
    word === 0n ? undefined : chain.nameOf(toAddress(BigInt.asUintN(160, word)));
  const token = { token: address, tokenName: chain.nameOf(address) };
  if (event === TRANSFER && words.length === 3) {
    const isUnique = indexed.length === 3;
    const amount = isUnique ? "1" : String(words[2]);
    return { ...token, from: holder(words[0]), to: holder(words[1]), amount, ...(isUnique && { isUnique }) };
  }
  // Other contracts have events of these names too, but no `transferFrom`.
  const isWrapper = (): boolean =>
    chain.identify(address)?.abi.some((item) => item.type === "function" && item.name === "transferFrom") ?? true;
  if ((event !== DEPOSIT && event !== WITHDRAWAL) || words.length !== 2 || !isWrapper()) return undefined;
  return {
    ...token,
    [event === DEPOSIT ? "to" : "from"]: holder(words[0]),
    amount: String(words[1]),
    wraps: true,
  };
}
