// Every measure of one name.

import { html } from "../vendor/libraries.js";
import { setting, tableHref } from "./address.js";
import { data, findName } from "./data.js";
import { flameLink } from "./flame.js";
import { measureTitle, spoken } from "./format.js";
import { choose, hasChanged, list, usualKeys } from "./listing.js";
import { wholeText, whyEmpty } from "./measure.js";
import { card, link, name, unknown } from "./parts.js";
import { sourceLink } from "./source.js";
import { table } from "./table.js";

const ROWS = 8;

export function profileView() {
  const [key, text] = [setting("key"), setting("name")];
  const found = findName(key, text);
  if (found === undefined) return unknown(key, text);
  /** @type {import("./rows.js").Scope} */
  const scope = [[key, found]];
  const cards = data.measures.flatMap((measure) => {
    const listing =
      measure.keys.includes(key) && list(measure, scope, usualKeys(measure, scope), false);
    if (!listing || listing.length === 0) return [];
    const rows = choose(listing, hasChanged).slice(0, ROWS);
    // Its one row would only repeat the figure in the heading.
    const isTold = listing.whole && listing.length === 1 && listing.by.join() !== "unit";
    return card(
      link(tableHref(measure.name, [[key, text]]), measureTitle(measure.name)),
      !isTold &&
        (rows.length > 0 ? table(listing, rows) : html`<p class="muted">${whyEmpty(listing)}</p>`),
      html`<span class="whole">${wholeText(listing)}</span>`,
    );
  });
  return html`<div class="trail">
      <h2><span class="muted">${spoken(key)} </span>${name(key, text, Infinity)}</h2>
      ${flameLink(key, text)} ${sourceLink([[key, text]])}
    </div>
    ${cards.length > 0 ? html`<div class="stacked">${cards}</div>` : html`<p class="card">No measure has rows for it.</p>`}`;
}
