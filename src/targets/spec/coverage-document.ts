/** The Markdown document that says what a spec tests, and how often a run really did. */

import { grouped } from "../../support/numbers.ts";
import { printable } from "../../support/printable.ts";
import type { HandlerSummary, Summary } from "../subject.ts";
import type { StepOutline } from "./core/step.ts";
import type { SpecPlan } from "./plan.ts";

export interface SpecResult {
  plan: SpecPlan;
  summary: Summary;
  /** The names of its findings. */
  broken: readonly string[];
}

export function coverageDocument(results: readonly SpecResult[]): string {
  return `${results.flatMap(chapterOf).join("\n\n")}\n`;
}

function chapterOf(result: SpecResult): string[] {
  const { plan, summary, broken } = result;
  const { spec, description, steps } = plan.outline;
  const handlerOf = (name: string): HandlerSummary | undefined =>
    summary.handlers.find((handler) => handler.name === name);
  const unreached = summary.properties.filter(({ name, checks }) => checks === 0 && !broken.includes(name)).length;
  const brokenCount = summary.properties.filter(({ name }) => broken.includes(name)).length;
  const calls = summary.handlers.reduce((sum, handler) => sum + handler.calls, 0);
  const guards = summary.handlers.flatMap(({ name, guards = [] }) =>
    guards.map((guard, index) => [
      index === 0 ? code(name) : "",
      `${index + 1}. ${code(guard.name)}`,
      guard.reached > 0 ? grouped(guard.reached) : "**unreached**",
    ]),
  );
  const rules = steps.flatMap(({ name, inputs, skips }) =>
    [
      ...inputs.map((input) => [code(input.name), code(input.rule)]),
      ...skips.map((skip) => ["skipped if", code(skip)]),
    ].map((row, index) => [index === 0 ? code(name) : "", ...row]),
  );
  return [
    `# Fuzz coverage: ${text(spec === plan.name ? spec : `${spec}, ${plan.name}`)}`,
    `From ${code(plan.path)}, in ${grouped(calls)} steps. Of ${summary.properties.length} properties, ` +
      `${summary.properties.length - unreached - brokenCount} held, ${brokenCount} broke and ${unreached} went unreached.`,
    ...section("Scope", description?.trim().replace(/^[ \t]+/gm, "")),
    ...section(
      "Handlers",
      table(
        ["Handler", "Caller", "Call", "Purpose", "Succeeded:", "Reverted:", "Skipped:"],
        steps.map(({ name, callers, call, purpose }) => {
          const { calls = 0, successes = 0, skips = 0 } = handlerOf(name) ?? {};
          return [
            code(name),
            callers.includes("(") ? code(callers) : text(callers),
            code(call),
            text(purpose ?? ""),
            ...[successes, calls - successes - skips, skips].map(grouped),
          ];
        }),
      ),
    ),
    "## Invariants",
    ...groupsOf(result),
    ...section("Guards", table(["Handler", "Guard", "Reached:"], guards)),
    ...section("Input rules", table(["Handler", "Input", "Rule"], rules)),
    ...section("Warnings", summary.warnings.map(({ message }) => `- ${text(message)}`).join("\n")),
  ];
}

/** Properties are grouped by the handlers that answer for them. */
function groupsOf({ plan, summary, broken }: SpecResult): string[] {
  const groups = new Map<string, string[][]>([["Cross-cutting", []]]);
  for (const { name, description = "", checks } of summary.properties) {
    const duties = (step: StepOutline): string[] => step.checks.filter(({ id }) => id === name).map(({ when }) => when);
    const steps = plan.outline.steps.filter((step) => duties(step).length > 0);
    const isGlobal = plan.outline.invariants.includes(name);
    const moments = isGlobal ? ["after every step"] : [...new Set(steps.flatMap(duties))];
    const title = isGlobal ? "Cross-cutting" : steps.map((step) => text(step.name)).join(", ") || "Other";
    const result = broken.includes(name) ? "**broken**" : checks > 0 ? "held" : "**unreached**";
    const row = [
      text(name),
      text(description),
      moments.includes("every call") ? "every call" : moments.join(", "),
      grouped(checks),
      result,
    ];
    groups.set(title, [...(groups.get(title) ?? []), row]);
  }
  return [...groups].flatMap(([title, rows]) =>
    section(title, table(["ID", "Condition", "Checked", "Checks:", "Result"], rows), "###"),
  );
}

function section(title: string, body: string | undefined, level = "##"): string[] {
  return body ? [`${level} ${title}`, body] : [];
}

/** A heading that ends in a colon is that of a column of numbers. */
function table(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  if (rows.length === 0) return "";
  const rule = headings.map((heading) => (heading.endsWith(":") ? "--:" : "---"));
  return [headings.map((heading) => heading.replace(/:$/, "")), rule, ...rows]
    .map((cells) => `| ${cells.join(" | ")} |`)
    .join("\n");
}

function text(words: string): string {
  return printable(words).replace(/[\\`*_[\]<>|&~]/g, "\\$&");
}

function code(source: string): string {
  const body = printable(source).replaceAll("|", "\\|");
  const fence = "`".repeat(1 + Math.max(0, ...Array.from(body.matchAll(/`+/g), ([run]) => run.length)));
  return fence.length > 1 ? `${fence} ${body} ${fence}` : `\`${body}\``;
}
