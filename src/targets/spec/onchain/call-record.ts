import type { Chain } from "../../../chain/index.ts";
import type { Log, Snapshot } from "../../../evm/index.ts";
import type { Needs } from "../core/system.ts";

/** What a handler's call did, kept only as far as its rules will ask: reading the engine's records is slow. */
export class CallRecord {
  /** The chain before the call. */
  start: Snapshot = 0;
  /** An assertion failed inside the call, and the call went on. */
  caughtAssertion = false;
  readonly #chain: Chain;
  #needs: Needs = { events: false, changes: false };
  #logs: Log[] = [];
  /** How many of the engine's logs belong to a bundle's earlier calls. */
  #earlierLogs = 0;
  /** The engine still holds the logs and hashes of the call's last transaction, and nobody has asked for them. */
  #isUnread = false;

  constructor(chain: Chain) {
    this.#chain = chain;
  }

  begin(needs: Needs): void {
    this.start = this.#chain.evm.state.snapshot();
    this.caughtAssertion = false;
    this.#needs = needs;
    this.drop();
  }

  /** Forgets the call's transactions, as when it has been undone. */
  drop(): void {
    if (this.#logs.length > 0) this.#logs = [];
    this.#isUnread = false;
  }

  /** Call it once the lane knows whether the transaction goes on with the last one. */
  beforeTransaction(): void {
    const { lane } = this.#chain.evm;
    this.#earlierLogs = lane.continues ? lane.logCount : 0;
  }

  afterTransaction(): void {
    this.#isUnread = true;
  }

  /** Keeps what is needed of the last transaction, before the engine overwrites it. */
  keep(): void {
    if (!this.#isUnread) return;
    this.#readLogs();
    if (this.#needs.changes) this.#chain.storage.learn();
  }

  logs(): readonly Log[] {
    if (this.#isUnread) this.#readLogs();
    return this.#logs;
  }

  #readLogs(): void {
    this.#isUnread = false;
    if (this.#needs.events) this.#logs.push(...this.#chain.evm.logs().slice(this.#earlierLogs));
  }
}
