/** An audit's tables: who may call what, and what it never got through. */

import type { AccessRow } from "../../targets/audit/system.ts";
import { byContract, callersOf, whyUnreached } from "../audit.ts";
import type { Report } from "../model.ts";
import { clip, counted, grouped } from "../text.ts";
import { type Content, code, html, table, wrapping } from "./markup.ts";

const MAX_ERROR = 200;
/** The table of access has them all. */
const MAX_UNREACHED = 8;

export function accessView(access: readonly AccessRow[]): Content {
  const tables = byContract(access).map(({ contract, rows }) => {
    const cells = rows.map(({ name, writes, row }) => {
      const refusal = row.access !== "anyone" && row.error && code(clip(row.error, MAX_ERROR));
      return html`<tr><td>${code(name)}</td><td class="result ${row.access}">${wrapping(callersOf(row))}</td><td>${refusal}</td><td>${writes.length > 0 && code(writes.join(", "))}</td></tr>`;
    });
    return html`<h3>${wrapping(contract)}</h3>${table(["Function", "Who may call it", "Others get", "Writes"], cells, "stack access")}`;
  });
  return html`<p class="muted">This is what the calls showed. Holders pass because of what they have in the system, and a question mark means that no call succeeded.</p>${tables}`;
}

/** What stands at the top of the page, so that a clean audit is not taken for more than it is. */
export function unreachedView({ access = [], unreached = [] }: Report): Content {
  const items = unreached
    .slice(0, MAX_UNREACHED)
    .map((one) => html`<li>${code(one.function)} <span class="weak">${clip(whyUnreached(one), MAX_ERROR)}</span></li>`);
  const rest = unreached.length - items.length;
  const more = rest > 0 && html`<li><a href="#access">and ${grouped(rest)} more</a></li>`;
  return (
    items.length > 0 &&
    html`<div class="card strength"><div><h4>The outsider never got through ${grouped(unreached.length)} of ${counted(access.length, "function")}</h4><ul>${items}${more}</ul></div></div>`
  );
}
