/** A tree of counts, in a shape of the target's choosing. The search only adds such trees up. */
export type Counters = { [name: string]: number | Counters | undefined };

/** It has no prototype, since users choose some of the names. */
export function noCounters(): Counters {
  return Object.create(null);
}

export function addCounters(total: Counters, more: Counters): void {
  for (const name in more) {
    const count = more[name];
    if (typeof count === "number") total[name] = ((total[name] as number | undefined) ?? 0) + count;
    else if (count !== undefined) {
      total[name] ??= noCounters();
      addCounters(total[name] as Counters, count);
    }
  }
}
