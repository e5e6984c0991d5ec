/** Concrete calls, by the outsider or on a user's behalf, and the one place where they reach the engine. */

import { type Chain, NO_BYTES } from "../../../chain/index.ts";
import {
  type Account,
  type Address,
  accountOf,
  type Frame,
  type Lane,
  type Message,
  type Reply,
  Status,
  type Watch,
} from "../../../evm/index.ts";
import { passTime } from "../../recording/steps.ts";
import { ACCOMPLICE, OUTSIDER, Replies, STRANGER_NAMES } from "./outsider.ts";

export interface Move {
  from: Address;
  to: Address;
  data: Uint8Array;
  value: bigint;
  /** What the outsider calls the first time that it is called itself. It ignores how those calls end. */
  callbacks?: Move[];
  /** What it gives when it is asked for a number. */
  reply?: bigint;
  /** The ether arrives with no call, as it does from a contract that destroys itself. */
  isForced?: boolean;
}

/** The gas of a block on mainnet. */
const CALL_GAS = 30_000_000;
/** What `transfer` and `send` pass on, which is too little for any call. */
const STIPEND = 2300;
const SECONDS_PER_BLOCK = 12n;
const MAX_ACCOUNTS = 4096;
const REFUSAL: Reply = { status: Status.Revert, output: NO_BYTES };

export class Mover {
  readonly chain: Chain;
  readonly lane: Lane;
  /** The gas of all calls so far. */
  gasUsed = 0;
  /** While set, the outsider reverts whenever somebody else's transaction reaches it. */
  refuses = false;
  /** Counts the calls that have reached the outsider, other than static ones. */
  timesCalled = 0;
  /** The last contract that ran the outsider's code on its own storage. */
  delegator: Address | undefined;
  readonly #replies: Replies;
  readonly #accounts = new Map<Address, Account>();
  readonly #watches: Watch[] = [];
  readonly #signer = accountOf(ACCOMPLICE);
  #running: Move | undefined;
  #callbacks: readonly Move[] | undefined;
  /** Of the last move: the callbacks that succeeded, and whether the outsider was asked anything. */
  #calledBack: Move[] = [];
  #wasAsked = false;

  /** Make it during set-up, as it gives the outsider its code. */
  constructor(chain: Chain) {
    this.chain = chain;
    this.lane = chain.evm.lane;
    this.#replies = new Replies(chain);
    chain.evm.serve(OUTSIDER, (message) => this.#answer(message));
    for (const [address, name] of STRANGER_NAMES) chain.label(address, name);
  }

  #account(address: Address): Account {
    let account = this.#accounts.get(address);
    if (!account) {
      if (this.#accounts.size >= MAX_ACCOUNTS) this.#accounts.clear();
      account = accountOf(address);
      this.#accounts.set(address, account);
    }
    return account;
  }

  /** One watch for each index, since the engine has few. */
  watchOf(index: number): Watch {
    this.#watches[index] ??= this.chain.evm.watch();
    return this.#watches[index];
  }

  #load(from: Address, to: Address, data: Uint8Array): void {
    this.lane.aim(this.#account(from), this.#account(to));
    this.lane.setInput(data);
  }

  /** The lane describes the transaction afterwards. */
  run(move: Move): Status {
    if (move.isForced) return this.#force(move);
    this.#load(move.from, move.to, move.data);
    return this.#send(move);
  }

  /** Makes the call with another number at one place of its calldata. Most tries fail, and are not worth a copy. */
  succeedsWith(move: Move, at: number, number: bigint): boolean {
    this.#load(move.from, move.to, move.data);
    this.lane.setWordAt(this.lane.inputEnd - at - 32, number);
    return this.#send(move) === Status.Success;
  }

  #send(move: Move): Status {
    const { lane } = this;
    const { from, data, value } = move;
    this.#running = move;
    this.#callbacks = move.callbacks;
    if (move.callbacks) this.#calledBack = [];
    this.#wasAsked = false;
    if (value !== 0n) lane.setWordAt(4 * lane.value, value);
    // A contract cannot be the origin of a transaction.
    lane.origin = from === OUTSIDER ? this.#signer : undefined;
    const status = lane.call(data.length, CALL_GAS);
    lane.origin = undefined;
    this.gasUsed += lane.gasUsed;
    this.#running = this.#callbacks = undefined;
    return status;
  }

  #force({ from, to, value }: Move): Status {
    const { state } = this.chain.evm;
    if (state.balance(from) < value) return Status.Revert;
    state.setBalance(from, state.balance(from) - value);
    state.setBalance(to, state.balance(to) + value);
    return Status.Success;
  }

  /** The move that has just run, without what played no part in it. */
  asMade(move: Move): Move {
    if (!move.callbacks && move.reply === undefined) return move;
    const { callbacks, reply, ...plain } = move;
    const calledBack = callbacks && this.#calledBack.length > 0;
    return {
      ...plain,
      ...(calledBack && { callbacks: this.#calledBack }),
      ...(this.#wasAsked && reply !== undefined && { reply }),
    };
  }

  succeeds(move: Move): boolean {
    return this.run(move) === Status.Success;
  }

  /** Tells apart the places where calls revert. */
  get lastRefusal(): number {
    return this.lane.failureSite * 1024 + this.lane.failureCaller;
  }

  /** Makes the call, and gives its frames if it succeeds. */
  framesOf(move: Move): readonly Frame[] | undefined {
    const { evm } = this.chain;
    const { frames } = evm.recording;
    evm.record({ frames: true });
    const made = this.succeeds(move) ? evm.frames() : undefined;
    evm.record({ frames });
    return made;
  }

  /** Runs something, and then puts the chain back. */
  undoing<Value>(run: () => Value): Value {
    const { state } = this.chain.evm;
    const before = state.snapshot();
    try {
      return run();
    } finally {
      state.restore(before);
    }
  }

  /** How many words a view returned, for `wordAt`; 0 if it reverts. */
  view(to: Address, data: Uint8Array): number {
    this.#load(ACCOMPLICE, to, data);
    const status = this.lane.peek(data.length, CALL_GAS, true);
    this.gasUsed += this.lane.gasUsed;
    return status === Status.Success ? this.lane.outputSize >>> 5 : 0;
  }

  /** A word of what the last call returned. */
  wordAt(index: number): bigint {
    return this.lane.wordAt(this.lane.outputEnd - 32 * (index + 1));
  }

  /** The first word that a view returns. */
  ask(to: Address, data: Uint8Array): bigint | undefined {
    return this.view(to, data) > 0 ? this.wordAt(0) : undefined;
  }

  wait(seconds: bigint): void {
    passTime(this.chain, seconds, blocksIn(seconds));
  }

  #answer(message: Message): Reply {
    const { address, gas, isStatic } = message;
    const callbacks = this.#callbacks;
    let gasUsed = 0;
    this.#wasAsked ||= message.input.length > 0;
    if (!isStatic) {
      this.timesCalled++;
      if (this.refuses) return REFUSAL;
      if (address !== OUTSIDER) this.delegator = address;
      else if (callbacks && gas > STIPEND) {
        this.#callbacks = undefined;
        for (const callback of callbacks) {
          const { to, data, value } = callback;
          const left = gas - gasUsed;
          const outcome = this.chain.evm.call({ from: OUTSIDER, to, data, value, gas: left - Math.ceil(left / 64) });
          gasUsed += outcome.gasUsed;
          if (outcome.status === Status.Success) this.#calledBack.push(callback);
        }
      }
    }
    return { status: Status.Success, output: this.#replies.to(message, this.#running?.reply), gasUsed };
  }
}

export function blocksIn(seconds: bigint): bigint {
  return (seconds + SECONDS_PER_BLOCK - 1n) / SECONDS_PER_BLOCK;
}
