/** Coverage over the run, as inline SVG. Only the lines are stretched, so that labels keep their size on any screen. */

import type { Run } from "../model.ts";
import { grouped } from "../text.ts";
import { type Content, html, legend } from "./markup.ts";

const MAX_SERIES = 6;
const THOUSANDS = ["", "k", "M", "G", "T", "P"];

/** 1, 2 or 5 times a power of ten, giving about four intervals. */
function tickStep(max: number): number {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(max / 4)));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => step * 5 >= max) ?? power * 10;
}

/** Nearly all coverage comes early, so calls are on a logarithmic axis. */
export function growthChart({ growth }: Run): Content {
  const series = [...growth]
    .filter(([, points]) => points.length > 0)
    .map(([name, points]) => ({ name, points, last: points[points.length - 1] }))
    .sort((a, b) => b.last.edges - a.last.edges)
    .slice(0, MAX_SERIES);
  if (series.length === 0) return undefined;

  const lastDecade = Math.max(1, ...series.map(({ last }) => Math.log10(last.calls)));
  const firstCall = Math.min(...series.flatMap(({ points }) => points.map(({ calls }) => calls || Infinity)));
  const firstDecade = Math.max(0, Math.floor(Math.min(Math.log10(firstCall), lastDecade - 1)));
  const step = tickStep(series[0].last.edges);
  const maxEdges = Math.max(1, Math.ceil(series[0].last.edges / step)) * step;
  // Both are percentages of the plot.
  const x = (calls: number): string =>
    ((100 * Math.max(0, Math.log10(calls) - firstDecade)) / (lastDecade - firstDecade)).toFixed(2);
  const y = (edges: number): string => (100 - (100 * edges) / maxEdges).toFixed(2);

  const rules = Array.from({ length: maxEdges / step + 1 }, (_, index) => index * step).map(
    (edges) =>
      html`<line class="rule" x2="100%" y1="${y(edges)}%" y2="${y(edges)}%"/><text x="-8" y="${y(edges)}%" dy="4" text-anchor="end">${grouped(edges)}</text>`,
  );
  const decades = Array.from(
    { length: Math.floor(lastDecade) - firstDecade + 1 },
    (_, index) => firstDecade + index,
  ).map(
    (power) =>
      html`<text x="${x(10 ** power)}%" y="100%" dy="18" text-anchor="middle">${10 ** (power % 3)}${THOUSANDS[Math.floor(power / 3)]}</text>`,
  );
  const lines = series.map(({ points }, index) => {
    const steps = points.map(({ calls, edges }) => `H${x(calls)}V${y(edges)}`).join("");
    return html`<path class="series series-${index}" d="M0 100${steps}"/>`;
  });
  const names = Object.fromEntries(series.map(({ name }, index) => [`series-${index}`, name]));
  return html`<figure class="card"><figcaption>Edges (branch directions taken) against calls, on a logarithmic scale</figcaption>
<div class="plot"><svg role="img" aria-label="Branch directions taken against calls made">${rules}${decades}<svg viewBox="0 0 100 100" preserveAspectRatio="none">${lines}</svg></svg></div>
${growth.size > 1 && legend(names)}
${growth.size > series.length && html`<p class="muted">The ${series.length} targets with the most edges are shown.</p>`}</figure>`;
}
