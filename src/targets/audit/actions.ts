/** What the search may do in an audit: pick a world, let time or an honest turn pass, and call as the outsider. */

import type { AbiFunction, AbiParameter } from "abitype";
import { componentsOf, elementOf, functionCoder } from "../../chain/index.ts";
import type { Address } from "../../evm/index.ts";
import type { Action, Param } from "../../search/target.ts";
import { paramOf } from "../abi-params.ts";
import { type CalldataLayout, layoutOf } from "../harness/calls/calldata.ts";
import { liveAmounts, liveEther, MARKED_BITS, RESULTS } from "./play/live-values.ts";
import { ACCOMPLICE, OUTSIDER } from "./play/outsider.ts";
import { argumentsOf, mapLeaves, slackValue } from "./play/templates.ts";
import type { World } from "./play/world.ts";
import type { AuditedSystem, Callee, CalleeFunction } from "./system.ts";

/** The actions that are no call of a function come first, in this order. */
export const CONTROLS = ["start", "wait", "next", "check", "cashOut", "forceEther"] as const;
export const Control = { Start: 0, Wait: 1, Next: 2, Check: 3, CashOut: 4, ForceEther: 5 } as const;

/** What a callback may be other than a call of a function: the outer call once more, or the number to answer with. */
export const CALLBACK_CONTROLS = ["again", "reply"] as const;

/** The accomplice makes one call in this many. */
export const SENDERS: readonly Address[] = [OUTSIDER, OUTSIDER, OUTSIDER, OUTSIDER, OUTSIDER, ACCOMPLICE];

export interface AuditHandler {
  callee: Callee;
  called: CalleeFunction;
  selector: number;
  /** The instance where there are several, the ether if it takes any, and the arguments. */
  fields: Param[];
  inputs: Param[];
  layout: CalldataLayout;
  hasInstances: boolean;
  takesEther: boolean;
}

export interface AuditActions {
  actions: Action[];
  handlers: AuditHandler[];
  /** By action: the index of its handler, or -1 for a control. Each handler has an action without callbacks. */
  handlerOf: number[];
  /** By handler. */
  plainAction: number[];
  callbackAction: (number | undefined)[];
}

const WEIGHTS = { own: 100, gated: 8, plumbing: 25, rarelyCallsBack: 15 };
/** Each control's weight, as a share of all the functions' together. */
const CONTROL_SHARES = [1, 0.04, 0.05, 0.06, 0.02, 0.005];
const MAX_WAIT = 400n * 86_400n;
const MAX_CALLBACKS = 3;
/** Of what is not under audit, the functions that move a price or lend matter most. */
const MARKET_NAME = /swap|exchange|buy|sell|flash|borrow/i;
const TOKEN_NAME = /token|asset|collateral|currency|erc20|path/i;
const PERSON_NAME =
  /^_*(to|receiver|recipient|beneficiary|account|user|owner|onBehalf\w*|borrower|delegatee|new\w+|\w+Owner)_*$/i;
const ID_NAME = /id$|^_?(i|idx|index|nonce)_?$|index$/i;

/** The addresses and numbers worth trying, from the system as a whole. */
class Suggestions {
  readonly #system: AuditedSystem;
  readonly #world: World;

  constructor(system: AuditedSystem, world: World) {
    this.#system = system;
    this.#world = world;
  }

  inputsOf(callee: Callee, { key, item, entry }: CalleeFunction): Param[] {
    const recorded = new Map<string, Set<bigint>>();
    for (const example of this.#system.examples) {
      const args = example.key === key && entry === "function" && argumentsOf(item, example.data);
      mapLeaves(args ? item.inputs : [], args || [], ({ name, type }, value) => {
        if (!/^(u?int\d*|address|bytes32)$/.test(type)) return;
        const values = recorded.get(`${type} ${name}`) ?? new Set();
        recorded.set(`${type} ${name}`, values.add(BigInt.asUintN(256, BigInt(value as bigint))));
      });
    }
    const suggest = (param: Param, parameter: AbiParameter): Param => {
      const list = elementOf(parameter);
      if (param.kind === "array" && list) {
        return { ...param, element: suggest(param.element, { ...list.element, name: parameter.name }) };
      }
      if (param.kind === "tuple") {
        return { ...param, fields: param.fields.map((field, index) => suggest(field, componentsOf(parameter)[index])) };
      }
      const seen = [...(recorded.get(`${parameter.type} ${parameter.name}`) ?? [])];
      const others =
        param.kind === "address"
          ? this.#addresses(parameter, item)
          : param.kind === "uint"
            ? this.#numbers(callee, item, parameter, param.bits)
            : parameter.type === "bytes32"
              ? RESULTS
              : [];
      const copies = seen.length > 0 ? Math.ceil(others.length / seen.length / 3) : 0;
      return {
        ...param,
        suggestions: [
          ...others,
          ...seen,
          ...Array<bigint[]>(Math.max(0, copies - 1))
            .fill(seen)
            .flat(),
        ],
      };
    };
    return item.inputs.map((input) => suggest(paramOf(input, callee.enums), input));
  }

  #addresses({ name = "", internalType = "" }: AbiParameter, item: AbiFunction): bigint[] {
    const { contracts, assets } = this.#world;
    const type = /^contract I?(\w+)/.exec(internalType)?.[1];
    const typed = contracts.filter(
      ({ artifact }) => type && [artifact?.name, ...(artifact?.bases ?? [])].some((base) => base?.endsWith(type)),
    );
    const isPair =
      MARKET_NAME.test(item.name) &&
      /^_?(from|to)$/.test(name) &&
      item.inputs.some((input) => /^_?from$/.test(input.name ?? ""));
    let addresses: Address[];
    if (typed.length > 0) addresses = [...typed, ...typed].map(({ address }) => address);
    else if (TOKEN_NAME.test(name + internalType) || isPair) addresses = [...assets.tokens, ...assets.tokens];
    else if (PERSON_NAME.test(name)) addresses = [OUTSIDER, OUTSIDER, OUTSIDER, ACCOMPLICE];
    else addresses = contracts.map(({ address }) => address);
    return [...addresses, OUTSIDER].map(BigInt);
  }

  #numbers(callee: Callee, item: AbiFunction, parameter: AbiParameter, bits: number): bigint[] {
    const slack = slackValue(parameter);
    if (slack !== undefined) return [slack];
    // The ether of a call that is to be forwarded is nearly always none.
    if (/^_?values?$/.test(parameter.name ?? "") && item.inputs.some(({ type }) => /^bytes(\[|$)/.test(type)))
      return [0n];
    if (ID_NAME.test(parameter.name ?? "")) return [0n, 1n, 1n, 2n, 2n, 3n, 4n, ...(bits < MARKED_BITS ? [] : RESULTS)];
    if (bits < MARKED_BITS) return [];
    // A number may end up in the slot of an address, as it does where a delegatecall's storage collides.
    return [...liveAmounts(callee, this.#world.assets.all.length), ...(bits >= 160 ? [BigInt(OUTSIDER)] : [])];
  }
}

/** `world` is the one with the most contracts, whose addresses are suggested. */
export function actionsOf(system: AuditedSystem, world: World): AuditActions {
  const suggestions = new Suggestions(system, world);
  const keys = new Set<string>();
  const handlers = system.callees.flatMap((callee) =>
    callee.functions.flatMap((called): AuditHandler[] => {
      // Two contracts may share a name, and stored calls know only that.
      if (keys.has(called.key) || !keys.add(called.key)) return [];
      const inputs = suggestions.inputsOf(callee, called);
      const [hasInstances, takesEther] = [callee.instances > 1, called.item.stateMutability === "payable"];
      const recordedValues = system.examples.flatMap(({ key, value }) => (key === called.key ? value : []));
      const ether = [...liveEther(), ...new Set(recordedValues), 1n, 10n ** 18n];
      const fields: Param[] = [
        ...(hasInstances
          ? [{ kind: "choice", name: "instance", role: "instance", count: callee.instances } as const]
          : []),
        ...(takesEther ? [{ kind: "uint", name: "value", role: "ether", bits: 128, suggestions: ether } as const] : []),
        ...inputs,
      ];
      const layout = layoutOf({ kind: "tuple", name: "", fields: inputs });
      const selector = called.entry === "function" ? functionCoder(called.item).selector : 0;
      return [{ callee, called, selector, fields, inputs, layout, hasInstances, takesEther }];
    }),
  );

  const reply: Param = { kind: "uint", name: "reply", bits: 256, suggestions: [0n, 1n, 10n ** 18n, 10n ** 30n] };
  const options: Param[] = [
    { kind: "tuple", name: "again", fields: [] },
    { kind: "tuple", name: "reply", fields: [reply] },
    ...handlers.map(({ called, fields }): Param => ({ kind: "tuple", name: called.key, fields })),
  ];
  const callbacks: Param = {
    kind: "array",
    name: "callbacks",
    maxLength: MAX_CALLBACKS,
    isShapeless: true,
    element: { kind: "union", name: "call", options },
  };
  const sender: Param = { kind: "choice", name: "sender", role: "sender", count: SENDERS.length };
  const accessOf = new Map(system.access.map((row) => [row.function, row.access]));

  const calls: Action[] = [];
  const built: AuditActions = {
    actions: [],
    handlers,
    handlerOf: CONTROLS.map(() => -1),
    plainAction: [],
    callbackAction: [],
  };
  const add = (handler: number, action: Action): number => {
    built.handlerOf.push(handler);
    return CONTROLS.length + calls.push(action) - 1;
  };
  for (const [index, { callee, called, fields }] of handlers.entries()) {
    const { key, item } = called;
    const access = accessOf.get(key);
    const isPlumbing =
      /^(approve|setApprovalForAll|permit)$/.test(item.name) || (!callee.isOwn && !MARKET_NAME.test(item.name));
    const weight = access === "role" ? WEIGHTS.gated : isPlumbing ? WEIGHTS.plumbing : WEIGHTS.own;
    built.plainAction.push(add(index, { key, params: [sender, ...fields], weight }));
    const isSeen = system.callingBack.includes(key);
    const mayCallBack =
      isSeen || (callee.isOwn && access !== "role" && !isPlumbing) || (!callee.isOwn && /swap|flash/i.test(item.name));
    const params = [...fields, callbacks];
    const twin = { key: `${key} with callbacks`, params, weight: isSeen ? 2 * WEIGHTS.own : WEIGHTS.rarelyCallsBack };
    built.callbackAction.push(mayCallBack ? add(index, twin) : undefined);
  }

  const total = calls.reduce((sum, { weight }) => sum + weight, WEIGHTS.own);
  const controlParams: Param[][] = [
    [{ kind: "choice", name: "world", count: system.searchedWorlds }],
    [{ kind: "uint", name: "seconds", role: "seconds", bits: 64, min: 1n, max: MAX_WAIT, suggestions: world.waits }],
    [],
    [],
    [],
    [
      {
        kind: "address",
        name: "contract",
        suggestions: world.contracts.flatMap(({ address, callee }) => (callee.isOwn ? BigInt(address) : [])),
      },
      { kind: "uint", name: "value", role: "ether", bits: 80, min: 1n },
    ],
  ];
  const controls = CONTROLS.map((key, index) => {
    return {
      key,
      params: controlParams[index],
      weight: index === Control.Start ? WEIGHTS.own : Math.ceil(total * CONTROL_SHARES[index]),
    };
  });
  built.actions = [...controls, ...calls];
  return built;
}
