/**
 * Keeps secrets inside a target. All that leaves one for a file or a report goes through the few methods that are
 * wrapped here, so no kind of target and no command has to think of it.
 */

import type { Chain } from "../../chain/index.ts";
import { readEnvironment } from "../../project/environment.ts";
import type { Failure, Values } from "../../search/target.ts";
import { onFirstUse } from "../../support/lazy.ts";
import type { OpenOptions } from "../runtime/target-plan.ts";
import type { Subject } from "../subject.ts";
import { concealCall, mapText, revealCall } from "./by-name.ts";
import type { Secret } from "./forms.ts";
import { KnownSecrets } from "./secrets.ts";

/** A label or a symbol often shares its name with a variable that holds an address or an amount. */
const LIKELY_PUBLIC = /^(0x[\da-f]{40}|[\d.e_]{1,30}|.{0,7})$/i;

function named(variables: Record<string, string>): Secret[] {
  return Object.entries(variables).map(([name, value]) => ({ name: `$${name}`, value }));
}

/** A handler may read a variable on some worker only. It is known here by its name among the sources' literals. */
function mentionedVariables(chain: Chain, root: string | undefined): Record<string, string> {
  if (root === undefined) return {};
  const environment = readEnvironment(root);
  const mentioned = chain.build.literals.strings.map((name) => [name, environment[name] ?? ""]);
  return Object.fromEntries(mentioned.filter(([, value]) => !LIKELY_PUBLIC.test(value)));
}

/** What the chain has read from the environment so far, and what its sources may yet read. */
export function secretsOf(chain: Chain, root: string | undefined, marked: readonly Secret[] = []): KnownSecrets {
  const variables = { ...mentionedVariables(chain, root), ...chain.cheats.outside.variablesRead() };
  return new KnownSecrets([...marked, ...named(variables)]);
}

/** Those that have come into this very target so far. */
export function secretsRead(subject: Subject): KnownSecrets {
  const variables = named(subject.chain.cheats.outside.variablesRead());
  return new KnownSecrets([...(subject.markedSecrets?.() ?? []), ...variables]);
}

/** The search would turn a secret into shapes that nothing recognises. It does need the addresses that it is given. */
function withoutSecrets(secrets: KnownSecrets, { words, addresses, bytes }: Values): Values {
  return {
    words: words.filter((word) => !secrets.splitNumber(word)),
    addresses,
    bytes: bytes.filter((text) => !secrets.split(Buffer.from(text))),
  };
}

/** Plain data for a report. Cupel's own words stay, even if a variable happens to hold one. */
export function redactedData<Data>(secrets: KnownSecrets, data: Data): Data {
  return secrets.isEmpty ? data : mapText(data, secrets.redact, ["type", "kind", "status", "code"]);
}

function mapKeys<Value>(record: Record<string, Value>, change: (key: string) => string): Record<string, Value> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [change(key), value]));
}

/** Opens a target with `open`. `root` is missing on a queue's worker, which stores and reports nothing. */
export async function openGuarded(
  root: string | undefined,
  options: OpenOptions,
  open: (options: OpenOptions) => Promise<Subject>,
): Promise<Subject> {
  let opened: Chain | undefined;
  const onChain = (chain: Chain): void => {
    opened = chain;
    options.onChain?.(chain);
  };
  try {
    const subject = await open({ ...options, onChain });
    guardSecrets(subject, root);
    return subject;
  } catch (error) {
    // A set-up that fails is told with its trace.
    if (opened && error instanceof Error) error.message = secretsOf(opened, root).redact(error.message);
    throw error;
  }
}

function guardSecrets(subject: Subject, root: string | undefined): void {
  const { chain } = subject;
  const marked = subject.markedSecrets?.() ?? [];
  // What the search sees must be the same on every worker, so only what set-up has read is kept from it.
  const ofSetUp = secretsRead(subject);
  const secrets = onFirstUse(() => secretsOf(chain, root, marked));
  const redacted = <Data>(data: Data): Data => redactedData(secrets(), data);
  const { dictionary, harvest, storeCalls, restoreCalls, explain, summarize } = subject;

  if (!ofSetUp.isEmpty) {
    subject.dictionary = () => withoutSecrets(ofSetUp, dictionary.call(subject));
    if (harvest) subject.harvest = () => withoutSecrets(ofSetUp, harvest.call(subject));
  }
  subject.secrets = secrets;
  subject.storeCalls = (calls) => storeCalls.call(subject, calls).map((call) => concealCall(secrets(), call));
  subject.restoreCalls = (stored) =>
    restoreCalls.call(
      subject,
      stored.map((call) => revealCall(secrets(), call)),
    );
  subject.explain = (calls) => redacted(explain.call(subject, calls));
  subject.summarize = (...given) => {
    const summary = summarize.apply(subject, given);
    const { redact } = secrets();
    const handlers = summary.handlers.map((handler) => {
      const reverts: Record<string, number> = Object.create(null);
      for (const [error, count] of Object.entries(handler.reverts)) {
        reverts[redact(error)] = (reverts[redact(error)] ?? 0) + count;
      }
      return { ...redacted(handler), reverts: { ...reverts }, callers: mapKeys(handler.callers, redact) };
    });
    return { ...summary, handlers, warnings: redacted(summary.warnings), vacuous: redacted(summary.vacuous) };
  };
}

/** A failure that leaves the search, for a record or a message. */
export function redactedFailure(subject: Subject, { key, name, message }: Failure): Failure {
  const redact = subject.secrets?.().redact ?? String;
  return { key: redact(key), name: redact(name), message: redact(message) };
}

/** An error that a target threw while it ran. */
export function redactedError(subject: Subject | undefined, error: unknown): unknown {
  if (error instanceof Error && subject?.secrets) error.message = subject.secrets().redact(error.message);
  return error;
}

/** The environment variables that a target's own code reads, as opposed to its contracts. */
export function variablesOfCode(subject: Subject): Record<string, string> {
  const variables = (subject.markedSecrets?.() ?? []).filter(({ name }) => name.startsWith("$"));
  return Object.fromEntries(variables.map(({ name, value }) => [name.slice(1), String(value)]));
}
