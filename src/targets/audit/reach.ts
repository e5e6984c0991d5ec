/** What an audit tells beside its findings: who may call what, and what it never got through. */

import { counted } from "../../support/numbers.ts";
import type { Unreached } from "../results.ts";
import type { Summary } from "../runtime/summary.ts";
import type { AccessRow, AuditedSystem } from "./system.ts";

export type { Unreached };

export interface AuditReach {
  access: AccessRow[];
  unreached: Unreached[];
}

/** An audit in which fewer of the functions ever succeeded, for anyone, has tested next to nothing. */
const MIN_REACHED_SHARE = 0.2;
const MAX_CAUSES = 10;

/** The search's outcomes correct the table: it may get through where the first tries did not. */
export function reachOf(system: AuditedSystem, { handlers }: Summary): AuditReach {
  const unreached: Unreached[] = [];
  const access = system.access.map((row): AccessRow => {
    const { calls = 0, successes = 0, reverts = {} } = handlers.find(({ name }) => name === row.function) ?? {};
    if (successes > 0) return row.access === "unknown" ? { ...row, access: "anyone" } : row;
    if (row.access === "unknown" || row.access === "holder") {
      const guard = Object.keys(reverts)[0] ?? row.error;
      unreached.push({ function: row.function, calls, guard, ...(row.access === "holder" && { byOthers: true }) });
    }
    return row;
  });
  return { access, unreached };
}

/** A sound system may refuse all that the outsider tries. Nothing was audited only if nobody else gets through either. */
export function whyVacuous({ access, unreached }: AuditReach): string | undefined {
  const reached = access.length - unreached.filter(({ byOthers }) => !byOthers).length;
  if (reached > 0 && reached >= MIN_REACHED_SHARE * access.length) return undefined;
  const causes = unreached
    .slice(0, MAX_CAUSES)
    .map(({ function: key, guard }) => `\n  ${key}: ${guard ?? "never called"}`);
  return `Only ${reached} of ${counted(access.length, "function")} ever succeeded, so next to nothing was audited.${causes.join("")}`;
}

/** Adds one system's rows to those of the others. Of two rows for a function, the one that knows more stays. */
export function mergeReach(all: AuditReach, added: AuditReach): AuditReach {
  // Where the outsider was refused at first, it may have got through only by taking the role.
  const rank = ({ access, error }: AccessRow): number =>
    ["unknown", "holder", "later", "role", "anyone"].indexOf(access === "anyone" && error ? "later" : access);
  const rows = new Map(all.access.map((row) => [row.function, row]));
  for (const row of added.access) {
    const other = rows.get(row.function) ?? row;
    const writes = [...new Set([...other.writes, ...row.writes])].sort();
    rows.set(row.function, { ...(rank(row) > rank(other) ? row : other), writes });
  }
  const isReachedIn = ({ access, unreached }: AuditReach, key: string): boolean =>
    access.some((row) => row.function === key) && !unreached.some((one) => one.function === key);
  const stillUnreached = all.unreached.filter((one) => !isReachedIn(added, one.function));
  const fresh = added.unreached.filter((one) => !all.access.some((row) => row.function === one.function));
  return { access: [...rows.values()], unreached: [...stillUnreached, ...fresh] };
}
