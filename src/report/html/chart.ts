/** Coverage over the run, as inline SVG. */

import type { Run } from "../model.ts";
import { grouped } from "../text.ts";
import { type Content, html, legend } from "./markup.ts";

const PLOT = { left: 52, right: 940, top: 22, bottom: 230 };
const MAX_SERIES = 6;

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
  const x = (calls: number): string => {
    const share = Math.max(0, Math.log10(calls) - firstDecade) / (lastDecade - firstDecade);
    return (PLOT.left + share * (PLOT.right - PLOT.left)).toFixed(1);
  };
  const y = (edges: number): string => (PLOT.bottom - (edges / maxEdges) * (PLOT.bottom - PLOT.top)).toFixed(1);

  const rules = Array.from({ length: maxEdges / step + 1 }, (_, index) => index * step).map(
    (edges) =>
      html`<path class="rule" d="M${PLOT.left} ${y(edges)}H${PLOT.right}"/><text x="${PLOT.left - 8}" y="${y(edges)}" dy="4" text-anchor="end">${grouped(edges)}</text>`,
  );
  const decades = Array.from(
    { length: Math.floor(lastDecade) - firstDecade + 1 },
    (_, index) => 10 ** (firstDecade + index),
  ).map(
    (calls) =>
      html`<path class="rule" d="M${x(calls)} ${PLOT.bottom}v5"/><text x="${x(calls)}" y="${PLOT.bottom + 20}" text-anchor="middle">${grouped(calls)}</text>`,
  );
  const lines = series.map(({ points }, index) => {
    const steps = points.map(({ calls, edges }) => `H${x(calls)}V${y(edges)}`).join("");
    return html`<path class="series series-${index}" d="M${PLOT.left} ${PLOT.bottom}${steps}"/>`;
  });
  const names = Object.fromEntries(series.map(({ name }, index) => [`series-${index}`, name]));
  return html`<figure class="card"><svg viewBox="0 0 980 276" role="img" aria-label="Branch directions taken against calls made">
<text x="0" y="10">Edges: branch directions taken</text>${rules}${decades}${lines}
<text x="${(PLOT.left + PLOT.right) / 2}" y="272" text-anchor="middle">Calls, on a logarithmic scale</text></svg>
${growth.size > 1 && legend(names)}
${growth.size > series.length && html`<p class="muted">The ${series.length} targets with the most edges are shown.</p>`}</figure>`;
}
