/** Makes calls, numbers and names easier to read, the same way for every report. */

import type { CallTrace, SourcePlace } from "../chain/trace.ts";
import { shortForm } from "../support/amounts.ts";
import type { Impact } from "../targets/runtime/failures.ts";
import type { ExplainedStep } from "../targets/subject.ts";
import type { Evidence, Finding } from "./model.ts";
import { clip } from "./text.ts";

/** A decimal number that stands alone, outside quotes. */
const LONG_NUMBER = /"(?:\\.|[^"\\])*"|(?<![\w.])-?\d{10,78}(?![\w.])/g;
const MAX_SYSTEM_CALLS = 4;
const TEST_CODE = /handler|harness|test|fuzz|echidna|medusa|crytic|invariant|actor|propert/i;

/** The text in parts. A part that ends in a long number has that number's short form as its note. */
export function annotated(text: string): { text: string; note?: string }[] {
  const parts: { text: string; note?: string }[] = [];
  let from = 0;
  for (const { 0: written, index } of text.matchAll(LONG_NUMBER)) {
    if (written.startsWith('"')) continue;
    parts.push({ text: text.slice(from, index + written.length), note: shortForm(BigInt(written)) });
    from = index + written.length;
  }
  return [...parts, { text: text.slice(from) }];
}

function contractOf({ text }: CallTrace): string {
  return text.replace(/\.[\w$]*\(.*/s, "");
}

/** What test code did to the system, seen through its helpers and proxies for actors. */
function callsOutOf(call: CallTrace): CallTrace[] {
  return call.children.flatMap((child) => {
    if (child.type !== "call" || child.kind === "staticcall" || /^h?e?vm\./i.test(child.text)) return [];
    return child.kind === "delegatecall" || TEST_CODE.test(contractOf(child)) ? callsOutOf(child) : [child];
  });
}

/**
 * A handler's raw arguments say little, since it bounds them. These are the calls that it made of them. There are none
 * for a step that calls the system itself. `more` counts those that are left out.
 */
export function systemCallsOf({ text, traces }: ExplainedStep, target: string): { calls: CallTrace[]; more: number } {
  const calls = traces.flatMap((root) => {
    const isStep = text.includes(root.text);
    const usesCheatcodes = root.children.some((child) => /^h?e?vm\./i.test(child.text));
    const isTestCode = usesCheatcodes || contractOf(root) === target || TEST_CODE.test(contractOf(root));
    if (!isStep) return root.kind === "staticcall" ? [] : [root];
    return isTestCode ? callsOutOf(root) : [];
  });
  return { calls: calls.slice(0, MAX_SYSTEM_CALLS), more: Math.max(0, calls.length - MAX_SYSTEM_CALLS) };
}

/**
 * The contract's line, for a finding whose own place is a spec's rule or which has none. It is where the call that is
 * to blame reverted, or else where its function begins.
 */
export function contractPlace(finding: Finding, evidence: Evidence | undefined): SourcePlace | undefined {
  if (finding.place?.path.endsWith(".sol")) return undefined;
  const calls = (evidence?.steps ?? []).flatMap(({ traces }) => traces.filter(({ kind }) => kind !== "staticcall"));
  // A call names the instance, as in `proxy(Pool)#2.deposit(…)`, and a finding names the contract.
  const functionOf = (text: string): string => text.replace(/^(?:proxy\((\w+)\)|(\w+))(?:#\d+)?(\.\w+)\(.*/s, "$1$2$3");
  const blamed = calls.findLast(({ text }) => functionOf(text) === finding.function);
  const call = blamed ?? calls.at(-1);
  return call?.place ?? call?.declaredAt;
}

/** Each account with all that it gained and lost. */
export function impactByAccount(impact: readonly Impact[]): [account: string, changes: Impact[]][] {
  const accounts = [...new Set(impact.map(({ account }) => account))];
  return accounts.map((account) => [account, impact.filter((change) => change.account === account)]);
}

/** Shortens texts to about `length`, and keeps the place at which each differs from the one that is most like it. */
export function distinguishable(texts: readonly string[], length: number): string[] {
  const sharedStart = (a: string, b: string): number => {
    let count = 0;
    while (count < a.length && a[count] === b[count]) count++;
    return count;
  };
  const shortened = texts.map((text) => {
    const shared = Math.max(0, ...texts.filter((other) => other !== text).map((other) => sharedStart(text, other)));
    if (text.length <= length || shared < length - 1) return clip(text, length);
    const half = length >> 1;
    const from = Math.min(shared - (half >> 1), text.length - half);
    return clip(text, half) + clip(text.slice(from).replace(/^\p{Cs}/u, ""), half);
  });
  const isTaken = (text: string, index: number): boolean =>
    shortened.some((other, at) => other === text && texts[at] !== texts[index]);
  return shortened.map((text, index) => (isTaken(text, index) ? `${text} (${index + 1})` : text));
}
