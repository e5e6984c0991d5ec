/** The most columns that a table has. */
const MAX_COLUMNS = 12;

const CELL_LABELS = Array.from(
  { length: MAX_COLUMNS - 1 },
  (_, index) => `.stack td:nth-child(${index + 2})::before { content: var(--h${index + 2}); }`,
).join("\n  ");

export const STYLESHEET = `
:root {
  color-scheme: light dark;
  --page: #f7f7f5; --card: #fff; --text: #1d2127; --muted: #616a75; --rule: #e1e3e6; --link: #1a5fb4;
  --good: #17753c; --bad: #bf2a2a; --warn: #8a5a00;
  --good-wash: #e7f5ec; --bad-wash: #fdeaea; --warn-wash: #fdf2d6; --wash: #f1f2f4;
  --ran: #3a9d63; --undone: #e3a72c; --missed: #d9534f; --idle: #b4bac2;
  --keyword: #8236b0; --type: #0a6c80; --literal: #a04a00;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #14171b; --card: #1b1f25; --text: #e2e5e9; --muted: #9aa3ae; --rule: #2f353d; --link: #7db3f5;
    --good: #62cd8a; --bad: #ff8a85; --warn: #e9bb57;
    --good-wash: #182f23; --bad-wash: #3a2023; --warn-wash: #372e18; --wash: #23282f; --idle: #5b636d;
    --keyword: #cf9bf0; --type: #68c9dc; --literal: #f0ad72;
  }
}
* { box-sizing: border-box; print-color-adjust: exact; }
html { scroll-padding-top: 64px; }
body {
  max-width: 1080px; margin: 0 auto; padding: 0 24px; background: var(--page); color: var(--text);
  font: 15px/1.5 system-ui, -apple-system, "Segoe UI", sans-serif; overflow-wrap: break-word;
}
a { color: var(--link); text-decoration: none; }
a:hover { text-decoration: underline; }
code, pre, .trace, .changes td, .place { font: 13px/1.55 var(--mono); }
summary { cursor: pointer; }
summary::marker { color: var(--muted); }
header { padding: 48px 0 20px; }
h1 { margin: 0; font-size: 34px; line-height: 1.2; letter-spacing: -.02em; }
h2 { margin: 44px 0 10px; font-size: 22px; letter-spacing: -.01em; }
h3 { margin: 28px 0 6px; font-size: 16px; }
h4, th, .kicker { color: var(--muted); font-size: 12px; font-weight: 600; }
h4, .kicker { margin: 20px 0 6px; letter-spacing: .07em; text-transform: uppercase; }
p { margin: 8px 0; }
footer { margin-top: 48px; padding: 16px 0 40px; border-top: 1px solid var(--rule); color: var(--muted); }
nav {
  position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap; gap: 0 24px; padding: 10px 0;
  border-bottom: 1px solid var(--rule); background: var(--page); font-weight: 500;
}
.muted, .legend, dt { color: var(--muted); }
.verdict .passed, .tile.passed strong { color: var(--good); }
.bad, .verdict .failed, .verdict .error, .tile.failed strong { color: var(--bad); }
.verdict { font-size: 17px; }
.card, section > .scroll { margin: 12px 0; border: 1px solid var(--rule); border-radius: 8px; background: var(--card); }
.card { padding: 18px 22px; }
.card h3 { margin: 0; }
.card h3 code { font-size: 16px; font-weight: 600; }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 12px; margin-top: 24px; }
.tile { margin: 0; padding: 14px 18px; color: var(--muted); }
.tile strong { display: block; color: var(--text); font-size: 24px; font-weight: 600; }
.badge, .tag { padding: 1px 8px; border-radius: 10px; background: var(--wash); font-size: 12px; white-space: nowrap; }
.badge { font-weight: 600; }
.badge.held, .badge.passed { background: var(--good-wash); color: var(--good); }
.badge.broken, .badge.survived, .badge.failed, .badge.error { background: var(--bad-wash); color: var(--bad); }
.badge.unreached, .badge.skipped { background: var(--warn-wash); color: var(--warn); }
.problem, .message { margin: 12px 0; padding: 9px 14px; border-radius: 6px; background: var(--bad-wash); }
.problem.warning { background: var(--warn-wash); }
.problem pre { margin: 2px 0 0; white-space: pre-wrap; }

.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: 8px 14px; text-align: left; vertical-align: baseline; }
th, .n, .name { white-space: nowrap; }
.seed { white-space: normal; }
.prose { width: 50%; }
td { border-top: 1px solid var(--rule); }
.n { text-align: right; font-variant-numeric: tabular-nums; }
.outcomes { min-width: 110px; vertical-align: middle; }
.outcomes small { color: var(--muted); font-size: 12px; white-space: nowrap; }
.matrix td:first-child { width: 26%; vertical-align: middle; }
.matrix th { white-space: normal; }
.callers { font-size: 13px; }
.refusals .stop { flex-basis: 100%; }
.tight :is(th, td):nth-child(n + 3) { min-width: 52px; padding-right: 8px; padding-left: 0; }
.tight td:nth-child(n + 3) small span { display: none; }
.matrix .bar { margin-top: 5px; }
.refusals td { padding-top: 0; border: 0; }
.refusals ul { display: flex; flex-wrap: wrap; gap: 0 20px; margin: 0; padding: 0 0 0 16px; list-style: none; }
.refusals li, .refusals code { color: var(--muted); font-size: 12px; }
.bar { display: flex; gap: 1px; height: 8px; overflow: hidden; border-radius: 4px; }
.bar i { min-width: 2px; }
.legend { display: flex; flex-wrap: wrap; gap: 0 20px; font-size: 13px; }
.legend i { display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 2px; }
i.ran { background: var(--ran); }
i.undone { background: var(--undone); }
i.missed { background: var(--missed); }
i.idle { background: var(--idle); }

.strength { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(300px, 100%), 1fr)); gap: 12px 32px; }
.strength h4 { margin: 0 0 4px; }
.strength ul { margin: 0; padding: 0; font-size: 14px; list-style: none; }
.weak { color: var(--warn); font-weight: 600; }

.index { padding-left: 24px; }
.about::before { content: " [" attr(data-text) "]"; color: var(--muted); font-size: 12px; font-weight: 400; }
.impact { display: grid; grid-template-columns: fit-content(45%) minmax(0, 1fr); gap: 2px 20px; margin: 0; font-size: 14px; }
.impact span { min-width: 0; }
.impact dt { color: inherit; }
.impact dd { display: flex; flex-wrap: wrap; gap: 0 18px; margin: 0; font-variant-numeric: tabular-nums; }
.access { table-layout: fixed; }
.access .role { font-weight: 600; }
.access .unknown { color: var(--warn); }
.lead .number { background: var(--warn); }
.lead .message { background: var(--warn-wash); }
.total td { background: var(--wash); font-weight: 600; }
del, ins { padding: 1px 3px; border-radius: 4px; }
del { background: var(--bad-wash); color: var(--bad); }
ins { background: var(--good-wash); color: var(--good); font-weight: 600; text-decoration: none; }
.survivor { margin-top: 12px; padding-top: 12px; border-top: 1px solid var(--rule); font-size: 14px; }
.survivor .message { margin: 6px 0; padding: 0; background: none; }
.survivor p { margin: 2px 0; }
.gain { color: var(--good); }
.loss { color: var(--bad); }
.made { display: block; padding-left: 32px; text-indent: -16px; color: var(--muted); font-size: 13px; }
.step > summary .made code { color: var(--text); font-weight: 400; }
.more { margin: 6px 0; font-size: 13px; }
.same { margin-left: 22px; }
.same > .card { font-size: 15px; }
.more pre { margin: 6px 0; font-size: 12px; white-space: pre-wrap; }
.number {
  display: inline-block; min-width: 24px; margin-right: 4px; padding: 0 6px; border-radius: 12px;
  background: var(--bad); color: var(--card); font-size: 13px; line-height: 24px; text-align: center;
}
.steps { margin: 0; padding-left: 28px; }
.steps > li { padding: 4px 0; }
.steps > li::marker { color: var(--muted); font-size: 13px; }
.step > summary code { font-weight: 600; }
.step > summary .muted { font-size: 13px; }
.trace { margin: 6px 0; padding: 8px 12px; border-radius: 6px; background: var(--wash); }
.node > .node, .node > .place { margin-left: 4px; padding-left: 12px; border-left: 1px solid var(--idle); }
.node > summary, .trace > div.node { padding-left: 36px; text-indent: -36px; }
.node > div.node, .node > .place { padding-left: 48px; text-indent: -21px; }
.log { color: var(--keyword); }
.tag { background: var(--card); }
.changes { table-layout: fixed; }
.changes th, .changes td { padding: 3px 12px; }
.changes th:first-child { width: 42%; }
.changes td { font-size: 12px; }
.commands { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 6px 16px; align-items: baseline; }
.commands { margin: 18px 0 0; padding-top: 14px; border-top: 1px solid var(--rule); font-size: 13px; }
.commands dd { margin: 0; }
.command { user-select: all; }

figcaption { color: var(--muted); font-size: 13px; }
.plot { padding: 16px 16px 26px 46px; }
svg { display: block; overflow: visible; fill: var(--muted); font-size: 12px; }
.plot > svg { width: 100%; height: 210px; }
.rule { stroke: var(--rule); }
.series { fill: none; stroke: currentColor; stroke-width: 2; stroke-linejoin: round; vector-effect: non-scaling-stroke; }
i[class^="series"] { background: currentColor; }
.series-0 { color: #2f7ed8; }
.series-1 { color: #e07b1a; }
.series-2 { color: #2a9d6f; }
.series-3 { color: #b25bd0; }
.series-4 { color: #d9534f; }
.series-5 { color: #8a8f98; }

.blocked { table-layout: fixed; }
.blocked th { border-top: 1px solid var(--rule); }
.blocked th:first-child { width: 72px; }
.blocked a { font-size: 13px; }
.blocked .where { display: block; font-size: 12px; }
.blocked span.comparison { font-size: 13px; }
.comparison b { color: var(--warn); }
.source { margin: 6px 0; padding: 0; overflow: hidden; }
.source > summary { padding: 7px 14px; }
.source > summary .muted { margin-left: 8px; font-size: 13px; }
.listing { width: max-content; min-width: 100%; padding: 6px 0; border-top: 1px solid var(--rule); }
.line { display: grid; grid-template-columns: 52px 42px 1fr; border-left: 4px solid transparent; }
.line code { grid-column: 3; padding-right: 16px; white-space: pre; }
.line code b { font-weight: inherit; }
.no, .ways { color: var(--muted); font: 12px/20px var(--mono); text-align: right; user-select: none; }
.ways { font-size: 11px; text-align: center; }
.ways.partial { color: var(--warn); font-weight: 700; }
.line.ran { border-color: var(--ran); background: var(--good-wash); }
.line.undone { border-color: var(--undone); background: var(--warn-wash); }
.line.missed, .line.culprit { border-color: var(--missed); background: var(--bad-wash); }
.excerpt { margin: 6px 0 10px; border: 1px solid var(--rule); border-radius: 6px; }
.excerpt .listing { border: 0; }
.excerpt .line { grid-template-columns: 44px 16px 1fr; }
.line:target { outline: 2px solid var(--link); outline-offset: -2px; }
.note { padding: 1px 16px 3px 98px; color: var(--muted); font-size: 12px; }
.note code { font-size: 12px; }
.c { color: var(--muted); }
.k { color: var(--keyword); }
.t, .returned { color: var(--type); }
.s, .d { color: var(--literal); }

/* A link into a folded part shows it, also in a browser that does not open it by itself. */
details:has(:target)::details-content { content-visibility: visible; }

@media screen and (max-width: 700px) {
  body { padding: 0 12px; }
  header { padding-top: 20px; }
  h1 { font-size: 26px; }
  html { scroll-padding-top: 16px; }
  nav { position: static; }
  .card:not(.source) { padding: 14px; }
  .commands { grid-template-columns: minmax(0, 1fr); }
  .steps { padding-left: 20px; }
  .trace { padding: 8px; font-size: 12px; }
  .node > .node, .node > .place { margin-left: 2px; padding-left: 6px; }
  .node > summary, .trace > div.node { padding-left: 14px; text-indent: -14px; }
  .node > div.node, .node > .place { padding-left: 20px; text-indent: -8px; }
  .stack, .stack tbody { display: block; }
  .stack thead, .stack td:empty, .stack .none { display: none; }
  .stack tr { display: flex; flex-wrap: wrap; gap: 2px 14px; padding: 9px 12px; border-top: 1px solid var(--rule); }
  .stack tr:first-child { border-top: 0; }
  .stack :is(td, td:first-child), .tight td:nth-child(n + 3) { width: auto; min-width: 0; padding: 0; border: 0; }
  .stack td { max-width: 100%; font-size: 14px; text-align: left; white-space: normal; }
  .stack td:first-child, .stack .prose { flex: 1 1 100%; }
  .stack td:first-child:has(+ .result) { flex-basis: 60%; }
  .stack td::before { margin-right: 6px; color: var(--muted); font-size: 12px; }
  ${CELL_LABELS}
  .stack td.result::before, .stack td.prose::before { content: none; }
  .stack td.outcomes, .tight td.outcomes:nth-child(n + 3) { flex: 0 0 auto; min-width: 96px; white-space: nowrap; }
  .stack:not(.matrix) td.outcomes { flex-basis: 100%; }
  .total { background: var(--wash); }
  .matrix .bar { margin: 0; }
  .stack tr.refusals { margin-top: -6px; padding-top: 0; border: 0; }
  .refusals ul { padding: 0; }
  .refusals li { min-width: 0; }
  .changes tr { padding: 5px 4px; }
  .changes td { font-size: 12px; }
  .line { grid-template-columns: 34px 30px minmax(0, 1fr); }
  .excerpt .line { grid-template-columns: 30px 8px minmax(0, 1fr); }
  .listing { width: auto; }
  .line code { padding-right: 4px; font-size: 11px; white-space: pre-wrap; }
  .note { padding-left: 68px; }
}
@page { margin: 14mm 12mm; }
@media print {
  body { max-width: none; padding: 0; background: none; font-size: 12px; }
  code, pre, .trace, .place, .changes td, .made, .about::before { font-size: 10px; }
  header { padding-top: 0; }
  nav, .download { display: none; }
  /* Paper cannot be unfolded or scrolled. */
  ::details-content { content-visibility: visible; }
  summary { list-style: none; }
  .scroll, .source { overflow: visible; }
  .tiles { grid-template-columns: repeat(auto-fit, minmax(110px, 1fr)); }
  .tile strong { font-size: 18px; }
  .more pre { font-size: 8px; }
  h2 { margin-top: 24px; }
  h2, h3, h4, summary, .place { break-after: avoid; }
  tr, figure, .tile, .strength, .excerpt, .line { break-inside: avoid; }
  th, td { padding: 4px 8px; }
  .matrix { table-layout: fixed; }
  .matrix th:first-child { width: 24%; }
  .matrix th, .outcomes small, .refusals li, .refusals code { font-size: 9px; }
  .tight :is(th, td):nth-child(n + 2) { padding-right: 3px; padding-left: 0; }
  .badge, .tag, .blocked a, .blocked span.comparison, .step > summary .muted { font-size: 10px; }
  .tight th { font-size: 8px; }
  .tight td small span { display: none; }
  .listing { width: auto; }
  .line { grid-template-columns: 36px 32px minmax(0, 1fr); }
  .excerpt .line { grid-template-columns: 36px 10px minmax(0, 1fr); }
  .no, .ways { font-size: 9px; line-height: 15px; }
  .line code { white-space: pre-wrap; }
  .note, .note code { font-size: 9px; }
}
`;
