/** Global invariants. One whose reads have not changed since it last held is not run again, and counts as checked. */

import type { Rule } from "./definition.ts";
import type { Stage } from "./step.ts";
import type { Watch } from "./system.ts";

interface Watched {
  rule: Rule<() => unknown>;
  watch: Watch;
  held: boolean;
  /** Of its last run, and so of any that is skipped. */
  cost: number;
  /** It is false after set-up, so no step is to blame for it. */
  brokenFromStart: boolean;
}

export class Invariants {
  private readonly stage: Stage;
  private readonly all: Watched[];

  constructor(stage: Stage) {
    this.stage = stage;
    this.all = stage.definition.invariants.map((rule) => ({
      rule,
      watch: stage.world.watch(),
      held: false,
      cost: 0,
      brokenFromStart: false,
    }));
  }

  forget(): void {
    for (const watched of this.all) watched.held = false;
  }

  /** Runs all of them in the state after set-up. Returns one whose answer differs from the first time. */
  checkStart(isFirst: boolean): Rule<unknown> | undefined {
    let changed: Rule<unknown> | undefined;
    for (const watched of this.all) {
      this.evaluate(watched);
      if (isFirst) watched.brokenFromStart = !watched.held;
      else if (watched.brokenFromStart === watched.held) changed = watched.rule;
    }
    return changed;
  }

  /**
   * The search only ever stands in states where they held, so a step that changed nothing cannot break them. Whether
   * a watch is stale depends on the worker's past, which must not show: so a skipped run is charged all the same, and
   * none is skipped while comparisons are logged.
   */
  checkAfterStep(changed: boolean, probe: boolean): void {
    for (const watched of this.all) {
      if (watched.brokenFromStart) continue;
      if (changed && (probe || !watched.held || watched.watch.stale)) this.evaluate(watched);
      else {
        this.stage.judge.count(watched.rule.property);
        if (changed) this.stage.system.cost += watched.cost;
      }
    }
  }

  private evaluate(watched: Watched): void {
    const { system } = this.stage;
    const before = system.cost;
    watched.watch.begin();
    watched.held = this.stage.judge.check(watched.rule, "", watched.rule.run);
    watched.watch.end();
    watched.cost = system.cost - before;
  }
}
