/** How many planted bugs the search finds, and how it scales with workers. */

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Random } from "../../src/search/random.ts";
import { runCupel } from "../support/cupel.ts";
import { count, type Figure, printTable, type Suite } from "../support/suite.ts";
import { workload } from "../support/workloads.ts";
import { generateMaze, SHAPES } from "./shapes.ts";

/** `MAZE_SEED` gives other mazes of the same shapes. */
async function findBugs(seconds: number): Promise<Figure[]> {
  const seed = BigInt(process.env.MAZE_SEED ?? 1);
  const folder = mkdtempSync(join(tmpdir(), "cupel-mazes-"));
  const rows = [["Shape", "Found", "Planted", "Calls"]];
  const total = { found: 0, planted: 0 };
  try {
    for (const shape of Object.keys(SHAPES)) {
      const { source, bugs } = generateMaze(shape, new Random(seed).child(shape));
      const path = join(folder, `${shape}.sol`);
      writeFileSync(path, source);
      const { report } = await runCupel(path, ["--contract", "Maze", "--time", String(seconds)]);
      const found = new Set(report.findings.map(({ message }) => /bug \d+/.exec(message)?.[0])).size;
      rows.push([shape, String(found), String(bugs), count(report.calls)]);
      total.found += found;
      total.planted += bugs;
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
  printTable(rows);
  return [{ name: `Maze bugs found, ${seconds} s a maze`, measured: `${total.found} of ${total.planted}` }];
}

async function compareWorkers(seconds: number): Promise<Figure[]> {
  const { root, contract } = workload("vault");
  const callsWith = async (workers: number): Promise<number> => {
    const flags = ["--contract", contract, "--time", String(seconds)];
    return (await runCupel(root, flags, { cores: workers })).calls;
  };
  const [one, two] = [await callsWith(1), await callsWith(2)];
  printTable([
    ["Workers", `Calls in ${seconds} s`],
    ["1", count(one)],
    ["2", count(two)],
  ]);
  return [
    { name: "Two workers against one", measured: `${(two / one).toFixed(2)}×`, goal: "1.7×", met: two >= 1.7 * one },
  ];
}

export default [
  {
    name: "mazes",
    description: "Bugs found in generated mazes of five shapes, on one core",
    run: ({ seconds }) => findBugs(seconds / 2),
  },
  {
    name: "workers",
    description: "Calls made by two workers on two cores against one on one",
    run: ({ seconds }) => compareWorkers(seconds),
  },
] satisfies Suite[];
