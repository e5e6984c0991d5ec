import type { Subject } from "../subject.ts";
import { instantiate } from "./instance.ts";
import type { SpecPlan } from "./plan.ts";
import { SpecScript } from "./script.ts";
import { SpecSubject } from "./subject.ts";

export async function openSpec(plan: SpecPlan): Promise<Subject> {
  return new SpecSubject(plan, await instantiate(new SpecScript(plan.path, plan.bundle), plan));
}
