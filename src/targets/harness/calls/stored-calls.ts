/** Calls by name and signature, for findings, regression cases and corpora. */

import { decodeValues, encodeValues, type Value } from "../../../search/codec.ts";
import { valueFromJson, valueToJson } from "../../../search/json.ts";
import type { Action, Call, Param } from "../../../search/target.ts";
import { InputError } from "../../../support/errors.ts";
import type { StoredCall } from "../../subject.ts";
import { BUNDLE_KEY } from "./handlers.ts";

/** What the words of a call refer to. */
export interface CallLayout {
  actions: readonly Action[];
  executor: { senders: readonly { address: string }[] };
  /** Its name is for messages. */
  plan: { name: string };
}

const AMOUNTS = { ether: "value", seconds: "seconds", blocks: "blocks", gasPrice: "gasPrice" } as const;

type Union = Extract<Param, { kind: "union" }>;

/** No ABI type is a union, so one always holds inner calls: a call back alone, a bundle's members in an array. */
function innerCalls(param: Param): Union | undefined {
  const held = param.kind === "array" ? param.element : param;
  return held.kind === "union" ? held : undefined;
}

function fieldsOf(option: Param): readonly Param[] {
  return option.kind === "tuple" ? option.fields : [];
}

export function storeCall({ actions, executor }: CallLayout, { action, words }: Call): StoredCall {
  const store = (key: string, params: readonly Param[], values: readonly Value[], sender?: string): StoredCall => {
    const stored: StoredCall = { action: key, args: [], ...(sender ? { sender } : {}) };
    for (const [index, param] of params.entries()) {
      const value = values[index];
      const union = innerCalls(param);
      if (union) {
        const chosen = (param === union ? [value] : value) as [bigint, Value[]][];
        const calls = chosen
          .filter(([option]) => param !== union || option > 0n)
          .map(([option, fields]) =>
            store(union.options[Number(option)].name, fieldsOf(union.options[Number(option)]), fields),
          );
        if (calls.length > 0) stored.calls = calls;
      } else if (param.role === "sender") stored.sender = executor.senders[Number(value)].address;
      else if (param.role === undefined) stored.args.push(valueToJson(param, value));
      else if (value === 0n) continue;
      else if (param.role === "instance") stored.instance = Number(value);
      else stored[AMOUNTS[param.role]] = String(value);
    }
    return stored;
  };
  const { key, params } = actions[action];
  return store(key, params, decodeValues(params, words), executor.senders[0].address);
}

/** A bundle's members as calls of their own, with its delay before the first. */
export function splitBundle(harness: CallLayout, call: Call): Call[] | undefined {
  if (harness.actions[call.action].key !== BUNDLE_KEY) return undefined;
  const { sender, seconds, blocks, gasPrice, calls = [] } = storeCall(harness, call);
  return calls.map((member, index) =>
    restoreCall(harness, { ...member, sender, gasPrice, ...(index === 0 && { seconds, blocks }) }),
  );
}

export function restoreCall({ actions, executor, plan }: CallLayout, call: StoredCall): Call {
  const missing = (key: string): InputError =>
    new InputError(
      key === BUNDLE_KEY
        ? "A bundle of calls needs the --assertion that it was found with."
        : `${key} is not among the functions that ${plan.name} calls.`,
    );
  const sender = call.sender ? executor.senders.findIndex(({ address }) => address === call.sender?.toLowerCase()) : 0;
  if (sender < 0) throw new InputError(`${call.sender} is not one of the senders of ${plan.name}.`);

  const restore = (stored: StoredCall, params: readonly Param[]): Value[] => {
    const refuse = (cause: string): InputError => new InputError(`${stored.action} ${cause}.`);
    const inputs = params.filter((param) => !param.role && !innerCalls(param));
    if (stored.args.length !== inputs.length)
      throw refuse(`takes ${inputs.length} arguments, not ${stored.args.length}`);
    const lacks = (role: Param["role"]): boolean => !params.some((param) => param.role === role);
    if (lacks("ether") && Number(stored.value ?? 0) !== 0) throw refuse("takes no ether");
    if (lacks("gasPrice") && Number(stored.gasPrice ?? 0) !== 0)
      throw refuse("has a gas price, which needs maxGasprice");
    if (lacks("instance") && stored.instance) throw refuse("has only one instance");
    for (const role of ["seconds", "blocks"] as const) {
      if (lacks(role) && Number(stored[role] ?? 0) !== 0)
        throw refuse(`waits some ${role}, but the config allows no such delay`);
    }
    if (stored.calls?.length && !params.some(innerCalls)) throw refuse("has a call back, which needs --reentrancy");

    return params.map((param) => {
      const union = innerCalls(param);
      if (union) {
        const calls = (stored.calls ?? []).map((inner): Value => {
          const option = union.options.findIndex(({ name }) => name === inner.action);
          if (option < 0) throw missing(inner.action);
          return [BigInt(option), restore(inner, fieldsOf(union.options[option]))];
        });
        return param === union ? (calls[0] ?? [0n, []]) : calls;
      }
      const place = `In ${stored.action}, ${param.name || `argument ${inputs.indexOf(param) + 1}`}`;
      if (param.role === undefined) return valueFromJson(param, stored.args[inputs.indexOf(param)], place);
      if (param.role === "sender") return BigInt(sender);
      if (param.role === "instance") return valueFromJson(param, stored.instance ?? 0, place);
      // Shrinking adds up the delays of the calls that it drops, so a stored one may pass the config's limit.
      return valueFromJson(
        { kind: "uint", name: param.name, bits: param.role === "ether" || param.role === "gasPrice" ? 256 : 53 },
        stored[AMOUNTS[param.role]] ?? "0",
        place,
      );
    });
  };

  const action = actions.findIndex(({ key }) => key === call.action);
  if (action < 0) throw missing(call.action);
  return { action, words: encodeValues(actions[action].params, restore(call, actions[action].params)) };
}
