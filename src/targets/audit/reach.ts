/** What an audit tells beside its findings: who may call what, and what it never got through. */

import type { Unreached } from "../results.ts";
import type { Summary } from "../runtime/summary.ts";
import type { AccessRow, AuditedSystem } from "./system.ts";

export type { Unreached };

export interface AuditReach {
  access: AccessRow[];
  unreached: Unreached[];
}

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
