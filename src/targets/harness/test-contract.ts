/** A contract of Foundry unit tests, deployed once for all of them. This is all that `unit-tests/` needs of a harness. */

import { isDeepStrictEqual } from "node:util";
import { installAssertionCheats } from "../../assertions/cheats.ts";
import { type CallTrace, classifyRevert, concatBytes, keccak, selectorOf, signatureOf } from "../../chain/index.ts";
import type { SourcePlace } from "../../chain/trace.ts";
import { type Outcome, Status } from "../../evm/index.ts";
import { type ForkFlags, planFork } from "../../fork/plan.ts";
import type { Artifact, Build, Project } from "../../project/index.ts";
import type { Values } from "../../search/target.ts";
import type { OpenOptions } from "../runtime/target-plan.ts";
import { foundryConfigOf } from "./compat/campaigns.ts";
import { foundryRules } from "./compat/config-rules.ts";
import { functionsOf, preludeOf, runStage } from "./deployment.ts";
import { admitsFailure, OWN_FAILURE } from "./failures/legacy-assertions.ts";
import type { HarnessPlan } from "./plan.ts";
import { HarnessSubject } from "./subject.ts";

/** Most test contracts are done before compiling their code would pay. */
const BLOCKS_BEFORE_COMPILING = 1_000_000;

export interface UnitTest {
  /** As in `testDeposit(uint256)`. */
  signature: string;
  /** For a test with parameters: how many cases must get past `vm.assume`, and how many more it may reject. */
  fuzz?: { runs: number; maxRejects: number };
}

/** The tests of one contract whose inline configs give them the same rules. */
export interface TestPlan extends HarnessPlan {
  /** Those that were chosen. `tests` has the others too, so that a filter changes no test's cases. */
  chosen: UnitTest[];
  assertionGas?: number;
}

export interface TestRequest {
  seed: bigint;
  /** Default: the project's `fuzz.runs`. */
  runs?: number;
  assertionGas?: number;
  ffi?: boolean;
  fork?: ForkFlags;
}

export interface TestOutcome {
  status: "passed" | "failed" | "skipped";
  reason?: string;
  gas?: number;
  place?: SourcePlace;
  logs?: string[];
  trace?: CallTrace;
}

// These are Foundry's defaults.
const RUNS = 256;
const MAX_REJECTS = 65_536;
/** Enough zeros for any parameters. */
const ZERO_ARGUMENT_BYTES = 8192;

export function planTests(
  project: Project,
  build: Build,
  artifact: Artifact,
  wants: (signature: string) => boolean,
  { seed, runs, assertionGas, ffi, fork: forkFlags }: TestRequest,
): TestPlan[] {
  const { id: contract, name } = artifact;
  // The plans share it, so that they fork at the same block.
  const fork = planFork(project, forkFlags, "foundry");
  const outside = { root: project.root, ffi };
  const plans: (TestPlan & { tests: string[] })[] = [];
  for (const item of functionsOf(artifact).filter(({ name }) => name.startsWith("test"))) {
    const signature = signatureOf(item);
    const config = foundryConfigOf(project, artifact, signature);
    const rules = foundryRules(config, true);
    const scene = { build, contract, rules, outside, seed, fork };
    const plan: (typeof plans)[number] = plans.find((other) => isDeepStrictEqual(other.rules, rules)) ?? {
      ...scene,
      kind: "harness",
      name,
      tests: [],
      chosen: [],
      assertions: [],
      assertionGas,
    };
    if (plan.tests.push(signature) === 1) plans.push(plan);
    const fuzz = {
      runs: runs ?? (config.fuzz?.runs || RUNS),
      maxRejects: config.fuzz?.max_test_rejects ?? MAX_REJECTS,
    };
    if (wants(signature)) plan.chosen.push(item.inputs.length > 0 ? { signature, fuzz } : { signature });
  }
  return plans.filter(({ chosen }) => chosen.length > 0);
}

/** The search is offered one of its tests at a time. */
export class TestContract extends HarnessSubject {
  #offered: readonly number[] = [];
  #dictionary: Values | undefined;

  /** Throws `InputError` if set-up fails. `warn` hears of assertions that could not run as they were meant to. */
  constructor(plan: TestPlan, options: OpenOptions & { warn?(message: string): void } = {}) {
    super(plan, options);
    installAssertionCheats(this.chain, plan.assertionGas, options.warn);
    this.chain.evm.deferCompiling(BLOCKS_BEFORE_COMPILING);
  }

  offer(signature: string): void {
    this.#offered = [this.harness.handlers.findIndex((handler) => handler.signature === signature)];
  }

  override available(): readonly number[] {
    return this.#offered;
  }

  /** Every test's search asks for it, and it depends on set-up alone. */
  override dictionary(): Values {
    this.#dictionary ??= super.dictionary();
    return this.#dictionary;
  }

  /** Runs a test without parameters. `explains` says for which outcomes it is run again, for its logs and trace. */
  runPlain(signature: string, explains: (status: TestOutcome["status"]) => boolean = () => false): TestOutcome {
    const { deployment, chain } = this.harness;
    const { state } = chain.evm;
    const selector = keccak(signature).subarray(0, 4);
    this.reset();
    this.beginStep(false);
    try {
      for (const data of preludeOf(deployment, selectorOf(selector))) {
        const reason = runStage(deployment, "beforeTestSetup", data);
        if (reason !== undefined) return { status: "skipped", reason };
      }
      const start = state.snapshot();
      const outcome = this.#call(selector);
      const result = { ...this.#judge(outcome), gas: outcome.gasUsed };
      if (!explains(result.status)) return result;
      state.restore(start);
      const { calls, place: reverted, flagPlace, console: logs } = chain.trace(() => this.#call(selector));
      const place = result.status === "failed" ? (reverted ?? flagPlace) : undefined;
      return { ...result, place, logs, trace: calls[0] as CallTrace };
    } finally {
      this.reset();
    }
  }

  /** Runs a test without parameters for what it does, and leaves the chain as the test does. */
  play(signature: string): void {
    this.#call(keccak(signature).subarray(0, 4));
  }

  /** For a test with parameters: what it tells `vm.skip` when they are all zero or empty. */
  reasonToSkip(signature: string): string | undefined {
    this.reset();
    const outcome = this.#call(concatBytes(keccak(signature).subarray(0, 4), new Uint8Array(ZERO_ARGUMENT_BYTES)));
    this.reset();
    const revert = outcome.status === Status.Revert ? classifyRevert(outcome) : undefined;
    return revert?.kind === "skipped" ? revert.text : undefined;
  }

  #call(data: Uint8Array): Outcome {
    const { rules, address } = this.harness.deployment;
    return this.chain.evm.call({ from: rules.deployer, to: address, data, gas: rules.callGas });
  }

  #judge(outcome: Outcome): TestOutcome {
    const { cheats, decoder } = this.chain;
    if (outcome.status === Status.Success) {
      if (admitsFailure(this.harness.deployment)) return { status: "failed", reason: OWN_FAILURE };
      return cheats.failedFlag ? { status: "failed", reason: cheats.lastFailure ?? "fail()" } : { status: "passed" };
    }
    const revert = classifyRevert(outcome);
    if (revert.kind === "skipped") return { status: "skipped", reason: revert.text };
    if (revert.kind === "rejected") return { status: "failed", reason: "vm.assume rejected the only case" };
    return { status: "failed", reason: cheats.failedAssertion(outcome.output) ?? decoder.describeFailure(outcome) };
  }
}
