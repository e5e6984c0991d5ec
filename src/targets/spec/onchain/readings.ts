/** What a check read from the chain, kept for its message and so that an exported test can read the same. */

import { type Chain, toHex } from "../../../chain/index.ts";
import type { Address, Hex } from "../../../evm/index.ts";
import { Refusal } from "../core/errors.ts";
import type { Names } from "../core/names.ts";
import type { Observation } from "../core/system.ts";
import type { Method, Route } from "./contracts.ts";
import type { Modes } from "./mode.ts";

export type Reading = Observation & {
  /** It was read in the state before the call. */
  earlier: boolean;
} & (
    | { kind: "view"; from: Address; to: Address; data: Hex; succeeded: boolean; output: Hex }
    | { kind: "slot"; address: Address; slot: bigint; word: bigint }
    | { kind: "ether"; address: Address; wei: bigint }
    /** Something that a test cannot ask again, such as events. */
    | { kind: "other" }
  );

/** A reading before it is known in which state it was made. */
type Read = Reading extends infer Each ? (Each extends Reading ? Omit<Each, "earlier"> : never) : never;

export function describeCall(
  chain: Chain,
  names: Names,
  { address }: Route,
  { coder }: Method,
  args: unknown[],
): string {
  return names.showCall(`${chain.nameOf(address)}.${coder.name}`, args);
}

/** Lists what a check reads, while it is being observed. */
export class Readings {
  readonly #chain: Chain;
  readonly #names: Names;
  readonly #modes: Modes;
  #list: Reading[] | undefined;

  constructor(chain: Chain, names: Names, modes: Modes) {
    this.#chain = chain;
    this.#names = names;
    this.#modes = modes;
  }

  get isObserving(): boolean {
    return this.#list !== undefined;
  }

  observe(check: () => void): Reading[] {
    const list: Reading[] = [];
    this.#list = list;
    try {
      check();
      return list;
    } finally {
      this.#list = undefined;
    }
  }

  /** Wording is slow, so `describe` is called only while a check is observed. */
  add(describe: () => Read): void {
    this.#list?.push({ ...describe(), earlier: this.#modes.now.moment !== undefined });
  }

  /** Adds the call that the engine has just made. */
  addCall(route: Route, method: Method, args: unknown[], succeeded: boolean, result: unknown): void {
    if (!this.#list) return;
    const names = this.#names;
    const { sender, moment = "" } = this.#modes.now;
    const output = toHex(this.#chain.evm.lane.output());
    const data = toHex(method.coder.input.encode((method.toAbi?.(args) ?? args) as unknown[]));
    const answer =
      result instanceof Refusal
        ? `reverted with ${names.showCall(result.error, result.args)}`
        : `= ${names.show(result)}`;
    const text = `${describeCall(this.#chain, names, route, method, args)} ${answer}${moment}`;
    this.add(() => ({ kind: "view", text, from: route.sender ?? sender, to: route.address, data, succeeded, output }));
  }
}
