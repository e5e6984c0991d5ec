import { causesOf } from "./causes.ts";
import type { Report } from "./model.ts";
import { counted, grouped } from "./text.ts";

/** The result in a few words, and in a sentence. What was not tested is always part of it. */
export function verdictOf(report: Report): { headline: string; details: string } {
  const { findings, errors, properties, targets } = report;
  const outcomes = [];
  const causes = causesOf(findings).length;
  const shared = causes < findings.length ? ` from ${counted(causes, "cause")}` : "";
  if (findings.length > 0) outcomes.push(counted(findings.length, "finding") + shared);
  if (errors.length > 0) outcomes.push(counted(errors.length, "error"));
  const headline = (outcomes.join(" and ") || "No findings") + (report.interrupted ? " before the interruption" : "");

  const count = (items: readonly { status: string }[], status: string): number =>
    items.filter((item) => item.status === status).length;
  const facts = [];
  const { leads = [], access, unreached: unpassed = [] } = report;
  if (leads.length > 0) facts.push(counted(leads.length, "lead"));
  if (access)
    facts.push(`${grouped(access.length - unpassed.length)} of ${counted(access.length, "function")} reached`);
  // An audit's checks are the same for every project, so counting them says nothing.
  const isAudit = access !== undefined && targets.every(({ name }) => name.endsWith(".audit"));
  if (properties.length > 0 && !isAudit) {
    facts.push(`${grouped(count(properties, "held"))} of ${counted(properties.length, "property", "properties")} held`);
  }
  const [unreached, skipped] = [count(properties, "unreached"), count(targets, "skipped")];
  if (unreached > 0 && !isAudit) facts.push(`${grouped(unreached)} unreached`);
  if (skipped > 0) facts.push(`${counted(skipped, "target")} skipped`);
  facts.push(counted(report.calls, "call"), `seed ${report.seed}`);
  return { headline, details: `${facts.join(", ")}.` };
}
