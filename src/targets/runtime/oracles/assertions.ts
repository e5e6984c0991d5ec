/** Transaction assertions in Solidity, as an oracle. */

import { AssertionMonitor } from "../../../assertions/monitor.ts";
import type { Oracle, Remarks } from "../oracle.ts";
import type { Runtime } from "../runtime.ts";
import { newProperty, type Property } from "../stats.ts";
import type { Warning } from "../warnings.ts";

export class AssertionOracle implements Oracle {
  /** Assertions are attached to it during set-up. */
  readonly monitor: AssertionMonitor;
  readonly #runtime: Runtime;
  #properties: Property[] | undefined;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.monitor = new AssertionMonitor(runtime.chain, {
      ran: (index) => {
        runtime.cost += runtime.evm.lane.gasUsed;
        this.properties[index].checks++;
      },
      failed: (key) => runtime.failures.note(key),
      report: (failure) => void runtime.failures.reported.push(failure),
      unsupported: (message) => runtime.warn("unknown-precompile", message),
    });
  }

  /** Ask only after set-up. An assertion runs only after a call that succeeded, so it needs no other. */
  get properties(): readonly Property[] {
    this.#properties ??= this.monitor.functions().map(({ name, description }) => newProperty(name, description, []));
    return this.#properties;
  }

  beginBatch(): void {
    this.monitor.beginBatch();
  }

  beforeTransaction(): void {
    this.monitor.begin();
  }

  afterTransaction(): void {
    this.monitor.check(this.#runtime.explaining);
  }

  summarize(checksOf: (property: Property) => number): Remarks {
    const warnings = this.monitor.functions().flatMap(({ name, adopter, inert }, index): Warning[] => {
      const own = inert.map((text): Warning => ({ code: "inert-trigger", message: `${name}: ${text}` }));
      const message = `${name} was never triggered on ${this.#runtime.chain.nameOf(adopter)}.`;
      return checksOf(this.properties[index]) > 0 ? own : [...own, { code: "never-triggered", message }];
    });
    return { warnings };
  }
}
