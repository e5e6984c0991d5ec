/** Adds `s.secret` to a spec. One that marks nothing records nothing, and so loses no speed. */

import { Verdict } from "../../../search/target.ts";
import type { Oracle, StepInfo } from "../../runtime/oracle.ts";
import type { Secret } from "../../secrets/forms.ts";
import type { Property } from "../core/definition.ts";
import { here, type Site, SpecError } from "../core/errors.ts";
import { Journal } from "../core/journal.ts";
import type { SpecContext } from "../core/step.ts";
import type { ChainSystem } from "../onchain/system.ts";
import type { Secrets } from "./api.ts";
import { keyOf, Needle } from "./needle.ts";
import { redactor } from "./redact.ts";
import { Traffic } from "./traffic.ts";

const DEFAULT_LABEL = "secrets: No secret shows in calldata, logs, return data or storage";
/** An entry of the journal is one of these, a key, and for a secret a space and its name. */
const Entry = { Number: "n", Bytes: "b", Disclosed: "d" } as const;
const MAX_BYTES = 2048;
const MAX_REMEMBERED = 4096;

type Context = Omit<SpecContext, "secrets"> & { system: ChainSystem };
type Leak = ReturnType<Traffic["leaks"]>[number];

export class SpecSecrets implements Oracle {
  readonly #context: Context;
  /** What set-up marked. Every run has these before its first step, so files can hold their names instead. */
  readonly ofSetUp: Secret[] = [];
  /** What steps have marked while a finding is being exported. */
  readonly ofSteps: Secret[] = [];
  readonly #journal = new Journal();
  readonly #needles = new Map<string, Needle>();
  #traffic: Traffic | undefined;
  #property: Property | undefined;
  #site: Site | undefined;
  #setUpLeaks: Leak[] = [];
  /** During a replay: all that it has marked, in steps that were undone too. */
  #marked: Set<string> | undefined;
  #lastRedactor: { key: string; redact(text: string): string } | undefined;

  constructor(context: Context) {
    this.#context = context;
  }

  get areUsed(): boolean {
    return this.#traffic !== undefined;
  }

  api(): Secrets {
    return {
      secret: (name, value) => {
        this.mark(name, value);
        return value;
      },
      disclose: (value) => {
        this.#record(Entry.Disclosed + this.#requireKey(value));
        return value;
      },
      leaks: (label) => {
        this.#context.definition.requireOpen("s.leaks()");
        if (this.#property) throw new SpecError(`Leaks are already reported as ${this.#property.name}.`);
        this.#property = this.#context.definition.property(label);
        this.enable();
      },
    };
  }

  enable(): void {
    if (this.#traffic) return;
    if (this.#context.system.modes.now.phase !== "set-up") {
      throw new SpecError('A spec that marks secrets only in its steps must say s.leaks("ID") during set-up.');
    }
    this.#site = here();
    this.#traffic = new Traffic(this.#context.system);
    this.#context.runtime.state.add(this.#journal);
  }

  mark(name: string, value: unknown): void {
    const isNumber = typeof value === "bigint" || typeof value === "number";
    const entry = `${isNumber ? Entry.Number : Entry.Bytes}${this.#requireKey(value)} ${name}`;
    if (this.#context.system.modes.now.phase === "set-up" && !this.#journal.entries.includes(entry))
      this.#name(this.ofSetUp, name, value);
    const isNew = ![...this.ofSetUp, ...this.ofSteps].some((secret) => secret.value === value);
    if (this.#context.runtime.recorder && isNew) this.#name(this.ofSteps, name, value);
    this.#record(entry);
    this.#marked?.add(entry);
  }

  /** What is public outside the chain, such as an adapter's answer. */
  publish(value: unknown, place: () => string): void {
    if (!this.#traffic?.isPublic) return;
    for (const part of partsOf(value)) this.#traffic.add(part, place);
  }

  endSetUp(): void {
    if (!this.#traffic) return;
    this.#context.runtime.addOracle(this);
    this.#property ??= this.#context.definition.property(DEFAULT_LABEL, this.#site);
    const needles = this.#sought();
    this.#setUpLeaks = this.#traffic.leaks(needles);
  }

  /** A name that is used again, as in a loop, gets a number. */
  #name(list: Secret[], name: string, value: unknown): void {
    const earlier = [...this.ofSetUp, ...this.ofSteps].filter(
      (secret) => secret.name.replace(/#\d+$/, "") === `@${name}`,
    ).length;
    const kept = typeof value === "number" ? BigInt(value) : (value as Secret["value"]);
    list.push({ name: earlier > 0 ? `@${name}#${earlier + 1}` : `@${name}`, value: kept });
  }

  beginStep(): void {
    this.#traffic?.begin();
  }

  atStart(): void {
    for (const leak of this.#setUpLeaks) this.#report(leak, "set-up");
  }

  afterCall({ verdict }: StepInfo): void {
    if (!this.#traffic || verdict === Verdict.Skip) return;
    const needles = this.#sought();
    if (needles.length > 0) this.#context.checker.count(this.#property as Property);
    for (const leak of this.#traffic.leaks(needles)) this.#report(leak, "a step");
  }

  /** Runs a replay, and returns with its result the function that hides whatever was secret at any time in it. */
  during<Result>(replay: () => Result): [Result, (text: string) => string] {
    const marked = new Set<string>();
    this.#marked = marked;
    try {
      const result = replay();
      return [result, this.#redactorOf([...marked, ...this.#journal.entries])];
    } finally {
      this.#marked = undefined;
    }
  }

  /** Hides the secrets of the present state. */
  redact(text: string): string {
    if (!this.#traffic) return text;
    return this.#redactorOf([...(this.#marked ?? []), ...this.#journal.entries])(text);
  }

  /** A secret is hidden even if it equals something public, since its place in a report would give it away. */
  #redactorOf(entries: readonly string[]): (text: string) => string {
    const key = entries.join("\n");
    if (this.#lastRedactor?.key !== key) this.#lastRedactor = { key, redact: redactor(this.#needlesOf(entries)) };
    return this.#lastRedactor.redact;
  }

  #needlesOf(entries: readonly string[]): Needle[] {
    const marks = entries.filter((entry) => entry[0] !== Entry.Disclosed);
    return marks.map((entry) => this.#needleOf(entry)).filter(({ key }) => key !== "0");
  }

  #sought(): Needle[] {
    const { entries } = this.#journal;
    const disclosed = new Set(entries.filter((entry) => entry[0] === Entry.Disclosed));
    const needles = this.#needlesOf(entries).filter(({ key }) => !disclosed.has(Entry.Disclosed + key));
    for (const { name } of needles.filter(({ isTooShort }) => isTooShort)) {
      const message = `Values of the secret ${name} below 65,536 were not looked for: any length may equal them.`;
      this.#context.runtime.warn("short-secret", message);
    }
    return needles.filter(({ isTooShort }) => !isTooShort);
  }

  #needleOf(entry: string): Needle {
    let needle = this.#needles.get(entry);
    if (needle) return needle;
    const space = entry.indexOf(" ");
    needle = new Needle(entry.slice(space + 1), entry.slice(1, space), entry[0] === Entry.Number);
    if (this.#needles.size === MAX_REMEMBERED) this.#needles.clear();
    this.#needles.set(entry, needle);
    return needle;
  }

  #record(entry: string): void {
    this.enable();
    if (!this.#journal.entries.includes(entry)) this.#journal.add(entry);
  }

  #requireKey(value: unknown): string {
    const key = keyOf(value);
    if (key === undefined) throw new SpecError(`A secret is a bigint, bytes or text, not ${typeof value}.`);
    if (key.length > 2 * MAX_BYTES) throw new SpecError(`A secret has at most ${MAX_BYTES} bytes. Mark a part of it.`);
    return key;
  }

  #report({ needle, places }: Leak, when: string): void {
    const property = this.#property as Property;
    this.#context.checker.fail(property, `${when}, of ${needle.name}`, property.site, () => ({
      detail: `The secret ${needle.name} shows in ${places.join(" and in ")}.`,
    }));
  }
}

/** Each number, text and bytes in a value, as it would be encoded. */
function partsOf(value: unknown, seen = new Set<unknown>()): Uint8Array[] {
  if (value instanceof Uint8Array) return [value];
  if (typeof value === "object" && value !== null) {
    if (seen.has(value)) return [];
    seen.add(value);
    const members = Symbol.iterator in value ? [...(value as Iterable<unknown>)] : Object.values(value);
    return members.flatMap((member) => partsOf(member, seen));
  }
  const word = (key: string): Buffer => Buffer.from(key.padStart(64 * Math.ceil(key.length / 64), "0"), "hex");
  const key = keyOf(value);
  if (key === undefined) return [];
  // Text may spell a number out.
  const spelled = typeof value === "string" ? (value.match(/\b0x[0-9a-f]+|\b\d+\b/gi) ?? []) : [];
  return [key, ...spelled.map((digits) => BigInt(digits).toString(16))].map(word);
}
