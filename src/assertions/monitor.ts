/** The assertions of one fuzzing target: runs them after each transaction, and names what they find. */

import { type CallTrace, type Chain, functionCoder, type SourcePlace, selectorToHex } from "../chain/index.ts";
import { type Address, Status } from "../evm/index.ts";
import type { Failure } from "../search/target.ts";
import { assertionAddress } from "./addresses.ts";
import { type Attachment, attach, findAdopter, type NamedCheck } from "./attach.ts";
import type { AssertionChoice } from "./choice.ts";
import { logTo } from "./console.ts";
import { AssertionRunner, type Fault } from "./runner.ts";
import type { RecordedTransaction } from "./transaction.ts";
import { inertWarnings } from "./triggers.ts";

export interface AssertionFailure extends Failure {
  place?: SourcePlace;
  trace?: CallTrace;
}

/** Where a monitor tells what happened. It keeps no count and mutes nothing itself. */
export interface MonitorListener {
  /** The function of this index has run, and the lane holds its gas. */
  ran(index: number): void;
  /** Returns whether the failure is news. Only then is it worded and reported. */
  failed(key: string): boolean;
  report(failure: AssertionFailure): void;
  /** A function called a precompile that Cupel lacks. */
  unsupported(message: string): void;
}

export class AssertionMonitor {
  readonly #chain: Chain;
  readonly #runner: AssertionRunner;
  readonly #checks: NamedCheck[] = [];
  readonly #listener: MonitorListener;
  #attached = 0;
  /** Finding a failure's place takes a slow second run, so failures that took the same path share the answer. */
  readonly #keys = new Map<string, string>();
  #explaining = false;

  constructor(chain: Chain, listener: MonitorListener) {
    this.#listener = listener;
    this.#chain = chain;
    this.#runner = new AssertionRunner(chain, (text) => {
      if (this.#explaining) logTo(chain, text);
    });
  }

  /** The transaction between the last `begin` and `check`. */
  get transaction(): RecordedTransaction {
    return this.#runner.transaction;
  }

  /** Writes to the state, so it belongs to set-up. Throws `InputError` for an assertion that cannot be used. */
  attach(attachment: Attachment): void {
    this.#checks.push(...attach(this.#chain, this.#runner, attachment, assertionAddress(this.#attached++)));
  }

  /** The assertion functions, one for each adopter. `name` is as findings give it. */
  functions(): { name: string; description: string | undefined; adopter: Address; inert: string[] }[] {
    return this.#checks.map((check) => ({
      name: this.#nameOf(check),
      description: check.description,
      adopter: check.adopter.address,
      inert: inertWarnings(check.triggers),
    }));
  }

  attachChoices(choices: readonly AssertionChoice[], defaultAdopter: Address): void {
    const chain = this.#chain;
    const adopters = choices.map(({ adopter }) => (adopter ? findAdopter(chain, adopter) : defaultAdopter));
    for (const [index, { artifact, gas }] of choices.entries()) {
      this.attach({ artifact: chain.artifact(artifact), adopter: adopters[index], gas });
    }
  }

  beginBatch(): void {
    this.#keys.clear();
    this.#chain.storage.forget();
  }

  /** Call it just before a transaction or a bundle. */
  begin(): void {
    this.#runner.transaction.begin();
  }

  /** Call it right after the transaction has succeeded. It uses the lane. `explain` adds places and traces. */
  check(explain: boolean): void {
    const runner = this.#runner;
    runner.transaction.end();
    for (let index = 0; index < this.#checks.length; index++) {
      const check = this.#checks[index];
      const due = runner.due(check);
      for (let turn = 0; turn < due; turn++) {
        const call = runner.dueCalls[turn];
        const status = runner.run(check, call);
        this.#listener.ran(index);
        if (runner.unsupported !== undefined) {
          this.#listener.unsupported(`${this.#nameOf(check)} called ${this.#unsupportedText(runner.unsupported)}.`);
        }
        if (status === Status.Success) continue;
        const failure = this.#failure(check, call, status);
        if (failure) this.#listener.report(explain ? { ...failure, ...this.#locate(check, call) } : failure);
      }
    }
  }

  #locate(check: NamedCheck, call: number): Pick<AssertionFailure, "place" | "trace"> {
    this.#explaining = true;
    const { place, calls } = this.#chain.trace(() => this.#runner.run(check, call));
    this.#explaining = false;
    return { place, trace: calls[0] };
  }

  #nameOf({ name, contract }: NamedCheck): string {
    const shared = this.#checks.some((other) => other.name === name && other.contract !== contract);
    return shared ? `${contract}.${name}` : name;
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
    const known = this.#keys.get(path);
    if (known !== undefined && !this.#listener.failed(this.#keysFrom(known).key)) return undefined;
    const fault = this.#runner.fault(check, status);
    const message = this.#message(check, fault, status);
    const key = known ?? this.#keyOf(check, call, fault, status);
    this.#keys.set(path, key);
    const keys = this.#keysFrom(key);
    if (known === undefined && !this.#listener.failed(keys.key)) return undefined;
    return { ...keys, name: this.#nameOf(check), message };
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
    if (fault === "forbidden call")
      return `${fault}: a network refuses ${this.#runner.forbidden} under the ${check.spec} spec`;
    return `${fault}: ${this.#reason(status)}`;
  }

  /** The function, the reason without the values in it, and the place. Gas can run out anywhere, so it has none. */
  #keyOf(check: NamedCheck, call: number, fault: Fault, status: Status): string {
    const name = this.#nameOf(check);
    if (fault === "out of gas") return `${name} ${fault}`;
    if (fault === "unsupported call") return `${name} ${fault} ${this.#runner.unsupported}`;
    if (fault === "forbidden call") return `${name} ${fault} ${this.#runner.forbidden}`;
    const error = this.#chain.decoder.error(this.#chain.evm.lane.output());
    const label =
      error?.name === "Error" ? String(error.args[0]).replace(/\b(0x[\da-f]+|\d+)\b/gi, "") : (error?.name ?? status);
    const code = error?.name === "Panic" ? error.args[0] : "";
    const place = this.#chain.locateFailure(() => this.#runner.run(check, call));
    return `${name} ${label}${code} ${place?.path}:${place?.line}`;
  }
}
