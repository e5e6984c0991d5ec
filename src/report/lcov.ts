import type { FileCoverage } from "../chain/coverage/types.ts";
import { printable } from "./text.ts";

function fileRecord({ path, lines, branches, functions }: FileCoverage): string[] {
  // lcov tells functions apart by name alone, and overloads share theirs.
  const names = functions.map(({ name, line }, index) =>
    functions.findIndex((other) => other.name === name) === index ? name : `${name}.${line}`,
  );
  const ways = branches.flatMap(({ line, counts }, block) =>
    counts.map((count, way) => ({ line, block, way, count, reached: counts[0] + counts[1] > 0 })),
  );
  // genhtml wants a count for the first line of each function too.
  const counts = new Map([
    ...functions.map(({ line, hits }) => [line, hits] as const),
    ...lines.map(({ line, succeeded, reverted }) => [line, succeeded + reverted] as const),
  ]);
  for (const { line, counts: taken } of branches) if (!counts.has(line)) counts.set(line, taken[0] + taken[1]);
  return [
    "TN:",
    `SF:${printable(path)}`,
    ...functions.map(({ line }, index) => `FN:${line},${names[index]}`),
    ...functions.map(({ hits }, index) => `FNDA:${hits},${names[index]}`),
    `FNF:${functions.length}`,
    `FNH:${functions.filter(({ hits }) => hits > 0).length}`,
    ...ways.map(({ line, block, way, count, reached }) => `BRDA:${line},${block},${way},${reached ? count : "-"}`),
    `BRF:${ways.length}`,
    `BRH:${ways.filter(({ count }) => count > 0).length}`,
    ...[...counts].sort(([a], [b]) => a - b).map(([line, count]) => `DA:${line},${count}`),
    `LF:${counts.size}`,
    `LH:${[...counts.values()].filter((count) => count > 0).length}`,
    "end_of_record",
  ];
}

/** The tracefile format of `geninfo`, with paths relative to the project's root. */
export function lcovReport(files: readonly FileCoverage[]): string {
  return files.map((file) => `${fileRecord(file).join("\n")}\n`).join("");
}
