/**
 * One handler's call, in the middle of which a re-entrant actor makes another's. Only invariants and assertions judge
 * it: a handler's own checks speak of a call that nothing interrupts.
 */

import { decodeValues, encodeValues, type Value } from "../../../search/codec.ts";
import { type Action, type Param, Verdict } from "../../../search/target.ts";
import { InputError } from "../../../support/errors.ts";
import { HandlerStats } from "../../runtime/stats.ts";
import type { StoredCall } from "../../subject.ts";
import type { Address } from "../api/contracts.ts";
import { countStep } from "../core/count.ts";
import type { Property } from "../core/definition.ts";
import { Refusal } from "../core/errors.ts";
import type { HandlerStep, ReadyCall } from "../core/handler-step.ts";
import type { SpecContext, SpecStep, StepOutline } from "../core/step.ts";
import type { ChainSystem } from "../onchain/system.ts";

/** No handler's name has a colon. */
const KEY = "reentry:";
const NAME = "(re-entry)";
/** Most pairs of handlers never meet the actor, and are dropped. */
const SHARE = 0.5;

interface Reentrants {
  readonly reentrant: readonly Address[];
  callBack: ((actor: Address, gas: number) => number) | undefined;
}

type Member = [handler: HandlerStep, words: Uint32Array];

export class ReentryStep implements SpecStep {
  readonly action: Action;
  readonly properties: readonly Property[] = [];
  readonly canSucceed = true;
  /** A contract that guards itself refuses every call back. */
  readonly stats = new HandlerStats({ name: NAME, idle: true, mayStayDead: true });
  readonly #handlers: readonly HandlerStep[];
  readonly #context: SpecContext & { system: ChainSystem };
  readonly #actors: Reentrants;

  constructor(handlers: readonly HandlerStep[], context: SpecContext & { system: ChainSystem }, actors: Reentrants) {
    this.#handlers = handlers;
    this.#context = context;
    this.#actors = actors;
    const options = handlers.map(({ action }): Param => ({ kind: "tuple", name: action.key, fields: action.params }));
    this.action = {
      key: KEY,
      params: [
        { kind: "choice", name: "actor", count: actors.reentrant.length },
        { kind: "union", name: "call", options },
        { kind: "union", name: "callback", options },
      ],
      weight: SHARE * handlers.reduce((sum, { action }) => sum + action.weight, 0),
    };
  }

  run(words: Uint32Array): Verdict {
    const context = this.#context;
    const { actor, members } = this.#decode(words);
    const outer = members[0][0].join(members[0][1], undefined);
    const inner = outer && members[1][0].join(members[1][1], actor);
    if (!outer || !inner) return countStep(context, this.stats, actor, Verdict.Skip);

    const { state } = context.runtime.evm;
    const nonce = state.nonce(actor);
    let answer: { result: unknown } | Refusal | undefined;
    this.#actors.callBack = (called, gas) => {
      if (called !== actor || context.system.modes.now.phase !== "call") return 0;
      this.#actors.callBack = undefined;
      const callback = { gasLeft: gas };
      answer = this.#callBack(inner, callback);
      // The frame that called the actor may yet revert, and then this mark goes with what the actor did.
      if (!(answer instanceof Refusal)) state.setNonce(actor, state.nonce(actor) + 1n);
      return gas - callback.gasLeft;
    };
    let error: string | undefined;
    try {
      error = outer.send();
    } finally {
      this.#actors.callBack = undefined;
    }
    if (answer === undefined) return countStep(context, this.stats, actor, Verdict.Skip);
    if (answer instanceof Refusal) return countStep(context, this.stats, actor, Verdict.Revert, answer.error);
    if (error !== undefined || state.nonce(actor) === nonce) {
      return countStep(context, this.stats, actor, Verdict.Revert, error ?? "the call back was undone");
    }
    inner.update(answer.result);
    return countStep(context, this.stats, actor, Verdict.Success);
  }

  #callBack(inner: ReadyCall, callback: { gasLeft: number }): { result: unknown } | Refusal {
    try {
      return { result: this.#context.system.modes.within({ sender: inner.caller, callback }, inner.call) };
    } catch (thrown) {
      if (thrown instanceof Refusal && !thrown.unexpected) return thrown;
      throw thrown;
    }
  }

  /** The same two calls, one after the other. */
  split(words: Uint32Array): { key: string; words: Uint32Array }[] {
    return this.#decode(words).members.map(([handler, own]) => ({ key: handler.action.key, words: own }));
  }

  store(words: Uint32Array): StoredCall {
    const { actor, members } = this.#decode(words);
    const sender = this.#context.definition.names.show(actor);
    return { action: KEY, args: [], sender, calls: members.map(([handler, own]) => handler.store(own)) };
  }

  restore({ sender, calls = [] }: StoredCall): Uint32Array {
    const { names } = this.#context.definition;
    const actor = this.#actors.reentrant.findIndex((address) => names.show(address) === sender);
    if (actor < 0 || calls.length !== 2)
      throw new InputError(`A re-entry is two calls and a re-entrant actor, not ${sender}.`);
    const members = calls.map((stored): Value => {
      const option = this.#handlers.findIndex(({ action }) => action.key === stored.action);
      if (option < 0) throw new InputError(`There is no handler ${stored.action} for a re-entry to call.`);
      const handler = this.#handlers[option];
      return [BigInt(option), decodeValues(handler.action.params, handler.restore(stored))];
    });
    return encodeValues(this.action.params, [BigInt(actor), ...members]);
  }

  describe(words: Uint32Array): { text: string; sender?: string } {
    const [outer, inner] = this.#decode(words).members.map(([handler, own]) => handler.describe(own));
    return { text: `${outer.text}, with ${inner.sender} calling back ${inner.text}`, sender: outer.sender };
  }

  outline(): StepOutline {
    const purpose = "Lets a re-entrant actor call back";
    const call = "one handler's call inside another's";
    return { name: NAME, purpose, callers: "the callers of those two", call, inputs: [], skips: [], checks: [] };
  }

  /** The words of the call back are changed to draw the actor, where its handler allows that caller. */
  #decode(words: Uint32Array): { actor: Address; members: Member[] } {
    const [index, ...drawn] = decodeValues(this.action.params, words);
    const actor = this.#actors.reentrant[Number(index)];
    const members = (drawn as [bigint, Value[]][]).map(([option, values]): Member => {
      const handler = this.#handlers[Number(option)];
      return [handler, encodeValues(handler.action.params, values)];
    });
    members[1][0].callerOf(members[1][1], actor);
    return { actor, members };
  }
}
