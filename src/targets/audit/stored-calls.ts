/** An audit's calls by name, for findings, regression cases and corpora. */

import { toAddress } from "../../chain/index.ts";
import type { Address } from "../../evm/index.ts";
import { decodeValues, encodeValues, type Value } from "../../search/codec.ts";
import { valueFromJson, valueToJson } from "../../search/json.ts";
import type { Call, Param } from "../../search/target.ts";
import { InputError } from "../../support/errors.ts";
import { fromAbiValue } from "../abi-values.ts";
import type { StoredCall } from "../subject.ts";
import { type AuditActions, type AuditHandler, CALLBACK_CONTROLS, CONTROLS, Control, SENDERS } from "./actions.ts";
import type { Event } from "./play/history.ts";
import type { Move } from "./play/moves.ts";
import { OUTSIDER } from "./play/outsider.ts";
import { argumentsOf } from "./play/templates.ts";
import type { World } from "./play/world.ts";
import type { AuditedSystem } from "./system.ts";

const NUMBER: Param = { kind: "uint", name: "", bits: 256 };

function storeForced(contract: Address, value: bigint): StoredCall {
  return { action: "forceEther", args: [contract], sender: OUTSIDER, value: String(value) };
}

export class CallStore {
  readonly #system: AuditedSystem;
  readonly #built: AuditActions;
  readonly #handlers: ReadonlyMap<string, number>;

  constructor(system: AuditedSystem, built: AuditActions) {
    this.#system = system;
    this.#built = built;
    this.#handlers = new Map(built.handlers.map(({ called }, index) => [called.key, index]));
  }

  #storeFields({ called, fields }: AuditHandler, values: readonly Value[]): StoredCall {
    const stored: StoredCall = { action: called.key, args: [] };
    for (const [index, param] of fields.entries()) {
      const value = values[index];
      if (param.role === undefined) stored.args.push(valueToJson(param, value));
      else if (value !== 0n && param.role === "instance") stored.instance = Number(value);
      else if (value !== 0n) stored.value = String(value);
    }
    return stored;
  }

  #storeStart(world: number): StoredCall {
    const { scenario, turns } = this.#system.worlds[world];
    return { action: "start", args: [this.#system.scenarios[scenario].name, turns] };
  }

  store({ action, words }: Call): StoredCall {
    const { actions, handlers, handlerOf, plainAction } = this.#built;
    const values = decodeValues(actions[action].params, words);
    if (action === Control.Start) return this.#storeStart(Number(values[0]));
    if (action === Control.Wait) return { action: "wait", args: [], seconds: String(values[0]) };
    if (action === Control.ForceEther) return storeForced(toAddress(values[0] as bigint), values[1] as bigint);
    if (action < CONTROLS.length) return { action: CONTROLS[action], args: [] };
    const handler = handlers[handlerOf[action]];
    if (plainAction[handlerOf[action]] === action) {
      return { ...this.#storeFields(handler, values.slice(1)), sender: SENDERS[Number(values[0])] };
    }
    const outer = this.#storeFields(handler, values);
    const calls = (values.at(-1) as [bigint, Value[]][]).map(([option, fields]): StoredCall => {
      if (option === 0n) return outer;
      if (option === 1n) return { action: "reply", args: [String(fields[0])] };
      return this.#storeFields(handlers[Number(option) - CALLBACK_CONTROLS.length], fields);
    });
    return { ...outer, sender: OUTSIDER, ...(calls.length > 0 && { calls }) };
  }

  #handlerNamed(key: string): number {
    const handler = this.#handlers.get(key);
    if (handler !== undefined) return handler;
    throw new InputError(`${key} is not among the functions that the audit of ${this.#system.name} calls.`);
  }

  #restoreFields(stored: StoredCall): Value[] {
    const { fields, inputs, takesEther } = this.#built.handlers[this.#handlerNamed(stored.action)];
    const refuse = (cause: string): InputError => new InputError(`${stored.action} ${cause}.`);
    if (stored.args.length !== inputs.length)
      throw refuse(`takes ${inputs.length} arguments, not ${stored.args.length}`);
    if (!takesEther && Number(stored.value ?? 0) !== 0) throw refuse("takes no ether");
    return fields.map((param) => {
      const place = `In ${stored.action}, ${param.name || `argument ${inputs.indexOf(param) + 1}`}`;
      if (param.role === undefined) return valueFromJson(param, stored.args[inputs.indexOf(param)], place);
      return valueFromJson(NUMBER, (param.role === "instance" ? stored.instance : stored.value) ?? 0, place);
    });
  }

  #restoreStart({ args: [name, turns] }: StoredCall): bigint {
    const { worlds, scenarios } = this.#system;
    const world = worlds.findIndex((one) => scenarios[one.scenario].name === name && one.turns === turns);
    if (world >= 0) return BigInt(world);
    throw new InputError(
      `It starts after ${turns} steps of ${name}, and there is no such test that passes and has that many.`,
    );
  }

  /** Throws `InputError` for what does not fit. */
  restore(stored: StoredCall): Call {
    const { actions, plainAction, callbackAction } = this.#built;
    const callOf = (action: number, values: Value[]): Call => ({
      action,
      words: encodeValues(actions[action].params, values),
    });
    const control = (CONTROLS as readonly string[]).indexOf(stored.action);
    if (control === Control.Start) return callOf(control, [this.#restoreStart(stored)]);
    if (control === Control.Wait)
      return callOf(control, [valueFromJson({ ...NUMBER, bits: 53 } as Param, stored.seconds, "The wait")]);
    if (control === Control.ForceEther) {
      const contract = valueFromJson(actions[control].params[0], stored.args[0], "The contract that gets the ether");
      return callOf(control, [contract, valueFromJson(NUMBER, stored.value, "The ether")]);
    }
    if (control >= 0) return callOf(control, []);

    const handler = this.#handlerNamed(stored.action);
    const sender = SENDERS.findIndex((address) => address === (stored.sender?.toLowerCase() ?? OUTSIDER));
    if (sender < 0) throw new InputError(`${stored.sender} is neither the outsider nor its accomplice.`);
    const fields = this.#restoreFields(stored);
    const action = callbackAction[handler];
    // A fix may put a gate on the function, and then nothing calls back.
    if (!stored.calls?.length || action === undefined) return callOf(plainAction[handler], [BigInt(sender), ...fields]);
    const callbacks = stored.calls.map(
      (inner): Value =>
        inner.action === "reply"
          ? [1n, [valueFromJson(NUMBER, inner.args[0], "The reply")]]
          : [BigInt(CALLBACK_CONTROLS.length + this.#handlerNamed(inner.action)), this.#restoreFields(inner)],
    );
    return callOf(action, [...fields, callbacks]);
  }

  /** Undefined for a call that is none of the search's actions. */
  storeMove(world: World, move: Move): StoredCall | undefined {
    if (move.isForced) return storeForced(move.to, move.value);
    const called = world.functionOf(move);
    const handler = called && this.#built.handlers[this.#handlers.get(called.key) ?? -1];
    if (!handler || (move.value > 0n && !handler.takesEther)) return undefined;
    const args = called.entry === "function" ? argumentsOf(called.item, move.data) : [];
    const inputs =
      called.entry === "fallback" ? [move.data] : args?.map((arg, index) => fromAbiValue(handler.inputs[index], arg));
    if (!inputs) return undefined;
    const instance = BigInt(world.instancesOf(handler.callee).indexOf(move.to));
    const fields = [
      ...(handler.hasInstances ? [instance] : []),
      ...(handler.takesEther ? [move.value] : []),
      ...inputs,
    ];
    const calls = (move.callbacks ?? [])
      .flatMap((inner) => this.storeMove(world, inner) ?? [])
      .map(({ sender: _, ...inner }) => inner);
    if (move.reply !== undefined) calls.push({ action: "reply", args: [String(move.reply)] });
    return { ...this.#storeFields(handler, fields), sender: move.from, ...(calls.length > 0 && { calls }) };
  }

  storeEvent(world: World, event: Event): StoredCall | undefined {
    if (event.kind === "start") return this.#storeStart(event.world);
    if (event.kind === "wait") return { action: "wait", args: [], seconds: String(event.seconds) };
    return event.kind === "turn" ? { action: "next", args: [] } : this.storeMove(world, event.move);
  }
}
