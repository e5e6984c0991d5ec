/** Wires a spec to a chain, and runs its function. Whatever extends the spec API is plugged in here. */

import { type ChainPlan, openChain } from "../runtime/open-chain.ts";
import { Runtime } from "../runtime/runtime.ts";
import type { OpenOptions } from "../runtime/target-plan.ts";
import { SpecAdapters } from "./adapters/index.ts";
import type { SpecOptions } from "./api/spec.ts";
import { SpecAssertions } from "./assertions/index.ts";
import { ControlBuilder } from "./controls/control.ts";
import { Definition } from "./core/definition.ts";
import type { DerivedBuilder } from "./core/derived.ts";
import { SpecError } from "./core/errors.ts";
import type { HandlerBuilder } from "./core/handler.ts";
import { HandlerStep } from "./core/handler-step.ts";
import { Invariants } from "./core/invariants.ts";
import { Judge } from "./core/judge.ts";
import { scriptsOf } from "./core/scripts.ts";
import type { Stage, Step } from "./core/step.ts";
import { FIRST_BLOCK, onChain } from "./onchain/on-chain.ts";
import { ChainSystem } from "./onchain/system.ts";
import { readOptions } from "./options.ts";
import type { SpecPlan } from "./plan.ts";
import type { SpecScript } from "./script.ts";
import { SpecSecrets } from "./secrets/index.ts";
import { TamperingBuilder } from "./tampering/tampering.ts";

/** A spec that has been set up. */
export interface Instance extends Stage {
  readonly script: SpecScript;
  readonly options: SpecOptions;
  readonly system: ChainSystem;
  readonly assertions: SpecAssertions;
  readonly secrets: SpecSecrets;
  readonly adapters: SpecAdapters;
  /** In the order of the spec. */
  readonly steps: ReadonlyMap<HandlerBuilder | DerivedBuilder, readonly Step[]>;
}

export async function instantiate(
  script: SpecScript,
  plan: ChainPlan & Pick<SpecPlan, "assertions">,
  open: OpenOptions = {},
): Promise<Instance> {
  const spec = script.load();
  const options = readOptions(spec.options, script.path);
  const definition = new Definition();
  try {
    const runtime = new Runtime(openChain(plan, { environment: FIRST_BLOCK }, open.onChain));
    runtime.state.add(definition.model);
    const system = new ChainSystem(runtime, definition.names);
    const judge = new Judge(runtime, system, definition.names, definition.model);
    const secrets = new SpecSecrets({ definition, system, runtime, judge });
    const stage = { definition, system, runtime, judge, secrets };
    definition.onSecret = () => secrets.enable();
    script.redact = judge.redact = (text) => secrets.redact(text);
    const adapters = new SpecAdapters(stage, script);
    const onTheChain = onChain(system, definition);
    const assertions = new SpecAssertions(stage);
    const deriving =
      (Builder: new (definition: Definition, label: string, handler: unknown) => DerivedBuilder) =>
      (label: string, handler: unknown): never => {
        definition.requireOpen("s.control() or s.tamper()");
        return definition.derived[definition.derived.push(new Builder(definition, label, handler)) - 1] as never;
      };
    try {
      await spec.define({
        ...definition.rules(),
        ...onTheChain,
        ...assertions.api(),
        ...secrets.api(),
        ...adapters.api(),
        control: deriving(ControlBuilder),
        tamper: deriving(TamperingBuilder),
      });
    } catch (error) {
      // Set-up could not do without a missing adapter's answer. Its targets are skipped, so they need no steps.
      if (!adapters.missedInSetUp) throw error;
      definition.handlers.length = definition.derived.length = 0;
    }
    assertions.attachChoices(plan.assertions);
    secrets.endSetUp();

    definition.close();
    const keys = new Set<string>();
    const steps = new Map<HandlerBuilder | DerivedBuilder, Step[]>();
    for (const handler of definition.handlers) {
      const own = scriptsOf(handler, definition).map((script) => {
        if (keys.has(script.name)) throw new SpecError(`${script.name} is the name of a gate's twin.`, script.site);
        return new HandlerStep(script, stage, keys.add(script.name).size);
      });
      // A gate that lets nobody through refuses outsiders too, so its twin proves something only if the role succeeds.
      for (const twin of own.slice(1)) twin.witness = own[0].witness;
      steps.set(handler, own);
    }
    for (const derived of definition.derived) {
      if (keys.has(derived.name)) throw new SpecError(`Two steps are named ${derived.name}.`, derived.site);
      steps.set(derived, [derived.step(stage, keys.add(derived.name).size)]);
    }
    runtime.addOracle(new Invariants(stage));
    runtime.seal(open.oracles ?? [], definition.actors);
    system.endSetUp();
    return { ...stage, script, options, assertions, adapters, steps };
  } catch (error) {
    throw script.blame(error, definition.names);
  }
}
