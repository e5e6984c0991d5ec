/** The state of a chain at one block: from memory, else from the disk cache, else from the server. */

import type { Address, StateSource } from "../evm/index.ts";
import { digest, userCache } from "../project/cache.ts";
import { fromHex } from "../support/bytes.ts";
import type { Answers } from "./answers.ts";
import { type ForkBlock, fetchHeader } from "./block.ts";
import type { Server } from "./endpoint.ts";
import { AnswerLog } from "./log.ts";
import { BRIEF, bytes, ForkError, quantity, request, toQuantity } from "./rpc.ts";

type Account = ReturnType<StateSource["account"]>;

const EMPTY: Account = { balance: 0n, nonce: 0n, code: new Uint8Array() };
const EMPTY_RECORD = "0x0,0x0,0x";

export class ForkSource implements StateSource {
  readonly #server: () => Server;
  readonly #at: unknown;
  readonly #log: AnswerLog;
  readonly #accounts = new Map<Address, Account>();
  readonly #hash: string;
  readonly #ofThisRun: Answers | undefined;
  #isOffline = false;

  /**
   * `server` is asked before every request, and may refuse by throwing. `ofThisRun` is for a local node, whose state can
   * be edited without changing the block's hash: each run asks it anew, and the cache only stands in when it is gone.
   */
  constructor(block: ForkBlock, server: () => Server, ofThisRun?: Answers) {
    this.#server = server;
    this.#hash = block.hash;
    this.#ofThisRun = ofThisRun;
    this.#at = block.byHash ? { blockHash: block.hash } : block.height;
    this.#log = new AnswerLog(
      userCache("forks", `state-1-${BigInt(block.chainId)}-${BigInt(block.height)}-${digest(block.hash)}.log`),
      ofThisRun ? "last" : "first",
    );
  }

  account(address: Address): Account {
    let account = this.#accounts.get(address);
    if (account) return account;
    const record = this.#read(address, (patience) => this.#fetchAccount(address, patience));
    if (record === EMPTY_RECORD) return EMPTY;
    const [balance, nonce, code] = record.split(",");
    account = {
      balance: BigInt(balance),
      nonce: BigInt(nonce),
      code: fromHex(code),
    };
    this.#accounts.set(address, account);
    return account;
  }

  storage(address: Address, slot: bigint): bigint {
    // This spares a request for every slot of every contract that the run itself creates.
    if (this.account(address) === EMPTY) return 0n;
    const key = `${address}:${slot.toString(16)}`;
    return BigInt(this.#read(key, (patience) => this.#fetchStorage(address, slot, patience)));
  }

  blockHash(number: bigint): bigint {
    const key = `hash:${number}`;
    return BigInt(
      this.#log.get(key) ?? this.#log.add(key, quantity(fetchHeader(this.#server(), number).hash, "a block's hash")),
    );
  }

  #read(key: string, fetch: (patience?: typeof BRIEF) => string): string {
    const log = this.#log;
    if (!this.#ofThisRun) return log.get(key) ?? log.add(key, fetch());
    return this.#ofThisRun.get(`${this.#hash} ${key}`, () => {
      const cached = log.get(key);
      if (cached !== undefined && this.#isOffline) return cached;
      try {
        const value = fetch(cached === undefined ? undefined : BRIEF);
        if (value !== cached) log.add(key, value);
        return value;
      } catch (error) {
        if (cached === undefined || !(error instanceof ForkError)) throw error;
        this.#isOffline = true;
        return cached;
      }
    });
  }

  #fetchAccount(address: Address, patience?: typeof BRIEF): string {
    const methods = ["eth_getBalance", "eth_getTransactionCount", "eth_getCode"];
    const calls = methods.map((method) => ({ method, params: [address, this.#at], retriesNull: true }));
    const [balance, nonce, code] = request(this.#server(), calls, patience);
    return [
      quantity(balance, `the balance of ${address}`),
      quantity(nonce, `the nonce of ${address}`),
      bytes(code, `the code of ${address}`),
    ].join(",");
  }

  #fetchStorage(address: Address, slot: bigint, patience?: typeof BRIEF): string {
    const params = [address, toQuantity(slot), this.#at];
    const [value] = request(this.#server(), [{ method: "eth_getStorageAt", params, retriesNull: true }], patience);
    return quantity(value, `slot ${toQuantity(slot)} of ${address}`);
  }
}
