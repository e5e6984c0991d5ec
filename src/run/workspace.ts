/** Turns a choice of targets into plans, building each choice once however many records ask for it. */

import { join } from "node:path";
import { type FindingRecord, type Setup, setupKey } from "../findings/record.ts";
import { NoSolidityError } from "../project/builder.ts";
import { isWithin, relativePath } from "../project/files.ts";
import { openProject, type Project } from "../project/index.ts";
import { type RunListener, silentListener } from "../report/listener.ts";
import { InputError } from "../support/errors.ts";
import type { FoundTarget } from "../targets/kind.ts";
import { KINDS, kindOf, openSubject } from "../targets/plan.ts";
import { NEEDS_FORK } from "./evaluate.ts";
import type { Access } from "./options.ts";
import { requireTrust } from "./trust.ts";

export interface PlannedTarget extends FoundTarget {
  setup: Setup;
}

export interface Planned {
  targets: PlannedTarget[];
  notes: string[];
  /** Why a choice could not be planned. The other targets can still run. */
  errors: unknown[];
}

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

  /** All that is in the project's scope. With `names`, later kinds are not built once all of those are found. */
  async plan(setup: Setup, names: readonly string[] | undefined): Promise<Planned> {
    const owner = kindOf(setup);
    const parts: Planned[] = [];
    const has = (name: string): boolean => parts.some(({ targets }) => targets.some(({ plan }) => plan.name === name));
    for (const kind of owner.discover ? KINDS : [owner]) {
      if (parts.length > 0 && names?.every(has)) break;
      const hasOthers = parts.length > 0;
      for (const choice of kind.discover?.(this.project, setup) ?? (kind === owner ? [setup] : [])) {
        const part = await this.#planOnce(choice, this.#access.fork, this.project);
        // Specs of adapters need no contract.
        if (!hasOthers || !(part.errors[0] instanceof NoSolidityError)) parts.push(part);
      }
    }
    return combined(parts);
  }

  /** `project` saves opening it again. */
  #planOnce(setup: Setup, url: string | undefined, project?: Project): Promise<Planned> {
    const make = async (): Promise<Planned> => {
      const { targets, notes } = await kindOf(setup).plan(project ?? (await this.#open(setup)), setup, {
        ffi: this.#access.ffi,
        fork: { url, block: setup.forkBlock },
        progress: (message) => this.listener.say(message),
        allowProgram: (path) => this.#allowProgram(path),
      });
      if (setup.audit) targets.push(...(await auditsOf(targets, setup, notes)));
      return { targets: targets.map((target) => ({ ...target, setup })), notes, errors: [] };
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
    const kind = kindOf(setup);
    const lacksFork = setup.forkBlock !== undefined && !(url ?? this.project.configs.cupel?.values.fork);
    if (lacksFork && !kind.choosesFork) throw new InputError(NEEDS_FORK);
    const { targets, errors } = await this.#planOnce(setup, url);
    const isIt = ({ plan }: PlannedTarget): boolean => plan.name === target;
    let found = targets.find(isIt);
    const named = !found && errors.length === 0 && kind.byName?.(setup, target);
    if (named) found = (await this.#planOnce(named, url)).targets.find(isIt);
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
    const project = await openProject(path, {
      root,
      config: config && join(root, config),
      profile,
      variables,
      testMode,
    });
    return { ...project, variant: this.project.variant };
  }

  async #allowProgram(path: string): Promise<void> {
    if (this.#barsSpecs) throw new InputError(`${path} is a spec, and none runs with --contract or a .sol file.`);
    await requireTrust(this.root, path, this.#access);
    this.listener.say(`Running the spec ${path}`);
    this.#access.beforeSpec?.();
  }
}

/** An audit beside each target, which starts where that target does. */
async function auditsOf(targets: readonly FoundTarget[], setup: Setup, notes: string[]): Promise<FoundTarget[]> {
  const { attachedAudit } = await import("../targets/audit/attach.ts");
  const audits: FoundTarget[] = [];
  for (const target of targets) {
    const audit = await attachedAudit(
      target,
      (options) => openSubject({ ...target.plan, seed: 0n }, options),
      setup.depth,
    );
    if (audit) audits.push(audit);
    else notes.push(`${target.plan.name} is not audited: it makes no sequences of calls on the project's contracts.`);
  }
  return audits;
}

/** Findings, cases and corpora know a target by its name, so two cannot share one. */
function combined(parts: readonly Planned[]): Planned {
  const errors = parts.flatMap((part) => part.errors);
  const targets = new Map<string, PlannedTarget>();
  for (const target of parts.flatMap((part) => part.targets)) {
    const { name } = target.plan;
    const other = targets.get(name);
    if (other) {
      errors.push(new InputError(`${other.file} and ${target.file} both have a target named ${name}. Rename one.`));
    } else {
      targets.set(name, target);
    }
  }
  return { targets: [...targets.values()], notes: parts.flatMap((part) => part.notes), errors };
}
