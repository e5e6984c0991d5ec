/** What a check read from the chain, kept for its message and so that an exported test can read the same. */

import { type Chain, toHex } from "../../../chain/index.ts";
import type { Address, Hex } from "../../../evm/index.ts";
import { Refusal } from "../core/errors.ts";
import type { Names } from "../core/names.ts";
import type { Observation } from "../core/system.ts";
import type { Method, Route } from "./contracts.ts";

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

/** Where they are kept, and what is needed to word them. */
interface Recorder {
  readonly chain: Chain;
  readonly names: Names;
  readonly sender: Address;
  readonly earlier: boolean;
  readonly moment: string;
  readonly readings: Reading[] | undefined;
}

export function describeCall(
  { chain, names }: Recorder,
  { address }: Route,
  { coder }: Method,
  args: unknown[],
): string {
  return names.showCall(`${chain.nameOf(address)}.${coder.name}`, args);
}

/** Of the call that the engine has just made. */
export function recordReading(
  recorder: Recorder,
  route: Route,
  method: Method,
  args: unknown[],
  succeeded: boolean,
  result: unknown,
): void {
  const { chain, names, earlier, moment } = recorder;
  const { input } = method.coder;
  const output = toHex(chain.evm.lane.output());
  const data = toHex(input.encode((method.toAbi?.(args) ?? args) as unknown[]));
  const call = { from: route.sender ?? recorder.sender, to: route.address, data, succeeded };
  const text = describeCall(recorder, route, method, args);
  const answer =
    result instanceof Refusal
      ? `reverted with ${names.showCall(result.error, result.args)}`
      : `= ${names.show(result)}`;
  recorder.readings?.push({ kind: "view", text: `${text} ${answer}${moment}`, earlier, ...call, output });
}
