/** Adapters: any object as the system under test. */

import type { ErrorName } from "../api/handler.ts";
import { Refusal, SpecError } from "../core/errors.ts";

export interface AdapterOptions<Subject> {
  /** The most seconds that one call may take. Default: 5. */
  timeout?: number;
  /** Its answers depend on their arguments alone, so it is never rebuilt. */
  stateless?: boolean;
  /** An independent copy. With it, going back to a state replays no calls. */
  copy?(subject: Subject): Subject | Promise<Subject>;
  /** Exceptions with one of these as their `name` or `code` are refusals, written `Error(NAME)` in a guard. */
  refusals?: readonly string[];
  /** It may answer with secrets, as a wallet does. */
  trusted?: boolean;
}

export interface Adapter<Subject> {
  readonly name: string;
  readonly create: () => Subject | undefined | Promise<Subject | undefined>;
  readonly options: AdapterOptions<Subject>;
}

/** The object as a spec calls it: no method is asynchronous, and a field is read by calling it. */
export type Connected<Subject> = {
  readonly [Name in keyof Subject]: Subject[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Awaited<Result>
    : () => Subject[Name];
};

export interface Adapters {
  /**
   * Starts the object on a thread of its own. Its state moves back and forth with the search.
   *
   * @example
   * const bank = s.connect(bankAdapter);
   */
  connect<Subject extends object>(adapter: Adapter<Subject>): Connected<Subject>;
  /**
   * Tells the search that the step has done slow work outside the EVM, such as proving. A fixed estimate, not a timing.
   *
   * @example
   * s.spend(0.5);
   */
  spend(milliseconds: number): void;
}

/** Those of the spec that was loaded last. */
export const declaredAdapters = new Map<string, Adapter<object>>();

/**
 * Declares an adapter, at the top level of a module. `create` makes a fresh object each time. If it returns
 * `undefined`, or imports a package that is not installed, the adapter is missing and its targets are skipped.
 *
 * @example
 * const bankAdapter = adapter("bank", () => new Bank());
 */
export function adapter<Subject extends object>(
  name: string,
  create: Adapter<Subject>["create"],
  options: AdapterOptions<NoInfer<Subject>> = {},
): Adapter<Subject> {
  if (typeof name !== "string" || !/^[\w$-]+$/.test(name) || typeof create !== "function") {
    throw new SpecError('adapter() takes a name and a function, as in adapter("bank", () => new Bank()).');
  }
  if (declaredAdapters.has(name)) throw new SpecError(`Two adapters are named ${name}.`);
  const declared = { name, create, options };
  declaredAdapters.set(name, declared as never);
  return declared;
}

/**
 * Says no, as a revert does, from an adapter or from a handler's call.
 *
 * @example
 * if (!verified) refuse("Error(bad proof)");
 */
export function refuse(error: ErrorName, ...args: readonly unknown[]): never {
  throw new Refusal(error, args);
}
