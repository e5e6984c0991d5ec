/** Sorts recordings into systems, by what they deploy, and cuts their tests into turns. */

import { isDeepStrictEqual } from "node:util";
import { type Chain, functionCoder, keccak, STASH_ADDRESS, selectorOf, toHex } from "../../../chain/index.ts";
import type { Address, Write } from "../../../evm/index.ts";
import { functionsIn, hasFunctions, isDriver } from "../../recording/contracts.ts";
import type { Recording } from "../../recording/recording.ts";
import type { RecordedStep } from "../../recording/steps.ts";
import { type AuditedContract, functionOf } from "../callees.ts";
import { argumentsOf, mapLeaves } from "../play/templates.ts";
import type { Turn } from "../system.ts";

export interface RecordingGroup {
  recordings: Recording[];
  /** How many steps all of their set-ups begin with. */
  sharedSteps: number;
}

const HANDS_OVER = /^_?(transfer|transferFrom|mint|setBalance|deal)$/;

/** What a step does, without what differs between two test contracts that do the same: their code and storage. */
function essenceOf(step: RecordedStep | undefined, tests: ReadonlySet<Address>): unknown {
  if (step?.kind !== "writes") return step;
  const matters = (write: Write): boolean =>
    write.kind === "environment" || (write.address !== STASH_ADDRESS && !tests.has(write.address));
  return step.writes.filter(matters);
}

/** Set-ups that deploy the same code at the same addresses make one system. */
export function groupRecordings(recordings: readonly Recording[]): RecordingGroup[] {
  const tests = new Set(recordings.flatMap(({ driver }) => driver ?? []));
  const groups = new Map<string, RecordingGroup>();
  for (const recording of recordings) {
    const { setUp, source } = recording;
    const creations = setUp.flatMap((step) => (step.kind === "create" ? [step.address, toHex(keccak(step.code))] : []));
    const key = creations.length > 0 ? `${source.kind} ${creations.join()}` : source.id;
    const group = groups.get(key) ?? { recordings: [], sharedSteps: setUp.length };
    const first = group.recordings[0]?.setUp ?? setUp;
    const differs = (step: RecordedStep, index: number): boolean =>
      !isDeepStrictEqual(essenceOf(step, tests), essenceOf(setUp[index], tests));
    const parting = first.slice(0, group.sharedSteps).findIndex(differs);
    if (parting >= 0) group.sharedSteps = parting;
    group.recordings.push(recording);
    groups.set(key, group);
  }
  return [...groups.values()];
}

/** What a test's steps are cut by: the contracts and tokens that there are by its end. */
export interface Cutting {
  chain: Chain;
  contracts: readonly AuditedContract[];
  tokens: readonly Address[];
}

/** Whether a test goes on from a state that no transaction could have led to. */
function isForced({ contracts }: Cutting, step: RecordedStep): boolean {
  const isOwn = (address: Address): boolean => contracts.some((one) => one.address === address && one.callee.isOwn);
  if (step.kind === "wait") return step.seconds < 0n;
  if (step.kind !== "writes") return false;
  return step.writes.some((write) => (write.kind === "storage" || write.kind === "code") && isOwn(write.address));
}

/** The contracts that a step gives assets to, for a later call to use. */
function recipientsOf({ contracts, tokens }: Cutting, step: RecordedStep): Address[] {
  const named: unknown[] = [];
  if (step.kind === "writes") {
    for (const write of step.writes)
      if (write.kind === "balance" && write.after > write.before) named.push(write.address);
  } else if (step.kind === "call") {
    const contract = contracts.find(({ address }) => address === step.to);
    const item = functionsIn(contract?.artifact).find((one) => functionCoder(one).selector === selectorOf(step.data));
    const args = item && tokens.includes(step.to) && HANDS_OVER.test(item.name) && argumentsOf(item, step.data);
    if (args) mapLeaves(item.inputs, args, (_, value) => named.push(value));
    // A router that is told to pay itself holds those assets for the next call of the same batch.
    const routed = item && hasFunctions(contract?.artifact, "multicall(bytes[])") && argumentsOf(item, step.data);
    if (routed) mapLeaves(item.inputs, routed, (_, value) => value === step.to && named.push(value));
    if (contract && step.value > 0n && !functionOf(contract.callee, step.data)) named.push(step.to);
    // A pair's `mint(to)` is no hand-over, and neither is a transfer out of a contract.
    if (args && item.inputs.length < 2) return [];
  }
  return contracts.flatMap(({ address }) =>
    named.includes(address) && address !== (step as { from?: Address }).from ? address : [],
  );
}

/**
 * A test that sends tokens to a contract and then calls it stands for one transaction, as a router would make it. So no
 * turn ends between the two.
 */
export function turnsOf(cutting: Cutting, steps: readonly RecordedStep[]): Turn[] {
  const turns: Turn[] = [];
  let open: Turn = { steps: [], donatedTo: [] };
  const isBookkeeping = (write: Write): boolean => {
    if (write.kind === "environment") return false;
    const artifact = cutting.chain.identify(write.address);
    return write.kind === "nonce" || write.address === STASH_ADDRESS || (artifact !== undefined && isDriver(artifact));
  };
  for (const step of steps) {
    if (step.kind === "call" && !step.succeeded) continue;
    if (isForced(cutting, step)) break;
    const recipients = recipientsOf(cutting, step);
    open.steps.push(step);
    open.donatedTo.push(...recipients);
    if (step.kind === "writes" || recipients.length > 0 || (step.kind === "wait" && open.donatedTo.length > 0))
      continue;
    if (step.kind === "call") open.donatedTo = open.donatedTo.filter((address) => address !== step.to);
    turns.push(open);
    open = { steps: [], donatedTo: [...open.donatedTo] };
  }
  if (open.steps.some((step) => step.kind !== "writes" || !step.writes.every(isBookkeeping))) turns.push(open);
  return turns;
}
