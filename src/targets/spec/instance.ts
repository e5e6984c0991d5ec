/** Wires a spec to a chain, and runs its function. Whatever extends the spec API is plugged in here. */

import { optimiseJavaScriptEarly } from "../../evm/index.ts";
import { type ChainPlan, openChain } from "../runtime/open-chain.ts";
import { Runtime } from "../runtime/runtime.ts";
import type { OpenOptions } from "../runtime/target-plan.ts";
import { SpecAdapters } from "./adapters/index.ts";
import type { SpecOptions } from "./api/spec.ts";
import { SpecAssertions } from "./assertions/index.ts";
import { ControlBuilder } from "./controls/control.ts";
import { Definition } from "./core/definition.ts";
import type { DerivedBuilder } from "./core/derived.ts";
import { endChecks } from "./core/end-checks.ts";
import { SpecError } from "./core/errors.ts";
import type { HandlerBuilder } from "./core/handler.ts";
import { HandlerStep } from "./core/handler-step.ts";
import { Invariants } from "./core/invariants.ts";
import { objectives } from "./core/objectives.ts";
import { PropertyChecker } from "./core/property-checker.ts";
import type { SpecContext, SpecStep } from "./core/step.ts";
import { rulesOf } from "./core/step-rules.ts";
import { SpecHostileParties } from "./hostile/index.ts";
import { FIRST_BLOCK, onChain } from "./onchain/on-chain.ts";
import { ChainSystem } from "./onchain/system.ts";
import { readOptions } from "./options.ts";
import type { SpecPlan } from "./plan.ts";
import type { SpecScript } from "./script.ts";
import { SpecSecrets } from "./secrets/index.ts";
import { openSetUpOf } from "./set-up/plan.ts";
import { TamperingBuilder } from "./tampering/tampering.ts";

/** A spec that has been set up. */
export interface Instance extends SpecContext {
  readonly script: SpecScript;
  readonly options: SpecOptions;
  readonly system: ChainSystem;
  readonly assertions: SpecAssertions;
  readonly secrets: SpecSecrets;
  readonly adapters: SpecAdapters;
  readonly hostile: SpecHostileParties;
  /** In the order of the spec. */
  readonly steps: ReadonlyMap<HandlerBuilder | DerivedBuilder, readonly SpecStep[]>;
}

export async function instantiate(
  script: SpecScript,
  plan: ChainPlan & Pick<SpecPlan, "assertions" | "setUp" | "reentrancy">,
  open: OpenOptions = {},
): Promise<Instance> {
  optimiseJavaScriptEarly();
  const spec = script.load();
  const options = readOptions(spec.options, script.path);
  const definition = new Definition();
  try {
    const setUp = plan.setUp && openSetUpOf(plan, plan.setUp, open.onChain);
    const runtime = new Runtime(setUp?.deployment ?? openChain(plan, { environment: FIRST_BLOCK }, open.onChain));
    for (const input of setUp?.deployment.preimages ?? []) runtime.setUpPreimages.push(input);
    runtime.state.add(definition.model);
    const system = new ChainSystem(runtime, definition.names);
    const checker = new PropertyChecker(runtime, system, definition.names, definition.model);
    const secrets = new SpecSecrets({ definition, system, runtime, checker });
    const context = { definition, system, runtime, checker, secrets };
    definition.onSecret = () => secrets.enable();
    script.redact = checker.redact = (text) => secrets.redact(text);
    const adapters = new SpecAdapters(context, script);
    const onTheChain = onChain(system, definition, setUp);
    const hostile = new SpecHostileParties(context);
    const assertions = new SpecAssertions(context);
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
        ...hostile.api(onTheChain),
        control: deriving(ControlBuilder),
        tamper: deriving(TamperingBuilder),
      });
    } catch (error) {
      // Set-up could not do without a missing adapter's answer. Its targets are skipped, so they need no steps.
      if (!adapters.missedInSetUp) throw error;
      definition.handlers.length = definition.derived.length = 0;
    }
    if (plan.reentrancy) hostile.makeReentrant(definition.actors);
    assertions.attachChoices(plan.assertions);
    secrets.endSetUp();

    definition.close();
    const keys = new Set<string>();
    const steps = new Map<HandlerBuilder | DerivedBuilder, SpecStep[]>();
    for (const handler of definition.handlers) {
      const own = rulesOf(handler, definition).map((script) => {
        if (keys.has(script.name)) throw new SpecError(`${script.name} is the name of a gate's twin.`, script.site);
        return new HandlerStep(script, context, keys.add(script.name).size);
      });
      // A gate that lets nobody through refuses outsiders too, so its twin proves something only if the role succeeds.
      for (const twin of own.slice(1)) twin.witness = own[0].witness;
      steps.set(handler, own);
    }
    for (const derived of definition.derived) {
      if (keys.has(derived.name)) throw new SpecError(`Two steps are named ${derived.name}.`, derived.site);
      steps.set(derived, [derived.step(context, keys.add(derived.name).size)]);
    }
    runtime.addOracle(new Invariants(context));
    if (definition.endChecks.length > 0) runtime.addOracle(endChecks(context, onTheChain.deployer));
    if (definition.objectives.length > 0) runtime.addOracle(objectives(context));
    runtime.seal(open.oracles ?? [], definition.actors);
    system.modes.settle({ phase: "look" });
    return { ...context, script, options, assertions, adapters, hostile, steps };
  } catch (error) {
    throw script.blame(error, definition.names);
  }
}
