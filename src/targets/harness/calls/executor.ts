/** Turns one call of the search into transactions: the delay, the sender, the ether, bundles and calls back. */

import { CHEATCODE_ADDRESS } from "../../../chain/addresses.ts";
import { type Chain, toAddress } from "../../../chain/index.ts";
import { type Account, type Address, type Lane, Status } from "../../../evm/index.ts";
import { type Call, Verdict } from "../../../search/target.ts";
import { copyWord, LIMBS, wordFromLimbs } from "../../../support/words.ts";
import { serveReentrant } from "../../runtime/reentrant.ts";
import type { HarnessRules } from "../dialects.ts";
import type { OutcomeClassifier } from "../failures/outcome-classifier.ts";
import { CalldataWriter } from "./calldata.ts";
import { type HarnessHandler, nestable } from "./handlers.ts";

/** A transaction as it is about to run. */
export interface HarnessTransaction {
  handler: HarnessHandler;
  to: Address;
  data: Uint8Array;
  value: bigint;
  /** What the sender is to call when it is called. */
  callback?: HarnessTransaction;
}

export class Executor {
  /** These describe the last call. */
  sender = 0;
  seconds = 0;
  blocks = 0;
  gasPrice = 0n;
  gasUsed = 0;
  changedCode = false;
  /** Sees each transaction before it runs. Only for explaining. */
  onTransaction: ((transaction: HarnessTransaction) => void) | undefined;
  readonly senders: readonly Account[];
  /** The senders that call back. One that is a contract already stays what it is. */
  readonly reentrant: readonly Address[];
  readonly #chain: Chain;
  readonly #lane: Lane;
  readonly #rules: HarnessRules;
  readonly #classifier: OutcomeClassifier;
  readonly #handlers: readonly HarnessHandler[];
  readonly #nestable: readonly HarnessHandler[];
  readonly #writer = new CalldataWriter();
  readonly #mints: boolean;
  readonly #setUpBlock: bigint;
  #callback: HarnessTransaction | undefined;

  constructor(
    chain: Chain,
    rules: HarnessRules,
    handlers: readonly HarnessHandler[],
    senders: readonly Account[],
    classifier: OutcomeClassifier,
  ) {
    this.#chain = chain;
    this.#lane = chain.evm.lane;
    this.#rules = rules;
    this.#classifier = classifier;
    this.#handlers = handlers;
    this.#nestable = nestable(handlers);
    this.senders = senders;
    this.#setUpBlock = chain.evm.state.environment("number");
    if (rules.failOnOwnRevert) chain.evm.record({ frames: true });
    this.#mints = rules.payment === "minted";
    const addresses = rules.reentrancy ? senders.map(({ address }) => address) : [];
    this.reentrant = addresses.filter((address) => chain.evm.state.codeBase(address) < 0);
    for (const address of this.reentrant) serveReentrant(chain, address, (gas) => this.#callBack(address, gas));
  }

  /** Lets the call's time pass. Returns where the rest of its words begin. */
  begin({ words }: Call): number {
    const rules = this.#rules;
    let at = 0;
    let seconds = 0;
    let blocks = 0;
    if (this.senders.length > 1) {
      this.sender = words[at];
      at += LIMBS;
    }
    if (rules.maxSeconds > 0) {
      seconds = words[at] + words[at + 1] * 2 ** 32;
      at += LIMBS;
    }
    if (rules.maxBlocks > 0) {
      blocks = words[at] + words[at + 1] * 2 ** 32;
      at += LIMBS;
    }
    if (rules.maxGasPrice !== undefined && rules.maxGasPrice > 0n) {
      this.gasPrice = wordFromLimbs(words, at);
      at += LIMBS;
    }
    if (rules.delays === "one block") {
      blocks = this.#chain.evm.state.environment("number") === this.#setUpBlock ? 1 : 0;
      seconds = blocks && (seconds || 1);
    }
    if (seconds > 0 || blocks > 0) {
      if (rules.delays !== "independent") {
        seconds ||= 1;
        blocks = Math.min(blocks || 1, rules.delays === "together" ? Number.POSITIVE_INFINITY : seconds);
      }
      this.#lane.advance(seconds, blocks);
    }
    this.seconds = seconds;
    this.blocks = blocks;
    this.gasUsed = 0;
    this.changedCode = false;
    return at;
  }

  /** Runs the rest of the call, and has each transaction judged. After the handlers comes the bundle, or a wait. */
  finish(call: Call, at: number): Verdict {
    if (this.gasPrice === 0n) return this.#dispatch(call, at);
    // The price is put back, so that a call that fails leaves no trace and the checks never see one.
    const { state } = this.#chain.evm;
    const usual = state.environment("gasPrice");
    state.setEnvironment("gasPrice", this.gasPrice);
    const verdict = this.#dispatch(call, at);
    state.setEnvironment("gasPrice", usual);
    return verdict;
  }

  #dispatch({ action, words }: Call, at: number): Verdict {
    if (action === this.#handlers.length) return action === 0 ? Verdict.Skip : this.#bundle(words, at);
    const handler = this.#handlers[action];
    if (handler.prelude.length > 0 || this.#rules.reentrancy) return this.#prepare(handler, words, at);
    return this.#transact(handler, this.#load(handler, words, at));
  }

  /** Fills the lane. Returns the size of the calldata, or -1 if the call cannot be made. */
  #load(handler: HarnessHandler, words: Uint32Array, start: number): number {
    const lane = this.#lane;
    const writer = this.#writer;
    const { instances } = handler;
    if (instances.length === 0) return -1;
    const into = lane.words;
    let at = start;
    let instance = 0;
    if (handler.instanceChoices > 1) {
      instance = words[at] % instances.length;
      at += LIMBS;
    }
    lane.aim(this.senders[this.sender], instances[instance]);
    if (handler.takesEther) {
      copyWord(words, at, into, lane.value);
      at += LIMBS;
      if (!this.#mints) lane.clampValue();
    }

    const end = lane.inputEnd >>> 2;
    if (handler.shadowed !== undefined) {
      const size = writer.writeRaw(words, at, into, end - LIMBS);
      return size >= 4 && handler.shadowed.has(into[end - 1]) ? -1 : size;
    }
    into[end - 1] = handler.selector;
    const size = writer.write(handler.layout, words, at, into, end - 1 - LIMBS);
    return size < 0 || handler.kind === "receive" ? size : 4 + size;
  }

  #transact(handler: HarnessHandler, size: number): Verdict {
    if (size < 0) return Verdict.Skip;
    const lane = this.#lane;
    const rules = this.#rules;
    this.onTransaction?.({ ...this.#loaded(handler, size), callback: this.#callback });
    const status = lane.call(size, rules.callGas, this.#mints && handler.takesEther);
    this.gasUsed += lane.gasUsed;
    this.changedCode ||= lane.changedCode;
    // No fuzzer holds it against a contract that it refuses bare ether or stray bytes.
    const mustSucceed =
      rules.failOnRevert || (rules.failOnOwnRevert === true && status !== Status.Success && this.#isOwnRevert());
    return this.#classifier.call(handler, status, mustSucceed && handler.kind === "function");
  }

  /** As in forge, the first frame that ends in a revert decides, and a cheatcode's counts as the caller's own. */
  #isOwnRevert(): boolean {
    const frames = this.#chain.evm.frames();
    const reverted = frames.filter(({ status }) => status === Status.Revert);
    const first = reverted.find((frame) => !reverted.some(({ parent }) => frames[parent] === frame));
    return !first || first.address === frames[0].address || first.address === CHEATCODE_ADDRESS;
  }

  #loaded(handler: HarnessHandler, size: number): HarnessTransaction {
    const { words, bytes, inputEnd, target, value } = this.#lane;
    const data = bytes.slice(inputEnd - size, inputEnd).reverse();
    return { handler, to: toAddress(wordFromLimbs(words, target)), data, value: wordFromLimbs(words, value) };
  }

  /** A call that has a prelude, or may have a call back. */
  #prepare(handler: HarnessHandler, words: Uint32Array, at: number): Verdict {
    const { evm } = this.#chain;
    const before = evm.state.snapshot();
    for (const data of handler.prelude) {
      evm.call({ from: this.#rules.deployer, to: handler.instances[0].address, data, gas: this.#rules.callGas });
    }
    if (this.#rules.reentrancy && this.#load(handler, words, at) >= 0) {
      const inner = this.#nestable[words[this.#writer.cursor] - 1];
      const size = inner ? this.#load(inner, words, this.#writer.cursor + LIMBS) : -1;
      if (size >= 0) this.#callback = this.#loaded(inner, size);
    }
    const verdict = this.#transact(handler, this.#load(handler, words, at));
    this.#callback = undefined;
    if (verdict !== Verdict.Success) evm.state.restore(before);
    return verdict;
  }

  /** A re-entrant sender calls back once, and ignores the outcome. Returns the gas that it used. */
  #callBack(from: Address, gas: number): number {
    const callback = this.#callback;
    if (!callback) return 0;
    this.#callback = undefined;
    const { to, data, value } = callback;
    return this.#chain.evm.call({ from, to, data, value, gas }).gasUsed;
  }

  /** Several calls in one transaction, all or nothing. */
  #bundle(words: Uint32Array, start: number): Verdict {
    const { state } = this.#chain.evm;
    const before = state.snapshot();
    let verdict: Verdict = words[start] > 0 ? Verdict.Success : Verdict.Skip;
    let at = start + LIMBS;
    for (let member = 0; member < words[start] && verdict === Verdict.Success; member++) {
      const handler = this.#nestable[words[at]];
      const size = this.#load(handler, words, at + LIMBS);
      at = this.#writer.cursor;
      this.#lane.continues = member > 0;
      verdict = this.#transact(handler, size);
    }
    this.#lane.continues = false;
    if (verdict !== Verdict.Success) state.restore(before);
    return verdict;
  }
}
