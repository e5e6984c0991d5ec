import { auditReport } from "../report/audit.ts";
import { type AuditOptions, runAudit } from "../run/audit.ts";
import { searchCommand } from "./fuzz-command.ts";

export function auditCommand(path: string, flags: AuditOptions): Promise<number> {
  return searchCommand(flags, (options) => runAudit(path, options), auditReport);
}
