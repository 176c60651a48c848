// Every measure of one name.

import { html } from "../vendor/libraries.js";
import { setting, tableHref } from "./address.js";
import { copiesText, wholeText, whyEmpty } from "./captions.js";
import { data, findName } from "./data.js";
import { details } from "./details.js";
import { flameLink } from "./flame.js";
import { counted, measureTitle, spoken } from "./format.js";
import { usualKeys } from "./groupings.js";
import { choose, hasChanged, list } from "./listing.js";
import { card, link, name, notes, unknown } from "./parts.js";
import { placeLink } from "./places.js";
import { table } from "./table.js";

const ROWS = 8;
/** Other cards say what their rows would. */
const TOLD = ["retained", "calls"];

export function profileView() {
  const [key, text] = [setting("key"), setting("name")];
  const found = findName(key, text);
  if (found === undefined) return unknown(key, text);
  /** @type {import("./rows.js").Scope} */
  const scope = [[key, found]];
  /** @type {import("./parts.js").Content[]} */
  const cards = data.measures.flatMap((measure) => {
    const listing =
      measure.keys.includes(key) &&
      !TOLD.includes(measure.name) &&
      list(measure, scope, usualKeys(measure, scope), false);
    if (!listing || listing.length === 0) return [];
    const all = choose(listing, hasChanged);
    const rows = all.slice(0, ROWS);
    // Its one row would only repeat the figure in the heading.
    const isTold = listing.whole && listing.length === 1 && listing.by.join() !== "unit";
    return card(
      link(tableHref(measure.name, [[key, text]]), measureTitle(measure.name)),
      !isTold && [
        rows.length > 0 ? table(listing, rows) : html`<p class="muted">${whyEmpty(listing)}</p>`,
        notes([
          all.length > ROWS && `${ROWS} of ${counted(all.length, "row")}.`,
          copiesText(listing),
        ]),
      ],
      html`<span class="whole">${wholeText(listing)}</span>`,
    );
  });
  cards.push(...details(key, text));
  return html`<div class="trail">
      <h2><span class="muted">${spoken(key)} </span>${name(key, text, Infinity)}</h2>
      ${flameLink(key, text)} ${placeLink([[key, text]])}
    </div>
    ${cards.length > 0 ? html`<div class="stacked">${cards}</div>` : html`<p class="card">No measure has rows for it.</p>`}`;
}
