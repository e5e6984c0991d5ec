/** A state diff as the text and the JSON that Foundry gives. */

import type { Address, Hex } from "../../evm/index.ts";
import type { Artifact, StorageType } from "../../project/build.ts";
import { checksum } from "../bytes.ts";
import type { PathStep, StorageValue } from "../storage/types.ts";
import { bitsOf, decodeBits, isBytes, parameterOf, readValue } from "../storage/values.ts";
import type { CheatChain } from "./cheat.ts";

interface Change<Value> {
  previousValue: Value;
  newValue: Value;
}

interface SlotName {
  label: string;
  type: string;
  offset: number;
  slot: string;
  members?: SlotName[];
  decoded?: Change<string>;
  key?: string;
  keys?: string[];
}

export interface AccountDiff {
  balance?: Change<bigint>;
  nonce?: Change<bigint>;
  slots: Map<Hex, Change<Hex>>;
}

function show(value: unknown, type: string): string {
  return parameterOf(type).type === "address" ? checksum(value as Address) : String(value);
}

function labelOf(variable: string, path: readonly PathStep[]): string {
  const steps = path.map((step) => {
    if (step.kind === "key") return `[${show(step.value, step.type)}]`;
    return step.kind === "index" ? `[${step.index}]` : step.kind === "field" ? `.${step.name}` : "";
  });
  return variable + steps.join("");
}

function declaredType({ storageLayout: { storage, types } }: Artifact, variable: string): StorageType | undefined {
  return types[storage.find(({ label }) => label === variable)?.type ?? ""];
}

function nameOf(chain: CheatChain, address: Address, slot: Hex, { slots }: AccountDiff): SlotName | undefined {
  const artifact = chain.identify(address);
  const values = chain.storage.locate(address, BigInt(slot));
  const [first] = values;
  const keys = first?.path.flatMap((step) => (step.kind === "key" ? show(step.value, step.type) : [])) ?? [];
  if (!artifact || !first) return undefined;
  const declared = declaredType(artifact, first.variable)?.label ?? first.type;
  const decode = (value: StorageValue): Change<string> => {
    const [previousValue, newValue] = (["previousValue", "newValue"] as const).map((side) => {
      const load = (at: bigint): bigint =>
        BigInt(slots.get(`0x${at.toString(16).padStart(64, "0")}`)?.[side] ?? chain.evm.state.storage(address, at));
      const word = load(BigInt(slot));
      return show(isBytes(value.type) ? readValue(value, load) : decodeBits(value, bitsOf(value, word)), value.type);
    });
    return { previousValue, newValue };
  };
  const name = (value: StorageValue, label: string, type: string): SlotName => ({
    label,
    type,
    offset: value.offset,
    slot: `${BigInt(slot)}`,
    decoded: decode(value),
  });
  const last = first.path.at(-1);
  if (last?.kind === "field" && values.length > 1 && first.path.length === 1) {
    const members = values.map((value) => name(value, labelOf("", value.path).slice(1), value.type));
    return { ...name(first, first.variable, declared), decoded: undefined, members };
  }
  const named = name(first, labelOf(first.variable, first.path), last && last.kind !== "field" ? declared : first.type);
  return keys.length === 1 ? { ...named, key: keys[0] } : { ...named, keys: keys.length > 0 ? keys : undefined };
}

function sorted<Key extends string, Value>(map: ReadonlyMap<Key, Value>): [Key, Value][] {
  return [...map].sort(([a], [b]) => (a < b ? -1 : 1));
}

export function diffsAsJson(chain: CheatChain, diffs: ReadonlyMap<Address, AccountDiff>): string {
  const convert = <Value>(change: Change<bigint> | undefined, to: (value: bigint) => Value): Change<Value> | null =>
    change ? { previousValue: to(change.previousValue), newValue: to(change.newValue) } : null;
  const accounts = sorted(diffs).map(([address, diff]) => [
    address,
    {
      label: chain.labelOf(address) ?? null,
      contract: chain.identify(address)?.id ?? null,
      balanceDiff: convert(diff.balance, (value) => `0x${value.toString(16)}`),
      nonceDiff: convert(diff.nonce, Number),
      stateDiff: Object.fromEntries(
        sorted(diff.slots).map(([slot, change]) => [slot, { ...change, ...nameOf(chain, address, slot, diff) }]),
      ),
    },
  ]);
  return JSON.stringify(Object.fromEntries(accounts));
}

export function diffsAsText(chain: CheatChain, diffs: ReadonlyMap<Address, AccountDiff>): string {
  const arrow = ({ previousValue, newValue }: Change<unknown>): string => `${previousValue} → ${newValue}`;
  const changed = (title: string, change: Change<bigint> | undefined): string | false | undefined =>
    change && change.previousValue !== change.newValue && `- ${title} diff: ${arrow(change)}`;
  const describe = ([address, diff]: [Address, AccountDiff]): string => {
    const [label, contract] = [chain.labelOf(address), chain.identify(address)?.id];
    const slots = sorted(diff.slots).map(([slot, change]) => {
      const name = nameOf(chain, address, slot, diff);
      return `@ ${slot}${name ? ` (${name.label}, ${name.type.replace(/^mapping.*=> |\)+$/g, "")})` : ""}: ${arrow(name?.decoded ?? change)}`;
    });
    const lines = [
      checksum(address),
      label && `label: ${label}`,
      contract && `contract: ${contract}`,
      changed("balance", diff.balance),
      changed("nonce", diff.nonce),
      slots.length > 0 && "- state diff:",
      ...slots,
    ];
    return `${lines.filter(Boolean).join("\n")}\n\n`;
  };
  return sorted(diffs).map(describe).join("");
}
