/** A spec's assertions, in Solidity and in TypeScript: declares them, and runs them after each transaction. */

import type { AssertionChoice } from "../../../assertions/choice.ts";
import { AssertionMonitor, type AssertionSummary } from "../../../assertions/monitor.ts";
import type { Transaction } from "../../../assertions/transaction.ts";
import { ZERO_ADDRESS } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import { accountOf } from "../../../evm/index.ts";
import { InputError } from "../../../support/errors.ts";
import type { Rule } from "../core/definition.ts";
import { here, type Site, SpecError } from "../core/errors.ts";
import type { Stage } from "../core/step.ts";
import { functionOf, requireAddress } from "../onchain/contracts.ts";
import { enumConverter } from "../onchain/enums.ts";
import type { ChainSystem } from "../onchain/system.ts";
import type { Monitor } from "../onchain/transactor.ts";
import type { AttachOptions } from "./api.ts";
import { TransactionView } from "./seen.ts";

interface Trigger {
  account: Uint32Array;
  selector: number | undefined;
}

interface Written extends Rule<(transaction: unknown) => unknown> {
  /** Undefined for every transaction. */
  triggers: Trigger[] | undefined;
}

export class Watcher implements Monitor {
  readonly #stage: Stage;
  readonly #system: ChainSystem;
  readonly #monitor: AssertionMonitor;
  readonly #written: Written[] = [];
  readonly #site: Site = here();
  /** The calls so far of the transaction that is being joined. */
  #members: number | undefined;

  constructor(stage: Stage, system: ChainSystem) {
    this.#stage = stage;
    this.#system = system;
    this.#monitor = new AssertionMonitor(system.chain);
    system.monitors.push(this);
  }

  /** The last one that was checked or joined. */
  get transaction(): Transaction {
    return this.#monitor.transaction;
  }

  assertion(label: string, holds: (transaction: unknown) => unknown, { on }: { on?: unknown } = {}): void {
    if (on !== undefined && (!Array.isArray(on) || on.length === 0)) {
      throw new SpecError("`on` is a list of contracts or functions, as in [token.transfer, vault].");
    }
    this.#written.push({ ...this.#stage.definition.rule(label, holds), triggers: on?.flatMap(triggersOf) });
  }

  attach(name: string, adopter: unknown, { args, gas, dialect }: AttachOptions<string> = {}): void {
    const { chain, enums } = this.#system;
    if (dialect !== undefined && dialect !== "early" && dialect !== "current") {
      throw new SpecError(`The dialect is "early" or "current", not ${dialect}.`);
    }
    const artifact = chain.artifact(name);
    const inputs = artifact.abi.find((item) => item.type === "constructor")?.inputs ?? [];
    const converted = args && ((enumConverter(inputs, enums, "number")?.(args) ?? args) as unknown[]);
    this.#monitor.attach({ artifact, adopter: addressOf(adopter, "The adopter"), args: converted, gas, dialect });
  }

  /** From `--assertion`. */
  attachChoices(choices: readonly AssertionChoice[]): void {
    const loose = choices.find(({ adopter }) => adopter === undefined);
    if (loose) {
      const { name } = this.#system.chain.artifact(loose.artifact);
      throw new InputError(
        `A spec has no default adopter. Write --assertion ${name}@CONTRACT, or choose a --contract.`,
      );
    }
    this.#monitor.attachChoices(choices, ZERO_ADDRESS);
  }

  begin(): void {
    if (this.#members === undefined || this.#members === 0) this.#monitor.begin();
    if (this.#members !== undefined) this.#system.evm.lane.continues = this.#members++ > 0;
  }

  check(): void {
    if (this.#members === undefined) this.checkTransaction();
  }

  /** Makes one transaction of all that `run` sends. Returns how many calls that was. Nothing is checked. */
  join(run: () => void): number {
    this.#members = 0;
    try {
      run();
      return this.#members;
    } finally {
      this.#members = undefined;
      this.#system.evm.lane.continues = false;
    }
  }

  checkTransaction(): void {
    const system = this.#system;
    const { phase } = system;
    system.phase = "look";
    try {
      this.#checkAttached();
      this.#checkWritten();
    } finally {
      system.phase = phase;
    }
  }

  beginBatch(): void {
    this.#monitor.beginBatch([]);
  }

  drain(counters: Record<string, number>): void {
    this.#monitor.drainCounters(counters);
  }

  summarize(counters: Record<string, number>): AssertionSummary {
    return this.#monitor.summarize(counters);
  }

  #checkAttached(): void {
    const { judge } = this.#stage;
    const monitor = this.#monitor;
    monitor.muted = judge.muted;
    for (const failure of this.#system.isTracing ? monitor.explain() : monitor.check()) {
      if (!judge.breaches.some(({ key }) => key === failure.key)) judge.breaches.push({ ...failure, site: this.#site });
    }
    judge.failed ||= monitor.failed;
    this.#system.cost += monitor.cost;
  }

  #checkWritten(): void {
    const { judge } = this.#stage;
    const { transaction } = this.#monitor;
    const seen = new TransactionView(this.#system, transaction);
    for (const rule of this.#written) {
      if (rule.triggers?.every(({ account, selector }) => transaction.nextCall(0, account, selector) < 0)) continue;
      const known = judge.breaches.length;
      judge.check(rule, transaction.isBundle ? "a bundle" : "", () => rule.run(seen));
      const breach = judge.breaches.at(known);
      if (!breach) continue;
      if (transaction.isBundle) breach.plainKey = rule.property.id;
      // What it read inside the transaction is nothing that an exported test could read again.
      breach.evidence = undefined;
    }
  }
}

function addressOf(value: unknown, what: string): Address {
  return requireAddress(
    typeof value === "object" && value !== null && "address" in value ? value.address : value,
    what,
  );
}

function triggersOf(watched: unknown): Trigger[] {
  const fn = functionOf(watched);
  if (!fn) return [{ account: accountOf(addressOf(watched, "Each of `on`")).limbs, selector: undefined }];
  return fn.overloads.map(({ coder }) => ({ account: accountOf(fn.binding.address).limbs, selector: coder.selector }));
}
