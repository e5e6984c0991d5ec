/** Rewrites the reference part of docs/cheatcodes.md from the table of cheatcodes. */

import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Family } from "../src/chain/cheatcodes/cheat.ts";
import { CHEATCODES } from "../src/chain/cheatcodes/table.ts";

export const PAGE = fileURLToPath(new URL("../docs/cheatcodes.md", import.meta.url));
const MARK = "<!-- The rest is written by `npx tsx scripts/cheatcode-docs.ts`. -->";

function row({ about, forms, summary }: Family): string {
  const signatures = Object.keys(forms).map((signature) => `\`${signature.replace(/ returns .*/, "")}\``);
  return `| ${summary ?? signatures.join(", ")} | ${about} |`;
}

export function currentPage(): string {
  const [introduction] = readFileSync(PAGE, "utf8").split(MARK);
  const sections = Object.entries(CHEATCODES).map(([title, families]) =>
    [`### ${title}`, "", "| Cheatcodes | Effect |", "|---|---|", ...families.map(row)].join("\n"),
  );
  return `${introduction}${MARK}\n\n${sections.join("\n\n")}\n`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(PAGE, currentPage());
