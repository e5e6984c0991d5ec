/** Collects the rows of one handler. `Handler` in the API is its typed face. */

import type { Address, Location } from "../api/contracts.ts";
import type { GateIds, GuardIds, Outcome } from "../api/handler.ts";
import type { Definition, Rule } from "./definition.ts";
import { here, requireFunction, type Site, SpecError } from "./errors.ts";

export type Inputs = { caller: Address } & Record<string, unknown>;

export interface InputRow {
  name: string;
  source: unknown;
  site: Site;
}

/** From a guard: the error, whatever its arguments. */
export const ANY_ARGUMENTS: readonly unknown[] = [];

export interface GuardRow {
  error: string;
  /** False, true, or the error's arguments. */
  fails(inputs: Inputs): unknown;
  site: Site;
}

export interface GateRow extends GuardRow {
  /** How many guards come before it. */
  position: number;
  ids: GateIds;
}

export interface CheckRow extends Rule<(inputs: Inputs, outcome: Outcome) => unknown> {
  when: "success" | "revert" | "always";
}

export class HandlerBuilder {
  readonly name: string;
  readonly purpose: string | undefined;
  readonly site: Site = here();
  readonly rows = {
    /** In the order of drawing. The caller is one of them. */
    inputs: [] as InputRow[],
    gate: undefined as GateRow | undefined,
    skips: [] as ((inputs: Inputs) => unknown)[],
    /** Names of inputs. */
    secrets: [] as string[],
    weight: 1,
    call: undefined as ((inputs: Inputs) => unknown) | undefined,
    guards: [] as GuardRow[],
    ids: {} as GuardIds,
    mayRevert: false,
    mustFail: false,
    changes: [] as Rule<(inputs: Inputs) => readonly Location[]>[],
    updates: [] as ((inputs: Inputs, outcome: Outcome) => unknown)[],
    checks: [] as CheckRow[],
  };
  readonly #definition: Definition;

  constructor(definition: Definition, name: string, purpose: string | undefined) {
    this.#definition = definition;
    this.name = name;
    this.purpose = purpose;
  }

  inputs(sources: Record<string, unknown>): this {
    if (typeof sources !== "object" || sources === null || Array.isArray(sources)) {
      throw new SpecError("inputs() takes pools by name, as in { amount: range(1n, 100n) }.");
    }
    if ("caller" in sources) throw new SpecError("The input `caller` is drawn by from() or only().");
    for (const [name, source] of Object.entries(sources)) this.#draw(name, source);
    return this;
  }

  from(callers: unknown): this {
    return this.#draw("caller", typeof callers === "string" ? [callers] : callers);
  }

  only(role: unknown, error: string, options: GateIds & { args?: GuardRow["fails"] } = {}): this {
    const { args = () => true, ...ids } = options;
    this.#declare(ids, ["rightError", "mustRevert", "noChange"]);
    this.from(role);
    const fails = requireFunction(args, "A gate's `args`");
    this.rows.gate = { error, fails, site: here(), position: this.rows.guards.length, ids };
    return this;
  }

  secret(...names: string[]): this {
    const unknown = names.find((name) => name === "caller" || !this.rows.inputs.some((input) => input.name === name));
    if (unknown !== undefined) throw new SpecError(`secret() takes names of inputs above it, and ${unknown} is none.`);
    this.rows.secrets.push(...names);
    this.#definition.onSecret();
    return this;
  }

  skipIf(condition: (inputs: Inputs) => unknown): this {
    this.rows.skips.push(requireFunction(condition, "The condition"));
    return this;
  }

  weight(weight: number): this {
    if (!Number.isFinite(weight) || weight <= 0) throw new SpecError(`A weight is a number above 0, not ${weight}.`);
    this.rows.weight = weight;
    return this;
  }

  call(run: (inputs: Inputs) => unknown): this {
    if (this.rows.call) throw new SpecError(`${this.name} already has a call. One call may make several transactions.`);
    this.rows.call = requireFunction(run, "The call");
    return this;
  }

  guard(error: string, fails: GuardRow["fails"]): this {
    this.rows.guards.push({ error, fails: requireFunction(fails, "A guard's condition"), site: here() });
    return this;
  }

  refusedWith(error: string, args: GuardRow["fails"] = () => ANY_ARGUMENTS): this {
    requireFunction(args, "The error's arguments");
    this.rows.mustFail = true;
    return this.guard(error, (inputs) => args(inputs) || true);
  }

  ids(ids: GuardIds): this {
    this.#declare(ids, ["rightError", "mustRevert", "mustSucceed"]);
    Object.assign(this.rows.ids, ids);
    return this;
  }

  mayRevert(): this {
    this.rows.mayRevert = true;
    return this;
  }

  changes(label: string, allowed: (inputs: Inputs) => readonly Location[] = () => []): this {
    this.rows.changes.push(this.#definition.rule(label, allowed));
    return this;
  }

  update(apply: (inputs: Inputs, outcome: Outcome) => unknown): this {
    this.rows.updates.push(requireFunction(apply, "The update"));
    return this;
  }

  onSuccess(label: string, check: CheckRow["run"]): this {
    return this.#check("success", label, check);
  }

  onRevert(label: string, check: CheckRow["run"]): this {
    return this.#check("revert", label, check);
  }

  always(label: string, check: CheckRow["run"]): this {
    return this.#check("always", label, check);
  }

  #check(when: CheckRow["when"], label: string, check: CheckRow["run"]): this {
    this.rows.checks.push({ ...this.#definition.rule(label, check), when });
    return this;
  }

  #draw(name: string, source: unknown): this {
    if (this.rows.inputs.some((input) => input.name === name)) {
      const hint = name === "caller" ? " A handler has one from() or one only()." : "";
      throw new SpecError(`${this.name} already draws ${name}.${hint}`);
    }
    this.rows.inputs.push({ name, source, site: here() });
    return this;
  }

  #declare(ids: object, known: readonly string[]): void {
    for (const [key, label] of Object.entries(ids)) {
      if (!known.includes(key)) throw new SpecError(`${key} is not one of ${known.join(", ")}.`);
      this.#definition.property(label);
    }
  }
}
