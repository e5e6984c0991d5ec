/**
 * The functions that the search calls, and their parameters. A call's words are, each only where it can vary: the
 * sender, seconds, blocks and gas price; then the instance, ether and arguments; then the sender's call back.
 */

import type { AbiFunction, AbiParameter } from "abitype";
import { functionCoder, toHex } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import { type Account, accountOf } from "../../../evm/index.ts";
import type { Artifact } from "../../../project/build.ts";
import type { Action, Param } from "../../../search/target.ts";
import { paramOf } from "../../abi-params.ts";
import { type Deployed, functionsOf } from "../deployment.ts";
import type { HarnessRules } from "../dialects.ts";
import type { FailureOwner } from "../failures/outcome-classifier.ts";
import { isView } from "../failures/roles.ts";
import { type CalldataLayout, layoutOf } from "./calldata.ts";
import { type Fixtures, fixtureName } from "./foundry-targets.ts";
import { type Entry, FULL_WEIGHT } from "./selection.ts";

/** The most contracts of one kind that join as targets during one sequence. */
export const MAX_CREATED = 16;
export const BUNDLE_KEY = "bundle";
/** The only action of a harness that has properties and no handler: time passes, and nothing is called. */
export const WAIT_KEY = "wait";
const MAX_BUNDLE_LENGTH = 4;

export interface HarnessHandler extends FailureOwner {
  kind: "function" | "receive" | "fallback";
  artifact: Artifact;
  item: AbiFunction | undefined;
  signature: string;
  selector: number;
  inputs: Param[];
  layout: CalldataLayout;
  takesEther: boolean;
  view: boolean;
  /** Its success shows nothing about the system: it only reads, or has an empty body. */
  idle: boolean;
  weight: number;
  fromSetUp: boolean;
  /** Those from set-up, then those created on the current line of history. */
  instances: Account[];
  /** Whether contracts created during the run join `instances`. */
  grows: boolean;
  /** The count of the instance parameter; 1 when there is none. */
  instanceChoices: number;
  /** For a fallback: the selectors that would reach a function instead. */
  shadowed: ReadonlySet<number> | undefined;
  /** Calls to make first, from `beforeTestSetup`. */
  prelude: readonly Uint8Array[];
}

/** Where the values worth trying for a parameter come from. */
export interface Hints {
  fixtures: Fixtures;
  addresses: readonly Address[];
  contracts: readonly Deployed[];
}

/** A parameter of a contract's type gets the instances of that type, and a plain address the senders. */
function withAddresses(param: Param, parameter: AbiParameter, hints: Hints): Param {
  if (param.kind === "array") return { ...param, element: withAddresses(param.element, parameter, hints) };
  if (param.kind === "tuple" && "components" in parameter) {
    return {
      ...param,
      fields: param.fields.map((field, index) => withAddresses(field, parameter.components[index], hints)),
    };
  }
  if (param.kind !== "address") return param;
  const type = /^contract (\w+)/.exec(parameter.internalType ?? "")?.[1];
  const typed = hints.contracts.filter(({ artifact }) => type && [artifact.name, ...artifact.bases].includes(type));
  const contracts = (typed.length > 0 ? typed : type ? hints.contracts : []).map(({ address }) => address);
  return { ...param, suggestions: (contracts.length > 0 ? contracts : hints.addresses).map(BigInt) };
}

function inputsOf({ artifact, item }: Entry, hints: Hints): Param[] {
  if (typeof item === "string") return item === "fallback" ? [{ kind: "bytes", name: "data" }] : [];
  return item.inputs.map((input) => {
    const param = withAddresses(paramOf(input, artifact.enums), input, hints);
    const fixture = hints.fixtures.get(fixtureName(param.name));
    if (fixture?.type !== input.type || fixture.values.some(({ length }) => length !== 32)) return param;
    return { ...param, suggestions: fixture.values.map((value) => BigInt(toHex(value))) };
  });
}

function handlerOf(entry: Entry, key: string, rules: HarnessRules, hints: Hints): HarnessHandler {
  const { artifact, item } = entry;
  const isNamed = typeof item !== "string";
  const declared = isNamed ? item : artifact.abi.find(({ type }) => type === item);
  const payable = declared !== undefined && "stateMutability" in declared && declared.stateMutability === "payable";
  const inputs = inputsOf(entry, hints);
  return {
    key,
    name: isNamed ? item.name : item,
    exempt: false,
    identities: new Map(),
    kind: isNamed ? "function" : item,
    artifact,
    item: isNamed ? item : undefined,
    signature: signatureOfEntry(entry),
    selector: isNamed ? functionCoder(item).selector : 0,
    inputs,
    layout: layoutOf({ kind: "tuple", name: "", fields: inputs }),
    takesEther: payable && rules.maxValue > 0n,
    view: isNamed && isView(item),
    idle: entry.weight < FULL_WEIGHT || (isNamed && isView(item) && inputs.length === 0),
    weight: 0,
    fromSetUp: false,
    instances: [],
    grows: false,
    instanceChoices: 1,
    shadowed:
      item === "fallback" ? new Set(functionsOf(artifact).map((other) => functionCoder(other).selector)) : undefined,
    prelude: [],
  };
}

function signatureOfEntry({ item }: Entry): string {
  return typeof item === "string" ? `${item}()` : functionCoder(item).signature;
}

/** One handler for each function of each kind of contract, however many instances there are. */
export function handlersOf(entries: readonly Entry[], rules: HarnessRules, hints: Hints): HarnessHandler[] {
  const handlers = new Map<string, HarnessHandler>();
  for (const entry of entries) {
    const { artifact, address, weight } = entry;
    const short = `${artifact.name}.${signatureOfEntry(entry)}`;
    const key = (handlers.get(short)?.artifact ?? artifact) === artifact ? short : `${artifact.path}:${short}`;
    const handler = handlers.get(key) ?? handlerOf(entry, key, rules, hints);
    handlers.set(key, handler);
    if (address === undefined) handler.grows = true;
    else if (!handler.instances.some((instance) => instance.address === address))
      handler.instances.push(accountOf(address));
    handler.fromSetUp = handler.instances.length > 0;
    handler.weight = weight * Math.max(1, handler.instances.length);
    handler.instanceChoices = handler.instances.length + (handler.grows ? MAX_CREATED : 0);
  }
  return [...handlers.values()];
}

/** What can run inside another call: in a bundle, or as a call back. */
export function nestable(handlers: readonly HarnessHandler[]): HarnessHandler[] {
  return handlers.filter(({ view }) => !view);
}

export function actionsOf(
  handlers: readonly HarnessHandler[],
  rules: HarnessRules,
  senders: number,
  bundles: boolean,
): Action[] {
  const lead: Param[] = [];
  if (senders > 1) lead.push({ kind: "choice", name: "sender", role: "sender", count: senders });
  if (rules.maxSeconds > 0)
    lead.push({ kind: "uint", name: "seconds", role: "seconds", bits: 64, max: BigInt(rules.maxSeconds) });
  if (rules.maxBlocks > 0)
    lead.push({ kind: "uint", name: "blocks", role: "blocks", bits: 64, max: BigInt(rules.maxBlocks) });
  if (rules.maxGasPrice)
    lead.push({ kind: "uint", name: "gasPrice", role: "gasPrice", bits: 256, max: rules.maxGasPrice });

  if (handlers.length === 0) return [{ key: WAIT_KEY, params: lead, weight: FULL_WEIGHT }];

  const fieldsOf = ({ instanceChoices: count, takesEther, inputs }: HarnessHandler): Param[] => [
    ...(count > 1 ? [{ kind: "choice", name: "instance", role: "instance", count } as const] : []),
    ...(takesEther ? [{ kind: "uint", name: "value", role: "ether", bits: 256, max: rules.maxValue } as const] : []),
    ...inputs,
  ];
  const options = (): Param[] =>
    nestable(handlers).map((handler) => ({ kind: "tuple", name: handler.key, fields: fieldsOf(handler) }));
  const callback: Param[] = rules.reentrancy
    ? [{ kind: "union", name: "callback", options: [{ kind: "tuple", name: "none", fields: [] }, ...options()] }]
    : [];

  const actions: Action[] = handlers.map((handler) => ({
    key: handler.key,
    params: [...lead, ...fieldsOf(handler), ...callback],
    weight: handler.weight,
  }));
  if (bundles && nestable(handlers).length > 0) {
    const element: Param = { kind: "union", name: "call", options: options() };
    const weight = handlers.reduce((sum, handler) => sum + (handler.instances.length > 0 ? handler.weight : 0), 0);
    actions.push({
      key: BUNDLE_KEY,
      params: [...lead, { kind: "array", name: "calls", element, maxLength: MAX_BUNDLE_LENGTH }],
      weight: Math.max(FULL_WEIGHT, Math.round(weight / 4)),
    });
  }
  return actions;
}
