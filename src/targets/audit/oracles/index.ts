/** The checks of an audit. A new one is a file in this folder and a line here. */

import { accounting } from "./accounting.ts";
import type { AuditCheck } from "./check.ts";
import { dilution } from "./dilution.ts";
import { lockout } from "./lockout.ts";
import { loss } from "./loss.ts";
import { profit } from "./profit.ts";
import { reentry } from "./reentry.ts";
import { takeover } from "./takeover.ts";

/** A sequence is reported by the first that it fails, so the one that says most about the cause comes first. */
export const CHECKS: readonly AuditCheck[] = [takeover, profit, loss, lockout, reentry, dilution, accounting];
