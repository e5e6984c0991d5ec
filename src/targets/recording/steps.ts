/** What a test or a script did to a chain, as plain data that any engine can play again without that test. */

import type { Chain } from "../../chain/index.ts";
import { type Address, type Outcome, Status, type Write } from "../../evm/index.ts";

export interface RecordedCall {
  kind: "call";
  from: Address;
  to: Address;
  data: Uint8Array;
  value: bigint;
  /** `tx.origin`. */
  origin: Address;
  succeeded: boolean;
  isStatic: boolean;
  /** What it returned, or its revert data. */
  output: Uint8Array;
}

export interface RecordedCreation {
  kind: "create";
  from: Address;
  code: Uint8Array;
  value: bigint;
  origin: Address;
  address: Address;
}

/** Either may be negative, as a test can turn the clock back. */
export interface RecordedWait {
  kind: "wait";
  seconds: bigint;
  blocks: bigint;
}

/** What cheatcodes wrote between two calls, and the test contract to its own storage. */
export interface RecordedWrites {
  kind: "writes";
  writes: Write[];
}

export type RecordedStep = RecordedCall | RecordedCreation | RecordedWait | RecordedWrites;

/** Foundry's default gas limit. */
const REPLAY_GAS = 2 ** 30;

export function applyWrites(chain: Chain, writes: readonly Write[]): void {
  for (const write of writes) chain.evm.state.put(write, "after");
  chain.cheats.resume();
}

export function passTime({ evm: { state } }: Chain, seconds: bigint, blocks: bigint): void {
  if (seconds !== 0n) state.setEnvironment("timestamp", BigInt.asUintN(256, state.environment("timestamp") + seconds));
  if (blocks !== 0n) state.setEnvironment("number", BigInt.asUintN(256, state.environment("number") + blocks));
}

/** Returns the outcome of a call or a creation. */
export function playStep(chain: Chain, step: RecordedStep): Outcome | undefined {
  if (step.kind === "wait") return void passTime(chain, step.seconds, step.blocks);
  if (step.kind === "writes") return void applyWrites(chain, step.writes);
  const { from, value, origin } = step;
  if (step.kind === "call")
    return chain.evm.call({ from, value, origin, to: step.to, data: step.data, gas: REPLAY_GAS });
  return chain.evm.create({ from, value, origin, code: step.code, at: step.address, gas: REPLAY_GAS });
}

export function hasFailed(outcome: Outcome | undefined): boolean {
  return outcome !== undefined && outcome.status !== Status.Success;
}
