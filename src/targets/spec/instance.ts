/** Wires a spec to a chain, and runs its function. Whatever extends the spec API is plugged in here. */

import { enableForks } from "../../chain/forks.ts";
import { Chain } from "../../chain/index.ts";
import type { SpecOptions } from "./api/spec.ts";
import { SpecAssertions } from "./assertions/index.ts";
import { Definition } from "./core/definition.ts";
import { SpecError } from "./core/errors.ts";
import type { HandlerBuilder } from "./core/handler.ts";
import { HandlerStep } from "./core/handler-step.ts";
import { Judge } from "./core/judge.ts";
import { scriptsOf } from "./core/scripts.ts";
import type { Stage, Step } from "./core/step.ts";
import { World } from "./core/world.ts";
import { onChain } from "./onchain/on-chain.ts";
import { ChainSystem } from "./onchain/system.ts";
import { readOptions } from "./options.ts";
import type { SpecPlan } from "./plan.ts";
import type { SpecScript } from "./script.ts";

/** A spec that has been set up. */
export interface Instance extends Stage {
  readonly script: SpecScript;
  readonly options: SpecOptions;
  readonly system: ChainSystem;
  readonly assertions: SpecAssertions;
  /** In the order of the spec. */
  readonly steps: ReadonlyMap<HandlerBuilder, readonly Step[]>;
}

export async function instantiate(
  script: SpecScript,
  { build, fork, assertions: choices }: Pick<SpecPlan, "build" | "fork" | "assertions">,
  onNewChain?: (chain: Chain) => void,
): Promise<Instance> {
  const spec = script.load();
  const options = readOptions(spec.options, script.path);
  const definition = new Definition();
  try {
    const chain = new Chain(build);
    onNewChain?.(chain);
    const system = new ChainSystem(chain, definition.names);
    const world = new World(definition.model, system);
    const stage = { definition, system, world, judge: new Judge(system, definition.names) };
    const onTheChain = onChain(system, definition);
    const settleForks = enableForks(chain, fork);
    const assertions = new SpecAssertions(stage);
    await spec.define({ ...definition.rules(), ...onTheChain, ...assertions.api() });
    assertions.attachChoices(choices);
    settleForks();

    definition.close();
    const keys = new Set<string>();
    const steps = new Map<HandlerBuilder, Step[]>();
    for (const handler of definition.handlers) {
      const own = scriptsOf(handler, definition).map((script) => {
        if (keys.has(script.name)) throw new SpecError(`${script.name} is the name of a gate's twin.`, script.site);
        return new HandlerStep(script, stage, keys.add(script.name).size);
      });
      steps.set(handler, own);
    }
    world.seal();
    return { ...stage, script, options, assertions, steps };
  } catch (error) {
    throw script.blame(error, definition.names);
  }
}
