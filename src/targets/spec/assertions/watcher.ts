/** A spec's assertions, in Solidity and in TypeScript: declares them, and runs them after each transaction. */

import type { AssertionChoice } from "../../../assertions/choice.ts";
import type { AssertionMonitor } from "../../../assertions/monitor.ts";
import type { RecordedTransaction } from "../../../assertions/transaction.ts";
import { ZERO_ADDRESS } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import { accountOf } from "../../../evm/index.ts";
import { InputError } from "../../../support/errors.ts";
import type { Oracle } from "../../runtime/oracle.ts";
import { AssertionOracle } from "../../runtime/oracles/assertions.ts";
import type { Rule } from "../core/definition.ts";
import { SpecError } from "../core/errors.ts";
import type { SpecFailure } from "../core/property-checker.ts";
import type { SpecContext } from "../core/step.ts";
import { functionOf, requireAddress } from "../onchain/contracts.ts";
import { enumConverter } from "../onchain/enums.ts";
import type { ChainSystem } from "../onchain/system.ts";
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

export class Watcher implements Oracle {
  readonly #context: SpecContext;
  readonly #system: ChainSystem;
  readonly #monitor: AssertionMonitor;
  readonly #written: Written[] = [];

  constructor(context: SpecContext, system: ChainSystem) {
    this.#context = context;
    this.#system = system;
    this.#monitor = context.runtime.addOracle(new AssertionOracle(context.runtime)).monitor;
    context.runtime.addOracle(this);
  }

  /** The last one that was checked or joined. */
  get transaction(): RecordedTransaction {
    return this.#monitor.transaction;
  }

  assertion(label: string, holds: (transaction: unknown) => unknown, { on }: { on?: unknown } = {}): void {
    if (on !== undefined && (!Array.isArray(on) || on.length === 0)) {
      throw new SpecError("`on` is a list of contracts or functions, as in [token.transfer, vault].");
    }
    this.#written.push({ ...this.#context.definition.rule(label, holds), triggers: on?.flatMap(triggersOf) });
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

  /** The assertions in Solidity come first, and their oracle has recorded the transaction. */
  afterTransaction(): void {
    const { checker, runtime } = this.#context;
    const { transaction } = this.#monitor;
    const seen = new TransactionView(this.#system, transaction);
    for (const rule of this.#written) {
      if (rule.triggers?.every(({ account, selector }) => transaction.nextCall(0, account, selector) < 0)) continue;
      const known = runtime.failures.reported.length;
      checker.check(rule, transaction.isBundle ? "a bundle" : "", () => rule.run(seen));
      const failure: SpecFailure | undefined = runtime.failures.reported.at(known);
      if (!failure) continue;
      if (transaction.isBundle) failure.plainKey = rule.property.name;
      // What it read inside the transaction is nothing that an exported test could read again.
      failure.evidence = undefined;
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
