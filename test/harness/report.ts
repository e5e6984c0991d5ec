import type { Report } from "../../src/report/model.ts";

/** The part of a report that is about one target. */
export function about(report: Report, target: string) {
  const own = <T extends { target?: string }>(items: T[]) => items.filter((item) => item.target === target);
  const findings = own(report.findings);
  const handlers = own(report.handlers);
  return {
    findings,
    failing: findings.map(({ name }) => name).sort(),
    handlers: Object.fromEntries(handlers.map((handler) => [handler.name, handler])),
    called: handlers.map(({ name }) => name).sort(),
    calls: report.targets.find(({ name }) => name === target)?.calls,
    optima: own(report.optima),
    properties: own(report.properties),
    warnings: own(report.warnings)
      .map(({ message }) => message)
      .join("\n"),
  };
}
