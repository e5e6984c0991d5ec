/** Runs the chosen tests of one contract. */

import { isDeepStrictEqual } from "node:util";
import type { AbiFunction } from "abitype";
import { installAssertionCheats } from "../assertions/cheats.ts";
import { type Chain, signatureOf } from "../chain/index.ts";
import { type ForkFlags, type ForkPlan, planFork } from "../fork/plan.ts";
import type { Artifact, Build, Project } from "../project/index.ts";
import { InputError } from "../support/errors.ts";
import { foundryConfigOf } from "../targets/harness/compat/campaigns.ts";
import { foundryRules } from "../targets/harness/compat/config-rules.ts";
import { type Deployment, deployHarness, functionsOf } from "../targets/harness/deployment.ts";
import type { Scene } from "../targets/harness/plan.ts";
import type { FuzzTests } from "./fuzz-test.ts";
import { reasonToSkip, runPlainTest } from "./plain-test.ts";
import type { SuiteResult, TestResult } from "./results.ts";

export interface SuiteOptions {
  seed: bigint;
  /** Cases for each test with parameters. Default: the project's `fuzz.runs`. */
  runs?: number;
  assertionGas?: number;
  ffi?: boolean;
  fork?: ForkFlags;
  /** Keeps logs and traces of tests that pass. */
  explain?: boolean;
  /** Gets each chain before anything is deployed on it. */
  onChain?(chain: Chain): void;
}

// Foundry's defaults.
const RUNS = 256;
const MAX_REJECTS = 65_536;

export class Suite {
  readonly #project: Project;
  readonly #build: Build;
  readonly #artifact: Artifact;
  readonly #options: SuiteOptions;
  /** Shared, so that every deployment forks at the same block. */
  readonly #fork: ForkPlan;
  /** The tests that each warning was given in. */
  readonly #warned = new Map<string, Set<string>>();
  #running = "setUp()";
  #fuzzing: { rules: Scene["rules"]; tests: FuzzTests } | undefined;

  constructor(project: Project, build: Build, artifact: Artifact, options: SuiteOptions) {
    this.#project = project;
    this.#build = build;
    this.#artifact = artifact;
    this.#options = options;
    this.#fork = planFork(project, options.fork, "foundry");
  }

  async run(items: readonly AbiFunction[]): Promise<SuiteResult> {
    const contract = this.#artifact.id;
    let deployment: Deployment;
    try {
      deployment = deployHarness(this.#scene(), this.#prepare);
    } catch (error) {
      return { contract, tests: [this.#unusable(error)], warnings: [] };
    }
    deployment.finishSetUp();

    const tests: TestResult[] = [];
    for (const item of items) {
      this.#running = signatureOf(item);
      tests.push(await this.#runTest(deployment, item).catch((error) => this.#unusable(error)));
      for (const name of Object.keys(deployment.chain.cheats.drainUnsupported())) {
        this.#warn(`The cheatcode ${name} is not available.`);
      }
    }
    const warnings = [...this.#warned].map(([message, names]) => `${message} In ${[...names].join(", ")}.`);
    return { contract, tests, warnings };
  }

  readonly #warn = (message: string): void => {
    this.#warned.set(message, (this.#warned.get(message) ?? new Set<string>()).add(this.#running));
  };

  readonly #prepare = (chain: Chain): void => {
    installAssertionCheats(chain, this.#options.assertionGas, this.#warn);
    this.#options.onChain?.(chain);
  };

  #unusable(error: unknown): TestResult {
    if (!(error instanceof InputError)) throw error;
    return { name: this.#running, status: "failed", reason: error.message };
  }

  async #runTest(deployment: Deployment, item: AbiFunction): Promise<TestResult> {
    const name = this.#running;
    if (deployment.skipped !== undefined) return { name, status: "skipped", reason: deployment.skipped };
    if (item.name.startsWith("testFail")) {
      return { name, status: "failed", reason: "testFail functions are not run, as in forge: use vm.expectRevert" };
    }
    deployment.chain.cheats.rules.internalExpectRevert = this.#scene(name).rules.cheats.internalExpectRevert;
    if (item.inputs.length === 0) return runPlainTest(deployment, item, this.#options.explain ?? false);
    const reason = reasonToSkip(deployment, item);
    if (reason !== undefined) return { name, status: "skipped", reason };

    const { fuzz } = foundryConfigOf(this.#project, this.#artifact, name);
    const { seed, runs = fuzz?.runs || RUNS } = this.#options;
    const maxRejects = fuzz?.max_test_rejects ?? MAX_REJECTS;
    return (await this.#fuzzTestsLike(name)).runTest(name, { seed, runs, maxRejects, warn: this.#warn });
  }

  /** It holds every test with parameters, chosen or not, so that a filter changes no test's cases. */
  async #fuzzTestsLike(signature: string): Promise<FuzzTests> {
    const scene = this.#scene(signature);
    if (this.#fuzzing && isDeepStrictEqual(this.#fuzzing.rules, scene.rules)) return this.#fuzzing.tests;
    const { FuzzTests } = await import("./fuzz-test.ts");
    const { name } = this.#artifact;
    const signatures = functionsOf(this.#artifact)
      .filter((item) => item.name.startsWith("test") && item.inputs.length > 0)
      .map(signatureOf);
    const tests = new FuzzTests({ ...scene, kind: "harness", name, tests: signatures, assertions: [] });
    this.#prepare(tests.chain);
    this.#fuzzing = { rules: scene.rules, tests };
    return tests;
  }

  #scene(signature?: string): Scene {
    const { seed, ffi } = this.#options;
    const rules = foundryRules(foundryConfigOf(this.#project, this.#artifact, signature), true);
    const outside = { root: this.#project.root, ffi };
    return { build: this.#build, contract: this.#artifact.id, rules, outside, seed, fork: this.#fork };
  }
}
