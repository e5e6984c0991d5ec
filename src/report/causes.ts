/** Groups findings that have one cause, so that one bug does not look like four. The JSON report keeps each. */

import type { Finding } from "./model.ts";

export interface FindingGroup {
  /** The one with the fewest calls, or the first of those. */
  finding: Finding;
  /** The other findings of that cause, in the report's order. */
  others: Finding[];
}

/**
 * Two findings of a target have one cause if the same line fails with the same message, whichever handler led there, or
 * if the very same calls break both. So have two of any targets that read the same, two in which one line keeps a user
 * from its assets, and one function's differences of one kind in several set-ups.
 */
function marksOf({ target, name, message, check, place, sequence }: Finding): string[] {
  const calls = JSON.stringify(sequence);
  return [
    ...(place ? [`${target} ${place.path}:${place.line} ${message.replace(` in ${name}`, "")}`] : []),
    ...(place ? [`${name} at ${place.path}:${place.line} ${message}`] : []),
    ...(place && (check === "loss" || check === "lockout") ? [`refused at ${place.path}:${place.line}`] : []),
    ...(target.endsWith(".diff") ? [`${name} differs`] : []),
    ...(sequence.length > 0 ? [`${target} ${calls}`] : []),
  ];
}

/** A regression case stands alone, since its id has to be seen. */
export function causesOf(findings: readonly Finding[]): FindingGroup[] {
  const groups: Finding[][] = [];
  const byMark = new Map<string, Finding[]>();
  for (const finding of findings) {
    const marks = finding.regression === undefined ? marksOf(finding) : [];
    const group = marks.map((mark) => byMark.get(mark)).find((known) => known !== undefined) ?? [];
    if (group.push(finding) === 1) groups.push(group);
    for (const mark of marks) if (!byMark.has(mark)) byMark.set(mark, group);
  }
  return groups.map((group) => {
    const finding = group.reduce((best, other) => (other.sequence.length < best.sequence.length ? other : best));
    return { finding, others: group.filter((other) => other !== finding) };
  });
}
