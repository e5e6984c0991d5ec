/** Turns a choice of targets into plans, building each choice once however many records ask for it. */

import { join } from "node:path";
import type { Budget } from "../campaign/types.ts";
import { type FindingRecord, type Setup, setupKey } from "../findings/record.ts";
import { NoSolidityError } from "../project/builder.ts";
import { isWithin, relativePath } from "../project/files.ts";
import { openProject, type Project } from "../project/index.ts";
import { type RunListener, silentListener } from "../report/listener.ts";
import { InputError } from "../support/errors.ts";
import type { HarnessRequest } from "../targets/harness/planner.ts";
import type { Plan } from "../targets/plan.ts";
import { findSpecs, SPEC_FILE } from "../targets/spec/find.ts";
import type { StoredCall, Subject } from "../targets/subject.ts";
import type { Access } from "./options.ts";
import { requireTrust } from "./trust.ts";

/** A harness or a spec's target, with what its own config or code asks for. */
export interface PlannedTarget {
  plan: Plan;
  setup: Setup;
  budget: Budget;
  seed?: bigint;
  prefix?: string;
  shrinkLimit?: number;
  stopOnFinding?: boolean;
  peerCorpus?(subject: Subject): Promise<{ sequences: StoredCall[][]; notes: string[] }>;
}

export interface Planned {
  targets: PlannedTarget[];
  notes: string[];
  /** Why a spec or the harnesses could not be planned. The other targets can still run. */
  errors: unknown[];
}

export const NEEDS_FORK = "it was found on a forked chain. Give the RPC URL with --fork.";

type Shared = "assertions" | "assertionGas" | "depth" | "ffi" | "fork" | "progress";

export class Workspace {
  readonly project: Project;
  readonly root: string;
  readonly listener: RunListener;
  readonly #access: Access;
  readonly #planned = new Map<string, Promise<Planned>>();
  /** Naming a harness or a Solidity file runs no spec, not even one that is trusted. */
  readonly #barsSpecs: boolean;

  constructor(project: Project, access: Access & { contract?: string[] }) {
    this.#barsSpecs = access.contract !== undefined || project.scope.endsWith(".sol");
    this.project = project;
    this.root = project.root;
    this.listener = access.listener ?? silentListener;
    this.#access = access;
  }

  /** All that is in the project's scope. With `names`, harnesses are not built if specs have all of those targets. */
  async plan(setup: Setup, names: readonly string[] | undefined): Promise<Planned> {
    const isSpec = SPEC_FILE.test(setup.path);
    if (isSpec && setup.contracts) {
      throw new InputError("--contract chooses a harness. A spec's target is chosen with --target.");
    }
    const parts: Planned[] = [];
    for (const path of isSpec ? [setup.path] : this.#barsSpecs ? [] : findSpecs(this.project)) {
      parts.push(await this.#planOnce({ ...setup, path }, this.#access.fork, this.project));
    }
    const has = (name: string): boolean => parts.some(({ targets }) => targets.some(({ plan }) => plan.name === name));
    if (!isSpec && !names?.every(has)) {
      const harnesses = await this.#planOnce(setup, this.#access.fork, this.project);
      // Specs of adapters need no contract.
      if (parts.length === 0 || !(harnesses.errors[0] instanceof NoSolidityError)) parts.push(harnesses);
    }
    return combined(parts);
  }

  /** One spec, or the harnesses. `project` saves opening it again. */
  #planOnce(setup: Setup, url: string | undefined, project?: Project): Promise<Planned> {
    const make = async (): Promise<Planned> => {
      const opened = project ?? (await this.#open(setup));
      return SPEC_FILE.test(setup.path) ? this.#planSpec(opened, setup, url) : this.#planHarnesses(opened, setup, url);
    };
    const key = `${url} ${setupKey(setup)}`;
    const planned = this.#planned.get(key) ?? make().catch((error) => ({ targets: [], notes: [], errors: [error] }));
    this.#planned.set(key, planned);
    return planned;
  }

  /** The target that a record was found in, set up as it was then. */
  async targetOf({ setup, target }: FindingRecord): Promise<PlannedTarget> {
    // `--fork` is for the records that were found on a fork.
    const url = setup.forkBlock === undefined ? undefined : this.#access.fork;
    // Only a harness can choose a fork for itself.
    const lacksFork = setup.forkBlock !== undefined && !(url ?? this.project.configs.cupel?.values.fork);
    if (lacksFork && SPEC_FILE.test(setup.path)) throw new InputError(NEEDS_FORK);
    const { targets, errors } = await this.#planOnce(setup, url);
    const isIt = ({ plan }: PlannedTarget): boolean => plan.name === target;
    let found = targets.find(isIt);
    // A contract stops looking like a harness when its last assertion is fixed, but it can still be named.
    if (!found && errors.length === 0 && !setup.contracts && !SPEC_FILE.test(setup.path)) {
      found = (await this.#planOnce({ ...setup, contracts: [target] }, url)).targets.find(isIt);
    }
    if (found) return found;
    throw errors[0] ?? new InputError(`There is no target ${target} any more.`);
  }

  async #open(setup: Setup): Promise<Project> {
    const { root } = this;
    const path = join(root, setup.path);
    if (isWithin(relativePath(root, path), "..")) throw new InputError(`${setup.path} is outside the project.`);
    const { config, variables, testMode } = setup;
    // A set-up that has its variables says all, so today's `FOUNDRY_PROFILE` has no part in it.
    const profile = setup.profile ?? (variables && "default");
    return openProject(path, { root, config: config && join(root, config), profile, variables, testMode });
  }

  /** What both kinds of planner take. */
  #request(
    { assertions, assertionGas, depth, forkBlock }: Setup,
    url: string | undefined,
  ): Pick<HarnessRequest, Shared> {
    const { ffi } = this.#access;
    const progress = (message: string): void => this.listener.say(message);
    return { assertions, assertionGas, depth, ffi, fork: { url, block: forkBlock }, progress };
  }

  async #planSpec(project: Project, setup: Setup, url: string | undefined): Promise<Planned> {
    if (this.#barsSpecs) throw new InputError(`${setup.path} is a spec, and none runs with --contract or a .sol file.`);
    await requireTrust(this.root, setup.path, this.#access);
    this.listener.say(`Running the spec ${setup.path}`);
    this.#access.beforeSpec?.();
    const { planSpec } = await import("../targets/spec/planner.ts");
    const targets = (await planSpec(project, setup.path, this.#request(setup, url))).map((plan): PlannedTarget => {
      const { calls, iterations, seed, regressionPrefix: prefix } = plan.defaults;
      return {
        plan,
        setup,
        budget: { calls, iterations },
        seed: seed === undefined ? undefined : BigInt(seed),
        prefix,
      };
    });
    return { targets, notes: [], errors: [] };
  }

  async #planHarnesses(project: Project, setup: Setup, url: string | undefined): Promise<Planned> {
    const { planHarnesses } = await import("../targets/harness/planner.ts");
    const { contracts, reentrancy, maxDelay } = setup;
    const request = { ...this.#request(setup, url), contracts, reentrancy, maxDelay };
    const { harnesses, notes } = await planHarnesses(project, request);
    const targets = harnesses.map((harness): PlannedTarget => {
      const peerCorpus: PlannedTarget["peerCorpus"] = async (subject) => {
        const { loadPeerCorpora } = await import("../targets/harness/peer-corpus.ts");
        return loadPeerCorpora(harness, subject);
      };
      return { ...harness, setup, peerCorpus: harness.corpora.length > 0 ? peerCorpus : undefined };
    });
    return { targets, notes, errors: [] };
  }
}

/** A harness's `random*` cheatcodes draw from the seed. */
export function planFor({ plan }: PlannedTarget, seed: bigint, { replaying = false } = {}): Plan {
  return plan.kind === "harness" ? { ...plan, seed, replaying } : plan;
}

/** Findings, cases and corpora know a target by its name, so two cannot share one. */
function combined(parts: readonly Planned[]): Planned {
  const errors = parts.flatMap((part) => part.errors);
  const targets = new Map<string, PlannedTarget>();
  for (const target of parts.flatMap((part) => part.targets)) {
    const { name } = target.plan;
    const other = targets.get(name);
    if (other) {
      const second = target.plan.kind === "harness" ? "a harness" : target.setup.path;
      errors.push(new InputError(`${other.setup.path} and ${second} both have a target named ${name}. Rename one.`));
    } else {
      targets.set(name, target);
    }
  }
  return { targets: [...targets.values()], notes: parts.flatMap((part) => part.notes), errors };
}
