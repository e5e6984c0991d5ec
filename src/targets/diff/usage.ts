/** Works out, from recorded tests, which contracts a set-up has, who calls them, and with what. */

import { createHash } from "node:crypto";
import { type Chain, fromHex } from "../../chain/index.ts";
import type { Address, Write } from "../../evm/index.ts";
import { isCheckName } from "../../project/production.ts";
import { changesState, functionsIn, liveContracts, realBasesOf } from "../recording/contracts.ts";
import type { RecordedStep } from "../recording/steps.ts";
import { replaceBytes } from "./moved.ts";
import type { PreludeStep, Usage } from "./plan.ts";
import { playPrelude } from "./prelude.ts";
import { CALLER_BACK, REFUSER } from "./side.ts";

/** Each sender makes a call by the right one rarer. Others of a test are renamed to the strangers. */
const MAX_KNOWN_SENDERS = 10;
const STRANGERS: Address[] = [
  "0x0000000000000000000000000000000000010001",
  "0x0000000000000000000000000000000000010002",
];
/** Tests that create contracts for themselves are replayed after set-up, up to this many. */
const MAX_PRELUDE_TESTS = 8;
const MAX_EXAMPLE_CALLS = 80;
const MAX_EARLY_EXAMPLES = 30;

/** Equal for set-ups that deploy and call the same, whatever test contract they belong to. */
export function fingerprintOf(setUp: readonly RecordedStep[]): string {
  const hash = createHash("sha256");
  for (const step of setUp) {
    if (step.kind === "create") hash.update(step.address).update(step.code);
    if (step.kind === "call" && !step.isStatic) hash.update(step.from + step.to).update(step.data);
  }
  return hash.digest("hex");
}

/** The ids of the contracts that it calls or creates. Some may come from other tests than the one that sets it up. */
export function artifactsOf({ contracts, logic, prelude }: Usage): string[] {
  return [
    ...[...contracts, ...logic].flatMap(({ artifacts }) => artifacts),
    ...prelude.flatMap(({ artifact }) => artifact ?? []),
  ];
}

/** The ether and tokens that tests deal. What one stores into the system itself may be a state that no call could make. */
function fundsOf(chain: Chain, tests: readonly RecordedStep[][]): Write[] {
  const provenances = new Map(liveContracts(chain).map(({ address, provenance }) => [address, provenance]));
  const funds = new Map<string, Write>();
  for (const write of tests.flat().flatMap((step) => (step.kind === "writes" ? step.writes : []))) {
    if ((write.kind !== "balance" && write.kind !== "storage") || write.after < write.before) continue;
    const provenance = provenances.get(write.address);
    if (provenance === "own" || (write.kind === "storage" && provenance === undefined)) continue;
    const key = `${write.address} ${write.kind === "storage" ? write.slot : "ether"}`;
    if (!funds.has(key)) funds.set(key, write);
  }
  return [...funds.values()];
}

export function withArtifact(chain: Chain, step: RecordedStep): PreludeStep {
  const creation = step.kind === "create" ? chain.accounts.codes.creation(step.code) : undefined;
  return creation ? { ...step, artifact: creation.artifact.id, args: creation.args } : step;
}

function learnPrelude(chain: Chain, tests: readonly RecordedStep[][]): PreludeStep[] {
  const { state } = chain.evm;
  const prelude: PreludeStep[] = [];
  let replayed = 0;
  for (const steps of tests) {
    const first = steps.findIndex(
      (step) => step.kind === "call" && step.data.length >= 4 && state.codeBase(step.to) < 0,
    );
    const missing = steps[first];
    if (missing?.kind !== "call" || replayed === MAX_PRELUDE_TESTS) continue;
    const end = Math.max(first, steps.findLastIndex(({ kind }) => kind === "create") + 1);
    const prefix = steps
      .slice(0, end)
      .filter(({ kind }) => kind === "call" || kind === "create")
      .map((step) => withArtifact(chain, step));
    const before = state.snapshot();
    playPrelude(chain, prefix);
    if (state.codeBase(missing.to) < 0) {
      state.restore(before);
      continue;
    }
    prelude.push(...prefix);
    replayed++;
  }
  return [...prelude, { kind: "writes", writes: fundsOf(chain, tests) }];
}

/** The accounts that call in set-up or in the most tests. */
function sendersOf(setUp: readonly RecordedStep[], tests: readonly RecordedStep[][]): Address[] {
  const counts = new Map<Address, number>();
  for (const [index, steps] of [setUp, ...tests].entries()) {
    const callers = new Set(
      steps.flatMap((step) => ("from" in step && !(step.kind === "call" && step.isStatic) ? step.from : [])),
    );
    for (const caller of callers) counts.set(caller, (counts.get(caller) ?? 0) + (index === 0 ? tests.length + 1 : 1));
  }
  const known = [...counts].sort(([, a], [, b]) => b - a).slice(0, MAX_KNOWN_SENDERS);
  return [...new Set([...known.map(([address]) => address), ...STRANGERS, CALLER_BACK, REFUSER])];
}

/** Checks ask the same views after every call. Only the last asking of each is kept, or they would fill the example. */
function withFewViews({ decoder }: Chain, steps: readonly RecordedStep[]): RecordedStep[] {
  const asked = new Set<string>();
  const isKept = (step: RecordedStep): boolean => {
    const coder = step.kind === "call" && decoder.call(step.to, step.data)?.coder;
    if (!coder || changesState(coder.item)) return true;
    const key = `${step.to} ${coder.selector}`;
    return !asked.has(key) && !!asked.add(key);
  };
  return steps.toReversed().filter(isKept).reverse();
}

function exampleOf(steps: readonly RecordedStep[], senders: readonly Address[]): Usage["examples"][number] {
  const kept = steps.filter((step) => step.kind === "call" || step.kind === "wait").slice(0, MAX_EXAMPLE_CALLS);
  const unknown = new Set(
    kept.flatMap((step) => (step.kind === "call" && !senders.includes(step.from) ? step.from : [])),
  );
  const names = new Map([...unknown].map((address, index) => [address, STRANGERS[index % STRANGERS.length]]));
  // The bytes of a small address are also those of a number, or of padding.
  const pairs = [...names].filter(([from]) => BigInt(from) >> 64n > 0n).map((pair) => pair.map(fromHex));
  return kept.map((step) =>
    step.kind === "call"
      ? { ...step, from: names.get(step.from) ?? step.from, data: replaceBytes(step.data, pairs) }
      : step,
  );
}

/**
 * The same system where it is not yet initialized or seeded: before its set-up has called it, and in the implementations
 * behind its proxies. Undefined if it has none, and set-up makes no such call after its last deployment.
 */
export function beforeFirstUse(usage: Usage, setUp: readonly RecordedStep[]): Usage | undefined {
  const tail = setUp.slice(setUp.findLastIndex(({ kind }) => kind === "create") + 1);
  const own = usage.contracts.flatMap(({ address, isOwn }) => (isOwn ? address : []));
  const first = tail.findIndex((step) => step.kind === "call" && step.succeeded && own.includes(step.to));
  const undoFrom = tail[first];
  const contracts = [...usage.contracts, ...usage.logic];
  if (undoFrom?.kind !== "call") return usage.logic.length > 0 ? { ...usage, contracts } : undefined;
  const undone = exampleOf(tail.slice(first), usage.senders);
  const examples = [
    undone,
    ...usage.examples.slice(0, MAX_EARLY_EXAMPLES).flatMap((steps) => [steps, [...undone, ...steps]]),
  ];
  return { ...usage, contracts, undoFrom: { to: undoFrom.to, data: undoFrom.data }, examples };
}

/** `chain` is in the state after set-up, and is of no further use. */
export function learnUsage(chain: Chain, setUp: readonly RecordedStep[], tests: readonly RecordedStep[][]): Usage {
  const prelude = learnPrelude(chain, tests);
  const { build } = chain;
  const live = liveContracts(chain);
  const logic = live.flatMap(({ isProxy, codeAddress: address, artifact, proxy, provenance }) =>
    isProxy && artifact && proxy && provenance === "own" ? { address, artifacts: [artifact.id], isOwn: true } : [],
  );
  const contracts = live.flatMap(({ address, artifact, proxy, provenance }) => {
    if (!artifact) return [];
    // Tests often reach an abstract contract through a mock that inherits it.
    const isOwn =
      provenance === "own" || realBasesOf(build, artifact).some(({ path }) => build.ownSources.includes(path));
    return { address, artifacts: [artifact.id, ...(proxy ? [proxy.id] : [])], isOwn };
  });
  // A harness that inherits no test base is recorded as one of the contracts, yet it often owns the others.
  const harnesses = contracts.filter(({ address }) =>
    functionsIn(chain.identify(address)).some(({ name }) => isCheckName(name)),
  );
  const senders = [...new Set([...harnesses.map(({ address }) => address), ...sendersOf(setUp, tests)])];
  return {
    prelude,
    contracts,
    logic,
    senders,
    examples: tests.map((steps) => exampleOf(withFewViews(chain, steps), senders)),
  };
}
