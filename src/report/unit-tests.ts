/** The results of `cupel test`, for a terminal and as JUnit XML. */

import { describeBlockChoice } from "../support/block-choice.ts";
import type { SuiteResult, TestReport, TestResult } from "../unit-tests/results.ts";
import type { JunitCase, JunitSuite } from "./junit.ts";
import { type Paint, plain } from "./style.ts";
import { counted, grouped, printable, printableLines } from "./text.ts";
import { indent, placeLine, traceLines } from "./trace-lines.ts";

/** 0 shows why a test failed, 1 adds logs and the traces of failures, and 2 adds all traces. */
export type Verbosity = number;

const MARKS = { passed: ["green", "✓"], failed: ["red", "✗"], skipped: ["yellow", "–"] } as const;

function detailLines(test: TestResult, paint: Paint, verbosity: Verbosity): string[] {
  const failed = test.status === "failed";
  return [
    ...(test.reason ? printableLines(test.reason) : []),
    ...(test.place ? [placeLine(test.place, paint)] : []),
    ...(test.counterexample ? [`with ${printable(test.counterexample)}`] : []),
    ...(failed || verbosity > 0 ? (test.logs ?? []).map((line) => `${paint("dim", "log:")} ${printable(line)}`) : []),
    ...(test.trace && verbosity > (failed ? 0 : 1) ? traceLines(test.trace, paint) : []),
  ];
}

export function suiteLines(
  { contract, tests, warnings, forkBlock }: SuiteResult,
  paint: Paint,
  verbosity: Verbosity,
): string[] {
  const lines = tests.flatMap((test) => {
    const [colour, mark] = MARKS[test.status];
    const cost =
      test.runs !== undefined ? counted(test.runs, "run") : test.gas !== undefined && `${grouped(test.gas)} gas`;
    const head = `${paint(colour, mark)} ${printable(test.name)}${cost ? `  ${paint("dim", cost)}` : ""}`;
    return [head, ...indent(detailLines(test, paint, verbosity), 4)];
  });
  const notes = warnings.map((warning) => paint("yellow", `Warning: ${printable(warning)}`));
  if (forkBlock !== undefined) notes.unshift(`Forked at ${describeBlockChoice(forkBlock)}.`);
  return [paint("bold", printable(contract)), ...indent([...lines, ...notes], 2), ""];
}

/** Names the failures again, since they may have scrolled away. */
export function totalLines({ passed, failed, skipped, suites }: TestReport, paint: Paint): string[] {
  const failures = suites.flatMap(({ contract, tests }) =>
    tests
      .filter(({ status }) => status === "failed")
      .map(({ name }) => `${paint("red", "✗")} ${printable(`${contract}.${name}`)}`),
  );
  const total = `${grouped(passed)} passed, ${grouped(failed)} failed, ${grouped(skipped)} skipped`;
  return [...(suites.length > 1 ? failures : []), paint(["bold", failed > 0 ? "red" : "green"], total)];
}

function junitCase(test: TestResult): JunitCase {
  if (test.status === "passed") return { name: test.name };
  const kind = test.status === "failed" ? "failure" : "skipped";
  const details = detailLines(test, plain, 1).join("\n");
  return {
    name: test.name,
    outcome: { kind, message: test.reason ?? "", details },
    file: test.place?.path,
    line: test.place?.line,
  };
}

export function junitSuites({ suites }: TestReport): JunitSuite[] {
  return suites.map(({ contract, tests }) => ({ name: contract, cases: tests.map(junitCase) }));
}
