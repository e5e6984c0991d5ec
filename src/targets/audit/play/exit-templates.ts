/** The calldata with which an account tries an exit, and the numbers in it that are worth varying. */

import { readWord } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import { sampleArguments } from "../../recording/sample-arguments.ts";
import type { AuditedSystem, CalleeFunction } from "../system.ts";
import { argumentsOf, type CallTemplate, ID_NAME, mapLeaves, templateOf, withNumber } from "./templates.ts";

/** Where a number lies in calldata. */
export interface Place {
  at: number;
  isNamedId: boolean;
  isNamedAmount: boolean;
}

export interface ExitTemplate {
  data: Uint8Array;
  numbers: Place[];
  /** Those of the numbers that are worth varying. */
  varied: Place[];
  id: Place | undefined;
  amount: Place | undefined;
}

export const AMOUNT_NAME = /amount|amt|share|asset|value|wad|liquidity|quantity/i;
const TOKEN_NAME = /token|asset|currency|collateral/i;
const MAX_TEMPLATES = 3;

function exitTemplateOf({ data, numbers: named }: CallTemplate): ExitTemplate {
  const numbers = named.map(({ at, name }) => ({
    at,
    isNamedId: ID_NAME.test(name),
    isNamedAmount: AMOUNT_NAME.test(name),
  }));
  // Beside a number that is named as an amount, one with another name is a part of a key or a setting.
  const hasAmount = numbers.some(({ isNamedAmount }) => isNamedAmount);
  const varied = numbers.filter(({ isNamedAmount, isNamedId }) => !hasAmount || isNamedAmount || isNamedId);
  const id = numbers.find(({ isNamedId }) => isNamedId);
  const others = numbers.filter((number) => number !== id);
  const amount = others.length === 1 ? others[0] : others.find(({ isNamedAmount }) => isNamedAmount);
  return { data, numbers, varied, id, amount };
}

const templatesBySystem = new WeakMap<AuditedSystem, Map<string, Map<Address, ExitTemplate[]>>>();

/** Encoding is slow, and most worlds of a system have the same tokens. */
export function sharedTemplates(system: AuditedSystem, key: string): Map<Address, ExitTemplate[]> {
  const known = templatesBySystem.get(system) ?? new Map<string, Map<Address, ExitTemplate[]>>();
  const templates = known.get(key) ?? new Map<Address, ExitTemplate[]>();
  templatesBySystem.set(system, known.set(key, templates));
  return templates;
}

/** The tests' own calls with this account in their caller's place, or else plain arguments. */
export function exitTemplatesOf(
  system: AuditedSystem,
  tokens: readonly Address[],
  called: CalleeFunction,
  account: Address,
): ExitTemplate[] {
  const { item, key } = called;
  const { examples, accounts } = system;
  const isPerson = (value: unknown): boolean => accounts.some(({ address }) => address === value);
  const recorded = examples.flatMap((example) => {
    const args =
      example.key === key && example.succeeded && called.entry === "function" && argumentsOf(item, example.data);
    if (!args || (example.hasCredential && example.from !== account)) return [];
    return [mapLeaves(item.inputs, args, (_, value) => (isPerson(value) && !example.hasCredential ? account : value))];
  });
  const namesToken = item.inputs.some(({ type, name = "" }) => type === "address" && TOKEN_NAME.test(name));
  const sampled = (namesToken ? tokens : [account]).map((token) =>
    sampleArguments(item.inputs, {
      number: () => 0n,
      address: ({ name = "" }) => (TOKEN_NAME.test(name) ? token : account),
      flag: true,
      length: 1,
    }),
  );
  const distinct = new Map<string, CallTemplate>();
  for (const args of recorded.length > 0 && !namesToken ? recorded : [...recorded, ...sampled]) {
    const template = templateOf(called, args);
    const shape = template.numbers
      .reduce((data, { at }) => withNumber(data, at, readWord(data, at) === 0n ? 0n : 1n), template.data)
      .join();
    if (!distinct.has(shape) && distinct.size < MAX_TEMPLATES + (namesToken ? sampled.length : 0))
      distinct.set(shape, template);
  }
  return [...distinct.values()].map(exitTemplateOf);
}
