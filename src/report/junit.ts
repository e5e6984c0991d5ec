/** JUnit XML, as CI systems read it. */

import XmlBuilder from "fast-xml-builder";
import type { Finding, Run } from "./model.ts";
import { plain } from "./style.ts";
import { printable, printableLines } from "./text.ts";
import { placeLine, sequenceLines } from "./trace-lines.ts";

export interface JunitCase {
  name: string;
  /** Absent for a case that passed. */
  outcome?: { kind: "failure" | "error" | "skipped"; message: string; details?: string };
  file?: string;
  line?: number;
}

export interface JunitSuite {
  name: string;
  cases: JunitCase[];
}

function counts(cases: readonly JunitCase[]): Record<string, number> {
  const count = (kind: string): number => cases.filter(({ outcome }) => outcome?.kind === kind).length;
  return {
    "@tests": cases.length,
    "@failures": count("failure"),
    "@errors": count("error"),
    "@skipped": count("skipped"),
    "@time": 0,
  };
}

export function junitXml(suites: readonly JunitSuite[]): string {
  const testsuite = suites.map((suite) => ({
    "@name": printable(suite.name),
    ...counts(suite.cases),
    testcase: suite.cases.map(({ name, outcome, file, line }) => ({
      "@name": printable(name),
      "@classname": printable(suite.name),
      // Viewers expect a duration, and a report holds no clock time.
      "@time": 0,
      ...(file && { "@file": printable(file), "@line": line }),
      ...(outcome && {
        [outcome.kind]: {
          "@message": printable(outcome.message),
          "#text": printableLines(outcome.details ?? outcome.message).join("\n"),
        },
      }),
    })),
  }));
  const builder = new XmlBuilder({
    ignoreAttributes: false,
    attributeNamePrefix: "@",
    format: true,
    suppressEmptyNode: true,
    suppressBooleanAttributes: false,
  });
  const testsuites = { "@name": "cupel", ...counts(suites.flatMap((suite) => suite.cases)), testsuite };
  return `<?xml version="1.0" encoding="UTF-8"?>\n${builder.build({ testsuites })}`;
}

function findingCase(run: Run, finding: Finding, name: string): JunitCase {
  const evidence = run.evidence.get(finding);
  const details = [
    finding.message,
    ...(finding.place ? [placeLine(finding.place, plain)] : []),
    ...(evidence ? sequenceLines(evidence, plain, false) : []),
    ...(finding.repeat ? [finding.repeat] : []),
  ].join("\n");
  const outcome = { kind: "failure", message: finding.message, details } as const;
  return { name, outcome, file: finding.place?.path, line: finding.place?.line };
}

function targetSuite(run: Run, { name: target, status, reason }: Run["report"]["targets"][number]): JunitSuite {
  const { report } = run;
  const seen = new Map<string, number>();
  const cases = report.findings
    .filter((finding) => finding.target === target)
    .map((finding) => {
      // CI systems merge cases of one name, which would hide a function's second failure.
      const ordinal = (seen.get(finding.name) ?? 0) + 1;
      seen.set(finding.name, ordinal);
      return findingCase(run, finding, ordinal === 1 ? finding.name : `${finding.name} (${ordinal})`);
    });
  for (const property of report.properties) {
    if (property.target !== target || property.status === "broken") continue;
    const unreached = { kind: "skipped", message: "never checked" } as const;
    cases.push({ name: property.name, outcome: property.status === "held" ? undefined : unreached });
  }
  if (status === "skipped") cases.push({ name: target, outcome: { kind: "skipped", message: reason ?? "" } });
  if (status === "passed" && cases.length === 0) cases.push({ name: target });
  return { name: target, cases };
}

/** A suite for each target, with a case for each property and finding; then the regression cases and errors. */
export function junitReport(run: Run): string {
  const { targets, regressions, errors } = run.report;
  const regressionCases = regressions.map(({ id, file, status, message = "" }): JunitCase => {
    const kind = status === "failed" ? "failure" : status;
    return { name: id, file, line: 1, outcome: kind === "passed" ? undefined : { kind, message } };
  });
  const errorCases = errors.map(
    ({ target, message }, index): JunitCase => ({
      name: target ?? `error ${index + 1}`,
      outcome: { kind: "error", message: message.split("\n")[0], details: message },
    }),
  );
  const suites = [
    ...targets.map((target) => targetSuite(run, target)),
    { name: "Regression cases", cases: regressionCases },
    { name: "Errors", cases: errorCases },
  ];
  return junitXml(suites.filter((suite) => suite.cases.length > 0));
}
