// What `dropstat summary` says, with a link from each name to its details.

import { html } from "../vendor/libraries.js";
import { href, nameHref, tableHref } from "./address.js";
import { toRun } from "./commands.js";
import { data, findMeasure, findName, isDiff } from "./data.js";
import { direction, measureTitle, phrase } from "./format.js";
import { card, fold, link, name, notes, ranking } from "./parts.js";
import { placeHref, withLinks } from "./places.js";
import { programCards, programNames } from "./programs.js";
import { hasTimeline, timeline } from "./timeline.js";

/**
 * @typedef {object} Summary
 * @property {string} title
 * @property {string[]} programs
 * @property {string[]} context
 * @property {string[]} setting How the compilers and options of two builds differ.
 * @property {{measure: string, text: string, unit: string, sum: number}[]} figures
 * @property {Section[]} sections
 * @property {{title: string, steps: {text: string, lines: string[]}[]}[]} advice
 * @property {string[]} notes
 *
 * @typedef {{title: string, command: string, measure: string, keys: string[], isInclusive: boolean, rows: Row[]}} Section
 * @typedef {{names: string[], text: string, amount: string, share: string, note: string, reasons: string[], value: number}} Row
 */

const NAME_ROOM = 48;
const PROGRAMS_SHOWN = 3;
const STACKS_SHOWN = 3;

/** @param {Summary["figures"][0]} figure */
function tile({ measure: title, text, unit, sum }) {
  const measure = findMeasure(title);
  return html`<section class="card tile">
    <h2>${link(measure && tableHref(title, []), measureTitle(title))}</h2>
    <p class="figure">${phrase(unit, sum)}</p>
    <p class="muted">${text}</p>
  </section>`;
}

/** @param {Section} section @param {Row} row */
function rowHref({ measure, keys }, { names }) {
  const scope = keys.map((key, at) => [key, names[at]]);
  if (!findMeasure(measure) || scope.some(([key, text]) => findName(key, text) === undefined))
    return "";
  if (keys.includes("line")) return placeHref(Object.fromEntries(scope));
  const symbol = scope.find(([key]) => key === "function" || key === "source");
  if (symbol) return nameHref(symbol[0], symbol[1]);
  return scope.length === 1 ? nameHref(keys[0], names[0]) : tableHref(measure, scope);
}

/** @param {Section} section */
function sectionCard(section) {
  const { title, command, measure, keys, isInclusive, rows } = section;
  const items = rows.map((row) => {
    const title = name(keys[0], row.text, NAME_ROOM);
    return {
      ...row,
      reasons: row.reasons.map(withLinks),
      name: html`${link(rowHref(section, row), title)} <small>${row.note}</small>`,
      amount: html`<span class=${isDiff ? direction(row.value) : null}>${row.amount}</span>`,
    };
  });
  const all = tableHref(measure, [], { by: keys.join(), sort: isInclusive ? "total" : null });
  return findMeasure(measure)
    ? card(title, ranking(items), link(all, "All rows"))
    : card(title, [ranking(items), toRun("For all rows:", command)]);
}

/** @param {Summary["advice"][0]} advice */
function adviceCard({ title, steps }) {
  const items = steps.map(
    ({ text, lines }) =>
      html`<li>${text}${lines.length > 0 && html`<pre>${lines.join("\n")}</pre>`}</li>`,
  );
  return fold(title, html`<h2>${title}</h2>`, () => html`<ol>${items}</ol>`, "card advice");
}

/** @param {number} width */
export function summaryView(width) {
  if (!data.summary) return null;
  const { setting, programs, figures, context, sections, advice, notes: footnotes } = data.summary;
  const [all, hasLimits] = [programNames(), data.regions.some((it) => it.capacity ?? it.budget)];
  // A program that has no limit to fit is told well enough by its sentence.
  const drawn = hasLimits || data.stacks.some(({ entries }) => entries.some((it) => it.limit));
  return html`${setting.map((line) => html`<p class="setting">${line}</p>`)}
    ${drawn && all.slice(0, PROGRAMS_SHOWN).map((name) => programCards(name, STACKS_SHOWN))}
    <div class="tiles">${figures.map(tile)}</div>
    ${
      programs.length + context.length > 0 &&
      html`<section class="card">
      ${programs.concat(context).map((text) => html`<p class="sentence">${text}</p>`)}
      ${all.length > 0 && link(href({ view: "programs" }), "Every program")}
    </section>`
    }
    ${advice.map(adviceCard)}
    ${hasTimeline && card("Timeline", timeline(width, 100), link(href({ view: "timeline" }), "Zoom"))}
    <div class="cards">${sections.map(sectionCard)}</div>
    ${footnotes.map((note) => notes([note]))}`;
}
