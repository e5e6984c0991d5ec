/**
 * The calls of several handlers as one all-or-nothing transaction from one sender. Only assertions and invariants judge
 * it: a handler's own checks speak of a call that is a transaction by itself.
 */

import { decodeValues, encodeValues, type Value } from "../../../search/codec.ts";
import { type Action, type Param, Verdict } from "../../../search/target.ts";
import { InputError } from "../../../support/errors.ts";
import { HandlerStats } from "../../runtime/stats.ts";
import type { StoredCall } from "../../subject.ts";
import type { Address } from "../api/contracts.ts";
import { countStep } from "../core/count.ts";
import type { Property } from "../core/definition.ts";
import type { HandlerStep } from "../core/handler-step.ts";
import type { SpecContext, SpecStep, StepOutline } from "../core/step.ts";
import type { ChainSystem } from "../onchain/system.ts";
import type { Watcher } from "./watcher.ts";

/** No handler's name has a colon. */
const KEY = "bundle:";
const NAME = "(bundle)";
const MAX_MEMBERS = 4;
/** A bundle for every four other steps. */
const SHARE = 0.25;

type Member = [option: bigint, values: Value[]];

export class BundleStep implements SpecStep {
  readonly action: Action;
  readonly properties: readonly Property[] = [];
  readonly canSucceed = true;
  readonly stats = new HandlerStats({ name: NAME, idle: true });
  readonly #handlers: readonly HandlerStep[];
  readonly #context: SpecContext & { system: ChainSystem };
  readonly #watcher: Watcher;

  constructor(handlers: readonly HandlerStep[], context: SpecContext & { system: ChainSystem }, watcher: Watcher) {
    this.#handlers = handlers;
    this.#context = context;
    this.#watcher = watcher;
    const options = handlers.map(({ action }): Param => ({ kind: "tuple", name: action.key, fields: action.params }));
    const element: Param = { kind: "union", name: "call", options };
    this.action = {
      key: KEY,
      params: [{ kind: "array", name: "calls", element, maxLength: MAX_MEMBERS }],
      weight: SHARE * handlers.reduce((sum, { action }) => sum + action.weight, 0),
    };
  }

  run(words: Uint32Array): Verdict {
    const { sender, calls, error } = this.#perform(words);
    const context = this.#context;
    if (sender && error) return countStep(context, this.stats, sender, Verdict.Revert, error);
    if (!sender || !this.#isOneTransaction(sender, calls)) return countStep(context, this.stats, sender, Verdict.Skip);
    countStep(context, this.stats, sender, Verdict.Success);
    context.system.transactor.checkTransaction();
    return Verdict.Success;
  }

  split(words: Uint32Array): { key: string; words: Uint32Array }[] {
    let sender: Address | undefined;
    return this.#members(words).map(([handler, own]) => {
      sender = handler.callerOf(own, sender) ?? sender;
      return { key: handler.action.key, words: own };
    });
  }

  /** A bundle of which one call runs is kept as that call. */
  store(words: Uint32Array): StoredCall {
    const calls = this.#visit(words, (handler, own) => handler.store(own));
    return calls.length === 1 ? calls[0] : { action: KEY, args: [], sender: calls[0]?.sender, calls };
  }

  restore({ calls = [] }: StoredCall): Uint32Array {
    if (calls.length > MAX_MEMBERS) throw new InputError(`A bundle has at most ${MAX_MEMBERS} calls.`);
    const members = this.#dropping(() =>
      calls.map((stored): Member => {
        const option = this.#handlers.findIndex(({ action }) => action.key === stored.action);
        if (option < 0) throw new InputError(`There is no handler ${stored.action} for a bundle to call.`);
        const handler = this.#handlers[option];
        const own = handler.restore(stored);
        handler.join(own, undefined)?.send();
        return [BigInt(option), decodeValues(handler.action.params, own)];
      }),
    );
    return encodeValues(this.action.params, [members as Value]);
  }

  describe(words: Uint32Array): { text: string; sender?: string } {
    const calls = this.#visit(words, (handler, own) => handler.describe(own));
    if (calls.length === 1) return calls[0];
    return { text: `in one transaction: ${calls.map(({ text }) => text).join("; ")}`, sender: calls[0]?.sender };
  }

  outline(): StepOutline {
    const purpose = "Lets assertions see several calls in one transaction";
    const call = `up to ${MAX_MEMBERS} calls of the other handlers`;
    return { name: NAME, purpose, callers: "the caller of its first call", call, inputs: [], skips: [], checks: [] };
  }

  #members(words: Uint32Array): [HandlerStep, Uint32Array][] {
    return (decodeValues(this.action.params, words)[0] as Member[]).map(([option, values]) => {
      const handler = this.#handlers[Number(option)];
      return [handler, encodeValues(handler.action.params, values)];
    });
  }

  /** Leaves out members that would be skipped or refused, or that the first one's sender may not call. */
  #perform(
    words: Uint32Array,
    before?: (handler: HandlerStep, words: Uint32Array) => void,
  ): { sender: Address | undefined; calls: number; error: string | undefined } {
    let sender: Address | undefined;
    let error: string | undefined;
    const calls = this.#context.system.transactor.join(() => {
      for (const [handler, own] of this.#members(words)) {
        const member = handler.join(own, sender);
        if (!member) continue;
        sender = member.caller;
        before?.(handler, own);
        error = member.send();
        if (error) return;
      }
    });
    return { sender, calls, error };
  }

  /** A handler may also deploy, let time pass or send as someone else, and no transaction can. */
  #isOneTransaction(sender: Address, calls: number): boolean {
    const { transaction } = this.#watcher;
    if (calls === 0) return false;
    transaction.end();
    const roots = transaction.frames.filter(({ depth }) => depth === 0);
    const ends = [transaction.before, ...roots.map(({ after }) => after)];
    return (
      roots.length === calls &&
      roots.every(
        ({ kind, caller, before }, index) => kind === "call" && caller === sender && before === ends[index],
      ) &&
      ends[calls] === transaction.after
    );
  }

  /** What `look` says of each member, in the state before that member. */
  #visit<Result>(words: Uint32Array, look: (handler: HandlerStep, words: Uint32Array) => Result): Result[] {
    const results: Result[] = [];
    this.#dropping(() => this.#perform(words, (handler, own) => results.push(look(handler, own))));
    return results;
  }

  #dropping<Result>(run: () => Result): Result {
    const { runtime, system } = this.#context;
    let result!: Result;
    runtime.state.undoing(() =>
      system.transactor.join(() => {
        result = run();
      }),
    );
    return result;
  }
}
