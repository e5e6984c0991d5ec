/** The state of a chain at one block: from memory, else from the disk cache, else from the server. */

import type { Address, StateSource } from "../evm/types.ts";
import { digest } from "../project/cache.ts";
import { fromHex } from "../support/bytes.ts";
import { type ForkBlock, fetchHeader } from "./block.ts";
import { Log } from "./log.ts";
import { bytes, quantity, request, toQuantity } from "./rpc.ts";

type Account = ReturnType<StateSource["account"]>;

const EMPTY: Account = { balance: 0n, nonce: 0n, code: new Uint8Array() };
const EMPTY_RECORD = "0x0,0x0,0x";

export class ForkSource implements StateSource {
  private readonly endpoint: () => string;
  private readonly at: unknown;
  private readonly log: Log;
  private readonly accounts = new Map<Address, Account>();

  /** `endpoint` is asked before every request, and may refuse by throwing. */
  constructor(block: ForkBlock, endpoint: () => string) {
    this.endpoint = endpoint;
    this.at = block.byHash ? { blockHash: block.hash } : block.number;
    this.log = new Log(`state-1-${BigInt(block.chainId)}-${BigInt(block.number)}-${digest(block.hash)}.log`);
  }

  account(address: Address): Account {
    let account = this.accounts.get(address);
    if (account) return account;
    const record = this.log.get(address) ?? this.keep(address, this.fetchAccount(address));
    if (record === EMPTY_RECORD) return EMPTY;
    const [balance, nonce, code] = record.split(",");
    account = {
      balance: BigInt(balance),
      nonce: BigInt(nonce),
      code: fromHex(code),
    };
    this.accounts.set(address, account);
    return account;
  }

  storage(address: Address, slot: bigint): bigint {
    // This spares a request for every slot of every contract that the run itself creates.
    if (this.account(address) === EMPTY) return 0n;
    const key = `${address}:${slot.toString(16)}`;
    return BigInt(this.log.get(key) ?? this.keep(key, this.fetchStorage(address, slot)));
  }

  blockHash(number: bigint): bigint {
    const key = `hash:${number}`;
    return BigInt(
      this.log.get(key) ?? this.keep(key, quantity(fetchHeader(this.endpoint(), number).hash, "a block's hash")),
    );
  }

  private keep(key: string, value: string): string {
    this.log.set(key, value);
    return value;
  }

  private fetchAccount(address: Address): string {
    const methods = ["eth_getBalance", "eth_getTransactionCount", "eth_getCode"];
    const calls = methods.map((method) => ({ method, params: [address, this.at] }));
    const [balance, nonce, code] = request(this.endpoint(), calls);
    return [
      quantity(balance, `the balance of ${address}`),
      quantity(nonce, `the nonce of ${address}`),
      bytes(code, `the code of ${address}`),
    ].join(",");
  }

  private fetchStorage(address: Address, slot: bigint): string {
    const params = [address, toQuantity(slot), this.at];
    const [value] = request(this.endpoint(), [{ method: "eth_getStorageAt", params }]);
    return quantity(value, `slot ${toQuantity(slot)} of ${address}`);
  }
}
