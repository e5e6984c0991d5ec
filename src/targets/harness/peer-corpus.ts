import type { StoredCall, Subject } from "../subject.ts";
import type { PlannedHarness } from "./planner.ts";

export declare function loadPeerCorpora(planned: PlannedHarness, subject: Subject): Promise<{ sequences: StoredCall[][]; notes: string[] }>;
