/** The targets of a spec, and what belongs to each. */

import type { Warning } from "../runtime/warnings.ts";
import type { Property, TargetDefinition } from "./core/definition.ts";
import { SpecError } from "./core/errors.ts";
import type { SpecStep } from "./core/step.ts";
import type { Instance } from "./instance.ts";

export function targetsOf({ definition, options }: Instance): TargetDefinition[] {
  return definition.targets.length > 0 ? definition.targets : [{ name: options.name }];
}

export function whySkipped(instance: Instance, name: string): string | undefined {
  try {
    return instance.adapters.whySkipped(targetsOf(instance).find((target) => target.name === name) ?? { name });
  } catch (error) {
    throw instance.script.blame(error);
  }
}

export function stepsOf(instance: Instance, name: string): SpecStep[] {
  const target = targetsOf(instance).find((candidate) => candidate.name === name);
  const refuse = (message: string): unknown => instance.script.blame(new SpecError(message, target?.site));
  if (!target) throw refuse(`The spec does not repeat: this time it has no target ${name}.`);
  if (whySkipped(instance, name) !== undefined) return [];
  const { handlers = [...instance.steps.keys()] } = target;
  if (!Array.isArray(handlers) || !handlers.every((handler) => instance.steps.has(handler))) {
    throw refuse(`The handlers of ${name} must be a list of what s.handler(), s.control() or s.tamper() returned.`);
  }
  if (handlers.length === 0) throw refuse(`${name} has no handler, so it would test nothing.`);
  const steps = [...new Set(handlers)].flatMap((handler) => instance.steps.get(handler) ?? []);
  return [...steps, ...instance.assertions.bundleOf(steps), ...instance.hostile.reentryOf(steps)];
}

/** All but those that only the steps of other targets answer for, sorted by id. */
export function propertiesOf({ definition, steps: everyStep }: Instance, steps: readonly SpecStep[]): Property[] {
  const ofSteps = (list: readonly SpecStep[]): Set<Property> => new Set(list.flatMap((step) => step.properties));
  const own = ofSteps(steps);
  for (const { property } of [...definition.invariants, ...definition.endChecks]) own.add(property);
  const anywhere = ofSteps([...everyStep.values()].flat());
  return [...definition.properties.values()]
    .filter((property) => own.has(property) || !anywhere.has(property))
    .sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1));
}

/** A property that only steps answer for has been checked once the witness of one of them has succeeded. */
export function noteWitnesses({ definition }: Instance, steps: readonly SpecStep[]): void {
  const global = new Set(definition.invariants.map(({ property }) => property));
  for (const property of new Set(steps.flatMap((step) => step.properties))) {
    if (global.has(property)) continue;
    const witnesses = steps
      .filter((step) => step.properties.includes(property))
      .map((step) => step.witnessOf?.(property));
    property.needs = witnesses.every((witness) => witness !== undefined) ? witnesses : [];
  }
}

export function unusedHandlers(instance: Instance): Warning[] {
  if (targetsOf(instance).some(({ name }) => whySkipped(instance, name))) return [];
  const used = new Set(targetsOf(instance).flatMap(({ name }) => stepsOf(instance, name)));
  const unused = [...instance.steps].filter(([, steps]) => !steps.some((step) => used.has(step)));
  return unused.map(([{ name }]) => ({ code: "unused-handler", message: `No target has the handler ${name}.` }));
}

/** Ids that the spec gives come before the default ones, and V-9 comes before V-10. */
function sortKey({ name: id }: Property): string {
  return (
    Number(/\.(guards|gate|succeeds|asserts)$/.test(id)) + id.replace(/\d+/g, (digits) => digits.padStart(20, "0"))
  );
}
