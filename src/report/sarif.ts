/** SARIF 2.1.0, with the properties that GitHub's code scanning requires. */

import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import type { SourcePlace } from "../chain/trace.ts";
import { ancestors, relativePath } from "../project/files.ts";
import { packageFile } from "../support/package-files.ts";
import { jsonText } from "./json.ts";
import type { Finding, Problem, Run } from "./model.ts";
import { contractPlace } from "./readable.ts";
import { circumstances, clip, printable } from "./text.ts";

/** GitHub's limits for a description and for the steps of a flow. */
const MAX_DESCRIPTION = 1000;
const MAX_STEPS = 1000;
const MAX_MESSAGE = 4000;

/** One thing to show at a line of the sources. */
interface Result {
  rule: { id: string; description: string };
  level: "error" | "note";
  message: string;
  place: Pick<SourcePlace, "path" | "line">;
  /** It stays the same from run to run, so that an alert is not closed and opened again. */
  identity: string;
  steps: string[];
}

/** A viewer takes square brackets for a link, and braces for a placeholder. */
function messageOf(text: string, length: number = MAX_MESSAGE): { text: string } {
  const escaped = clip(printable(text), length).replace(/[[\]\\]/g, "\\$&");
  return { text: escaped.replace(/[{}]/g, "$&$&") };
}

/** Code scanning takes paths from the top of the repository, and a project may lie below that. */
function folderInRepository(root: string): string {
  const top = [...ancestors(root)].find((folder) => existsSync(join(folder, ".git")));
  return top === undefined ? "" : relativePath(top, root);
}

function locationOf(folder: string, { path, line }: Result["place"]): object {
  const uri = posix.join(folder, path).split("/").map(encodeURIComponent).join("/");
  return { physicalLocation: { artifactLocation: { uri, uriBaseId: "%SRCROOT%" }, region: { startLine: line } } };
}

function resultOf(run: Run, finding: Finding, level: Result["level"]): Result {
  const { name, target, message, check } = finding;
  const property = run.report.properties.find((one) => one.target === target && one.name === (check ?? name));
  const steps = run.evidence.get(finding)?.steps;
  const calls = steps?.map((step) => [step.text, ...circumstances(step)].join(" ")) ?? [];
  return {
    rule: {
      id: check ?? `${target}/${name}`,
      description: property?.description ?? `${check ?? name} must not fail.`,
    },
    level,
    message: `${name}: ${message}${calls.length > 0 ? ` Calls: ${calls.join("; ")}.` : ""}`,
    // Code scanning drops a result that has no place.
    place: finding.place ??
      contractPlace(finding, run.evidence.get(finding)) ?? { path: run.targetFiles.get(target) ?? ".", line: 1 },
    identity: JSON.stringify([check ?? target, name, finding.place?.path, finding.place?.text.trim()]),
    steps: calls,
  };
}

function notification(level: "error" | "warning", { target, message }: Problem): object {
  return { level, message: messageOf(target ? `${target}: ${message}` : message) };
}

export function sarifReport(run: Run): string {
  const { findings, leads = [], errors, warnings } = run.report;
  const folder = folderInRepository(run.root);
  const { version } = JSON.parse(readFileSync(packageFile("package.json"), "utf8"));
  const results = [
    ...findings.map((finding) => resultOf(run, finding, "error")),
    ...leads.map((lead) => resultOf(run, lead, "note")),
  ];
  const rules = [...new Map(results.map(({ rule }) => [rule.id, rule])).values()];
  const seen = new Map<string, number>();
  const fingerprintOf = (identity: string): string => {
    seen.set(identity, (seen.get(identity) ?? 0) + 1);
    return `${createHash("sha256").update(identity).digest("hex").slice(0, 16)}:${seen.get(identity)}`;
  };
  const driver = {
    name: "Cupel",
    semanticVersion: version,
    rules: rules.map(({ id, description }) => ({
      id: printable(id),
      shortDescription: messageOf(id, MAX_DESCRIPTION),
      fullDescription: messageOf(description, MAX_DESCRIPTION),
      help: { text: "`cupel replay FILE` runs a saved finding's calls again, with their traces." },
    })),
  };
  const toolExecutionNotifications = [
    ...errors.map((error) => notification("error", error)),
    ...warnings.map((warning) => notification("warning", warning)),
  ];
  const sarifResults = results.map(({ rule, level, message, place, identity, steps }) => {
    const locations = steps
      .slice(-MAX_STEPS)
      .map((step) => ({ location: { ...locationOf(folder, place), message: messageOf(step) } }));
    return {
      ruleId: printable(rule.id),
      ruleIndex: rules.findIndex(({ id }) => id === rule.id),
      level,
      message: messageOf(message),
      locations: [locationOf(folder, place)],
      partialFingerprints: { primaryLocationLineHash: fingerprintOf(identity) },
      ...(locations.length > 0 && { codeFlows: [{ threadFlows: [{ locations }] }] }),
    };
  });
  return jsonText({
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [
      {
        tool: { driver },
        invocations: [{ executionSuccessful: errors.length === 0, toolExecutionNotifications }],
        results: sarifResults,
      },
    ],
  });
}
