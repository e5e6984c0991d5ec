/** Checks the options of a spec and of its targets, which no compiler has seen. */

import * as v from "valibot";
import { InputError } from "../../support/errors.ts";
import type { Budget, SpecOptions } from "./api/spec.ts";

const COUNT = "a whole number above 0";
const count = v.optional(v.pipe(v.number(COUNT), v.safeInteger(COUNT), v.minValue(1, COUNT)));
const name = v.pipe(v.string("a name"), v.regex(/^[^\p{Cc}]+$/u, "a name on one line"));
const budget = { name, calls: count, iterations: count, sequenceLength: count };
const SEED = "a whole number from 0 to 2^64 - 1";

const specOptions = v.strictObject({
  ...budget,
  description: v.optional(v.string("text")),
  contracts: v.optional(v.array(v.string("a contract's name"), "a list of names")),
  seed: v.optional(
    v.pipe(
      v.union([v.bigint(), v.pipe(v.number(), v.safeInteger(SEED))], SEED),
      v.check((seed) => seed >= 0 && seed < 2n ** 64n, SEED),
    ),
  ),
  regressionPrefix: v.optional(
    v.pipe(v.string("text"), v.regex(/^[A-Za-z][A-Za-z0-9-]{0,39}$/, "letters, digits and dashes, as in CT-REG")),
  ),
});

const SECONDS = "a number of seconds above 0";
const adapterOptions = v.strictObject({
  timeout: v.optional(v.pipe(v.number(SECONDS), v.finite(SECONDS), v.gtValue(0, SECONDS))),
  stateless: v.optional(v.boolean("true or false")),
  trusted: v.optional(v.boolean("true or false")),
  copy: v.optional(v.function("a function")),
  refusals: v.optional(v.array(v.string("an exception's name or code"), "a list of names")),
});

function parse<Output>(schema: v.GenericSchema<unknown, Output>, options: unknown, place: string): Output {
  const result = v.safeParse(schema, options);
  if (result.success) return result.output;
  const [issue] = result.issues;
  const key = v.getDotPath(issue);
  if (!key) throw new InputError(`${place}: spec() takes a name, or an object of options.`);
  if (issue.type !== "strict_object") throw new InputError(`${place}: the option ${key} must be ${issue.message}.`);
  throw new InputError(
    `${place}: ${issue.expected === "never" ? `there is no option ${key}` : `the option ${key} is missing`}.`,
  );
}

export function readOptions(options: unknown, path: string): SpecOptions {
  return parse(specOptions, options, path);
}

export function readAdapterOptions(options: object, place: string): void {
  parse(adapterOptions, options, place);
}

export function readBudget(options: object, place: string): Budget {
  const { name: _, ...rest } = parse(v.strictObject(budget), options, place);
  return rest;
}
