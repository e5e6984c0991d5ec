/** Turns a choice of targets into plans, building each choice once however many records ask for it. */

import { join } from "node:path";
import type { Budget } from "../campaign/types.ts";
import type { FindingRecord, Setup } from "../findings/record.ts";
import { isWithin, relativePath } from "../project/files.ts";
import { openProject, type Project } from "../project/index.ts";
import { type RunListener, silentListener } from "../report/listener.ts";
import { InputError } from "../support/errors.ts";
import { planHarnesses } from "../targets/harness/planner.ts";
import type { Plan } from "../targets/plan.ts";
import type { StoredCall, Subject } from "../targets/subject.ts";
import type { Access } from "./options.ts";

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

export const SPEC_FILE = /\.cupel\.[cm]?[jt]s$/;

export class Workspace {
  readonly project: Project;
  readonly root: string;
  readonly listener: RunListener;
  readonly #access: Access;
  readonly #planned = new Map<string, Promise<Planned>>();

  constructor(project: Project, access: Access) {
    this.project = project;
    this.root = project.root;
    this.listener = access.listener ?? silentListener;
    this.#access = access;
  }

  /** `project` saves opening it again, when the setup was made from it. */
  plan(setup: Setup, seed: bigint, project?: Project): Promise<Planned> {
    const key = `${seed} ${JSON.stringify(setup, Object.keys(setup).sort())}`;
    const planned = this.#planned.get(key) ?? this.#plan(setup, seed, project);
    this.#planned.set(key, planned);
    return planned;
  }

  /** The target that a record was found in, set up as it was then. */
  async targetOf({ setup, seed, target }: FindingRecord): Promise<PlannedTarget> {
    const { targets, errors } = await this.plan(setup, BigInt(seed));
    const found = targets.find(({ plan }) => plan.name === target);
    if (found) return found;
    throw errors[0] ?? new InputError(`There is no target ${target} any more.`);
  }

  async #open(setup: Setup): Promise<Project> {
    const { root } = this;
    const path = join(root, setup.path);
    if (isWithin(relativePath(root, path), "..")) throw new InputError(`${setup.path} is outside the project.`);
    return openProject(path, { root, config: setup.config && join(root, setup.config), profile: setup.profile });
  }

  async #plan(setup: Setup, seed: bigint, opened: Project | undefined): Promise<Planned> {
    const project = opened ?? (await this.#open(setup));
    const planned: Planned = { targets: [], notes: [], errors: [] };
    const steps = [...(SPEC_FILE.test(setup.path) ? [] : [() => this.#planHarnesses(project, setup, seed, planned)])];
    for (const step of steps) await step().catch((error) => planned.errors.push(error));
    return planned;
  }

  async #planHarnesses(project: Project, setup: Setup, seed: bigint, planned: Planned): Promise<void> {
    const { harnesses, notes } = await planHarnesses(project, {
      contracts: setup.contracts,
      assertions: setup.assertions,
      assertionGas: setup.assertionGas,
      reentrancy: setup.reentrancy,
      ffi: this.#access.ffi,
      seed,
      progress: (message) => this.listener.say(message),
    });
    planned.notes.push(...notes);
    for (const harness of harnesses) {
      const peerCorpus: PlannedTarget["peerCorpus"] = async (subject) => {
        const { loadPeerCorpora } = await import("../targets/harness/peer-corpus.ts");
        return loadPeerCorpora(harness, subject);
      };
      planned.targets.push({ ...harness, setup, peerCorpus: harness.corpora.length > 0 ? peerCorpus : undefined });
    }
  }
}
