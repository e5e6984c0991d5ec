/** Runs a sequence slowly, to say what each step did and where each failure arose. */

import { type CallTrace, type SourcePlace, type Traced, toHex } from "../../../chain/index.ts";
import { type Call, type Failure, Verdict } from "../../../search/target.ts";
import type { ExplainedStep, Explanation } from "../../subject.ts";
import type { Transaction } from "../calls/executor.ts";
import type { Check } from "../failures/checks.ts";
import { causeOf } from "../failures/judge.ts";
import type { World } from "../world.ts";

export interface PlayedStep {
  transactions: Transaction[];
  succeeded: boolean;
}

/** Runs the rest of a call that the executor has begun, and lists its transactions. */
export function playStep({ executor, roster, chain }: World, call: Call, at: number): PlayedStep {
  const transactions: Transaction[] = [];
  const before = chain.evm.state.snapshot();
  executor.onTransaction = (transaction) => transactions.push(transaction);
  try {
    const succeeded = executor.finish(call, at) === Verdict.Success;
    if (succeeded && executor.changedCode && roster.open) roster.admit(before);
    return { transactions, succeeded };
  } finally {
    executor.onTransaction = undefined;
  }
}

export function describeTransaction(world: World, { handler, to, data, callback }: Transaction): string {
  const { chain } = world;
  const own =
    handler.kind === "function"
      ? chain.decoder.describeCall(to, data)
      : `${chain.nameOf(to)}.${handler.kind}(${data.length > 0 ? toHex(data) : ""})`;
  return callback ? `${own}, calling back ${describeTransaction(world, callback)}` : own;
}

function describeStep(world: World, call: Call, transactions: readonly Transaction[]): string {
  const texts = transactions.map((transaction) => describeTransaction(world, transaction));
  if (world.handlers.length === 0) return "no call";
  if (texts.length === 0) return `${world.actions[call.action].key} (skipped)`;
  return texts.length > 1 ? `in one transaction: ${texts.join("; ")}` : texts[0];
}

function placeOf({ judge }: World, failure: Failure, traced: Traced<unknown>): SourcePlace | undefined {
  const log = judge.logs.get(failure);
  if (log !== undefined) return traced.logPlaces[log] ?? traced.place;
  return causeOf(failure) === "flag" ? traced.flagPlace : traced.place;
}

/** A property that returns false fails at no one place, so its first line stands for it. */
function declarationOf({ chain }: World, { name, contract }: Check): SourcePlace | undefined {
  const artifact = chain.identify(contract.address);
  const declaration = new RegExp(`^.*\\bfunction\\s+${name.replaceAll("$", "\\$")}\\s*\\(.*`, "m");
  for (const owner of artifact ? [artifact.name, ...artifact.bases] : []) {
    const path =
      owner === artifact?.name ? artifact.path : chain.build.artifacts.find((other) => other.name === owner)?.path;
    const match = path === undefined ? null : declaration.exec(chain.build.sources[path] ?? "");
    if (path && match)
      return { path, line: match.input.slice(0, match.index).split("\n").length, text: match[0].trim() };
  }
  return undefined;
}

/** From the state after set-up. */
export function explain(world: World, calls: readonly Call[]): Explanation {
  const { chain, executor, judge, checker, monitor } = world;
  const failures = new Map<string, Explanation["failures"][number]>();
  const add = (failure: Explanation["failures"][number]): void => {
    if (!failures.has(failure.key)) failures.set(failure.key, failure);
  };
  const runChecks = (checks: readonly Check[], step: number): void => {
    for (const check of checks) {
      judge.begin();
      checker.evaluate(check);
      const fresh = judge.failures.filter(({ key }) => !failures.has(key));
      if (fresh.length === 0) continue;
      const traced = chain.trace(() => checker.evaluate(check));
      for (const failure of fresh) {
        const place = placeOf(world, failure, traced) ?? declarationOf(world, check);
        add({ ...failure, step, place, trace: traced.calls.at(-1) });
      }
    }
  };

  runChecks(checker.regular, -1);
  const steps = calls.map((call, step): ExplainedStep => {
    judge.begin();
    const at = executor.begin(call);
    // Tracing and the assertions each record frames their own way, so the step runs once for each.
    const before = chain.evm.state.snapshot();
    const traced = chain.trace(() => playStep(world, call, at));
    const { value: played, calls: traces, changes } = traced;
    for (const failure of judge.failures) add({ ...failure, step, place: placeOf(world, failure, traced) });
    if (monitor && played.succeeded) {
      chain.evm.state.restore(before);
      world.roster.rewind(before);
      monitor.begin();
      playStep(world, call, at);
      for (const failure of monitor.explain()) add({ ...failure, step });
    }
    const explained = explainStep(world, call, played, traces);
    runChecks(checker.regular, step);
    return { ...explained, changes };
  });
  runChecks(
    checker.closing.filter((check) => !checker.demanding.includes(check)),
    calls.length - 1,
  );
  return { steps, failures: [...failures.values()] };
}

function explainStep(
  world: World,
  call: Call,
  { transactions, succeeded }: PlayedStep,
  traces: CallTrace[],
): Omit<ExplainedStep, "changes"> {
  const { executor, chain } = world;
  const from = executor.senders[executor.sender].address;
  const value = transactions.reduce((sum, transaction) => sum + transaction.value, 0n);
  return {
    text: describeStep(world, call, transactions),
    sender: chain.nameOf(from),
    ...(value > 0n ? { value: String(value) } : {}),
    ...(executor.seconds > 0 ? { seconds: String(executor.seconds) } : {}),
    ...(executor.blocks > 0 ? { blocks: String(executor.blocks) } : {}),
    traces,
    raw: transactions.map(({ handler, to, data, value }) => ({
      from,
      to,
      data: toHex(data),
      value: String(value),
      signature: handler.item && handler.signature,
      succeeded,
    })),
  };
}
