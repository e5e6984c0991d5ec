/** Call trees, storage changes and sequences as lines for a terminal. */

import type { CallTrace, SourcePlace, StateChange, TraceNode } from "../chain/trace.ts";
import { shortForm } from "../support/amounts.ts";
import type { Impact } from "../targets/runtime/failures.ts";
import type { ExplainedStep } from "../targets/subject.ts";
import type { Evidence } from "./model.ts";
import { annotated, impactByAccount, systemCallsOf } from "./readable.ts";
import type { Paint } from "./style.ts";
import { amount, circumstances, clip, printable, shortAddresses } from "./text.ts";

const MAX_TEXT = 2_000;
const MAX_INDENT = 120;
const MAX_ACCOUNT_WIDTH = 30;

function shown(text: string): string {
  return printable(clip(text, MAX_TEXT));
}

/** Text in which each long number is followed by its short form. */
export function withNumbers(text: string, paint: Paint): string {
  return annotated(text)
    .map(({ text, note }) => printable(text) + (note ? paint("dim", ` [${note}]`) : ""))
    .join("");
}

export function impactLines(impact: readonly Impact[], paint: Paint): string[] {
  const rows = impactByAccount(impact).map(([account, changes]) => ({ account: shown(account), changes }));
  const width = Math.min(MAX_ACCOUNT_WIDTH, Math.max(0, ...rows.map(({ account }) => account.length)));
  return rows.map(({ account, changes }) => {
    const amounts = changes.map(({ amount, text }) => paint(amount.startsWith("-") ? "red" : "green", shown(text)));
    return `${account.padEnd(width)}  ${amounts.join(", ")}`;
  });
}

/** The calls that a handler made into the system. */
function madeLines(step: ExplainedStep, target: string, paint: Paint): string[] {
  const { calls, more } = systemCallsOf(step, target);
  const lines = calls.map((call) =>
    `${paint("dim", "↳")} ${withNumbers(clip(call.text, MAX_TEXT), paint)}  ${paint("dim", printable(madeNotes(call, step).join(", ")))}`.trimEnd(),
  );
  return more > 0 ? [...lines, paint("dim", `  and ${more} more`)] : lines;
}

/** What is to be said of a call that a handler made, beside what is said of its step. */
export function madeNotes(call: CallTrace, { sender }: ExplainedStep): string[] {
  const from = call.caller === sender ? [] : [`from ${shortAddresses(call.caller)}`];
  return [...from, ...callTags(call), ...(call.succeeded ? [] : ["reverts"])];
}

export function indent(lines: readonly string[], by: number): string[] {
  return lines.map((line) => line && " ".repeat(by) + line);
}

export function placeLine(place: SourcePlace, paint: Paint): string {
  return `${paint("cyan", `${printable(place.path)}:${place.line}`)}  ${printable(clip(place.text.trim(), 200))}`;
}

/** What sets a call apart from a plain one: its kind and its ether. */
export function callTags(call: CallTrace): string[] {
  const tags: string[] = call.kind === "delegatecall" || call.kind === "callcode" ? [call.kind] : [];
  return call.value === "0" ? tags : [...tags, amount(call.value)];
}

function outcomeOf({ succeeded, result }: CallTrace, paint: Paint): string {
  if (!succeeded) return ` ${paint("red", `✗ ${shown(result)}`)}`;
  return result && ` ${paint("cyan", `→ ${shown(result)}`)}`;
}

function nodeLine(node: TraceNode, paint: Paint): string {
  if (node.type !== "call") {
    return `${paint("magenta", node.type === "event" ? "emit" : "console.log")} ${shown(node.text)}`;
  }
  const tags = callTags(node).map((tag) => paint("dim", ` [${tag}]`));
  return shown(node.text) + tags.join("") + outcomeOf(node, paint);
}

export function traceLines(root: TraceNode, paint: Paint): string[] {
  const lines: string[] = [];
  const visit = (node: TraceNode, first: string, rest: string): void => {
    lines.push(paint("dim", first) + nodeLine(node, paint));
    if (node.type !== "call") return;
    const place = node.succeeded ? undefined : node.place;
    node.children.forEach((child, index) => {
      const isLast = index === node.children.length - 1 && !place;
      const deeper = rest.length < MAX_INDENT ? rest + (isLast ? "   " : "│  ") : rest;
      visit(child, rest + (isLast ? "└─ " : "├─ "), deeper);
    });
    if (place) lines.push(`${paint("dim", `${rest}└─ at`)} ${placeLine(place, paint)}`);
  };
  visit(root, "", "");
  return lines;
}

/** `Vault.` before a variable, and `Vault's ` before a phrase such as "ether balance". */
export function ownerOf({ contract, variable }: StateChange): string {
  return contract && (/^\w+ \w/.test(variable) ? `${contract}'s ` : `${contract}.`);
}

/** `+5`, where the numbers are too long to subtract by eye. */
export function differenceOf({ before, after }: StateChange): string | undefined {
  if (![before, after].every((value) => /^-?\d{7,80}$/.test(value))) return undefined;
  const difference = BigInt(after) - BigInt(before);
  const form = shortForm(difference) ?? String(difference);
  return difference > 0n ? form.replace(/^≈?/, "$&+") : form;
}

function changeLine(change: StateChange, paint: Paint): string {
  const difference = differenceOf(change);
  const values = `${shown(change.before)} → ${paint("yellow", shown(change.after))}`;
  const note = difference ? paint("dim", ` (${difference})`) : "";
  return `${paint("dim", shown(ownerOf(change)))}${shown(change.variable)}: ${values}${note}`;
}

/** The revert of a step's last transaction, if it ended in one. */
export function revertOf(step: ExplainedStep): string | undefined {
  const last = step.traces.at(-1);
  return last && !last.succeeded ? last.result : undefined;
}

/** The numbered calls. With `traces`, each is followed by its call tree and storage changes. */
export function sequenceLines({ steps, check, target = "" }: Evidence, paint: Paint, traces: boolean): string[] {
  const width = String(steps.length).length;
  const lines = steps.flatMap((step, index) => {
    const notes = circumstances(step);
    if (!traces && revertOf(step) !== undefined) notes.push("reverts");
    const number = paint("dim", `${String(index + 1).padStart(width)}.`);
    const call = traces ? paint("bold", shown(step.text)) : withNumbers(clip(step.text, MAX_TEXT), paint);
    const head = `${number} ${call}  ${paint("dim", printable(notes.join(", ")))}`.trimEnd();
    if (!traces) return [head, ...indent(madeLines(step, target, paint), width + 2)];
    const [first] = step.traces;
    // The step's own line stands for the root of its tree, unless the root adds to it.
    const isRoot = step.traces.length === 1 && first.text === step.text && first.succeeded && !first.result;
    const details = [
      ...step.traces.flatMap((trace) => traceLines(trace, paint)).slice(isRoot ? 1 : 0),
      ...step.changes.map((change) => changeLine(change, paint)),
    ];
    return [head, ...indent(details, width + 2)];
  });
  if (steps.length === 0) lines.push(paint("dim", "No call is needed: this is the state after set-up."));
  if (traces && check) lines.push(paint("dim", "The check:"), ...indent(traceLines(check, paint), width + 2));
  return lines;
}
