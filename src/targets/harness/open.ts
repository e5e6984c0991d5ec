import type { Subject } from "../subject.ts";
import type { HarnessPlan } from "./plan.ts";

export declare function openHarness(plan: HarnessPlan): Promise<Subject>;
