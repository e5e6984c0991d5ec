/** Adds `s.assertion` and `s.attach` to a spec. One that uses neither records nothing, and so loses no speed. */

import type { AssertionChoice } from "../../../assertions/choice.ts";
import { HandlerStep } from "../core/handler-step.ts";
import type { SpecContext, SpecStep } from "../core/step.ts";
import type { ChainSystem } from "../onchain/system.ts";
import type { Assertions } from "./api.ts";
import { BundleStep } from "./bundle-step.ts";
import { Watcher } from "./watcher.ts";

export class SpecAssertions {
  readonly #context: SpecContext & { system: ChainSystem };
  #watcher: Watcher | undefined;

  constructor(context: SpecContext & { system: ChainSystem }) {
    this.#context = context;
  }

  api(): Assertions {
    const declaring = (name: string): Watcher => {
      this.#context.definition.requireOpen(`s.${name}()`);
      return this.#use();
    };
    return {
      assertion: (label, holds, options) => declaring("assertion").assertion(label, holds as never, options),
      attach: (name, adopter, options) => declaring("attach").attach(name, adopter, options as never),
    };
  }

  attachChoices(choices: readonly AssertionChoice[]): void {
    if (choices.length > 0) this.#use().attachChoices(choices);
  }

  /** The step that joins the calls of these, if there is an assertion to see it. */
  bundleOf(steps: readonly SpecStep[]): SpecStep[] {
    const handlers = steps.filter((step): step is HandlerStep => step instanceof HandlerStep && step.canSucceed);
    return this.#watcher && handlers.length > 0 ? [new BundleStep(handlers, this.#context, this.#watcher)] : [];
  }

  #use(): Watcher {
    this.#watcher ??= new Watcher(this.#context, this.#context.system);
    return this.#watcher;
  }
}
