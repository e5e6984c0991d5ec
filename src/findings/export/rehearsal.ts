/** Chooses the form of each exported test, by compiling it and running it as `cupel test` would. */

import { posix } from "node:path";
import { CHEATCODE_ADDRESS, type Chain, functionCoder, selectorOf, ZERO_ADDRESS } from "../../chain/index.ts";
import { Status } from "../../evm/index.ts";
import { type Build, buildProject, CompileError, findArtifact, type Project } from "../../project/index.ts";
import { planTests } from "../../targets/harness/test-contract.ts";
import { type CallStatement, flatten, type TestScript } from "../../targets/runtime/script.ts";
import { runTestJob } from "../../unit-tests/suite.ts";
import { FORK_VARIABLE } from "./form.ts";
import { FORMS, functionNameOf, type TestDraft, type TestFileRequest, writeTest } from "./test-file.ts";

const UNREPRODUCED = "forge runs these calls as one transaction under its own rules, and they then miss the bug.";

export interface ExportRequest extends TestFileRequest {
  /** The bug is there now, so the test has to fail. */
  isLive: boolean;
  /** Where the chain was forked from. Only the rehearsal gets it. */
  forkUrl?: string;
}

export interface ExportedTest extends Pick<TestDraft, "text" | "support"> {
  /** Why the test ends as skipped instead of passing, if it does. */
  skips?: string;
}

export interface RehearsalOptions {
  ffi?: boolean;
  /** Where the tests go, from the project's root, if that is inside it. */
  folder: string | undefined;
  progress?(message: string): void;
}

/** How a call ended, in what stays the same when contracts move. */
interface Ending {
  selector: number;
  succeeded: boolean;
  error: number;
}

/** One test for each request, in their order: the plain form where that behaves as the run did, else the exact one. */
export async function writeRehearsedTests(
  project: Project,
  requests: readonly ExportRequest[],
  options: RehearsalOptions,
): Promise<ExportedTest[]> {
  const chosen = new Map<ExportRequest, ExportedTest>();
  for (const form of FORMS) {
    const drafts = new Map<ExportRequest, TestDraft>();
    for (const request of requests.filter((one) => !chosen.has(one))) {
      const draft = writeTest(request, form, options.folder);
      if (draft) drafts.set(request, draft);
    }
    const build = await compile(project, drafts, options);
    for (const [request, { text, support, variables }] of drafts) {
      if (await behaves(project, build as Build, request, variables, options))
        chosen.set(request, { text, support, skips: skipOf(request) });
    }
  }
  return requests.map((request) => chosen.get(request) ?? unconfirmed(request, options.folder));
}

function skipOf({ script }: TestFileRequest): string | undefined {
  const last = script.body.at(-1);
  return last?.kind === "skip" && !last.unless ? last.reason : undefined;
}

/** A test that passed here would say that the bug is gone. */
function unconfirmed(request: ExportRequest, folder: string | undefined): ExportedTest {
  const skips = skipOf(request) ?? UNREPRODUCED;
  const { script } = request;
  const body = skipOf(request) ? script.body : [...script.body, { kind: "skip" as const, reason: skips }];
  const { text, support } = writeTest({ ...request, script: { ...script, body } }, "exact", folder) as TestDraft;
  return { text, support, skips };
}

function pathOf({ contract }: TestFileRequest, { folder = "" }: RehearsalOptions): string {
  return posix.join(folder, `${contract}.t.sol`);
}

/** All drafts share one compilation, since each holds the whole harness. Those that do not compile are removed. */
async function compile(
  project: Project,
  drafts: Map<ExportRequest, TestDraft>,
  options: RehearsalOptions,
): Promise<Build | undefined> {
  while (drafts.size > 0) {
    const requests = [...drafts.keys()];
    try {
      return await buildProject(project, {
        contracts: requests.map((request) => `${pathOf(request, options)}:${request.contract}`),
        overlay: Object.fromEntries(
          [...drafts].flatMap(([request, { text, support }]) => [
            [pathOf(request, options), text],
            ...Object.entries(support).map(([name, file]) => [posix.join(options.folder ?? "", name), file]),
          ]),
        ),
        progress: options.progress,
      });
    } catch (error) {
      if (!(error instanceof CompileError)) throw error;
      const files = error.diagnostics.map(({ sourceLocation }) => sourceLocation?.file);
      const blamed = [...drafts].flatMap(([request, { support }]) => {
        const names = [`${request.contract}.t.sol`, ...Object.keys(support)];
        return files.some((file) => names.includes(posix.basename(file ?? ""))) ? request : [];
      });
      for (const request of blamed.length > 0 ? blamed : requests) drafts.delete(request);
    }
  }
  return undefined;
}

/** Each call has to end as it did in the run, or the test could fail, or pass, for a reason of its own. */
async function behaves(
  project: Project,
  build: Build,
  request: ExportRequest,
  variables: TestDraft["variables"],
  options: RehearsalOptions,
): Promise<boolean> {
  const artifact = findArtifact(build, `${pathOf(request, options)}:${request.contract}`);
  const endings: Ending[] = [];
  const { forkUrl: url, script } = request;
  const onChain = (chain: Chain): void => {
    const setEnv = functionCoder("setEnv(string,string)").input;
    for (const variable of Object.entries({ ...variables, ...(url ? { [FORK_VARIABLE]: url } : {}) })) {
      chain.evm.call({ from: ZERO_ADDRESS, to: CHEATCODE_ADDRESS, data: setEnv.encode(variable), gas: 1_000_000 });
    }
    watch(chain, endings);
  };
  const fork = url ? { url, block: script.forkBlock } : undefined;
  const isTest = (signature: string): boolean => signature === `${functionNameOf(request)}()`;
  const plans = planTests(project, build, artifact, isTest, { seed: 0n, ffi: options.ffi, fork });
  const [result] = (await runTestJob({ plans }, { plan: 0, tests: plans[0].chosen }, onChain)).tests;

  const wanted = callsOf(request.script).map(({ data, status, output }) => endingOf(data, status, output));
  const isSame = (a: Ending, b: Ending | undefined): boolean =>
    a.selector === b?.selector && a.succeeded === b.succeeded && a.error === b.error;
  const matched = endings.reduce((count, ending) => count + Number(isSame(ending, wanted[count])), 0);
  if (matched < wanted.length || result.name === "setUp()") return false;
  const isChecked = flatten(request.script.body).some((one) => one.kind === "require" || ("must" in one && one.must));
  return result.status === (request.isLive && isChecked ? "failed" : skipOf(request) ? "skipped" : "passed");
}

function callsOf({ setUp, body }: TestScript): CallStatement[] {
  return flatten([...setUp, ...body]).filter((statement) => statement.kind === "call");
}

function endingOf(input: Uint8Array, status: Status, output: Uint8Array): Ending {
  const succeeded = status === Status.Success;
  return { selector: selectorOf(input), succeeded, error: succeeded ? 0 : selectorOf(output) };
}

/** Lists every call in the order in which they begin. */
function watch(chain: Chain, endings: Ending[]): void {
  const open: number[] = [];
  chain.evm.observe({
    enter: ({ depth, input }) => {
      open[depth] = endings.push(endingOf(input, Status.Revert, input.subarray(0, 0))) - 1;
      return undefined;
    },
    exit: ({ depth, input }, { status, output }) => {
      endings[open[depth]] = endingOf(input, status, output);
      return undefined;
    },
  });
}
