/** The types of a negative control. */

import type { Called, Drawn, ErrorName, Expected, Handler, Label, Source } from "../api/handler.ts";

/** What a control and a tampering share. Both start from a call of their handler that would succeed. */
export interface Derived<Inputs> {
  /**
   * The property that it answers for. Default: one of its own name.
   *
   * @example
   * control.id("V-1: A zero deposit is refused");
   */
  id(label: Label): this;
  /**
   * Leaves the step out when the condition holds.
   *
   * @example
   * control.skipIf(({ amount }) => amount === 0n);
   */
  skipIf(condition: (inputs: Called<Inputs>) => boolean): this;
  /**
   * Its share of the steps, relative to the default of 1.
   *
   * @example
   * control.weight(0.5);
   */
  weight(weight: number): this;
}

/** Inputs from a pool of literals may be replaced by other values of their type. */
type Widened<Value> = Value extends bigint ? bigint : Value extends number ? number : Value;
type Replaced<Inputs> = { readonly [Name in keyof Inputs]?: Widened<Inputs[Name]> };

export interface Control<Inputs = unknown> extends Derived<Inputs> {
  /**
   * Draws more values, after the handler's own.
   *
   * @example
   * control.inputs({ stranger: [bob, carol] });
   */
  inputs<const Sources extends Record<string, Source<unknown, Called<Inputs>>>>(
    sources: Sources,
  ): Control<Inputs & Drawn<Sources>>;
  /**
   * Breaks the rule by replacing inputs, or the caller. If none of them changes, the step is skipped.
   *
   * @example
   * control.with(() => ({ amount: 0n }));
   */
  with(replace: (inputs: Called<Inputs>) => Replaced<Called<Inputs>>): this;
  /**
   * Breaks the rule by acting on the system just before the call. All of it is undone, so the model need not follow.
   *
   * @example
   * control.after(() => vault.as(owner).setPaused(true));
   */
  after(act: (inputs: Called<Inputs>) => unknown): this;
  /**
   * The refusal that must follow. Without `args`, the error's arguments are not compared.
   *
   * @example
   * control.refusedWith("TooMuch", ({ amount }) => [amount, ANY]);
   */
  refusedWith<Name extends ErrorName>(error: Name, args?: (inputs: Called<Inputs>) => Expected<Name>): this;
}

export interface Controls {
  /**
   * Takes a call of the handler that would succeed, breaks one rule, and requires the stated refusal.
   *
   * @example
   * s.control("zeroDeposit", deposit).with(() => ({ wei: 0n })).refusedWith("Error(nothing sent)");
   */
  control<Inputs, Result>(label: Label, handler: Handler<Inputs, Result>): Control<Inputs>;
}
