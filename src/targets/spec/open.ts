import type { Chain } from "../../chain/index.ts";
import type { Subject } from "../subject.ts";
import { instantiate } from "./instance.ts";
import type { SpecPlan } from "./plan.ts";
import { SpecScript } from "./script.ts";
import { SpecSubject } from "./subject.ts";

export async function openSpec(plan: SpecPlan, { onChain }: { onChain?(chain: Chain): void } = {}): Promise<Subject> {
  return new SpecSubject(plan, await instantiate(new SpecScript(plan.path, plan.bundle), plan, onChain));
}
