import type { OpenOptions } from "../runtime/target-plan.ts";
import { instantiate } from "./instance.ts";
import type { SpecPlan } from "./plan.ts";
import { SpecScript } from "./script.ts";
import { SpecSubject } from "./subject.ts";

export async function openSpec(plan: SpecPlan, options: OpenOptions = {}): Promise<SpecSubject> {
  return new SpecSubject(plan, await instantiate(new SpecScript(plan.path, plan.bundle), plan, options));
}
