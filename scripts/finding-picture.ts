/** Draws docs/finding.svg from a real run of the quickstart example: `npx tsx scripts/finding-picture.ts`. */

import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { html, type Markup } from "../src/report/html/markup.ts";

const COMMAND = ["fuzz", "examples/quickstart"];
const CELL = { width: 8.43, height: 20 };
const MARGIN = 22;
const ESCAPE = "\u001b[";

const COLOURS: Record<string, string> = { 31: "#ff7b72", 32: "#56d364", 33: "#e3b341", 35: "#d2a8ff", 36: "#76d1e3" };

/** Follows the few escape codes that `styleText` writes. */
function spans(line: string): { markup: Markup[]; columns: number } {
  let [colour, weight, columns] = ["", "", 0];
  const markup = `m${line}`.split(ESCAPE).map((piece) => {
    const code = piece.slice(0, piece.indexOf("m"));
    const text = piece.slice(code.length + 1);
    if (code === "1" || code === "2" || code === "22") weight = code;
    else colour = COLOURS[code] ?? "";
    columns += text.length;
    const fill = colour || (weight === "2" ? "#8b949e" : "#e6edf3");
    return html`${text && html`<tspan fill="${fill}"${weight === "1" && html` font-weight="bold"`}>${text}</tspan>`}`;
  });
  return { markup, columns };
}

const run = spawnSync(process.execPath, ["dist/cupel.js", ...COMMAND], {
  encoding: "utf8",
  env: { ...process.env, FORCE_COLOR: "1" },
});
if (run.status !== 1) throw new Error(`The example did not end with a finding:\n${run.stderr}`);

const lines = [`${ESCAPE}2m$ ${ESCAPE}22mcupel ${COMMAND.join(" ")}`, ...run.stdout.trimEnd().split("\n")].map(spans);
const width = Math.ceil(Math.max(...lines.map(({ columns }) => columns)) * CELL.width) + 2 * MARGIN;
const height = lines.length * CELL.height + 2 * MARGIN;
const rows = lines.map(
  ({ markup }, index) =>
    html`<text x="${MARGIN}" y="${MARGIN + 14 + index * CELL.height}" xml:space="preserve">${markup}</text>\n`,
);
const picture = html`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="14">
<title>Cupel finds the bug in the quickstart example</title>
<rect width="100%" height="100%" rx="10" fill="#0d1117"/>
${rows}</svg>
`;
writeFileSync("docs/finding.svg", picture.source);
