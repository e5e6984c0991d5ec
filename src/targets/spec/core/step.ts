/** One kind of step that the search can take. Handlers and their twins are steps; so can anything else be. */

import type { Action, Verdict } from "../../../search/target.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { HandlerStats } from "../../runtime/stats.ts";
import type { StoredCall } from "../../subject.ts";
import type { Definition, Property } from "./definition.ts";
import type { PropertyChecker } from "./property-checker.ts";
import type { System } from "./system.ts";

/** The parts of a running spec. */
export interface SpecContext {
  readonly definition: Definition;
  readonly system: System;
  readonly runtime: Runtime;
  readonly checker: PropertyChecker;
  readonly secrets: {
    mark(name: string, value: unknown): void;
    /** What anyone can see outside the chain, such as an adapter's answer. */
    publish(value: unknown, place: () => string): void;
  };
}

/** What the coverage document says of a step. */
export interface StepOutline {
  name: string;
  purpose?: string;
  callers: string;
  /** Source text. */
  call: string;
  inputs: { name: string; rule: string }[];
  skips: string[];
  /** Each property that it answers for, and when. */
  checks: { id: string; when: string }[];
}

export interface SpecStep {
  readonly action: Action;
  readonly properties: readonly Property[];
  readonly stats: HandlerStats;
  /** The handler that must have succeeded before the property counts as checked, if any must. */
  witnessOf?(property: Property): HandlerStats | undefined;
  /** False for a step whose every call must be refused. */
  readonly canSucceed: boolean;
  /** Reports what fails to the checker. `before` is the state's mark; the caller goes back to it unless all went well. */
  run(words: Uint32Array, before: number): Verdict;
  /** For a bundle: its members, each with the key of its step. */
  split?(words: Uint32Array): { key: string; words: Uint32Array }[];
  /** These three are asked in the state before the step. `restore` throws `InputError` for what does not fit. */
  store(words: Uint32Array): StoredCall;
  restore(stored: StoredCall): Uint32Array;
  describe(words: Uint32Array): { text: string; sender?: string };
  outline(): StepOutline;
}
