/** Makes each call on both versions, and finds what a caller could tell them apart by. */

import { isDeepStrictEqual } from "node:util";
import { concatBytes, fromHex } from "../../chain/index.ts";
import { type Address, type Log, type Reply, Status } from "../../evm/index.ts";
import type { HarnessHandler } from "../harness/calls/handlers.ts";
import type { Stateful } from "../runtime/state.ts";
import type { SharedStep } from "./calls.ts";
import { ForeseenAddresses } from "./foreseen.ts";
import { MovedAddresses } from "./moved.ts";
import { CALL_GAS, CALLER_BACK, type Effects, type Side, type SideObservation, type SideTransaction } from "./side.ts";
import { MAX_VIEWS, type View, type Views, viewsOfCreated, wordsOf } from "./views.ts";

/** `other` has been translated to the shown version's addresses. */
export type Difference = { handler: HarnessHandler } & (
  | { aspect: "outcome" | "result" | "call back"; shown: Reply; other: Reply; view?: View }
  | { aspect: "outgoing call"; shown: Uint8Array; other: Uint8Array }
  | { aspect: "events"; shown: Log[]; other: Log[] }
  | { aspect: "ether"; account: Address; shown: bigint; other: bigint }
);

/** A call that needs more than this on the one side may fairly run out of gas on the other. */
const AMPLE_GAS = CALL_GAS / 4;
/** An amount or an address begins with this many zero bytes, and a negative number with as many 0xff. */
const HASH_PREFIX_BYTES = 3;

/** How far apart the two chains have got, in rising order. */
export const Apart = {
  /** They hold the same values, so a mutant that is not reached need not run. */
  Not: 0,
  SinceSetUp: 1,
  /** A call has written differently. */
  Written: 2,
  /** That has shown as a difference. Views would now only repeat it. */
  Shown: 3,
} as const;

class Divergence implements Stateful {
  value: number = Apart.Not;
  #afterSetUp = 0;

  seal(): void {
    this.#afterSetUp = this.value;
  }

  mark(): number {
    return this.value;
  }

  rewind(mark: number): void {
    this.value = mark;
  }

  save(): Uint8Array {
    return Uint8Array.of(this.value);
  }

  reset(saved?: Uint8Array): void {
    this.value = saved?.[0] ?? this.#afterSetUp;
  }
}

function looksLikeHash(word: Uint8Array): boolean {
  const prefix = word.subarray(0, HASH_PREFIX_BYTES);
  return prefix.some((byte) => byte !== 0) && prefix.some((byte) => byte !== 0xff);
}

export class Twins {
  readonly shown: Side;
  readonly other: Side;
  readonly moved = new MovedAddresses();
  readonly foreseen = new ForeseenAddresses();
  readonly divergence = new Divergence();
  /** Of the last step. */
  readonly differences: Difference[] = [];
  gasUsed = 0;
  readonly #views: Views;
  /** Views that differ before any call. They would be blamed on every call. */
  readonly #unequalViews = new Set<HarnessHandler>();

  /** The contracts that the two versions have other code for. */
  readonly #rewritten: ReadonlySet<Address>;

  constructor(shown: Side, other: Side, views: Views, rewritten: ReadonlySet<Address>) {
    this.#rewritten = rewritten;
    this.shown = shown;
    this.other = other;
    this.#views = views;
    this.moved.learn(shown.chain, shown.chain.genesis, other.chain, other.chain.genesis);
  }

  begin(): void {
    this.differences.length = 0;
    this.gasUsed = 0;
  }

  /** Asks every view, in the state after set-up. */
  compareSetUp(): void {
    this.#unequalViews.clear();
    for (const view of this.#views.choose(() => true, [])) this.#compareView(view);
    for (const { handler } of this.differences) this.#unequalViews.add(handler);
  }

  /** Gives the other version the writes of a call that cannot have gone differently there. */
  mirror({ before, status }: SideObservation): void {
    if (status === Status.Success) this.other.chain.applyDelta(this.shown.chain.evm.state.delta(before));
  }

  /**
   * Makes on the other version the call that the shown one has just made. Returns false if both have been undone: once
   * only one of them has gone through, all that follows would differ for that reason alone.
   */
  compare(step: SharedStep, shown: SideObservation): boolean {
    const { handler } = step;
    const { divergence } = this;
    const createdCode = this.shown.chain.evm.lane.changedCode;
    const other = this.other.transact(this.#translated(step));
    const [shownState, otherState] = [this.shown.chain.evm.state, this.other.chain.evm.state];
    const bothSucceed = shown.status === Status.Success && other.status === Status.Success;
    this.gasUsed += other.gasUsed;
    if (shown.inner && other.inner && !this.#isSameReply(shown.inner, other.inner)) {
      shownState.restore(shown.before);
      otherState.restore(other.before);
      this.#blameCallBack(step, shown.inner, other.inner);
      return false;
    }
    if (bothSucceed && createdCode && !this.#pairCreated(shown, other)) {
      shownState.restore(shown.before);
      otherState.restore(other.before);
      return false;
    }

    const isAboutGas =
      [shown, other].some(({ status }) => status === Status.OutOfGas) &&
      Math.min(shown.gasUsed, other.gasUsed) > AMPLE_GAS;
    if (this.moved.any && !this.#isSameReply(shown, other) && this.#isSignedForOne(step, shown, other)) {
      shownState.restore(shown.before);
      otherState.restore(other.before);
      return false;
    }
    if (!isAboutGas && !(handler.view && divergence.value === Apart.Shown)) this.#compareReplies(handler, shown, other);
    if (shown.heard && other.heard && !this.#isSameData(shown.heard, other.heard)) {
      this.differences.push({
        handler,
        aspect: "outgoing call",
        shown: shown.heard,
        other: this.moved.bytesToShown(other.heard),
      });
    }
    if (!bothSucceed) {
      shownState.restore(shown.before);
      otherState.restore(other.before);
      return false;
    }
    this.#compareLogs(handler, shown.logs, other.logs);
    this.#excuseCaller(step, shown, other, "events");
    if (Buffer.compare(shownState.delta(shown.before), otherState.delta(other.before)) !== 0) {
      const isFirst = divergence.value < Apart.Written;
      divergence.value = Math.max(divergence.value, Apart.Written);
      this.#compareWrites(step, shown, other, isFirst);
      if (createdCode) this.#compareViews(viewsOfCreated(this.shown.chain, shown.before, step.from, handler));
      if (this.differences.length > 0) divergence.value = Apart.Shown;
    }
    // A view that has itself changed can differ after any write.
    if (this.#rewritten.size > 0 && !handler.view) this.#compareViews(this.#views.plain(this.#rewritten));
    return true;
  }

  /** Returns false, and pairs nothing, if a contract that moves was named before it was there. */
  #pairCreated(shown: SideObservation, other: SideObservation): boolean {
    const known = this.moved.mark();
    const addresses = this.moved.learn(this.shown.chain, shown.before, this.other.chain, other.before);
    if (!addresses.some((address) => this.foreseen.has(address))) return true;
    this.moved.rewind(known);
    return false;
  }

  /** A signature holds for one digest, and a contract that has moved asks for another. */
  #isSignedForOne(step: SharedStep, shown: SideObservation, other: SideObservation): boolean {
    const [own, others] = [this.shown.review(step, shown), this.other.review(this.#translated(step), other)];
    return own.digest !== undefined && others.digest !== undefined && own.digest !== others.digest;
  }

  /** A call that also differs when it is made directly is reported as that, with no call back in its sequence. */
  #blameCallBack({ callback, innerHandler, from }: SharedStep, shown: Reply, other: Reply): void {
    if (!callback || !innerHandler || [shown, other].some(({ status }) => status === Status.OutOfGas)) return;
    const direct = { ...callback, from: CALLER_BACK, origin: from };
    if (!this.#isSameReply(this.shown.look(direct), this.other.look(this.#translated(direct)))) return;
    this.differences.push({ handler: innerHandler, aspect: "call back", shown, other: this.#back(other) });
  }

  /** Takes back the last difference if the call back alone shows it too. It is then found under that function's name. */
  #excuseCaller(step: SharedStep, shown: SideObservation, other: SideObservation, aspect: keyof Effects): void {
    if (!step.callback || !shown.inner || this.moved.any || this.differences.at(-1)?.aspect !== aspect) return;
    const direct = { ...step.callback, from: CALLER_BACK, origin: step.from };
    const [own, others] = [this.shown.effectsOf(direct, shown.before), this.other.effectsOf(direct, other.before)];
    if (!isDeepStrictEqual(own[aspect], others[aspect])) this.differences.pop();
  }

  #translated(transaction: SideTransaction): SideTransaction {
    const { moved } = this;
    if (!moved.any) return transaction;
    const { from, callback } = transaction;
    const move = ({ to, data, value }: Omit<SideTransaction, "from">): Omit<SideTransaction, "from"> => ({
      to: moved.toOther(to),
      data: moved.bytesToOther(data),
      value,
    });
    return { ...transaction, ...move(transaction), from: moved.toOther(from), callback: callback && move(callback) };
  }

  #back({ status, output }: Reply): Reply {
    return { status, output: this.moved.bytesToShown(output) };
  }

  /** Once addresses have moved, so have the ids and domain separators that are hashed from them. */
  #isSameData(shown: Uint8Array, other: Uint8Array): boolean {
    if (!this.moved.any || shown.length !== other.length) return Buffer.compare(shown, other) === 0;
    const translated = this.moved.bytesToShown(other);
    const selector = shown.length % 32;
    for (let at = selector - 32; at < shown.length; at += 32) {
      const [a, b] = [shown, translated].map((data) => data.subarray(Math.max(0, at), at + 32));
      if (Buffer.compare(a, b) !== 0 && !(at >= 0 && looksLikeHash(a) && looksLikeHash(b))) return false;
    }
    return true;
  }

  #isSameReply(shown: Reply, other: Reply): boolean {
    const succeeded = shown.status === Status.Success;
    return succeeded === (other.status === Status.Success) && this.#isSameData(shown.output, other.output);
  }

  #compareReplies(handler: HarnessHandler, shown: Reply, other: Reply, view?: View): void {
    if (this.#isSameReply(shown, other)) return;
    const aspect = shown.status === Status.Success && other.status === Status.Success ? "result" : "outcome";
    this.differences.push({ handler, aspect, shown, other: this.#back(other), view });
  }

  #compareLogs(handler: HarnessHandler, shown: Log[], other: Log[]): void {
    const { moved } = this;
    const bytesOf = ({ topics, data }: Log): Uint8Array => concatBytes(...topics.slice(1).map(fromHex), data);
    const isSame = (log: Log, index: number): boolean => {
      const twin = other[index];
      if (log.topics[0] !== twin.topics[0] || log.address !== moved.toShown(twin.address)) return false;
      if (log.topics.length !== twin.topics.length) return false;
      if (moved.any) return this.#isSameData(bytesOf(log), bytesOf(twin));
      return log.topics.every((topic, at) => topic === twin.topics[at]) && Buffer.compare(log.data, twin.data) === 0;
    };
    if (shown.length === other.length && shown.every(isSame)) return;
    const translated = other.map((log) => ({
      ...log,
      address: moved.toShown(log.address),
      topics: log.topics.map(
        (topic) => `0x${Buffer.from(moved.bytesToShown(fromHex(topic))).toString("hex")}` as const,
      ),
      data: moved.bytesToShown(log.data),
    }));
    this.differences.push({ handler, aspect: "events", shown, other: translated });
  }

  /** Storage is private, so what was written there counts only if a view shows it. */
  #compareWrites(step: SharedStep, shown: SideObservation, other: SideObservation, isFirst: boolean): void {
    const { moved } = this;
    const [shownState, otherState] = [this.shown.chain.evm.state, this.other.chain.evm.state];
    const written = new Map<Address, string[]>();
    const gains = new Map<Address, bigint>();
    for (const [side, writes] of [shownState.changes(shown.before), otherState.changes(other.before)].entries()) {
      for (const write of writes) {
        if (write.kind !== "storage" && write.kind !== "balance") continue;
        const address = side === 0 ? write.address : moved.toShown(write.address);
        if (write.kind !== "storage") {
          gains.set(address, (gains.get(address) ?? 0n) + (side === 0 ? 1n : -1n) * (write.after - write.before));
          continue;
        }
        const texts = written.get(address) ?? ["", ""];
        texts[side] += `${write.slot.toString(16)}=${write.after.toString(16)} `;
        written.set(address, texts);
      }
    }
    const account = [...gains].find(([, gap]) => gap !== 0n)?.[0];
    if (account !== undefined) {
      const balances = { shown: shownState.balance(account), other: otherState.balance(moved.toOther(account)) };
      if (balances.shown !== balances.other)
        this.differences.push({ handler: step.handler, aspect: "ether", account, ...balances });
      this.#excuseCaller(step, shown, other, "ether");
    }
    const logged = shown.logs.flatMap(({ topics, data }) => [...topics.slice(1).map(BigInt), ...wordsOf(data)]);
    const seen = [BigInt(step.from), ...wordsOf(step.data.subarray(4)), ...wordsOf(shown.output), ...logged];
    const isAffected = (address: Address): boolean => written.get(address)?.[0] !== written.get(address)?.[1];
    this.#compareViews(this.#views.choose(isAffected, [...new Set(seen)]));
    if (!isFirst || this.differences.length > 0) return;
    // A stray write may have a key that the call was never given.
    const [own, others] = [this.shown.review(step, shown).keys, this.other.review(this.#translated(step), other).keys];
    const strays = [...own, ...others].filter((key) => !own.includes(key) || !others.includes(key));
    if (strays.length > 0) this.#compareViews(this.#views.choose(isAffected, [...new Set(seen)], MAX_VIEWS, strays));
  }

  /** One difference is enough for a call. */
  #compareViews(views: Iterable<View>): void {
    if (this.divergence.value === Apart.Shown) return;
    for (const view of views) {
      if (this.differences.length > 0) return;
      this.#compareView(view);
    }
  }

  #compareView(view: View): void {
    const { handler } = view;
    if (this.#unequalViews.has(handler) || this.differences.some((known) => known.handler === handler)) return;
    const [shown, other] = [this.shown.look(view), this.other.look(this.#translated(view))];
    this.gasUsed += shown.gasUsed + other.gasUsed;
    if (shown.status !== Status.OutOfGas) this.#compareReplies(handler, shown, other, view);
  }
}
