/** Turns a handler's rows into the rules of its step, and derives the twin that outsiders call. */

import type { Definition, Property } from "./definition.ts";
import { SpecError } from "./errors.ts";
import type { GateRow, HandlerBuilder, InputRow, Inputs } from "./handler.ts";
import type { StepRules } from "./handler-step.ts";

/** Outsiders all meet the same refusal, so they need fewer steps than the role does. */
const TWIN_WEIGHT = 0.25;

export function rulesOf(handler: HandlerBuilder, definition: Definition): StepRules[] {
  const { name, purpose, site, rows } = handler;
  const { call, guards, ids, gate } = rows;
  if (!call) throw new SpecError(`The handler ${name} has no call().`, site);
  const drawsCaller = rows.inputs.some((input) => input.name === "caller");
  const inputs = drawsCaller ? rows.inputs : [...rows.inputs, { name: "caller", source: [...definition.actors], site }];
  let fallback = `${name}.guards: It reverts with the error of the first guard that fails, and otherwise succeeds`;
  if (rows.mayRevert)
    fallback = `${name}.guards: It reverts with the error of the first guard that fails, and fails no assert`;
  if (guards.length === 0)
    fallback = rows.mayRevert ? `${name}.asserts: No assert fails` : `${name}.succeeds: It never reverts`;
  const property = (label: string | undefined): Property =>
    definition.property(label ?? ids.rightError ?? fallback, site);
  const mustSucceed = property(rows.mustFail ? ids.mustRevert : ids.mustSucceed);
  const rules: StepRules = {
    ...rows,
    name,
    purpose,
    site,
    call,
    inputs,
    callers: drawsCaller ? undefined : "any actor",
    rightError: guards.length > 0 ? property(ids.rightError) : mustSucceed,
    mustRevert: guards.length > 0 ? property(ids.mustRevert) : mustSucceed,
    mustSucceed,
    ofRefusals: guards.length > 0 ? [ids.rightError, ids.mustRevert].flatMap((id) => (id ? property(id) : [])) : [],
  };
  return gate ? [rules, twinOf(rules, gate, definition)] : [rules];
}

function twinOf(rules: StepRules, gate: GateRow, definition: Definition): StepRules {
  const fallback = `${rules.name}.gate: Every actor outside the role is refused, and changes nothing`;
  const property = (label: string | undefined): Property =>
    definition.property(label ?? gate.ids.rightError ?? fallback, gate.site);
  const mustRevert = property(gate.ids.mustRevert);
  return {
    ...rules,
    name: `${rules.name}Unauthorized`,
    purpose: `Outsiders get ${gate.error}`,
    site: gate.site,
    inputs: rules.inputs.map((input) => (input.name === "caller" ? outsiders(input, definition) : input)),
    callers: "every other actor",
    weight: rules.weight * TWIN_WEIGHT,
    guards: [...rules.guards.slice(0, gate.position), { ...gate, fails: (inputs) => gate.fails(inputs) || true }],
    rightError: property(gate.ids.rightError),
    mustRevert,
    mustSucceed: mustRevert,
    mustFail: true,
    ofRefusals: [],
    noChange: property(gate.ids.noChange),
    changes: [],
    updates: [],
    checks: [],
  };
}

function outsiders(role: InputRow, definition: Definition): InputRow {
  const outside = (members: unknown): string[] => {
    if (!Array.isArray(members)) throw new SpecError("A role is an address, or an array of addresses.", role.site);
    const inside = members.map((member) => String(member).toLowerCase());
    return definition.actors.filter((actor) => !inside.includes(actor));
  };
  const live = definition.model.find(role.source);
  if (live) return { ...role, source: () => outside(live) };
  const { source } = role;
  if (typeof source === "function") return { ...role, source: (inputs: Inputs) => outside(source(inputs)) };
  if (outside(source).length === 0) {
    throw new SpecError("Every actor has this role, so the gate cannot be tested. Add an actor.", role.site);
  }
  return { ...role, source: outside(source) };
}
