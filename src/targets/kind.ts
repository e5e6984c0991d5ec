/** What the commands need from a kind of target, so that none of them asks which kind it has. */

import type { StoredFlags } from "../flags/schemas.ts";
import type { ForkFlags } from "../fork/plan.ts";
import type { Project } from "../project/project.ts";
import type { AuditReach } from "./audit/reach.ts";
import type { Summary } from "./runtime/summary.ts";
import type { OpenOptions, TargetPlan } from "./runtime/target-plan.ts";
import type { StoredCall, Subject } from "./subject.ts";

/** Which targets the user asked for, and how. A finding stores it, so that its target can be planned again. */
export interface TargetChoice extends StoredFlags {
  /** A folder or a file, relative to the project's root. */
  path: string;
}

/** What a stored file must never grant itself, so each command gives it anew. */
export interface PlanAccess {
  ffi?: boolean;
  fork: ForkFlags;
  progress(message: string): void;
  /** Must have settled before any of the project's code runs outside the EVM. It throws if that is not allowed. */
  allowProgram(path: string): Promise<void>;
}

/** A plan, with what the target's own config or code asks of a run. */
export interface FoundTarget {
  plan: TargetPlan;
  /** Where it is declared, relative to the project's root. */
  file: string;
  budget: { calls?: number; iterations?: number; seconds?: number };
  /** Where one budget is for the whole run, its part of that, against the shares of the others. */
  share?: number;
  /** Where that part begins and ends, from 0 to 1. The run works it out. */
  part?: readonly [from: number, to: number];
  /** Who may call each function, and which ones the search never got through. */
  reach?(summary: Summary): AuditReach;
  seed?: bigint;
  /** For the ids of its regression cases. */
  prefix?: string;
  shrinkLimit?: number;
  stopOnFinding?: boolean;
  /** Sequences to start from that the target brings along, such as another fuzzer's corpus. */
  startingCorpus?(subject: Subject): Promise<{ sequences: StoredCall[][]; notes: string[] }>;
  /** Warnings about its findings that take another run to tell. */
  remarksOn?(findings: readonly { name: string; sequence: StoredCall[] }[]): Promise<string[]>;
  /** Its chapter of the `--markdown` document. `broken` has the names of its findings. */
  chapter?(summary: Summary, broken: readonly string[]): Promise<string>;
}

/** A kind's file stays light, and imports its planner and its target only when they are asked for. */
export interface TargetKind<Plan extends TargetPlan = TargetPlan> {
  /** As its plans' `kind`. */
  name: Plan["kind"];
  /** Matches the files that a user may name to run targets of this kind. */
  files?: RegExp;
  /** Its set-up can fork a chain by itself, so a finding made on a fork may replay without `--fork`. */
  choosesFork?: boolean;
  owns(choice: TargetChoice): boolean;
  /** The choices of this kind that `choice` takes in. Kinds that have this run together when a folder is fuzzed. */
  discover?<Choice extends TargetChoice>(project: Project, choice: Choice): Choice[];
  /** A choice that asks for one target by name, for a stored finding whose target is no longer discovered. */
  byName?<Choice extends TargetChoice>(choice: Choice, target: string): Choice | undefined;
  /** Builds what is needed. The notes tell the user which rules apply and what was left out. */
  plan(
    project: Project,
    choice: TargetChoice,
    access: PlanAccess,
  ): Promise<{ targets: FoundTarget[]; notes: string[] }>;
  /** Returns the target in the state after set-up. Throws `InputError` if set-up fails. */
  open(plan: Plan, options: OpenOptions): Promise<Subject>;
}
