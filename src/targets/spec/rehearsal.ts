/**
 * Tries a spec out before the search. The same steps must give the same results when they are run again, which they
 * do not if the spec keeps state outside its model, and on a second set-up, which they do not if that is random.
 */

import { toHex } from "../../chain/index.ts";
import { encodeValues, rangeOf, type Value, zeroValue } from "../../search/codec.ts";
import { Random } from "../../search/random.ts";
import type { Call, Param } from "../../search/target.ts";
import { doesNotRepeat } from "./core/errors.ts";
import type { Instance } from "./instance.ts";
import type { SpecPlan } from "./plan.ts";
import { SpecSubject } from "./subject.ts";

const MAX_STEPS = 60;
/** About a tenth of a second. */
const MAX_COST = 2e9;

export function rehearse(plans: readonly SpecPlan[], first: Instance, second: Instance): void {
  const refuse = (what: string): unknown => first.script.blame(doesNotRepeat(what));
  if (show(first.runtime.chainState.setUpWrites()) !== show(second.runtime.chainState.setUpWrites()))
    throw refuse("two set-ups differ");
  for (const plan of plans) {
    first.runtime.state.reset();
    second.runtime.state.reset();
    const subject = new SpecSubject(plan, first);
    if (subject.skipped !== undefined) continue;
    const expected = perform(subject, first);
    for (const again of [perform(subject, first), perform(new SpecSubject(plan, second), second)]) {
      const step = expected.find(({ result }, index) => result !== again[index]?.result);
      if (step) throw refuse(`the same steps gave another result at ${step.handler}`);
    }
    subject.reset();
    subject.check("start");
  }
}

function perform(subject: SpecSubject, { system, definition }: Instance): { handler: string; result: string }[] {
  const random = new Random(1n);
  const results: { handler: string; result: string }[] = [];
  subject.reset();
  subject.beginBatch([]);
  for (let cost = 0; results.length < MAX_STEPS && cost < MAX_COST; ) {
    const action = random.index(subject.actions.length);
    const { key, params } = subject.actions[action];
    const call: Call = {
      action,
      words: encodeValues(
        params,
        params.map((param) => smallValue(param, random)),
      ),
    };
    const before = system.evm.state.snapshot();
    const step = subject.run(call, false);
    cost += step.cost;
    const seen = [step.verdict, step.failures.map((failure) => failure.key), system.evm.state.changes(before)];
    results.push({ handler: key, result: show([...seen, Buffer.from(definition.model.save()).toString()]) });
  }
  return results;
}

function smallValue(param: Param, random: Random): Value {
  if (param.kind === "choice") return BigInt(random.index(param.count));
  if (param.kind !== "uint") return zeroValue(param);
  const [min, max] = rangeOf(param);
  return min + (random.wide(3) % (max - min + 1n));
}

function show(value: unknown): string {
  return JSON.stringify(value, (_, member) => {
    return typeof member === "bigint" ? `${member}` : member instanceof Uint8Array ? toHex(member) : member;
  });
}
