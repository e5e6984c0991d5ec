/** A whole fuzzing run: plan the targets, replay their regression cases, search each, and write the reports. */

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { type FindingRecord, type Setup, setupKey } from "../findings/record.ts";
import { readCases } from "../findings/regressions.ts";
import { identityOf } from "../findings/replay.ts";
import { hideFromGit, type StoredFile } from "../findings/store.ts";
import type { CommandName } from "../flags/commands.ts";
import { type FlagTable, flagWords, storedWords } from "../flags/flag.ts";
import { FUZZ_FLAGS } from "../flags/fuzz.ts";
import { isFile, isWithin } from "../project/files.ts";
import { openProject, type Project } from "../project/index.ts";
import { emptyRun, type Run, type TargetReport } from "../report/model.ts";
import { counted, RPC_URL_PLACEHOLDER } from "../report/text.ts";
import { InputError } from "../support/errors.ts";
import { KINDS } from "../targets/plan.ts";
import { findingOfCase, Pins, type ReplayedCase, replayCases } from "./cases.ts";
import { type FuzzContext, fuzzTarget, seedOf } from "./fuzz-target.ts";
import { budgetOf, DEFAULT_SEED, type FuzzOptions, partOf, regressionsFolder, setupOf, withConfig } from "./options.ts";
import { Outputs } from "./outputs.ts";
import { addError, shortenPaths, statusOf } from "./problems.ts";
import { type Planned, type PlannedTarget, Workspace } from "./workspace.ts";

/** A command that plans targets and searches them. */
export interface SearchCommand {
  name: CommandName;
  flags: FlagTable;
  /** What its findings store whatever the flags say, by which the kind of their target knows them. */
  stored?: Partial<Setup>;
}

const FUZZ: SearchCommand = { name: "fuzz", flags: FUZZ_FLAGS };

/** It prints nothing and never throws: what went wrong is in `report.errors`. */
export async function runFuzz(path: string, flags: FuzzOptions = {}, command: SearchCommand = FUZZ): Promise<Run> {
  const run = emptyRun(resolve(path), String(flags.seed ?? DEFAULT_SEED));
  let outputs = new Outputs(flags, flags, command.name);
  try {
    const project = await open(path, flags).catch((error) => {
      // The reports are still written, with the error in them.
      outputs.prepare(process.cwd());
      throw error;
    });
    run.root = project.root;
    const options = withConfig(command.name, flags, project);
    outputs = new Outputs(options, flags, command.name);
    outputs.prepare(project.root);
    if (options.queue) (await import("../queue/address.ts")).queueAddress(options.queue);
    await fuzzProject(
      run,
      new Workspace(project, { ...options, named: path }),
      { ...command.stored, ...setupOf(command.name, project, path, options) },
      options,
      outputs,
      command,
    );
  } catch (error) {
    addError(run, error);
  }
  if (flags.signal?.aborted) run.report.interrupted = true;
  run.report.status = statusOf(run.report);
  await outputs.write(run);
  await hideFromGit(run.root);
  shortenPaths(run, [
    path,
    flags.config,
    flags.corpus,
    flags.html,
    flags.lcov,
    flags.junit,
    flags.sarif,
    flags.markdown,
  ]);
  run.report.status = statusOf(run.report);
  return run;
}

async function open(path: string, { config, testMode }: FuzzOptions): Promise<Project> {
  // Any other file would only tell where the project is, and be passed over without a word.
  if (!isFile(path) || KINDS.some(({ files }) => files?.test(path))) return openProject(path, { config, testMode });
  throw new InputError(
    `${path} is not a folder, a .sol file or a spec (NAME.cupel.ts).\n` +
      "Another fuzzer's config is given with --config, and a saved finding to `cupel replay`.",
  );
}

/** A compiler can take minutes, and Ctrl-C does not wait for it. */
export function unlessInterrupted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(new InputError("Interrupted before anything was tested."));
    if (signal?.aborted) stop();
    signal?.addEventListener("abort", stop);
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", stop));
  });
}

function chooseTargets({ targets, errors }: Planned, names: readonly string[] | undefined): PlannedTarget[] {
  const known = targets.map(({ plan }) => plan.name);
  const unknown = names?.find((name) => !known.includes(name));
  if (errors.length === 0 && targets.length === 0) {
    throw new InputError(
      "Nothing to test: no harness and no spec was found.\n" +
        "A harness is a contract with echidna_*, property_* or invariant* functions, or with assertions.\n" +
        "Name one with --contract, or write a spec (a *.cupel.ts file) with `cupel init`.",
    );
  }
  if (errors.length === 0 && unknown !== undefined) {
    throw new InputError(`There is no target named ${unknown}. The targets are: ${known.join(", ")}.`);
  }
  return targets.filter(({ plan }) => names?.includes(plan.name) ?? true);
}

/** What changes the way that a target behaves, as opposed to which targets there are. */
function conditionsOf({ path, contracts, setups, depth, variables = {}, ...conditions }: Setup): string {
  return setupKey({ ...conditions, variables });
}

/** Targets in two folders may share a name, and a run in one of them does not see the other. */
function isOfTarget(
  { target, setup: found }: FindingRecord,
  { plan, setup, file }: PlannedTarget,
  root: string,
): boolean {
  if (plan.name !== target) return false;
  if (found.path === "." || found.path === setup.path) return true;
  return isWithin(file, found.path) || !existsSync(join(root, found.path));
}

/** A run that names its targets replays their cases alone. Otherwise a case whose target is gone is an error. */
function casesFor(
  root: string,
  stored: readonly StoredFile[],
  targets: readonly PlannedTarget[],
  setup: Setup,
  options: FuzzOptions,
): StoredFile[] {
  // `cupel fuzz` replays an audit's cases too, but an audit runs no harness or spec.
  const isOpenEnded = !options.contract && !options.target && !setup.setups?.length;
  const isOfKind = (record: FindingRecord): boolean => !setup.setups || record.setup.setups !== undefined;
  const applies = (record: FindingRecord): boolean =>
    targets.some((target) => isOfTarget(record, target, root)) ||
    (isOpenEnded && isOfKind(record) && (setup.path === "." || isWithin(record.setup.path, setup.path)));
  return stored.filter((file) => "damage" in file || applies(file.record));
}

/** A case that fails is a finding, unless the search has reported that bug itself. */
function addFailingCases(run: Run, cases: readonly ReplayedCase[]): void {
  const seen = new Set<string>();
  const reported = new Set(run.report.findings.map(({ regression }) => regression));
  for (const replayed of cases) {
    const { record, replay } = replayed;
    if (!record || !replay?.failure) continue;
    const identity = identityOf(record, replay.failure);
    const finding = !seen.has(identity) && !reported.has(record.id) && findingOfCase(run, replayed);
    if (finding) run.report.findings.push(finding);
    seen.add(identity);
  }
}

function settleStatuses({ report }: Run): void {
  const broken = new Set(report.findings.map(({ target, name, check }) => `${target}\n${check ?? name}`));
  // A lead is of no use once a finding points at the same function.
  report.leads &&= report.leads.filter(
    (lead) => !report.findings.some((finding) => finding.function === lead.function),
  );
  for (const property of report.properties) {
    if (broken.has(`${property.target}\n${property.name}`)) property.status = "broken";
  }
  for (const target of report.targets) {
    report.calls += target.calls;
    if (target.status === "passed" && report.findings.some((finding) => finding.target === target.name)) {
      target.status = "failed";
    }
  }
}

async function fuzzProject(
  run: Run,
  workspace: Workspace,
  setup: Setup,
  options: FuzzOptions,
  outputs: Outputs,
  command: SearchCommand,
): Promise<void> {
  const { report } = run;
  const { project, listener } = workspace;
  const planned = await unlessInterrupted(workspace.plan(setup, options.target), options.signal);
  const ignored = project.configs.cupel?.ignored ?? [];
  if (ignored.length > 0) report.warnings.push({ message: `cupel.toml has unknown keys: ${ignored.join(", ")}.` });
  run.notices.push(...planned.notes);
  for (const note of planned.notes) listener.say(note);
  for (const error of planned.errors) addError(run, error);
  const targets = chooseTargets(planned, options.target);
  if (targets.length === 0) return;
  if (planned.errors.length === 0) outputs.expect(targets);
  report.seed = String(seedOf(options, targets[0]));
  run.replayFlags = flagWords({ ffi: options.ffi, fork: options.fork && RPC_URL_PLACEHOLDER });

  const stored = await readCases(run.root, regressionsFolder(project));
  const applicable = casesFor(run.root, stored, targets, setup, options);
  const others = stored.length - applicable.length;
  if (others > 0) listener.say(`Left out: ${counted(others, "regression case")} of other targets.`);
  const cases = await replayCases(run, workspace, applicable, {
    targetOf: (record) =>
      conditionsOf(record.setup) === conditionsOf(setup) &&
      (options.fork === undefined || setup.forkBlock !== undefined)
        ? targets.find((target) => isOfTarget(record, target, run.root))
        : undefined,
  });
  report.regressions = cases.map((replayed) => replayed.report);
  for (const { id, status, name } of report.regressions) if (status === "failed") listener.say(`${id} fails: ${name}`);

  const context: FuzzContext = {
    run,
    workspace,
    options,
    command: command.name,
    refinedKeys: new Set(),
    pins: new Pins(workspace, stored, cases),
    // The same choice of contracts gives the same build, and so the same dictionary. Only then is it narrowed.
    flagsFor: ({ plan }, forkBlock) => [
      ...storedWords(command.flags, { ...setup, forkBlock }),
      ...flagWords({ target: planned.targets.length > 1 ? plan.name : undefined }),
      ...run.replayFlags,
    ],
  };
  for (const [index, target] of targets.entries()) {
    const { name } = target.plan;
    const seed = String(seedOf(options, target));
    const entry: TargetReport = { name, status: "passed", seed, iterations: 0, calls: 0, edges: 0 };
    report.targets.push(entry);
    run.targetFiles.set(name, target.file);
    if (options.signal?.aborted || context.queueFailed || (options.failFast && report.findings.length > 0)) {
      entry.status = "skipped";
      entry.reason = "the run ended before its turn";
      continue;
    }
    const seeded = { ...target, part: partOf(targets, index), plan: { ...target.plan, seed: BigInt(seed) } };
    listener.started(name, budgetOf(options, seeded), { index, count: targets.length });
    const fuzzed = await fuzzTarget(context, seeded, entry);
    if (fuzzed) await outputs.collect(run, seeded, fuzzed);
  }
  addFailingCases(run, cases);
  settleStatuses(run);
  await outputs.finish(run, project);
  if (report.targets.every(({ status }) => status === "skipped") && report.findings.length === 0) {
    const reasons = report.targets.map(({ name, reason }) => `${name}: ${reason || "no reason given"}`);
    throw new InputError(`Nothing was tested: every target was skipped.\n${reasons.join("\n")}`);
  }
}
