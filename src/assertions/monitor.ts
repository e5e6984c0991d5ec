/** The assertions of one fuzzing target: runs them after each transaction, and names and counts what they find. */

import { type CallTrace, type Chain, functionCoder, type SourcePlace, selectorToHex } from "../chain/index.ts";
import { type Address, Status } from "../evm/index.ts";
import type { Failure } from "../search/target.ts";
import { assertionAddress } from "./addresses.ts";
import { type Attachment, attach, findAdopter, type NamedCheck } from "./attach.ts";
import type { AssertionChoice } from "./choice.ts";
import { logTo } from "./console.ts";
import { AssertionRunner, type Fault } from "./runner.ts";
import type { Transaction } from "./transaction.ts";
import { inertWarnings } from "./triggers.ts";

export interface ExplainedFailure extends Failure {
  place?: SourcePlace;
  trace?: CallTrace;
}

export interface AssertionSummary {
  properties: { name: string; description?: string; checks: number }[];
  warnings: string[];
  /** Set when no assertion function ever ran. */
  vacuous?: string;
}

const NONE: readonly Failure[] = [];

export class AssertionMonitor {
  /** The gas of the last `check`. */
  cost = 0;
  /** Whether anything failed in the last `check` or `explain`, muted or not. */
  failed = false;
  /** Keys of failures that `check` leaves out. */
  muted: ReadonlySet<string> = new Set();
  readonly #chain: Chain;
  readonly #runner: AssertionRunner;
  readonly #checks: NamedCheck[] = [];
  readonly #runs: number[] = [];
  #attached = 0;
  #unsupported: Record<string, number> = {};
  /** Finding a failure's place takes a slow second run, so failures that took the same path share the answer. */
  readonly #keys = new Map<string, string>();
  #explaining = false;

  constructor(chain: Chain) {
    this.#chain = chain;
    this.#runner = new AssertionRunner(chain, (text) => {
      if (this.#explaining) logTo(chain, text);
    });
  }

  /** The transaction between the last `begin` and `check`. */
  get transaction(): Transaction {
    return this.#runner.transaction;
  }

  /** Writes to the state, so it belongs to set-up. Throws `InputError` for an assertion that cannot be used. */
  attach(attachment: Attachment): void {
    for (const check of attach(this.#chain, this.#runner, attachment, assertionAddress(this.#attached++))) {
      this.#checks.push(check);
      this.#runs.push(0);
    }
  }

  attachChoices(choices: readonly AssertionChoice[], defaultAdopter: Address): void {
    const chain = this.#chain;
    const adopters = choices.map(({ adopter }) => (adopter ? findAdopter(chain, adopter) : defaultAdopter));
    for (const [index, { artifact, gas }] of choices.entries()) {
      this.attach({ artifact: chain.artifact(artifact), adopter: adopters[index], gas });
    }
  }

  beginBatch(knownFailures: readonly string[]): void {
    this.muted = new Set(knownFailures);
    this.#keys.clear();
    this.#chain.storage.forget();
  }

  /** Call it just before a transaction or a bundle. */
  begin(): void {
    this.#runner.transaction.begin();
  }

  /** Call it right after the transaction has succeeded. It uses the lane. */
  check(): readonly Failure[] {
    const runner = this.#runner;
    const { lane } = this.#chain.evm;
    let failures = NONE;
    runner.transaction.end();
    this.cost = 0;
    this.failed = false;
    for (let index = 0; index < this.#checks.length; index++) {
      const check = this.#checks[index];
      const due = runner.due(check);
      for (let turn = 0; turn < due; turn++) {
        const status = runner.run(check, runner.dueCalls[turn]);
        this.#runs[index]++;
        this.cost += lane.gasUsed;
        if (runner.unsupported !== undefined) this.#noteUnsupported(check, runner.unsupported);
        if (status === Status.Success) continue;
        this.failed = true;
        const failure = this.#failure(check, runner.dueCalls[turn], status);
        if (failure && !failures.some(({ key }) => key === failure.key)) failures = [...failures, failure];
      }
    }
    return failures;
  }

  /** In place of `check`: the same failures, muted ones included, with places and traces. Nothing is counted. */
  explain(): ExplainedFailure[] {
    const runner = this.#runner;
    const failures = new Map<string, ExplainedFailure>();
    runner.transaction.end();
    for (const check of this.#checks) {
      for (const call of runner.dueList(check)) {
        const status = runner.run(check, call);
        if (status === Status.Success) continue;
        const fault = runner.fault(check, status);
        const message = this.#message(check, fault, status);
        const { key } = this.#keysFrom(this.#keyOf(check, call, fault, status));
        this.#explaining = true;
        const { place, calls } = this.#chain.trace(() => runner.run(check, call));
        this.#explaining = false;
        if (!failures.has(key)) failures.set(key, { key, name: this.#nameOf(check), message, place, trace: calls[0] });
      }
    }
    this.failed = failures.size > 0;
    return [...failures.values()];
  }

  drainCounters(into: Record<string, number>): void {
    for (const [index, runs] of this.#runs.entries()) if (runs > 0) into[`assertion runs:${index}`] = runs;
    this.#runs.fill(0);
    Object.assign(into, this.#unsupported);
    this.#unsupported = {};
  }

  summarize(counters: Record<string, number>): AssertionSummary {
    const properties = new Map<string, AssertionSummary["properties"][number]>();
    const warnings: string[] = [];
    for (const [index, check] of this.#checks.entries()) {
      const name = this.#nameOf(check);
      const runs = counters[`assertion runs:${index}`] ?? 0;
      properties.set(name, {
        name,
        description: check.description,
        checks: runs + (properties.get(name)?.checks ?? 0),
      });

      for (const warning of inertWarnings(check.triggers)) warnings.push(`${name}: ${warning}`);
      if (runs === 0) {
        warnings.push(`${name} was never triggered on ${this.#chain.nameOf(check.adopter.address)}.`);
      }
    }
    for (const counter of Object.keys(counters).sort()) {
      if (counter.startsWith(UNSUPPORTED)) warnings.push(counter.slice(UNSUPPORTED.length));
    }
    const idle = this.#checks.length > 0 && [...properties.values()].every(({ checks }) => checks === 0);
    const vacuous = idle ? `No assertion was ever triggered: ${[...properties.keys()].join(", ")}.` : undefined;
    return { properties: [...properties.values()], warnings, vacuous };
  }

  #nameOf({ name, contract }: NamedCheck): string {
    const shared = this.#checks.some((other) => other.name === name && other.contract !== contract);
    return shared ? `${contract}.${name}` : name;
  }

  #noteUnsupported(check: NamedCheck, selector: number): void {
    const counter = `${UNSUPPORTED}${this.#nameOf(check)} called ${this.#unsupportedText(selector)}.`;
    this.#unsupported[counter] = (this.#unsupported[counter] ?? 0) + 1;
  }

  #unsupportedText(selector: number): string {
    const declared = this.#chain.build.artifacts
      .filter((artifact) => artifact.kind === "interface")
      .flatMap((artifact) => artifact.abi.filter((item) => item.type === "function").map(functionCoder))
      .find((coder) => coder.selector === selector);
    return `${declared?.signature ?? selectorToHex(selector)}, which Cupel's PhEvm does not have`;
  }

  #failure(check: NamedCheck, call: number, status: Status): Failure | undefined {
    const { failureSite, gasUsed, outputSelector, outputSize } = this.#chain.evm.lane;
    const path = `${this.#checks.indexOf(check)} ${status} ${failureSite} ${gasUsed} ${outputSelector} ${outputSize}`;
    let key = this.#keys.get(path);
    if (key !== undefined && this.muted.has(this.#keysFrom(key).key)) return undefined;
    const fault = this.#runner.fault(check, status);
    const message = this.#message(check, fault, status);
    key ??= this.#keyOf(check, call, fault, status);
    this.#keys.set(path, key);
    const keys = this.#keysFrom(key);
    return this.muted.has(keys.key) ? undefined : { ...keys, name: this.#nameOf(check), message };
  }

  #keysFrom(key: string): Pick<Failure, "key" | "plainKey"> {
    return this.transaction.isBundle ? { key: `${key} in a bundle`, plainKey: key } : { key };
  }

  #reason(status: Status): string {
    return this.#chain.decoder.describeFailure({ status, output: this.#chain.evm.lane.output() });
  }

  #message(check: NamedCheck, fault: Fault, status: Status): string {
    if (fault === "out of gas") return `out of gas: it needs more than its limit of ${check.gas}`;
    if (fault === "unsupported call") return `${fault}: ${this.#unsupportedText(this.#runner.unsupported as number)}`;
    return `${fault}: ${this.#reason(status)}`;
  }

  /** The function, the reason without the values in it, and the place. Gas can run out anywhere, so it has none. */
  #keyOf(check: NamedCheck, call: number, fault: Fault, status: Status): string {
    const name = this.#nameOf(check);
    if (fault === "out of gas") return `${name} ${fault}`;
    if (fault === "unsupported call") return `${name} ${fault} ${this.#runner.unsupported}`;
    const error = this.#chain.decoder.error(this.#chain.evm.lane.output());
    const label =
      error?.name === "Error" ? String(error.args[0]).replace(/\b(0x[\da-f]+|\d+)\b/gi, "") : (error?.name ?? status);
    const code = error?.name === "Panic" ? error.args[0] : "";
    const place = this.#chain.locateFailure(() => this.#runner.run(check, call));
    return `${name} ${label}${code} ${place?.path}:${place?.line}`;
  }
}

const UNSUPPORTED = "assertion unsupported:";
