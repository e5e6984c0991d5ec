/** What a spec's function declares, as it runs. */

import { keccak, toHex } from "../../../support/bytes.ts";
import { type Property as CountedProperty, newProperty } from "../../runtime/stats.ts";
import type { Address, Hex } from "../api/contracts.ts";
import type { Handler } from "../api/handler.ts";
import type { Rules, TargetOptions } from "../api/spec.ts";
import type { DerivedBuilder } from "./derived.ts";
import { here, requireFunction, type Site, SpecError } from "./errors.ts";
import { HandlerBuilder } from "./handler.ts";
import { Model } from "./model.ts";
import { Names } from "./names.ts";

export interface Property extends CountedProperty {
  readonly site: Site;
}

/** A function of the spec that answers for a property. */
export interface Rule<Run> {
  readonly property: Property;
  readonly run: Run;
  readonly site: Site;
}

export interface TargetDefinition extends TargetOptions {
  name: string;
  site?: Site;
}

export const ACTOR_WEI = 10n ** 27n;

export function actorAddress(name: string): Address {
  return `0x${hash(`cupel actor ${name}`).slice(-40)}`;
}

export class Definition {
  readonly model = new Model();
  readonly names = new Names();
  readonly actors: Address[] = [];
  readonly handlers: HandlerBuilder[] = [];
  /** Controls and tamperings. */
  readonly derived: DerivedBuilder[] = [];
  readonly invariants: Rule<() => unknown>[] = [];
  readonly endChecks: Rule<() => unknown>[] = [];
  readonly objectives: { name: string; value(): unknown; site: Site }[] = [];
  readonly targets: TargetDefinition[] = [];
  readonly properties = new Map<string, Property>();
  /** Called for each actor, for each label, and for each handler with a secret input. */
  onActor: (address: Address) => void = () => {};
  onLabel: (value: Hex, name: string) => void = () => {};
  onSecret: () => void = () => {};
  #open = true;

  /** Finds or makes the property of a label. */
  property(label: string, site: Site = here()): Property {
    const [id, description] = splitLabel(label, "V-1: The vault holds its total");
    const property = this.properties.get(id) ?? { ...newProperty(id, description), site };
    if (description && property.description && description !== property.description) {
      throw new SpecError(`${id} already stands for "${property.description}". Use another id, or the id alone.`, site);
    }
    property.description ??= description;
    this.properties.set(id, property);
    return property;
  }

  rule<Run>(label: string, run: Run): Rule<Run> {
    const site = here();
    return { property: this.property(label, site), run: requireFunction(run, `The check of ${label}`), site };
  }

  label<Value extends Hex>(name: string, value: Value): Value {
    if (typeof value !== "string" || !/^0x[0-9a-f]*$/i.test(value)) {
      throw new SpecError(`label() takes a name and then an address or other hex, but got ${this.names.show(value)}.`);
    }
    const lowerCase = value.toLowerCase() as Value;
    this.names.set(lowerCase, name);
    this.onLabel(lowerCase, name);
    return lowerCase;
  }

  actor(name: string, at?: Address): Address {
    if (typeof name !== "string" || name === "") throw new SpecError("An actor needs a name.");
    if (at !== undefined && !/^0x[0-9a-f]{40}$/i.test(at))
      throw new SpecError(`${name} must be at an address, not at ${at}.`);
    const known = this.actors.find((actor) => this.names.get(actor) === name);
    const address = (at?.toLowerCase() ?? known ?? actorAddress(name)) as Address;
    if (this.actors.includes(address)) return address;
    this.onActor(address);
    return this.adopt(name, address);
  }

  /** Makes an actor of an account as it is. */
  adopt(name: string, address: Address): Address {
    this.actors.push(address);
    return this.label(name, address);
  }

  /** Declarations belong to set-up. */
  requireOpen(what: string): void {
    if (!this.#open) throw new SpecError(`${what} can only be called while the spec is being set up.`);
  }

  close(): void {
    this.#open = false;
  }

  /** The spec's view of this. */
  rules(): Rules {
    const declaring =
      <Args extends unknown[], Result>(name: string, declare: (...args: Args) => Result) =>
      (...args: Args): Result => {
        this.requireOpen(`s.${name}()`);
        return declare(...args);
      };
    return {
      actor: declaring("actor", (name: string, at?: Address) => this.actor(name, at)),
      actors: declaring("actors", (...names: string[]) => names.map((name) => this.actor(name))) as never,
      label: declaring("label", <Value extends Hex>(name: string, value: Value) => this.label(name, value)),
      hash: (text) => (this.#open ? this.label(text, hash(text)) : hash(text)),
      model: declaring("model", <State extends object>(initial: State) => this.model.add(initial)),
      handler: declaring("handler", (label: string) => this.#addHandler(label) as Handler),
      invariant: declaring("invariant", (label: string, holds: () => boolean) => {
        this.invariants.push(this.rule(label, holds));
      }),
      atEnd: declaring("atEnd", (label: string, holds: () => boolean) => {
        this.endChecks.push(this.rule(label, holds));
      }),
      maximize: declaring("maximize", (name: string, value: () => bigint) => {
        if (typeof name !== "string" || name === "" || this.objectives.some((other) => other.name === name)) {
          throw new SpecError("s.maximize() takes a name that no other value to maximise has.");
        }
        this.objectives.push({ name, value: requireFunction(value, "The value"), site: here() });
      }),
      target: declaring("target", (name: string, options?: TargetOptions) => {
        if (this.targets.some((target) => target.name === name)) throw new SpecError(`Two targets are named ${name}.`);
        this.targets.push({ ...options, name, site: here() });
      }),
    };
  }

  #addHandler(label: string): unknown {
    const [name, purpose] = splitLabel(label, "deposit: Moves tokens into the vault");
    if (this.handlers.some((handler) => handler.name === name)) throw new SpecError(`Two handlers are named ${name}.`);
    const handler = new HandlerBuilder(this, name, purpose);
    this.handlers.push(handler);
    return handler;
  }
}

export function splitLabel(label: string, example: string): [name: string, description: string | undefined] {
  const [, name, description] = /^([^:\p{Cc}]+)(?::(.*))?$/su.exec(typeof label === "string" ? label.trim() : "") ?? [];
  if (!name) throw new SpecError(`Expected a name, perhaps with a description, as in "${example}".`);
  return [name.trim(), description?.trim() || undefined];
}

function hash(text: string): Hex {
  return toHex(keccak(text));
}
