// What `dropstat summary` says, with a link from each name to its details.

import { html } from "../vendor/libraries.js";
import { href, nameHref, tableHref } from "./address.js";
import { data, findMeasure, findName, isDiff } from "./data.js";
import { capitalised, direction, measureTitle, phrase } from "./format.js";
import { card, link, name, notes, ranking } from "./parts.js";
import { hasTimeline, timeline } from "./timeline.js";

/**
 * @typedef {object} Summary
 * @property {string[]} setting How the compilers and options of two builds differ.
 * @property {{measure: string, text: string, unit: string, sum: number}[]} figures
 * @property {Section[]} sections
 * @property {{title: string, steps: {text: string, lines: string[]}[]}[]} advice
 * @property {string[]} notes
 *
 * @typedef {{title: string, measure: string, keys: string[], isInclusive: boolean, rows: Row[]}} Section
 * @typedef {{names: string[], amount: string, share: string, note: string, reasons: string[], value: number}} Row
 */

const NAME_ROOM = 48;

/** @param {Summary["figures"][0]} figure */
function tile({ measure: title, text, unit, sum }) {
  const measure = findMeasure(title);
  // Of one build, the sentence would only repeat the figure.
  const caption = isDiff ? text : capitalised(measure?.about[0] ?? "");
  return html`<section class="card tile">
    <h2>${link(measure && tableHref(title, []), measureTitle(title))}</h2>
    <p class="figure">${phrase(unit, sum)}</p>
    <p class="muted">${caption}</p>
  </section>`;
}

/** @param {Section} section @param {Row} row */
function rowHref({ measure, keys }, { names }) {
  const scope = keys.map((key, at) => [key, names[at]]);
  if (!findMeasure(measure) || scope.some(([key, text]) => findName(key, text) === undefined))
    return "";
  return scope.length === 1 ? nameHref(keys[0], names[0]) : tableHref(measure, scope);
}

/** @param {Section} section */
function sectionCard(section) {
  const { title, measure, keys, isInclusive, rows } = section;
  const items = rows.map((row) => {
    const title = name(keys[0], row.names.filter(Boolean).join(": "), NAME_ROOM);
    return {
      ...row,
      name: html`${link(rowHref(section, row), title)} <small>${row.note}</small>`,
      amount: html`<span class=${isDiff ? direction(row.value) : null}>${row.amount}</span>`,
    };
  });
  const all = tableHref(measure, [], { by: keys.join(), sort: isInclusive ? "total" : null });
  return card(title, ranking(items), findMeasure(measure) && link(all, "All rows"));
}

/** @param {Summary["advice"][0]} advice */
function adviceCard({ title, steps }) {
  const items = steps.map(
    ({ text, lines }) =>
      html`<li>${text}${lines.length > 0 && html`<pre>${lines.join("\n")}</pre>`}</li>`,
  );
  return html`<details class="card advice"><summary><h2>${title}</h2></summary><ol>${items}</ol></details>`;
}

/** @param {number} width */
export function summaryView(width) {
  if (!data.summary) return null;
  const { setting, figures, sections, advice, notes: footnotes } = data.summary;
  return html`${setting.map((line) => html`<p class="setting">${line}</p>`)}
    <div class="tiles">${figures.map(tile)}</div>
    ${advice.map(adviceCard)}
    ${hasTimeline && card("Timeline", timeline(width, 100), link(href({ view: "timeline" }), "Zoom"))}
    <div class="cards">${sections.map(sectionCard)}</div>
    ${footnotes.map((note) => notes([note]))}`;
}
