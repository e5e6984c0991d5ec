/** `cupel audit`: a run as any other, whose targets the audit plans and whose budget they share. */

import { AUDIT_FLAGS } from "../flags/audit.ts";
import type { FlagValues } from "../flags/flag.ts";
import type { Run } from "../report/model.ts";
import { runFuzz, type SearchCommand } from "./fuzz.ts";
import type { FuzzOptions } from "./options.ts";

export interface AuditOptions extends FuzzOptions, FlagValues<typeof AUDIT_FLAGS> {}

// An empty list of set-ups is how a stored finding says that it is an audit's.
const AUDIT: SearchCommand = { name: "audit", flags: AUDIT_FLAGS, stored: { setups: [] } };

/** It prints nothing and never throws: what went wrong is in `report.errors`. */
export async function runAudit(path: string, options: AuditOptions = {}): Promise<Run> {
  return runFuzz(path, options, AUDIT);
}
