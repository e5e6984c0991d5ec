/** What a balance assertion on every transaction costs a token campaign. */

import { join } from "node:path";
import { runCupel } from "../support/cupel.ts";
import { repository } from "../support/process.ts";
import { count, type Figure, percent, printTable, type Settings, type Suite } from "../support/suite.ts";

const root = join(repository, "bench/assertions");
const GOAL = 0.25;

const CAMPAIGNS = [
  { contract: "HandlerCampaign", adopter: "@Token", assertions: ["ForkingBalances", "ReadingBalances"] },
  { contract: "DirectCampaign", adopter: "", assertions: ["ForkingBalances", "ReadingBalances"] },
  { contract: "CrowdedCampaign", adopter: "", assertions: ["ForkingBalances"] },
];

/** Start-up is taken off, since it would flatter the slower run. A bundle counts as one call. */
async function measure(flags: string[], seconds: number): Promise<{ rate: number; checked: number }> {
  await runCupel(root, [...flags, "--calls", "2000"]);
  const start = await runCupel(root, [...flags, "--calls", "2000"]);
  const run = await runCupel(root, [...flags, "--time", String(seconds)]);
  if (run.broken.length > 0) throw new Error(`${flags.join(" ")} broke ${run.broken.join(", ")}`);
  const checks = run.report.properties.find(({ name }) => name === "assertBalances")?.checks ?? 0;
  return { rate: (run.calls - start.calls) / (run.cpuSeconds - start.cpuSeconds), checked: checks / run.calls };
}

async function run({ seconds }: Settings): Promise<Figure[]> {
  const rows = [["Campaign", "Assertion", "Calls/s", "Calls checked", "Speed kept"]];
  const figures: Figure[] = [];
  for (const { contract, adopter, assertions } of CAMPAIGNS) {
    const bare = await measure(["--contract", contract], seconds);
    rows.push([contract, "none", count(bare.rate), "", ""]);
    for (const assertion of assertions) {
      const { rate, checked } = await measure(["--contract", contract, "--assertion", assertion + adopter], seconds);
      const kept = rate / bare.rate;
      rows.push([contract, assertion, count(rate), percent(checked), percent(kept)]);
      const name = `${contract}, speed kept with ${assertion}`;
      figures.push({ name, measured: percent(kept), goal: percent(GOAL), met: kept >= GOAL });
    }
  }
  printTable(rows);
  return figures;
}

const suites: Suite[] = [
  { name: "assertions", description: "A token campaign with and without a balance assertion", slow: true, run },
];
export default suites;
