/** Runs a transaction on Cupel's engine. */

import { type EnvironmentKey, Evm, type EvmOptions, Status, type Write } from "../../../src/evm/index.ts";
import { hex } from "./assemble.ts";
import {
  BLOB_HASHES,
  ENVIRONMENT,
  type Result,
  type Scenario,
  SENDER,
  SENDER_BALANCE,
  type Transaction,
} from "./scenario.ts";

export type Tier = NonNullable<EvmOptions["tier"]>;
export const TIERS = ["interpreter", "compiled"] as const;

const engines = new Map<string, { evm: Evm; empty: number }>();

/** One engine serves every scenario of its hardfork and tier, so what it keeps from earlier ones is under test too. */
export function load(tier: Tier, { hardfork, contracts }: Scenario, { isFresh = false } = {}): Evm {
  const key = `${hardfork} ${tier} ${isFresh}`;
  if (isFresh || !engines.has(key)) {
    const evm = new Evm({ hardfork, tier, codeSizeLimit: 24_576 });
    engines.set(key, { evm, empty: evm.state.snapshot() });
  }
  const { evm, empty } = engines.get(key) as { evm: Evm; empty: number };
  evm.state.restore(empty);
  evm.blobHashes = () => BLOB_HASHES;
  for (const [name, value] of Object.entries(ENVIRONMENT)) evm.state.setEnvironment(name as EnvironmentKey, value);
  evm.state.setBalance(SENDER, SENDER_BALANCE);
  for (const { address, code, balance, storage } of contracts) {
    evm.state.setCode(address, code);
    evm.state.setNonce(address, 1n);
    evm.state.setBalance(address, balance);
    for (const [slot, value] of storage.entries()) evm.state.setStorage(address, BigInt(slot), value);
  }
  return evm;
}

function describeWrite(write: Write): [string, string] {
  if (write.kind === "environment") return [write.key, `${write.after}`];
  if (write.kind === "code") return [`${write.address} code`, write.after.length ? hex(write.after) : "0"];
  return [`${write.address} ${write.kind === "storage" ? write.slot : write.kind}`, `${write.after}`];
}

/** A branch has a site and a kind, and whatever was there before in place of operands. */
function entryAt(comparisons: Uint32Array, at: number): string {
  return comparisons.subarray(at, at + (comparisons[at + 1] === 0 ? 2 : 18)).join();
}

/** `details` is what only Cupel reports, and what a search would be steered by. */
export function transact(evm: Evm, scenario: Scenario, transaction: Transaction, recording = false) {
  const start = evm.state.snapshot();
  evm.record({ comparisons: recording, frames: recording, preimages: recording });
  evm.coverage.forgetAll();
  evm.coverage.clear();
  const outcome = evm.call({ from: SENDER, to: scenario.contracts[0].address, ...transaction });
  const logs = evm.logs().map((log) => ({ ...log, data: hex(log.data) }));
  const result: Result = {
    ending: outcome.status === Status.Success ? "success" : outcome.status === Status.Revert ? "revert" : "halt",
    output: hex(outcome.output),
    gasUsed: outcome.gasUsed,
    gasRefund: outcome.status === Status.Success ? outcome.gasRefund : 0,
    logs: logs.filter((log) => !log.reverted).map((log) => [log.address, ...log.topics, log.data].join(" ")),
    state: Object.fromEntries(evm.state.changes(start).map(describeWrite)),
  };
  const { fresh, count, comparisons, comparisonCount } = evm.coverage;
  const details = {
    status: outcome.status,
    failure: outcome.status === Status.Revert ? [evm.lane.failureSite, evm.lane.failureCaller] : [],
    logs,
    writes: evm.state.writes(start).map((write) => describeWrite(write).join(" = ")),
    features: [...fresh.subarray(0, count)],
    comparisons: Array.from({ length: comparisonCount }, (_, i) => entryAt(comparisons, 18 * i)),
    frames: recording
      ? evm
          .frames()
          .map((frame) => [frame.kind, frame.address, frame.status, frame.gasUsed, hex(frame.output)].join(" "))
      : [],
    preimages: recording ? [...evm.preimages().values()].map(hex) : [],
  };
  return { result, details };
}
